"""Sparse tensors, held as dense ones: products and sums agree, but memory grows with the full size.

What reads the sparse layout, such as `values()` or `_nnz()`, has no rule and is reported.
"""

from collections.abc import Sequence
from typing import Any

import mindspore as ms
from mindspore import Tensor, ops

from ..core.facts import is_tensor
from ..core.kinds import Alias, AnyDtype, DeviceLike, DType
from ..core.registry import rule
from .products import mm
from .reductions import cast_to, sum
from .scattering import index_put


@rule("torch.sparse_coo_tensor")
def sparse_coo_tensor(
    indices: Any, values: Any, size: Sequence[int] | None = None, *, dtype: DType = None, device: DeviceLike = None
) -> AnyDtype:
    indices = indices if is_tensor(indices) else ms.tensor(indices)
    values = cast_to(values if is_tensor(values) else ms.tensor(values), dtype)
    if size is None:
        size = (indices.asnumpy().max(1) + 1).tolist() + list(values.shape[1:])
    return index_put(ops.zeros(tuple(size), values.dtype), indices.long().unbind(0), values, True)


@rule("torch.sparse.FloatTensor", "torch.cuda.sparse.FloatTensor")
def sparse_float_tensor(indices: Tensor, values: Tensor, size: Sequence[int] | None = None) -> AnyDtype:
    return sparse_coo_tensor(indices, values, size)


@rule("torch.sparse.mm", "torch.spmm")
def sparse_mm(mat1: Tensor, mat2: Tensor) -> Tensor:
    return mm(mat1, mat2)


@rule("Tensor.to_dense", "Tensor.coalesce")
def to_dense(input: Tensor) -> Alias:
    return input


@rule("Tensor.to_sparse")
def to_sparse(input: Tensor) -> Tensor:
    """An element that is not stored takes no gradient."""
    return ops.where(input != 0, input, ops.zeros_like(input))


@rule("torch.sparse.sum")
def sparse_sum(input: Tensor, dim: Any = None, dtype: DType = None) -> Tensor:
    return sum(input, dim, dtype=dtype)
