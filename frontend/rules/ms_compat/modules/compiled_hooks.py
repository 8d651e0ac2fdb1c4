"""Forward hooks in a compiled graph.

MindSpore compiles a Cell's hooks only where the Cell is called as an attribute, and silently leaves them out for the
top Cell, an item of a container or a loop's variable. It always compiles `construct`, so here that runs them.
"""

from types import MethodType
from typing import Any

from mindspore import nn

from ..core.compiling import compiling


def _after_pre_hooks(module: nn.Cell, args: Any, kwargs: Any) -> tuple[Any, Any]:
    for key, hook in module._forward_pre_hook.items():
        if key in module._forward_pre_hook_with_kwargs:
            both = hook(module, args, kwargs)
            if both is not None:
                args, kwargs = both
        else:
            given = hook(module, args)
            if given is not None:
                args = given if isinstance(given, tuple) else (given,)
    return args, kwargs


def _after_hooks(module: nn.Cell, args: Any, kwargs: Any, output: Any) -> Any:
    for key, hook in module._forward_hook.items():
        if key in module._forward_hook_with_kwargs:
            given = hook(module, args, kwargs, output)
        else:
            given = hook(module, args, output)
        if given is not None:
            output = given
    return output


def _hooked_construct(self: nn.Cell, *args: Any, **kwargs: Any) -> Any:
    if not compiling():
        return self._bare_construct(*args, **kwargs)
    inputs, keywords = _after_pre_hooks(self, args, kwargs)
    return _after_hooks(self, inputs, keywords, self._bare_construct(*inputs, **keywords))


def _same_inputs(self: nn.Cell, inputs: Any) -> Any:
    return inputs


def _same_output(self: nn.Cell, inputs: Any, output: Any) -> Any:
    return output


def compile_hooks(module: nn.Cell) -> None:
    """Makes every graph that calls the module run its hooks once. Eager calls stay MindSpore's."""
    if "_bare_construct" not in vars(module):
        vars(module).update(
            _bare_construct=module.construct,
            construct=MethodType(_hooked_construct, module),
            _jit_forward_pre_hook=MethodType(_same_inputs, module),
            _jit_forward_hook=MethodType(_same_output, module),
        )


def forward_of(module: Any) -> Any:
    """`module.forward`, which runs no hooks, in a graph too."""
    return module._bare_construct if hasattr(module, "_bare_construct") else module.construct
