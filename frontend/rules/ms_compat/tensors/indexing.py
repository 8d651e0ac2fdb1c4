"""Subscripts with PyTorch's meaning, for the forms that MindSpore's own get wrong or refuse."""

from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, ops

from ..core.compiling import compiling
from ..core.positions import put_positions, take_positions
from ..core.writes import snapshot, write
from .graph_indexing import graph_positions, graph_selection, lone_mask
from .index_plans import plan_index, planned_positions
from .promotion import in_dtype


@ms.jit_class
class _Key:
    def __getitem__(self, index: Any) -> Any:
        return index


# `key[1:, ::2]` is that subscript as a value. A graph gives it only constants, so beside a tensor write `(key[1:], i)`.
key = _Key()


def _selection(tensor: Tensor, index: Any) -> Tensor:
    plan = plan_index(index, tensor.shape)
    # The gradient of MindSpore's slice fails on most steps, and where it is empty.
    has_steps = any(getattr(item, "step", 1) != 1 for item in plan.basic)
    if plan.advanced or has_steps or 0 in plan.shape or 0 in tensor.shape or not tensor.shape:
        return take_positions(tensor, planned_positions(plan, tensor.shape))
    return tensor[plan.basic].reshape(plan.shape)


def getitem(container: Any, index: Any) -> Any:
    """`container[index]`: with PyTorch's meaning on a tensor, and as it is on all else."""
    if not isinstance(container, Tensor):
        return container[index]
    return graph_selection(container, index) if compiling() else _selection(container, index)


@ops.constexpr
def _fitted_shape(given: tuple[int, ...], shape: tuple[int, ...]) -> tuple[int, ...]:
    while len(given) > len(shape) and given[0] == 1:
        given = given[1:]
    if np.broadcast_shapes(given, shape) != shape:
        raise ValueError(f"a value of shape {given} cannot be assigned to a selection of shape {shape}")
    return given


def _fitted(value: Tensor, shape: tuple[int, ...]) -> Tensor:
    given = _fitted_shape(value.shape, shape)
    if given != value.shape:
        value = value.reshape(given)
    return value if given == shape or 0 in shape else ops.broadcast_to(value, shape)


def _replaced(tensor: Tensor, index: Any, value: Tensor) -> Tensor | None:
    """None where nothing is selected."""
    positions = planned_positions(plan_index(index, tensor.shape), tensor.shape)
    values = _fitted(value, positions.shape)
    return put_positions(snapshot(tensor), positions, values) if positions.size else None


def _replaced_in_graph(tensor: Tensor, index: Any, value: Tensor) -> Tensor:
    mask = lone_mask(index, tensor.ndim)
    if mask is not None and value.ndim == 0:
        return ops.where(mask, value, tensor)
    positions = graph_positions(tensor.shape, tensor.size, index)
    if not ops.isconstant(positions.shape):
        values = value + ops.zeros_like(positions).astype(value.dtype)
    elif 0 in positions.shape:
        return tensor
    else:
        values = _fitted(value, positions.shape)
    flat = ops.tensor_scatter_update(tensor.reshape(-1), positions.reshape(-1, 1), values.reshape(-1))
    return flat.reshape(tensor.shape)


def with_items(tensor: Any, index: Any, value: Any) -> Tensor:
    """What `tensor` would be after `tensor[index] = value`. It is not written to, unless it is no tensor."""
    if not isinstance(tensor, Tensor):
        tensor[index] = value
        return tensor
    value = in_dtype(value, tensor.dtype)
    if compiling():
        return _replaced_in_graph(tensor, index, value)
    replaced = _replaced(tensor, index, value)
    return tensor if replaced is None else replaced


class _Subscripts:
    def __init__(self, tensor: Tensor) -> None:
        self._tensor = tensor

    def __getitem__(self, index: Any) -> Tensor:
        return _selection(self._tensor, index)

    def __setitem__(self, index: Any, value: Any) -> None:
        replaced = _replaced(self._tensor, index, in_dtype(value, self._tensor.dtype))
        if replaced is not None:
            write(self._tensor, replaced)


def _subscripts(container: Any) -> Any:
    return _Subscripts(container) if isinstance(container, Tensor) else container


def at(container: Any) -> Any:
    """`at(x)[i]` reads or assigns `x[i]`: with PyTorch's meaning on a tensor, and as it is on all else."""
    # An object in a graph cannot hold a tensor, and the compiler drops an assignment to an item of a call's result.
    if compiling():
        raise RuntimeError("at(x)[i] cannot be compiled: use getitem(x, i), or x = with_items(x, i, value)")
    return _subscripts(container)


def stepped(container: Any) -> Any:
    """`at`, only for reading, and where a slice's step is the only trouble. It can be compiled."""
    return container if compiling() else _subscripts(container)
