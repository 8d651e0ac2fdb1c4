"""The names of dtypes, and what can be asked about them."""

from typing import Any

import mindspore as ms
import numpy as np
from mindspore import ops

from ..core.facts import is_dtype, rare
from ..core.kinds import DType
from ..core.registry import constant, rule

_PYTHON_TYPES = {bool: ms.bool_, int: ms.int64, float: ms.float64, complex: ms.complex128}
# NumPy has no bfloat16. It is a float32 that keeps 7 bits of the fraction.
_BFLOAT16_EPS = 2.0**-7


@ops.constexpr
def numpy_dtype(dtype: DType) -> Any:
    """MindSpore's own function for this is deprecated, and its warning stops an export."""
    return np.dtype(str(dtype).lower()).type


def as_dtype(dtype: Any) -> DType:
    """PyTorch also takes Python's number types as dtypes."""
    if rare(dtype is not None and not is_dtype(dtype)):
        return _PYTHON_TYPES[dtype]
    return dtype


@constant("torch.float32", "torch.float")
def float32_dtype() -> DType:
    return ms.float32


@constant("torch.float64", "torch.double")
def float64_dtype() -> DType:
    return ms.float64


@constant("torch.float16", "torch.half")
def float16_dtype() -> DType:
    return ms.float16


@constant("torch.bfloat16")
def bfloat16_dtype() -> DType:
    return ms.bfloat16


@constant("torch.uint8")
def uint8_dtype() -> DType:
    return ms.uint8


@constant("torch.int8")
def int8_dtype() -> DType:
    return ms.int8


@constant("torch.int16", "torch.short")
def int16_dtype() -> DType:
    return ms.int16


@constant("torch.int32", "torch.int")
def int32_dtype() -> DType:
    return ms.int32


@constant("torch.int64", "torch.long")
def int64_dtype() -> DType:
    return ms.int64


@constant("torch.bool")
def bool_dtype() -> DType:
    return ms.bool_


@constant("torch.complex64", "torch.cfloat")
def complex64_dtype() -> DType:
    return ms.complex64


@constant("torch.complex128", "torch.cdouble")
def complex128_dtype() -> DType:
    return ms.complex128


@constant("torch.dtype")
def dtype_class() -> type:
    return ms.Type


@rule("torch.get_default_dtype")
def get_default_dtype() -> DType:
    return ms.float32


@rule("torch.set_default_dtype")
def set_default_dtype(d: DType) -> None:
    if d != ms.float32:
        raise NotImplementedError("MindSpore's default dtype is always float32: pass dtype= where tensors are made")


@rule("torch.finfo")
class finfo:
    def __init__(self, type: DType = None) -> None:
        dtype = ms.float32 if type is None else as_dtype(type)
        limits = np.finfo(np.float32 if dtype == ms.bfloat16 else numpy_dtype(dtype))
        self.bits, self.eps, self.max = limits.bits, float(limits.eps), float(limits.max)
        self.resolution = float(f"{limits.resolution:.0e}")
        if dtype == ms.bfloat16:
            self.bits, self.eps, self.max, self.resolution = 16, _BFLOAT16_EPS, (2 - _BFLOAT16_EPS) * 2.0**127, 0.01
        self.min = -self.max
        self.tiny = self.smallest_normal = float(limits.tiny)


@rule("torch.iinfo")
class iinfo:
    def __init__(self, type: DType) -> None:
        limits = np.iinfo(numpy_dtype(as_dtype(type)))
        self.bits, self.min, self.max = limits.bits, int(limits.min), int(limits.max)
