"""Layers that were built with `inplace=True`, where other code may see what they write.

One layer object, or one line that builds many, serves calls whose write is seen and calls whose write is not. Run
eagerly, it always writes. A graph cannot write, so there it never does, and a call that needs the write is refused.
"""

import functools
from typing import Any

from mindspore import Tensor, nn

from ..core.compiling import compiling
from ..core.writes import snapshot, write
from .containers import Sequential


@functools.cache
def _writing_class(kind: Any) -> type:
    def construct(self: Any, input: Tensor) -> Tensor:
        if compiling():
            return kind.construct(self, input)
        return write(input, kind.construct(self, snapshot(input)))

    return type(kind.__name__, (kind,), {"construct": construct, "_writes_input": True})


def writing(layer: Any) -> Any:
    """Makes a layer that was built with `inplace=True` really write to its input."""
    if isinstance(layer, nn.Cell) and getattr(layer, "inplace", False):
        layer.__class__ = _writing_class(layer.__class__)
    return layer


def _treatment(layer: Any) -> str:
    """What a call does with its input: "writes" to it, "replaces" it by a new tensor, or perhaps "passes" it on."""
    if not isinstance(layer, nn.Cell) or hasattr(layer, "_writes_input"):
        return "writes"
    if not isinstance(layer, (Sequential, nn.SequentialCell)):
        return "replaces" if hasattr(layer, "weight") or hasattr(layer, "gamma") else "passes"
    for child in layer._cells.values():
        treatment = _treatment(child)
        if treatment != "passes":
            return treatment
    return "passes"


def seen(layer: Any) -> Any:
    """Marks a call whose write to its input, if the layer makes one, other code sees."""
    if compiling() and _treatment(layer) == "writes":
        raise RuntimeError("a graph cannot write to a tensor in place: call this layer on a copy, and use its result")
    return layer
