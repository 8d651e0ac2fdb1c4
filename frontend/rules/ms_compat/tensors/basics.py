"""What every tensor can be asked, and its copies."""

import math
from typing import Any

import numpy as np
from mindspore import Tensor, ops

from ..core.kinds import Alias, DType, Shape, View
from ..core.registry import attribute, constant, rule, setter
from ..core.writes import new_storage, write


@rule("torch.Size")
class Size(tuple[int, ...]):
    """Unlike a plain tuple, it tells a constructor such as `FloatTensor` that it holds sizes and not data."""

    def __new__(cls, sizes: Any = ()) -> "Size":
        return super().__new__(cls, (int(size) for size in sizes))

    def numel(self) -> int:
        return math.prod(self)


def size_if_tuple(given: Any) -> Any:
    """For a constructor's argument that is a shape in some calls and something else in others."""
    return Size(given) if isinstance(given, tuple) else given


@constant("torch.Size")
def shape_class() -> type:
    return tuple


@attribute("Tensor.shape")
def shape_of(input: Tensor) -> Shape:
    return input.shape


@rule("Tensor.size")
def size(input: Tensor, dim: int | None = None) -> Shape | int:
    if dim is None:
        return input.shape
    return input.shape[dim]


@attribute("Tensor.ndim")
def ndim_of(input: Tensor) -> int:
    return input.ndim


@rule("Tensor.dim", "Tensor.ndimension")
def dim(input: Tensor) -> int:
    return input.ndim


@attribute("Tensor.dtype")
def dtype_of(input: Tensor) -> DType:
    return input.dtype


@rule("torch.numel", "Tensor.numel", "Tensor.nelement")
def numel(input: Tensor) -> int:
    return input.numel()


@rule("Tensor.element_size")
@attribute("Tensor.itemsize")
def element_size(input: Tensor) -> int:
    return input.itemsize


@attribute("Tensor.nbytes")
def nbytes(input: Tensor) -> int:
    return input.nbytes


@rule("Tensor.item")
def item(input: Tensor) -> int | float | bool:
    return input.item()


@rule("Tensor.tolist")
def tolist(input: Tensor) -> list[Any] | int | float | bool:
    return input.tolist()


@rule("Tensor.numpy")
def to_numpy(input: Tensor, *, force: bool = False) -> np.ndarray:
    return input.asnumpy()


@rule("torch.is_tensor")
def is_a_tensor(obj: Any) -> bool:
    return isinstance(obj, Tensor)


@rule("torch.is_floating_point", "Tensor.is_floating_point")
def is_floating_point(input: Tensor) -> bool:
    return input.is_floating_point()


@rule("torch.is_complex", "Tensor.is_complex")
def has_complex_dtype(input: Tensor) -> bool:
    return input.is_complex()


@rule("Tensor.is_signed")
def is_signed(input: Tensor) -> bool:
    return input.is_signed()


@rule("torch.is_nonzero", "Tensor.is_nonzero")
def is_nonzero(input: Tensor) -> bool:
    return bool(input.item())


@rule("torch.is_same_size", "Tensor.is_same_size")
def is_same_size(input: Tensor, other: Tensor) -> bool:
    return bool(input.shape == other.shape)


@rule("Tensor.__format__")
def formatted(input: Tensor, format_spec: str) -> str:
    return format(input.item() if input.ndim == 0 else input, format_spec)


@rule("torch.clone", "Tensor.clone")
def clone(input: Tensor, *, memory_format: Any = None) -> Tensor:
    return ops.deepcopy(input)


@rule("torch.detach", "Tensor.detach")
def detach(input: Tensor) -> View:
    return ops.stop_gradient(input)


@attribute("Tensor.data")
def data_of(input: Tensor) -> View:
    return ops.stop_gradient(input)


@setter("Tensor.data")
def set_data(input: Tensor, value: Tensor) -> None:
    """Unlike a write, this may change the dtype."""
    if value.dtype != input.dtype:
        input.set_dtype(value.dtype)
    write(input, new_storage(value), detached=True)


@rule("Tensor.contiguous")
def contiguous(input: Tensor, memory_format: Any = None) -> Alias:
    return input.contiguous()


@rule("Tensor.is_contiguous")
def is_contiguous(input: Tensor, memory_format: Any = None) -> bool:
    if memory_format is None:
        return input.is_contiguous()
    return "channels_last" not in memory_format and input.is_contiguous()


@rule("Tensor.data_ptr")
def data_ptr(input: Tensor) -> int:
    """Equal for one tensor, which is what attention code tests. A view has a number of its own."""
    return id(input)


@ops.constexpr
def _strides(shape: Shape) -> Shape:
    return tuple(math.prod(max(size, 1) for size in shape[axis + 1 :]) for axis in range(len(shape)))


@rule("Tensor.stride")
def stride(input: Tensor, dim: int | None = None) -> Shape | int:
    """Those of the elements in order, which is how `as_strided` counts them here."""
    strides = _strides(input.shape)
    return strides if dim is None else strides[dim]


@rule("Tensor.record_stream")
def record_stream(input: Tensor, stream: Any) -> None:
    return None
