"""MindSpore's tape of operations, which is private API. Other files import this one only when they need it."""

import functools
import gc
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import mindspore as ms
from mindspore import Parameter, Tensor

_UNUSABLE = (
    f"ms_compat cannot use the gradient tape of MindSpore {ms.__version__}: it was written for 2.10. "
    "Install that version, or compute gradients with mindspore.value_and_grad"
)

try:
    from mindspore._c_expression import run_backward
    from mindspore.graph.api import _pynative_executor as executor
except ImportError as error:
    raise RuntimeError(_UNUSABLE) from error

_Key = tuple[int, str]

# A leaf's node does not lead back to its tensor. An address can be used again, so the key has the node's name too.
_owners: dict[_Key, "weakref.ref[Tensor]"] = {}


def _key(node: Any) -> _Key:
    return node._unique_id(), node.name()


def is_recording() -> bool:
    return bool(executor.grad_flag())


def is_building() -> bool:
    """Whether an operation would be recorded now. In a backward pass, this is `create_graph`."""
    return is_recording() and bool(executor.enable_grad())


def start() -> None:
    """Turns recording on for this thread."""
    _check_known_gradient()
    executor.set_grad_flag(True)


@contextmanager
def recording() -> Iterator[None]:
    """Records for a while, even where MindSpore has stopped."""
    flag, enabled = executor.grad_flag(), executor.enable_grad()
    executor.set_grad_flag(True)
    executor.set_enable_grad(True)
    try:
        yield
    finally:
        executor.set_grad_flag(flag)
        executor.set_enable_grad(enabled)


@functools.cache
def _check_known_gradient() -> None:
    try:
        with recording():
            x = Tensor([2.0, 3.0])
            set_tracked(x, True)
            y = (x * x + x).sum()
            (gradient,) = gradients([y], [Tensor(1.0)], leaves_under([y]), False, False)
        values = gradient.asnumpy().tolist()
    except Exception as error:
        raise RuntimeError(_UNUSABLE) from error
    if values != [5.0, 7.0]:
        raise RuntimeError(_UNUSABLE)


def is_tracked(tensor: Tensor) -> bool:
    return bool(tensor._requires_grad)


def set_tracked(leaf: Tensor, tracked: bool) -> None:
    leaf.requires_grad_(tracked)
    if tracked and is_recording():
        _owners[_key(leaf._grad_node)] = weakref.ref(leaf)


def producer(tensor: Tensor) -> Any:
    """The node of the operation that made a tensor; None for a leaf."""
    return None if tensor._is_leaf else tensor._grad_node


def _leaf_keys(outputs: Sequence[Tensor]) -> list[_Key]:
    keys, seen, pending = [], set(), [output._grad_node for output in outputs]
    while pending:
        node = pending.pop()
        if node is None or (address := node._unique_id()) in seen:
            continue
        seen.add(address)
        if node.is_leaf():
            keys.append(_key(node))
        else:
            pending += [edge[0] for edge in node.next_functions]
    return keys


def _is_known(key: _Key) -> bool:
    """A dead entry counts: that leaf was a temporary, and searching for it would be in vain."""
    if key not in _owners:
        return False
    owner = _owners[key]()
    return owner is None or (owner._grad_node is not None and _key(owner._grad_node) == key)


def _search_heap(wanted: set[_Key]) -> None:
    """Nothing else lists all tensors. A new input is among the young objects; the rest are searched once per model."""
    for key in wanted:
        _owners.pop(key, None)
    # Parameters first: any question to the result of an operator that has failed waits for ever.
    for kind, is_whole in ((Parameter, False), (Parameter, True), (Tensor, False), (Tensor, True)):
        if wanted <= _owners.keys():
            return
        if is_whole:
            gc.unfreeze()  # frozen objects are not listed
        _enter_owners(gc.get_objects() if is_whole else gc.get_objects(0) + gc.get_objects(1), kind, wanted)


def _enter_owners(objects: list[Any], kind: type, wanted: set[_Key]) -> None:
    for found in objects:
        # Leaves first: asking for the node of a custom function's old result raises.
        if kind not in type(found).__mro__ or not found._is_leaf or found._grad_node is None:
            continue
        key = _key(found._grad_node)
        if isinstance(found, Parameter):
            _owners[key] = weakref.ref(found, lambda _, key=key: _owners.pop(key, None))  # type: ignore[misc]
        elif key in wanted:
            _owners.setdefault(key, weakref.ref(found))


def leaves_under(outputs: Sequence[Tensor]) -> list[Tensor]:
    """The living leaves that the outputs were computed from, and that want a gradient."""
    keys = _leaf_keys(outputs)
    if unknown := {key for key in keys if not _is_known(key)}:
        _search_heap(unknown)
    owners = [_owners[key]() for key in keys if key in _owners]
    return [owner for owner in owners if owner is not None and owner._requires_grad]


def gradients(
    outputs: Sequence[Tensor], seeds: Sequence[Tensor], inputs: Sequence[Tensor], keep: bool, create_graph: bool
) -> list[Any]:
    """One gradient for each input, or None where the outputs do not depend on it."""
    # MindSpore stops at an input that is no leaf, and loses what lies behind it. So each of those gets its own pass.
    passes = [[tensor] for tensor in inputs if not tensor._is_leaf]
    if leaves := [tensor for tensor in inputs if tensor._is_leaf]:
        passes.append(leaves)
    found: dict[int, Any] = {}
    for group in passes:
        keeps = keep or group is not passes[-1]
        # MindSpore's own accumulation needs a Clone kernel, which the CPU lacks.
        results = run_backward(
            tuple(outputs), tuple(seeds), keeps, create_graph, tuple(group), True, accumulate_grad=False
        )
        found.update(zip(map(id, group), results))
    for key in [key for key, owner in list(_owners.items()) if owner() is None]:
        _owners.pop(key, None)
    return [found[id(tensor)] for tensor in inputs]


class Custom(ms._Function):
    """One node whose two passes are Python functions. Each is given the node, then tensors only."""

    @staticmethod
    def forward(node: Any, forward: Callable[..., Any], backward: Callable[..., Any], *inputs: Tensor) -> Any:
        node.run_backward = backward
        return forward(node)

    @staticmethod
    def backward(node: Any, *seeds: Tensor) -> Any:
        return None, None, *node.run_backward(node, seeds)
