"""Hooks on a module's calls, on its gradients and on its state."""

import functools
from collections.abc import Callable
from types import MethodType
from typing import Any

from mindspore import nn

from ..core.exporting import is_exporting
from ..core.registry import attribute, rule

Hook = Callable[..., Any]


def _call_without_module(hook: Hook, module: nn.Cell, *args: Any) -> Any:
    return hook(*args)


def _refuse_export(module: nn.Cell, place: str) -> None:
    hooks = (*module._forward_pre_hook.values(), *module._forward_hook.values())
    # The hooks of weight_norm and its like are not needed in a graph.
    if any(not type(hook).__module__.startswith(__package__) for hook in hooks) and is_exporting():
        raise RuntimeError(
            f"mindspore.export would leave out the hooks of a {type(module).__name__} {place}: "
            "make it an attribute of a Cell that calls it"
        )


def _check_names(module: nn.Cell) -> None:
    _refuse_export(module, "that is the top Cell")
    type(module).check_names(module)


def _cells_and_names(module: nn.Cell, cells: Any = None, name_prefix: str = "") -> Any:
    if any(hasattr(type(owner), "__getitem__") and module in owner._cells.values() for owner in cells or ()):
        _refuse_export(module, "in a container")
    return type(module).cells_and_names(module, cells, name_prefix)


def _guard_export(module: nn.Cell) -> None:
    """Before it compiles, MindSpore calls `check_names` on the top Cell alone, and `cells_and_names` on each."""
    vars(module)["check_names"] = functools.partial(_check_names, module)
    vars(module)["cells_and_names"] = functools.partial(_cells_and_names, module)


@rule("Module.register_forward_hook")
def register_forward_hook(
    module: nn.Cell, hook: Hook, *, prepend: bool = False, with_kwargs: bool = False, always_call: bool = False
) -> Any:
    _guard_export(module)
    if always_call:  # MindSpore 2.9 lacks the parameter.
        return module.register_forward_hook(hook, prepend=prepend, with_kwargs=with_kwargs, always_call=True)
    return module.register_forward_hook(hook, prepend=prepend, with_kwargs=with_kwargs)


@rule("Module.register_forward_pre_hook")
def register_forward_pre_hook(module: nn.Cell, hook: Hook, *, prepend: bool = False, with_kwargs: bool = False) -> Any:
    _guard_export(module)
    return module.register_forward_pre_hook(hook, prepend=prepend, with_kwargs=with_kwargs)


@attribute("Module._forward_hooks")
def forward_hooks(module: nn.Cell) -> dict[int, Hook]:
    return module._forward_hook


@attribute("Module._forward_pre_hooks")
def forward_pre_hooks(module: nn.Cell) -> dict[int, Hook]:
    return module._forward_pre_hook


@rule("Module.register_full_backward_hook", "Module.register_backward_hook")
def register_full_backward_hook(module: nn.Cell, hook: Hook) -> Any:
    return module.register_backward_hook(hook)


@rule("Module.register_full_backward_pre_hook")
def register_full_backward_pre_hook(module: nn.Cell, hook: Hook) -> Any:
    return module.register_backward_pre_hook(hook)


@rule("Module.register_state_dict_pre_hook")
def register_state_dict_pre_hook(module: nn.Cell, hook: Hook) -> Any:
    return module.register_state_dict_pre_hook(hook)


@rule("Module.register_state_dict_post_hook", "Module._register_state_dict_hook")
def register_state_dict_post_hook(module: nn.Cell, hook: Hook) -> Any:
    return module.register_state_dict_post_hook(hook)


@rule("Module.register_load_state_dict_pre_hook")
def register_load_state_dict_pre_hook(module: nn.Cell, hook: Hook) -> Any:
    return module.register_load_state_dict_pre_hook(hook)


@rule("Module._register_load_state_dict_pre_hook")
def register_load_hook(module: nn.Cell, hook: Hook, with_module: bool = False) -> Any:
    return module.register_load_state_dict_pre_hook(hook if with_module else MethodType(_call_without_module, hook))


@rule("Module.register_load_state_dict_post_hook")
def register_load_state_dict_post_hook(module: nn.Cell, hook: Hook) -> Any:
    return module.register_load_state_dict_post_hook(hook)
