"""Turning gradients off and on. This works on the tape and under `mindspore.grad`, and loads the tape only there."""

import functools
import inspect
import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import mindspore as ms
from mindspore import Parameter, Tensor, ops

from ..core.compiling import compiling
from ..core.exporting import is_exporting
from ..core.grad_state import GRAD_STATE
from ..core.registry import rule
from ..core.wrappers import wraps

_TAPE = f"{__package__}.tape"


def loaded_tape() -> Any:
    """The module `tape`, or None if nothing has needed it."""
    return sys.modules.get(_TAPE)


@functools.cache
def _probe() -> Parameter:
    return Parameter(Tensor([0.0]), "probe")


def _may_record() -> bool:
    if loaded_tape():
        return True
    # Public API has no such question. But an operation saves its operands only if it is recorded.
    saved: list[bool] = []
    with ms.saved_tensors_hooks(lambda _: saved.append(True), lambda packed: packed):
        _probe() * _probe()
    return bool(saved)


@rule("torch.is_grad_enabled", "torch.autograd.is_grad_enabled")
def is_grad_enabled() -> bool:
    return GRAD_STATE.guard is None


@rule("torch.is_inference_mode_enabled")
def is_inference_mode_enabled() -> bool:
    return GRAD_STATE.inference


def apply_grad_mode() -> None:
    """Tells MindSpore that gradients are off, if they are and it could record."""
    if GRAD_STATE.guard is not None and not GRAD_STATE.is_paused and _may_record():
        from . import tape

        GRAD_STATE.guard.enter_context(tape.paused())
        GRAD_STATE.is_paused = True


def _switch(enabled: bool, inference: bool) -> tuple[bool, bool]:
    before = is_grad_enabled(), GRAD_STATE.inference
    if enabled and GRAD_STATE.guard is not None:
        GRAD_STATE.guard.close()
        GRAD_STATE.guard, GRAD_STATE.is_paused = None, False
    elif not enabled and GRAD_STATE.guard is None:
        GRAD_STATE.guard = ExitStack()
    GRAD_STATE.inference = inference
    apply_grad_mode()
    return before


def _without_gradient(value: Any) -> Any:
    if isinstance(value, Tensor):
        return ops.stop_gradient(value)
    if isinstance(value, dict):
        return {key: _without_gradient(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_gradient(item) for item in value]
    if isinstance(value, tuple):
        return tuple([_without_gradient(item) for item in value])
    return value


def _unchanged(value: Any) -> Any:
    return value


def _require_export() -> None:
    if not is_exporting():
        raise RuntimeError(
            "under jit a block cannot turn gradients off or on: pass its results through ops.stop_gradient, "
            "or move it to a function that is decorated with no_grad"
        )


def _call_in_mode(mode: "_Mode", function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    with _Mode(mode.enabled, mode.inference):
        return function(*args, **kwargs)


def _generating(mode: "_Mode", function: Callable[..., Any]) -> Callable[..., Any]:
    def generate(*args: Any, **kwargs: Any) -> Any:
        # The caller's mode holds between the steps.
        steps = function(*args, **kwargs)
        try:
            value = _call_in_mode(mode, next, (steps,), {})
            while True:
                try:
                    reply = yield value
                except BaseException as error:
                    value = _call_in_mode(mode, steps.throw, (error,), {})
                else:
                    value = _call_in_mode(mode, steps.send, (reply,), {})
        except StopIteration as stop:
            return stop.value

    return generate


@ms.jit_class
class _Mode:
    """A context manager, and a decorator with or without parentheses."""

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        if args and callable(args[0]):
            return cls(*args[1:])(args[0])
        return super().__new__(cls)

    def __init__(self, enabled: bool, inference: bool | None = None) -> None:
        self.enabled, self.inference = enabled, inference
        self._before: list[tuple[bool, bool]] = []

    def _begin(self) -> None:
        inference = GRAD_STATE.inference if self.inference is None else self.inference
        self._before.append(_switch(self.enabled and not inference, inference))

    def _end(self) -> None:
        _switch(*self._before.pop())

    def __enter__(self) -> None:
        if compiling():
            _require_export()
        else:
            self._begin()

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if not compiling():
            self._end()

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        if inspect.isgeneratorfunction(function):
            return wraps(function)(_generating(self, function))
        # The compiler looks globals up in `__module__`, which `wraps` makes the user's.
        in_graph, finish = compiling, _unchanged if self.enabled else _without_gradient
        eagerly = functools.partial(_call_in_mode, self, function)

        def call(*args: Any, **kwargs: Any) -> Any:
            return finish(function(*args, **kwargs)) if in_graph() else eagerly(args, kwargs)

        def method(self: Any, *args: Any, **kwargs: Any) -> Any:
            return finish(function(self, *args, **kwargs)) if in_graph() else eagerly((self,) + args, kwargs)

        # It also passes a method its object only through a parameter of this name.
        is_method = inspect.isfunction(function) and function.__code__.co_varnames[:1] == ("self",)
        return wraps(function)(method if is_method else call)


@rule("torch.no_grad", "torch.autograd.no_grad", "torch.autograd.grad_mode.no_grad")
class no_grad(_Mode):
    def __init__(self, orig_func: Any = None) -> None:
        super().__init__(False)


@rule("torch.enable_grad", "torch.autograd.enable_grad", "torch.autograd.grad_mode.enable_grad")
class enable_grad(_Mode):
    def __init__(self, orig_func: Any = None) -> None:
        super().__init__(True)


@rule("torch.inference_mode", "torch.autograd.inference_mode", "torch.autograd.grad_mode.inference_mode")
class inference_mode(_Mode):
    def __init__(self, mode: Any = True) -> None:
        super().__init__(not mode, bool(mode))


class _EnteredMode(_Mode):
    """Takes effect when it is made."""

    def __init__(self, enabled: bool) -> None:
        super().__init__(enabled)
        self._begin()

    def _begin(self) -> None:
        if not self._before:
            super()._begin()

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        self._end()
        return super().__call__(function)


@rule("torch.set_grad_enabled", "torch.autograd.set_grad_enabled", "torch.autograd.grad_mode.set_grad_enabled")
def set_grad_enabled(mode: bool) -> Any:
    """Also used as a plain call."""
    if compiling():
        _require_export()
        return _Mode(bool(mode))
    return _entered_mode(mode)


def _entered_mode(mode: Any) -> _Mode:
    return _EnteredMode(bool(mode))
