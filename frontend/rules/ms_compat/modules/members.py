"""Walking a tree of modules and adding to it. These work on any Cell."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from mindspore import Parameter, Tensor, nn, ops

from ..core.compiling import compiling
from ..core.facts import (
    has_odd_text,
    is_bool,
    is_in_forward,
    is_plain_module,
    is_reserved,
    is_result_iterated,
    is_sequential,
    may_have_history,
    perhaps,
    rare,
    reads,
)
from ..core.registry import constant, rule
from .slots import BufferSlots, ChildSlots, ParameterSlots, module_table, stored_name


def _joined(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


@rule("Module.named_children")
def named_children(module: nn.Cell) -> Iterator[tuple[str, nn.Cell]]:
    return _compiled_named_children(module) if compiling() else _named_children(module)


def _named_children(module: nn.Cell) -> Iterator[tuple[str, nn.Cell]]:
    seen = set()
    for name, child in ChildSlots(module).items():
        if child is not None and id(child) not in seen:
            seen.add(id(child))
            yield name, child


@rule("Module.children")
def children(module: nn.Cell) -> Iterator[nn.Cell]:
    if is_result_iterated(module) and not is_in_forward(module):
        return module.cells()
    return _compiled_children(module) if compiling() else _children(module)


def _children(module: nn.Cell) -> Iterator[nn.Cell]:
    return (child for _, child in named_children(module))


def _is_among(cell: nn.Cell, others: list[nn.Cell]) -> bool:
    """A graph compares Cells with `==`, and not with `is` or `in`."""
    for other in others:
        if other == cell:
            return True
    return False


def _compiled_children(module: nn.Cell) -> Any:
    found: list[nn.Cell] = []
    # The compiler has made a tuple of a CellList.
    for child in module if isinstance(module, tuple) else module._cells.values():
        if child is not None and not _is_among(child, found):
            found.append(child)
    return found


def _compiled_named_children(module: nn.Cell) -> Any:
    found: list[tuple[str, nn.Cell]] = []
    for name, child in module_table(module).items():
        if child is not None and not _is_among(child, [pair[1] for pair in found]):
            found.append((name, child))
    return found


@rule("Module.named_modules")
def named_modules(
    module: nn.Cell, memo: set[nn.Cell] | None = None, prefix: str = "", remove_duplicate: bool = True
) -> Iterator[tuple[str, nn.Cell]]:
    memo = set() if memo is None else memo
    if module in memo:
        return
    if remove_duplicate:
        memo.add(module)
    yield prefix, module
    slots = ChildSlots(module)
    for name, child in slots.items():
        if child is not None:
            yield from named_modules(child, memo, _joined(prefix, name), remove_duplicate)


@rule("Module.modules")
def modules(module: nn.Cell) -> Iterator[nn.Cell]:
    for _, descendant in named_modules(module):
        yield descendant


def _named_tensors(
    module: nn.Cell, slots: Callable[[nn.Cell], Mapping[str, Any]], prefix: str, recurse: bool, remove_duplicate: bool
) -> Iterator[tuple[str, Any]]:
    seen = {}  # holds the tensors, so that no id is used again
    for path, owner in named_modules(module, None, prefix, remove_duplicate) if recurse else [(prefix, module)]:
        for name, tensor in slots(owner).items():
            if tensor is not None and not (remove_duplicate and id(tensor) in seen):
                seen[id(tensor)] = tensor
                yield _joined(path, name), tensor


@rule("Module.named_parameters")
def named_parameters(
    module: nn.Cell, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
) -> Iterator[tuple[str, Parameter]]:
    yield from _named_tensors(module, ParameterSlots, prefix, recurse, remove_duplicate)


@rule("Module.parameters")
def parameters(module: nn.Cell, recurse: bool = True) -> Iterator[Parameter]:
    for _, weight in named_parameters(module, recurse=recurse):
        yield weight


@rule("Module.named_buffers")
def named_buffers(
    module: nn.Cell, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
) -> Iterator[tuple[str, Tensor]]:
    yield from _named_tensors(module, BufferSlots, prefix, recurse, remove_duplicate)


@rule("Module.buffers")
def buffers(module: nn.Cell, recurse: bool = True) -> Iterator[Tensor]:
    for _, buffer in named_buffers(module, recurse=recurse):
        yield buffer


@rule("Module.get_submodule")
def get_submodule(module: nn.Cell, target: str) -> nn.Cell:
    for name in target.split(".") if target else ():
        module = getattr(module, stored_name(name))
        if not isinstance(module, nn.Cell):
            raise AttributeError(f"'{name}' is not a module")
    return module


@rule("Module.set_submodule")
def set_submodule(root: nn.Cell, target: str, module: nn.Cell, strict: bool = False) -> None:
    path, _, name = target.rpartition(".")
    if strict:
        get_submodule(root, target)
    ChildSlots(get_submodule(root, path)).add(name, module)


def _tensor_at(module: nn.Cell, slots: Callable[[nn.Cell], Mapping[str, Any]], target: str) -> Any:
    path, _, name = target.rpartition(".")
    table = slots(get_submodule(module, path))
    if name not in table:
        raise AttributeError(f"{type(module).__name__} has no such tensor: '{target}'")
    return table[name]


@rule("Module.get_parameter")
def get_parameter(module: nn.Cell, target: str) -> Parameter:
    return _tensor_at(module, ParameterSlots, target)


@rule("Module.get_buffer")
def get_buffer(module: nn.Cell, target: str) -> Tensor:
    return _tensor_at(module, BufferSlots, target)


@rule("Module.add_module", "Module.register_module")
def add_module(parent: nn.Cell, name: str, module: nn.Cell | None) -> None:
    if is_sequential(parent):
        # A Sequential that gains a child by name is always that of ms_compat, which runs such a child.
        return parent.insert_child_to_cell(name, module)
    if is_plain_module(parent) and not has_odd_text(name) and not rare(is_reserved(name) or module is None):
        setattr(parent, name, module)
    else:
        ChildSlots(parent).add(name, module)


@rule("Module.register_parameter")
def register_parameter(module: nn.Cell, name: str, param: Parameter | None) -> None:
    if is_plain_module(module) and not rare(is_reserved(name)) and not reads("_parameters"):
        setattr(module, name, param)
    elif param is not None and not isinstance(param, Parameter):
        raise TypeError(f"'{name}' takes a Parameter or None, not {type(param).__name__}")
    else:
        ParameterSlots(module).add(name, param)


@rule("Module.register_buffer")
def register_buffer(module: nn.Cell, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
    if rare(is_reserved(name)):
        name = stored_name(name)
    return module.register_buffer(name, tensor, persistent)


@rule("torch.nn.Parameter", "torch.nn.parameter.Parameter")
def parameter(data: Tensor | None = None, requires_grad: bool = True) -> Parameter:
    if rare(data is None):
        data = Tensor(np.zeros(0, np.float32))
    if may_have_history(data):
        # MindSpore's Parameter would pass its gradient on to what it was made from.
        data = ops.stop_gradient(data)
    if perhaps(not is_bool(requires_grad)):
        requires_grad = bool(requires_grad)
    return Parameter(data, requires_grad=requires_grad)


@constant("torch.nn.Parameter", "torch.nn.parameter.Parameter")
def parameter_class() -> type:
    return Parameter


@rule("torch.nn.Buffer", "torch.nn.parameter.Buffer")
def Buffer(data: Tensor | None = None, *, persistent: bool = True) -> Tensor:
    """A tensor that becomes a buffer of the module that it is assigned to."""
    buffer = Tensor(np.zeros(0, np.float32)) if data is None else ops.stop_gradient(data).copy()
    # A plain Cell registers any tensor that has been a buffer before, always as a persistent one.
    nn.Cell().register_buffer("buffer", buffer)
    buffer._compat_persistent = persistent
    return buffer
