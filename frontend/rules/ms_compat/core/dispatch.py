"""Uses whose meaning depends on a type or a name that is only known when the code runs."""

import functools
import operator
from collections.abc import Mapping
from typing import Any

from mindspore import Tensor, nn

from .facts import cell_attributes
from .registry import ATTRIBUTES, RULES, SETTERS, UPDATES
from .unconverted import Unconverted
from .writes import in_place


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


def _is_frameworks(kind: type) -> bool:
    return kind.__module__.partition(".")[0] in ("mindspore", "abc")


def _is_own(cell: nn.Cell, name: str) -> bool:
    """Whether the attribute comes from converted code or from ms_compat, and not from MindSpore."""
    for kind in type(cell).__mro__:
        if name in vars(kind):
            return not _is_frameworks(kind) or name in vars(cell)
    return name not in cell_attributes() and hasattr(cell, name)


def _api_name(receiver: Any, name: str) -> str:
    """`Tensor.name` or `Module.name`; empty where the receiver's own attribute is the one meant."""
    if isinstance(receiver, Tensor):
        return f"Tensor.{name}"
    if not isinstance(receiver, nn.Cell):
        return ""
    api = f"Module.{name}"
    has_rule = api in RULES or api in UPDATES or api in ATTRIBUTES or api in SETTERS
    return api if has_rule and not _is_own(receiver, name) else ""


def _own_name(receiver: Any, name: str) -> str:
    """An attribute whose name Cell reserves has gained an underscore."""
    if not isinstance(receiver, nn.Cell):
        return name
    if name == "forward":
        return "construct"
    return f"{name}_" if name in cell_attributes() and hasattr(receiver, f"{name}_") else name


def call_method(receiver: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
    """Calls a method: with PyTorch's meaning on a tensor or a module, and as it is on all else."""
    found = callable_for(_api_name(receiver, name))
    if found is not None:
        return found(receiver, *args, **kwargs)
    if isinstance(receiver, Tensor):
        return Unconverted(f"Tensor.{name}")()
    return getattr(receiver, _own_name(receiver, name))(*args, **kwargs)


def operate(name: str, *operands: Any) -> Any:
    """An operator, by its name in the `operator` module: with PyTorch's meaning if an operand is a tensor."""
    if any([isinstance(operand, Tensor) for operand in operands]):
        return RULES[f"Tensor.__{name}__"](*operands)
    return getattr(operator, f"__{name}__")(*operands)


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
    if api in ATTRIBUTES:
        return ATTRIBUTES[api](receiver)
    found = callable_for(api)
    return getattr(receiver, _own_name(receiver, name)) if found is None else functools.partial(found, receiver)


def get_attribute(receiver: Any, name: str, *default: Any) -> Any:
    """`getattr`, with PyTorch's meaning on a tensor or a module."""
    if not default:
        return _attribute(receiver, name)
    try:
        return _attribute(receiver, name)
    except AttributeError:
        return default[0]


def has_attribute(receiver: Any, name: str) -> bool:
    """`hasattr`, with PyTorch's meaning on a tensor or a module."""
    missing = object()
    return get_attribute(receiver, name, missing) is not missing


def set_attribute(receiver: Any, name: str, value: Any) -> None:
    """`setattr`, with PyTorch's meaning on a tensor or a module."""
    api = _api_name(receiver, name)
    if api in SETTERS:
        SETTERS[api](receiver, value)
    else:
        setattr(receiver, _own_name(receiver, name), value)
