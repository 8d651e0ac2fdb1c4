"""Arithmetic on two or three tensors, as functions, methods and operators.

The `legacy` parameters serve the old forms with the factor first, such as `x.add(2, y)`.
"""

import operator
from typing import Any

import mindspore as ms
from mindspore import Tensor, ops

from ..core.facts import is_complex, is_double, is_empty, is_int, is_number, is_numpy, is_tensor, rare
from ..core.kinds import Floats
from ..core.registry import rule
from .operands import combined, needs_promotion, tensor_operands
from .promotion import floating, in_dtype, promoted

_INTEGERS = (ms.int64, ms.int32, ms.int16, ms.int8, ms.uint8)


def _scaled(other: Any, legacy: Any, alpha: Any) -> Any:
    if legacy is not None:
        return mul(other, legacy)
    if alpha is not None:
        return mul(alpha, other)
    return other


@rule("torch.add", "Tensor.__add__")
def add(input: Any, other: Any, legacy: Any = None, *, alpha: Any = None) -> Tensor:
    other = _scaled(other, legacy, alpha)
    if needs_promotion(input, other):
        return combined(operator.add, input, other)
    return input + other


@rule("Tensor.add")
def add_method(input: Tensor, other: Any, legacy: Any = None, *, alpha: Any = None) -> Tensor:
    if legacy is not None or alpha is not None or needs_promotion(input, other):
        return add(input, other, legacy, alpha=alpha)
    return input.add(other)


@rule("torch.sub", "torch.subtract", "Tensor.subtract", "Tensor.__sub__")
def sub(input: Any, other: Any, legacy: Any = None, *, alpha: Any = None) -> Tensor:
    other = _scaled(other, legacy, alpha)
    if needs_promotion(input, other):
        return combined(operator.sub, input, other)
    return input - other


@rule("Tensor.sub")
def sub_method(input: Tensor, other: Any, legacy: Any = None, *, alpha: Any = None) -> Tensor:
    if legacy is not None or alpha is not None or needs_promotion(input, other):
        return sub(input, other, legacy, alpha=alpha)
    return input.sub(other)


@rule("torch.rsub", "Tensor.__rsub__")
def rsub(input: Tensor, other: Any, *, alpha: Any = None) -> Tensor:
    return sub(other, input, alpha=alpha)


def _product(input: Tensor, other: Tensor) -> Tensor:
    """MindSpore's product of complex numbers has no gradient."""
    if not is_complex(input):
        return input * other
    a, b, c, d = ops.real(input), ops.imag(input), ops.real(other), ops.imag(other)
    return ops.Complex()(a * c - b * d, a * d + b * c)


@rule("torch.mul", "torch.multiply", "Tensor.multiply", "Tensor.__mul__")
def mul(input: Any, other: Any) -> Tensor:
    if needs_promotion(input, other):
        return combined(_product, input, other)
    return input * other


@rule("Tensor.mul")
def mul_method(input: Tensor, other: Any) -> Tensor:
    if needs_promotion(input, other):
        return mul(input, other)
    return input.mul(other)


def exact_quotient(input: Tensor, other: Tensor) -> Tensor:
    """The gradient of MindSpore's complex quotient lacks a conjugate."""
    if not is_complex(input):
        return input / other
    # Scaled first, so that the squares stay in range.
    scale = ops.stop_gradient(ops.maximum(ops.real(other).abs(), ops.imag(other).abs()))
    a, b, c, d = ops.real(input), ops.imag(input), ops.real(other) / scale, ops.imag(other) / scale
    size = (c * c + d * d) * scale
    return ops.Complex()((a * c + b * d) / size, (b * c - a * d) / size)


@rule("torch.true_divide", "Tensor.true_divide", "Tensor.__truediv__")
def true_divide(input: Any, other: Any) -> Floats:
    if needs_promotion(input, other):
        return combined(exact_quotient, input, other)
    return input / other


@rule("torch.div", "torch.divide", "Tensor.divide")
def div(input: Any, other: Any, *, rounding_mode: str | None = None) -> Tensor:
    if rounding_mode is None:
        return true_divide(input, other)
    if rounding_mode == "floor":
        return floor_divide(input, other)
    if rounding_mode != "trunc":
        raise ValueError(f"rounding_mode must be None, 'floor' or 'trunc', not {rounding_mode!r}")
    return combined(_truncated_quotient, input, other)


@rule("Tensor.div")
def div_method(input: Tensor, other: Any, *, rounding_mode: str | None = None) -> Tensor:
    if rounding_mode is not None or needs_promotion(input, other):
        return div(input, other, rounding_mode=rounding_mode)
    return input.div(other)


def _is_integral(value: Any) -> bool:
    return value.dtype in _INTEGERS if is_tensor(value) else is_int(value)


def _are_integral(input: Any, other: Any) -> bool:
    """MindSpore's `//`, `%` and `**` work in float64, which rounds integers beyond 2**53."""
    return rare(_is_integral(input) and _is_integral(other))


def _floor_quotient(input: Tensor, other: Tensor) -> Tensor:
    estimate = input // other
    return estimate + (input - estimate * other) // other if _is_integral(input) else estimate


def _remainder(input: Tensor, other: Tensor) -> Tensor:
    return input - _floor_quotient(input, other) * other if _is_integral(input) else input % other


def _truncated_quotient(input: Tensor, other: Tensor) -> Tensor:
    """MindSpore's own, like its `fmod`, works in float32."""
    return _floor_quotient(input - fmod(input, other), other) if _is_integral(input) else ops.trunc(input / other)


@rule("torch.floor_divide", "Tensor.floor_divide", "Tensor.__floordiv__")
def floor_divide(input: Any, other: Any) -> Tensor:
    if needs_promotion(input, other) or _are_integral(input, other):
        return combined(_floor_quotient, input, other)
    return input // other


@rule("torch.remainder", "Tensor.remainder", "Tensor.__mod__")
def remainder(input: Any, other: Any) -> Tensor:
    if needs_promotion(input, other) or _are_integral(input, other):
        return combined(_remainder, input, other)
    return input % other


@rule("torch.fmod", "Tensor.fmod")
def fmod(input: Tensor, other: Any) -> Tensor:
    input, other = tensor_operands(input, other)
    return ops.where(input < 0, -_remainder(-input, other.abs()), _remainder(input, other.abs()))


def _complex_power(input: Tensor, exponent: Tensor) -> Tensor:
    """MindSpore's own has no gradient. Zero has no logarithm, so it keeps that value."""
    is_origin = (ops.real(input) == 0) & (ops.imag(input) == 0)
    logarithm = ops.log(ops.where(is_origin, in_dtype(1, input.dtype), input))
    at_origin = ops.stop_gradient(input) ** ops.stop_gradient(exponent)
    return ops.where(is_origin, at_origin, ops.exp(_product(exponent, logarithm)))


def _power(input: Tensor, exponent: Tensor) -> Tensor:
    if is_complex(input):
        return _complex_power(input, exponent)
    if not _is_integral(input):
        # MindSpore's gradient of 0 ** 0 is NaN.
        return ops.where((input == 0) & (exponent == 0), ops.ones_like(input), input) ** exponent
    # By repeated squaring. A negative power of an integer is 0, unless the base is 1 or -1.
    result, square, rest = ops.ones_like(input * exponent), input, exponent.abs()
    while result.size and rest.max() > 0:
        result = ops.where(rest % 2 == 1, result * square, result)
        square, rest = square * square, rest // 2
    return ops.where((exponent < 0) & (input.abs() != 1), ops.zeros_like(result), result)


def _is_zeroth(exponent: Any) -> bool:
    return rare(is_number(exponent) and exponent == 0)


@rule("torch.pow", "Tensor.__pow__")
def pow(input: Any, exponent: Any) -> Tensor:
    if needs_promotion(input, exponent) or _are_integral(input, exponent) or _is_zeroth(exponent):
        return _power(*tensor_operands(input, exponent))
    return input**exponent


@rule("Tensor.pow")
def pow_method(input: Tensor, exponent: Any) -> Tensor:
    if needs_promotion(input, exponent) or _are_integral(input, exponent) or _is_zeroth(exponent):
        return pow(input, exponent)
    return input.pow(exponent)


@rule("torch.float_power", "Tensor.float_power")
def float_power(input: Any, exponent: Any) -> Floats:
    return in_dtype(input, ms.float64) ** in_dtype(exponent, ms.float64)


@rule("Tensor.__matmul__")
def matrix_product(input: Any, other: Any) -> Tensor:
    if rare(is_numpy(input)) or rare(is_numpy(other)):
        return combined(operator.matmul, input, other)
    # Over an empty inner dimension, MindSpore leaves the result uninitialised.
    if rare(is_empty(input)):
        return ops.zeros_like(input @ other)
    return input @ other


@rule("Tensor.__neg__")
def negated(input: Tensor) -> Tensor:
    return -input


@rule("Tensor.__radd__")
def reflected_add(input: Tensor, other: Any) -> Tensor:
    return add(other, input)


@rule("Tensor.__rmul__")
def reflected_mul(input: Tensor, other: Any) -> Tensor:
    return mul(other, input)


@rule("Tensor.__rtruediv__")
def reflected_truediv(input: Tensor, other: Any) -> Floats:
    return true_divide(other, input)


@rule("Tensor.__rfloordiv__")
def reflected_floordiv(input: Tensor, other: Any) -> Tensor:
    return floor_divide(other, input)


@rule("Tensor.__rmod__")
def reflected_mod(input: Tensor, other: Any) -> Tensor:
    return remainder(other, input)


@rule("Tensor.__rpow__")
def reflected_pow(input: Tensor, other: Any) -> Tensor:
    return pow(other, input)


@rule("Tensor.__rmatmul__")
def reflected_matmul(input: Tensor, other: Any) -> Tensor:
    return matrix_product(other, input)


@rule("torch.addcmul", "Tensor.addcmul")
def addcmul(input: Tensor, tensor1: Any, tensor2: Tensor, legacy: Any = None, *, value: Any = None) -> Tensor:
    if legacy is not None:
        return input + tensor1 * tensor2 * legacy
    if value is None:
        return input + mul(tensor1, tensor2)
    return input + mul(mul(value, tensor1), tensor2)


@rule("torch.addcdiv", "Tensor.addcdiv")
def addcdiv(input: Tensor, tensor1: Any, tensor2: Tensor, legacy: Any = None, *, value: Any = None) -> Tensor:
    if legacy is not None:
        return input + tensor1 * tensor2 / legacy
    if value is None:
        return input + true_divide(tensor1, tensor2)
    return input + true_divide(mul(value, tensor1), tensor2)


@rule("torch.lerp", "Tensor.lerp")
def lerp(input: Tensor, end: Tensor, weight: Any) -> Tensor:
    if rare(is_double(input)) or rare(is_complex(input)):
        return add(input, mul(end - input, weight))
    if rare(is_int(weight)):
        return ops.lerp(input, end, float(weight))
    return ops.lerp(input, end, weight)


@rule("torch.atan2", "torch.arctan2", "Tensor.atan2", "Tensor.arctan2")
def atan2(input: Tensor, other: Tensor) -> Floats:
    """MindSpore's gradient at the origin is NaN, where PyTorch's is zero."""
    input, other = promoted((floating(input), floating(other)))
    is_origin = (input == 0) & (other == 0)
    return ops.atan2(*(ops.where(is_origin, ops.stop_gradient(side), side) for side in (input, other)))


@rule("torch.hypot", "Tensor.hypot")
def hypot(input: Tensor, other: Tensor) -> Floats:
    if needs_promotion(input, other):
        return combined(ops.hypot, input, other)
    return ops.hypot(input, other)


@rule("torch.ldexp", "Tensor.ldexp")
def ldexp(input: Tensor, other: Tensor) -> Floats:
    return input * 2.0**other


@rule("torch.gcd", "Tensor.gcd")
def gcd(input: Tensor, other: Tensor) -> Tensor:
    return ops.gcd(*promoted((input, other)))


@rule("torch.lcm", "Tensor.lcm")
def lcm(input: Tensor, other: Tensor) -> Tensor:
    return ops.lcm(*promoted((input, other)))
