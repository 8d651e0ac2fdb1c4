"""Sorting, and the elements that are found by their place in the order."""

import math
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, ops

from ..core.compiling import compiling
from ..core.facts import is_empty, is_floating, is_mask, may_hold_nan, rare
from ..core.kinds import Floats, Indices
from ..core.registry import rule
from ..tensors.promotion import in_dtype
from .axes import as_rows, from_rows, keyword_or, picked, picked_from_rows
from .gathering import gather
from .shapes import narrow

_LARGEST = {2: 65504.0, 4: float(np.finfo(np.float32).max), 8: float(np.finfo(np.float64).max)}


def _keys(input: Tensor) -> Tensor:
    """What the kernels can order as PyTorch orders `input`: NaN above infinity, and no booleans."""
    keys = ops.stop_gradient(input)
    if keys.dtype in (ms.bool_, ms.uint8):
        return keys.astype(ms.int32)
    if not is_floating(keys):
        return keys
    # Not `minimum`: the compiler drops one whose bound is the largest number.
    finite = ops.where(keys == math.inf, Tensor(_LARGEST[keys.itemsize], keys.dtype), keys)
    return finite.masked_fill(ops.isnan(keys), math.inf)


def _order(input: Tensor, dim: int, descending: bool) -> Tensor:
    if is_empty(input) or input.ndim == 0:
        return ops.zeros(input.shape, ms.int64)
    return ops.argsort(_keys(input), dim, bool(descending)).long()


@rule("torch.argsort", "Tensor.argsort")
def argsort(
    input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool | None = False, axis: int | None = None
) -> Indices:
    dim = keyword_or(axis, dim)
    if is_empty(input) or rare(is_mask(input)) or rare(input.ndim == 0) or rare(may_hold_nan(input)):
        return _order(input, dim, descending)
    return ops.argsort(input, dim, descending).long()


@rule("torch.sort", "Tensor.sort")
def sort(
    input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool | None = False, axis: int | None = None
) -> tuple[Tensor, Indices]:
    dim = keyword_or(axis, dim)
    indices = _order(input, dim, descending)
    return picked(gather(input, dim, indices), indices)


@rule("torch.msort", "Tensor.msort")
def msort(input: Tensor) -> Tensor:
    return sort(input, 0)[0]


def _reversed_keys(keys: Tensor) -> Tensor:
    return -keys if is_floating(keys) else -1 - keys.long()


def _best_places(keys: Tensor, k: int, in_order: bool) -> Tensor:
    """Where the `k` largest of each row are. Among equal keys it follows PyTorch's CPU kernel as far as it can.

    That kernel calls `std::nth_element` at k - 1, and then sorts what lies before, stably up to 16 elements.
    MindSpore's unsorted TopK is the same call, but does not give the element at k - 1 itself. Whatever the ties, that
    is the one that a call at k adds. From rows of 64 k elements on, PyTorch keeps a heap, which no kernel here does.
    """
    if k * 64 <= keys.shape[-1] and k == 1:
        return ops.argmax(keys, -1, True).long()
    if k * 64 <= keys.shape[-1] or k == 1:
        return ops.TopK(k > 1)(keys, k)[1].long()
    values, front = ops.TopK(False)(keys, k - 1)
    front, chosen = front.long(), ops.TopK(False)(keys, k)[1].long()
    taken = ops.tensor_scatter_elements(ops.zeros(keys.shape, ms.float32), front, ops.ones(front.shape, ms.float32), -1)
    last = chosen.gather(-1, ops.argmin(taken.gather(-1, chosen), -1, True).long())
    if in_order:
        front = front.gather(-1, ops.argsort(values, -1, True).long())
    return ops.cat([front, last], -1)


@rule("torch.topk", "Tensor.topk")
def topk(
    input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True, *, axis: int | None = None
) -> tuple[Tensor, Indices]:
    dim = keyword_or(axis, dim)
    if input.ndim == 0:
        return sort(input)
    if is_empty(input) or k == 0:
        indices = narrow(ops.zeros(input.shape, ms.int64), dim, 0, k)
    else:
        keys = _keys(input).swapaxes(dim, -1)
        indices = _best_places(keys if largest else _reversed_keys(keys), int(k), bool(sorted)).swapaxes(dim, -1)
    return picked(gather(input, dim, indices), indices)


def _at_place(input: Tensor, dim: int, keepdim: bool, places: Any) -> tuple[Tensor, Tensor]:
    rows = as_rows(input, dim)
    where = in_dtype(places, ms.int64).broadcast_to(rows.shape[:-1]).unsqueeze(-1)
    return picked_from_rows(rows, gather(_order(rows, -1, False), -1, where), input, dim, keepdim)


@rule("torch.kthvalue", "Tensor.kthvalue")
def kthvalue(input: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> tuple[Tensor, Indices]:
    if k < 1:
        raise RuntimeError("kthvalue counts from 1")
    return _at_place(input, dim, keepdim, k - 1)


def _median(input: Tensor, dim: int | None, keepdim: bool, skip_nan: bool) -> Any:
    if dim is None:
        return _overall_median(input.reshape(-1), skip_nan)
    rows = as_rows(input, dim)
    known = (~ops.isnan(rows)).sum(-1)
    places = (known - 1).clamp(min=0) // 2
    return _at_place(input, dim, keepdim, places if skip_nan else ops.where(known < rows.shape[-1], known, places))


def _overall_median(flat: Tensor, skip_nan: bool) -> Tensor:
    """Equal elements share the gradient."""
    if is_empty(flat):
        return in_dtype(math.nan, flat.dtype)
    value = ops.stop_gradient(_median(flat, 0, False, skip_nan)[0])
    if not is_floating(flat):
        return value
    ties = (flat == value) & ops.isfinite(flat)
    change = (flat - ops.stop_gradient(flat)).masked_fill(~ties, 0.0).sum()
    return value + change / ties.sum().clamp(min=1).astype(flat.dtype)


@rule("torch.median", "Tensor.median")
def median(
    input: Tensor, dim: int | None = None, keepdim: bool = False, *, axis: int | None = None
) -> Tensor | tuple[Tensor, Indices]:
    return _median(input, keyword_or(axis, dim), keepdim, False)


@rule("torch.nanmedian", "Tensor.nanmedian")
def nanmedian(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor | tuple[Tensor, Indices]:
    return _median(input, dim, keepdim, True)


@rule("torch.mode", "Tensor.mode")
def mode(input: Tensor, dim: int = -1, keepdim: bool = False) -> tuple[Tensor, Indices]:
    """The smallest of the commonest values, and the last place that holds it."""

    def place(row: np.ndarray) -> int:
        values, counts = np.unique(row, return_counts=True)
        return int(np.flatnonzero(row == values[counts.argmax()])[-1])

    rows = as_rows(input, dim)
    return picked_from_rows(rows, Tensor(np.apply_along_axis(place, -1, rows.asnumpy())), input, dim, keepdim)


_ROUNDINGS = {"lower": "floor", "higher": "ceil", "nearest": "round"}


def _quantile(input: Tensor, q: Any, dim: int | None, keepdim: bool, interpolation: str, skip_nan: bool) -> Tensor:
    levels = in_dtype(q, input.dtype)
    if not compiling() and bool(((levels < 0) | (levels > 1)).any()):
        raise RuntimeError("a quantile must lie between 0 and 1")
    rows = sort(as_rows(input, dim))[0]
    known = (~ops.isnan(rows)).sum(-1, True)
    places = levels.reshape(-1) * (known - 1).clamp(min=0).astype(input.dtype)
    if not skip_nan:
        places = ops.where(known < rows.shape[-1], in_dtype(rows.shape[-1] - 1, input.dtype), places)
    if interpolation in _ROUNDINGS:
        result = rows.gather(-1, getattr(ops, _ROUNDINGS[interpolation])(places).long())
    else:
        below, above = rows.gather(-1, places.floor().long()), rows.gather(-1, places.ceil().long())
        result = below + (above - below) * {"linear": places - places.floor(), "midpoint": 0.5}[interpolation]
    each = [from_rows(column, input, dim, keepdim) for column in result.unbind(-1)]
    return ops.stack(each) if levels.ndim else each[0]


@rule("torch.quantile", "Tensor.quantile")
def quantile(
    input: Tensor, q: Any, dim: int | None = None, keepdim: bool = False, *, interpolation: str = "linear"
) -> Floats:
    return _quantile(input, q, dim, keepdim, interpolation, False)


@rule("torch.nanquantile", "Tensor.nanquantile")
def nanquantile(
    input: Tensor, q: Any, dim: int | None = None, keepdim: bool = False, *, interpolation: str = "linear"
) -> Floats:
    return _quantile(input, q, dim, keepdim, interpolation, True)
