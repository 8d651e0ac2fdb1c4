"""A call in a form that can be changed, and its text as a case."""

import dataclasses
import math
from collections.abc import Callable, Iterator
from typing import Any

from ..cases import LIBRARIES

ROOTS = {"F": "torch.nn.functional", "nn": "torch.nn", "torch": "torch", **LIBRARIES}
CASTS = {
    "float32": "float", "float64": "double", "float16": "half", "int64": "long", "int32": "int", "uint8": "byte",
    "bool": "bool", "complex64": "cfloat",
}  # fmt: skip
WHOLE = ("int64", "int32", "uint8", "bool")


@dataclasses.dataclass
class Rule:
    name: str
    owner: str  # the package of ms_compat that defines it
    apis: list[str]
    positional: list[str]
    defaults: dict[str, Any]  # of the optional parameters; None unless a plain value


class Code(str):
    """An argument that is written as it is, such as a dtype."""


@dataclasses.dataclass
class Operand:
    """A tensor argument."""

    shape: list[int]
    dtype: str = "float32"
    maker: str = "rand"
    high: int = 0  # of `ints`
    exact: Any = None  # the values, where they matter: lengths, offsets, indices
    is_transposed: bool = False

    def __str__(self) -> str:
        if self.exact is not None:
            made, dtype = f"torch.tensor({self.exact})", "int64"
        else:
            sizes = self.shape[::-1] if self.is_transposed else self.shape
            made = f"{self.maker}({', '.join(map(str, [self.high] * (self.maker == 'ints') + sizes))})"
            dtype = "int64" if self.maker in ("ints", "signed") else "float32"
            if self.is_transposed and len(sizes) > 1:
                made += f".permute({', '.join(map(str, reversed(range(len(sizes)))))})"
        if self.dtype == "complex64" and dtype == "float32":
            return f"torch.complex({made}, {made})"
        return made if dtype == self.dtype else f"{made}.{CASTS[self.dtype]}()"


@dataclasses.dataclass
class Call:
    api: str  # a rule's name, or the text of an operator with `{}` for each operand
    args: list[Any]
    kwargs: dict[str, Any] = dataclasses.field(default_factory=dict)
    forward: "Call | None" = None  # what the layer that this builds is called with
    is_training: bool = True

    @property
    def name(self) -> str:
        return self.api.rpartition(".")[2]

    def _arguments(self, skipped: int = 0) -> str:
        return ", ".join([*map(text, self.args[skipped:]), *(f"{key}={text(v)}" for key, v in self.kwargs.items())])

    def __str__(self) -> str:
        if "{}" in self.api:
            return self.api.format(*map(text, self.args))
        if self.api.startswith("Tensor."):
            return f"{text(self.args[0])}.{self.name}({self._arguments(1)})"
        root = max((root for root in ROOTS if self.api.startswith(f"{ROOTS[root]}.")), key=lambda r: len(ROOTS[r]))
        return f"{root}{self.api.removeprefix(ROOTS[root])}({self._arguments()})"

    def as_case(self) -> str:
        if self.forward:
            return f"m = layer({self}); {'' if self.is_training else 'm.eval(); '}m({self.forward._arguments()})"
        if self.name.endswith("_") and self.args:
            return f"e = {text(self.args[0])}; {dataclasses.replace(self, args=[Code('e'), *self.args[1:]])}; e"
        return str(self)


def text(value: Any) -> str:
    if isinstance(value, (Code, Operand, Call)):
        return str(value)
    if isinstance(value, list):
        return f"[{', '.join(map(text, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(text, value))}{',' * (len(value) == 1)})"
    if isinstance(value, float) and not math.isfinite(value):
        return str(value).replace("inf", "math.inf").replace("nan", "math.nan")
    return repr(value)


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, Call):
        value = [*value.args, *value.kwargs.values(), *filter(None, [value.forward])]
    if isinstance(value, (list, tuple)):
        for item in value:
            yield from leaves(item)
    else:
        yield value


def operands(call: Call) -> list[Operand]:
    return [leaf for leaf in leaves(call) if isinstance(leaf, Operand)]


def mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    """`value` with each of its leaves changed. A call is changed in place."""
    if isinstance(value, Call):
        value.args = mapped(value.args, change)
        value.kwargs = {key: mapped(item, change) for key, item in value.kwargs.items()}
        if value.forward:
            mapped(value.forward, change)
        return value
    return type(value)(mapped(item, change) for item in value) if isinstance(value, (list, tuple)) else change(value)
