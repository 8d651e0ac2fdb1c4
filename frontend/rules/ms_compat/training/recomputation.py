"""Activation checkpointing: what a function saves for the backward pass is dropped, and computed again there."""

import warnings
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, ops

from ..core.compiling import compiling
from ..core.facts import is_floating, is_tensor
from ..core.registry import rule
from ..tensors.seeds import initial_seed
from .compilers import NoEffect
from .grad_mode import enable_grad, is_grad_enabled, loaded_tape, no_grad
from .gradients import requires_grad, requires_grad_


@rule("torch.nn.parallel.distributed._find_tensors")
def find_tensors(value: Any) -> list[Tensor]:
    if is_tensor(value):
        return [value]
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, (tuple, list)) else ()
    return [tensor for part in parts for tensor in find_tensors(part)]


def _fingerprint(result: Any) -> list[Tensor]:
    with no_grad():
        return [each.float().abs().sum() for each in find_tensors(result) if is_floating(each) and each.size]


def _ensure_seed() -> None:
    """Without a global seed, MindSpore's draws cannot be repeated."""
    if ms.get_seed() is None:
        numpy_state = np.random.get_state()  # which seeding would replace
        initial_seed()
        np.random.set_state(numpy_state)


class _Segment:
    """One checkpointed call. The tape holds it through the hooks, so it must not hold its results in turn."""

    def __init__(self, call: Callable[[], Any], second_context: Any, replays: bool) -> None:
        self.call, self.second_context, self.replays = call, second_context, replays
        self.tape = loaded_tape()
        self.count = 0
        self.kept: list[Tensor] = []
        self.recomputed: dict[int, Tensor] | None = None

    def run(self, inputs: list[Tensor]) -> Any:
        _ensure_seed()
        self.random_state = self.tape.random_state()
        with ms.saved_tensors_hooks(self._pack, self._unpack):
            result = self.call()
        self.fingerprint = _fingerprint(result)
        # nn.Dropout's random state is inside its kernel, out of reach.
        if not any(node.name().startswith("Dropout") for node in self.tape.nodes_under(find_tensors(result), inputs)):
            self.kept = []
        return result

    def _pack(self, tensor: Tensor) -> int:
        self.kept.append(tensor.data)
        self.count += 1
        return self.count - 1

    def _unpack(self, place: int) -> Tensor:
        if self.recomputed is None or place not in self.recomputed:
            self.recomputed = dict(enumerate(self._run_again()))
        return self.recomputed.pop(place)

    def _run_again(self) -> list[Tensor]:
        """It runs even if its tensors were kept, for its side effects."""
        saved: list[Tensor] = []
        now = self.tape.random_state()
        self.tape.set_random_state(self.random_state)
        try:
            with enable_grad(), self.tape.recording(), self.second_context:
                with ms.saved_tensors_hooks(lambda tensor: saved.append(tensor.data), lambda packed: packed):
                    result = self.call()
        finally:
            self.tape.set_random_state(now)
        if self.kept:
            return self.kept
        if len(saved) != self.count:
            raise RuntimeError("a checkpointed function ran other operations in the backward pass than at first")
        first, second = ([each.item() for each in sums] for sums in (self.fingerprint, _fingerprint(result)))
        if self.replays and not np.allclose(first, second, 1e-5, 0, equal_nan=True):
            raise RuntimeError(
                "a checkpointed function gave another result in the backward pass, so its gradients would be wrong: "
                "move nn.Dropout and changes of state out of it, or accept that with preserve_rng_state=False"
            )
        return saved


@rule("torch.utils.checkpoint.checkpoint")
def checkpoint(
    function: Callable[..., Any],
    *args: Any,
    use_reentrant: bool | None = None,
    context_fn: Callable[[], tuple[Any, Any]] | None = None,
    preserve_rng_state: bool = True,
    determinism_check: str = "default",
    debug: bool = False,
    early_stop: bool = True,
    **kwargs: Any,
) -> Any:
    if compiling() or not _is_recording():
        return function(*args, **kwargs)
    return _checkpointed(function, args, kwargs, use_reentrant, context_fn, preserve_rng_state)


def _is_recording() -> bool:
    return is_grad_enabled() and loaded_tape() is not None and loaded_tape().is_recording()


def _checkpointed(
    function: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    use_reentrant: bool | None,
    context_fn: Callable[[], tuple[Any, Any]] | None,
    preserve_rng_state: bool,
) -> Any:
    if use_reentrant is not False and not any([is_tensor(arg) and requires_grad(arg) for arg in args]):
        warnings.warn("no input of a reentrant checkpoint requires a gradient, so its weights get none", stacklevel=3)
        with no_grad():
            return function(*args, **kwargs)
    first, second = context_fn() if context_fn else (nullcontext(), nullcontext())
    with first:
        return _Segment(lambda: function(*args, **kwargs), second, preserve_rng_state).run(find_tensors((args, kwargs)))


def _in_turn(functions: list[Callable[..., Any]], input: Any) -> Any:
    for function in functions:
        input = function(input)
    return input


@rule("torch.utils.checkpoint.checkpoint_sequential")
def checkpoint_sequential(
    functions: Iterable[Callable[..., Any]],
    segments: int,
    input: Tensor,
    use_reentrant: bool | None = None,
    preserve_rng_state: bool = True,
) -> Tensor:
    steps = [function for function in functions]
    size = len(steps) // segments
    # The last segment's backward pass follows at once, so nothing would be gained there.
    last = size * (segments - 1)
    for start in range(0, last, size):
        part = steps[start : start + size]
        input = checkpoint(_in_turn, part, input, use_reentrant=use_reentrant, preserve_rng_state=preserve_rng_state)
    return _in_turn(steps[last:], input)


@rule("torch.autograd.graph.saved_tensors_hooks")
def saved_tensors_hooks(pack_hook: Callable[[Tensor], Any], unpack_hook: Callable[[Any], Tensor]) -> Any:
    return ms.saved_tensors_hooks(pack_hook, unpack_hook)


@rule("torch.autograd.graph.save_on_cpu")
def save_on_cpu(pin_memory: bool = False, device_type: str = "cuda") -> NoEffect:
    return NoEffect()


@rule("torch.utils.checkpoint.detach_variable")
def detach_variable(inputs: tuple[Any, ...]) -> tuple[Tensor, ...]:
    return tuple(requires_grad_(ops.stop_gradient(x), requires_grad(x)) if is_tensor(x) else x for x in inputs)


@rule("torch.utils.checkpoint.check_backward_validity")
def check_backward_validity(inputs: Iterable[Any]) -> None:
    """PyTorch's only warns."""
    return None


@rule("torch.autograd._is_checkpoint_valid")
def is_checkpoint_valid() -> bool:
    return True


@rule("torch.utils.checkpoint.get_device_states")
def get_device_states(*args: Any) -> tuple[list[int], list[Tensor]]:
    """Lists CUDA devices only."""
    return [], []


@rule("torch.utils.checkpoint.set_device_states")
def set_device_states(devices: Iterable[int], states: Iterable[Tensor], *, device_type: str | None = None) -> None:
    if list(devices):
        raise RuntimeError("there is no CUDA device whose random state could be set")
