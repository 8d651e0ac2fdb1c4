"""Matrix and vector products."""

import math
from collections.abc import Sequence
from typing import Any

from mindspore import Tensor, ops

from ..core.facts import is_complex, is_empty, is_floating, is_mask, is_sequence, is_tensor, rare, same_dtype
from ..core.registry import rule
from ..core.writes import copy_of
from ..tensors.arithmetic import mul
from ..tensors.promotion import promoted
from .axes import as_rows
from .reductions import sum
from .repeating import roll


def _matmul_empty(input: Tensor, other: Tensor) -> Tensor:
    """Over an inner dimension of 0 the kernel leaves its result unwritten."""
    if other.ndim == 1:
        return sum(input * other, -1, dtype=input.dtype)
    if input.ndim == 1:
        return sum(input.unsqueeze(-1) * other, -2, dtype=input.dtype)
    return sum(input.unsqueeze(-1) * other.unsqueeze(-3), -2, dtype=input.dtype)


def _is_lone_matrix(operand: Tensor, partner: Tensor) -> bool:
    """The kernel's gradient fails for one matrix in a batch of lower rank than the other operand's."""
    return bool(2 < operand.ndim < partner.ndim and operand.shape[:-2] == (1,) * (operand.ndim - 2))


def _unbatched(operand: Tensor, partner: Tensor) -> Tensor:
    return operand.reshape(operand.shape[-2:]) if rare(_is_lone_matrix(operand, partner)) else operand


@rule("torch.matmul", "torch.linalg.matmul")
def matmul(input: Tensor, other: Tensor) -> Tensor:
    if is_empty(input) or is_empty(other):
        return _matmul_empty(input, other)
    return ops.matmul(_unbatched(input, other), _unbatched(other, input))


@rule("Tensor.matmul")
def matmul_method(input: Tensor, other: Tensor) -> Tensor:
    if is_empty(input) or is_empty(other):
        return _matmul_empty(input, other)
    return _unbatched(input, other).matmul(_unbatched(other, input))


@rule("torch.mm", "Tensor.mm")
def mm(input: Tensor, mat2: Tensor) -> Tensor:
    if is_empty(input) or is_empty(mat2):
        return _matmul_empty(input, mat2)
    return input.mm(mat2)


@rule("torch.bmm")
def bmm(input: Tensor, mat2: Tensor) -> Tensor:
    if is_empty(input) or is_empty(mat2):
        return _matmul_empty(input, mat2)
    return ops.bmm(input, mat2)


@rule("Tensor.bmm")
def bmm_method(input: Tensor, mat2: Tensor) -> Tensor:
    if is_empty(input) or is_empty(mat2):
        return _matmul_empty(input, mat2)
    return input.bmm(mat2)


@rule("torch.mv", "Tensor.mv")
def mv(input: Tensor, vec: Tensor) -> Tensor:
    return matmul(input, vec)


@rule("torch.dot", "Tensor.dot")
def dot(input: Tensor, tensor: Tensor) -> Tensor:
    return matmul(input, tensor)


@rule("torch.vdot", "Tensor.vdot")
def vdot(input: Tensor, other: Tensor) -> Tensor:
    return matmul(ops.conj(input), other)


@rule("torch.linalg.vecdot")
def vecdot(x: Tensor, y: Tensor, *, dim: int = -1) -> Tensor:
    return sum(mul(ops.conj(x), y), dim)


@rule("torch.outer", "Tensor.outer", "torch.ger", "Tensor.ger")
def outer(input: Tensor, vec2: Tensor) -> Tensor:
    if rare(not same_dtype(input, vec2)):
        input, vec2 = promoted([input, vec2])
    if rare(is_complex(input)):
        return mul(input.unsqueeze(1), vec2)
    return ops.outer(input, vec2)


@rule("torch.inner", "Tensor.inner")
def inner(input: Tensor, other: Tensor) -> Tensor:
    if input.ndim == 0 or other.ndim == 0:
        return input * other
    return tensordot(input, other, ([-1], [-1]))


def _blend(input: Tensor, product: Tensor, beta: Any, alpha: Any) -> Tensor:
    if alpha != 1:
        product = product * alpha
    if beta == 1:
        return input + product
    if beta == 0:
        # Code passes uninitialised memory here, and its NaNs must not spread.
        return product
    return input * beta + product


def _add_legacy(arguments: tuple[Any, ...]) -> Tensor:
    """The deprecated signatures put `beta`, and perhaps `alpha` after it, among the three tensors."""
    base, left, right = [value for value in arguments if is_tensor(value)]
    factors = [value for value in arguments if not is_tensor(value)]
    return _blend(base, matmul(left, right), factors[0], factors[1] if len(factors) > 1 else 1)


@rule("torch.addmm", "Tensor.addmm", "torch.sparse.addmm")
def addmm(input: Tensor, mat1: Tensor, mat2: Tensor, *legacy: Any, beta: Any = 1, alpha: Any = 1) -> Tensor:
    if len(legacy) > 0:
        return _add_legacy((input, mat1, mat2, *legacy))
    return _blend(input, matmul(mat1, mat2), beta, alpha)


@rule("torch.baddbmm", "Tensor.baddbmm")
def baddbmm(input: Tensor, batch1: Tensor, batch2: Tensor, *legacy: Any, beta: Any = 1, alpha: Any = 1) -> Tensor:
    if len(legacy) > 0:
        return _add_legacy((input, batch1, batch2, *legacy))
    return _blend(input, bmm(batch1, batch2), beta, alpha)


@rule("torch.addmv", "Tensor.addmv")
def addmv(input: Tensor, mat: Tensor, vec: Tensor, *legacy: Any, beta: Any = 1, alpha: Any = 1) -> Tensor:
    return addmm(input, mat, vec, *legacy, beta=beta, alpha=alpha)


@rule("torch.addbmm", "Tensor.addbmm")
def addbmm(input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Tensor:
    if not is_floating(input) and (beta != int(beta) or alpha != int(alpha)):
        raise TypeError("integer matrices take whole numbers as beta and alpha")
    return _blend(input, sum(bmm(batch1, batch2), 0, dtype=batch1.dtype), beta, alpha)


@rule("torch.addr", "Tensor.addr")
def addr(input: Tensor, vec1: Tensor, vec2: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Tensor:
    if rare(is_mask(input) and is_mask(vec1) and is_mask(vec2)):
        return _blend(input.long(), outer(vec1.long(), vec2.long()), abs(beta), abs(alpha)).bool()
    return _blend(input, outer(vec1, vec2), beta, alpha)


@rule("torch.tensordot")
def tensordot(a: Tensor, b: Tensor, dims: Any = 2) -> Tensor:
    if is_tensor(dims):
        dims = dims.tolist() if dims.size > 1 else int(dims)
    if not is_sequence(dims):
        dims = (list(range(-dims, 0)), list(range(dims)))
    if len(dims[0]) == 0:
        return a.reshape(a.shape + (1,) * b.ndim) * b
    left, right = as_rows(a, dims[0]), as_rows(b, dims[1])
    columns = right.reshape(math.prod(right.shape[:-1]), right.shape[-1]).T
    return matmul(left, columns).reshape(left.shape[:-1] + right.shape[:-1])


@rule("torch.linalg.multi_dot")
def multi_dot(tensors: Sequence[Tensor]) -> Tensor:
    result = copy_of(tensors[0])
    for tensor in tensors[1:]:
        result = matmul(result, tensor)
    return result


@rule("torch.chain_matmul")
def chain_matmul(*matrices: Tensor) -> Tensor:
    return multi_dot(matrices)


@rule("torch.linalg.cross")
def linalg_cross(input: Tensor, other: Tensor, *, dim: int = -1) -> Tensor:
    if input.shape[dim] != 3 or other.shape[dim] != 3:
        raise RuntimeError("a cross product needs vectors of length 3")
    return roll(input * roll(other, -1, dim) - roll(input, -1, dim) * other, -1, dim)


@rule("torch.cross", "Tensor.cross")
def cross(input: Tensor, other: Tensor, dim: int | None = None) -> Tensor:
    return linalg_cross(input, other, dim=input.shape.index(3) if dim is None else dim)


@rule("torch.kron", "Tensor.kron")
def kron(input: Tensor, other: Tensor) -> Tensor:
    rank = max(input.ndim, other.ndim)
    left = (1,) * (rank - input.ndim) + input.shape
    right = (1,) * (rank - other.ndim) + other.shape
    input, other = promoted([input, other])
    blocks: tuple[int, ...] = ()
    within: tuple[int, ...] = ()
    for axis in range(rank):
        blocks, within = blocks + (left[axis], 1), within + (1, right[axis])
    return mul(input.reshape(blocks), other.reshape(within)).reshape([left[axis] * right[axis] for axis in range(rank)])
