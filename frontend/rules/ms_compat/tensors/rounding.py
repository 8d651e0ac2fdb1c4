"""Signs and rounding. These keep an integer dtype."""

from typing import Any

import mindspore as ms
from mindspore import Tensor, ops

from ..core.compiling import compiling
from ..core.facts import is_complex, is_floating, is_mask, rare
from ..core.kinds import Alias, Floats, Mask, Reals
from ..core.registry import rule
from .arithmetic import mul, true_divide
from .basics import clone
from .promotion import floating, promoted

_SHORT = (ms.uint8, ms.int8, ms.int16)


def _magnitude(input: Tensor) -> Tensor:
    """MindSpore's own is complex."""
    squared = ops.real(input) ** 2 + ops.imag(input) ** 2
    return ops.where(squared == 0, 0, ops.sqrt(ops.where(squared == 0, 1, squared)))


@rule("torch.abs", "torch.absolute")
def abs(input: Tensor) -> Reals:
    if rare(is_complex(input)):
        return _magnitude(input)
    return ops.abs(input)


@rule("Tensor.abs", "Tensor.absolute")
def abs_method(input: Tensor) -> Reals:
    if rare(is_complex(input)):
        return _magnitude(input)
    return input.abs()


@rule("torch.neg", "torch.negative")
def neg(input: Tensor) -> Tensor:
    return ops.neg(input)


@rule("Tensor.neg", "Tensor.negative")
def neg_method(input: Tensor) -> Tensor:
    return input.neg()


@rule("torch.sign")
def sign(input: Tensor) -> Tensor:
    if rare(is_mask(input)) or rare(input.dtype in _SHORT):
        return ops.sign(input.int()).astype(input.dtype)
    return ops.sign(input)


@rule("Tensor.sign")
def sign_method(input: Tensor) -> Tensor:
    if rare(is_mask(input)) or rare(input.dtype in _SHORT):
        return sign(input)
    return input.sign()


@rule("torch.square")
def square(input: Tensor) -> Tensor:
    if rare(is_mask(input)):
        return input.long()
    if rare(is_complex(input)):
        return mul(input, input)
    return ops.square(input)


@rule("Tensor.square")
def square_method(input: Tensor) -> Tensor:
    if rare(is_mask(input)) or rare(is_complex(input)):
        return square(input)
    return input.square()


@rule("torch.floor")
def floor(input: Tensor) -> Tensor:
    if rare(not is_floating(input)):
        return clone(input)
    return ops.floor(input)


@rule("Tensor.floor")
def floor_method(input: Tensor) -> Tensor:
    if rare(not is_floating(input)):
        return clone(input)
    return input.floor()


@rule("torch.ceil")
def ceil(input: Tensor) -> Tensor:
    if rare(not is_floating(input)):
        return clone(input)
    return ops.ceil(input)


@rule("Tensor.ceil")
def ceil_method(input: Tensor) -> Tensor:
    if rare(not is_floating(input)):
        return clone(input)
    return input.ceil()


@rule("torch.trunc", "torch.fix", "Tensor.trunc", "Tensor.fix")
def trunc(input: Tensor) -> Tensor:
    return ops.trunc(input)


@rule("torch.frac", "Tensor.frac")
def frac(input: Tensor) -> Tensor:
    return ops.frac(input)


@rule("torch.round", "torch.special.round")
def round(input: Tensor, *, decimals: int = 0) -> Tensor:
    if rare(not is_floating(input)):
        return clone(input)
    if decimals == 0:
        return ops.round(input)
    if decimals < 0:
        return ops.round(input / 10**-decimals) * 10**-decimals
    return ops.round(input * 10**decimals) / 10**decimals


@rule("Tensor.round")
def round_method(input: Tensor, *, decimals: int = 0) -> Tensor:
    if decimals == 0 and not rare(not is_floating(input)):
        return input.round()
    return round(input, decimals=decimals)


@rule("torch.sgn", "Tensor.sgn")
def sgn(input: Tensor) -> Tensor:
    if rare(is_complex(input)):
        size = _magnitude(input)
        return true_divide(input, ops.where(size == 0, 1, size))
    return sign(input)


@rule("torch.positive", "Tensor.positive")
def positive(input: Tensor) -> Alias:
    return input


@rule("torch.relu", "Tensor.relu")
def positive_part(input: Tensor) -> Tensor:
    return ops.relu(input)


@rule("torch.signbit", "Tensor.signbit")
def signbit(input: Tensor) -> Mask:
    """Reads the bit itself, which is set in -0.0 too. A graph cannot, so it asks which side of zero an angle is on."""
    input = ops.stop_gradient(input).astype(ms.float64)
    if compiling():
        return ops.atan2(input, -ops.ones_like(input)) < 0
    return input.reshape(-1).view(ms.int64).reshape(input.shape) < 0


@rule("torch.copysign", "Tensor.copysign")
def copysign(input: Tensor, other: Any) -> Floats:
    input, other = promoted((floating(input), other))
    return ops.where(signbit(other), -input.abs(), input.abs())


@rule("torch.heaviside", "Tensor.heaviside")
def heaviside(input: Tensor, values: Tensor) -> Tensor:
    return ops.where(input == 0, values, (input > 0).astype(input.dtype))
