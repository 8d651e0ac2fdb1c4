"""New tensors from data, or filled with one value. Where PyTorch leaves memory as it was, these give zeros."""

from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, ops

from ..core.compiling import compiling
from ..core.dispatch import call_method
from ..core.facts import is_float, is_int, is_number, is_numpy, is_sequence, is_tensor, perhaps, rare
from ..core.kinds import Alias, AnyDtype, DeviceLike, DType, Floats, View
from ..core.registry import rule
from ..core.writes import copy_of
from .dtypes import as_dtype, numpy_dtype
from .promotion import array_in_dtype, common_dtype, in_dtype, promote_types, promoted, sizes


def _leaf(tensor: Tensor) -> Tensor:
    call_method(tensor, "requires_grad_", True)
    return tensor


def tracked(tensor: Tensor, requires_grad: bool) -> Tensor:
    """A new tensor, with the `requires_grad` argument applied."""
    if requires_grad:
        return _leaf(tensor)
    return tensor


def _is_plain_shape(shape: Any) -> bool:
    return is_int(shape) or is_sequence(shape) and all(is_int(size) for size in shape)


def shape_argument(args: tuple[Any, ...], size: Any = None) -> Any:
    """One int or a sequence of them, from separate sizes, one sequence, or `size=`."""
    shape = size if size is not None else args[0] if len(args) == 1 else args
    if rare(not _is_plain_shape(shape)):
        return sizes((shape,))
    return shape


def is_plain_data(data: Any) -> bool:
    """Python's real numbers, in lists and tuples."""
    if perhaps(is_tensor(data)):
        return False
    if is_sequence(data):
        return all([is_plain_data(item) for item in data])
    return is_number(data) and not is_numpy(data)


def _array_and_dtype(data: Any) -> tuple[np.ndarray, DType]:
    if is_tensor(data):
        return (data.float() if data.dtype == ms.bfloat16 else data).asnumpy(), data.dtype
    if is_numpy(data):
        return np.asarray(data), Tensor(np.zeros(1, data.dtype)).dtype
    if isinstance(data, (int, float, complex)):
        return np.asarray(data), common_dtype((data,))
    # A tensor of one element counts as a number, whatever its rank.
    items = [_array_and_dtype(item.reshape(()) if is_tensor(item) else item) for item in data]
    dtype = items[0][1] if items else ms.float32
    for _, other in items:
        dtype = promote_types(dtype, other)
    return np.array([array for array, _ in items]), dtype


@ops.constexpr
def _through_numpy(data: Any, dtype: DType) -> Tensor:
    if isinstance(data, str):
        raise TypeError("a tensor cannot hold a string")
    array, found = _array_and_dtype(data)
    return array_in_dtype(array, found if dtype is None else as_dtype(dtype))


def _stacked(data: Any) -> Tensor:
    """For data with tensors that a graph computes."""
    if not is_sequence(data):
        return data if is_tensor(data) else in_dtype(data, common_dtype((data,)))
    return ops.stack(promoted([_stacked(item.reshape(()) if is_tensor(item) else item) for item in data]))


def _copied(data: Any, dtype: DType) -> Tensor:
    if not compiling() or ops.isconstant(data):
        return _through_numpy(data, dtype)
    copy = copy_of(ops.stop_gradient(_stacked(data)))
    return copy if dtype is None else in_dtype(copy, as_dtype(dtype))


def _is_ready(data: Any) -> bool:
    """Whether `ms.tensor` gives PyTorch's result."""
    return not rare(is_tensor(data)) and not rare(not isinstance(data, np.ndarray) and not is_plain_data(data))


@rule("torch.tensor")
def tensor(
    data: Any, *, dtype: DType = None, device: DeviceLike = None, requires_grad: bool = False, pin_memory: bool = False
) -> AnyDtype:
    if rare(compiling()) or not _is_ready(data):
        return tracked(_copied(data, dtype), requires_grad)
    return tracked(ms.tensor(data, dtype=as_dtype(dtype)), requires_grad)


@rule("torch.as_tensor", "torch.asarray")
def as_tensor(data: Any, dtype: DType = None, device: DeviceLike = None) -> Alias:
    if not is_tensor(data):
        return tensor(data, dtype=dtype)
    if dtype is None:
        return data
    return in_dtype(data, as_dtype(dtype))


@rule("torch.scalar_tensor")
def scalar_tensor(s: Any, *, dtype: DType = None, device: DeviceLike = None) -> Floats:
    return tensor(s, dtype=ms.float32 if dtype is None else dtype)


@rule("torch.from_numpy")
def from_numpy(ndarray: np.ndarray) -> AnyDtype:
    return ms.from_numpy(ndarray)


@rule("torch.frombuffer")
def frombuffer(buffer: Any, *, dtype: DType, count: int = -1, offset: int = 0) -> AnyDtype:
    return Tensor(np.frombuffer(buffer, numpy_dtype(dtype), count, offset))


@rule("Tensor.new_tensor")
def new_tensor(
    input: Tensor, data: Any, *, dtype: DType = None, device: DeviceLike = None, requires_grad: bool = False
) -> Tensor:
    return tensor(data, dtype=input.dtype if dtype is None else dtype, requires_grad=requires_grad)


@rule("torch.autograd.Variable", "torch.autograd.variable.Variable")
def variable(data: Tensor, requires_grad: bool = False, volatile: bool = False) -> View:
    """Wrapping a tensor cuts it off from its history."""
    return tracked(ops.stop_gradient(data), requires_grad)


def _filled(shape: Any, value: Any, dtype: DType) -> Tensor:
    if rare(is_tensor(value)):
        value = value.item()
    return ops.full(shape_argument((shape,)), value, dtype=as_dtype(dtype))


@rule("torch.full")
def full(
    size: Any,
    fill_value: Any,
    *,
    dtype: DType = None,
    layout: Any = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
) -> AnyDtype:
    if dtype is not None:
        return tracked(_filled(size, fill_value, dtype), requires_grad)
    if is_float(fill_value):
        return tracked(_filled(size, fill_value, ms.float32), requires_grad)
    if is_int(fill_value):
        return tracked(_filled(size, fill_value, ms.int64), requires_grad)
    number = fill_value.item() if is_tensor(fill_value) else fill_value
    return tracked(_filled(size, number, common_dtype((number,))), requires_grad)


@rule("Tensor.new_full")
def new_full(
    input: Tensor,
    size: Any,
    fill_value: Any,
    *,
    dtype: DType = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
) -> Tensor:
    return tracked(_filled(size, fill_value, input.dtype if dtype is None else dtype), requires_grad)


@rule("torch.full_like")
def full_like(
    input: Tensor,
    fill_value: Any,
    *,
    dtype: DType = None,
    layout: Any = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    memory_format: Any = None,
) -> Tensor:
    if rare(is_tensor(fill_value)):
        fill_value = fill_value.item()
    return tracked(ops.full_like(input, fill_value, dtype=as_dtype(dtype)), requires_grad)


@rule("torch.zeros", "torch.empty")
def zeros(
    *args: Any,
    size: Any = None,
    dtype: DType = None,
    layout: Any = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
    memory_format: Any = None,
) -> Floats:
    shape = shape_argument(args, size)
    if dtype is None and rare(is_sequence(shape) and len(shape) == 0):
        dtype = ms.float32  # MindSpore has no default dtype for a 0-d tensor
    return tracked(ops.zeros(shape, dtype=as_dtype(dtype)), requires_grad)


@rule("torch.zeros_like", "torch.empty_like")
def zeros_like(
    input: Tensor,
    *,
    dtype: DType = None,
    layout: Any = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
    memory_format: Any = None,
) -> Tensor:
    return tracked(ops.zeros_like(input, dtype=as_dtype(dtype)), requires_grad)


@rule("Tensor.new_zeros", "Tensor.new_empty")
def new_zeros(
    input: Tensor,
    *args: Any,
    size: Any = None,
    dtype: DType = None,
    layout: Any = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    if dtype is None:
        return tracked(input.new_zeros(shape_argument(args, size)), requires_grad)
    return tracked(input.new_zeros(shape_argument(args, size), dtype=as_dtype(dtype)), requires_grad)


@rule("torch.ones")
def ones(
    *args: Any,
    size: Any = None,
    dtype: DType = None,
    layout: Any = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
    memory_format: Any = None,
) -> Floats:
    shape = shape_argument(args, size)
    if dtype is None and rare(is_sequence(shape) and len(shape) == 0):
        dtype = ms.float32  # MindSpore has no default dtype for a 0-d tensor
    return tracked(ops.ones(shape, dtype=as_dtype(dtype)), requires_grad)


@rule("torch.ones_like")
def ones_like(
    input: Tensor,
    *,
    dtype: DType = None,
    layout: Any = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
    memory_format: Any = None,
) -> Tensor:
    return tracked(ops.ones_like(input, dtype=as_dtype(dtype)), requires_grad)


@rule("Tensor.new_ones")
def new_ones(
    input: Tensor,
    *args: Any,
    size: Any = None,
    dtype: DType = None,
    layout: Any = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    if dtype is None:
        return tracked(input.new_ones(shape_argument(args, size)), requires_grad)
    return tracked(input.new_ones(shape_argument(args, size), dtype=as_dtype(dtype)), requires_grad)


@rule("torch.eye")
def eye(
    n: int,
    m: int | None = None,
    *,
    dtype: DType = None,
    layout: Any = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Floats:
    return tracked(ops.eye(n, m, dtype=as_dtype(dtype)), requires_grad)
