"""What the layers share: their printed form, and making and filling weights."""

import inspect
import math
from typing import Any

import mindspore as ms
from mindspore import Parameter, Tensor, ops
from mindspore.common import initializer as init

from ..core.facts import is_bool, is_tensor, perhaps, reads
from ..core.kinds import DType
from ..core.writes import write
from ..modules.module import Module


class Layer(Module):
    def extra_repr(self) -> str:
        """The constructor's arguments, as the layer now holds them."""
        names = [name for name in inspect.signature(type(self).__init__).parameters if name != "dtype"]
        held = {name: getattr(self, name) for name in names if hasattr(self, name)}
        if "bias" in held:
            held["bias"] = held["bias"] is not None
        return ", ".join(f"{name}={value}" for name, value in held.items() if not is_tensor(value))


def weight_dtype(dtype: DType) -> DType:
    return ms.float32 if dtype is None else dtype


def new_weight(name: str, shape: Any, dtype: DType, wanted: Any = True) -> Any:
    """A Parameter of zeros for `reset_parameters` to fill, or None if it is not wanted."""
    if not wanted:
        return None
    return Parameter(ops.zeros(tuple(int(size) for size in shape), weight_dtype(dtype)), name=name)


def refill(weight: Tensor | None, initializer: Any) -> None:
    if weight is not None and weight.size:
        write(weight, init.initializer(initializer, weight.shape, weight.dtype).init_data())


def refill_by_fan_in(weight: Tensor, bias: Tensor | None, fan_in: int) -> None:
    bound = 1 / math.sqrt(fan_in) if fan_in else 0.0
    refill(weight, init.Uniform(bound))
    refill(bias, init.Uniform(bound))


def lists_weights() -> bool:
    """Whether the project could meet a weight that MindSpore's layer holds otherwise than PyTorch's."""
    return reads("parameters", "named_parameters", "state_dict", "requires_grad_")


def strict_bool(value: Any) -> bool:
    if perhaps(not is_bool(value)):
        return bool(value)
    return value
