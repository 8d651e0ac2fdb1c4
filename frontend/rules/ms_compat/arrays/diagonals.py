"""Diagonals and triangles of matrices."""

from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, ops

from ..core.facts import is_complex, is_empty, is_tensor, rare
from ..core.kinds import DeviceLike, DType, Indices, View
from ..core.registry import rule, update
from ..core.writes import copy_of
from ..tensors.promotion import promoted
from .axes import by_parts
from .reductions import sum
from .scattering import flat_positions, put_flat
from .shapes import atleast_2d


@rule("torch.tril", "Tensor.tril")
def tril(input: Tensor, diagonal: int = 0) -> Tensor:
    if is_empty(input):
        return copy_of(input)
    if rare(is_tensor(diagonal)):
        diagonal = int(diagonal)
    if rare(is_complex(input)):
        return by_parts(ops.tril, input, diagonal)
    return input.tril(diagonal)


@rule("torch.triu", "Tensor.triu")
def triu(input: Tensor, diagonal: int = 0) -> Tensor:
    if rare(is_tensor(diagonal)):
        diagonal = int(diagonal)
    if rare(is_complex(input)):
        return by_parts(ops.triu, input, diagonal)
    return input.triu(diagonal)


@rule("torch.tril_indices")
def tril_indices(row: int, col: int, offset: int = 0, *, dtype: DType = ms.int64, device: DeviceLike = None) -> Indices:
    return Tensor(np.stack(np.tril_indices(row, offset, col)), dtype)


@rule("torch.triu_indices")
def triu_indices(row: int, col: int, offset: int = 0, *, dtype: DType = ms.int64, device: DeviceLike = None) -> Indices:
    return Tensor(np.stack(np.triu_indices(row, offset, col)), dtype)


@rule("torch.diagonal", "Tensor.diagonal")
def diagonal(input: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> View:
    if rare(is_complex(input)):
        return by_parts(ops.diagonal, input, offset, dim1, dim2)
    return input.diagonal(offset, dim1, dim2)


@rule("torch.linalg.diagonal")
def linalg_diagonal(A: Tensor, *, offset: int = 0, dim1: int = -2, dim2: int = -1) -> View:
    return diagonal(A, offset, dim1, dim2)


@rule("torch.diag_embed", "Tensor.diag_embed")
def diag_embed(input: Tensor, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    margin = ops.zeros(input.shape[:-1] + (abs(offset),), input.dtype)
    by_column = ops.cat([margin, input] if offset > 0 else [input, margin], -1).unsqueeze(-2)
    steps = ops.arange(by_column.shape[-1])
    on_diagonal = steps.unsqueeze(1) + offset == steps
    return ops.where(on_diagonal, by_column, ops.zeros_like(by_column)).movedim((-2, -1), (dim1, dim2))


@rule("torch.diag", "Tensor.diag")
def diag(input: Tensor, diagonal: int = 0) -> Tensor:
    if input.ndim == 1:
        return diag_embed(input, diagonal)
    return copy_of(linalg_diagonal(input, offset=diagonal))


@rule("torch.diagflat", "Tensor.diagflat")
def diagflat(input: Tensor, offset: int = 0) -> Tensor:
    return diag_embed(input.reshape(-1), offset)


@rule("torch.trace", "Tensor.trace")
def trace(input: Tensor) -> Tensor:
    return sum(diagonal(input))


@rule("torch.block_diag")
def block_diag(*tensors: Tensor) -> Tensor:
    blocks = atleast_2d(promoted(tensors))
    rows, done, rest = [], 0, 0
    for block in blocks:
        rest += block.shape[1]
    for block in blocks:
        rest -= block.shape[1]
        before, after = ops.zeros((block.shape[0], done), block.dtype), ops.zeros((block.shape[0], rest), block.dtype)
        rows.append(ops.cat([before, block, after], 1))
        done += block.shape[1]
    return ops.cat(rows)


@ops.constexpr(reuse_result=False)
def _diagonal_positions(shape: tuple[int, ...], wrap: bool) -> Tensor:
    on_diagonal = np.zeros(shape, bool)
    np.fill_diagonal(on_diagonal, True, wrap)
    return Tensor(np.flatnonzero(on_diagonal))


@update("Tensor.fill_diagonal_")
def diagonal_filled(input: Tensor, fill_value: Any, wrap: bool = False) -> Tensor:
    return put_flat(input, _diagonal_positions(input.shape, wrap), fill_value)


@rule("torch.diagonal_scatter", "Tensor.diagonal_scatter")
def diagonal_scatter(input: Tensor, src: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    return put_flat(input, flat_positions(input).diagonal(offset, dim1, dim2), src)
