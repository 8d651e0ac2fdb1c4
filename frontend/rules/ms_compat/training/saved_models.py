"""A whole model as data: the names of its classes, and their attributes.

Building one again imports nothing, and calls no code of the class or of the file.
"""

import functools
import sys
from collections.abc import Callable
from typing import Any

from mindspore import nn

from ..core.facts import cell_attributes
from ..core.registry import RULES
from ..modules.members import register_buffer
from ..modules.slots import BufferSlots, ChildSlots, ParameterSlots

_HOOK_TABLES = ("_forward_hook", "_forward_pre_hook", "_backward_hook", "_backward_pre_hook")
_OWN_ATTRIBUTES = ("_weight_prefix", "_loose_parameters", "_bare_construct")


@functools.cache
def _layers() -> dict[str, Any]:
    """A file has PyTorch's names for these, so it does not depend on how ms_compat is laid out."""
    return {api: kind for api, kind in RULES.items() if isinstance(kind, type) and issubclass(kind, nn.Cell)}


@functools.cache
def _functions() -> dict[str, Any]:
    """The functions that a layer may hold, as its activation. All only compute."""
    others = ("torch.relu", "torch.sigmoid", "torch.tanh")
    return {api: rule for api, rule in RULES.items() if api.startswith("torch.nn.functional.") or api in others}


def function_name(function: Any) -> str | None:
    return next((api for api, rule in _functions().items() if rule is function), None)


def function_named(name: str) -> Callable[..., Any]:
    return _functions()[name]


def _class_named(name: str) -> Any:
    if name in _layers():
        return _layers()[name]
    module, _, path = name.partition(":")
    found: Any = sys.modules.get(module)
    for part in path.split("."):
        found = getattr(found, "__dict__", {}).get(part)
    is_model = isinstance(found, type) and issubclass(found, nn.Cell)
    # MindSpore's own layers hold operators, which are not data.
    return found if is_model and not found.__module__.startswith("mindspore.") else None


def parts_of(model: nn.Cell, where: str) -> tuple[str, dict[str, Any]]:
    """The name of a model's class, and all that it holds."""
    kind = type(model)
    name = next((api for api, layer in _layers().items() if layer is kind), f"{kind.__module__}:{kind.__qualname__}")
    if _class_named(name) is not kind or any(getattr(model, table) for table in _HOOK_TABLES):
        raise TypeError(
            f"cannot save the {kind.__name__} at '{where}' whole: it is a layer of MindSpore's own, has hooks, or "
            "has a class that cannot be found by name. Save the model's state_dict()"
        )
    parameters, buffers = ParameterSlots(model), BufferSlots(model)
    held = {key: value for key, value in vars(model).items() if key not in cell_attributes() and key not in parameters}
    return name, {
        "training": model.training,
        "attributes": {key: value for key, value in held.items() if key not in _OWN_ATTRIBUTES},
        "parameters": dict(parameters),
        "buffers": dict(buffers),
        "transient": [key for key in buffers if key not in buffers.persistent()],
        "children": dict(ChildSlots(model)),
    }


def empty_model(name: str) -> nn.Cell:
    kind = _class_named(name)
    if kind is None:
        raise ValueError(f"it holds a {name}, and no such model class has been imported. Import it before loading")
    model = nn.Cell.__new__(kind)
    nn.Cell.__init__(model)
    return model


def fill_model(model: nn.Cell, parts: dict[str, Any]) -> None:
    vars(model).update({key: value for key, value in parts["attributes"].items() if key not in cell_attributes()})
    vars(model)["training"] = bool(parts["training"])
    ParameterSlots(model).update(parts["parameters"])
    for key, buffer in parts["buffers"].items():
        register_buffer(model, key, buffer, persistent=key not in parts["transient"])
    ChildSlots(model).update(parts["children"])
