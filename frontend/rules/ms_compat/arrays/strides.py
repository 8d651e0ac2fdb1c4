"""APIs that PyTorch defines by strides over a tensor's storage."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from mindspore import Tensor, ops

from ..core.kinds import View
from ..core.registry import rule, update
from ..core.writes import new_storage
from .axes import axis_of, packed, slab


@rule("Tensor.unfold")
def sliding_windows(input: Tensor, dimension: int, size: int, step: int) -> View:
    if input.ndim == 0:
        return slab(input.reshape(1), 0, 0, size)
    axis = axis_of(dimension, input.ndim)
    if size > input.shape[axis]:
        raise RuntimeError(f"a window of {size} does not fit in a dimension of {input.shape[axis]}")
    positions = ops.arange(0, input.shape[axis] - size + 1, step).unsqueeze(1) + ops.arange(size)
    return ops.gather(input, positions, axis).movedim(axis + 1, -1)


@rule("torch.as_strided", "Tensor.as_strided")
def as_strided(input: Tensor, size: Sequence[int], stride: Sequence[int], storage_offset: int | None = None) -> View:
    """The strides count the elements of `input` in order, as those that `Tensor.stride` gives do."""
    if not input.is_contiguous():
        raise NotImplementedError("as_strided needs a contiguous tensor: MindSpore does not expose the storage")
    positions = np.array(storage_offset or 0, np.int64)
    for length, step in zip(size, stride, strict=True):
        positions = np.add.outer(positions, np.arange(length) * step)
    return ops.gather(input.reshape(-1), Tensor(positions), 0)


@update("Tensor.resize_")
def resized(input: Tensor, *sizes: Any, size: Sequence[int] | None = None, memory_format: Any = None) -> Tensor:
    """The elements that PyTorch leaves uninitialised are zero."""
    shape = tuple(int(length) for length in packed(sizes, size))
    count = math.prod(shape)
    padding = ops.zeros(max(count - input.size, 0), input.dtype)
    result = slab(ops.cat([input.reshape(-1), padding]), 0, 0, count).reshape(shape)
    return result if count == input.size else new_storage(result)


@update("Tensor.resize_as_", "torch.resize_as_")
def resized_as(input: Tensor, the_template: Tensor, *, memory_format: Any = None) -> Tensor:
    return resized(input, the_template.shape)


@rule("Tensor.resize")
def resize_elements(input: Tensor, *sizes: Any) -> View:
    return input.reshape(*sizes)


@rule("Tensor.resize_as")
def resize_as(input: Tensor, tensor: Tensor) -> View:
    return input.reshape_as(tensor)
