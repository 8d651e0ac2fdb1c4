"""Softmax and its relatives, as functions."""

import math

import mindspore as ms
from mindspore import Tensor, mint, ops

from ..core.facts import is_empty, rare, reads
from ..core.kinds import DType, Floats
from ..core.registry import rule
from .axes import axis_of, keyword_or
from .reductions import cast_to

_KERNEL_RANKS = (1, 2, 3, 4, 5, 6, 7)


def implicit_softmax_dim(input: Tensor) -> int:
    """The dimension that `torch.nn.functional` takes when it is given none."""
    return 0 if input.ndim in (0, 1, 3) else 1


def _log_softmax_of_any_rank(input: Tensor, dim: int) -> Tensor:
    axis = axis_of(dim, input.ndim)
    shape = input.shape or (1,)
    return ops.log_softmax(input.reshape(math.prod(shape[:axis]), shape[axis], -1), 1).reshape(input.shape)


@rule("torch.log_softmax", "Tensor.log_softmax", "torch.special.log_softmax")
def log_softmax(input: Tensor, dim: int | None = None, dtype: DType = None, *, axis: int | None = None) -> Floats:
    if rare(input.ndim not in _KERNEL_RANKS):
        return _log_softmax_of_any_rank(cast_to(input, dtype), keyword_or(axis, dim))
    return ops.log_softmax(cast_to(input, dtype), keyword_or(axis, dim))


def _softmax_of_any_rows(input: Tensor, dim: int) -> Tensor:
    if input.ndim == 0 or is_empty(input) or input.dtype not in (ms.float32, ms.float64):
        return log_softmax(input, dim).exp()
    # The CPU's log_softmax is ten times less exact than this quotient.
    weights = ops.exp(input - ops.amax(ops.stop_gradient(input), axis_of(dim, input.ndim), True))
    return weights / weights.sum(dim, True)


@rule("torch.softmax", "Tensor.softmax", "torch.special.softmax")
def softmax(input: Tensor, dim: int | None = None, dtype: DType = None, *, axis: int | None = None) -> Floats:
    # After a row that is all -inf, the CPU's softmax leaves the remaining rows unwritten.
    if reads("inf"):
        return _softmax_of_any_rows(cast_to(input, dtype), keyword_or(axis, dim))
    return ops.softmax(cast_to(input, dtype), keyword_or(axis, dim))


@rule("torch.nn.functional.softmax")
def functional_softmax(input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: DType = None) -> Floats:
    if rare(dim is None):
        if not reads("inf"):
            # Unlike ops.softmax, this chooses the dimension as PyTorch does.
            return mint.nn.functional.softmax(cast_to(input, dtype), dim)
        return softmax(input, implicit_softmax_dim(input), dtype)
    return softmax(input, dim, dtype)


@rule("torch.nn.functional.log_softmax")
def functional_log_softmax(input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: DType = None) -> Floats:
    if rare(dim is None):
        return log_softmax(input, implicit_softmax_dim(input), dtype)
    return log_softmax(input, dim, dtype)


@rule("torch.nn.functional.softmin")
def softmin(input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: DType = None) -> Floats:
    return functional_softmax(-input, dim, _stacklevel, dtype)


@rule("torch._softmax_backward_data")
def softmax_backward(grad_output: Tensor, output: Tensor, dim: int, input_dtype: DType) -> Floats:
    return output * (grad_output - (grad_output * output).sum(dim, True))
