"""Norms of vectors and matrices, and distances."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from mindspore import Tensor, ops

from ..core.facts import is_complex, is_double, is_empty, is_int, rare
from ..core.kinds import DType, Floats
from ..core.registry import rule
from .axes import Dims, as_tuple, axis_of, from_rows, keyword_or
from .decompositions import svdvals
from .extrema import amax, amin
from .moments import safe_root
from .reductions import cast_to, sum
from .solving import inv_ex


def _vector_norm(input: Tensor, p: Any, dim: Dims, keepdim: bool) -> Tensor:
    if is_complex(input):
        input = safe_root(ops.real(input) ** 2 + ops.imag(input) ** 2)
    if p == 2:
        return safe_root(sum(input * input, dim, keepdim))
    if p == 1:
        return sum(input.abs(), dim, keepdim)
    if p == 0:
        return sum(input != 0, dim, keepdim).astype(input.dtype)
    if abs(p) == math.inf:
        return (amax if p > 0 else amin)(input.abs(), dim, keepdim)
    if p < 0:
        return sum(input.abs() ** p, dim, keepdim) ** (1 / p)
    return safe_root(sum(safe_root(input.abs(), p), dim, keepdim), 1 / p)


@rule("torch.linalg.vector_norm")
def vector_norm(x: Tensor, ord: Any = 2, dim: Dims = None, keepdim: bool = False, *, dtype: DType = None) -> Floats:
    x = cast_to(x, dtype)
    if is_empty(x) or rare(is_double(x)) or rare(is_complex(x)) or ord not in (1, 2):
        return _vector_norm(x, ord, dim, keepdim)
    # Only with an order and one dimension is ops.norm a vector's norm with a gradient at zero.
    if is_int(dim):
        return ops.norm(x, ord, dim, keepdim)
    if dim is None and not keepdim:
        return ops.norm(x.reshape(-1), ord, 0)
    return _vector_norm(x, ord, dim, keepdim)


@rule("torch.linalg.matrix_norm")
def matrix_norm(
    input: Tensor, ord: Any = "fro", dim: Sequence[int] = (-2, -1), keepdim: bool = False, *, dtype: DType = None
) -> Floats:
    input = cast_to(input, dtype)
    if ord == "fro":
        return _vector_norm(input, 2, dim, keepdim)
    matrices = input.movedim(tuple(dim), (-2, -1))
    if ord == "nuc":
        return from_rows(svdvals(matrices).sum(-1), input, dim, keepdim)
    if abs(ord) not in (1, 2, math.inf):
        raise RuntimeError(f"there is no matrix norm of order {ord}")
    sizes = svdvals(matrices) if abs(ord) == 2 else _vector_norm(matrices, 1, -2 if abs(ord) == 1 else -1, False)
    return from_rows((amax if ord > 0 else amin)(sizes, -1), input, dim, keepdim)


@rule("torch.norm", "Tensor.norm")
def norm(input: Tensor, p: Any = "fro", dim: Dims = None, keepdim: bool = False, *, dtype: DType = None) -> Floats:
    if p is None or p == "fro":
        return vector_norm(input, 2, dim, keepdim, dtype=dtype)
    if p == "nuc":
        return matrix_norm(input, p, keyword_or(dim, (-2, -1)), keepdim, dtype=dtype)
    return vector_norm(input, p, dim, keepdim, dtype=dtype)


@rule("torch.linalg.norm")
def linalg_norm(
    input: Tensor,
    ord: Any = None,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: DType = None,
    axis: Dims = None,
    keepdims: bool | None = None,
) -> Floats:
    dim = keyword_or(axis, dim)
    keepdim = keyword_or(keepdims, keepdim)
    if ord is None or is_int(dim):
        return vector_norm(input, keyword_or(ord, 2), dim, keepdim, dtype=dtype)
    axes = tuple(range(input.ndim)) if dim is None else as_tuple(dim)
    if len(axes) == 1:
        return vector_norm(input, ord, axes[0], keepdim, dtype=dtype)
    return matrix_norm(input, ord, axes, keepdim, dtype=dtype)


@rule("torch.dist", "Tensor.dist")
def dist(input: Tensor, other: Tensor, p: Any = 2) -> Floats:
    return vector_norm(input - other, p)


@rule("torch.cdist")
def cdist(x1: Tensor, x2: Tensor, p: float = 2.0, compute_mode: str = "use_mm_for_euclid_dist_if_necessary") -> Floats:
    # The kernel needs no memory for the differences, but takes only equal batch dimensions.
    batch = np.broadcast_shapes(x1.shape[:-2], x2.shape[:-2])
    if is_empty(x1) or is_empty(x2) or p not in (1, 2):
        return _vector_norm(x1.unsqueeze(-2) - x2.unsqueeze(-3), p, -1, False)
    left, right = [x.broadcast_to(batch + x.shape[-2:]).reshape((-1,) + x.shape[-2:]) for x in (x1, x2)]
    return ops.cdist(left, right, float(p)).reshape(batch + (x1.shape[-2], x2.shape[-2]))


@rule("torch.pdist", "torch.nn.functional.pdist")
def pdist(input: Tensor, p: float = 2) -> Floats:
    first, second = [ops.gather(input, Tensor(rows), 0) for rows in np.triu_indices(input.shape[0], 1)]
    return _vector_norm(first - second, p, -1, False)


@rule("torch.renorm", "Tensor.renorm")
def renorm(input: Tensor, p: Any, dim: int, maxnorm: float) -> Tensor:
    others = [axis for axis in range(input.ndim) if axis != axis_of(dim, input.ndim)]
    sizes = _vector_norm(input, p, others, True)
    return input * (maxnorm / (sizes + 1e-7)).masked_fill(~(sizes > maxnorm), 1.0)


@rule("torch.linalg.cond")
def linalg_cond(input: Tensor, p: Any = None) -> Floats:
    if p is None or p in (2, -2):
        values = svdvals(input)
        return values[..., -1] / values[..., 0] if p == -2 else values[..., 0] / values[..., -1]
    undo, info = inv_ex(input)
    return (matrix_norm(input, p) * matrix_norm(undo, p)).masked_fill(info > 0, math.inf)
