"""Which elements a subscript selects in PyTorch, worked out with NumPy."""

import math
from typing import Any, NamedTuple

import numpy as np
from mindspore import Tensor

from ..core.facts import is_sequence

# PyTorch reads a shorter list as a tuple if it holds anything but numbers.
_TUPLE_LIKE_LIMIT = 32


class IndexPlan(NamedTuple):
    """A subscript in the order in which PyTorch applies it. Integers are not advanced indices, as they are in NumPy."""

    basic: tuple[int | slice, ...]  # one for each axis
    shape: tuple[int, ...]  # after those, with new axes
    advanced: dict[int, np.ndarray]  # by axis of that shape


def index_items(index: Any) -> tuple[Any, ...]:
    if isinstance(index, tuple):
        return index
    if isinstance(index, list) and len(index) < _TUPLE_LIKE_LIMIT:
        for item in index:
            if not isinstance(item, (int, np.generic)):
                return tuple(index)
    return (index,)


def _as_array(item: Any) -> np.ndarray:
    if isinstance(item, Tensor):
        return item.asnumpy()
    if is_sequence(item) or isinstance(item, range):
        parts = [_as_array(part.reshape(()) if isinstance(part, Tensor) else part) for part in item]
        return np.array(parts) if parts else np.zeros(0, np.int64)
    return np.asarray(item)


def normalized_item(item: Any) -> Any:
    """None, Ellipsis, an int, a slice of ints, or an array of ints or bools."""
    if item is None or item is Ellipsis or type(item) is int:
        return item
    if isinstance(item, slice):
        bounds = (item.start, item.stop, item.step)
        return slice(*(bound.item() if isinstance(bound, Tensor) else bound for bound in bounds))
    array = _as_array(item)
    if array.dtype in (np.bool_, np.uint8):
        return array.astype(bool)
    if array.dtype.kind not in "iu":
        raise IndexError(f"an index must hold integers or bools, not {array.dtype}")
    return array if array.ndim else int(array)


def _is_mask(item: Any) -> bool:
    return isinstance(item, np.ndarray) and item.dtype == np.bool_


def _spelled_out(index: Any, rank: int) -> list[Any]:
    """The items, with a full slice for each axis that they leave out."""
    items = [normalized_item(item) for item in index_items(index)]
    used = sum(item.ndim if _is_mask(item) else item is not None and item is not Ellipsis for item in items)
    if used > rank:
        raise IndexError(f"too many indices for a tensor of {rank} dimensions")
    gap = next((place for place, item in enumerate(items) if item is Ellipsis), len(items))
    rest = [item for item in items[gap:] if item is not Ellipsis]
    return [*items[:gap], *[slice(None)] * (rank - used), *rest]


def _wrapped(positions: Any, size: int) -> Any:
    if np.any(positions < -size) or np.any(positions >= size):
        raise IndexError(f"index {positions} is out of bounds for a dimension of size {size}")
    return positions + size * (positions < 0)


def plan_index(index: Any, sizes: tuple[int, ...]) -> IndexPlan:
    basic: list[int | slice] = []
    shape: list[int] = []
    advanced: dict[int, np.ndarray] = {}
    for item in _spelled_out(index, len(sizes)):
        axis = len(basic)
        if item is None:
            shape.append(1)
        elif isinstance(item, int):
            basic.append(_wrapped(item, sizes[axis]))
        elif isinstance(item, slice):
            start, stop, step = item.indices(sizes[axis])
            if step < 0:
                raise ValueError("the step of a slice must be greater than zero")
            basic.append(slice(start, max(start, stop), step))
            shape.append(len(range(start, stop, step)))
        elif not _is_mask(item):
            advanced[len(shape)] = _wrapped(item.astype(np.int64), sizes[axis])
            basic.append(slice(0, sizes[axis], 1))
            shape.append(sizes[axis])
        else:
            if item.shape != sizes[axis : axis + item.ndim]:
                raise IndexError(f"a mask of shape {item.shape} does not fit {sizes} at dimension {axis}")
            advanced.update(enumerate(np.atleast_1d(item).nonzero(), len(shape)))
            basic.extend(slice(0, size, 1) for size in item.shape)
            shape.extend(item.shape or (1,))
    return IndexPlan(tuple(basic), tuple(shape), advanced)


def planned_positions(plan: IndexPlan, sizes: tuple[int, ...]) -> np.ndarray:
    """Where each selected element is in the flattened tensor. The work follows the selection's size."""
    strides = [math.prod(sizes[axis + 1 :]) for axis in range(len(sizes))]
    start = sum(stride * (item if isinstance(item, int) else item.start) for item, stride in zip(plan.basic, strides))
    kept = [(item, stride) for item, stride in zip(plan.basic, strides) if isinstance(item, slice)]
    # New axes have one element, so the longer axes of the shape are the longer slices, in order.
    steps = iter(stride * item.step for item, stride in kept if len(range(item.start, item.stop, item.step)) != 1)
    key = tuple(plan.advanced.get(axis, slice(None)) for axis in range(len(plan.shape)))
    total = np.broadcast_to(np.int64(start), plan.shape)[key]
    for axis, size in enumerate(plan.shape):
        if size != 1:
            offsets = (np.arange(size) * next(steps)).reshape(-1, *[1] * (len(plan.shape) - axis - 1))
            total = total + np.broadcast_to(offsets, plan.shape)[key]
    return np.array(total)
