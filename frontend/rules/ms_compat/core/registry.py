"""The decorators that say which PyTorch API a definition stands for.

`convert` reads these marks from the source. When the code runs they fill the tables below, which
serve the look-ups that cannot be done beforehand, such as `getattr(nn, name)`.
"""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

Definition = TypeVar("Definition", bound=Callable[..., Any])


class Mark(Protocol):
    def __call__(self, definition: Definition, /) -> Definition: ...


RULES: dict[str, Any] = {}
UPDATES: dict[str, Any] = {}
CONSTANTS: dict[str, Any] = {}
ATTRIBUTES: dict[str, Any] = {}
SETTERS: dict[str, Any] = {}


def _mark(table: dict[str, Any], names: tuple[str, ...]) -> Mark:
    def enter(definition: Definition) -> Definition:
        for name in names:
            if table.setdefault(name, definition) is not definition:
                raise ValueError(f"{name} has two rules")
        return definition

    return enter


def rule(*names: str) -> Mark:
    """A function, method or class. A method takes its receiver as the first argument."""
    return _mark(RULES, names)


def update(*names: str) -> Mark:
    """An in-place API. The definition returns the first argument's new value and writes nothing."""
    return _mark(UPDATES, names)


def constant(*names: str) -> Mark:
    """What a name means when it is not called. The definition takes no arguments."""
    return _mark(CONSTANTS, names)


def attribute(*names: str) -> Mark:
    """Reading an attribute of a tensor or a module."""
    return _mark(ATTRIBUTES, names)


def setter(*names: str) -> Mark:
    """Assigning to an attribute of a tensor or a module."""
    return _mark(SETTERS, names)


def native(
    keeps: str = "", renames: str = "", passes: str = "", has_cells: bool = False, needs_batch: bool = False
) -> Callable[[Callable[..., Any]], Any]:
    """Inside a layer's class: how to build MindSpore's own layer in its place.

    `keeps` lists the attributes that mean the same on both layers, and `renames` those that have another name there,
    as `weight=gamma`. `passes` lists the keywords whose integers go to MindSpore's class as they are, if that refuses
    all of PyTorch's others. `has_cells` says that MindSpore's layer holds Cells of its own, which a walk would meet.
    `needs_batch` says that it refuses a sequence with no batch axis, which models often give.
    """
    return staticmethod
