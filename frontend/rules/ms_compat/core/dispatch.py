"""Uses whose meaning depends on a type or a name that is only known when the code runs."""

import functools
from collections.abc import Mapping
from typing import Any

from mindspore import Tensor, nn, ops

from .compiling import FunctionTable, compiling, look_up
from .facts import is_reserved
from .registry import ATTRIBUTES, RULES, SETTERS, UPDATES
from .unconverted import Unconverted
from .writes import in_place, operator_rule, python_operator


@functools.cache
def callable_for(api: str) -> Any:
    """What a call of this name runs, or None."""
    if api in RULES:
        return RULES[api]
    if api in UPDATES:
        return in_place(UPDATES[api])
    if api.endswith("_") and api[:-1] in RULES and not api.startswith("Module."):
        return in_place(RULES[api[:-1]])
    return None


_CALLABLES = FunctionTable(callable_for)
_READERS = FunctionTable(ATTRIBUTES.get)
_WRITERS = FunctionTable(SETTERS.get)
_is_reserved = ops.constexpr(is_reserved)


@ops.constexpr
def _has_rule(api: str) -> bool:
    return api in RULES or api in UPDATES or api in ATTRIBUTES or api in SETTERS


@ops.constexpr
def _defining_package(kind: type, name: str) -> str:
    """Where a class gets an attribute from; empty if it has none."""
    return next((each.__module__.partition(".")[0] for each in kind.__mro__ if name in vars(each)), "")


def _is_on_instance(cell: nn.Cell, name: str) -> bool:
    return name in vars(cell)


def _is_own(cell: nn.Cell, name: str) -> bool:
    """Whether the attribute comes from converted code or from ms_compat, and not from MindSpore."""
    package = _defining_package(cell.__class__, name)
    if package == "":
        return not _is_reserved(name) and hasattr(cell, name)
    return package not in ("mindspore", "abc") or (not compiling() and _is_on_instance(cell, name))


def _api_name(receiver: Any, name: str) -> str:
    """`Tensor.name` or `Module.name`; empty where the receiver's own attribute is the one meant."""
    if isinstance(receiver, Tensor):
        return "Tensor." + name
    if not isinstance(receiver, nn.Cell):
        return ""
    api = "Module." + name
    return api if _has_rule(api) and not _is_own(receiver, name) else ""


def _own_name(receiver: Any, name: str) -> str:
    """An attribute whose name Cell reserves has gained an underscore."""
    if not isinstance(receiver, nn.Cell):
        return name
    if name == "forward":
        return "construct"
    return name + "_" if _is_reserved(name) and hasattr(receiver, name + "_") else name


@ops.constexpr
def _refuse(api: str) -> Any:
    return Unconverted(api)()


# The underscores leave `name=` to the method. The compiler does not know positional-only parameters.
def call_method(_receiver: Any, _name: str, *args: Any, **kwargs: Any) -> Any:
    """Calls a method: with PyTorch's meaning on a tensor or a module, and as it is on all else."""
    api = _api_name(_receiver, _name)
    found = look_up(_CALLABLES, api)
    if found is not None:
        return found(_receiver, *args, **kwargs)
    if isinstance(_receiver, Tensor):
        return _refuse(api)
    return getattr(_receiver, _own_name(_receiver, _name))(*args, **kwargs)


def operate(name: str, *operands: Any) -> Any:
    """An operator, by its name in the `operator` module: with PyTorch's meaning if an operand is a tensor."""
    for operand in operands:
        if isinstance(operand, Tensor):
            return operator_rule(name)(*operands)
    return python_operator(name)(*operands)


def formattable(value: Any) -> Any:
    """MindSpore's tensors refuse a format such as `.3f`, which PyTorch applies to their one number."""
    return value.item() if isinstance(value, Tensor) and value.ndim == 0 else value


def formattables(values: Any) -> Any:
    """The same, for what `format(*values)` or `format(**values)` unpacks."""
    if isinstance(values, Mapping):
        return {key: formattable(value) for key, value in values.items()}
    return map(formattable, values)


def _attribute(receiver: Any, name: str) -> Any:
    api = _api_name(receiver, name)
    reader = look_up(_READERS, api)
    if reader is not None:
        return reader(receiver)
    found = look_up(_CALLABLES, api)
    return getattr(receiver, _own_name(receiver, name)) if found is None else functools.partial(found, receiver)


def _can_read(receiver: Any, name: str) -> bool:
    """For a graph, which cannot try."""
    api = _api_name(receiver, name)
    return _has_rule(api) or look_up(_CALLABLES, api) is not None or hasattr(receiver, _own_name(receiver, name))


def _attribute_or(receiver: Any, name: str, default: Any) -> Any:
    try:
        return _attribute(receiver, name)
    except AttributeError:
        return default


def get_attribute(receiver: Any, name: str, *default: Any) -> Any:
    """`getattr`, with PyTorch's meaning on a tensor or a module."""
    if len(default) == 0:
        return _attribute(receiver, name)
    if compiling():
        return _attribute(receiver, name) if _can_read(receiver, name) else default[0]
    return _attribute_or(receiver, name, default[0])


def _is_readable(receiver: Any, name: str) -> bool:
    missing = object()
    return _attribute_or(receiver, name, missing) is not missing


def has_attribute(receiver: Any, name: str) -> bool:
    """`hasattr`, with PyTorch's meaning on a tensor or a module."""
    return _can_read(receiver, name) if compiling() else _is_readable(receiver, name)


def set_attribute(receiver: Any, name: str, value: Any) -> None:
    """`setattr`, with PyTorch's meaning on a tensor or a module."""
    writer = look_up(_WRITERS, _api_name(receiver, name))
    if writer is not None:
        writer(receiver, value)
    elif compiling():
        raise RuntimeError("a compiled graph cannot set an attribute by name")
    else:
        setattr(receiver, _own_name(receiver, name), value)
