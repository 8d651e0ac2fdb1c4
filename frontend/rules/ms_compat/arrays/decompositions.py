"""Factorizations of matrices. As in PyTorch, the sign of a singular vector or an eigenvector is not defined."""

from typing import NamedTuple

import mindspore as ms
import numpy as np
from mindspore import Tensor, ops

from ..core.compiling import compiling
from ..core.facts import is_complex, rare
from ..core.kinds import Complexes, Indices, Reals
from ..core.registry import rule
from ..tensors.arithmetic import mul
from .axes import named
from .diagonals import linalg_diagonal, tril


class QR(NamedTuple):
    Q: Tensor
    R: Tensor


class SVD(NamedTuple):
    U: Tensor
    S: Tensor
    Vh: Tensor


class OldSVD(NamedTuple):
    U: Tensor
    S: Tensor
    V: Tensor


class Eigen(NamedTuple):
    eigenvalues: Tensor
    eigenvectors: Tensor


class Checked(NamedTuple):
    L: Tensor
    info: Tensor


def conjugate_transpose(matrix: Tensor) -> Tensor:
    return ops.conj(matrix.mT) if is_complex(matrix) else matrix.mT


def variation(tensor: Tensor) -> Tensor:
    """Zeros with the gradient of `tensor`. Adding a formula's derivative in them gives a kernel its first gradient."""
    return tensor - ops.stop_gradient(tensor)


def in_double(tensor: Tensor) -> Tensor:
    return tensor.astype(ms.complex128 if is_complex(tensor) else ms.float64)


def as_real_matrix(matrix: Tensor) -> Tensor:
    """Twice as high and wide, it multiplies and inverts as the complex one does, and has its singular values twice."""
    real, imaginary = ops.real(matrix), ops.imag(matrix)
    return ops.cat([ops.cat([real, -imaginary], -1), ops.cat([imaginary, real], -1)], -2)


def as_complex_matrix(matrix: Tensor) -> Tensor:
    real, imaginary = ops.chunk(matrix[..., : matrix.shape[-1] // 2], 2, -2)
    return ops.Complex()(real, imaginary)


def unchecked_inverse(matrix: Tensor) -> Tensor:
    """The kernel refuses a single element, and for complex numbers has a wrong gradient."""
    if is_complex(matrix):
        return as_complex_matrix(ops.inverse(as_real_matrix(matrix)))
    return 1 / matrix if matrix.shape[-2:] == (1, 1) else ops.inverse(matrix)


def inverse_for_derivative(matrix: Tensor) -> Tensor:
    """Finite even for a singular matrix, so that multiplying a `variation` by it still gives zeros."""
    undo = unchecked_inverse(ops.stop_gradient(matrix))
    return ops.where(ops.isfinite(ops.real(undo)), undo, ops.zeros_like(undo))


@rule("torch.linalg.qr")
def linalg_qr(A: Tensor, mode: str = "reduced") -> tuple[Tensor, Tensor]:
    if mode not in ("reduced", "complete", "r"):
        raise RuntimeError(f"qr has no mode {mode!r}")
    # The kernel has no gradient. For the first of these forms PyTorch has none either.
    if (mode == "complete" and A.shape[-2] > A.shape[-1]) or is_complex(A):
        q, r = ops.qr(A, "complete" if mode == "complete" else "reduced")
    else:
        q, r = ops.qr(ops.stop_gradient(A))
        count = q.shape[-1]
        moved = variation(A)[..., :count] @ inverse_for_derivative(r[..., :count])
        inside = q.mT @ moved
        turn = moved - q @ (inside.triu() + inside.tril(-1).mT)
        q, r = q + turn, r + (turn.mT @ ops.stop_gradient(A) + q.mT @ variation(A)).triu()
    return named(QR, ops.zeros(0, A.dtype) if mode == "r" else q, r)


@rule("torch.qr", "Tensor.qr")
def qr(input: Tensor, some: bool = True) -> tuple[Tensor, Tensor]:
    return linalg_qr(input, "reduced" if some else "complete")


@rule("torch.linalg.svd")
def linalg_svd(A: Tensor, full_matrices: bool = True, *, driver: None = None) -> tuple[Tensor, Reals, Tensor]:
    values, left, right = ops.svd(A, full_matrices and A.shape[-1] != A.shape[-2])
    return named(SVD, left, ops.real(values) if is_complex(A) else values, conjugate_transpose(right))


@rule("torch.svd", "Tensor.svd")
def svd(input: Tensor, some: bool = True, compute_uv: bool = True) -> tuple[Tensor, Reals, Tensor]:
    if not compute_uv:
        left, right = [ops.zeros(input.shape[:-2] + (size, size), input.dtype) for size in input.shape[-2:]]
        return named(OldSVD, left, svdvals(input), right)
    left, values, right = linalg_svd(input, not some)
    return named(OldSVD, left, values, conjugate_transpose(right))


@rule("torch.linalg.svdvals")
def svdvals(A: Tensor, *, driver: None = None) -> Reals:
    if rare(is_complex(A)):
        return ops.svd(as_real_matrix(A), compute_uv=False).reshape(A.shape[:-2] + (-1, 2)).mean(-1)
    return ops.svd(A, compute_uv=False)


@rule("torch.svd_lowrank")
def svd_lowrank(A: Tensor, q: int | None = 6, niter: int = 2, M: Tensor | None = None) -> tuple[Tensor, Reals, Tensor]:
    """Gives the exact factors, which PyTorch's random method approaches."""
    left, values, right = svd(A if M is None else A - M)
    count = 6 if q is None else q
    return left[..., :count], values[..., :count], right[..., :count]


@rule("torch.pca_lowrank")
def pca_lowrank(A: Tensor, q: int | None = None, center: bool = True, niter: int = 2) -> tuple[Tensor, Reals, Tensor]:
    return svd_lowrank(A, q, niter, A.mean(-2, True) if center else None)


def _hermitian(matrix: Tensor, upper: bool) -> Tensor:
    """The matrix that one triangle describes. PyTorch shares its gradient between both triangles."""
    lower = ops.stop_gradient(conjugate_transpose(matrix) if upper else matrix)
    doubled = tril(lower) + tril(lower, -1) + variation(matrix)
    return (doubled + conjugate_transpose(doubled)) * 0.5


def _positive(A: Tensor, UPLO: str) -> tuple[Tensor, Tensor]:
    """With its eigenvalues shifted above zero, a Hermitian matrix has them as its singular values."""
    matrix = in_double(_hermitian(A, UPLO in ("U", "u")))
    shift = 2 * ops.real(ops.stop_gradient(matrix).abs()).sum((-2, -1)).unsqueeze(-1)
    return matrix + (shift.unsqueeze(-1) * ops.eye(A.shape[-1], dtype=ms.float64)).astype(matrix.dtype), shift


@rule("torch.linalg.eigh")
def eigh(A: Tensor, UPLO: str = "L") -> tuple[Reals, Tensor]:
    matrix, shift = _positive(A, UPLO)
    vectors, values, _ = linalg_svd(matrix)
    return named(Eigen, (values - shift).flip((-1,)).astype(ops.real(A).dtype), vectors.flip((-1,)).astype(A.dtype))


@rule("torch.linalg.eigvalsh")
def eigvalsh(A: Tensor, UPLO: str = "L") -> Reals:
    matrix, shift = _positive(A, UPLO)
    return (svdvals(matrix) - shift).flip((-1,)).astype(ops.real(A).dtype)


@rule("torch.symeig", "Tensor.symeig")
def symeig(input: Tensor, eigenvectors: bool = False, upper: bool = True) -> tuple[Reals, Tensor]:
    if eigenvectors:
        return eigh(input, "U" if upper else "L")
    return named(Eigen, eigvalsh(input, "U" if upper else "L"), ops.zeros(0, input.dtype))


@rule("torch.linalg.eig")
def eig(input: Tensor) -> tuple[Complexes, Complexes]:
    """NumPy orders the eigenvalues as LAPACK does, and so as PyTorch does. MindSpore's kernel has another order."""
    dtype = ms.complex128 if input.dtype in (ms.float64, ms.complex128) else ms.complex64
    found = np.linalg.eig(input.asnumpy())
    gaps = np.expand_dims(found[0], -2) - np.expand_dims(found[0], -1)
    weights = np.divide(1, gaps, out=np.zeros_like(gaps), where=gaps != 0)
    values, vectors, weights = (Tensor(part.astype(np.complex128)).astype(dtype) for part in (*found, weights))
    change = inverse_for_derivative(vectors) @ variation(input).astype(dtype) @ vectors
    turn = vectors @ mul(change, weights)
    # Each vector keeps its length of 1.
    turn = turn - mul(vectors, ops.real(linalg_diagonal(conjugate_transpose(vectors) @ turn)).unsqueeze(-2))
    return Eigen(values + linalg_diagonal(change), vectors + turn)


@rule("torch.linalg.eigvals")
def eigvals(input: Tensor) -> Complexes:
    return eig(input)[0]


@rule("torch.linalg.cholesky_ex")
def cholesky_ex(input: Tensor, *, upper: bool = False, check_errors: bool = False) -> tuple[Tensor, Indices]:
    """Column by column, because MindSpore's kernel has no gradient. `info` counts from 1 to the first bad pivot."""
    rest = _hermitian(input, upper)
    columns = []
    for step in range(input.shape[-1]):
        column = mul(
            tril(rest[..., step : step + 1], -step), ops.real(rest[..., step : step + 1, step : step + 1]) ** -0.5
        )
        rest = rest - mul(column, conjugate_transpose(column))
        columns.append(column)
    lower = ops.cat(columns, -1)
    info = first_failure(~(ops.real(linalg_diagonal(lower)) > 0))
    if check_errors and not compiling() and bool(info.bool().any()):
        raise RuntimeError("cholesky: the matrix is not positive-definite")
    return named(Checked, conjugate_transpose(lower) if upper else lower, info)


def first_failure(failed: Tensor) -> Tensor:
    """LAPACK's `info`: the first true place in each row, counted from 1, or else 0."""
    return (ops.argmax(failed.float(), -1) + 1).int() * failed.any(-1).int()


@rule("torch.linalg.cholesky", "torch.cholesky", "Tensor.cholesky")
def cholesky(input: Tensor, upper: bool = False) -> Tensor:
    return cholesky_ex(input, upper=upper, check_errors=True)[0]
