"""Turning gradients off and on. This works on the tape and under `mindspore.grad`, and loads the tape only there."""

import functools
import inspect
import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import mindspore as ms
from mindspore import Parameter, Tensor

from ..core.grad_state import GRAD_STATE
from ..core.registry import rule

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


class _Mode:
    """A context manager, and a decorator with or without parentheses."""

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        if args and callable(args[0]):
            return cls(*args[1:])(args[0])
        return super().__new__(cls)

    def __init__(self, enabled: bool, inference: bool | None = None) -> None:
        self._enabled, self._inference = enabled, inference
        self._before: list[tuple[bool, bool]] = []

    def __enter__(self) -> None:
        inference = GRAD_STATE.inference if self._inference is None else self._inference
        self._before.append(_switch(self._enabled and not inference, inference))

    def __exit__(self, *exception: object) -> None:
        _switch(*self._before.pop())

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def in_mode(step: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
            with _Mode(self._enabled, self._inference):
                return step(*args, **kwargs)

        def call(*args: Any, **kwargs: Any) -> Any:
            return in_mode(function, *args, **kwargs)

        def generate(*args: Any, **kwargs: Any) -> Any:
            # The caller's mode holds between the steps.
            steps = function(*args, **kwargs)
            try:
                value = in_mode(next, steps)
                while True:
                    try:
                        reply = yield value
                    except BaseException as error:
                        value = in_mode(steps.throw, error)
                    else:
                        value = in_mode(steps.send, reply)
            except StopIteration as stop:
                return stop.value

        return functools.wraps(function)(generate if inspect.isgeneratorfunction(function) else call)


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


@rule("torch.set_grad_enabled", "torch.autograd.set_grad_enabled", "torch.autograd.grad_mode.set_grad_enabled")
class set_grad_enabled(_Mode):
    """Takes effect when it is made, since it is also used as a plain call."""

    def __init__(self, mode: bool) -> None:
        super().__init__(bool(mode))
        super().__enter__()

    def __enter__(self) -> None:
        if not self._before:
            super().__enter__()

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        self.__exit__()
        return super().__call__(function)
