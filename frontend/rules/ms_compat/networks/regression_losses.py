"""Losses that compare values element by element."""

import math
from typing import Any

from mindspore import Tensor, ops

from ..core.compiling import compiling
from ..core.facts import is_double, is_empty, is_float, is_floating, rare, same_dtype
from ..core.registry import rule
from .reductions import chosen_reduction, reduced_loss


def _weighted(terms: Tensor, weight: Tensor | None, reduction: str) -> Tensor:
    if weight is None:
        return reduced_loss(terms, reduction)
    if reduction == "mean":
        return (terms * weight).sum() / weight.sum()
    return reduced_loss(terms * weight, reduction)


def _difference(input: Tensor, target: Tensor) -> Tensor:
    if not is_floating(target):
        return input - target.astype(input.dtype)
    return input - target if is_floating(input) else input.astype(target.dtype) - target


def _is_unusual(input: Tensor, target: Tensor) -> bool:
    """MindSpore's losses work in float32, on tensors that have elements."""
    return is_empty(input) or is_double(input) or not same_dtype(input, target)


@rule("torch.nn.functional.mse_loss")
def mse_loss(
    input: Tensor,
    target: Tensor,
    size_average: Any = None,
    reduce: Any = None,
    reduction: str = "mean",
    weight: Tensor | None = None,
) -> Tensor:
    reduction = chosen_reduction(size_average, reduce, reduction)
    if weight is not None or rare(_is_unusual(input, target)):
        return _weighted(ops.square(_difference(input, target)), weight, reduction)
    return ops.mse_loss(input, target, reduction=reduction)


@rule("torch.nn.functional.l1_loss")
def l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: Any = None,
    reduce: Any = None,
    reduction: str = "mean",
    weight: Tensor | None = None,
) -> Tensor:
    reduction = chosen_reduction(size_average, reduce, reduction)
    if weight is not None or rare(_is_unusual(input, target)):
        return _weighted(ops.abs(_difference(input, target)), weight, reduction)
    return ops.l1_loss(input, target, reduction=reduction)


def _huber(input: Tensor, target: Tensor, delta: float) -> Tensor:
    gap = ops.abs(_difference(input, target))
    return ops.where(gap < delta, 0.5 * ops.square(gap), delta * (gap - 0.5 * delta))


@rule("torch.nn.functional.smooth_l1_loss")
def smooth_l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: Any = None,
    reduce: Any = None,
    reduction: str = "mean",
    beta: float = 1.0,
) -> Tensor:
    reduction = chosen_reduction(size_average, reduce, reduction)
    if rare(beta == 0):
        return l1_loss(input, target, reduction=reduction)
    if rare(_is_unusual(input, target) or input.shape != target.shape or input.ndim == 0 or not is_float(beta)):
        return reduced_loss(_huber(input, target, beta) / beta, reduction)
    return ops.smooth_l1_loss(input, target, beta=beta, reduction=reduction)


@rule("torch.nn.functional.huber_loss")
def huber_loss(
    input: Tensor, target: Tensor, reduction: str = "mean", delta: float = 1.0, weight: Tensor | None = None
) -> Tensor:
    if delta <= 0:
        raise ValueError(f"delta must be positive, not {delta}")
    terms = _huber(input, target, delta)
    return reduced_loss(terms if weight is None else terms * weight, reduction)


@rule("torch.nn.functional.kl_div")
def kl_div(
    input: Tensor,
    target: Tensor,
    size_average: Any = None,
    reduce: Any = None,
    reduction: str = "mean",
    log_target: bool = False,
) -> Tensor:
    if log_target:
        terms = ops.exp(target) * (target - input)
    else:
        terms = target * (ops.log(target + (target == 0).astype(target.dtype)) - input)
    if reduction != "batchmean":
        return reduced_loss(terms, chosen_reduction(size_average, reduce, reduction))
    # The deprecated flags replace the sum, and leave the division.
    return reduced_loss(terms, chosen_reduction(size_average, reduce, "sum")) / (input.shape[0] if input.ndim else 1)


@rule("torch.nn.functional.poisson_nll_loss")
def poisson_nll_loss(
    input: Tensor,
    target: Tensor,
    log_input: bool = True,
    full: bool = False,
    size_average: Any = None,
    eps: float = 1e-8,
    reduce: Any = None,
    reduction: str = "mean",
) -> Tensor:
    input = input if is_floating(input) else input.float()
    target = target if is_floating(target) else target.astype(input.dtype)
    terms = ops.exp(input) - target * input if log_input else input - target * ops.log(input + eps)
    if full:
        count = ops.maximum(target, 1.0)
        stirling = count * ops.log(count) - count + 0.5 * ops.log(2 * math.pi * count)
        terms = terms + stirling * (target > 1).astype(terms.dtype)
    return reduced_loss(terms, chosen_reduction(size_average, reduce, reduction))


@rule("torch.nn.functional.gaussian_nll_loss")
def gaussian_nll_loss(
    input: Tensor, target: Tensor, var: Any, full: bool = False, eps: float = 1e-6, reduction: str = "mean"
) -> Tensor:
    if not isinstance(var, Tensor):
        var = ops.ones_like(input) * var
    if not compiling() and var.size > 0 and (var < 0).any():
        raise ValueError("a variance cannot be negative")
    if var.shape != input.shape and var.shape == input.shape[:-1]:
        var = var.unsqueeze(-1)
    var = var + ops.stop_gradient(ops.maximum(var, eps) - var)
    terms = 0.5 * (ops.log(var) + ops.square(input - target) / var)
    return reduced_loss(terms + 0.5 * math.log(2 * math.pi) if full else terms, reduction)
