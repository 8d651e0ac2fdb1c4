"""`torch.nn.parallel`, in its meaning on one device."""

from collections.abc import Mapping, Sequence
from typing import Any

from mindspore import Tensor, nn, ops

from ..core.kinds import DeviceLike
from ..core.registry import rule
from .module import Module


@rule("torch.nn.DataParallel", "torch.nn.parallel.DataParallel", "torch.nn.parallel.data_parallel.DataParallel")
class DataParallel(Module):
    def __init__(self, module: nn.Cell, device_ids: Any = None, output_device: DeviceLike = None, dim: int = 0) -> None:
        super().__init__()
        self.module = module
        self.device_ids: list[DeviceLike] = []
        self.output_device = output_device
        self.dim = dim

    def construct(self, *inputs: Any, **kwargs: Any) -> Any:
        return self.module(*inputs, **kwargs)


@rule("torch.nn.parallel.data_parallel", "torch.nn.parallel.data_parallel.data_parallel")
def data_parallel(
    module: nn.Cell,
    inputs: Any,
    device_ids: Any = None,
    output_device: DeviceLike = None,
    dim: int = 0,
    module_kwargs: dict[str, Any] | None = None,
) -> Any:
    if inputs is None:
        inputs = ()
    return module(*(inputs if isinstance(inputs, tuple) else (inputs,)), **(module_kwargs or {}))


def _require_one(devices: Sequence[DeviceLike]) -> None:
    if len(devices) != 1:
        raise NotImplementedError(f"converted code runs on one device, not on {len(devices)}")


@rule("torch.nn.parallel.replicate", "torch.nn.parallel.replicate.replicate")
def replicate(network: nn.Cell, devices: Sequence[DeviceLike]) -> list[nn.Cell]:
    _require_one(devices)
    return [network]


@rule("torch.nn.parallel.scatter", "torch.nn.parallel.scatter_gather.scatter")
def parallel_scatter(inputs: Any, target_gpus: Sequence[DeviceLike], dim: int = 0) -> Sequence[Any]:
    _require_one(target_gpus)
    return (inputs,) if isinstance(inputs, Tensor) else [inputs]


@rule("torch.nn.parallel.scatter_gather.scatter_kwargs")
def scatter_kwargs(
    inputs: Any, kwargs: dict[str, Any] | None, target_gpus: Sequence[DeviceLike], dim: int = 0
) -> tuple[Any, Any]:
    _require_one(target_gpus)
    return ((inputs,), (kwargs or {},)) if inputs or kwargs else ((), ())


@rule("torch.nn.parallel.gather", "torch.nn.parallel.scatter_gather.gather")
def parallel_gather(outputs: Sequence[Any], target_device: DeviceLike, dim: int = 0) -> Any:
    first = outputs[0]
    if first is None:
        return None
    if isinstance(first, Tensor):
        return ops.cat(list(outputs), dim) if first.ndim else ops.stack(list(outputs))
    if isinstance(first, Mapping):
        return type(first)((key, parallel_gather([out[key] for out in outputs], None, dim)) for key in first)  # type: ignore[call-arg]
    parts = [parallel_gather(group, None, dim) for group in zip(*outputs, strict=True)]
    return type(first)(*parts) if hasattr(first, "_fields") else type(first)(parts)


@rule("torch.nn.parallel.parallel_apply", "torch.nn.parallel.parallel_apply.parallel_apply")
def parallel_apply(
    modules: Sequence[nn.Cell], inputs: Sequence[Any], kwargs_tup: Any = None, devices: Any = None
) -> list[Any]:
    calls = zip(modules, inputs, kwargs_tup or [{}] * len(modules), strict=True)
    return [module(*(args if isinstance(args, (list, tuple)) else (args,)), **kwargs) for module, args, kwargs in calls]


@rule("torch.nn.parallel.parallel_apply.get_a_var")
def get_a_var(obj: Any) -> Tensor | None:
    if isinstance(obj, Tensor):
        return obj
    parts = obj.values() if isinstance(obj, dict) else obj if isinstance(obj, (list, tuple)) else ()
    return next((found for found in map(get_a_var, parts) if found is not None), None)


@rule("torch.nn.parallel._functions.Broadcast")
class Broadcast:
    @staticmethod
    def apply(target_gpus: Sequence[DeviceLike], *inputs: Tensor) -> tuple[Tensor, ...]:
        _require_one(target_gpus)
        return inputs


@rule("torch.nn.parallel._functions.ReduceAddCoalesced")
class ReduceAddCoalesced:
    @staticmethod
    def apply(destination: DeviceLike, num_inputs: int, *grads: Tensor) -> tuple[Tensor, ...]:
        return tuple(ops.stack(grads[index::num_inputs]).sum(0) for index in range(num_inputs))


@rule("torch.nn.parallel._functions.Scatter")
class Scatter:
    @staticmethod
    def apply(target_gpus: Sequence[DeviceLike], chunk_sizes: Any, dim: int, input: Tensor) -> Sequence[Tensor]:
        return parallel_scatter(input, target_gpus, dim)


@rule("torch.nn.parallel._functions.Gather")
class Gather:
    @staticmethod
    def apply(target_device: DeviceLike, dim: int, *inputs: Tensor) -> Tensor:
        return parallel_gather(inputs, target_device, dim)
