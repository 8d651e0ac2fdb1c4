"""The safetensors format, and nested checkpoints within it. docs/training.md describes both."""

import json
import math
import pathlib
from argparse import Namespace
from collections import Counter, OrderedDict
from typing import IO, Any

import mindspore as ms
import numpy as np
from mindspore import Parameter, Tensor, nn, ops

from .saved_models import empty_model, fill_model, function_name, function_named, parts_of

_VERSIONS = ("1", "2")  # each only adds kinds of value
_VERSION_KEY, _STRUCTURE_KEY = "ms_compat.version", "ms_compat.structure"

# NumPy has no bfloat16, so those are carried as their bits.
LAYOUTS = {
    "F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2", "C64": "<c8", "C128": "<c16", "BOOL": "?",
    "I64": "<i8", "I32": "<i4", "I16": "<i2", "I8": "i1", "U64": "<u8", "U32": "<u4", "U16": "<u2", "U8": "u1",
}  # fmt: skip
_CODES = {np.dtype(layout): code for code, layout in LAYOUTS.items() if code != "BF16"}
_MAPPINGS: dict[str, Any] = {"ordered_dict": OrderedDict, "counter": Counter, "dict": dict}
_COLLECTIONS: dict[str, Any] = {"list": list, "tuple": tuple, "set": set}


def tensor_from_bits(bits: np.ndarray, code: str) -> Tensor:
    if code == "BF16":
        return Tensor(np.array(bits.astype(np.uint32) << 16, np.uint32).view(np.float32)).astype(ms.bfloat16)
    return Tensor(np.array(bits, order="C"))


def dtype_of_code(code: str) -> Any:
    return ms.bfloat16 if code == "BF16" else Tensor(np.zeros(1, LAYOUTS[code])).dtype


def _bits_of(value: Any) -> tuple[str, np.ndarray]:
    if isinstance(value, Tensor) and value.dtype == ms.bfloat16:
        wide = ops.stop_gradient(value).astype(ms.float32).asnumpy()
        return "BF16", np.array(wide.view(np.uint32) >> 16, "<u2")
    array = value.asnumpy() if isinstance(value, Tensor) else np.asarray(value)
    if array.dtype not in _CODES:
        raise TypeError(f"an array of {array.dtype} cannot be saved")
    return _CODES[array.dtype], array


class _Writer:
    def __init__(self) -> None:
        self.arrays: dict[str, tuple[str, np.ndarray]] = {}
        self._models: dict[int, int] = {}
        self._weights: dict[int, Any] = {}

    def _array(self, tag: str, value: Any, path: str) -> Any:
        while path in self.arrays or path == "__metadata__":
            path += "'"
        self.arrays[path] = _bits_of(value)
        return {"parameter": [path, value.requires_grad]} if tag == "parameter" else {tag: path}

    def _model(self, model: nn.Cell, path: str) -> Any:
        if id(model) in self._models:
            return {"same_model": self._models[id(model)]}
        self._models[id(model)] = len(self._models)
        name, parts = parts_of(model, path)
        for key, weight in parts["parameters"].items():
            if isinstance(weight, Parameter) and id(weight) not in self._weights:
                self._weights[id(weight)] = self.describe(weight, f"{path}/{key}".lstrip("/"))
        return {"model": [name, {key: self.describe(part, path) for key, part in parts.items()}]}

    def describe(self, value: Any, path: str) -> Any:
        """The JSON form of a value. Its tensors go to `arrays`, named after where they were found."""

        def inner(item: Any, key: Any) -> Any:
            return self.describe(item, f"{path}/{key}" if path else str(key))

        if id(value) in self._weights:
            return self._weights[id(value)]
        for tag, kind in (("parameter", Parameter), ("tensor", Tensor), ("array", np.ndarray), ("scalar", np.number)):
            if isinstance(value, kind):
                return self._array(tag, value, path)
        if isinstance(value, np.bool_):
            return bool(value)
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": repr(value)}
        if value is None or isinstance(value, (int, float, str)):
            return value
        if isinstance(value, OrderedDict) and hasattr(value, "_metadata"):
            return {"state_dict": [self.describe(dict(value), path), self.describe(value._metadata, path)]}
        for tag, kind in _MAPPINGS.items():
            if isinstance(value, kind):
                return {tag: [[inner(key, "key"), inner(item, key)] for key, item in value.items()]}
        for tag, kind in _COLLECTIONS.items():
            if isinstance(value, kind):
                return {tag: [inner(item, index) for index, item in enumerate(value)]}
        if isinstance(value, Namespace):
            return {"namespace": self.describe(vars(value), path)}
        if isinstance(value, bytes):
            return {"bytes": value.hex()}
        if isinstance(value, pathlib.PurePath):
            return {"path": str(value)}
        if isinstance(value, ms.Type):
            return {"dtype": next(code for code in LAYOUTS if dtype_of_code(code) == value)}
        if isinstance(value, nn.Cell):
            return self._model(value, path)
        if self._models and (name := function_name(value)):
            return {"function": name}
        raise TypeError(
            f"cannot save the {type(value).__name__} at '{path}': a checkpoint holds data and no code. "
            "Save its state_dict() or its fields"
        )


class _Reader:
    def __init__(self, arrays: dict[str, tuple[str, np.ndarray]]) -> None:
        self._arrays = arrays
        self._models: list[nn.Cell] = []
        self._weights: dict[str, Parameter] = {}

    def _model(self, name: str, parts: dict[str, Any]) -> nn.Cell:
        model = empty_model(name)
        self._models.append(model)
        fill_model(model, {key: self.rebuild(part) for key, part in parts.items()})
        return model

    def rebuild(self, node: Any) -> Any:
        if not isinstance(node, dict):
            return node
        ((tag, body),) = node.items()
        if tag in _MAPPINGS:
            return _MAPPINGS[tag]({self.rebuild(key): self.rebuild(item) for key, item in body})
        if tag in _COLLECTIONS:
            return _COLLECTIONS[tag](map(self.rebuild, body))
        if tag == "tensor":
            code, bits = self._arrays[body]
            return tensor_from_bits(bits, code)
        if tag == "parameter":
            if body[0] not in self._weights:
                self._weights[body[0]] = Parameter(self.rebuild({"tensor": body[0]}), requires_grad=body[1])
            return self._weights[body[0]]
        if tag in ("array", "scalar"):
            array = np.array(self._arrays[body][1])
            return array if tag == "array" else array[()]
        if tag == "namespace":
            return Namespace(**self.rebuild(body))
        if tag == "state_dict":
            state: Any = OrderedDict(self.rebuild(body[0]))
            state._metadata = self.rebuild(body[1])
            return state
        if tag == "model":
            return self._model(*body)
        if tag == "same_model":
            return self._models[body]
        return _LEAVES[tag](body)


_LEAVES: dict[str, Any] = {
    "float": float,
    "bytes": bytes.fromhex,
    "path": pathlib.Path,
    "dtype": dtype_of_code,
    "function": function_named,
}


def write_checkpoint(value: Any, file: IO[bytes], metadata: dict[str, str]) -> None:
    writer = _Writer()
    structure = json.dumps(writer.describe(value, ""))
    header: dict[str, Any] = {"__metadata__": {**metadata, _VERSION_KEY: _VERSIONS[-1], _STRUCTURE_KEY: structure}}
    # Wide elements go first, which keeps every tensor aligned.
    order, end = sorted(writer.arrays.items(), key=lambda item: -item[1][1].itemsize), 0
    for name, (code, array) in order:
        header[name] = {"dtype": code, "shape": array.shape, "data_offsets": [end, end + array.nbytes]}
        end += array.nbytes
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    file.write(len(text).to_bytes(8, "little") + text)
    for _, (_, array) in order:
        file.write(array.tobytes())


def read_checkpoint(file: IO[bytes]) -> Any:
    """A safetensors file that something else wrote gives a dictionary of its tensors."""
    content = memoryview(file.read())
    start = 8 + int.from_bytes(content[:8], "little")
    header = json.loads(bytes(content[8:start]))
    metadata = header.pop("__metadata__", None) or {}
    arrays = {}
    for name, entry in header.items():
        code, (begin, end) = entry["dtype"], entry["data_offsets"]
        arrays[name] = code, np.frombuffer(content[start:][begin:end], LAYOUTS[code]).reshape(entry["shape"])
    reader = _Reader(arrays)
    if _VERSION_KEY not in metadata:
        return {name: reader.rebuild({"tensor": name}) for name in arrays}
    if metadata[_VERSION_KEY] not in _VERSIONS:
        raise ValueError(f"it has format version {metadata[_VERSION_KEY]}; this ms_compat reads up to {_VERSIONS[-1]}")
    return reader.rebuild(json.loads(metadata[_STRUCTURE_KEY]))
