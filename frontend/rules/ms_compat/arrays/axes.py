"""Reading the arguments that name dimensions, and moving those dimensions about."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from mindspore import Tensor, ops

from ..core.compiling import compiling
from ..core.facts import is_complex, is_list, is_sequence, is_tuple

Dims: TypeAlias = int | Sequence[int] | None


class Picked(NamedTuple):
    """Elements that were chosen along a dimension, and where they were."""

    values: Tensor
    indices: Tensor


def named(kind: Any, *values: Tensor) -> Any:
    """Results as the named tuple `kind`. A graph gets a plain tuple, since it cannot build a named one."""
    if compiling():
        return values
    return kind(*values)


def picked(values: Tensor, indices: Tensor) -> tuple[Tensor, Tensor]:
    return named(Picked, values, indices)


def by_parts(linear: Any, input: Tensor, *arguments: Any) -> Tensor:
    """Applies a linear function to each part of a complex tensor, for kernels or gradients that take only reals."""
    return ops.Complex()(linear(ops.real(input), *arguments), linear(ops.imag(input), *arguments))


@ops.constexpr(reuse_result=False)
def common_shape(shapes: tuple[tuple[int, ...], ...]) -> tuple[int, ...]:
    """What the shapes broadcast to."""
    return np.broadcast_shapes(*shapes)


def size_product(sizes: Sequence[int]) -> int:
    """In a graph, `math.prod` refuses a size that depends on the data."""
    count = 1
    for size in sizes:
        count *= size
    return count


def keyword_or(keyword: Any, value: Any) -> Any:
    """An argument that has a second name, as `dim` has `axis`."""
    if keyword is None:
        return value
    return keyword


def as_tuple(value: Any) -> tuple[Any, ...]:
    if is_tuple(value):
        return value
    if is_list(value):
        return tuple(value)
    return (value,)


def packed(args: tuple[Any, ...], keyword: Any = None) -> tuple[Any, ...]:
    """Values that came one by one, as one sequence, or by keyword."""
    if keyword is not None:
        return as_tuple(keyword)
    if len(args) == 1:
        return as_tuple(args[0])
    return args


def axis_of(dim: int, rank: int) -> int:
    """`dim`, counted from the front. A tensor of rank 0 has the dimensions of a vector."""
    count = max(rank, 1)
    if not -count <= dim < count:
        raise IndexError(f"dimension {dim} is out of range for a tensor of rank {rank}")
    return int(dim) % count


def axes_of(dim: Any, rank: int) -> tuple[int, ...]:
    """The dimensions that a reduction removes: all of them when none is named."""
    if dim is None or rank == 0 or (is_sequence(dim) and len(dim) == 0):
        return tuple(range(rank))
    return tuple([axis_of(one, rank) for one in as_tuple(dim)])


def with_size(shape: tuple[int, ...], axis: int, *sizes: int) -> tuple[int, ...]:
    """`shape`, with `sizes` in place of one dimension."""
    return shape[:axis] + sizes + shape[axis + 1 :]


def as_rows(input: Tensor, dim: Dims) -> Tensor:
    """Merges the dimensions `dim` into one, which comes last."""
    axes = axes_of(dim, input.ndim)
    kept = tuple([axis for axis in range(input.ndim) if axis not in axes])
    shape = tuple([input.shape[axis] for axis in kept])
    ordered = input.permute(kept + axes) if kept else input
    return ordered.reshape(shape + (size_product([input.shape[axis] for axis in axes]),))


def from_rows(result: Tensor, input: Tensor, dim: Dims, keepdim: bool) -> Tensor:
    """Gives one value for each of `as_rows(input, dim)` the shape of a reduction."""
    axes = axes_of(dim, input.ndim)
    sizes = [1 if axis in axes else input.shape[axis] for axis in range(input.ndim) if keepdim or axis not in axes]
    return result.reshape(tuple(sizes))


def picked_from_rows(rows: Tensor, indices: Tensor, input: Tensor, dim: Dims, keepdim: bool) -> tuple[Tensor, Tensor]:
    """The reduction that takes from each row the element at `indices`."""
    indices = indices.reshape(rows.shape[:-1] + (1,))
    values = rows.gather(-1, indices) if indices.size else rows[..., :1]
    return picked(from_rows(values, input, dim, keepdim), from_rows(indices, input, dim, keepdim))


def slab(input: Tensor, axis: int, start: int, length: int) -> Tensor:
    """A run of positions along one dimension. It may be empty."""
    if is_complex(input):
        return by_parts(slab, input, axis, start, length)
    begin = with_size((0,) * input.ndim, axis, start)
    return ops.slice(input, begin, with_size(input.shape, axis, length))
