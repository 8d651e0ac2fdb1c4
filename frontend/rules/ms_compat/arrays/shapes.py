"""The same elements under another shape or order of dimensions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from mindspore import Tensor, ops

from ..core.facts import is_complex, is_empty, is_int, is_sequence, rare
from ..core.kinds import DType, Shape, View
from ..core.registry import attribute, rule
from ..core.writes import copy_of
from .axes import Dims, axis_of, common_shape, keyword_or, packed, slab, with_size


@rule("Tensor.view")
def view(input: Tensor, *shape: Any, size: Shape | None = None, dtype: DType = None) -> View:
    if size is not None:
        return input.view(size)
    if dtype is not None:
        return input.view(dtype)
    return input.view(*shape)


@rule("Tensor.view_as")
def view_as(input: Tensor, other: Tensor) -> View:
    return input.view_as(other)


@rule("torch.reshape", "Tensor.reshape")
def reshape(input: Tensor, *sizes: Any, shape: Shape | None = None) -> View:
    if shape is not None:
        return input.reshape(shape)
    return input.reshape(*sizes)


@rule("Tensor.reshape_as")
def reshape_as(input: Tensor, other: Tensor) -> View:
    return input.reshape_as(other)


@rule("torch.permute", "Tensor.permute")
def permute(input: Tensor, *order: Any, dims: Shape | None = None) -> View:
    if dims is not None:
        return input.permute(dims)
    return input.permute(*order)


@rule("torch.transpose", "Tensor.transpose", "torch.swapdims", "Tensor.swapdims")
def transpose(input: Tensor, dim0: int, dim1: int) -> View:
    if rare(input.ndim == 0):
        return input.view(())
    return input.swapaxes(dim0, dim1)


@rule("torch.swapaxes", "Tensor.swapaxes")
def swapaxes(input: Tensor, axis0: int, axis1: int) -> View:
    return transpose(input, axis0, axis1)


@rule("torch.t", "Tensor.t")
def t(input: Tensor) -> View:
    return input.t()


@attribute("Tensor.T")
def reversed_axes(input: Tensor) -> View:
    return input.T


@attribute("Tensor.mT")
def matrix_transpose(input: Tensor) -> View:
    return input.mT


@rule("torch.adjoint", "Tensor.adjoint")
@attribute("Tensor.mH", "Tensor.H")
def adjoint(input: Tensor) -> View:
    return ops.conj(input.mT)


@rule("torch.movedim", "Tensor.movedim", "torch.moveaxis", "Tensor.moveaxis")
def movedim(input: Tensor, source: Dims, destination: Dims) -> View:
    return input.movedim(source, destination)


@rule("torch.squeeze", "Tensor.squeeze")
def squeeze(input: Tensor, *dims: Any, dim: Dims = None, axis: Dims = None) -> View:
    dim = keyword_or(axis, dim)
    if dim is not None:
        return input.squeeze(dim)
    if len(dims) > 1:
        return input.squeeze(dims)
    return input.squeeze(*dims)


@rule("torch.unsqueeze", "Tensor.unsqueeze")
def unsqueeze(input: Tensor, dim: int | None = None, *, axis: int | None = None) -> View:
    return input.unsqueeze(keyword_or(axis, dim))


@rule("torch.flatten", "Tensor.flatten")
def flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> View:
    return input.flatten(start_dim, end_dim)


@rule("torch.ravel", "Tensor.ravel")
def ravel(input: Tensor) -> View:
    return input.reshape(-1)


@rule("torch.unflatten", "Tensor.unflatten")
def unflatten(input: Tensor, dim: int, sizes: Sequence[int]) -> View:
    axis = axis_of(dim, input.ndim)
    known = 1
    for size in sizes:
        known *= 1 if size == -1 else size
    parts = [input.shape[axis] // known if size == -1 else size for size in sizes]
    return input.reshape(with_size(input.shape, axis, *parts))


@rule("Tensor.expand", "torch.broadcast_to", "Tensor.broadcast_to")
def expand(input: Tensor, *sizes: Any, size: Shape | None = None, implicit: bool = False) -> View:
    # Tensor.expand does not compile to a graph.
    return input.broadcast_to(packed(sizes, size))


@rule("Tensor.expand_as")
def expand_as(input: Tensor, other: Tensor) -> View:
    return input.expand_as(other)


@rule("torch.broadcast_shapes")
def broadcast_shapes(*shapes: Any) -> Shape:
    return np.broadcast_shapes(*shapes)


@rule("torch.broadcast_tensors")
def broadcast_tensors(*tensors: Tensor) -> tuple[View, ...]:
    shape = common_shape(tuple([tensor.shape for tensor in tensors]))
    return tuple([tensor.broadcast_to(shape) for tensor in tensors])


def _at_least(rank: int, tensors: tuple[Any, ...]) -> Any:
    if len(tensors) > 1 or is_sequence(tensors[0]):
        return tuple([_at_least(rank, (tensor,)) for tensor in packed(tensors)])
    result = tensors[0]
    for count in range(result.ndim, rank):
        result = result.unsqueeze(-1 if count == 2 else 0)
    return result


@rule("torch.atleast_1d")
def atleast_1d(*tensors: Any) -> View | tuple[View, ...]:
    return _at_least(1, tensors)


@rule("torch.atleast_2d")
def atleast_2d(*tensors: Any) -> View | tuple[View, ...]:
    return _at_least(2, tensors)


@rule("torch.atleast_3d")
def atleast_3d(*tensors: Any) -> View | tuple[View, ...]:
    return _at_least(3, tensors)


@rule("torch.narrow", "Tensor.narrow")
def narrow(input: Tensor, dim: int, start: int, length: int) -> View:
    # The kernel refuses a negative start and a length of 0, and both are often computed.
    if (
        is_int(start)
        and is_int(length)
        and start >= 0
        and length > 0
        and not is_empty(input)
        and not rare(is_complex(input))
    ):
        return input.narrow(dim, start, length)
    axis = axis_of(dim, input.ndim)
    return slab(input, axis, int(start) + (input.shape[axis] if start < 0 else 0), int(length))


@rule("torch.narrow_copy", "Tensor.narrow_copy")
def narrow_copy(input: Tensor, dim: int, start: int, length: int) -> Tensor:
    return copy_of(narrow(input, dim, start, length))


@rule("torch.select", "Tensor.select")
def select(input: Tensor, dim: int, index: int) -> View:
    return narrow(input, dim, index, 1).squeeze(dim)
