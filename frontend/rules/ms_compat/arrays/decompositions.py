"""Factorizations of matrices. As in PyTorch, the sign of a singular vector or an eigenvector is not defined."""

from typing import NamedTuple

from mindspore import Tensor, ops

from ..core.registry import rule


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


@rule("torch.linalg.qr")
def linalg_qr(A: Tensor, mode: str = "reduced") -> tuple[Tensor, Tensor]:
    if mode not in ("reduced", "complete", "r"):
        raise RuntimeError(f"qr has no mode {mode!r}")
    q, r = ops.qr(A, "complete" if mode == "complete" else "reduced")
    return QR(ops.zeros(0, A.dtype) if mode == "r" else q, r)


@rule("torch.qr", "Tensor.qr")
def qr(input: Tensor, some: bool = True) -> tuple[Tensor, Tensor]:
    return linalg_qr(input, "reduced" if some else "complete")


@rule("torch.linalg.svd")
def linalg_svd(A: Tensor, full_matrices: bool = True, *, driver: None = None) -> tuple[Tensor, Tensor, Tensor]:
    values, left, right = ops.svd(A, full_matrices and A.shape[-1] != A.shape[-2])
    return SVD(left, values, ops.conj(right.mT))


@rule("torch.svd", "Tensor.svd")
def svd(input: Tensor, some: bool = True, compute_uv: bool = True) -> tuple[Tensor, Tensor, Tensor]:
    if not compute_uv:
        left, right = [ops.zeros(input.shape[:-2] + (size, size), input.dtype) for size in input.shape[-2:]]
        return OldSVD(left, svdvals(input), right)
    left, values, right = linalg_svd(input, not some)
    return OldSVD(left, values, ops.conj(right.mT))


@rule("torch.linalg.svdvals")
def svdvals(A: Tensor, *, driver: None = None) -> Tensor:
    return ops.svd(A, compute_uv=False)


def _symmetric(matrix: Tensor, upper: bool) -> Tensor:
    """The symmetric matrix that one triangle describes. PyTorch shares its gradient between both triangles."""
    lower = matrix.mT if upper else matrix
    change = matrix - ops.stop_gradient(matrix)
    return ops.stop_gradient(lower.tril() + lower.tril(-1).mT) + (change + change.mT) / 2


def _positive(A: Tensor, UPLO: str) -> tuple[Tensor, Tensor]:
    """With its eigenvalues shifted above zero, a symmetric matrix has them as its singular values."""
    matrix = _symmetric(A, UPLO.upper() == "U").double()
    shift = 2 * ops.stop_gradient(matrix).abs().sum((-2, -1)).unsqueeze(-1)
    return matrix + shift.unsqueeze(-1) * ops.eye(A.shape[-1], dtype=matrix.dtype), shift


@rule("torch.linalg.eigh")
def eigh(A: Tensor, UPLO: str = "L") -> tuple[Tensor, Tensor]:
    matrix, shift = _positive(A, UPLO)
    values, vectors, _ = ops.svd(matrix)
    return Eigen((values - shift).flip((-1,)).astype(A.dtype), vectors.flip((-1,)).astype(A.dtype))


@rule("torch.linalg.eigvalsh")
def eigvalsh(A: Tensor, UPLO: str = "L") -> Tensor:
    matrix, shift = _positive(A, UPLO)
    return (svdvals(matrix) - shift).flip((-1,)).astype(A.dtype)


@rule("torch.linalg.cholesky", "torch.cholesky", "Tensor.cholesky")
def cholesky(input: Tensor, upper: bool = False) -> Tensor:
    """Column by column, because MindSpore's kernel has no gradient."""
    rest = _symmetric(input, upper)
    columns = []
    for step in range(input.shape[-1]):
        column = rest[..., step : step + 1].tril(-step) / rest[..., step : step + 1, step : step + 1].sqrt()
        rest = rest - column * column.mT
        columns.append(column)
    lower = ops.cat(columns, -1)
    if not bool((lower.diagonal(0, -2, -1) > 0).all()):
        raise RuntimeError("cholesky: the matrix is not positive-definite")
    return lower.mT if upper else lower
