"""Running totals, and differences of neighbours."""

from collections.abc import Callable
from typing import Any

import mindspore as ms
from mindspore import Tensor, ops

from ..core.facts import is_complex, is_empty, is_floating, is_mask, rare
from ..core.kinds import DType, Floats, Indices
from ..core.registry import rule
from ..core.writes import copy_of
from ..tensors.arithmetic import mul
from ..tensors.promotion import floating
from .axes import axis_of, keyword_or, picked, slab
from .gathering import gather
from .joining import cat
from .reductions import cast_to, logsumexp, sum


def _widened(input: Tensor, dtype: DType) -> Tensor:
    if dtype is None and not is_floating(input) and not is_complex(input):
        return input.long()
    return cast_to(input, dtype)


@rule("torch.cumsum", "Tensor.cumsum")
def cumsum(input: Tensor, dim: int | None = None, *, dtype: DType = None, axis: int | None = None) -> Tensor:
    dim = keyword_or(axis, dim)
    if is_empty(input) or rare(input.ndim == 0):
        return copy_of(_widened(input, dtype))
    if dtype is not None:
        return input.cumsum(dim, dtype=dtype)
    if is_floating(input) or is_complex(input):
        return input.cumsum(dim)
    return input.long().cumsum(dim)


def _scan(input: Tensor, dim: int, combine: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
    """Each round doubles the number of earlier elements that a result covers."""
    if input.ndim == 0:
        return copy_of(input)
    axis = axis_of(dim, input.ndim)
    length, reach, result = input.shape[axis], 1, copy_of(input)
    while reach < length:
        merged = combine(slab(result, axis, 0, length - reach), slab(result, axis, reach, length - reach))
        result = ops.cat([slab(result, axis, 0, reach), merged], axis)
        reach *= 2
    return result


@rule("torch.cumprod", "Tensor.cumprod")
def cumprod(input: Tensor, dim: int | None = None, *, dtype: DType = None, axis: int | None = None) -> Tensor:
    """MindSpore's own has a gradient of NaN from the first zero on."""
    return _scan(_widened(input, dtype), keyword_or(axis, dim), mul)


def _add_logs(first: Tensor, second: Tensor) -> Tensor:
    return logsumexp(ops.stack([first, second], -1), -1)


@rule("torch.logcumsumexp", "Tensor.logcumsumexp")
def logcumsumexp(input: Tensor, dim: int) -> Floats:
    return _scan(input, dim, _add_logs)


def _running_extreme(input: Tensor, dim: int, kernel: Any) -> tuple[Tensor, Tensor]:
    """The kernels have no gradient."""
    keys = ops.stop_gradient(input.astype(ms.int32) if is_mask(input) else input)
    indices = kernel(keys, axis_of(dim, input.ndim))[1].long()
    return picked(gather(input, dim, indices), indices)


@rule("torch.cummax", "Tensor.cummax")
def cummax(input: Tensor, dim: int) -> tuple[Tensor, Indices]:
    return _running_extreme(input, dim, ops.cummax)


@rule("torch.cummin", "Tensor.cummin")
def cummin(input: Tensor, dim: int) -> tuple[Tensor, Indices]:
    return _running_extreme(input, dim, ops.cummin)


def _neighbours(input: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    axis = axis_of(dim, input.ndim)
    count = max(input.shape[axis] - 1, 0)
    return slab(input, axis, 0, count), slab(input, axis, input.shape[axis] - count, count)


@rule("torch.diff", "Tensor.diff")
def diff(
    input: Tensor, n: int = 1, dim: int = -1, prepend: Tensor | None = None, append: Tensor | None = None
) -> Tensor:
    if n == 0:
        return copy_of(input)
    result = cat([part for part in (prepend, input, append) if part is not None], dim)
    for _ in range(n):
        earlier, later = _neighbours(result, dim)
        result = later != earlier if is_mask(result) else later - earlier
    return result


def _trapezoids(y: Tensor, x: Tensor | None, dx: float, dim: int) -> Tensor:
    """The area between each two neighbours, along the last dimension."""
    earlier, later = _neighbours(y.movedim(dim, -1), -1)
    widths = dx if x is None else diff(x if x.ndim == 1 else x.movedim(dim, -1))
    return floating((earlier + later) * widths) * 0.5


@rule("torch.trapezoid", "torch.trapz")
def trapezoid(y: Tensor, x: Tensor | None = None, *, dx: float = 1, dim: int = -1) -> Floats:
    return sum(_trapezoids(y, x, dx, dim), -1)


@rule("torch.cumulative_trapezoid")
def cumulative_trapezoid(y: Tensor, x: Tensor | None = None, *, dx: float = 1, dim: int = -1) -> Floats:
    return cumsum(_trapezoids(y, x, dx, dim), -1).movedim(-1, dim)
