"""PyTorch's older constructors, such as `FloatTensor`, which take either sizes or data."""

from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, ops

from ..core.compiling import compiling
from ..core.facts import is_int, is_list, is_str, is_tensor, is_tuple, is_used_as_size, rare, surely
from ..core.kinds import AnyDtype, DeviceLike, Doubles, DType, Floats, Indices, Mask
from ..core.registry import constant, rule
from .basics import Size
from .creation import is_plain_data, tensor
from .dtypes import as_dtype, set_default_dtype
from .promotion import plain, sizes


def _from_one(given: Any, dtype: DType) -> Tensor:
    given = plain(given)
    if is_int(given) or (not compiling() and isinstance(given, Size)):
        return ops.full(sizes((given,)), 0, dtype=dtype)
    if is_tuple(given) and all([is_int(item) and item >= 0 for item in given]):
        raise TypeError(f"{given} could be a shape or data: pass a shape as separate sizes, and data as a list")
    return tensor(given, dtype=dtype)


def _construct(dtype: DType, first: Any = None, second: Any = None, *more: Any) -> Tensor:
    if not rare(second is None):
        return ops.zeros((first, second, *more), dtype)
    if rare(first is None):
        return ops.zeros(0, dtype)
    if is_used_as_size(first) and not surely(is_int(first)):
        return ops.zeros((first,), dtype)
    if is_int(first):
        return ops.zeros(first, dtype)
    if is_tensor(first):
        return first.astype(dtype)
    if isinstance(first, np.ndarray) or is_list(first) and not rare(not is_plain_data(first)):
        return Tensor(first, dtype)
    return _from_one(first, dtype)


@rule("Tensor.new")
def new(input: Tensor, *args: Any, device: DeviceLike = None) -> Tensor:
    if len(args) > 1:
        return input.new_zeros(args)
    return _construct(input.dtype, *args)


class _TensorType(type):
    """Its classes can be called, tested with `isinstance`, and given to `Tensor.type`."""

    dtype: DType

    def __call__(cls, *args: Any, device: DeviceLike = None) -> Tensor:
        return _construct(cls.dtype, *args)

    def __instancecheck__(cls, value: Any) -> bool:
        return is_tensor(value) and value.dtype == cls.dtype


class FloatTensor(metaclass=_TensorType):
    dtype = ms.float32


class DoubleTensor(metaclass=_TensorType):
    dtype = ms.float64


class HalfTensor(metaclass=_TensorType):
    dtype = ms.float16


class BFloat16Tensor(metaclass=_TensorType):
    dtype = ms.bfloat16


class LongTensor(metaclass=_TensorType):
    dtype = ms.int64


class IntTensor(metaclass=_TensorType):
    dtype = ms.int32


class ShortTensor(metaclass=_TensorType):
    dtype = ms.int16


class CharTensor(metaclass=_TensorType):
    dtype = ms.int8


class ByteTensor(metaclass=_TensorType):
    dtype = ms.uint8


class BoolTensor(metaclass=_TensorType):
    dtype = ms.bool_


_TYPES = (
    FloatTensor,
    DoubleTensor,
    HalfTensor,
    BFloat16Tensor,
    LongTensor,
    IntTensor,
    ShortTensor,
    CharTensor,
    ByteTensor,
    BoolTensor,
)


@ops.constexpr
def type_name(dtype: DType) -> str:
    return {kind.dtype: f"torch.{kind.__name__}" for kind in _TYPES}[dtype]


@ops.constexpr
def dtype_of_type(kind: Any) -> DType:
    """Takes one of the classes here, or its name in PyTorch."""
    if is_str(kind):
        return {known.__name__: known.dtype for known in _TYPES}[kind.rpartition(".")[2]]
    if kind is Tensor:
        return ms.float32
    return kind.dtype if isinstance(kind, _TensorType) else as_dtype(kind)


@rule("torch.set_default_tensor_type")
def set_default_tensor_type(t: Any) -> None:
    set_default_dtype(dtype_of_type(t))


@constant("torch.Tensor", "torch.autograd.Variable")
def tensor_class() -> type:
    return Tensor


@rule("torch.Tensor", "torch.FloatTensor", "torch.cuda.FloatTensor")
def float_tensor(*args: Any, device: DeviceLike = None) -> Floats:
    return _construct(ms.float32, *args)


@constant("torch.FloatTensor", "torch.cuda.FloatTensor")
def float_tensor_class() -> type:
    return FloatTensor


@rule("torch.DoubleTensor", "torch.cuda.DoubleTensor")
def double_tensor(*args: Any, device: DeviceLike = None) -> Doubles:
    return _construct(ms.float64, *args)


@constant("torch.DoubleTensor", "torch.cuda.DoubleTensor")
def double_tensor_class() -> type:
    return DoubleTensor


@rule("torch.HalfTensor", "torch.cuda.HalfTensor")
def half_tensor(*args: Any, device: DeviceLike = None) -> AnyDtype:
    return _construct(ms.float16, *args)


@constant("torch.HalfTensor", "torch.cuda.HalfTensor")
def half_tensor_class() -> type:
    return HalfTensor


@rule("torch.BFloat16Tensor", "torch.cuda.BFloat16Tensor")
def bfloat16_tensor(*args: Any, device: DeviceLike = None) -> AnyDtype:
    return _construct(ms.bfloat16, *args)


@constant("torch.BFloat16Tensor", "torch.cuda.BFloat16Tensor")
def bfloat16_tensor_class() -> type:
    return BFloat16Tensor


@rule("torch.LongTensor", "torch.cuda.LongTensor")
def long_tensor(*args: Any, device: DeviceLike = None) -> Indices:
    return _construct(ms.int64, *args)


@constant("torch.LongTensor", "torch.cuda.LongTensor")
def long_tensor_class() -> type:
    return LongTensor


@rule("torch.IntTensor", "torch.cuda.IntTensor")
def int_tensor(*args: Any, device: DeviceLike = None) -> Indices:
    return _construct(ms.int32, *args)


@constant("torch.IntTensor", "torch.cuda.IntTensor")
def int_tensor_class() -> type:
    return IntTensor


@rule("torch.ShortTensor", "torch.cuda.ShortTensor")
def short_tensor(*args: Any, device: DeviceLike = None) -> Indices:
    return _construct(ms.int16, *args)


@constant("torch.ShortTensor", "torch.cuda.ShortTensor")
def short_tensor_class() -> type:
    return ShortTensor


@rule("torch.CharTensor", "torch.cuda.CharTensor")
def char_tensor(*args: Any, device: DeviceLike = None) -> Indices:
    return _construct(ms.int8, *args)


@constant("torch.CharTensor", "torch.cuda.CharTensor")
def char_tensor_class() -> type:
    return CharTensor


@rule("torch.ByteStorage.from_buffer")
def bytes_from_buffer(buffer: Any) -> np.ndarray:
    """An array stands for the storage, which is only good for `ByteTensor`."""
    return np.frombuffer(buffer, np.uint8).copy()


@rule("torch.ByteTensor", "torch.cuda.ByteTensor")
def byte_tensor(*args: Any, device: DeviceLike = None) -> Indices:
    return _construct(ms.uint8, *args)


@constant("torch.ByteTensor", "torch.cuda.ByteTensor")
def byte_tensor_class() -> type:
    return ByteTensor


@rule("torch.BoolTensor", "torch.cuda.BoolTensor")
def bool_tensor(*args: Any, device: DeviceLike = None) -> Mask:
    return _construct(ms.bool_, *args)


@constant("torch.BoolTensor", "torch.cuda.BoolTensor")
def bool_tensor_class() -> type:
    return BoolTensor
