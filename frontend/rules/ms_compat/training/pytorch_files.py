"""Reads what `torch.save` wrote, without PyTorch and without running anything that the file names.

Each name in the pickle becomes an inert record of its arguments. Values are built afterwards, from a fixed table.
"""

import pathlib
import pickle
import zipfile
from argparse import Namespace
from collections import Counter, OrderedDict
from collections.abc import Callable
from typing import IO, Any

import numpy as np
from mindspore import Parameter, Tensor

from .tensor_files import LAYOUTS, dtype_of_code, tensor_from_bits

_LEGACY_MAGIC = 0x1950A86A20F9469CFC6C
_ELEMENTS = [
    ("F64", "Double", "float64"), ("F32", "Float", "float32"), ("F16", "Half", "float16"),
    ("BF16", "BFloat16", "bfloat16"), ("C64", "ComplexFloat", "complex64"), ("C128", "ComplexDouble", "complex128"),
    ("I64", "Long", "int64"), ("I32", "Int", "int32"), ("I16", "Short", "int16"), ("I8", "Char", "int8"),
    ("U8", "Byte", "uint8"), ("BOOL", "Bool", "bool"),
]  # fmt: skip
_STORAGES = {f"{module}.{name}Storage": code for code, name, _ in _ELEMENTS for module in ("torch", "torch.cuda")}
_DTYPES = {f"torch.{name}": code for code, _, name in _ELEMENTS}


class _Record:
    """A call that the pickle asked for, with the state and items that it then gave the result."""

    name: str
    args: tuple[Any, ...]
    state: Any
    items: list[tuple[Any, Any]]

    def __new__(cls, *args: Any) -> "_Record":
        record = super().__new__(cls)
        record.args, record.state, record.items = args, None, []
        return record

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        self.items.append((key, value))


class _Storage:
    def __init__(self, code: str) -> None:
        self.code, self.content = code, b""


def _tensor(storage: _Storage, offset: int, shape: Any, strides: Any, *rest: Any) -> Tensor:
    if any(isinstance(flags, dict) and any(flags.values()) for flags in rest[2:]):
        raise pickle.UnpicklingError("it holds a lazily conjugated or negated tensor")
    layout = np.dtype(LAYOUTS[storage.code])
    if 0 in shape:
        return tensor_from_bits(np.zeros(shape, layout), storage.code)
    last = offset + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
    if min(offset, *shape, *strides, 0) < 0 or (last + 1) * layout.itemsize > len(storage.content):
        raise pickle.UnpicklingError("a tensor reaches outside its storage")
    steps = [stride * layout.itemsize for stride in strides]
    return tensor_from_bits(np.ndarray(shape, layout, storage.content, offset * layout.itemsize, steps), storage.code)


def _parameter(data: Tensor, requires_grad: bool, *rest: Any) -> Parameter:
    return Parameter(data, requires_grad=requires_grad)


def _numpy_dtype(state: Any, name: str, *rest: Any) -> np.dtype:
    dtype = np.dtype(str(name)).newbyteorder(state[1])
    if dtype.kind not in "biufcSU":
        raise pickle.UnpicklingError(f"it holds a NumPy array of {dtype}")
    return dtype


def _numpy_array(state: Any, *rest: Any) -> np.ndarray:
    _, shape, dtype, is_fortran, content = state
    return np.frombuffer(content, dtype).reshape(shape, order="F" if is_fortran else "C").copy()


_FROM_ARGUMENTS: dict[str, Callable[..., Any]] = {
    "torch._utils._rebuild_tensor": _tensor,
    "torch._utils._rebuild_tensor_v2": _tensor,
    "torch._utils._rebuild_parameter": _parameter,
    "torch._utils._rebuild_parameter_with_state": _parameter,
    "torch._tensor._rebuild_from_type_v2": lambda build, kind, args, state: _FROM_ARGUMENTS[build.name](*args),
    "torch.Size": tuple,
    "torch.device": lambda *parts: ":".join(map(str, parts)),
    "torch.torch_version.TorchVersion": str,
    "collections.OrderedDict": OrderedDict,
    "collections.Counter": Counter,
    "collections.defaultdict": lambda *factory: {},
    "builtins.set": set,
    "builtins.frozenset": frozenset,
    "builtins.complex": complex,
    "builtins.bytes": lambda: b"",
    "_codecs.encode": lambda text, encoding: text.encode("latin1"),
    "pathlib.PosixPath": pathlib.Path,
    "pathlib._local.PosixPath": pathlib.Path,
    "numpy.core.multiarray.scalar": lambda dtype, content: np.frombuffer(content, dtype)[0],
}
_FROM_STATE: dict[str, Callable[..., Any]] = {
    "argparse.Namespace": lambda state: Namespace(**(state or {})),
    "numpy.dtype": _numpy_dtype,
    "numpy.core.multiarray._reconstruct": _numpy_array,
}
_ONLY_NAMED = ("torch.Tensor", "numpy.ndarray", "builtins.dict", "builtins.list", "builtins.int", "builtins.long")
_KNOWN = {*_FROM_ARGUMENTS, *_FROM_STATE, *_STORAGES, *_DTYPES, *_ONLY_NAMED}


class _Reader(pickle.Unpickler):
    def __init__(self, file: IO[bytes], storages: dict[str, _Storage]) -> None:
        super().__init__(file, encoding="utf-8")
        self._storages = storages

    def find_class(self, module: str, name: str) -> type:
        path = f"{module}.{name}".replace("__builtin__.", "builtins.").replace("numpy._core.", "numpy.core.")
        if path not in _KNOWN:
            raise pickle.UnpicklingError(
                f"it names {path}, and ms_compat runs no code from a file. Save a state_dict() from PyTorch instead"
            )
        # A new class each time, so that a pickle that writes to one changes nothing else.
        return type("Record", (_Record,), {"name": path})

    def persistent_load(self, pid: Any) -> _Storage:
        _, kind, key, _, _, *view = pid
        if any(view):
            raise pickle.UnpicklingError("it uses views of storages, which PyTorch stopped writing in 0.4")
        return self._storages.setdefault(key, _Storage(_STORAGES[kind.name]))


def _built(node: Any, done: dict[int, Any]) -> Any:
    if id(node) not in done:
        done[id(node)] = _build(node, done)
    return done[id(node)]


def _build(node: Any, done: dict[int, Any]) -> Any:
    if isinstance(node, (list, tuple, set, frozenset)):
        return type(node)(_built(item, done) for item in node)
    if isinstance(node, dict):
        return {_built(key, done): _built(item, done) for key, item in node.items()}
    if isinstance(node, type) and issubclass(node, _Record) and node.name in _DTYPES:
        return dtype_of_code(_DTYPES[node.name])
    if not isinstance(node, _Record):
        return node
    if node.name in _FROM_STATE:
        return _FROM_STATE[node.name](_built(node.state, done), *_built(node.args, done))
    value = _FROM_ARGUMENTS[node.name](*_built(node.args, done))
    for key, item in node.items:
        value[_built(key, done)] = _built(item, done)
    if type(value) is OrderedDict and isinstance(node.state, dict) and "_metadata" in node.state:
        # A state_dict notes each layer's version here, and some layers refuse weights that come without it.
        vars(value)["_metadata"] = _built(node.state["_metadata"], done)
    return value


def read_archive(file: IO[bytes]) -> Any:
    """The zip format, PyTorch's default since 1.6."""
    storages: dict[str, _Storage] = {}
    with zipfile.ZipFile(file) as archive:
        members = {name.partition("/")[2]: name for name in archive.namelist()}
        if "constants.pkl" in members:
            raise pickle.UnpicklingError("it is a TorchScript program. Save its state_dict() from PyTorch instead")
        if "byteorder" in members and archive.read(members["byteorder"]) != b"little":
            raise pickle.UnpicklingError("it was written on a big-endian machine")
        with archive.open(members["data.pkl"]) as pickled:
            root = _Reader(pickled, storages).load()
        for key, storage in storages.items():
            storage.content = archive.read(members[f"data/{key}"])
    return _built(root, {})


def read_legacy(file: IO[bytes]) -> Any:
    """Five pickles (a mark, a version, the machine, the value, the storages' keys), then the storages."""
    storages: dict[str, _Storage] = {}
    if _Reader(file, storages).load() != _LEGACY_MAGIC:
        raise pickle.UnpicklingError("it is a pickle that torch.save did not write")
    _, _, root, keys = (_Reader(file, storages).load() for _ in range(4))
    for key in keys:
        count = int.from_bytes(file.read(8), "little")
        storages[key].content = file.read(count * np.dtype(LAYOUTS[storages[key].code]).itemsize)
    return _built(root, {})
