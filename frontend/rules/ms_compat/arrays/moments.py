"""Variance, standard deviation and covariance."""

import math
from typing import Any

from mindspore import Tensor, ops

from ..core.facts import is_bool, is_complex, is_empty, is_float, is_list, rare
from ..core.kinds import Floats, Reals
from ..core.registry import rule
from ..tensors.promotion import floating
from .axes import Dims, keyword_or
from .reductions import mean, reduced_count, sum


def safe_root(input: Tensor, exponent: float = 0.5) -> Tensor:
    """`input ** exponent`, with PyTorch's gradient for a norm or a deviation of zero: 0, not NaN."""
    zero = input == 0
    safe = input.masked_fill(zero, 1.0)
    return (ops.sqrt(safe) if exponent == 0.5 else safe**exponent).masked_fill(zero, 0.0)


def _variance(input: Tensor, dim: Dims, correction: Any, keepdim: bool) -> Tensor:
    if is_complex(input):
        real, imaginary = ops.real(input), ops.imag(input)
        return _variance(real, dim, correction, keepdim) + _variance(imaginary, dim, correction, keepdim)
    centred = input - mean(input, dim, True)
    freedom = reduced_count(input, dim) - correction
    squares = sum(centred * centred, dim, keepdim)
    return squares / freedom if freedom > 0 else squares * math.inf


def _correction(unbiased: Any, correction: Any) -> Any:
    if correction is not None:
        return correction
    if unbiased is None or unbiased:
        return 1
    return 0


@rule("torch.var", "Tensor.var")
def var(
    input: Tensor,
    dim: Any = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: Any = None,
    axis: Dims = None,
    keepdims: bool | None = None,
) -> Reals:
    dim = keyword_or(axis, dim)
    keepdim = keyword_or(keepdims, keepdim)
    if is_bool(dim):
        dim, unbiased = None, dim
    correction = _correction(unbiased, correction)
    if is_empty(input) or rare(is_list(dim) or is_float(correction) or input.ndim == 0 or is_complex(input)):
        return _variance(input, dim, correction, keepdim)
    # ops.var has a gradient of NaN where the variance is zero.
    return input.var(dim, ddof=correction, keepdims=keepdim)


@rule("torch.std", "Tensor.std")
def std(
    input: Tensor,
    dim: Any = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: Any = None,
    axis: Dims = None,
    keepdims: bool | None = None,
) -> Reals:
    variance = var(input, keyword_or(axis, dim), unbiased, keyword_or(keepdims, keepdim), correction=correction)
    return safe_root(variance)


@rule("torch.var_mean")
def var_mean(
    input: Tensor, dim: Any = None, unbiased: bool | None = None, keepdim: bool = False, *, correction: Any = None
) -> tuple[Floats, Floats]:
    variance = var(input, dim, unbiased, keepdim, correction=correction)
    return variance, mean(input, None if is_bool(dim) else dim, keepdim)


@rule("torch.std_mean")
def std_mean(
    input: Tensor, dim: Any = None, unbiased: bool | None = None, keepdim: bool = False, *, correction: Any = None
) -> tuple[Floats, Floats]:
    variance, average = var_mean(input, dim, unbiased, keepdim, correction=correction)
    return safe_root(variance), average


@rule("torch.cov", "Tensor.cov")
def cov(input: Tensor, *, correction: int = 1) -> Floats:
    rows = floating(input).reshape(-1, input.shape[-1])
    centred = rows - rows.mean(1, True)
    return (centred.matmul(centred.T) / max(rows.shape[1] - correction, 0)).squeeze()


@rule("torch.corrcoef", "Tensor.corrcoef")
def corrcoef(input: Tensor) -> Floats:
    covariance = cov(input)
    if covariance.ndim == 0:
        return covariance / covariance
    deviations = covariance.diagonal().sqrt()
    ratios = covariance / deviations / deviations.unsqueeze(1)
    return ops.where(ops.isnan(ratios), ratios, ratios.clamp(-1, 1))
