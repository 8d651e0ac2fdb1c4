"""What one run of a case shows, in terms that belong to neither framework."""

import abc
import dataclasses
import functools
import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from . import inputs
from .cases import Case

Program = Callable[[dict[str, Any]], Any]


class Values(NamedTuple):
    kind: str  # a tensor's dtype, or "ndarray of" and an array's
    array: np.ndarray


State = dict[str, np.ndarray]


@dataclasses.dataclass
class Layer:
    initial: State
    start: State  # what both frameworks compute with
    final: State = dataclasses.field(default_factory=dict)


@dataclasses.dataclass
class Observation:
    result: Any = None
    gradients: State = dataclasses.field(default_factory=dict)
    layers: list[Layer] = dataclasses.field(default_factory=list)
    error: str = ""


class Observer(abc.ABC):
    """Runs one case. A subclass supplies the framework."""

    tensor_type: type

    def __init__(self, case: Case) -> None:
        self.case = case
        self.leaves: dict[str, Any] = {}
        self.layers: list[tuple[Any, Layer]] = []
        self._made = 0

    @abc.abstractmethod
    def tensor(self, array: np.ndarray) -> Any: ...

    @abc.abstractmethod
    def leaf(self, array: np.ndarray) -> Any: ...

    @abc.abstractmethod
    def values(self, tensor: Any) -> Values: ...

    @abc.abstractmethod
    def label(self, value: Any) -> str | None:
        """The text that stands for a dtype, a device or a module."""

    @abc.abstractmethod
    def state(self, module: Any, position: int) -> dict[str, Any]:
        """A layer's weights and buffers, under PyTorch's keys."""

    @abc.abstractmethod
    def prepare(self, module: Any, position: int) -> State:
        """Gives a new layer the state to compute with, and returns that."""

    @abc.abstractmethod
    def differentiate(self, loss: Any, leaves: list[Any]) -> Iterable[Any]: ...

    def observe(self, program: Program) -> Observation:
        scope = {name: self._input(name, inputs.ARRAYS[name]) for name in sorted(self.case.names() & {*inputs.ARRAYS})}
        scope |= {name: functools.partial(self._make, maker) for name, maker in inputs.MAKERS.items()}
        tensors: list[Any] = []
        result = self._describe(program(scope | {"layer": self._layer, "np": np, "math": math}), tensors)
        for position, (module, layer) in enumerate(self.layers):
            state = self.state(module, position)
            layer.final = self._arrays(state)
            weights = {key: tensor for key, tensor in state.items() if getattr(tensor, "requires_grad", False)}
            self.leaves |= {f"{key} of layer {position}": tensor for key, tensor in weights.items()}
        gradients = self._gradients(tensors) if self.case.has_gradients else {}
        return Observation(result, gradients, [layer for _, layer in self.layers])

    def _input(self, name: str, array: np.ndarray) -> Any:
        if array.dtype.kind != "f" or not self.case.has_gradients:
            return self.tensor(array.copy())
        self.leaves[name] = self.leaf(array.copy())
        return self.leaves[name] * 1  # a case may write to its input, but not to a leaf

    def _make(self, maker: Any, *args: int) -> Any:
        self._made += 1
        return self._input(f"made input {self._made}", maker(self._made, *args))

    def _layer(self, module: Any) -> Any:
        position = len(self.layers)
        initial = self._arrays(self.state(module, position))
        self.layers.append((module, Layer(initial, self.prepare(module, position))))
        return module

    def _arrays(self, tensors: dict[str, Any]) -> State:
        return {key: self.values(tensor).array for key, tensor in tensors.items()}

    def _gradients(self, tensors: list[Any]) -> State:
        real = [tensor for tensor in tensors if "float" in str(tensor.dtype).lower() and 0 not in tensor.shape]
        if not real or not self.leaves:
            return {}
        terms = [(out * self.tensor(inputs.normal(place, *out.shape))).sum() for place, out in enumerate(real)]
        found = self.differentiate(sum(terms), list(self.leaves.values()))
        return self._arrays({name: gradient for name, gradient in zip(self.leaves, found) if gradient is not None})

    def _describe(self, value: Any, tensors: list[Any]) -> Any:
        if isinstance(value, self.tensor_type):
            tensors.append(value)
            return self.values(value)
        if isinstance(value, (np.ndarray, np.generic)):
            return Values(f"ndarray of {value.dtype}", np.array(value))
        if (label := self.label(value)) is not None:
            return label
        if isinstance(value, str):
            return str.__str__(value)[:]
        if value is None or isinstance(value, (int, float, complex, bytes)):
            return value
        if isinstance(value, Mapping):
            return {str(key): self._describe(item, tensors) for key, item in value.items()}
        if isinstance(value, Iterable):
            items = [self._describe(item, tensors) for item in value]
            return tuple(items) if isinstance(value, tuple) else items
        raise TypeError(f"a {type(value).__name__} cannot be compared")


def error_text(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:240]}"
