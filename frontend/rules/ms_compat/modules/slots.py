"""The children, parameters and buffers of any one Cell, as live mappings under PyTorch's names.

Cell has no public way to list empty or repeated entries, or to replace a buffer, so this reads its tables.
"""

import functools
from collections import OrderedDict
from collections.abc import Iterator, MutableMapping
from typing import Any

from mindspore import Parameter, Tensor, nn, ops

from ..core.compiling import compiling
from ..core.facts import cell_attributes
from ..core.registry import attribute, setter

_WEIGHT_NAMES = {"gamma": "weight", "beta": "bias", "embedding_table": "weight", "w": "weight"}
_STATISTIC_NAMES = {"moving_mean": "running_mean", "moving_variance": "running_var"}
_SHARED_WITH_PYTORCH = {"training", "apply", "to", "buffers", "state_dict"}


@functools.cache
def _reserved() -> frozenset[str]:
    return cell_attributes() - _SHARED_WITH_PYTORCH


def stored_name(name: str) -> str:
    """The attribute that holds what PyTorch calls `name`."""
    return f"{name}_" if name in _reserved() else name


def public_name(name: str) -> str:
    return name[:-1] if name.endswith("_") and name[:-1] in _reserved() else name


def is_builtin_layer(cell: nn.Cell) -> bool:
    """One of MindSpore's own layers, whose inner Cells have no counterpart in PyTorch."""
    module = type(cell).__module__
    return module.startswith("mindspore.nn.") and module not in ("mindspore.nn.cell", "mindspore.nn.layer.container")


def name_weights(cell: nn.Cell, prefix: str, recurse: bool = True) -> None:
    """Names Parameters by their paths, and notes the path for those added later: MindSpore refuses equal names."""
    seen = set()

    def visit(owner: nn.Cell, path: str) -> None:
        seen.add(id(owner))
        owner.__dict__["_weight_prefix"] = path
        for name, weight in owner._params.items():
            if weight is not None and id(weight) not in seen:
                seen.add(id(weight))
                weight.name = path + name
        for name, child in owner._cells.items():
            if recurse and child is not None and id(child) not in seen:
                visit(child, f"{path}{name}.")

    visit(cell, prefix)


def release_slot(cell: nn.Cell, name: str, but: Any = None) -> bool:
    """Takes an attribute out of every table except `but`, and says whether it was in one."""
    tables = (cell._params, cell._cells, cell._buffers, cell.__dict__, cell.__dict__.get("_loose_parameters", {}))
    holders = [table for table in tables if table is not but and name in table]
    for table in holders:
        del table[name]
    if but is not cell._buffers:
        cell._non_persistent_buffers_set.discard(name)
    return bool(holders)


def _recurrent_order(name: str) -> tuple[int, bool, bool, bool]:
    layer = name.removesuffix("_reverse").rpartition("_l")[2]
    return int(layer), name.endswith("_reverse"), name.startswith("bias"), "_hh" in name


def _builtin_weights(layer: nn.Cell) -> dict[str, Parameter]:
    weights = {path.rpartition(".")[2]: weight for path, weight in layer.parameters_and_names()}
    if "weight_ih_l0" in weights:
        return {name: weights[name] for name in sorted(weights, key=_recurrent_order)}
    return weights


class _Slots(MutableMapping[str, Any]):
    def __init__(self, cell: nn.Cell) -> None:
        self._cell = cell

    def _entries(self) -> dict[str, Any]:
        raise NotImplementedError

    def _store(self, name: str, value: Any) -> None:
        raise NotImplementedError

    def _writable(self, name: str) -> str:
        if is_builtin_layer(self._cell) and not (name in self._cell._params and name in ("weight", "bias")):
            raise NotImplementedError(f"'{name}' cannot be changed on MindSpore's {type(self._cell).__name__}")
        return stored_name(name)

    def _changed(self) -> None:
        if isinstance(self._cell, nn.SequentialCell):
            self._cell.__dict__["cell_list"] = list(self._cell._cells.values())

    def add(self, name: str, value: Any) -> None:
        """An assignment that refuses a name which is malformed, or in use for something else."""
        if not isinstance(name, str):
            raise TypeError(f"a name must be a string, not {type(name).__name__}")
        if not name or "." in name:
            raise KeyError(f"a name cannot be empty or hold a dot: '{name}'")
        if hasattr(self._cell, stored_name(name)) and public_name(name) not in self:
            raise KeyError(f"attribute '{name}' already exists")
        self[name] = value

    def __getitem__(self, name: str) -> Any:
        return self._entries()[name]

    def __setitem__(self, name: str, value: Any) -> None:
        self._store(self._writable(name), value)
        self._changed()

    def __delitem__(self, name: str) -> None:
        if name not in self:
            raise KeyError(name)
        release_slot(self._cell, self._writable(name))
        self._changed()

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries())

    def __reversed__(self) -> Iterator[str]:
        return reversed(self._entries())

    def __len__(self) -> int:
        return len(self._entries())

    def __repr__(self) -> str:
        return repr(self._entries())

    def items(self) -> Any:
        return self._entries().items()

    def values(self) -> Any:
        return self._entries().values()

    def copy(self) -> OrderedDict[str, Any]:
        return OrderedDict(self._entries())

    def popitem(self, last: bool = True) -> tuple[str, Any]:
        name = self.copy().popitem(last)[0]
        return name, self.pop(name)

    def replace(self, entries: Any) -> None:
        entries = dict(entries)
        for name in list(self):
            del self[name]
        self.update(entries)


class ChildSlots(_Slots):
    def _entries(self) -> dict[str, Any]:
        if is_builtin_layer(self._cell):
            return {}
        return {public_name(name): child for name, child in self._cell._cells.items()}

    def _store(self, name: str, value: Any) -> None:
        if value is not None and not isinstance(value, nn.Cell):
            raise TypeError(f"{type(value).__name__} is not a module")
        release_slot(self._cell, name, but=self._cell._cells)
        self._cell._cells[name] = value
        if value is not None:
            name_weights(value, f"{self._cell.__dict__.get('_weight_prefix', '')}{name}.")


class ParameterSlots(_Slots):
    """Cell's table can only hold Parameters, so an entry that is None or a plain tensor is kept beside it."""

    def _entries(self) -> dict[str, Any]:
        cell = self._cell
        if is_builtin_layer(cell):
            weights = _builtin_weights(cell).items()
            return {_WEIGHT_NAMES.get(name, name): weight for name, weight in weights if name not in _STATISTIC_NAMES}
        loose = {name: cell.__dict__[name] for name in cell.__dict__.get("_loose_parameters", ()) if name in vars(cell)}
        return {public_name(name): weight for name, weight in {**cell._params, **loose}.items()}

    def _store(self, name: str, value: Any) -> None:
        cell = self._cell
        if isinstance(value, Parameter):
            release_slot(cell, name, but=cell._params)
            unnamed = value.name
            cell.insert_param_to_cell(name, value)
            if value.name != unnamed:
                value.name = cell.__dict__.get("_weight_prefix", "") + name
        else:
            release_slot(cell, name)
            cell.__dict__[name] = value
            cell.__dict__.setdefault("_loose_parameters", {})[name] = None


class BufferSlots(_Slots):
    def _entries(self) -> dict[str, Any]:
        if is_builtin_layer(self._cell):
            weights = _builtin_weights(self._cell)
            return {public: weights[name] for name, public in _STATISTIC_NAMES.items() if name in weights}
        return {public_name(name): buffer for name, buffer in self._cell._buffers.items()}

    def _store(self, name: str, value: Any) -> None:
        if value is not None and not isinstance(value, Tensor):
            raise TypeError(f"'{public_name(name)}' is a buffer: it takes a Tensor or None")
        release_slot(self._cell, name, but=self._cell._buffers)
        self._cell._buffers[name] = value

    def persistent(self) -> dict[str, Any]:
        hidden = self._cell._non_persistent_buffers_set
        return {name: buffer for name, buffer in self.items() if stored_name(name) not in hidden}


@ops.constexpr
def _constant_public_name(name: str) -> str:
    return public_name(name)


def _children_in_graph(module: Any) -> Any:
    """A copy of the table. The compiler has made a tuple of a list of modules."""
    if isinstance(module, (tuple, list)):
        return {str(place): child for place, child in enumerate(module)}
    return {_constant_public_name(name): child for name, child in module._cells.items()}


@attribute("Module._modules")
def module_table(module: nn.Cell) -> MutableMapping[str, nn.Cell]:
    return _children_in_graph(module) if compiling() else ChildSlots(module)


@attribute("Module._parameters")
def parameter_table(module: nn.Cell) -> MutableMapping[str, Parameter]:
    return ParameterSlots(module)


@attribute("Module._buffers")
def buffer_table(module: nn.Cell) -> MutableMapping[str, Tensor]:
    return BufferSlots(module)


@setter("Module._modules")
def set_module_table(module: nn.Cell, value: Any) -> None:
    ChildSlots(module).replace(value)


@setter("Module._parameters")
def set_parameter_table(module: nn.Cell, value: Any) -> None:
    ParameterSlots(module).replace(value)


@setter("Module._buffers")
def set_buffer_table(module: nn.Cell, value: Any) -> None:
    BufferSlots(module).replace(value)
