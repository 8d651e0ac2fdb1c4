"""MindSpore's tape of operations, which is private API. Other files import this one only when they need it."""

import functools
import re
import sys
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor

_UNUSABLE = (
    f"ms_compat cannot use the gradient tape of MindSpore {ms.__version__}: it was written for 2.10. "
    "Install that version, or compute gradients with mindspore.value_and_grad"
)

try:
    from mindspore._c_expression import run_backward
    from mindspore.common.seed import _KERNEL_SEED as seed_counters
    from mindspore.graph.api import _no_grad
    from mindspore.graph.api import _pynative_executor as executor
except ImportError as error:
    raise RuntimeError(_UNUSABLE) from error


def is_recording() -> bool:
    return bool(executor.grad_flag())


def is_building() -> bool:
    """Whether an operation would be recorded now. In a backward pass, this is `create_graph`."""
    return is_recording() and bool(executor.enable_grad())


def start() -> None:
    """Turns recording on for this thread, and for those that start later."""
    _check_known_gradient()
    _record_in_new_threads()
    executor.set_grad_flag(True)


@functools.cache
def _record_in_new_threads() -> None:
    """Otherwise a branch of the model that ran in another thread would get no gradient, and no error."""
    profiler = threading.getprofile()

    def on_first_call(*event: Any) -> None:
        sys.setprofile(profiler)
        executor.set_grad_flag(True)

    threading.setprofile(on_first_call)


def paused() -> AbstractContextManager[None]:
    return _no_grad()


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
            (gradient,) = leaf_gradients([y], [Tensor(1.0)], leaves_under([y]), False, False)
        values = gradient.asnumpy().tolist()
    except Exception as error:
        raise RuntimeError(_UNUSABLE) from error
    if values != [5.0, 7.0]:
        raise RuntimeError(_UNUSABLE)


def is_tracked(tensor: Tensor) -> bool:
    return bool(tensor._requires_grad)


def set_tracked(leaf: Tensor, tracked: bool) -> None:
    leaf.requires_grad_(tracked)


def producer(tensor: Tensor) -> Any:
    """The node of the operation that made a tensor; None for a leaf."""
    return None if tensor._is_leaf else tensor._grad_node


def nodes_under(outputs: Sequence[Tensor], stops: Sequence[Tensor] = ()) -> Iterator[Any]:
    """The nodes that the outputs were computed by, as far back as `stops`."""
    seen = {node._unique_id() for stop in stops if (node := stop._grad_node) is not None}
    pending = [output._grad_node for output in outputs]
    while pending:
        node = pending.pop()
        if node is not None and (address := node._unique_id()) not in seen:
            seen.add(address)
            pending += [edge[0] for edge in node.next_functions]
            yield node


def _edges_since(tensor: Tensor, oldest: int) -> set[tuple[int, int]]:
    """The edges that lead from `tensor` through nodes no older than `oldest`. Nodes are numbered as they are made."""
    edges, pending = set(), [(tensor._grad_node, tensor._output_index)]
    while pending:
        node, index = pending.pop()
        if node is not None and (node._unique_id(), index) not in edges:
            edges.add((node._unique_id(), index))
            if not node.is_leaf() and node._sequence_nr() >= oldest:
                pending += node.next_functions
    return edges


class Operation:
    """One of MindSpore's own nodes, seen from a backward pass that is being recorded."""

    def __init__(self, node: Any) -> None:
        self.name, self._edges = node.name(), node.next_functions

    def begin(self) -> None:
        """Call it just before the node runs: what is recorded later belongs to its results."""
        self._oldest = self._marker()._grad_node._sequence_nr() + 1

    @staticmethod
    def _marker(shape: tuple[int, ...] = (), dtype: Any = ms.float32) -> Tensor:
        zeros = Tensor(np.zeros(shape), dtype)
        set_tracked(zeros, True)
        return -zeros

    def records_seed(self, gradient: Tensor, seed: Tensor) -> bool:
        return (seed._grad_node._unique_id(), seed._output_index) in _edges_since(gradient, self._oldest)

    def lost_operand(self, gradient: Tensor, place: int) -> Tensor | None:
        """If the gradient's history lacks a tracked operand: zeros that have the operand's shape and history."""
        node, index = self._edges[place]
        if node is None or (node._unique_id(), index) in _edges_since(gradient, self._oldest):
            return None
        zeros = self._marker(tuple(node._input_metadata[index].shape), gradient.dtype)
        zeros._grad_node._set_next_edge(0, (node, index))
        return -zeros


@contextmanager
def intercepted(outputs: Sequence[Tensor], interceptor: Callable[[Operation], Any]) -> Iterator[None]:
    """Gives each operation under the outputs an interceptor, for the backward passes inside.

    Its `before(seeds)` and `after(gradients, seeds)` return replacements for their first argument.
    """
    handles = []
    for node in nodes_under(outputs):
        if not node.is_leaf() and Custom.__name__ not in node.name():
            each = interceptor(Operation(node))
            handles += [node.register_prehook(each.before), node.register_hook(each.after)]
    try:
        yield
    finally:
        for handle in handles:
            handle.remove()


class _Catch(threading.local):
    found: "dict[Leaf, Tensor] | None" = None


_catch = _Catch()


class Leaf:
    """The end of a path on the tape.

    A node does not lead back to its tensor, but a tensor leads to its node. So a gradient waits here until its tensor
    is first asked for one, and goes straight to that owner from then on. This object is a hook of the node, which keeps
    it alive for exactly as long as the node's address is in use.
    """

    def __init__(self, node: Any) -> None:
        self.address = node._unique_id()
        self.is_parameter = not re.fullmatch(r"input_\d+", node.name())
        self.owner: Callable[[], Tensor | None] = lambda: None
        self.waiting: Tensor | None = None
        node.register_prehook(self)

    def __call__(self, seeds: tuple[Tensor | None]) -> tuple[Tensor] | None:
        if _catch.found is None:
            return None
        if seeds[0] is not None:
            _catch.found[self] = seeds[0]
        # The node must be given something to keep. The real gradient could need a Clone kernel, which the CPU lacks.
        return (Tensor(0.0),)

    def keep(self, gradient: Tensor) -> None:
        self.waiting = gradient if self.waiting is None else self.waiting + gradient
        unclaimed[self.address] = self


_leaves: "weakref.WeakValueDictionary[int, Leaf]" = weakref.WeakValueDictionary()
unclaimed: "weakref.WeakValueDictionary[int, Leaf]" = weakref.WeakValueDictionary()
_new_leaf = threading.Lock()


def _leaf(node: Any) -> Leaf:
    with _new_leaf:
        if (leaf := _leaves.get(node._unique_id())) is None:
            leaf = _leaves[node._unique_id()] = Leaf(node)
        return leaf


def leaves_under(outputs: Sequence[Tensor]) -> list[Leaf]:
    return [_leaf(node) for node in nodes_under(outputs) if node.is_leaf()]


def claim(tensor: Tensor) -> Tensor | None:
    """Makes a tensor its leaf's owner, and hands over the gradient that was waiting."""
    # In this order: asking for the node of a custom function's old result raises.
    if not tensor._is_leaf or (node := tensor._grad_node) is None:
        return None
    leaf = _leaf(node)
    leaf.owner = weakref.ref(tensor)
    unclaimed.pop(leaf.address, None)
    waiting, leaf.waiting = leaf.waiting, None
    return waiting


def leaf_gradients(
    outputs: Sequence[Tensor], seeds: Sequence[Tensor], leaves: Sequence[Leaf], keep: bool, create_graph: bool
) -> list[Any]:
    """One gradient or None for each of `leaves`, which must be all that lie under the outputs."""
    owners = [leaf.owner() for leaf in leaves]
    if owners and all(owner is not None and owner._requires_grad for owner in owners):
        return gradients(outputs, seeds, owners, keep, create_graph)
    found: dict[Leaf, Tensor] = {}
    outer, _catch.found = _catch.found, found
    try:
        run_backward(tuple(outputs), tuple(seeds), keep, create_graph, None, True, accumulate_grad=True)
    finally:
        _catch.found = outer
    return [found.get(leaf) for leaf in leaves]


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
        results = run_backward(
            tuple(outputs), tuple(seeds), keeps, create_graph, tuple(group), True, accumulate_grad=False
        )
        found.update(zip(map(id, group), results))
    return [found[id(tensor)] for tensor in inputs]


def random_state() -> tuple[dict[Any, int], Tensor]:
    """What the random functions of `ops`, and those of `mint`, will draw next. `ops` needs a global seed for it."""
    return dict(seed_counters), ms.get_rng_state().copy()


def set_random_state(state: tuple[dict[Any, int], Tensor]) -> None:
    seed_counters.clear()
    seed_counters.update(state[0])
    ms.set_rng_state(state[1])


class Custom(ms._Function):
    """One node whose two passes are Python functions. Each is given the node, then tensors only."""

    @staticmethod
    def forward(node: Any, forward: Callable[..., Any], backward: Callable[..., Any], *inputs: Tensor) -> Any:
        node.run_backward = backward
        return forward(node)

    @staticmethod
    def backward(node: Any, *seeds: Tensor) -> Any:
        return None, None, *node.run_backward(node, seeds)
