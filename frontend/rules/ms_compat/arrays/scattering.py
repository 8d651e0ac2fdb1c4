"""New tensors with some elements, chosen by index or by mask, replaced or combined."""

import math
from collections.abc import Sequence
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, ops

from ..core.compiling import compiling
from ..core.facts import is_empty, is_floating, is_mask, is_tensor, rare
from ..core.registry import rule
from ..core.writes import copy_of
from ..tensors.promotion import in_dtype
from .axes import axis_of, keyword_or, with_size
from .gathering import from_front
from .shapes import select


def put_flat(input: Tensor, positions: Tensor, values: Any, accumulate: bool = False) -> Tensor:
    """Writes or adds `values`, broadcast to `positions`, at those places in the flattened `input`."""
    if is_empty(positions):
        return copy_of(input)
    if accumulate and is_mask(input):
        return put_flat(input.long(), positions, values, True).bool()
    updates = in_dtype(values, input.dtype).broadcast_to(positions.shape).reshape(-1)
    combine = ops.tensor_scatter_add if accumulate else ops.tensor_scatter_update
    return combine(input.reshape(-1), positions.reshape(-1, 1), updates).reshape(input.shape)


def flat_positions(input: Tensor) -> Tensor:
    return ops.arange(input.size).reshape(input.shape)


def _cropped(src: Any, index: Tensor) -> Any:
    """A source may be larger than the index."""
    if is_tensor(src) and src.ndim and src.shape != index.shape:
        return ops.slice(src, (0,) * src.ndim, index.shape)
    return src


def _targets(input: Tensor, dim: int, index: Tensor) -> Tensor:
    """Where a scatter writes, in the flattened `input`."""
    if is_empty(index):
        return index
    return flat_positions(input).gather(dim, index.reshape(index.shape or (1,)))


def _scatter_any(input: Tensor, dim: int, index: Tensor, src: Any, reduce: str | None) -> Tensor:
    if is_empty(index):
        return copy_of(input)
    if reduce == "multiply":
        return _product(input, _targets(input, dim, index), in_dtype(_cropped(src, index), input.dtype))
    if reduce not in (None, "add"):
        raise RuntimeError(f"scatter cannot reduce by {reduce!r}")
    return put_flat(input, _targets(input, dim, index), _cropped(src, index), reduce == "add")


@rule("torch.scatter", "Tensor.scatter")
def scatter(
    input: Tensor, dim: int, index: Tensor, src: Any = None, *, value: Any = None, reduce: str | None = None
) -> Tensor:
    src = keyword_or(value, src)
    if reduce is not None or is_empty(index) or rare(_is_irregular(index, src)):
        return _scatter_any(input, dim, index, src, reduce)
    if is_tensor(src):
        return input.scatter(dim, index, src)
    # The kernel takes a number only as a float that single precision holds exactly.
    if src == 1:
        return input.scatter(dim, index, 1.0)
    if src == 0:
        return input.scatter(dim, index, 0.0)
    return _scatter_any(input, dim, index, src, None)


def _is_irregular(index: Tensor, src: Any) -> bool:
    return index.ndim == 0 or index.dtype != ms.int64 or (isinstance(src, Tensor) and src.shape != index.shape)


@rule("torch.scatter_add", "Tensor.scatter_add")
def scatter_add(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    if is_empty(index) or rare(_is_irregular(index, src)):
        return _scatter_any(input, dim, index, src, "add")
    return ops.tensor_scatter_elements(input, index, src, dim, "add")


def _product(input: Tensor, positions: Tensor, src: Tensor) -> Tensor:
    """One round for each repeat of a position, because the kernel's own gradient divides by the factors."""
    places, factors = positions.asnumpy().reshape(-1), src.broadcast_to(positions.shape).reshape(-1)
    waiting = np.arange(places.size)
    while waiting.size:
        firsts = np.unique(places[waiting], return_index=True)[1]
        now, waiting = waiting[firsts], np.delete(waiting, firsts)
        input = input * put_flat(ops.ones_like(input), Tensor(places[now]), ops.gather(factors, Tensor(now), 0))
    return input


def _extreme_at(input: Tensor, positions: Tensor, src: Tensor, largest: bool, include_self: bool) -> Tensor:
    """Equal extremes share the gradient. An excluded element of `input` still takes a share, and drops it."""
    start = input if include_self else put_flat(input, positions, src)
    combine = ops.tensor_scatter_max if largest else ops.tensor_scatter_min
    flat = combine(ops.stop_gradient(start).reshape(-1), positions.reshape(-1, 1), ops.stop_gradient(src).reshape(-1))
    peak = flat.reshape(input.shape)
    if not is_floating(input):
        return peak
    # The kernels skip a NaN.
    peak = peak.masked_fill(put_flat(ops.isnan(start), positions, ops.isnan(src), True), math.nan)
    own, given = input == peak, src == ops.gather(flat, positions, 0)
    ties = put_flat(own.astype(input.dtype), positions, given, True)
    own_change = _change(input, own) if include_self else put_flat(_change(input, own), positions, 0)
    return peak + put_flat(own_change, positions, _change(src, given), True) / ties.clamp(min=1)


def _change(tensor: Tensor, chosen: Tensor) -> Tensor:
    """Zeros that carry the gradient of the chosen elements."""
    return (tensor - ops.stop_gradient(tensor)).masked_fill(~(chosen & ops.isfinite(tensor)), 0.0)


@rule("torch.scatter_reduce", "Tensor.scatter_reduce")
def scatter_reduce(
    input: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    if is_empty(index):
        return copy_of(input)
    positions, src = _targets(input, dim, index), _cropped(src, index)
    if reduce in ("amax", "amin", "max", "min"):
        return _extreme_at(input, positions, src, reduce in ("amax", "max"), include_self)
    if reduce == "prod":
        return _product(input if include_self else put_flat(input, positions, 1), positions, src)
    total = put_flat(input if include_self else put_flat(input, positions, 0), positions, src, True)
    if reduce == "sum":
        return total
    if reduce != "mean":
        raise RuntimeError(f"scatter_reduce cannot reduce by {reduce!r}")
    counts = put_flat(ops.ones_like(input) * int(include_self), positions, 1, True).clamp(min=1).astype(input.dtype)
    return total / counts if is_floating(input) else ops.floor_divide(total, counts)


def _spread(input: Tensor, dim: int, index: Tensor) -> Tensor:
    """Turns the index of whole slices into that of a scatter."""
    axis = axis_of(dim, input.ndim)
    along = index.reshape(with_size((1,) * input.ndim, axis, index.size))
    return along.broadcast_to(with_size(input.shape, axis, index.size))


@rule("torch.index_add", "Tensor.index_add")
def index_add(input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Any = 1) -> Tensor:
    return scatter_add(input, dim, _spread(input, dim, index), source if alpha == 1 else source * alpha)


@rule("torch.index_copy", "Tensor.index_copy")
def index_copy(input: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    return scatter(input, dim, _spread(input, dim, index), source)


@rule("torch.index_reduce", "Tensor.index_reduce")
def index_reduce(
    input: Tensor, dim: int, index: Tensor, source: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    return scatter_reduce(input, dim, _spread(input, dim, index), source, reduce, include_self=include_self)


@rule("torch.index_fill", "Tensor.index_fill")
def index_fill(input: Tensor, dim: int, index: Tensor, value: Any) -> Tensor:
    axis = axis_of(dim, input.ndim)
    length = input.shape[axis]
    chosen = put_flat(ops.zeros(length, ms.bool_), from_front(index, length), True)
    return ops.where(chosen.reshape(with_size((1,) * input.ndim, axis, length)), in_dtype(value, input.dtype), input)


def _indexed_positions(input: Tensor, indices: Sequence[Tensor]) -> Tensor:
    if compiling():
        return flat_positions(input)[indices[0] if len(indices) == 1 else tuple(indices)]
    key = tuple([index.asnumpy() for index in indices])
    return Tensor(np.array(np.arange(input.size).reshape(input.shape)[key]))


@rule("torch.index_put", "Tensor.index_put")
def index_put(input: Tensor, indices: Sequence[Tensor], values: Tensor, accumulate: bool = False) -> Tensor:
    positions = _indexed_positions(input, [index.bool() if index.dtype == ms.uint8 else index for index in indices])
    extra = max(values.ndim - positions.ndim, 0)
    return put_flat(input, positions, values.reshape(values.shape[extra:]), accumulate)


@rule("torch.put", "Tensor.put")
def put(input: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
    return index_put(input.reshape(-1), [index.reshape(-1)], source.reshape(-1), accumulate).reshape(input.shape)


@rule("torch.masked_scatter", "Tensor.masked_scatter")
def masked_scatter(input: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    shape = np.broadcast_shapes(input.shape, mask.shape)
    chosen = mask.bool().broadcast_to(shape)
    if is_empty(chosen):
        return copy_of(input.broadcast_to(shape))
    # The chosen elements count from 1, and the others read the zero in front.
    places = chosen.reshape(-1).long().cumsum(0).reshape(shape).masked_fill(~chosen, 0)
    supply = ops.cat([ops.zeros(1, input.dtype), source.reshape(-1)])
    return ops.where(chosen, supply.index_select(0, places.reshape(-1)).reshape(shape), input)


@rule("torch.select_scatter", "Tensor.select_scatter")
def select_scatter(input: Tensor, src: Tensor, dim: int, index: int) -> Tensor:
    return put_flat(input, select(flat_positions(input), dim, index), src)


@rule("torch.slice_scatter", "Tensor.slice_scatter")
def slice_scatter(
    input: Tensor, src: Tensor, dim: int = 0, start: int | None = None, end: int | None = None, step: int = 1
) -> Tensor:
    return put_flat(input, flat_positions(input).swapaxes(0, dim)[start:end:step].swapaxes(0, dim), src)
