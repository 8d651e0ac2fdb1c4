"""Decorators whose wrappers stay in a compiled graph."""

import functools
import inspect
from collections.abc import Callable
from typing import Any


def wraps(wrapped: Callable[..., Any]) -> Callable[[Any], Any]:
    """`functools.wraps` without `__wrapped__`, which MindSpore's compiler would follow past the wrapper."""

    def decorate(wrapper: Any) -> Any:
        del functools.update_wrapper(wrapper, wrapped).__wrapped__
        if inspect.isfunction(wrapped):
            wrapper.__signature__ = inspect.signature(wrapped)
        return wrapper

    return decorate
