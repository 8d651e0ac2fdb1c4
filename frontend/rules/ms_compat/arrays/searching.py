"""Finding and counting values. Where a result's size depends on the data and it has no gradient, NumPy computes it."""

from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, ops

from ..core.compiling import compiling
from ..core.facts import is_empty, rare
from ..core.kinds import AnyDtype, Indices, Mask, Selection
from ..core.registry import rule
from ..mindspore_version import MINDSPORE_RELEASE
from ..tensors.promotion import promoted
from .axes import as_tuple
from .scattering import put_flat


@rule("torch.nonzero", "Tensor.nonzero")
def nonzero(input: Tensor, *, as_tuple: bool = False) -> Selection | tuple[Selection, ...]:
    if as_tuple:
        if rare(input.ndim == 0):
            input = input.reshape(1)
        return input.nonzero().unbind(1)
    if rare(input.ndim == 0):
        return ops.zeros((int(input.bool()), 0), ms.int64)
    return input.nonzero()


@rule("torch.argwhere", "Tensor.argwhere")
def argwhere(input: Tensor) -> Selection:
    return nonzero(input)


def _distinct(parts: tuple[np.ndarray, np.ndarray, np.ndarray], return_inverse: bool, return_counts: bool) -> Any:
    wanted = tuple(
        Tensor(part) for part, keep in zip(parts, (True, return_inverse, return_counts), strict=True) if keep
    )
    return wanted if len(wanted) > 1 else wanted[0]


@rule("torch.unique", "Tensor.unique")
def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Selection | tuple[Selection, ...]:
    if compiling() and dim is None and not return_inverse and not return_counts:
        return ops.sort(ops.unique(input.reshape(-1))[0])[0]
    return _unique_on_host(input, return_inverse, return_counts, dim)


def _unique_on_host(input: Tensor, return_inverse: bool, return_counts: bool, dim: int | None) -> Any:
    values, inverse, counts = np.unique(input.asnumpy(), False, True, True, dim, equal_nan=False)
    inverse = inverse.reshape(input.shape if dim is None else -1)
    return _distinct((values, inverse, counts), return_inverse, return_counts)


@rule("torch.unique_consecutive", "Tensor.unique_consecutive")
def unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Selection | tuple[Selection, ...]:
    items = input.asnumpy().reshape(-1) if dim is None else np.moveaxis(input.asnumpy(), dim, 0)
    starts = np.ones(len(items), bool)
    starts[1:] = (items[1:] != items[:-1]).any(tuple(range(1, items.ndim)))
    runs = np.cumsum(starts) - 1
    values = np.ascontiguousarray(np.moveaxis(items[starts], 0, dim or 0))
    inverse = runs.reshape(input.shape if dim is None and runs.size else -1)
    return _distinct((values, inverse, np.bincount(runs)), return_inverse, return_counts)


@rule("torch.isin")
def isin(elements: Any, test_elements: Any, *, assume_unique: bool = False, invert: bool = False) -> Mask:
    elements, test_elements = promoted([elements, test_elements])
    if compiling():
        found = (elements.unsqueeze(-1) == test_elements.reshape(-1)).any(-1)
        return ~found if invert else found
    return Tensor(np.isin(elements.asnumpy(), test_elements.asnumpy(), invert=invert))


@rule("torch.searchsorted")
def searchsorted(
    sorted_sequence: Tensor,
    input: Any,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Tensor | None = None,
) -> Indices:
    right = right or side == "right"
    if right and MINDSPORE_RELEASE < (2, 10):
        # There the kernel keeps the side of its first call for the rest of the process.
        raise NotImplementedError("a search from the right needs MindSpore 2.10")
    dtype = ms.int32 if out_int32 else ms.int64
    edges, values = promoted([sorted_sequence, input])
    if is_empty(edges) or is_empty(values):
        return ops.zeros(values.shape, dtype)
    if edges.dtype not in (ms.float32, ms.float64, ms.int32, ms.int64):
        edges, values = edges.float(), values.float()
    if sorter is not None:
        edges = edges.gather(-1, sorter)
    rows = values.reshape(edges.shape[:-1] + (-1,))
    return ops.searchsorted(edges, rows, right=right).reshape(values.shape).astype(dtype)


@rule("torch.bucketize")
def bucketize(input: Any, boundaries: Tensor, *, out_int32: bool = False, right: bool = False) -> Indices:
    return searchsorted(boundaries, input, out_int32=out_int32, right=right)


@rule("torch.bincount", "Tensor.bincount")
def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> AnyDtype:
    counts = np.bincount(input.asnumpy(), minlength=int(minlength))
    if weights is None or is_empty(input):
        return Tensor(counts)
    dtype = ms.float32 if weights.dtype == ms.float32 else ms.float64
    return put_flat(ops.zeros(counts.size, dtype), input.long(), weights, True)


@rule("torch.histc", "Tensor.histc")
def histc(input: Tensor, bins: int = 100, min: Any = 0, max: Any = 0) -> Tensor:
    values = input.asnumpy().reshape(-1)
    low, high = float(min), float(max)
    if low == high and values.size:
        low, high = values.min(), values.max()
    if low == high:
        low, high = low - 1, high + 1
    # PyTorch rounds in the input's dtype, which decides the bin of a value on an edge.
    low, high = values.dtype.type(low), values.dtype.type(high)
    inside = values[(values >= low) & (values <= high)]
    places = ((inside - low) * values.dtype.type(bins) / (high - low)).astype(np.int64)
    return Tensor(np.bincount(np.minimum(places, bins - 1), minlength=bins).astype(values.dtype))


@rule("torch.unravel_index")
def unravel_index(indices: Tensor, shape: Any) -> tuple[Indices, ...]:
    places: tuple[Tensor, ...] = ()
    for size in as_tuple(shape)[::-1]:
        places = (indices.long() % size,) + places
        indices = indices // size
    return places
