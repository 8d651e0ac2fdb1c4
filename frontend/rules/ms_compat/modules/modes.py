"""The methods of a module that change its mode, its dtype or its device. These work on any Cell."""

from collections.abc import Callable
from typing import Any

import mindspore as ms
from mindspore import Parameter, Tensor, nn, ops

from ..core.facts import is_complex, is_dtype, is_floating, is_str, is_tensor
from ..core.kinds import DeviceLike, DType
from ..core.registry import CONSTANTS, RULES, attribute, rule
from .members import modules, parameters
from .slots import BufferSlots, ParameterSlots


@rule("Module.train")
def module_train(module: nn.Cell, mode: bool = True) -> nn.Cell:
    return module.set_train(mode)


@rule("Module.eval")
def module_eval(module: nn.Cell) -> nn.Cell:
    return module.set_train(False)


@attribute("Module.training")
def module_training(module: nn.Cell) -> bool:
    return module.training


@rule("Module.apply")
def module_apply(module: nn.Cell, fn: Callable[[nn.Cell], Any]) -> nn.Cell:
    return module.apply(fn)


@rule("Module._get_name")
def module_name(module: nn.Cell) -> str:
    return type(module).__name__


@rule("Module.requires_grad_")
def module_requires_grad(module: nn.Cell, requires_grad: bool = True) -> nn.Cell:
    for weight in parameters(module):
        weight.requires_grad = bool(requires_grad)
    return module


@rule("Module._apply")
def map_tensors(module: nn.Cell, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> nn.Cell:
    """Replaces each parameter and buffer by `fn` of it. A Parameter stays the same object."""
    for owner in modules(module) if recurse else [module]:
        for slots in (ParameterSlots(owner), BufferSlots(owner)):
            for name, tensor in slots.items():
                if tensor is None or (value := fn(tensor)) is tensor:
                    continue
                if isinstance(tensor, Parameter):
                    tensor.assign_value(ops.stop_gradient(value))
                else:
                    slots[name] = value
    return module


def cast_module(module: nn.Cell, dtype: DType) -> nn.Cell:
    """Casts the floating parameters and buffers."""

    def cast(tensor: Tensor) -> Tensor:
        return tensor.astype(dtype) if tensor.dtype != dtype and (is_floating(tensor) or is_complex(tensor)) else tensor

    return map_tensors(module, cast)


@rule("Module.to")
def module_to(
    module: nn.Cell,
    device: DeviceLike = None,
    dtype: DType = None,
    non_blocking: bool = False,
    *,
    memory_format: Any = None,
) -> nn.Cell:
    if is_dtype(device):
        return cast_module(module, device)
    if is_tensor(device):
        return cast_module(module, device.dtype)
    if is_dtype(dtype):
        return cast_module(module, dtype)
    return module


@rule("Module.cuda", "Module.xpu")
def module_cuda(module: nn.Cell, device: DeviceLike = None) -> nn.Cell:
    return module


@rule("Module.cpu", "Module.share_memory")
def module_cpu(module: nn.Cell) -> nn.Cell:
    return module


@rule("Module.to_empty")
def module_to_empty(module: nn.Cell, *, device: DeviceLike, recurse: bool = True) -> nn.Cell:
    return module


@rule("Module.float")
def module_float(module: nn.Cell) -> nn.Cell:
    return cast_module(module, ms.float32)


@rule("Module.double")
def module_double(module: nn.Cell) -> nn.Cell:
    return cast_module(module, ms.float64)


@rule("Module.half")
def module_half(module: nn.Cell) -> nn.Cell:
    return cast_module(module, ms.float16)


@rule("Module.bfloat16")
def module_bfloat16(module: nn.Cell) -> nn.Cell:
    return cast_module(module, ms.bfloat16)


@rule("Module.type")
def module_type(module: nn.Cell, dst_type: Any) -> nn.Cell:
    """Casts integer tensors too. `dst_type` is a dtype, a tensor class such as `FloatTensor`, or its name."""
    if is_str(dst_type):
        dst_type = CONSTANTS[dst_type]() if dst_type in CONSTANTS else RULES[dst_type]
    dtype = dst_type if is_dtype(dst_type) else dst_type(1).dtype
    return map_tensors(module, lambda tensor: tensor.astype(dtype))
