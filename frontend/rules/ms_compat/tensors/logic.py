"""Comparisons, tests of values, and logic."""

import operator
from typing import Any

from mindspore import Tensor, ops

from ..core.facts import is_mask, is_tensor, rare
from ..core.kinds import Mask
from ..core.registry import rule
from .operands import combined, needs_promotion, tensor_operands
from .promotion import floating


@rule("torch.eq", "Tensor.__eq__")
def eq(input: Tensor, other: Any) -> Mask:
    if needs_promotion(input, other):
        return combined(operator.eq, input, other)
    return input == other


@rule("Tensor.eq")
def eq_method(input: Tensor, other: Any) -> Mask:
    if needs_promotion(input, other):
        return eq(input, other)
    return input.eq(other)


@rule("torch.ne", "torch.not_equal", "Tensor.not_equal", "Tensor.__ne__")
def ne(input: Tensor, other: Any) -> Mask:
    if needs_promotion(input, other):
        return combined(operator.ne, input, other)
    return input != other


@rule("Tensor.ne")
def ne_method(input: Tensor, other: Any) -> Mask:
    if needs_promotion(input, other):
        return ne(input, other)
    return input.ne(other)


@rule("torch.lt", "torch.less", "Tensor.less", "Tensor.__lt__")
def lt(input: Tensor, other: Any) -> Mask:
    if needs_promotion(input, other):
        return combined(operator.lt, input, other)
    return input < other


@rule("Tensor.lt")
def lt_method(input: Tensor, other: Any) -> Mask:
    if needs_promotion(input, other):
        return lt(input, other)
    return input.lt(other)


@rule("torch.le", "torch.less_equal", "Tensor.less_equal", "Tensor.__le__")
def le(input: Tensor, other: Any) -> Mask:
    if needs_promotion(input, other):
        return combined(operator.le, input, other)
    return input <= other


@rule("Tensor.le")
def le_method(input: Tensor, other: Any) -> Mask:
    if needs_promotion(input, other):
        return le(input, other)
    return input.le(other)


@rule("torch.gt", "torch.greater", "Tensor.greater", "Tensor.__gt__")
def gt(input: Tensor, other: Any) -> Mask:
    if needs_promotion(input, other):
        return combined(operator.gt, input, other)
    return input > other


@rule("Tensor.gt")
def gt_method(input: Tensor, other: Any) -> Mask:
    if needs_promotion(input, other):
        return gt(input, other)
    return input.gt(other)


@rule("torch.ge", "torch.greater_equal", "Tensor.greater_equal", "Tensor.__ge__")
def ge(input: Tensor, other: Any) -> Mask:
    if needs_promotion(input, other):
        return combined(operator.ge, input, other)
    return input >= other


@rule("Tensor.ge")
def ge_method(input: Tensor, other: Any) -> Mask:
    if needs_promotion(input, other):
        return ge(input, other)
    return input.ge(other)


@rule("torch.isnan")
def isnan(input: Tensor) -> Mask:
    return ops.isnan(input)


@rule("Tensor.isnan")
def isnan_method(input: Tensor) -> Mask:
    return input.isnan()


@rule("torch.isfinite", "Tensor.isfinite")
def isfinite(input: Tensor) -> Mask:
    return ops.isfinite(input)


@rule("torch.isinf", "Tensor.isinf")
def isinf(input: Tensor) -> Mask:
    return ops.isinf(floating(input))


@rule("torch.isposinf", "Tensor.isposinf")
def isposinf(input: Tensor) -> Mask:
    return ops.isposinf(floating(input))


@rule("torch.isneginf", "Tensor.isneginf")
def isneginf(input: Tensor) -> Mask:
    return ops.isneginf(floating(input))


@rule("torch.isclose", "Tensor.isclose")
def isclose(input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Mask:
    return ops.isclose(input, other, rtol, atol, equal_nan)


@rule("torch.logical_not")
def logical_not(input: Tensor) -> Mask:
    return ops.logical_not(input)


@rule("Tensor.logical_not")
def logical_not_method(input: Tensor) -> Mask:
    return input.logical_not()


@rule("torch.logical_and", "Tensor.logical_and")
def logical_and(input: Tensor, other: Tensor) -> Mask:
    return ops.logical_and(input, other)


@rule("torch.logical_or", "Tensor.logical_or")
def logical_or(input: Tensor, other: Tensor) -> Mask:
    return ops.logical_or(input, other)


@rule("torch.logical_xor", "Tensor.logical_xor")
def logical_xor(input: Tensor, other: Tensor) -> Mask:
    return ops.logical_xor(input, other)


@rule("torch.bitwise_not", "Tensor.bitwise_not", "Tensor.__invert__")
def bitwise_not(input: Tensor) -> Tensor:
    # MindSpore's `~` is a logical not, whatever the dtype.
    if rare(not is_mask(input)):
        return input ^ (ops.zeros_like(input) - ops.ones_like(input))
    return ~input


@rule("torch.bitwise_and", "Tensor.bitwise_and", "Tensor.__and__")
def bitwise_and(input: Any, other: Any) -> Tensor:
    if needs_promotion(input, other) or rare(not is_tensor(input)):
        return operator.and_(*tensor_operands(input, other))
    return input & other


@rule("Tensor.__rand__")
def reflected_and(input: Tensor, other: Any) -> Tensor:
    return bitwise_and(other, input)


@rule("torch.bitwise_or", "Tensor.bitwise_or", "Tensor.__or__")
def bitwise_or(input: Any, other: Any) -> Tensor:
    if needs_promotion(input, other) or rare(not is_tensor(input)):
        return operator.or_(*tensor_operands(input, other))
    return input | other


@rule("Tensor.__ror__")
def reflected_or(input: Tensor, other: Any) -> Tensor:
    return bitwise_or(other, input)


@rule("torch.bitwise_xor", "Tensor.bitwise_xor", "Tensor.__xor__")
def bitwise_xor(input: Any, other: Any) -> Tensor:
    if needs_promotion(input, other) or rare(not is_tensor(input)):
        return operator.xor(*tensor_operands(input, other))
    return input ^ other


@rule("Tensor.__rxor__")
def reflected_xor(input: Tensor, other: Any) -> Tensor:
    return bitwise_xor(other, input)


@rule("torch.bitwise_left_shift", "Tensor.bitwise_left_shift", "Tensor.__lshift__")
def bitwise_left_shift(input: Any, other: Any) -> Tensor:
    return ops.bitwise_left_shift(*tensor_operands(input, other))


@rule("Tensor.__rlshift__")
def reflected_lshift(input: Tensor, other: Any) -> Tensor:
    return bitwise_left_shift(other, input)


@rule("torch.bitwise_right_shift", "Tensor.bitwise_right_shift", "Tensor.__rshift__")
def bitwise_right_shift(input: Any, other: Any) -> Tensor:
    return ops.bitwise_right_shift(*tensor_operands(input, other))


@rule("Tensor.__rrshift__")
def reflected_rshift(input: Tensor, other: Any) -> Tensor:
    return bitwise_right_shift(other, input)
