"""Losses on probabilities and scores of classes."""

from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, ops

from ..core.facts import is_double, is_empty, is_float, is_floating, rare, reads, same_dtype
from ..core.registry import rule
from ..core.writes import copy_of
from ..layers.sizes import along_channels
from .reductions import chosen_reduction, reduced_loss


def _class_axis(input: Tensor) -> int:
    return 0 if input.ndim == 1 else 1


def _log_probabilities(scores: Tensor, axis: int) -> Tensor:
    shifted = scores - ops.stop_gradient(ops.amax(scores, axis, True))
    return shifted - ops.log(ops.sum(ops.exp(shifted), axis, True))


def _index_loss(
    log_probs: Tensor, target: Tensor, weight: Tensor | None, ignore_index: int, reduction: str, smoothing: float
) -> Tensor:
    axis = _class_axis(log_probs)
    if log_probs.ndim == 1:
        target = target.reshape(())
    if is_floating(target) or target.shape != log_probs.shape[:axis] + log_probs.shape[axis + 1 :]:
        raise ValueError(f"a target of {target.dtype} {target.shape} does not index an input of {log_probs.shape}")
    if is_empty(target):
        return reduced_loss(target.astype(log_probs.dtype), reduction)
    target = target.astype(ms.int64)
    counts = target != ignore_index
    classes = target * counts.astype(ms.int64)
    # A negative class is sent out of range, where the operator refuses it.
    classes = ops.where(classes < 0, log_probs.shape[axis], classes)
    terms = -ops.gather_elements(log_probs, axis, classes.unsqueeze(axis)).squeeze(axis)
    shares = counts.astype(log_probs.dtype)
    if weight is not None:
        shares = shares * ops.gather(weight, classes, 0)
        log_probs = log_probs * along_channels(weight, log_probs)
    terms = terms * shares
    if smoothing > 0:
        terms = (1 - smoothing) * terms - smoothing * log_probs.mean(axis)
    terms = ops.where(counts, terms, ops.zeros_like(terms))
    return terms.sum() / shares.sum() if reduction == "mean" else reduced_loss(terms, reduction)


@rule("torch.nn.functional.nll_loss")
def nll_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: Any = None,
    ignore_index: int = -100,
    reduce: Any = None,
    reduction: str = "mean",
) -> Tensor:
    """`ops.nll_loss` gives NaN when any class has a probability of zero, and on CPU `mint` only takes matrices."""
    return _index_loss(input, target, weight, ignore_index, chosen_reduction(size_average, reduce, reduction), 0.0)


def _cross_entropy(
    input: Tensor, target: Tensor, weight: Tensor | None, ignore_index: int, reduction: str, smoothing: float
) -> Tensor:
    axis = _class_axis(input)
    log_probs = input if is_empty(input) else _log_probabilities(input, axis)
    if input.shape != target.shape or not is_floating(target):
        return _index_loss(log_probs, target, weight, ignore_index, reduction, smoothing)
    if smoothing > 0:
        target = target * (1 - smoothing) + smoothing / input.shape[axis]
    if weight is not None:
        target = target * along_channels(weight, input)
    return reduced_loss(-ops.sum(log_probs * target, axis), reduction)


@rule("torch.nn.functional.cross_entropy")
def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: Any = None,
    ignore_index: int = -100,
    reduce: Any = None,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    reduction = chosen_reduction(size_average, reduce, reduction)
    # MindSpore's own gives NaN when a score is minus infinity, as it is where a project masks its scores.
    may_be_masked = reads("inf", "masked_fill", "masked_fill_")
    if may_be_masked or rare(is_empty(input) or is_double(input) or not is_float(label_smoothing)):
        return _cross_entropy(input, target, weight, ignore_index, reduction, label_smoothing)
    return ops.cross_entropy(
        input, target, weight=weight, ignore_index=ignore_index, reduction=reduction, label_smoothing=label_smoothing
    )


def _bounded_log(value: Tensor) -> Tensor:
    is_zero = (value == 0).astype(value.dtype)
    return ops.maximum(ops.log(value + is_zero), -100.0) - 100 * is_zero


@rule("torch.nn.functional.binary_cross_entropy")
def binary_cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: Any = None,
    reduce: Any = None,
    reduction: str = "mean",
) -> Tensor:
    """MindSpore's own differs where a probability is 0 or 1."""
    if input.shape != target.shape:
        raise ValueError(f"the target's shape {target.shape} is not the input's, {input.shape}")
    reduction = chosen_reduction(size_average, reduce, reduction)
    if is_empty(input):
        return reduced_loss(copy_of(input), reduction)
    # Next to 0 and 1, PyTorch's gradient divides by 1e-12 in place of input * (1 - input).
    fixed = ops.stop_gradient(input)
    at_edge = fixed * (1 - fixed) < 1e-12
    inner = ops.where(at_edge, fixed, input)
    terms = -(target * _bounded_log(inner) + (1 - target) * _bounded_log(1 - inner))
    slope = ops.where(at_edge, ops.stop_gradient(input - target).astype(ms.float32) * 1e12, 0.0)
    terms = terms + ((input - fixed) * slope).astype(terms.dtype)
    return reduced_loss(terms if weight is None else terms * weight, reduction)


def softplus_of(value: Tensor) -> Tensor:
    """log(1 + exp(value)), with no overflow and with the right slope at zero."""
    is_positive = value > 0
    return ops.where(is_positive, value, ops.zeros_like(value)) + ops.log1p(
        ops.exp(ops.where(is_positive, -value, value))
    )


def _logit_terms(input: Tensor, target: Tensor, weight: Tensor | None, pos_weight: Tensor | None) -> Tensor:
    if input.shape != target.shape:
        raise ValueError(f"the target's shape {target.shape} is not the input's, {input.shape}")
    if is_empty(input):
        return copy_of(input)
    scale = 1 if pos_weight is None else (pos_weight - 1) * target + 1
    terms = (1 - target) * input + scale * softplus_of(-input)
    return (terms if weight is None else terms * weight).astype(target.dtype)


@rule("torch.nn.functional.binary_cross_entropy_with_logits")
def binary_cross_entropy_with_logits(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: Any = None,
    reduce: Any = None,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
) -> Tensor:
    reduction = chosen_reduction(size_average, reduce, reduction)
    if rare(is_empty(input) or is_double(input) or not same_dtype(input, target) or input.ndim == 0):
        return reduced_loss(_logit_terms(input, target, weight, pos_weight), reduction)
    if weight is not None or pos_weight is not None:
        return reduced_loss(_logit_terms(input, target, weight, pos_weight), reduction)
    return ops.binary_cross_entropy_with_logits(input, target, reduction=reduction)


@rule("torch.nn.functional.multilabel_soft_margin_loss")
def multilabel_soft_margin_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: Any = None,
    reduce: Any = None,
    reduction: str = "mean",
) -> Tensor:
    target = target.astype(input.dtype)
    terms = target * softplus_of(-input) + (1 - target) * softplus_of(input)
    return reduced_loss(
        (terms if weight is None else terms * weight).mean(-1), chosen_reduction(size_average, reduce, reduction)
    )


def host_integers(values: Any) -> np.ndarray:
    """Lengths, given as a tensor or as a sequence of numbers or of 0-d tensors."""
    if isinstance(values, Tensor):
        return values.asnumpy().astype(np.int64)
    return np.array([int(value) for value in values], np.int64)


@rule("torch.nn.functional.ctc_loss")
def ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Any,
    target_lengths: Any,
    blank: int = 0,
    reduction: str = "mean",
    zero_infinity: bool = False,
) -> Tensor:
    is_batched = log_probs.ndim == 3
    lengths = host_integers(target_lengths).reshape(-1)
    labels = targets.asnumpy()
    rows = labels if labels.ndim == 2 else np.split(labels, np.cumsum(lengths)[:-1])
    padded = np.zeros((len(lengths), max(1, lengths.max())), np.int64)
    for row, source, length in zip(padded, rows, lengths, strict=True):
        row[:length] = source[:length]
    if padded.min() < 0 or padded.max() >= log_probs.shape[-1]:
        raise ValueError(f"a label is not among the {log_probs.shape[-1]} classes")
    steps = Tensor(host_integers(input_lengths).reshape(-1))
    scores = log_probs if is_batched else log_probs.unsqueeze(1)
    terms = ops.ctc_loss(scores, Tensor(padded), steps, Tensor(lengths), blank, "none", zero_infinity)[0]
    if zero_infinity:
        terms = ops.where(ops.isinf(terms), ops.zeros_like(terms), terms)
    if reduction == "mean":
        terms = terms / Tensor(np.maximum(lengths, 1), terms.dtype)
    return reduced_loss(terms if is_batched else terms.squeeze(0), reduction)
