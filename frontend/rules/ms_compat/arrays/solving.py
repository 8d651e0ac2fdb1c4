"""Inverses, determinants and linear systems."""

import math
from typing import Any, NamedTuple

import mindspore as ms
import numpy as np
from mindspore import Tensor, ops

from ..core.facts import is_complex, is_double
from ..core.kinds import Indices
from ..core.registry import rule
from ..core.writes import copy_of
from .decompositions import linalg_svd, svdvals


class SignedLog(NamedTuple):
    sign: Tensor
    logabsdet: Tensor


class TriangularSolution(NamedTuple):
    solution: Tensor
    cloned_coefficient: Tensor


@rule("torch.inverse", "Tensor.inverse", "torch.linalg.inv")
def inverse(input: Tensor) -> Tensor:
    # The kernel returns finite numbers for a singular matrix, and code catches PyTorch's error to try another way.
    if bool((slogdet(ops.stop_gradient(input))[1] == -math.inf).any()):
        raise RuntimeError("the matrix is singular, and has no inverse")
    return ops.inverse(input)


@rule("torch.det", "Tensor.det", "torch.linalg.det")
def det(input: Tensor) -> Tensor:
    return ops.det(input)


@rule("torch.slogdet", "Tensor.slogdet", "torch.linalg.slogdet")
def slogdet(input: Tensor) -> tuple[Tensor, Tensor]:
    sign, size = ops.slogdet(input)
    return SignedLog(ops.stop_gradient(sign), ops.real(size) if is_complex(size) else size)


@rule("torch.logdet", "Tensor.logdet")
def logdet(input: Tensor) -> Tensor:
    sign, size = slogdet(input)
    return size + ops.log(sign)


def _precise(tensor: Tensor) -> Tensor:
    return tensor.astype(ms.complex128 if is_complex(tensor) else ms.float64)


@rule("torch.linalg.solve")
def solve(A: Tensor, B: Tensor, *, left: bool = True) -> Tensor:
    """By a double-precision inverse: MindSpore's solver neither broadcasts nor has a gradient for every dtype."""
    if B.ndim == 1 or B.shape == A.shape[:-1]:
        return _solve_matrices(A, B.unsqueeze(-1), left).squeeze(-1)
    return _solve_matrices(A, B, left)


def _solve_matrices(A: Tensor, B: Tensor, left: bool = True) -> Tensor:
    undo = inverse(_precise(A))
    return (undo.matmul(_precise(B)) if left else _precise(B).matmul(undo)).astype(B.dtype)


def _triangle(A: Tensor, upper: bool, unit: bool) -> Tensor:
    part = A.triu(int(unit)) if upper else A.tril(-int(unit))
    return part + ops.eye(A.shape[-1], dtype=A.dtype) if unit else part


@rule("torch.linalg.solve_triangular")
def solve_triangular(A: Tensor, B: Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False) -> Tensor:
    return _solve_matrices(_triangle(A, upper, unitriangular), B, left)


@rule("torch.triangular_solve", "Tensor.triangular_solve")
def triangular_solve(
    input: Tensor, A: Tensor, upper: bool = True, transpose: bool = False, unitriangular: bool = False
) -> tuple[Tensor, Tensor]:
    triangle = _triangle(A, upper, unitriangular)
    solution = _solve_matrices(triangle.mT if transpose else triangle, input)
    return TriangularSolution(solution, A.broadcast_to(solution.shape[:-2] + A.shape[-2:]).copy())


@rule("torch.cholesky_solve", "Tensor.cholesky_solve")
def cholesky_solve(input: Tensor, input2: Tensor, upper: bool = False) -> Tensor:
    # PyTorch reads one triangle of the factor, but gives a gradient to all of it.
    factor = _precise(input2 - ops.stop_gradient(input2 - _triangle(input2, upper, False)))
    return _solve_matrices(factor.mT.matmul(factor) if upper else factor.matmul(factor.mT), input)


@rule("torch.cholesky_inverse", "Tensor.cholesky_inverse")
def cholesky_inverse(input: Tensor, upper: bool = False) -> Tensor:
    return cholesky_solve(ops.eye(input.shape[-1], dtype=input.dtype), input, upper)


def _significant(values: Tensor, A: Tensor, atol: Any, rtol: Any) -> Tensor:
    """Which singular values of `A` count as more than zero."""
    if rtol is None:
        rtol = 0.0 if atol else float(np.finfo(np.float64 if is_double(A) else np.float32).eps) * max(A.shape[-2:])
    return (values > values[..., :1] * rtol) & (values > (atol or 0.0))


@rule("torch.linalg.pinv")
def pinv(input: Tensor, rcond: Any = None, hermitian: bool = False, *, atol: Any = None, rtol: Any = None) -> Tensor:
    left, values, right = linalg_svd(ops.stop_gradient(input), False)
    dropped = ~_significant(values, input, atol, rtol if rcond is None else rcond)
    result = (right.mT * (1 / values).masked_fill(dropped, 0.0).unsqueeze(-2)).matmul(left.mT)
    # Zeros that carry the derivative, which through the SVD would be NaN where singular values are equal.
    change = input - ops.stop_gradient(input)
    beyond_columns = change.mT - change.mT @ input @ result
    beyond_rows = change.mT - result @ input @ change.mT
    return result - result @ change @ result + result @ result.mT @ beyond_columns + beyond_rows @ result.mT @ result


@rule("torch.pinverse", "Tensor.pinverse")
def pinverse(input: Tensor, rcond: float = 1e-15) -> Tensor:
    return pinv(input, rcond)


@rule("torch.linalg.matrix_rank")
def matrix_rank(input: Tensor, tol: Any = None, *, atol: Any = None, rtol: Any = None) -> Indices:
    return _significant(svdvals(input), input, atol if tol is None else tol, rtol).sum(-1)


@rule("torch.matrix_power", "Tensor.matrix_power", "torch.linalg.matrix_power")
def matrix_power(input: Tensor, n: int) -> Tensor:
    if n < 0:
        return matrix_power(inverse(input), -n)
    if n == 0:
        return ops.eye(input.shape[-1], dtype=input.dtype).broadcast_to(input.shape).copy()
    if n == 1:
        return copy_of(input)
    squared = matrix_power(input.matmul(input), n // 2)
    return squared.matmul(input) if n % 2 else squared


@rule("torch.matrix_exp", "Tensor.matrix_exp", "torch.linalg.matrix_exp")
def matrix_exp(input: Tensor) -> Tensor:
    """Halves the matrix until its norm is below 1, where 18 terms of the series reach double precision."""
    halvings = max(math.frexp(np.abs(input.asnumpy()).sum(-1).max())[1], 0)
    small = _precise(input) / 2.0**halvings
    result = identity = matrix_power(small, 0)
    for order in range(18, 0, -1):
        result = identity + small.matmul(result) / order
    return matrix_power(result, 2**halvings).astype(input.dtype)
