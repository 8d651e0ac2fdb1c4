"""Changes of dtype and of device.

MindSpore places tensors itself, so a move is no operation at all. Its casts make a new object even when the dtype is
already right, which only a later in-place write could notice.
"""

from typing import Any

import mindspore as ms
from mindspore import Tensor

from ..core.facts import is_bool, is_dtype, is_tensor, rare
from ..core.kinds import Alias, DeviceLike
from ..core.registry import rule
from .basics import clone
from .dtypes import as_dtype
from .promotion import before_cast, before_rounding
from .typed_tensors import dtype_of_type, type_name


def _to_dtype(input: Tensor, dtype: Any) -> Tensor:
    if rare(input.dtype == dtype):
        return input
    dtype = as_dtype(dtype)
    return before_cast(input, dtype).to(dtype)


@rule("Tensor.to")
def to(
    input: Tensor,
    target: Any = None,
    dtype: Any = None,
    non_blocking: bool = False,
    copy: bool = False,
    *,
    device: DeviceLike = None,
    memory_format: Any = None,
) -> Alias:
    if copy:
        input = clone(input)
    # After a dtype or a tensor, the next positional argument is `non_blocking`.
    if dtype is not None and not rare(is_bool(dtype)):
        return _to_dtype(input, dtype)
    if is_tensor(target):
        return _to_dtype(before_cast(input, target), target.dtype)
    if is_dtype(target) or rare(isinstance(target, type)):
        return _to_dtype(input, target)
    return input


@rule("Tensor.type")
def to_type(input: Tensor, dtype: Any = None, non_blocking: bool = False) -> Alias | str:
    if dtype is None:
        return type_name(input.dtype)
    if is_dtype(dtype):
        return _to_dtype(input, dtype)
    return _to_dtype(input, dtype_of_type(dtype))


@rule("Tensor.type_as")
def type_as(input: Tensor, other: Tensor) -> Alias:
    return before_cast(input, other).type_as(other)


@rule("Tensor.cuda", "Tensor.cpu", "Tensor.pin_memory", "Tensor.share_memory_")
def unmoved(input: Tensor, device: DeviceLike = None, non_blocking: bool = False, memory_format: Any = None) -> Alias:
    return input


@rule("Tensor.float")
def to_float(input: Tensor, memory_format: Any = None) -> Alias:
    if rare(input.dtype == ms.float32):
        return input
    return input.float()


@rule("Tensor.double")
def to_double(input: Tensor, memory_format: Any = None) -> Alias:
    if rare(input.dtype == ms.float64):
        return input
    return input.double()


@rule("Tensor.half")
def to_half(input: Tensor, memory_format: Any = None) -> Alias:
    if rare(input.dtype == ms.float16):
        return input
    return input.half()


@rule("Tensor.bfloat16")
def to_bfloat16(input: Tensor, memory_format: Any = None) -> Alias:
    if rare(input.dtype == ms.bfloat16):
        return input
    return input.bfloat16()


@rule("Tensor.long")
def to_long(input: Tensor, memory_format: Any = None) -> Alias:
    if rare(input.dtype == ms.int64):
        return input
    return before_rounding(input).long()


@rule("Tensor.int")
def to_int(input: Tensor, memory_format: Any = None) -> Alias:
    if rare(input.dtype == ms.int32):
        return input
    return before_rounding(input).int()


@rule("Tensor.short")
def to_short(input: Tensor, memory_format: Any = None) -> Alias:
    if rare(input.dtype == ms.int16):
        return input
    return before_rounding(input).short()


@rule("Tensor.byte")
def to_byte(input: Tensor, memory_format: Any = None) -> Alias:
    if rare(input.dtype == ms.uint8):
        return input
    return before_rounding(input).byte()


@rule("Tensor.bool")
def to_bool(input: Tensor, memory_format: Any = None) -> Alias:
    if rare(input.dtype == ms.bool_):
        return input
    return before_rounding(input).bool()


@rule("Tensor.char")
def to_char(input: Tensor, memory_format: Any = None) -> Alias:
    return _to_dtype(before_rounding(input), ms.int8)


@rule("Tensor.cfloat")
def to_cfloat(input: Tensor, memory_format: Any = None) -> Alias:
    return _to_dtype(input, ms.complex64)


@rule("Tensor.cdouble")
def to_cdouble(input: Tensor, memory_format: Any = None) -> Alias:
    return _to_dtype(input, ms.complex128)
