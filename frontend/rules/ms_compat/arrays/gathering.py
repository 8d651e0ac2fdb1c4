"""Reading elements by index or by mask."""

import numpy as np
from mindspore import Tensor, ops

from ..core.facts import is_empty, rare
from ..core.kinds import Selection
from ..core.registry import rule
from .axes import axis_of, keyword_or, slab, with_size


def _nothing_of(input: Tensor, shape: tuple[int, ...]) -> Tensor:
    """An empty result that still passes a gradient to `input`, which the kernels fail to do."""
    return slab(input.reshape(-1), 0, 0, 0).reshape(shape)


def from_front(index: Tensor, length: int) -> Tensor:
    """`ops.gather` reads at a negative index, but drops its gradient."""
    return ops.where(index < 0, index + length, index)


@rule("torch.gather", "Tensor.gather")
def gather(
    input: Tensor, dim: int | None = None, index: Tensor = None, *, sparse_grad: bool = False, axis: int | None = None
) -> Tensor:
    if is_empty(index):
        return _nothing_of(input, index.shape)
    if rare(index.ndim == 0):
        return input.reshape(-1).gather(0, index.reshape(1)).reshape(())
    return input.gather(keyword_or(axis, dim), index)


@rule("torch.index_select", "Tensor.index_select")
def index_select(input: Tensor, dim: int, index: Tensor) -> Tensor:
    if is_empty(index) or is_empty(input):
        return _nothing_of(input, with_size(input.shape, axis_of(dim, input.ndim), index.size))
    if rare(index.ndim == 0):
        index = index.reshape(1)
    return input.index_select(dim, index)


@rule("torch.take", "Tensor.take")
def take(input: Tensor, index: Tensor) -> Tensor:
    return index_select(input.reshape(-1), 0, from_front(index, input.size).reshape(-1)).reshape(index.shape)


@rule("torch.take_along_dim", "Tensor.take_along_dim")
def take_along_dim(input: Tensor, indices: Tensor, dim: int | None = None) -> Tensor:
    if dim is None:
        return take(input, indices.reshape(-1))
    axis = axis_of(dim, input.ndim)
    shape = np.broadcast_shapes(with_size(input.shape, axis, 1), with_size(indices.shape, axis, 1))
    source = input.broadcast_to(with_size(shape, axis, input.shape[axis]))
    return gather(source, axis, indices.broadcast_to(with_size(shape, axis, indices.shape[axis])))


@rule("torch.masked_select", "Tensor.masked_select")
def masked_select(input: Tensor, mask: Tensor) -> Selection:
    return input.masked_select(mask)
