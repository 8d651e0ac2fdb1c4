"""Powers, logarithms and trigonometry of one tensor. Integers and bools count as float32.

A method that MindSpore also has gets a rule of its own, so that its calls stay as they were written.
"""

import math

from mindspore import Tensor, ops

from ..core.facts import is_complex, is_double, is_from_range, is_in_mish, rare, reads
from ..core.kinds import Floats
from ..core.registry import rule
from .arithmetic import exact_quotient, true_divide
from .promotion import floating

# Below this, MindSpore's expm1 and log1p lose digits, and eight terms of a series lose none.
_SMALL = 0.1
_EXPM1_TERMS = tuple(1 / math.factorial(power) for power in range(8, 0, -1))
_LOG1P_TERMS = tuple(-((-1) ** power) / power for power in range(8, 0, -1))


def _series_near_zero(input: Tensor, elsewhere: Tensor, terms: tuple[float, ...]) -> Tensor:
    if is_double(input) or is_complex(input):
        return elsewhere
    is_small = input.abs() < _SMALL
    small = ops.where(is_small, input, 0)
    total = ops.zeros_like(input)
    for term in terms:
        total = (total + term) * small
    return ops.where(is_small, total, elsewhere)


@rule("torch.expm1", "Tensor.expm1", "torch.special.expm1")
def expm1(input: Tensor) -> Floats:
    input = floating(input)
    return _series_near_zero(input, ops.expm1(input), _EXPM1_TERMS)


@rule("torch.log1p", "Tensor.log1p", "torch.special.log1p")
def log1p(input: Tensor) -> Floats:
    input = floating(input)
    return _series_near_zero(input, ops.log1p(input), _LOG1P_TERMS)


def _gives_frequencies(input: Tensor) -> bool:
    """MindSpore's float32 `exp` is off by up to 8e-6, which a position or a time step multiplies."""
    return is_from_range(input) and reads("sin", "cos", "polar") and not rare(is_double(input) or is_complex(input))


@rule("torch.exp")
def exp(input: Tensor) -> Floats:
    if _gives_frequencies(input):
        return ops.pow(math.e, floating(input))
    return ops.exp(floating(input))


@rule("Tensor.exp")
def exp_method(input: Tensor) -> Floats:
    if _gives_frequencies(input):
        return ops.pow(math.e, floating(input))
    return floating(input).exp()


@rule("torch.log")
def log(input: Tensor) -> Floats:
    return ops.log(floating(input))


@rule("Tensor.log")
def log_method(input: Tensor) -> Floats:
    return floating(input).log()


@rule("torch.sqrt")
def sqrt(input: Tensor) -> Floats:
    return ops.sqrt(floating(input))


@rule("Tensor.sqrt")
def sqrt_method(input: Tensor) -> Floats:
    return floating(input).sqrt()


@rule("torch.rsqrt")
def rsqrt(input: Tensor) -> Floats:
    return ops.rsqrt(floating(input))


@rule("Tensor.rsqrt")
def rsqrt_method(input: Tensor) -> Floats:
    return floating(input).rsqrt()


@rule("torch.reciprocal")
def reciprocal(input: Tensor) -> Floats:
    return ops.reciprocal(floating(input))


@rule("Tensor.reciprocal")
def reciprocal_method(input: Tensor) -> Floats:
    return floating(input).reciprocal()


@rule("torch.sin")
def sin(input: Tensor) -> Floats:
    return ops.sin(floating(input))


@rule("Tensor.sin")
def sin_method(input: Tensor) -> Floats:
    return floating(input).sin()


@rule("torch.cos")
def cos(input: Tensor) -> Floats:
    return ops.cos(floating(input))


@rule("Tensor.cos")
def cos_method(input: Tensor) -> Floats:
    return floating(input).cos()


@rule("torch.tanh", "Tensor.tanh")
def tanh(input: Tensor) -> Floats:
    """The CPU's own kernel is off by up to 1e-4 towards 5, and the form by the sigmoid loses digits near 0."""
    input = floating(input)
    if is_complex(input) and not is_in_mish(input):
        return ops.tanh(input)
    by_sigmoid = 2 * ops.sigmoid(2 * input) - 1
    if is_in_mish(input):
        return by_sigmoid
    return ops.where(input.abs() < 1, ops.tanh(input), by_sigmoid)


@rule("torch.sigmoid", "torch.special.expit")
def sigmoid(input: Tensor) -> Floats:
    return ops.sigmoid(floating(input))


@rule("Tensor.sigmoid")
def sigmoid_method(input: Tensor) -> Floats:
    return floating(input).sigmoid()


@rule("torch.exp2", "Tensor.exp2", "torch.special.exp2")
def exp2(input: Tensor) -> Floats:
    return ops.exp2(floating(input))


@rule("torch.log2", "Tensor.log2")
def log2(input: Tensor) -> Floats:
    if rare(is_complex(input)):
        return true_divide(ops.log(input), math.log(2))
    return ops.log2(floating(input))


@rule("torch.log10", "Tensor.log10")
def log10(input: Tensor) -> Floats:
    if rare(is_complex(input)):
        return true_divide(ops.log(input), math.log(10))
    return ops.log10(floating(input))


@rule("torch.tan", "Tensor.tan")
def tan(input: Tensor) -> Floats:
    if rare(is_complex(input)):
        return exact_quotient(ops.sin(input), ops.cos(input))
    return ops.tan(floating(input))


@rule("torch.asin", "torch.arcsin", "Tensor.asin", "Tensor.arcsin")
def asin(input: Tensor) -> Floats:
    return ops.asin(floating(input))


@rule("torch.acos", "torch.arccos", "Tensor.acos", "Tensor.arccos")
def acos(input: Tensor) -> Floats:
    return ops.acos(floating(input))


@rule("torch.atan", "torch.arctan", "Tensor.atan", "Tensor.arctan")
def atan(input: Tensor) -> Floats:
    return ops.atan(floating(input))


@rule("torch.sinh", "Tensor.sinh")
def sinh(input: Tensor) -> Floats:
    return ops.sinh(floating(input))


@rule("torch.cosh", "Tensor.cosh")
def cosh(input: Tensor) -> Floats:
    return ops.cosh(floating(input))


@rule("torch.asinh", "torch.arcsinh", "Tensor.asinh", "Tensor.arcsinh")
def asinh(input: Tensor) -> Floats:
    return ops.asinh(floating(input))


@rule("torch.acosh", "torch.arccosh", "Tensor.acosh", "Tensor.arccosh")
def acosh(input: Tensor) -> Floats:
    return ops.acosh(floating(input))


@rule("torch.atanh", "torch.arctanh", "Tensor.atanh", "Tensor.arctanh")
def atanh(input: Tensor) -> Floats:
    return ops.atanh(floating(input))


@rule("torch.deg2rad", "Tensor.deg2rad")
def deg2rad(input: Tensor) -> Floats:
    return ops.deg2rad(floating(input))


@rule("torch.rad2deg", "Tensor.rad2deg")
def rad2deg(input: Tensor) -> Floats:
    return ops.rad2deg(floating(input))
