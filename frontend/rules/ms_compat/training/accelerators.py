"""`torch.cuda` and `torch.backends` as they are on a machine with no CUDA device.

MindSpore picks the device for the whole process, so code that asks is sent down its device-neutral path.
"""

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, NoReturn

import mindspore as ms
from mindspore import Tensor, ops

from ..core.registry import constant, rule
from .compilers import NoEffect


@rule(
    "torch.cuda.is_available",
    "torch.cuda.is_initialized",
    "torch.cuda.is_current_stream_capturing",
    "torch.mps.is_available",
    "torch.xpu.is_available",
    "torch.accelerator.is_available",
    "torch.backends.mps.is_available",
    "torch.backends.mps.is_built",
    "torch.backends.cuda.is_built",
    "torch.backends.cudnn.is_available",
)
def cuda_is_available() -> bool:
    return False


@rule("torch.cuda.is_bf16_supported")
def cuda_is_bf16_supported(including_emulation: bool = True) -> bool:
    return False


@constant("torch.cuda._initialized")
def cuda_initialized() -> bool:
    return False


@rule("torch.cuda.device_count", "torch.xpu.device_count", "torch.accelerator.device_count")
def cuda_device_count() -> int:
    return 0


@rule("torch.accelerator.current_accelerator")
def current_accelerator(check_available: bool = False) -> None:
    return None


@rule("torch.cuda.empty_cache", "torch.cuda.ipc_collect", "torch.cuda.nvtx.range_pop", "torch.cuda.seed_all")
def cuda_housekeeping() -> None:
    return None


@rule("torch.cuda.manual_seed", "torch.cuda.manual_seed_all")
def cuda_manual_seed(seed: int) -> None:
    return None


@rule("torch.cuda.nvtx.range_push", "torch.cuda.nvtx.mark")
def nvtx_mark(msg: str) -> None:
    return None


@rule(
    "torch.cuda.set_device",
    "torch.cuda.reset_peak_memory_stats",
    "torch.cuda.reset_max_memory_allocated",
    "torch.cuda.reset_max_memory_cached",
)
def cuda_configure(device: Any = None) -> None:
    return None


@rule("torch.cuda.synchronize", "torch.cpu.synchronize", "torch.accelerator.synchronize")
def synchronize(device: Any = None) -> None:
    """Operators run in order. On CPU, `ms.runtime.synchronize` only logs an error."""
    ms.ops.ones(1).asnumpy()


@rule(
    "torch.cuda.memory_allocated",
    "torch.cuda.max_memory_allocated",
    "torch.cuda.memory_reserved",
    "torch.cuda.max_memory_reserved",
    "torch.cuda.memory_cached",
    "torch.cuda.max_memory_cached",
)
def cuda_memory(device: Any = None) -> int:
    return 0


@rule("torch.cuda.current_device")
def cuda_current_device() -> int:
    """Code passes this on as a device, and converted code has one."""
    return 0


@rule("torch.cuda.device")
def cuda_device(device: Any) -> NoEffect:
    return NoEffect()


@rule("torch.cuda.device_of")
def cuda_device_of(obj: Any) -> NoEffect:
    return NoEffect()


@rule("torch.cuda.stream")
def cuda_stream(stream: Any) -> NoEffect:
    return NoEffect()


@rule("torch.Stream", "torch.cuda.Stream", "torch.cuda.streams.Stream")
class CudaStream:
    """Converted code runs on one stream, so it is already in order."""

    def __init__(self, device: Any = None, priority: int = 0) -> None:
        self.priority = priority

    def wait_stream(self, stream: "CudaStream") -> None:
        return None

    def synchronize(self) -> None:
        synchronize()

    @property
    def cuda_stream(self) -> NoReturn:
        raise RuntimeError("there is no CUDA stream to launch a kernel on")


@rule("torch.cuda.current_stream", "torch.cuda.default_stream")
def cuda_current_stream(device: Any = None) -> CudaStream:
    return CudaStream()


def _on_one_device(copies: Sequence[Any]) -> Any:
    if len(copies) != 1:
        raise NotImplementedError(f"torch.cuda.comm over {len(copies)} devices has no conversion to MindSpore")
    return copies[0]


@rule("torch.cuda.comm.reduce_add")
def comm_reduce_add(inputs: Sequence[Tensor], destination: Any = None) -> Tensor:
    return ops.addn(list(inputs))


@rule("torch.cuda.comm.gather")
def comm_gather(tensors: Sequence[Tensor], dim: int = 0, destination: Any = None) -> Tensor:
    return ops.cat(list(tensors), dim)


@rule("torch.cuda.comm.broadcast_coalesced")
def comm_broadcast_coalesced(
    tensors: Sequence[Tensor], devices: Sequence[Any], buffer_size: int = 10485760
) -> list[list[Tensor]]:
    _on_one_device(devices)
    return [list(tensors)]


@rule("torch.cuda.comm.broadcast")
def comm_broadcast(tensor: Tensor, devices: Sequence[Any]) -> tuple[Tensor, ...]:
    _on_one_device(devices)
    return (tensor,)


def _answer(value: Any) -> Callable[..., Any]:
    return lambda *args, **kwargs: value


# Switches for kernels that MindSpore does not use. They can be set and read back.
backends = SimpleNamespace(
    cudnn=SimpleNamespace(
        enabled=True,
        benchmark=False,
        deterministic=False,
        allow_tf32=True,
        is_available=cuda_is_available,
        is_acceptable=_answer(False),
        version=_answer(None),
        flags=_answer(NoEffect()),
    ),
    cuda=SimpleNamespace(
        matmul=SimpleNamespace(allow_tf32=False, allow_fp16_reduced_precision_reduction=True),
        is_built=cuda_is_available,
        sdp_kernel=_answer(NoEffect()),
        enable_flash_sdp=_answer(None),
        enable_math_sdp=_answer(None),
        enable_mem_efficient_sdp=_answer(None),
    ),
    mps=SimpleNamespace(is_available=cuda_is_available, is_built=cuda_is_available),
    mkldnn=SimpleNamespace(enabled=True, is_available=_answer(False), flags=_answer(NoEffect())),
    opt_einsum=SimpleNamespace(enabled=False, strategy=None, is_available=_answer(False)),
    quantized=SimpleNamespace(engine="none", supported_engines=["none"]),
)


@constant("torch.backends")
def backend_flags() -> Any:
    return backends


@constant("torch.backends.cudnn")
def cudnn_flags() -> Any:
    return backends.cudnn


@constant("torch.backends.cudnn.benchmark")
def cudnn_benchmark() -> bool:
    return backends.cudnn.benchmark


@constant("torch.backends.cudnn.deterministic")
def cudnn_deterministic() -> bool:
    return backends.cudnn.deterministic


@constant("torch.backends.cudnn.enabled")
def cudnn_enabled() -> bool:
    return backends.cudnn.enabled


@constant("torch.version.cuda", "torch.version.hip")
def cuda_version() -> None:
    return None
