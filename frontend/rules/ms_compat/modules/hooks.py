"""Hooks on a module's calls, on its gradients and on its state."""

from collections.abc import Callable
from types import MethodType
from typing import Any

from mindspore import nn

from ..core.registry import attribute, rule
from .compiled_hooks import compile_hooks

Hook = Callable[..., Any]


def _call_without_module(hook: Hook, module: nn.Cell, *args: Any) -> Any:
    return hook(*args)


@rule("Module.register_forward_hook")
def register_forward_hook(
    module: nn.Cell, hook: Hook, *, prepend: bool = False, with_kwargs: bool = False, always_call: bool = False
) -> Any:
    compile_hooks(module)
    if always_call:  # MindSpore 2.9 lacks the parameter.
        return module.register_forward_hook(hook, prepend=prepend, with_kwargs=with_kwargs, always_call=True)
    return module.register_forward_hook(hook, prepend=prepend, with_kwargs=with_kwargs)


@rule("Module.register_forward_pre_hook")
def register_forward_pre_hook(module: nn.Cell, hook: Hook, *, prepend: bool = False, with_kwargs: bool = False) -> Any:
    compile_hooks(module)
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
