"""Subscripts in a compiled graph, where an index's values may not be known."""

from typing import Any

import mindspore as ms
from mindspore import Tensor, ops

from ..core.facts import is_byte, is_mask
from .index_plans import index_items, normalized_item, plan_index, planned_positions

_ALL = slice(None)


@ops.constexpr
def _constant_positions(index: Any, shape: tuple[int, ...]) -> Tensor:
    return Tensor(planned_positions(plan_index(index, shape), shape))


@ops.constexpr
def _constant_item(item: Any) -> tuple[Any]:
    """In a tuple, since the compiler takes a result of None for an unknown one."""
    item = normalized_item(item)
    return (Tensor(item) if hasattr(item, "ndim") else item,)


def _is_constant(items: tuple[Any, ...]) -> bool:
    for item in items:
        if not ops.isconstant(item):
            return False
    return True


def _item(item: Any) -> Any:
    if isinstance(item, Tensor):
        return item.bool() if is_byte(item) else item
    if item is None or _is_ellipsis(item) or not ops.isconstant(item):
        return item
    return _constant_item(item)[0]


@ops.constexpr(check=False)
def _is_ellipsis(item: Any) -> bool:
    return item is Ellipsis


@ops.constexpr(check=False)
def _is_whole_axis(item: Any) -> bool:
    return isinstance(item, slice) and item == _ALL


def _is_basic(items: tuple[Any, ...]) -> bool:
    for item in items:
        if isinstance(item, (Tensor, list, tuple, bool)):
            return False
    return True


def _width(item: Any) -> int:
    return item.ndim if isinstance(item, Tensor) and is_mask(item) else 1


def _wrapped(items: list[Any], shape: tuple[int, ...]) -> tuple[Any, ...]:
    """A graph refuses negative indices, or its gradient skips them."""
    left_out = len(shape) - sum([0] + [_width(item) for item in items])
    axis, wrapped = 0, []
    for item in items:
        if not isinstance(item, Tensor):
            axis += left_out if _is_ellipsis(item) else 0
        elif not is_mask(item):
            item = ops.where(item < 0, item + shape[axis], item)
        wrapped += [item]
        axis += _width(item)
    return tuple(wrapped)


def _in_two_steps(tensor: Tensor, items: list[Any]) -> Tensor:
    """Integers and slices go first, as in PyTorch. The two frameworks agree on what is left."""
    basic: list[Any] = []
    advanced: list[Any] = []
    for item in items:
        if isinstance(item, Tensor) and (item.ndim > 0 or is_mask(item)):
            basic += [_ALL] * _width(item)
            advanced += [item]
        elif isinstance(item, (list, tuple)):
            raise TypeError("a compiled graph cannot index with a list of tensors: stack them")
        elif isinstance(item, (Tensor, int)):
            basic += [item]
        else:
            basic += [item]
            advanced += [item if item is not None and _is_ellipsis(item) else _ALL]
    tensor = tensor[tuple(basic)]
    return tensor[_wrapped(advanced, tensor.shape)]


def graph_positions(shape: tuple[int, ...], size: int, index: Any) -> Tensor:
    """Where each selected element is in the flattened tensor."""
    items = index_items(index)
    if _is_constant(items):
        return _constant_positions(items, shape)
    return _in_two_steps(ops.arange(size, dtype=ms.int64).reshape(shape), [_item(item) for item in items])


def graph_selection(tensor: Tensor, index: Any) -> Tensor:
    items = index_items(index)
    if _is_constant(items):
        positions = _constant_positions(items, tensor.shape)
        if 0 in positions.shape:
            return ops.zeros(positions.shape, tensor.dtype)
        if not _is_basic(tuple([_item(item) for item in items])) or tensor.ndim == 0:
            return ops.gather(tensor.reshape(-1), positions.reshape(-1), 0).reshape(positions.shape)
    return _in_two_steps(tensor, [_item(item) for item in items])


def lone_mask(index: Any, rank: int) -> Tensor | None:
    """If one mask is all that selects: that mask, with axes added so that it broadcasts against the tensor."""
    mask, is_from_end, before, after = None, False, 0, 0
    for item in index_items(index):
        if isinstance(item, Tensor):
            if mask is not None or not (is_mask(item) or is_byte(item)):
                return None
            mask = item.bool()
        elif item is not None and _is_ellipsis(item):
            is_from_end = mask is None
        elif item is None or not _is_whole_axis(item):
            return None
        elif mask is None:
            before += 1
        else:
            after += 1
    if mask is None:
        return None
    return mask.reshape(mask.shape + (1,) * (after if is_from_end else rank - before - mask.ndim))
