"""Functions that choose each element from one of their arguments."""

from typing import Any

from mindspore import Tensor, ops

from ..core.facts import is_byte, is_double, is_empty, is_floating, is_int, is_mask, is_tensor, rare
from ..core.kinds import Selection
from ..core.registry import rule
from .basics import clone
from .dtypes import finfo
from .operands import needs_promotion, tensor_operands
from .promotion import in_dtype, promoted


def _as_mask(condition: Tensor) -> Tensor:
    if rare(is_byte(condition)):
        return condition.bool()
    return condition


def _positions(condition: Tensor) -> tuple[Tensor, ...]:
    return tuple(Tensor(axis) for axis in condition.asnumpy().reshape(condition.shape or 1).nonzero())


@rule("torch.where")
def where(condition: Tensor, input: Any = None, other: Any = None) -> Tensor | tuple[Selection, ...]:
    if input is None:
        return _positions(condition)
    # Of two Python integers, a graph makes int32.
    if needs_promotion(input, other) or rare(is_int(input) and is_int(other)):
        input, other = tensor_operands(input, other)
    return ops.where(_as_mask(condition), input, other)


@rule("Tensor.where")
def where_method(input: Tensor, condition: Tensor, other: Any) -> Tensor:
    return where(condition, input, other)


@rule("torch.masked_fill", "Tensor.masked_fill")
def masked_fill(input: Tensor, mask: Tensor, value: Any) -> Tensor:
    # MindSpore passes a number through float32, and refuses a tensor of another dtype.
    if rare(is_double(input)) or rare(is_tensor(value)) or rare(is_int(value) and not -(2**24) < value < 2**24):
        return ops.where(_as_mask(mask), in_dtype(value, input.dtype), input)
    return input.masked_fill(_as_mask(mask), value)


def _clamp(input: Tensor, low: Any, high: Any) -> Tensor:
    """An element that equals a bound keeps its whole gradient."""
    if low is not None:
        input, low = promoted((input, low))
        input = ops.where(input < low, low, input)
    if high is not None:
        input, high = promoted((input, high))
        input = ops.where(input > high, high, input)
    return input


def _has_unusual_bounds(input: Tensor, low: Any, high: Any) -> bool:
    if rare(is_tensor(low)) or rare(is_tensor(high)) or rare(is_mask(input)):
        return True
    return needs_promotion(input, low) or needs_promotion(input, high)


@rule("torch.clamp", "torch.clip")
def clamp(input: Tensor, min: Any = None, max: Any = None) -> Tensor:
    if _has_unusual_bounds(input, min, max):
        return _clamp(input, min, max)
    return ops.clamp(input, min, max)


@rule("Tensor.clamp", "Tensor.clip")
def clamp_method(input: Tensor, min: Any = None, max: Any = None) -> Tensor:
    if _has_unusual_bounds(input, min, max):
        return _clamp(input, min, max)
    # MindSpore takes None for either bound, so these only choose the shorter spelling.
    if rare(max is None):
        return input.clamp(min=min)
    if rare(min is None):
        return input.clamp(max=max)
    return input.clamp(min, max)


@rule("torch.clamp_min", "Tensor.clamp_min")
def clamp_min(input: Tensor, min: Any) -> Tensor:
    return clamp_method(input, min, None)


@rule("torch.clamp_max", "Tensor.clamp_max")
def clamp_max(input: Tensor, max: Any) -> Tensor:
    return clamp_method(input, None, max)


def _extreme(input: Tensor, other: Tensor, is_greatest: bool) -> Tensor:
    """Equal elements share the gradient, and NaN wins."""
    input, other = tensor_operands(input, other)
    is_first = (input > other) if is_greatest else (input < other)
    if not is_floating(input):
        return ops.where(is_first, input, other)
    chosen = ops.where(is_first | ops.isnan(input), input, other)
    return ops.where(input == other, input / 2 + other / 2, chosen)


def _are_unusual(input: Tensor, other: Tensor) -> bool:
    return needs_promotion(input, other) or rare(is_mask(input)) or rare(is_empty(input)) or rare(is_empty(other))


@rule("torch.maximum", "Tensor.maximum")
def maximum(input: Tensor, other: Tensor) -> Tensor:
    if _are_unusual(input, other):
        return _extreme(input, other, True)
    return ops.maximum(input, other)


@rule("torch.minimum", "Tensor.minimum")
def minimum(input: Tensor, other: Tensor) -> Tensor:
    if _are_unusual(input, other):
        return _extreme(input, other, False)
    return ops.minimum(input, other)


@rule("torch.fmax", "Tensor.fmax")
def fmax(input: Tensor, other: Tensor) -> Tensor:
    return where(ops.isnan(other) | (input >= other), input, other)


@rule("torch.fmin", "Tensor.fmin")
def fmin(input: Tensor, other: Tensor) -> Tensor:
    return where(ops.isnan(other) | (input <= other), input, other)


def _finite(input: Tensor, nan: Any, posinf: Any, neginf: Any) -> Tensor:
    if not is_floating(input):
        return clone(input)
    limit = finfo(input.dtype).max
    infinite = where(
        input > 0,
        in_dtype(limit if posinf is None else posinf, input.dtype),
        in_dtype(-limit if neginf is None else neginf, input.dtype),
    )
    return where(ops.isnan(input), nan or 0.0, where(ops.isinf(input), infinite, input))


@rule("torch.nan_to_num", "Tensor.nan_to_num")
def nan_to_num(input: Tensor, nan: Any = None, posinf: Any = None, neginf: Any = None) -> Tensor:
    if rare(not is_floating(input)) or rare(is_double(input)):
        return _finite(input, nan, posinf, neginf)
    return ops.nan_to_num(input, nan, posinf, neginf)
