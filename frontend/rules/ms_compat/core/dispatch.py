"""Uses whose meaning depends on a type or a name that is only known when the code runs."""

from typing import Any

from mindspore import Tensor, nn

from .registry import ATTRIBUTES, CONSTANTS, RULES, SETTERS, UPDATES
from .unconverted import Unconverted
from .writes import in_place


def _callable_for(name: str) -> Any:
    if name in RULES:
        return RULES[name]
    if name in UPDATES:
        return in_place(UPDATES[name])
    if name.endswith("_") and name[:-1] in RULES:
        return in_place(RULES[name[:-1]])
    return None


def _is_frameworks(kind: type) -> bool:
    return kind.__module__.partition(".")[0] in ("mindspore", "abc")


def _api_name(receiver: Any, name: str) -> str:
    """`Tensor.name` or `Module.name`; empty where the receiver's own attribute is the one meant."""
    if isinstance(receiver, Tensor):
        return f"Tensor.{name}"
    if not isinstance(receiver, nn.Cell):
        return ""
    owner = next((kind for kind in type(receiver).__mro__ if name in vars(kind)), None)
    is_own = not _is_frameworks(owner) if owner else hasattr(receiver, name)
    return "" if is_own else f"Module.{name}"


def _own_name(receiver: Any, name: str) -> str:
    """An attribute whose name Cell reserves has gained an underscore."""
    if not isinstance(receiver, nn.Cell):
        return name
    if name == "forward":
        return "construct"
    return f"{name}_" if hasattr(receiver, f"{name}_") and hasattr(nn.Cell(), name) else name


def call_method(receiver: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
    """Calls a method: with PyTorch's meaning on a tensor or a module, and as it is on all else."""
    if found := _callable_for(_api_name(receiver, name)):
        return found(receiver, *args, **kwargs)
    if isinstance(receiver, Tensor):
        return Unconverted(f"Tensor.{name}")()
    return getattr(receiver, _own_name(receiver, name))(*args, **kwargs)


def get_attribute(receiver: Any, name: str, *default: Any) -> Any:
    """`getattr`, with PyTorch's meaning on a tensor or a module."""
    api = _api_name(receiver, name)
    if api in ATTRIBUTES:
        return ATTRIBUTES[api](receiver)
    if _callable_for(api):
        return lambda *args, **kwargs: call_method(receiver, name, *args, **kwargs)
    return getattr(receiver, _own_name(receiver, name), *default)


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


class Namespace:
    """Finds rules by name, for code that treats one of PyTorch's modules as a value."""

    def __init__(self, path: str) -> None:
        self._path = path

    def __getattr__(self, name: str) -> Any:
        api = f"{object.__getattribute__(self, '_path')}.{name}"
        if api in CONSTANTS:
            return CONSTANTS[api]()
        if found := _callable_for(api):
            return found
        if any(known.startswith(f"{api}.") for known in (*RULES, *UPDATES, *CONSTANTS)):
            return Namespace(api)
        raise AttributeError(f"{api} has no conversion to MindSpore")

    def __dir__(self) -> list[str]:
        split = (api.rpartition(".") for api in (*RULES, *UPDATES, *CONSTANTS))
        return sorted({name for path, _, name in split if path == self._path})

    @property
    def __dict__(self) -> dict[str, Any]:  # type: ignore[override]
        return {name: getattr(self, name) for name in self.__dir__()}
