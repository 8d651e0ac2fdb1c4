"""What code needs in order to run both eagerly and compiled, by `mindspore.jit` or for an export."""

from collections.abc import Callable
from typing import Any

import mindspore as ms
from mindspore import ops

# Sets a key apart from the attributes that the compiler probes for.
_KEY_PREFIX = "key "


class _Compiling(ops.PrimitiveWithInfer):
    """Python calls a primitive, while the compiler infers its value."""

    def __init__(self) -> None:
        super().__init__("compiling")
        self.set_const_prim(True)

    def __call__(self) -> bool:
        return False

    def __infer__(self) -> dict[str, Any]:
        return {"dtype": None, "shape": None, "value": True}


# The compiler parses both branches of `if compiling()`, but only the functions that the true one calls.
compiling = _Compiling()


@ms.jit_class
class FunctionTable:
    """Lets a graph choose a function by name, with `look_up`.

    The compiler parses every function in a dict, and loses one that `ops.constexpr` returns.
    """

    def __init__(self, find: Callable[[str], Any]) -> None:
        self._find = find

    def __getattr__(self, name: str) -> Any:
        if not name.startswith(_KEY_PREFIX):
            raise AttributeError(name)
        return self._find(name.removeprefix(_KEY_PREFIX))


def look_up(table: FunctionTable, key: str) -> Any:
    return getattr(table, _KEY_PREFIX + key)
