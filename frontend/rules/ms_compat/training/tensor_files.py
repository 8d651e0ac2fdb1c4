"""The safetensors format, and nested checkpoints within it. docs/training.md describes both."""

import json
import math
import pathlib
from argparse import Namespace
from collections import Counter, OrderedDict
from typing import IO, Any

import mindspore as ms
import numpy as np
from mindspore import Parameter, Tensor, ops

_VERSION = "1"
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


def _describe(value: Any, path: str, arrays: dict[str, tuple[str, np.ndarray]]) -> Any:
    """The JSON form of a value. Its tensors go to `arrays`, named after where they were found."""

    def inner(item: Any, key: Any) -> Any:
        return _describe(item, f"{path}/{key}" if path else str(key), arrays)

    for tag, kind in (("parameter", Parameter), ("tensor", Tensor), ("array", np.ndarray), ("scalar", np.number)):
        if isinstance(value, kind):
            while path in arrays or path == "__metadata__":
                path += "'"
            arrays[path] = _bits_of(value)
            return {"parameter": [path, value.requires_grad]} if tag == "parameter" else {tag: path}
    if isinstance(value, np.bool_):
        return bool(value)
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": repr(value)}
    if value is None or isinstance(value, (int, float, str)):
        return value
    for tag, kind in _MAPPINGS.items():
        if isinstance(value, kind):
            return {tag: [[inner(key, "key"), inner(item, key)] for key, item in value.items()]}
    for tag, kind in _COLLECTIONS.items():
        if isinstance(value, kind):
            return {tag: [inner(item, index) for index, item in enumerate(value)]}
    if isinstance(value, Namespace):
        return {"namespace": _describe(vars(value), path, arrays)}
    if isinstance(value, bytes):
        return {"bytes": value.hex()}
    if isinstance(value, pathlib.PurePath):
        return {"path": str(value)}
    if isinstance(value, ms.Type):
        return {"dtype": next(code for code in LAYOUTS if dtype_of_code(code) == value)}
    raise TypeError(
        f"cannot save the {type(value).__name__} at '{path}': a checkpoint holds data and no code. "
        "Save its state_dict() or its fields"
    )


def _rebuild(node: Any, arrays: dict[str, tuple[str, np.ndarray]]) -> Any:
    if not isinstance(node, dict):
        return node
    ((tag, body),) = node.items()
    if tag in _MAPPINGS:
        return _MAPPINGS[tag]({_rebuild(key, arrays): _rebuild(item, arrays) for key, item in body})
    if tag in _COLLECTIONS:
        return _COLLECTIONS[tag](_rebuild(item, arrays) for item in body)
    if tag == "tensor":
        code, bits = arrays[body]
        return tensor_from_bits(bits, code)
    if tag == "parameter":
        return Parameter(_rebuild({"tensor": body[0]}, arrays), requires_grad=body[1])
    if tag in ("array", "scalar"):
        array = np.array(arrays[body][1])
        return array if tag == "array" else array[()]
    if tag == "namespace":
        return Namespace(**_rebuild(body, arrays))
    leaves: dict[str, Any] = {"float": float, "bytes": bytes.fromhex, "path": pathlib.Path, "dtype": dtype_of_code}
    return leaves[tag](body)


def write_checkpoint(value: Any, file: IO[bytes], metadata: dict[str, str]) -> None:
    arrays: dict[str, tuple[str, np.ndarray]] = {}
    structure = json.dumps(_describe(value, "", arrays))
    header: dict[str, Any] = {"__metadata__": {**metadata, _VERSION_KEY: _VERSION, _STRUCTURE_KEY: structure}}
    # Wide elements go first, which keeps every tensor aligned.
    order, end = sorted(arrays.items(), key=lambda item: -item[1][1].itemsize), 0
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
    if _VERSION_KEY not in metadata:
        return {name: _rebuild({"tensor": name}, arrays) for name in arrays}
    if metadata[_VERSION_KEY] != _VERSION:
        raise ValueError(f"it has format version {metadata[_VERSION_KEY]}, and this ms_compat reads {_VERSION}")
    return _rebuild(json.loads(metadata[_STRUCTURE_KEY]), arrays)
