"""PyTorch's choice of a common dtype, and the forms in which it accepts numbers and sizes."""

from collections.abc import Sequence
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, ops

from ..core.compiling import compiling
from ..core.facts import is_complex, is_floating, is_sequence, may_have_history, rare
from ..core.kinds import Alias, DType, Shape
from ..core.registry import rule
from .dtypes import numpy_dtype

_BOOL, _INTEGER, _FLOATING, _COMPLEX = range(4)
# From narrow to wide, in each category.
_CATEGORIES = (
    (ms.bool_,),
    (ms.uint8, ms.int8, ms.int16, ms.int32, ms.int64),
    (ms.float16, ms.bfloat16, ms.float32, ms.float64),
    (ms.complex64, ms.complex128),
)
_RANKS = {dtype: (kind, width) for kind, group in enumerate(_CATEGORIES) for width, dtype in enumerate(group)}
_NEITHER_HOLDS_THE_OTHER = {
    frozenset((ms.uint8, ms.int8)): ms.int16,
    frozenset((ms.float16, ms.bfloat16)): ms.float32,
    frozenset((ms.float64, ms.complex64)): ms.complex128,
}


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if type(value) in (tuple, list):
        items = [_plain(item) for item in value]
        return value if all(new is old for new, old in zip(items, value)) else type(value)(items)
    return value


@ops.constexpr
def _plain_constant(value: Any) -> Any:
    return _plain(value)


def plain(value: Any) -> Any:
    """Turns NumPy scalars into Python numbers, also inside tuples and lists."""
    if not compiling():
        return _plain(value)
    if isinstance(value, (tuple, list)):
        items = [plain(item) for item in value]
        return tuple(items) if isinstance(value, tuple) else items
    return _plain_constant(value) if isinstance(value, np.generic) else value


def sizes(args: Sequence[Any]) -> Shape:
    """The shape meant by `*args`: separate sizes, or one sequence of them."""
    if len(args) == 1 and (is_sequence(args[0]) or isinstance(args[0], np.ndarray) and args[0].ndim):
        args = args[0]
    return tuple([int(size) for size in args])


@ops.constexpr
def _wider(type1: DType, type2: DType) -> DType:
    return _NEITHER_HOLDS_THE_OTHER.get(frozenset((type1, type2)), max(type1, type2, key=_RANKS.__getitem__))


@ops.constexpr
def _category(dtype: DType) -> int:
    return _RANKS[dtype][0]


@rule("torch.promote_types")
def promote_types(type1: DType, type2: DType) -> DType:
    return _wider(type1, type2)


@rule("torch.can_cast")
def can_cast(from_: DType, to: DType) -> bool:
    return bool(_category(from_) <= _category(to))


@ops.constexpr
def _strongest(candidates: tuple[tuple[int, DType], ...]) -> DType:
    """Takes pairs of a tier and a dtype. The graph compiler runs it as it is."""
    tiers: dict[int, DType] = {}
    for tier, dtype in candidates:
        tiers[tier] = promote_types(tiers.get(tier, dtype), dtype)
    result, *weaker = (tiers[tier] for tier in sorted(tiers))
    for dtype in weaker:
        if (_RANKS[result][0], _RANKS[dtype][0]) == (_FLOATING, _COMPLEX):
            result = promote_types(result, ms.complex64)
        elif _RANKS[dtype][0] > _RANKS[result][0]:
            result = dtype
    return result


def _candidate(operand: Any) -> tuple[int, DType]:
    if isinstance(operand, Tensor):
        return (0 if operand.ndim else 1), operand.dtype
    if isinstance(operand, (bool, np.bool_)):
        return 2, ms.bool_
    if isinstance(operand, (int, np.integer)):
        return 2, ms.int64
    return 2, (ms.float32 if isinstance(operand, (float, np.floating)) else ms.complex64)


def common_dtype(operands: Sequence[Any]) -> DType:
    """A 0-d tensor yields to one with dimensions, and a number to both, unless its category is higher."""
    return _strongest(tuple([_candidate(operand) for operand in operands]))


@rule("torch.result_type")
def result_type(tensor: Any, other: Any) -> DType:
    return common_dtype((tensor, other))


def before_rounding(input: Tensor) -> Tensor:
    """MindSpore passes a gradient through a cast to integers or bools. PyTorch stops it."""
    if may_have_history(input) and not rare(not is_floating(input)):
        return ops.stop_gradient(input)
    return input


def before_cast(input: Tensor, target: Any) -> Tensor:
    """What to cast, given a dtype or a tensor that has it."""
    if rare(not is_floating(target)) and not rare(is_complex(target)):
        return before_rounding(input)
    return input


@ops.constexpr
def array_in_dtype(values: Any, dtype: DType) -> Tensor:
    """An array or numbers, as a tensor of this dtype. It runs no operator, so a graph gets a constant."""
    if values is None:
        raise TypeError("a tensor cannot be made from None")
    if dtype == ms.bfloat16:
        return Tensor(np.array(values, np.float32), dtype)
    return Tensor(np.array(values).astype(numpy_dtype(dtype)))


def in_dtype(value: Any, dtype: DType) -> Tensor:
    """A tensor or a number, as a tensor of this dtype."""
    if not isinstance(value, Tensor):
        if compiling() and not ops.isconstant(value):
            return ops.scalar_to_tensor(value, dtype)
        return array_in_dtype(value, dtype)
    return value if value.dtype == dtype else before_cast(value, dtype).astype(dtype)


def promoted(tensors: Sequence[Any]) -> list[Tensor]:
    """Tensors and numbers, as tensors of their common dtype."""
    dtype = common_dtype(tensors)
    return [in_dtype(tensor, dtype) for tensor in tensors]


def floating(input: Tensor) -> Alias:
    """What a function with fractional results computes on."""
    if rare(not is_floating(input)) and not is_complex(input):
        return input.astype(ms.float32)
    return input
