"""Modules that hold other modules."""

import operator
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from mindspore import nn

from ..core.facts import has_plain_keys, is_dict, is_list, perhaps, rare
from ..core.registry import native, rule
from .module import Module
from .slots import ChildSlots, module_table


class _ModuleSequence(Module):
    """What Sequential and ModuleList have in common."""

    def _key(self, index: Any) -> str:
        return list(self._cells)[operator.index(index)]

    def _renumber(self, modules: Iterable[nn.Cell | None]) -> None:
        ChildSlots(self).replace({str(index): module for index, module in enumerate(modules)})

    def _holding(self, entries: Iterable[tuple[str, nn.Cell]], empty: Any) -> Any:
        """Fills a second container without renaming the Parameters, whose owner is still this one."""
        empty._cells.update(entries)
        return empty

    def __getslice__(self, index: slice) -> Any:
        raise NotImplementedError

    def __getitem__(self, index: Any) -> nn.Cell:
        if isinstance(index, slice):
            return self.__getslice__(index)
        return list(self._cells.values())[index]

    def __setitem__(self, index: Any, module: nn.Cell) -> None:
        ChildSlots(self)[self._key(index)] = module

    def __delitem__(self, index: Any) -> None:
        modules = list(self)
        del modules[index]
        self._renumber(modules)

    def __len__(self) -> int:
        return len(self._cells)

    def __bool__(self) -> bool:
        return len(self._cells) > 0

    def __iter__(self) -> Iterator[nn.Cell]:
        return iter(self._cells.values())

    def __iadd__(self, modules: Iterable[nn.Cell]) -> nn.Cell:
        return self.extend(modules)

    def append(self, module: nn.Cell) -> nn.Cell:
        ChildSlots(self)[str(len(self._cells))] = module
        return self

    def extend(self, modules: Iterable[nn.Cell]) -> nn.Cell:
        for module in list(modules):
            ChildSlots(self)[str(len(self._cells))] = module
        return self

    def insert(self, index: int, module: nn.Cell) -> nn.Cell:
        modules = list(self)
        modules.insert(index, module)
        self._renumber(modules)
        return self

    def pop(self, key: Any) -> nn.Cell:
        module = self[key]
        del self[key]
        return module


@rule("torch.nn.Sequential")
class Sequential(_ModuleSequence):
    def __init__(self, *args: Any) -> None:
        super().__init__()
        is_named = len(args) == 1 and isinstance(args[0], (OrderedDict, ChildSlots))
        for name, module in args[0].items() if is_named else enumerate(args):
            ChildSlots(self).add(str(name), module)

    @native(keeps="__getitem__ __setitem__ __iter__ __len__ append")
    def native_layer(*args: Any) -> nn.Cell | None:
        # MindSpore refuses many of the names that PyTorch takes.
        if rare(len(args) == 1 and is_dict(args[0]) and not has_plain_keys(args[0])):
            return None
        return nn.SequentialCell(*args)

    def construct(self, input: Any) -> Any:
        for module in self._cells.values():
            input = module(input)
        return input

    def __getslice__(self, index: slice) -> "Sequential":
        entries = list(self._cells.items())[index]
        if type(self).__init__ is Sequential.__init__:
            return self._holding(entries, type(self)())
        return type(self)(OrderedDict(entries))

    def __add__(self, other: Iterable[nn.Cell]) -> "Sequential":
        return Sequential(*self, *other)

    def __mul__(self, count: int) -> "Sequential":
        if count <= 0:
            raise ValueError(f"a Sequential cannot be repeated {count} times")
        return Sequential(*list(self) * count)

    __rmul__ = __mul__

    def __imul__(self, count: int) -> nn.Cell:
        return self.extend(list(self * count)[len(self) :])


@rule("torch.nn.ModuleList")
class ModuleList(_ModuleSequence, nn.CellList):
    """Also a CellList, which is what the graph compiler can index and loop over."""

    def __init__(self, modules: Iterable[nn.Cell | None] | None = None) -> None:
        super().__init__()
        if modules is not None:
            _ModuleSequence.extend(self, modules)
        if type(self).construct is not ModuleList.construct:
            # With this mark the compiler makes a list of it, which cannot be called.
            self.__dict__.pop("__cell_as_list__", None)

    @native(keeps="__getitem__ __setitem__ __iter__ __len__ __iadd__ append extend insert")
    def native_layer(modules: Any = None) -> nn.Cell | None:
        if modules is None:
            return nn.CellList()
        if rare(None in modules):
            return None
        if perhaps(not is_list(modules)):
            return nn.CellList(list(modules))
        return nn.CellList(modules)

    def __getslice__(self, index: slice) -> "ModuleList":
        modules = list(self)[index]
        if type(self).__init__ is ModuleList.__init__:
            return self._holding(((str(place), module) for place, module in enumerate(modules)), type(self)())
        return type(self)(modules)

    def __add__(self, other: Iterable[nn.Cell]) -> "ModuleList":
        return ModuleList([*self, *other])


@rule("torch.nn.ModuleDict")
class ModuleDict(Module):
    def __init__(self, modules: Any = None) -> None:
        super().__init__()
        if modules is not None:
            self.update(modules)

    def _table(self) -> Mapping[str, nn.Cell]:
        """Cell's own table, which the graph compiler can read, unless a key may have gained an underscore."""
        for name in self._cells.keys():
            if name[-1] == "_":
                return module_table(self)
        return self._cells

    def __getitem__(self, key: str) -> nn.Cell:
        if isinstance(key, int):  # how the graph compiler loops over the keys
            return list(self.keys())[key]
        return self._table()[key]

    def __setitem__(self, key: str, module: nn.Cell | None) -> None:
        ChildSlots(self).add(key, module)

    def __delitem__(self, key: str) -> None:
        del ChildSlots(self)[key]

    def __len__(self) -> int:
        return len(self._cells)

    def __bool__(self) -> bool:
        return len(self._cells) > 0

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __contains__(self, key: str) -> bool:
        return key in self._table()

    def clear(self) -> None:
        ChildSlots(self).clear()

    def pop(self, key: str) -> nn.Cell:
        return ChildSlots(self).pop(key)

    def keys(self) -> Iterable[str]:
        return self._table().keys()

    def items(self) -> Iterable[tuple[str, nn.Cell]]:
        return self._table().items()

    def values(self) -> Iterable[nn.Cell]:
        return self._cells.values()

    def update(self, modules: Any) -> None:
        for key, module in modules.items() if isinstance(modules, (Mapping, ModuleDict)) else modules:
            self[key] = module
