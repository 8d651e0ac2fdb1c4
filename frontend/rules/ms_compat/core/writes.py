"""In-place writes that something else can see.

On MindSpore a write to a view does not reliably reach its base, and can give a wrong gradient. So
no storage is shared here: a write replaces the contents of one tensor object, and the views that
`convert` found to matter are copies, linked to their base and kept up to date by `write`.
"""

import operator
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

import mindspore as ms
import numpy as np
from mindspore import Parameter, Tensor, nn, ops


class _Link(NamedTuple):
    base: Tensor
    positions: np.ndarray  # of the view's elements, in the flattened base
    detached: bool


def _link_of(tensor: Tensor) -> _Link | None:
    return getattr(tensor, "_compat_link", None)


def _read(link: _Link) -> Tensor:
    flat = link.base.reshape(-1)
    value = ops.gather(flat, Tensor(link.positions.reshape(-1)), 0).reshape(link.positions.shape)
    return ops.stop_gradient(value) if link.detached else value


def _is_strided(positions: np.ndarray) -> bool:
    """Where no strides describe the result, PyTorch's reshape makes a copy."""
    steps = (np.diff(positions, axis=axis) for axis in range(positions.ndim))
    return all(step.size == 0 or step.min() == step.max() for step in steps)


def _linked(value: Tensor, link: _Link) -> Tensor:
    view = value.copy()
    if link.positions.size and _is_strided(link.positions):
        view._compat_link = link
        alive = [ref for ref in getattr(link.base, "_compat_views", ()) if ref() is not None]
        link.base._compat_views = [*alive, weakref.ref(view)]
    return view


def shared(base: Any, select: Callable[[Any], Any], detached: bool = False) -> Any:
    """`select(base)`, as a view (or several) that follows writes to `base` and passes on its own."""
    result = select(base)
    if not isinstance(base, Tensor):
        return result
    root = _link_of(base) or _Link(base, np.arange(base.size).reshape(base.shape), False)
    positions = select(Tensor(np.array(root.positions)))

    def view(value: Tensor, where: Tensor) -> Tensor:
        return _linked(value, _Link(root.base, np.array(where.asnumpy()), detached or root.detached))

    return view(result, positions) if isinstance(result, Tensor) else tuple(map(view, result, positions))


def write(target: Tensor, value: Tensor, detached: bool = False) -> Tensor:
    """Gives `target` a new value, for all who hold it or a view of it. It keeps its dtype.

    With `detached`, the gradient ignores the write, as it does one through `.data`.
    """
    if value.dtype != target.dtype:
        value = value.astype(target.dtype)
    if link := _link_of(target):
        where = Tensor(link.positions.reshape(-1, 1))
        flat = ops.tensor_scatter_update(link.base.reshape(-1), where, value.reshape(-1))
        write(link.base, flat.reshape(link.base.shape), detached or link.detached)
        return target
    if isinstance(target, Parameter):
        target.set_data(ops.stop_gradient(value).copy(), slice_shape=value.shape != target.shape)
    elif detached and target.is_floating_point() and value.shape == target.shape:
        zero = ops.where(ops.isfinite(target), target - ops.stop_gradient(target), 0.0)
        target.assign_value(ops.stop_gradient(value) + zero.astype(target.dtype))
    elif value is not target:
        target.assign_value(value.copy())
    for reference in getattr(target, "_compat_views", ()):
        if (view := reference()) is not None:
            view.assign_value(_read(view._compat_link))
    return target


def has_links(tensor: Tensor) -> bool:
    """Whether a write must go through `write` to be seen by all."""
    return hasattr(tensor, "_compat_link") or hasattr(tensor, "_compat_views")


def snapshot(tensor: Tensor) -> Tensor:
    """What to compute a new value from: the backward pass needs the old one after the write."""
    return tensor if isinstance(tensor, Parameter) else tensor.copy()


def in_place(compute: Callable[..., Tensor], detached: bool = False) -> Callable[..., Tensor]:
    """The form of `compute` that writes its result to its first argument."""

    def writer(tensor: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        return write(tensor, compute(snapshot(tensor), *args, **kwargs), detached)

    return writer


def augment(target: Any, operation: str, operand: Any) -> Any:
    """An augmented assignment, by its name in the `operator` module. A tensor is written to."""
    if not isinstance(target, Tensor):
        return getattr(operator, f"__i{operation}__")(target, operand)
    return in_place(getattr(operator, f"__{operation}__"))(target, operand)


def writing(layer: Any) -> Any:
    """Makes a layer that was built with `inplace=True` really write to its input."""
    if isinstance(layer, nn.Cell) and getattr(layer, "inplace", False):
        kind = type(layer)

        def construct(self: Any, input: ms.Tensor) -> ms.Tensor:
            return write(input, kind.construct(self, snapshot(input)))

        layer.__class__ = type(kind.__name__, (kind,), {"construct": construct})
    return layer
