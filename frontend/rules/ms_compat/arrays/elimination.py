"""LU factorization. MindSpore's kernels for it have no gradient."""

from typing import NamedTuple

import mindspore as ms
from mindspore import Tensor, ops

from ..core.compiling import compiling
from ..core.facts import is_complex
from ..core.kinds import Indices
from ..core.registry import rule
from ..core.writes import copy_of
from .axes import named
from .decompositions import first_failure
from .diagonals import linalg_diagonal, tril, triu


class Factors(NamedTuple):
    LU: Tensor
    pivots: Tensor


class CheckedFactors(NamedTuple):
    LU: Tensor
    pivots: Tensor
    info: Tensor


class PLU(NamedTuple):
    P: Tensor
    L: Tensor
    U: Tensor


def _swapped(matrix: Tensor, row: int, other: Tensor) -> Tensor:
    """Exchanges `row` with another, of which each matrix of the batch has its own."""
    rows, other = ops.arange(matrix.shape[-2]).unsqueeze(1), other.long().reshape(other.shape + (1, 1))
    order = rows + (other - row) * ((rows == row).long() - (rows == other).long())
    return matrix.gather(-2, order.broadcast_to(matrix.shape))


@rule("torch.linalg.lu_factor_ex")
def lu_factor_ex(A: Tensor, *, pivot: bool = True, check_errors: bool = False) -> tuple[Tensor, Indices, Indices]:
    """As in LAPACK, `pivots` holds the row that each step swapped in, counted from 1."""
    if not pivot or is_complex(A):
        raise NotImplementedError("an LU factorization is converted for real matrices, with pivoting")
    rows, columns = ops.arange(A.shape[-2]).unsqueeze(1), ops.arange(A.shape[-1])
    factors, pivots = copy_of(A), []
    for step in range(min(A.shape[-2], A.shape[-1])):
        best = ops.argmax(ops.stop_gradient(factors)[..., step:, step].abs(), -1) + step
        factors = _swapped(factors, step, best)
        corner = factors[..., step : step + 1, step : step + 1]
        ratios = (factors[..., step : step + 1] / corner.masked_fill(corner == 0, 1.0)).masked_fill(rows <= step, 0.0)
        factors = ops.where((rows > step) & (columns == step), ratios, factors)
        factors = factors - ratios * factors[..., step : step + 1, :].masked_fill(columns <= step, 0.0)
        pivots.append(best + 1)
    info = first_failure(linalg_diagonal(factors) == 0)
    if check_errors and not compiling() and bool(info.bool().any()):
        raise RuntimeError("the matrix is singular")
    return named(CheckedFactors, factors, ops.stack(pivots, -1).astype(ms.int32), info)


@rule("torch.linalg.lu_factor")
def lu_factor(A: Tensor, *, pivot: bool = True) -> tuple[Tensor, Indices]:
    factors, pivots, _ = lu_factor_ex(A, pivot=pivot, check_errors=True)
    return named(Factors, factors, pivots)


@rule("torch.lu", "Tensor.lu")
def lu(A: Tensor, pivot: bool = True, get_infos: bool = False) -> tuple[Tensor, ...]:
    factors, pivots, info = lu_factor_ex(A, pivot=pivot)
    return (factors, pivots, info) if get_infos else (factors, pivots)


@rule("torch.lu_unpack", "torch.btriunpack")
def lu_unpack(
    LU_data: Tensor, LU_pivots: Tensor, unpack_data: bool = True, unpack_pivots: bool = True
) -> tuple[Tensor, Tensor, Tensor]:
    height, count = LU_data.shape[-2], min(LU_data.shape[-2], LU_data.shape[-1])
    order = lower = upper = ops.zeros(0, LU_data.dtype)
    if unpack_pivots:
        order = ops.eye(height, dtype=LU_data.dtype).broadcast_to(LU_data.shape[:-1] + (height,))
        for step in range(count - 1, -1, -1):
            order = _swapped(order, step, LU_pivots[..., step] - 1)
    if unpack_data:
        lower = tril(LU_data[..., :count], -1) + ops.eye(height, count, LU_data.dtype)
        upper = triu(LU_data[..., :count, :])
    return named(PLU, order, lower, upper)


@rule("torch.linalg.lu")
def linalg_lu(A: Tensor, *, pivot: bool = True) -> tuple[Tensor, Tensor, Tensor]:
    factors, pivots, _ = lu_factor_ex(A, pivot=pivot)
    return lu_unpack(factors, pivots)
