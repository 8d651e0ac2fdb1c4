"""The pairs of operands that MindSpore's operators do not combine as PyTorch's do."""

from collections.abc import Callable
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, ops

from ..core.facts import is_complex, is_double, is_number, is_numpy, is_tensor, rare
from .dtypes import numpy_dtype
from .promotion import plain, promoted

# MindSpore widens these to suit a 0-d tensor.
_NARROW = (ms.float16, ms.bfloat16, ms.int32, ms.int16, ms.int8, ms.uint8)


def _is_unusual(value: Any, partner: Any) -> bool:
    # NumPy would take the operation over; beside a double, a Python number would be rounded to float32.
    if rare(is_numpy(value)) or rare(isinstance(value, complex)):
        return True
    if rare(is_tensor(value) and is_double(value)) or rare(is_tensor(value) and is_complex(value)):
        return True
    return rare(is_tensor(value) and value.dtype in _NARROW and is_tensor(partner) and partner.ndim == 0)


def needs_promotion(input: Any, other: Any) -> bool:
    return _is_unusual(input, other) or _is_unusual(other, input)


@ops.constexpr
def _beside(array: np.ndarray, other_dtype: Any) -> Tensor:
    dtype = other_dtype if isinstance(other_dtype, np.dtype) else numpy_dtype(other_dtype)
    return Tensor(array.astype(np.result_type(array.dtype, dtype)))


def tensor_operands(input: Any, other: Any) -> list[Tensor]:
    """Both as tensors of one dtype. Beside an array, PyTorch lets NumPy choose it."""
    input, other = plain(input), plain(other)
    if isinstance(input, np.ndarray):
        input = _beside(input, other.dtype)
    if isinstance(other, np.ndarray):
        other = _beside(other, input.dtype)
    return promoted((input, other))


def _is_operand(value: Any) -> bool:
    return is_tensor(value) or is_number(value) or is_numpy(value) or isinstance(value, complex)


def combined(operation: Callable[[Any, Any], Any], input: Any, other: Any) -> Any:
    """A comparison with something that is no number, such as None, is left to Python."""
    if not _is_operand(input) or not _is_operand(other):
        return operation(input, other)
    return operation(*tensor_operands(input, other))
