"""Sums, means, products and tests over dimensions."""

import math
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, ops

from ..core.facts import is_byte, is_complex, is_empty, is_floating, is_mask, may_hold_infinity, rare
from ..core.kinds import DType, Floats, Indices, Mask
from ..core.registry import rule
from ..tensors.arithmetic import mul
from ..tensors.promotion import floating, promoted
from .axes import Dims, as_rows, axes_of, by_parts, from_rows, keyword_or, packed, size_product


def cast_to(input: Tensor, dtype: DType) -> Tensor:
    """`input`, as the `dtype` argument of a reduction asks for it."""
    if dtype is None:
        return input
    return input.astype(dtype)


def reduced_count(input: Tensor, dim: Dims) -> int:
    """How many elements go into each result."""
    return size_product([input.shape[axis] for axis in axes_of(dim, input.ndim)])


def _padded_rows(input: Tensor, dim: Dims) -> Tensor:
    """Over no elements the kernels leave their result unwritten, so each row gains a zero."""
    rows = as_rows(input, dim)
    return ops.cat([rows, ops.zeros(rows.shape[:-1] + (1,), rows.dtype)], -1)


@rule("torch.sum", "Tensor.sum")
def sum(
    input: Tensor,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: DType = None,
    axis: Dims = None,
    keepdims: bool | None = None,
) -> Tensor:
    dim = keyword_or(axis, dim)
    keepdim = keyword_or(keepdims, keepdim)
    if is_empty(input):
        return _sum_empty(input, dim, keepdim, dtype)
    if dtype is None:
        return input.sum(dim, keepdim)
    return input.sum(dim, keepdim, dtype=dtype)


def _sum_empty(input: Tensor, dim: Dims, keepdim: bool, dtype: DType) -> Tensor:
    return from_rows(_padded_rows(input, dim).sum(-1, dtype=dtype), input, dim, keepdim)


@rule("torch.mean", "Tensor.mean")
def mean(
    input: Tensor,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: DType = None,
    axis: Dims = None,
    keepdims: bool | None = None,
) -> Floats:
    dim = keyword_or(axis, dim)
    keepdim = keyword_or(keepdims, keepdim)
    if is_empty(input):
        return _sum_empty(input, dim, keepdim, dtype) * math.nan
    if rare(is_complex(input)):
        return cast_to(by_parts(ops.mean, input, dim, keepdim), dtype)
    return cast_to(input, dtype).mean(dim, keepdim)


def _complex_product(rows: Tensor) -> Tensor:
    """The kernel has no gradient for complex numbers."""
    result = ops.ones(rows.shape[:-1], ms.float32).astype(rows.dtype)
    for place in range(rows.shape[-1]):
        result = mul(result, rows[..., place])
    return result


@rule("torch.prod", "Tensor.prod")
def prod(
    input: Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    dtype: DType = None,
    axis: int | None = None,
    keepdims: bool | None = None,
) -> Tensor:
    dim = keyword_or(axis, dim)
    if rare(is_complex(input)):
        return from_rows(
            _complex_product(as_rows(cast_to(input, dtype), dim)), input, dim, keyword_or(keepdims, keepdim)
        )
    if dim is None:
        return cast_to(cast_to(input, dtype).prod(), dtype)
    return cast_to(cast_to(input, dtype).prod(dim, keyword_or(keepdims, keepdim)), dtype)


@rule("torch.nansum", "Tensor.nansum")
def nansum(input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType = None) -> Tensor:
    return sum(ops.where(ops.isnan(input), ops.zeros_like(input), input), dim, keepdim, dtype=dtype)


@rule("torch.nanmean", "Tensor.nanmean")
def nanmean(input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType = None) -> Floats:
    total = nansum(input, dim, keepdim, dtype=dtype)
    return total / sum(~ops.isnan(input), dim, keepdim).astype(total.dtype)


@rule("torch.count_nonzero", "Tensor.count_nonzero")
def count_nonzero(input: Tensor, dim: Dims = None) -> Indices:
    return sum(input.bool(), dim)


@rule("Tensor.sum_to_size")
def sum_to_size(input: Tensor, *size: Any) -> Tensor:
    shape = packed(size)
    padded = (1,) * (input.ndim - len(shape)) + shape
    axes = [axis for axis in range(input.ndim) if padded[axis] != input.shape[axis]]
    return (sum(input, axes) if axes else input).reshape(shape)


@rule("torch.any", "Tensor.any")
def any(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, axis: Dims = None, keepdims: bool | None = None
) -> Mask:
    dim = keyword_or(axis, dim)
    keepdim = keyword_or(keepdims, keepdim)
    if is_empty(input):
        return from_rows(_padded_rows(input, dim).any(-1), input, dim, keepdim)
    if rare(is_byte(input)):
        return input.bool().any(dim, keepdim).astype(ms.uint8)
    if rare(is_mask(input)):
        return input.any(dim, keepdim)
    # MindSpore reads the bytes of other dtypes as if they were bools.
    return input.bool().any(dim, keepdim)


@rule("torch.all", "Tensor.all")
def all(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, axis: Dims = None, keepdims: bool | None = None
) -> Mask:
    dim = keyword_or(axis, dim)
    keepdim = keyword_or(keepdims, keepdim)
    if rare(is_byte(input)):
        return input.all(dim, keepdim).astype(ms.uint8)
    if rare(is_mask(input)):
        return input.all(dim, keepdim)
    # MindSpore reads the bytes of other dtypes as if they were bools.
    return input.bool().all(dim, keepdim)


@rule("torch.equal", "Tensor.equal")
def equal(input: Tensor, other: Tensor) -> bool:
    return input.shape == other.shape and bool(ops.equal(*promoted([input, other])).all())


@rule("torch.allclose", "Tensor.allclose")
def allclose(input: Tensor, other: Tensor, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False) -> bool:
    return bool(np.allclose(input.asnumpy(), other.asnumpy(), rtol, atol, equal_nan))


@rule("torch.logsumexp", "Tensor.logsumexp", "torch.special.logsumexp")
def logsumexp(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, axis: Dims = None, keepdims: bool | None = None
) -> Floats:
    dim = keyword_or(axis, dim)
    keepdim = keyword_or(keepdims, keepdim)
    if rare(not is_floating(input)) or rare(may_hold_infinity(input)):
        return _shifted_logsumexp(floating(input), dim, keepdim)
    return ops.logsumexp(input, dim, keepdim)


def _shifted_logsumexp(input: Tensor, dim: Dims, keepdim: bool) -> Tensor:
    """MindSpore's own gives NaN where the largest element is infinite."""
    if is_empty(input):
        return ops.log(sum(input, dim, keepdim))
    rows = as_rows(input, dim)
    peak = ops.stop_gradient(ops.amax(rows, -1, True))
    shift = ops.where(ops.isfinite(peak), peak, ops.zeros_like(peak))
    return from_rows(ops.log(ops.exp(rows - shift).sum(-1, True)) + shift, input, dim, keepdim)
