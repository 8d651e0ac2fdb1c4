"""Largest and smallest elements."""

import math
from typing import Any, NamedTuple

import mindspore as ms
from mindspore import Tensor, mint, ops

from ..core.facts import is_empty, is_mask, is_tensor, may_hold_nan, rare, reads
from ..core.kinds import Indices
from ..core.registry import rule
from ..tensors.choosing import maximum, minimum
from .axes import Dims, as_rows, from_rows, keyword_or, named, picked_from_rows


class Extremes(NamedTuple):
    min: Tensor
    max: Tensor


def _needs_care(input: Tensor) -> bool:
    return is_empty(input) or rare(is_mask(input)) or rare(input.ndim == 0) or rare(may_hold_nan(input))


def _comparable_rows(input: Tensor, dim: Dims) -> Tensor:
    rows = as_rows(input, dim)
    if rows.shape[-1] == 0:
        raise RuntimeError("there is no largest or smallest of no elements")
    return rows.astype(ms.int32) if is_mask(rows) else rows


def _pick(input: Tensor, dim: int | None, keepdim: bool, largest: bool) -> tuple[Tensor, Tensor]:
    """The first extreme along `dim`, which takes the whole gradient."""
    rows = ops.stop_gradient(_comparable_rows(input, dim))
    if is_empty(rows):
        indices = ops.zeros(rows.shape[:-1], ms.int64)
    else:
        indices = ops.argmax(rows, -1) if largest else ops.argmin(rows, -1).long()
        if may_hold_nan(rows):
            missing = ops.isnan(rows)
            indices = ops.where(missing.any(-1), ops.argmax(missing.astype(ms.int32), -1), indices)
    return picked_from_rows(as_rows(input, dim), indices, input, dim, keepdim)


def _extreme(input: Tensor, dim: Dims, keepdim: bool, largest: bool) -> Tensor:
    """The extreme over `dim`. Equal elements share its gradient."""
    rows = _comparable_rows(input, dim)
    result = ops.amax(rows, -1) if largest else ops.amin(rows, -1)
    if may_hold_nan(rows):
        result = result.masked_fill(ops.isnan(rows).any(-1), math.nan)
    return from_rows(result.astype(input.dtype), input, dim, keepdim)


@rule("torch.max", "Tensor.max")
def max(
    input: Tensor,
    dim: Any = None,
    keepdim: bool = False,
    *,
    other: Tensor | None = None,
    axis: int | None = None,
    keepdims: bool | None = None,
) -> Tensor | tuple[Tensor, Indices]:
    dim = keyword_or(other, keyword_or(axis, dim))
    keepdim = keyword_or(keepdims, keepdim)
    if is_tensor(dim):
        return maximum(input, dim)
    if dim is None:
        if _needs_care(input):
            return _extreme(input, None, False, True)
        return input.max()
    if _needs_care(input) or reads("values", "indices"):
        return _pick(input, dim, keepdim, True)
    # In a graph, `input.max(dim)` gives the values alone.
    return mint.max(input, dim, keepdim)


@rule("torch.min", "Tensor.min")
def min(
    input: Tensor,
    dim: Any = None,
    keepdim: bool = False,
    *,
    other: Tensor | None = None,
    axis: int | None = None,
    keepdims: bool | None = None,
) -> Tensor | tuple[Tensor, Indices]:
    dim = keyword_or(other, keyword_or(axis, dim))
    keepdim = keyword_or(keepdims, keepdim)
    if is_tensor(dim):
        return minimum(input, dim)
    if dim is None:
        if _needs_care(input):
            return _extreme(input, None, False, False)
        return input.min()
    if _needs_care(input) or reads("values", "indices"):
        return _pick(input, dim, keepdim, False)
    return mint.min(input, dim, keepdim)


@rule("torch.amax", "Tensor.amax")
def amax(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, axis: Dims = None, keepdims: bool | None = None
) -> Tensor:
    dim = keyword_or(axis, dim)
    keepdim = keyword_or(keepdims, keepdim)
    if _needs_care(input):
        return _extreme(input, dim, keepdim, True)
    return ops.amax(input, dim, keepdim)


@rule("torch.amin", "Tensor.amin")
def amin(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, axis: Dims = None, keepdims: bool | None = None
) -> Tensor:
    dim = keyword_or(axis, dim)
    keepdim = keyword_or(keepdims, keepdim)
    if _needs_care(input):
        return _extreme(input, dim, keepdim, False)
    return ops.amin(input, dim, keepdim)


@rule("torch.aminmax", "torch._aminmax", "Tensor.aminmax")
def aminmax(input: Tensor, dim: int | None = None, keepdim: bool = False) -> tuple[Tensor, Tensor]:
    return named(Extremes, amin(input, dim, keepdim), amax(input, dim, keepdim))


@rule("torch.argmax", "Tensor.argmax")
def argmax(
    input: Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    axis: int | None = None,
    keepdims: bool | None = None,
) -> Indices:
    dim = keyword_or(axis, dim)
    keepdim = keyword_or(keepdims, keepdim)
    if _needs_care(input) or (keepdim and dim is None):
        return _pick(input, dim, keepdim, True)[1]
    if dim is None:
        return ops.argmax(input)
    return input.argmax(dim, keepdim)


@rule("torch.argmin", "Tensor.argmin")
def argmin(
    input: Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    axis: int | None = None,
    keepdims: bool | None = None,
) -> Indices:
    dim = keyword_or(axis, dim)
    keepdim = keyword_or(keepdims, keepdim)
    if _needs_care(input) or (keepdim and dim is None):
        return _pick(input, dim, keepdim, False)[1]
    return ops.argmin(input, dim, keepdim).long()
