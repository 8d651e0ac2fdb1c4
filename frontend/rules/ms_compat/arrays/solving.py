"""Inverses, determinants and linear systems."""

import math
from typing import Any, NamedTuple

import mindspore as ms
import numpy as np
from mindspore import Tensor, ops

from ..core.compiling import compiling
from ..core.facts import is_complex, is_floating, rare
from ..core.kinds import Indices, Reals
from ..core.registry import rule
from ..core.writes import copy_of
from ..tensors.arithmetic import mul
from .axes import keyword_or, named, size_product
from .decompositions import (
    as_complex_matrix,
    as_real_matrix,
    conjugate_transpose,
    in_double,
    inverse_for_derivative,
    linalg_svd,
    svdvals,
    unchecked_inverse,
    variation,
)
from .diagonals import diag_embed, linalg_diagonal, tril, triu
from .elimination import lu_factor_ex, lu_unpack


class SignedLog(NamedTuple):
    sign: Tensor
    logabsdet: Tensor


class TriangularSolution(NamedTuple):
    solution: Tensor
    cloned_coefficient: Tensor


class CheckedInverse(NamedTuple):
    inverse: Tensor
    info: Tensor


class CheckedSolution(NamedTuple):
    result: Tensor
    info: Tensor


class OldSolution(NamedTuple):
    solution: Tensor
    LU: Tensor


class LeastSquares(NamedTuple):
    solution: Tensor
    residuals: Tensor
    rank: Tensor
    singular_values: Tensor


@rule("torch.inverse", "Tensor.inverse", "torch.linalg.inv")
def inverse(input: Tensor) -> Tensor:
    # The kernel returns finite numbers for a singular matrix, and code catches PyTorch's error to try another way.
    if not compiling() and bool((slogdet(ops.stop_gradient(input))[1] == -math.inf).any()):
        raise RuntimeError("the matrix is singular, and has no inverse")
    return unchecked_inverse(input)


@rule("torch.linalg.inv_ex")
def inv_ex(A: Tensor, *, check_errors: bool = False) -> tuple[Tensor, Indices]:
    undo = inverse(A) if check_errors else unchecked_inverse(A)
    return named(CheckedInverse, undo, lu_factor_ex(ops.stop_gradient(A))[2])


@rule("torch.det", "Tensor.det", "torch.linalg.det")
def det(input: Tensor) -> Tensor:
    if rare(input.shape[-2:] == (1, 1)):
        return copy_of(input[..., 0, 0])
    if rare(is_complex(input)):
        sign, size = slogdet(input)
        return mul(sign, ops.exp(size))
    return ops.det(input)


@rule("torch.slogdet", "Tensor.slogdet", "torch.linalg.slogdet")
def slogdet(input: Tensor) -> tuple[Tensor, Reals]:
    # The kernel refuses a single element, and for complex numbers has a wrong gradient.
    if input.shape[-2:] == (1, 1):
        return slogdet(diag_embed(ops.cat([input[..., 0], ops.ones_like(input[..., 0])], -1)))
    if not is_complex(input):
        sign, size = ops.slogdet(input)
        return named(SignedLog, ops.stop_gradient(sign), size)
    sign, size = ops.slogdet(ops.stop_gradient(input))
    change = linalg_diagonal(inverse_for_derivative(input) @ variation(input)).sum(-1)
    turn = ops.Complex()(ops.ones_like(ops.real(change)), ops.imag(change))
    return named(SignedLog, mul(sign, turn), ops.real(size) + ops.real(change))


@rule("torch.logdet", "Tensor.logdet")
def logdet(input: Tensor) -> Tensor:
    sign, size = slogdet(input)
    return size.astype(sign.dtype) + ops.log(sign)


@rule("torch.linalg.solve")
def solve(A: Tensor, B: Tensor, *, left: bool = True) -> Tensor:
    """By a double-precision inverse: MindSpore's solver neither broadcasts nor has a gradient for every dtype."""
    if B.ndim == 1 or B.shape == A.shape[:-1]:
        return _solve_matrices(A, B.unsqueeze(-1), left).squeeze(-1)
    return _solve_matrices(A, B, left)


@rule("torch.linalg.solve_ex")
def solve_ex(A: Tensor, B: Tensor, *, left: bool = True, check_errors: bool = False) -> tuple[Tensor, Indices]:
    """Where `info` says that a matrix is singular, the result is that for the identity."""
    info = lu_factor_ex(ops.stop_gradient(A), check_errors=check_errors)[2]
    regular = ops.where((info == 0).reshape(info.shape + (1, 1)), A, ops.eye(A.shape[-1], dtype=A.dtype))
    return named(CheckedSolution, solve(regular, B, left=left), info)


@rule("torch.solve", "Tensor.solve", "torch.gesv")
def solve_with_factors(input: Tensor, A: Tensor) -> tuple[Tensor, Tensor]:
    return named(OldSolution, _solve_matrices(A, input), lu_factor_ex(A)[0])


@rule("torch.linalg.lu_solve")
def linalg_lu_solve(LU: Tensor, pivots: Tensor, B: Tensor, *, left: bool = True, adjoint: bool = False) -> Tensor:
    order, lower, upper = lu_unpack(in_double(LU), pivots)
    matrix = order @ lower @ upper
    return _solve_matrices(conjugate_transpose(matrix) if adjoint else matrix, B, left)


@rule("torch.lu_solve", "Tensor.lu_solve")
def lu_solve(input: Tensor, LU_data: Tensor, LU_pivots: Tensor) -> Tensor:
    return linalg_lu_solve(LU_data, LU_pivots, input)


@rule("torch.linalg.tensorinv")
def tensorinv(input: Tensor, ind: int = 2) -> Tensor:
    return inverse(input.reshape(size_product(input.shape[:ind]), -1)).reshape(input.shape[ind:] + input.shape[:ind])


@rule("torch.linalg.tensorsolve")
def tensorsolve(input: Tensor, other: Tensor, dims: Any = None) -> Tensor:
    if dims is not None:
        input = input.movedim(tuple(dims), tuple(range(-len(dims), 0)))
    return solve(input.reshape(other.size, -1), other.reshape(-1)).reshape(input.shape[other.ndim :])


def _solve_matrices(A: Tensor, B: Tensor, left: bool = True) -> Tensor:
    undo = inverse(in_double(A))
    return (undo.matmul(in_double(B)) if left else in_double(B).matmul(undo)).astype(B.dtype)


def _triangle(A: Tensor, upper: bool, unit: bool) -> Tensor:
    part = triu(A, int(unit)) if upper else tril(A, -int(unit))
    return part + ops.eye(A.shape[-1], dtype=A.dtype) if unit else part


@rule("torch.linalg.solve_triangular")
def solve_triangular(A: Tensor, B: Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False) -> Tensor:
    return _solve_matrices(_triangle(A, upper, unitriangular), B.astype(A.dtype), left)


@rule("torch.triangular_solve", "Tensor.triangular_solve")
def triangular_solve(
    input: Tensor, A: Tensor, upper: bool = True, transpose: bool = False, unitriangular: bool = False
) -> tuple[Tensor, Tensor]:
    triangle = _triangle(A, upper, unitriangular)
    solution = _solve_matrices(triangle.mT if transpose else triangle, input)
    return named(TriangularSolution, solution, copy_of(A.broadcast_to(solution.shape[:-2] + A.shape[-2:])))


@rule("torch.cholesky_solve", "Tensor.cholesky_solve")
def cholesky_solve(input: Tensor, input2: Tensor, upper: bool = False) -> Tensor:
    # PyTorch reads one triangle of the factor, but gives a gradient to all of it.
    factor = in_double(input2 - ops.stop_gradient(input2 - _triangle(input2, upper, False)))
    other = conjugate_transpose(factor)
    return _solve_matrices(other.matmul(factor) if upper else factor.matmul(other), input)


@rule("torch.cholesky_inverse", "Tensor.cholesky_inverse")
def cholesky_inverse(input: Tensor, upper: bool = False) -> Tensor:
    return cholesky_solve(ops.eye(input.shape[-1], dtype=input.dtype), input, upper)


@ms.constexpr
def _epsilon(dtype: Any) -> float:
    return float(np.finfo(np.float64 if dtype in (ms.float64, ms.complex128) else np.float32).eps)


def _default_tolerance(A: Tensor) -> float:
    return _epsilon(A.dtype) * max(A.shape[-2], A.shape[-1])


def _significant(values: Tensor, A: Tensor, atol: Any, rtol: Any) -> Tensor:
    """Which singular values of `A` count as more than zero."""
    if rtol is None:
        rtol = 0.0 if atol else _default_tolerance(A)
    return (values > values[..., :1] * rtol) & (values > (atol or 0.0))


@rule("torch.linalg.pinv")
def pinv(input: Tensor, rcond: Any = None, hermitian: bool = False, *, atol: Any = None, rtol: Any = None) -> Tensor:
    if is_complex(input):
        return as_complex_matrix(_real_pinv(as_real_matrix(input), atol, keyword_or(rcond, rtol)))
    return _real_pinv(input, atol, keyword_or(rcond, rtol))


def _real_pinv(input: Tensor, atol: Any, rtol: Any) -> Tensor:
    left, values, right = linalg_svd(ops.stop_gradient(input), False)
    dropped = ~_significant(values, input, atol, rtol)
    result = (right.mT * (1 / values).masked_fill(dropped, 0.0).unsqueeze(-2)).matmul(left.mT)
    # Zeros that carry the derivative, which through the SVD would be NaN where singular values are equal.
    change = variation(input)
    beyond_columns = change.mT - change.mT @ input @ result
    beyond_rows = change.mT - result @ input @ change.mT
    return result - result @ change @ result + result @ result.mT @ beyond_columns + beyond_rows @ result.mT @ result


@rule("torch.pinverse", "Tensor.pinverse")
def pinverse(input: Tensor, rcond: float = 1e-15) -> Tensor:
    return pinv(input, rcond)


@rule("torch.linalg.lstsq")
def lstsq(
    input: Tensor, b: Tensor, rcond: Any = None, *, driver: str | None = None
) -> tuple[Tensor, Reals, Indices, Reals]:
    """The solution of least norm. What a driver does not compute is empty, as in PyTorch."""
    is_vector = b.ndim == 1 or b.shape == input.shape[:-1]
    columns, values = b.unsqueeze(-1) if is_vector else b, svdvals(input)
    if rcond is None:
        rcond = _default_tolerance(input)
    solution = pinv(in_double(input), 0.0 if driver == "gels" else rcond).matmul(in_double(columns)).astype(b.dtype)
    rank, nothing = _significant(values, input, None, rcond).sum(-1), ops.zeros(0, values.dtype)
    residuals = nothing
    if (
        driver in ("gels", "gelsd", "gelss")
        and input.shape[-2] > input.shape[-1]
        and bool((rank == input.shape[-1]).all())
    ):
        misses = input.matmul(solution) - columns
        residuals = ops.real(mul(misses, ops.conj(misses))).sum(-2)
    return named(
        LeastSquares,
        solution.squeeze(-1) if is_vector else solution,
        residuals,
        ops.zeros(0, ms.int64) if driver == "gels" else rank,
        values if driver in ("gelsd", "gelss") else nothing,
    )


@rule("torch.linalg.vander")
def linalg_vander(x: Tensor, *, N: int | None = None) -> Tensor:
    powers = [ops.ones_like(x if is_floating(x) or is_complex(x) else x.long())]
    for _ in range(1, x.shape[-1] if N is None else N):
        powers.append(mul(powers[-1], x))
    return ops.stack(powers, -1)


@rule("torch.vander")
def vander(x: Tensor, N: int | None = None, increasing: bool = False) -> Tensor:
    if N == 0 or (N is None and x.size == 0):
        return ops.zeros((x.shape[0], 0), x.dtype if is_floating(x) else ms.int64)
    return linalg_vander(x, N=N) if increasing else linalg_vander(x, N=N).flip((-1,))


@rule("torch.linalg.matrix_rank", "torch.matrix_rank")
def matrix_rank(input: Tensor, tol: Any = None, *, atol: Any = None, rtol: Any = None) -> Indices:
    return _significant(svdvals(input), input, atol if tol is None else tol, rtol).sum(-1)


@rule("torch.matrix_power", "Tensor.matrix_power", "torch.linalg.matrix_power")
def matrix_power(input: Tensor, n: int) -> Tensor:
    if n < 0:
        return matrix_power(inverse(input), -n)
    if n == 0:
        return copy_of(ops.eye(input.shape[-1], dtype=input.dtype).broadcast_to(input.shape))
    if n == 1:
        return copy_of(input)
    squared = matrix_power(input.matmul(input), n // 2)
    return squared.matmul(input) if n % 2 else squared


@rule("torch.matrix_exp", "Tensor.matrix_exp", "torch.linalg.matrix_exp")
def matrix_exp(input: Tensor) -> Tensor:
    """Halves the matrix until its norm is below 1, where 18 terms of the series reach double precision."""
    halvings = max(math.frexp(np.abs(input.asnumpy()).sum(-1).max())[1], 0)
    small = in_double(input) * 0.5**halvings
    result = identity = matrix_power(small, 0)
    for order in range(18, 0, -1):
        result = identity + small.matmul(result) / order
    return matrix_power(result, 2**halvings).astype(input.dtype)
