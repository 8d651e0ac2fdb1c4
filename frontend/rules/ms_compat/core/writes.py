"""In-place writes that something else can see.

On MindSpore a write to a view does not reliably reach its base, and can give a wrong gradient. So
no storage is shared here: a write replaces the contents of one tensor object, and the views that
`convert` found to matter are copies, linked to their base and kept up to date by `write`.

A compiled graph writes only to Parameters. MindSpore's in-place operators compile for other tensors too, but a read
of a constant, or one through a list, then gives the old value.
"""

import inspect
import operator
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from mindspore import Parameter, Tensor, ops

from .compiling import FunctionTable, compiling, look_up
from .facts import is_mask, is_number
from .grad_state import GRAD_STATE
from .positions import put_positions, take_positions
from .registry import RULES

_OPERATOR_RULES = FunctionTable(lambda name: RULES.get(f"Tensor.__{name}__"))
_PYTHON_OPERATORS = FunctionTable(lambda name: getattr(operator, f"__{name}__"))


class _Link(NamedTuple):
    base: Tensor
    positions: np.ndarray  # of the view's elements, in the flattened base
    detached: bool


def copy_of(tensor: Tensor) -> Tensor:
    """A Parameter's own `copy` is another Parameter, which passes no gradient back. This always does."""
    if not compiling():
        return Tensor.copy(tensor)
    # In a graph, `copy` takes integers through float32.
    return ops.logical_or(tensor, tensor) if is_mask(tensor) else tensor + ops.zeros((), tensor.dtype)


def _link_of(tensor: Tensor) -> _Link | None:
    return getattr(tensor, "_compat_link", None)


def _views_of(base: Tensor) -> list[Tensor]:
    views = [reference() for reference in getattr(base, "_compat_views", ())]
    return [view for view in views if view is not None and _link_of(view) is not None]


def has_links(tensor: Tensor) -> bool:
    """Whether a write must go through `write` to be seen by all."""
    return hasattr(tensor, "_compat_link") or hasattr(tensor, "_compat_views")


def _is_strided(positions: np.ndarray) -> bool:
    """Where no strides describe the result, PyTorch's reshape makes a copy."""
    steps = (np.diff(positions, axis=axis) for axis in range(positions.ndim))
    return all(step.size == 0 or step.min() == step.max() for step in steps)


def _linked(value: Tensor, link: _Link) -> Tensor:
    view = copy_of(ops.stop_gradient(value) if link.detached else value)
    if link.positions.size and _is_strided(link.positions):
        view._compat_link = link
        link.base._compat_views = [weakref.ref(each) for each in (*_views_of(link.base), view)]
    return view


def _unlink(tensor: Tensor) -> None:
    for each in (tensor, *_views_of(tensor)):
        vars(each).pop("_compat_link", None)
    vars(tensor).pop("_compat_views", None)


def _linked_views(base: Tensor, select: Callable[[Any], Any], detached: bool) -> Any:
    result = select(base)
    root = _link_of(base) or _Link(base, np.arange(base.size).reshape(base.shape), False)
    positions = select(Tensor(np.array(root.positions)))

    def view(value: Tensor, where: Tensor) -> Tensor:
        return _linked(value, _Link(root.base, np.array(where.asnumpy()), detached or root.detached))

    return view(result, positions) if isinstance(result, Tensor) else tuple(map(view, result, positions))


def shared(base: Any, select: Callable[[Any], Any], detached: bool = False) -> Any:
    """`select(base)`, as a view (or several) that follows writes to `base` and passes on its own."""
    if not isinstance(base, Tensor):
        return select(base)
    if not compiling():
        return _linked_views(base, select, detached)
    if isinstance(base, Parameter):
        raise RuntimeError("a view that shares writes with a Parameter cannot be compiled: assign to the Parameter")
    # A graph refuses every write to such a tensor, so there is nothing to follow.
    return ops.stop_gradient(select(base)) if detached else select(base)


def _marked_as_new(value: Tensor) -> Tensor:
    value._compat_new_storage = True
    return value


def new_storage(value: Tensor) -> Tensor:
    """A value whose write is an exchange of storage: the target takes its shape, and leaves its views."""
    value = ops.stop_gradient(value)
    return value if compiling() else _marked_as_new(value)


def _broadcasts(value: Tensor, target: Tensor) -> bool:
    if value.size == target.size or value.ndim > target.ndim:
        return False
    return all([size in (1, wanted) for size, wanted in zip(value.shape[::-1], target.shape[::-1])])


def _assign(target: Tensor, value: Tensor) -> None:
    try:
        target.assign_value(value)
    except RuntimeError as error:
        # MindSpore gives these no new history, and a write through `.data` would leave the gradient wrong.
        raise RuntimeError(
            "a leaf that requires a gradient, or an argument of mindspore.grad, cannot be written in place: "
            "write to a copy of it, or under no_grad"
        ) from error


def _store(target: Tensor, value: Tensor, detached: bool) -> None:
    if isinstance(target, Parameter):
        target.set_data(copy_of(ops.stop_gradient(value)), slice_shape=value.shape != target.shape)
    elif detached:
        target.data = copy_of(ops.stop_gradient(value))
    elif value is not target:
        _assign(target, copy_of(value))


def _write_linked(target: Tensor, value: Tensor, detached: bool) -> None:
    link = _link_of(target)
    if value.shape != target.shape:
        # Only axes of one element can come and go without moving an element.
        if [size for size in value.shape if size != 1] != [size for size in target.shape if size != 1]:
            raise NotImplementedError("a tensor that shares its storage cannot change its shape in place on MindSpore")
        if link is not None:
            target._compat_link = link._replace(positions=link.positions.reshape(value.shape))
    if link is not None:
        whole = put_positions(snapshot(link.base), link.positions, value)
        _write_linked(link.base, whole, detached or link.detached)
        return
    _store(target, value, detached)
    for view in _views_of(target):
        seen = take_positions(snapshot(target), view._compat_link.positions)
        _store(view, seen, detached or view._compat_link.detached)


def _write_eagerly(target: Tensor, value: Tensor, detached: bool) -> None:
    if value.has_init:
        value = value.init_data()
    if hasattr(value, "_compat_new_storage"):
        _unlink(target)
    elif _broadcasts(value, target):
        value = ops.broadcast_to(value, target.shape)
    if value.dtype != target.dtype:
        value = value.astype(target.dtype)
    detached = detached or GRAD_STATE.guard is not None
    if has_links(target):
        _write_linked(target, value, detached)
    else:
        _store(target, value, detached)


def _write_in_graph(target: Tensor, value: Tensor) -> None:
    if not isinstance(target, Parameter):
        raise RuntimeError(
            "other code may see this in-place write, and a compiled graph can only write to a Parameter: "
            "use the new value in place of the write, or a layer without inplace=True"
        )
    if value.shape != target.shape:
        raise RuntimeError("a compiled graph cannot change a Parameter's shape")
    ops.assign(target, ops.stop_gradient(value).astype(target.dtype))


def write(target: Tensor, value: Tensor, detached: bool = False) -> Tensor:
    """Gives `target` a new value, for all who hold it or a view of it. It keeps its dtype.

    A value with fewer elements is broadcast if it can be; any other gives its shape, as `squeeze_` needs.
    With `detached`, or under `no_grad`, the gradient ignores the write, as it does one through `.data`.
    """
    if compiling():
        _write_in_graph(target, value)
    else:
        _write_eagerly(target, value, detached)
    return target


def into(value: Any, out: Any) -> Any:
    """What a function's `out` argument asks for. A tensor of another shape is resized."""
    if out is None:
        return value
    if not isinstance(out, Tensor):
        return tuple([into(value[place], out[place]) for place in range(len(out))])
    return write(out, value if value.shape == out.shape else new_storage(value))


def snapshot(tensor: Tensor) -> Tensor:
    """What to compute a new value from: the backward pass needs the old one after the write."""
    return copy_of(tensor)


def _before_write(operand: Any, target: Tensor, old: Tensor) -> Any:
    """In `x.mul_(x)` the operand, too, is the old value. A graph sees to that itself."""
    if compiling():
        return operand
    return old if operand is target else operand


def in_place(compute: Callable[..., Tensor], detached: bool = False) -> Callable[..., Tensor]:
    """The form of `compute` that writes its result to its first argument."""

    def writer(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        old = snapshot(input)
        operands = [_before_write(each, input, old) for each in args]
        return write(input, compute(old, *operands, **kwargs), detached)

    return writer


def as_asked(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """The form of `function` that writes to its first argument if it is given a true `inplace`."""

    def chooser(*args: Any, **kwargs: Any) -> Tensor:
        asked = inspect.signature(function).bind(*args, **kwargs).arguments.get("inplace")
        return (in_place(function) if asked else function)(*args, **kwargs)

    return chooser


def operator_rule(name: str) -> Any:
    """The rule for an operator on tensors, by its name in the `operator` module, or None."""
    return look_up(_OPERATOR_RULES, name)


def python_operator(name: str) -> Any:
    return look_up(_PYTHON_OPERATORS, name)


def augment(target: Any, operation: str, operand: Any, detached: bool = False) -> Any:
    """An augmented assignment, by its name in the `operator` module. A tensor is written to."""
    if isinstance(target, Tensor):
        compute = operator_rule(operation)
        if operation == "matmul":  # which PyTorch never does in place
            return compute(target, operand)
        return in_place(python_operator(operation) if compute is None else compute, detached)(target, operand)
    reflected = operator_rule("r" + operation)
    if reflected is not None and is_number(target) and isinstance(operand, Tensor):
        return reflected(operand, target)
    if not compiling():
        return python_operator("i" + operation)(target, operand)
    if isinstance(target, (int, float, str, tuple)):
        return python_operator(operation)(target, operand)
    raise RuntimeError("a compiled graph cannot change this object in place: assign the new value")
