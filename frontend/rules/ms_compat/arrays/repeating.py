"""Repeating and reordering elements."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from mindspore import Tensor, mint, ops

from ..core.facts import is_empty, is_mask, is_tensor, rare
from ..core.kinds import Shape, View
from ..core.registry import rule
from ..core.writes import copy_of
from .axes import Dims, as_tuple, axis_of, keyword_or, packed, slab
from .gathering import index_select


def _tile_empty(input: Tensor, counts: tuple[int, ...]) -> Tensor:
    rank = max(input.ndim, len(counts))
    sizes = zip((1,) * (rank - input.ndim) + input.shape, (1,) * (rank - len(counts)) + counts)
    return copy_of(input).reshape([size * int(count) for size, count in sizes])


@rule("torch.tile", "Tensor.tile")
def tile(input: Tensor, *counts: Any, dims: Shape | None = None) -> Tensor:
    if is_empty(input):
        return _tile_empty(input, packed(counts, dims))
    return input.tile(packed(counts, dims))


@rule("Tensor.repeat")
def repeat(input: Tensor, *counts: Any, repeats: Shape | None = None) -> Tensor:
    return tile(input, packed(counts, repeats))


def _repeat_each(input: Tensor, repeats: Any, dim: int | None) -> Tensor:
    if repeats is None:
        input, repeats = ops.arange(input.size).astype(input.dtype), input
    if dim is None:
        input, dim = input.reshape(-1), 0
    counts = repeats.asnumpy() if is_tensor(repeats) else repeats
    return index_select(input, dim, Tensor(np.repeat(np.arange(input.shape[dim]), counts)))


@rule("torch.repeat_interleave", "Tensor.repeat_interleave")
def repeat_interleave(
    input: Tensor, repeats: Any = None, dim: int | None = None, *, output_size: Any = None, axis: int | None = None
) -> Tensor:
    dim = keyword_or(axis, dim)
    if rare(repeats is None) or rare(is_mask(input)) or is_empty(input) or rare(is_tensor(repeats)):
        return _repeat_each(input, repeats, dim)
    return input.repeat_interleave(repeats, dim)


@rule("torch.flip", "Tensor.flip")
def flip(input: Tensor, *axes: Any, dims: Dims = None) -> Tensor:
    if rare(input.ndim == 0):
        return copy_of(input)
    return input.flip(packed(axes, dims))


@rule("torch.fliplr", "Tensor.fliplr")
def fliplr(input: Tensor) -> Tensor:
    return input.flip((1,))


@rule("torch.flipud", "Tensor.flipud")
def flipud(input: Tensor) -> Tensor:
    return input.flip((0,))


@rule("torch.roll", "Tensor.roll")
def roll(input: Tensor, shifts: Any, dims: Dims = None) -> Tensor:
    if is_empty(input):
        return copy_of(input)
    if dims is None or len(as_tuple(dims)) == 0:
        return _rolled(input.reshape(-1), shifts, 0).reshape(input.shape)
    return _rolled(input, shifts, dims)


def _rolled(input: Tensor, shifts: Any, dims: Dims) -> Tensor:
    if len(as_tuple(shifts)) != len(as_tuple(dims)):
        raise RuntimeError("roll needs one shift for each dimension")
    result = copy_of(input)
    for position, dim in enumerate(as_tuple(dims)):
        axis = axis_of(dim, input.ndim)
        tail = int(as_tuple(shifts)[position]) % input.shape[axis]
        head = input.shape[axis] - tail
        if tail:
            result = ops.cat([slab(result, axis, head, tail), slab(result, axis, 0, head)], axis)
    return result


@rule("torch.rot90", "Tensor.rot90")
def rot90(input: Tensor, k: int = 1, dims: Sequence[int] = (0, 1)) -> Tensor:
    if k % 4 == 0:
        return copy_of(input)
    if k % 4 == 2:
        return input.flip((dims[0], dims[1]))
    if k % 4 == 1:
        return input.flip((dims[1],)).swapaxes(dims[0], dims[1])
    return input.flip((dims[0],)).swapaxes(dims[0], dims[1])


@rule("torch.meshgrid")
def meshgrid(*tensors: Any, indexing: str | None = None) -> tuple[View, ...]:
    return mint.meshgrid(*packed(tensors), indexing=keyword_or(indexing, "ij"))


@rule("torch.cartesian_prod")
def cartesian_prod(*tensors: Tensor) -> Tensor:
    if len(tensors) == 1:
        return tensors[0]
    return ops.stack([grid.reshape(-1) for grid in meshgrid(tensors)], 1)


@ops.constexpr(reuse_result=False)
def _choices(count: int, r: int, with_replacement: bool) -> Tensor:
    choose = itertools.combinations_with_replacement if with_replacement else itertools.combinations
    return Tensor(np.array(list(choose(range(count), r)), np.int64).reshape(-1))


@rule("torch.combinations")
def combinations(input: Tensor, r: int = 2, with_replacement: bool = False) -> Tensor:
    chosen = index_select(input, 0, _choices(input.shape[0], r, with_replacement))
    return chosen.reshape(chosen.size // r, r) if r else chosen
