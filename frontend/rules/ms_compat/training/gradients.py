"""What a tensor knows of its gradient, and the backward pass that fills it in."""

import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from mindspore import Parameter, Tensor, nn, ops

from ..core.compiling import compiling
from ..core.exporting import is_exporting
from ..core.facts import is_complex, is_floating, is_parameter, is_tensor
from ..core.kinds import Alias
from ..core.registry import attribute, rule, setter
from ..core.writes import copy_of
from .grad_mode import apply_grad_mode, loaded_tape, set_grad_enabled
from .second_order import mended_if


class _Passes(threading.local):
    accumulating = False  # `backward` is running, as opposed to `autograd.grad`
    functional = False  # `mindspore.grad` is running a custom backward pass


_passes = _Passes()


class _Watch(NamedTuple):
    weights: list[Tensor]
    action: Callable[[list[Tensor]], None]


_watches: "weakref.WeakKeyDictionary[Any, _Watch]" = weakref.WeakKeyDictionary()
_reached: set[int] = set()


def after_backward(owner: Any, weights: list[Tensor], action: Callable[[list[Tensor]], None]) -> None:
    """Calls `action(weights)` once, after the next backward pass that reaches one of them."""
    for weight in weights:
        _claim(weight)
    _watches[owner] = _Watch(weights, action)


def _run_watches() -> None:
    for owner, watch in list(_watches.items()):
        if not _reached.isdisjoint(map(id, watch.weights)):
            del _watches[owner]
            watch.action(watch.weights)


@contextmanager
def during_pass(**facts: bool) -> Iterator[None]:
    before = {name: getattr(_passes, name) for name in facts}
    vars(_passes).update(facts)
    try:
        yield
    finally:
        vars(_passes).update(before)


def record_gradients() -> None:
    """Starts the tape that `backward` needs. Call it before the forward pass, and before its thread starts."""
    from . import tape

    tape.start()
    apply_grad_mode()


@attribute("Tensor.requires_grad")
def requires_grad(input: Tensor) -> bool:
    if is_parameter(input):
        return input.requires_grad
    if compiling():
        # A graph is compiled before it is known whether it will be differentiated.
        return is_floating(input) and not ops.isconstant(input) and not is_exporting()
    return _is_tracked(input)


def _is_tracked(tensor: Tensor) -> bool:
    from . import tape

    return tape.is_tracked(tensor)


@setter("Tensor.requires_grad")
def set_requires_grad(input: Tensor, value: bool) -> None:
    if is_parameter(input):
        input.requires_grad = value
    else:
        requires_grad_(input, value)


@rule("Tensor.requires_grad_")
def requires_grad_(input: Tensor, requires_grad: bool = True) -> Alias:
    if requires_grad and not (is_floating(input) or is_complex(input)):
        raise RuntimeError(f"a tensor of {input.dtype} cannot have a gradient")
    if isinstance(input, Parameter):
        input.requires_grad = bool(requires_grad)
    elif not compiling():  # a graph is differentiated by whatever its caller names
        _track(input, bool(requires_grad))
    return input


def _track(tensor: Tensor, tracked: bool) -> None:
    from . import tape

    if tape.producer(tensor) is None:
        tape.set_tracked(tensor, tracked)
    elif not tracked:
        raise RuntimeError("requires_grad can be turned off only on a leaf: use detach()")


@attribute("Tensor.grad", "Tensor._grad")
def grad_of(input: Tensor) -> Tensor | None:
    if (tape := loaded_tape()) and tape.unclaimed:
        _claim(input)
    return input.__dict__.get("_compat_grad")


def _claim(tensor: Tensor) -> None:
    if (tape := loaded_tape()) and (waiting := tape.claim(tensor)) is not None:
        has_history = tape.is_tracked(waiting)
        with set_grad_enabled(has_history):
            _accumulate(tensor, waiting, has_history)


@setter("Tensor.grad", "Tensor._grad")
def set_grad(input: Tensor, value: Tensor | None) -> None:
    if value is not None and (value.shape, value.dtype) != (input.shape, input.dtype):
        raise RuntimeError(f"a gradient of {value.dtype}{value.shape} does not fit {input.dtype}{input.shape}")
    _claim(input)
    input._compat_grad = value


@attribute("Tensor.grad_fn")
def grad_fn(input: Tensor) -> Any:
    from . import tape

    return tape.producer(input)


@attribute("Tensor.is_leaf")
def is_leaf(input: Tensor) -> bool:
    if is_parameter(input):
        return True
    return grad_fn(input) is None


def _accumulate(tensor: Tensor, gradient: Tensor, create_graph: bool = False) -> None:
    if _watches:
        _reached.add(id(tensor))
    if gradient.dtype != tensor.dtype:
        gradient = gradient.astype(tensor.dtype)
    held = grad_of(tensor)
    if held is None:
        # Two inputs of a sum are handed one and the same gradient object.
        tensor._compat_grad = copy_of(gradient) if create_graph else ops.stop_gradient(gradient)
    elif create_graph or _is_tracked(held):
        tensor._compat_grad = held + gradient
    else:
        held.assign_value(held + gradient)


@rule("Tensor.register_hook")
def register_hook(input: Tensor, hook: Callable[[Tensor], Tensor | None]) -> Any:
    # MindSpore would make any tensor that is given a hook a leaf that wants a gradient.
    if requires_grad(input):
        return input.register_hook(lambda gradient: _hooked(hook, gradient))
    from . import tape

    if tape.is_recording():
        raise RuntimeError("a hook needs a tensor that requires a gradient")
    return _UnusedHook()


class _UnusedHook:
    """With nothing recording, no backward pass can reach the tensor."""

    def remove(self) -> None:
        return None


def _hooked(hook: Callable[[Tensor], Tensor | None], gradient: Tensor) -> Tensor:
    result = hook(gradient)
    return gradient if result is None else result


@rule("Tensor.retain_grad")
def retain_grad(input: Tensor) -> None:
    if is_leaf(input) or hasattr(input, "_compat_retains"):
        return
    input._compat_retains = True
    reference = weakref.ref(input)

    def keep(gradient: Tensor) -> None:
        if _passes.accumulating and (tensor := reference()) is not None:
            _accumulate(tensor, gradient)

    register_hook(input, keep)


def listed_tensors(tensors: Any) -> list[Any]:
    return [tensors] if is_tensor(tensors) else list(tensors)


def _seeds(outputs: Sequence[Tensor], given: Any) -> list[Tensor]:
    """Checks that a backward pass can start from the outputs, and gives the gradients that it starts with."""
    from . import tape

    seeds = []
    for output, seed in zip(outputs, [None] * len(outputs) if given is None else listed_tensors(given), strict=True):
        if not tape.is_tracked(output):
            if tape.is_recording():
                raise RuntimeError("this tensor does not require grad, so no backward pass can start from it")
            raise RuntimeError(
                "the forward pass was not recorded: call ms_compat.record_gradients() before it and its "
                "thread start, and again after any call of mindspore.grad or value_and_grad"
            )
        if seed is None and output.size != 1:
            raise RuntimeError(f"an output of shape {output.shape} is no scalar, so it needs an explicit gradient")
        if seed is not None and seed.shape != output.shape:
            raise RuntimeError(f"a gradient of shape {seed.shape} does not fit an output of shape {output.shape}")
        seeds.append(Tensor(np.ones(output.shape), output.dtype) if seed is None else seed.astype(output.dtype))
    return seeds


def _differentiate(
    outputs: list[Tensor], seeds: list[Tensor], inputs: list[Tensor], retain_graph: bool | None, create_graph: bool
) -> list[Any]:
    from . import tape

    if not all(map(tape.is_tracked, inputs)):
        raise RuntimeError("a tensor to differentiate by does not require grad")
    with set_grad_enabled(create_graph), mended_if(create_graph, outputs):
        return tape.gradients(outputs, seeds, inputs, _keeps(retain_graph, create_graph), bool(create_graph))


def _keeps(retain_graph: bool | None, create_graph: bool) -> bool:
    return bool(create_graph if retain_graph is None else retain_graph)


def _refuse_under_mindspore_grad(reaches_parameters: bool) -> None:
    if _passes.functional and reaches_parameters:
        raise RuntimeError("mindspore.grad cannot see gradients that a custom Function accumulates: use backward()")


def _fill_all(outputs: list[Tensor], seeds: list[Tensor], keep: bool, create_graph: bool) -> None:
    from . import tape

    leaves = tape.leaves_under(outputs)
    _refuse_under_mindspore_grad(any(leaf.is_parameter for leaf in leaves))
    with mended_if(create_graph, outputs):
        found = tape.leaf_gradients(outputs, seeds, leaves, keep, create_graph)
    # Asked before any operator runs, since each question waits for those that are queued.
    owners = [leaf.owner() for leaf in leaves]
    frozen = [owner is not None and not tape.is_tracked(owner) for owner in owners]
    for leaf, owner, is_frozen, gradient in zip(leaves, owners, frozen, found):
        if gradient is None or is_frozen:
            continue
        if owner is None:
            leaf.keep(gradient if create_graph else ops.stop_gradient(gradient))
        else:
            _accumulate(owner, gradient, create_graph)


def _fill(outputs: list[Tensor], seeds: list[Tensor], inputs: Any, keep: bool, create_graph: bool) -> None:
    targets = list({id(tensor): tensor for tensor in listed_tensors(inputs)}.values())
    _refuse_under_mindspore_grad(any(map(is_parameter, targets)))
    for target, gradient in zip(targets, _differentiate(outputs, seeds, targets, keep, create_graph)):
        if gradient is not None and not hasattr(target, "_compat_retains"):
            _accumulate(target, gradient, create_graph)


@rule("torch.autograd.backward")
def autograd_backward(
    tensors: Any,
    grad_tensors: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    grad_variables: Any = None,
    inputs: Any = None,
) -> None:
    outputs, keep = listed_tensors(tensors), _keeps(retain_graph, create_graph)
    seeds = _seeds(outputs, grad_variables if grad_tensors is None else grad_tensors)
    if is_outermost := not _passes.accumulating:
        _reached.clear()
    with during_pass(accumulating=True), set_grad_enabled(create_graph):
        if inputs is None:
            _fill_all(outputs, seeds, keep, bool(create_graph))
        else:
            _fill(outputs, seeds, inputs, keep, bool(create_graph))
    if is_outermost:
        _run_watches()


@rule("Tensor.backward")
def backward(
    input: Tensor,
    gradient: Tensor | None = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    inputs: Any = None,
) -> None:
    autograd_backward(input, gradient, retain_graph, create_graph, inputs=inputs)


@rule("torch.autograd.grad")
def autograd_grad(
    outputs: Any,
    inputs: Any,
    grad_outputs: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,
    allow_unused: bool | None = None,
    *,
    materialize_grads: bool = False,
) -> tuple[Tensor, ...]:
    outputs, inputs = listed_tensors(outputs), listed_tensors(inputs)
    with during_pass(accumulating=False):
        found = _differentiate(outputs, _seeds(outputs, grad_outputs), inputs, retain_graph, create_graph)
    if materialize_grads:
        return tuple(ops.zeros_like(x) if gradient is None else gradient for x, gradient in zip(inputs, found))
    if not allow_unused and any(gradient is None for gradient in found):
        raise RuntimeError("the outputs do not depend on one of the inputs: pass allow_unused=True if that is meant")
    return tuple(found)


def in_batches(items: list[Any]) -> list[list[Any]]:
    """Storing a tensor waits for all queued operators. So many are computed, and then stored; all would take memory."""
    return [items[start : start + 32] for start in range(0, len(items), 32)]


def clear_gradients(tensors: Iterable[Tensor], set_to_none: bool) -> None:
    for tensor in tensors:
        if grad_of(tensor) is not None:
            tensor._compat_grad = None if set_to_none else ops.zeros_like(tensor)


@rule("Module.zero_grad")
def zero_grad(module: nn.Cell, set_to_none: bool = True) -> None:
    clear_gradients(module.get_parameters(), set_to_none)
