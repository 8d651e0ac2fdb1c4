"""`torch.cuda` and `torch.backends` as they are on a machine with no CUDA device.

MindSpore picks the device for the whole process, so code that asks is sent down its device-neutral path.
"""

import enum
import time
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


@rule("torch.Event", "torch.cuda.Event", "torch.cuda.streams.Event")
class CudaEvent:
    """Marks a moment on the host's clock, once the queued operators have run."""

    def __init__(self, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False) -> None:
        self._is_timed = enable_timing
        self._moment: float | None = None

    def record(self, stream: Any = None) -> None:
        if self._is_timed:
            synchronize()
            self._moment = time.perf_counter()

    def elapsed_time(self, end_event: "CudaEvent") -> float:
        if self._moment is None or end_event._moment is None:
            raise RuntimeError("both events must have enable_timing=True, and be recorded")
        return (end_event._moment - self._moment) * 1000

    def wait(self, stream: Any = None) -> None:
        return None

    def query(self) -> bool:
        return True

    def synchronize(self) -> None:
        synchronize()


@rule("torch.cuda._lazy_call")
def cuda_lazy_call(callable: Any, **kwargs: Any) -> None:
    """PyTorch calls it once CUDA starts."""
    return None


@constant("torch.cuda.default_generators")
def cuda_default_generators() -> Any:
    return ()


@rule("torch.cuda._utils._get_device_index", "torch._utils._get_device_index")
def get_device_index(device: Any, optional: bool = False, allow_cpu: bool = False) -> int:
    return device if isinstance(device, int) else int(str(device).partition(":")[2] or 0)


@rule("torch.nn.parallel._functions._get_stream")
def copying_stream(device: Any) -> None:
    return None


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


@rule("torch.cuda.comm.scatter")
def comm_scatter(
    tensor: Tensor, devices: Sequence[Any], chunk_sizes: Any = None, dim: int = 0, streams: Any = None
) -> tuple[Tensor, ...]:
    return comm_broadcast(tensor, devices)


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


@rule("torch.nn.attention.SDPBackend", "torch.backends.cuda.SDPBackend")
class SDPBackend(enum.Enum):
    ERROR = -1
    MATH = 0
    FLASH_ATTENTION = 1
    EFFICIENT_ATTENTION = 2
    CUDNN_ATTENTION = 3
    OVERRIDEABLE = 4


@rule("torch.nn.attention.sdpa_kernel")
def sdpa_kernel(backends: Any, set_priority: bool = False) -> NoEffect:
    """Every kernel computes the same attention."""
    return NoEffect()


@constant("torch.version.cuda", "torch.version.hip")
def cuda_version() -> None:
    return None


@rule("torch.utils.data._utils.pin_memory.pin_memory")
def pinned_batch(data: Any, device: Any = None) -> Any:
    return data
