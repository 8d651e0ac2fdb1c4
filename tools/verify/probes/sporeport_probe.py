"""What the probes share: building the user's model, fitting weights to it, and recording a run.

A probe's one argument is a job in JSON. It leaves `result.json` or `error.txt` beside that file.
"""

import dataclasses
import functools
import hashlib
import importlib
import importlib.util
import json
import numbers
import os
import random
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

FOLDER = os.path.dirname(sys.argv[1])
with open(sys.argv[1], encoding="utf-8") as _file:
    JOB = json.load(_file)

# What DataParallel and torch.compile put before every key.
_WRAPPERS = ("module.", "_orig_mod.")
_stages: list[str] = []


class Refusal(Exception):
    """A cause that needs no traceback."""


@contextmanager
def stage(doing: str) -> Iterator[None]:
    """An error leaves its stage on the stack, for the message."""
    _stages.append(doing)
    yield
    _stages.pop()


def main(probe: Callable[[], Any]) -> None:
    try:
        name, text = "result.json", json.dumps(probe(), allow_nan=False)
    except (Exception, SystemExit) as error:
        cause = str(error) if isinstance(error, Refusal) else _explain(error)
        name, text = "error.txt", f"{_stages[-1]}: {cause}" if _stages else cause
    with open(os.path.join(FOLDER, name), "w", encoding="utf-8", errors="replace") as file:
        file.write(text)


def _explain(error: BaseException) -> str:
    """The error, and the last frames that lie in the user's project."""
    project = tuple(os.path.join(folder, "") for folder in JOB["source"]["project"])
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith(project)]
    return f"{type(error).__name__}: {str(error).strip()}\n{''.join(traceback.format_list(frames[-4:]))}".rstrip()


def import_source() -> Any:
    source = JOB["source"]
    path, name = source["file"], source["module"]
    sys.argv = [path]
    sys.path = [*source["first_on_path"], *sys.path, *source["last_on_path"]]
    with stage(f"cannot import {path}"):
        if source["in_package"]:
            module = importlib.import_module(name)
            if not os.path.samefile(module.__file__ or "", path):
                raise Refusal(f"the name {name} is taken by {module.__file__}")
            return module
        spec: Any = importlib.util.spec_from_file_location(name, path)
        module = importlib.util.module_from_spec(spec)
        sys.modules.setdefault(name, module)
        spec.loader.exec_module(module)
        return module


def seed_host(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)


def build(module: Any, base: type) -> Any:
    expression = JOB["source"]["model"]
    with stage(f"cannot build {expression}"):
        model = eval(expression, vars(module))
        if not isinstance(model, base):
            raise Refusal(f"it is a {type(model).__name__}, not a {base.__module__}.{base.__name__}")
    return model


def fitted(state: Any, own: Mapping[str, Any]) -> Any:
    """Takes wrappers' prefixes off the keys, and adds the keys of tied weights, which safetensors files omit."""
    for prefix in 2 * _WRAPPERS:
        if all(key.startswith(prefix) for key in state) and state.keys().isdisjoint(own):
            state = without_prefix(state, prefix)
    given = {id(own[key]): state[key] for key in own if key in state}
    state.update({key: given[id(weight)] for key, weight in own.items() if key not in state and id(weight) in given})
    return state


class State(dict[str, Any]):
    """Weights by key, with the version of each layer that saved them."""

    _metadata: Mapping[str, Any] = {}


def without_prefix(state: Any, prefix: str) -> State:
    kept = State({key.removeprefix(prefix): value for key, value in state.items() if key.startswith(prefix)})
    versions = getattr(state, "_metadata", {}).items()
    kept._metadata = {f"{path}.".removeprefix(prefix)[:-1]: version for path, version in versions}
    return kept


def without_dropout(layers: Iterable[tuple[str, Any]], set_eval: Callable[[Any], Any]) -> None:
    """The frameworks draw different numbers, so training can only be compared with nothing dropped."""
    for _, layer in layers:
        if type(layer).__name__.startswith(("Drop", "AlphaDrop", "FeatureAlphaDrop", "StochasticDepth")):
            set_eval(layer)
        for name, value in list(vars(layer).items()):
            if "drop" in name and isinstance(value, float) and "keep" not in name:
                setattr(layer, name, 0.0)


@dataclasses.dataclass
class Leaf:
    name: str
    dtype: str
    array: np.ndarray
    noise: float = 0.0  # How far it moved in the runs from disturbed weights and inputs.


class Run:
    """One call of a model. A subclass says how its framework does each step."""

    tensor_type: Any
    operators: Any  # The module that holds `rand` and `randn`.

    def __init__(self) -> None:
        self.calls: list[dict[str, Any]] = []  # In the order in which they returned. The model's own is last.
        self.gradients: list[Leaf] = []
        self.buffers: list[Leaf] = []
        self.opaque: list[str] = []
        self.draws: list[str] = []
        self._open: list[dict[str, Any]] = []
        self._started = 0
        self._tracked: dict[str, Any] = {}

    def to_array(self, tensor: Any) -> np.ndarray:
        raise NotImplementedError

    def to_tensor(self, array: np.ndarray, dtype: str) -> Any:
        raise NotImplementedError

    def tracked(self, tensor: Any) -> Any:
        """Asks for a tensor's gradient, and returns a copy that the model may write to."""
        raise NotImplementedError

    def backward(self, outputs: list[Any], seeds: list[Any]) -> None:
        raise NotImplementedError

    def has_history(self, tensor: Any) -> bool:
        raise NotImplementedError

    def gradient(self, tensor: Any) -> Any:
        raise NotImplementedError

    def leaf(self, name: str, value: Any) -> Leaf:
        if isinstance(value, self.tensor_type):
            return Leaf(name, dtype_name(value), self.to_array(value))
        if isinstance(value, np.ndarray):
            return Leaf(name, value.dtype.name, value.copy())
        return Leaf(name, "number", np.array(value, np.float64))

    def arguments(self, disturb: Callable[[np.ndarray], np.ndarray] = lambda array: array) -> tuple[Any, Any]:
        def made(node: Any, name: str) -> Any:
            ((tag, body),) = node.items()
            if tag in ("list", "tuple"):
                items = [made(item, f"{name}[{index}]") for index, item in enumerate(body)]
                return items if tag == "list" else tuple(items)
            if tag != "tensor":
                return float(body) if tag == "float" else body
            array = np.fromfile(body["file"], body["layout"]).reshape(body["shape"])
            tensor = self.to_tensor(disturb(array) if array.dtype.kind == "f" else array, body["dtype"])
            if JOB["train"] and "float" in body["dtype"]:
                self._tracked[name] = tensor
                return self.tracked(tensor)
            return tensor

        positional = [made(node, f"input {index}") for index, node in enumerate(JOB["inputs"]["positional"])]
        return positional, {name: made(node, f"input {name}") for name, node in JOB["inputs"]["keywords"].items()}

    def _walk(self, value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
        if dataclasses.is_dataclass(value) and not isinstance(value, (type, Mapping)):
            value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        if isinstance(value, (Mapping, list, tuple)):
            for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
                yield from self._walk(item, f"{name}[{key!r}]")
        elif value is not None:
            yield name, value

    def _is_data(self, value: Any) -> bool:
        is_array = isinstance(value, np.ndarray) and value.dtype.kind in "biufc"
        return is_array or isinstance(value, (self.tensor_type, numbers.Real, np.bool_))

    def _enter(self, path: str, layer: Any, args: Any, kwargs: Any) -> None:
        tensors = [item for item in self._walk([*args, *kwargs.values()]) if isinstance(item[1], self.tensor_type)]
        inputs = [self.leaf(*item) for item in tensors]
        call = {"path": path, "class_name": type(layer).__name__, "started": self._started, "inputs": inputs}
        self._open.append(call)
        self._started += 1
        _stages.append(f"it raised in {path or 'the model'} ({call['class_name']})")

    def _leave(self, path: str, output: Any) -> None:
        while self._open[-1]["path"] != path:  # The model caught an inner layer's error.
            self._open.pop()
            _stages.pop()
        outputs = [self.leaf(*item) for item in self._walk(output) if self._is_data(item[1])]
        self.calls.append({**self._open.pop(), "outputs": outputs})
        _stages.pop()

    @contextmanager
    def _equal_draws(self) -> Iterator[None]:
        """Gives both frameworks NumPy's numbers."""
        numbers = np.random.RandomState(JOB["seed"])
        own = {name: getattr(self.operators, name) for name in ("rand", "rand_like", "randn", "randn_like")}

        def draw(name: str, *args: Any, **kwargs: Any) -> Any:
            drawn, kind = own[name](*args, **kwargs), name.removesuffix("_like")
            self.draws.append(f"{kind}{list(drawn.shape)}")
            return drawn * 0 + self.to_tensor(np.asarray(getattr(numbers, kind)(*drawn.shape)), dtype_name(drawn))

        vars(self.operators).update({name: functools.partial(draw, name) for name in own})
        yield
        vars(self.operators).update(own)

    def forward(self, model: Any, layers: Iterable[tuple[str, Any]], arguments: tuple[Any, Any]) -> Any:
        hooks = []
        for path, layer in layers:
            if path:
                hooks += [
                    layer.register_forward_pre_hook(lambda *call, at=path: self._enter(at, *call), with_kwargs=True),
                    layer.register_forward_hook(lambda _, __, output, at=path: self._leave(at, output)),
                ]
        self._enter("", model, *arguments)
        with self._equal_draws():
            output = model(*arguments[0], **arguments[1])
        self._leave("", output)
        for hook in hooks:
            hook.remove()
        self.opaque = [f"output{name} ({type(v).__name__})" for name, v in self._walk(output) if not self._is_data(v)]
        return output

    def differentiate(self, output: Any, weights: Mapping[str, Any], buffers: Mapping[str, Any]) -> None:
        """Each output's elements get random weights: a plain sum has no gradient through a norm or a softmax."""
        self.buffers = [self.leaf(*item) for item in buffers.items()]
        outputs, seeds = [], []
        for name, value in self._walk(output):
            if isinstance(value, self.tensor_type) and "float" in dtype_name(value) and self.has_history(value):
                draws = np.random.RandomState([JOB["seed"], *name.encode()])
                outputs.append(value)
                seeds.append(self.to_tensor(np.asarray(draws.standard_normal(tuple(value.shape))), dtype_name(value)))
        with stage("the backward pass raised"):
            if outputs:
                self.backward(outputs, seeds)
            for name, tensor in {**self._tracked, **weights}.items():
                gradient = self.gradient(tensor)
                leaf = self.leaf(name, tensor if gradient is None else gradient)
                if gradient is None:
                    leaf.array = np.zeros_like(leaf.array)
                self.gradients.append(leaf)

    def saved(self) -> dict[str, Any]:
        """Writes each distinct array once, as float32, float64 or int64, and returns the index."""
        offsets: dict[bytes, int] = {}
        with open(os.path.join(FOLDER, "arrays"), "wb") as file:

            def entry(leaf: Leaf) -> dict[str, Any]:
                flat = leaf.array.ravel()
                if flat.dtype.kind == "c":
                    flat = flat.view(flat.real.dtype)
                layout = "i8" if flat.dtype.kind != "f" else "f8" if flat.itemsize > 4 else "f4"
                content = flat.astype(layout, copy=False).data
                digest = hashlib.sha256(content).digest()
                if digest not in offsets:
                    offsets[digest] = file.tell()
                    file.write(content)
                place = {"layout": layout, "offset": offsets[digest], "count": flat.size}
                return {"name": leaf.name, "dtype": leaf.dtype, "shape": leaf.array.shape, "noise": leaf.noise, **place}

            return {
                "calls": [
                    {**call, **{part: [*map(entry, call[part])] for part in ("inputs", "outputs")}}
                    for call in self.calls
                ],
                "gradients": [*map(entry, self.gradients)],
                "buffers": [*map(entry, self.buffers)],
                "opaque": self.opaque,
                "draws": self.draws,
            }


def dtype_name(tensor: Any) -> str:
    """As NumPy spells it. The frameworks print `torch.float32` and `Float32`."""
    return str(tensor.dtype).removeprefix("torch.").lower()
