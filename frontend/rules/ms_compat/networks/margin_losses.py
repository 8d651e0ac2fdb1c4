"""Losses that ask for a margin between scores or distances."""

from collections.abc import Callable
from typing import Any

import mindspore as ms
from mindspore import Tensor, ops

from ..core.facts import is_floating
from ..core.registry import rule
from .class_losses import softplus_of
from .distances import pairwise_distance
from .reductions import chosen_reduction, reduced_loss


def _hinge(value: Tensor) -> Tensor:
    """The positive part, with a slope of one at zero."""
    return ops.where(value < 0, ops.zeros_like(value), value)


def _is_one_of(classes: Tensor, like: Tensor) -> Tensor:
    return (classes.unsqueeze(-1) == ops.arange(like.shape[-1])).astype(like.dtype)


@rule("torch.nn.functional.margin_ranking_loss")
def margin_ranking_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0,
    size_average: Any = None,
    reduce: Any = None,
    reduction: str = "mean",
) -> Tensor:
    terms = _hinge(margin - (target if is_floating(target) else target.astype(input1.dtype)) * (input1 - input2))
    return reduced_loss(terms, chosen_reduction(size_average, reduce, reduction))


@rule("torch.nn.functional.hinge_embedding_loss")
def hinge_embedding_loss(
    input: Tensor,
    target: Tensor,
    margin: float = 1.0,
    size_average: Any = None,
    reduce: Any = None,
    reduction: str = "mean",
) -> Tensor:
    terms = _hinge(margin - input) * (target != 1).astype(input.dtype) + input * (target != -1).astype(input.dtype)
    return reduced_loss(terms, chosen_reduction(size_average, reduce, reduction))


@rule("torch.nn.functional.soft_margin_loss")
def soft_margin_loss(
    input: Tensor, target: Tensor, size_average: Any = None, reduce: Any = None, reduction: str = "mean"
) -> Tensor:
    return reduced_loss(
        softplus_of(-input * target.astype(input.dtype)), chosen_reduction(size_average, reduce, reduction)
    )


@rule("torch.nn.functional.cosine_embedding_loss")
def cosine_embedding_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0,
    size_average: Any = None,
    reduce: Any = None,
    reduction: str = "mean",
) -> Tensor:
    if target.ndim > 1 or input1.ndim != target.ndim + 1 or input2.ndim != input1.ndim:
        raise ValueError("cosine_embedding_loss takes two matrices and a vector, or two vectors and a scalar")
    squares = (ops.square(input1).sum(-1) + 1e-12) * (ops.square(input2).sum(-1) + 1e-12)
    cosine = (input1 * input2).sum(-1) / ops.sqrt(squares)
    alike, unlike = (target == 1).astype(cosine.dtype), (target == -1).astype(cosine.dtype)
    return reduced_loss(
        (1 - cosine) * alike + _hinge(cosine - margin) * unlike, chosen_reduction(size_average, reduce, reduction)
    )


@rule("torch.nn.functional.triplet_margin_with_distance_loss")
def triplet_margin_with_distance_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    *,
    distance_function: Callable[[Tensor, Tensor], Tensor] | None = None,
    margin: float = 1.0,
    swap: bool = False,
    reduction: str = "mean",
) -> Tensor:
    distance = pairwise_distance if distance_function is None else distance_function
    near, far = distance(anchor, positive), distance(anchor, negative)
    if swap:
        far = ops.minimum(far, distance(positive, negative))
    return reduced_loss(_hinge(margin + near - far), reduction)


@rule("torch.nn.functional.triplet_margin_loss")
def triplet_margin_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: float = 1.0,
    p: float = 2,
    eps: float = 1e-6,
    swap: bool = False,
    size_average: Any = None,
    reduce: Any = None,
    reduction: str = "mean",
) -> Tensor:
    def distance(first: Tensor, second: Tensor) -> Tensor:
        return pairwise_distance(first, second, p, eps)

    reduction = chosen_reduction(size_average, reduce, reduction)
    return triplet_margin_with_distance_loss(
        anchor, positive, negative, distance_function=distance, margin=margin, swap=swap, reduction=reduction
    )


@rule("torch.nn.functional.multi_margin_loss")
def multi_margin_loss(
    input: Tensor,
    target: Tensor,
    p: int = 1,
    margin: float = 1.0,
    weight: Tensor | None = None,
    size_average: Any = None,
    reduce: Any = None,
    reduction: str = "mean",
) -> Tensor:
    if p not in (1, 2):
        raise ValueError(f"p must be 1 or 2, not {p}")
    scores, classes = input.reshape(-1, input.shape[-1]), target.reshape(-1)
    right = ops.gather_elements(scores, 1, classes.unsqueeze(1))
    terms = (ops.relu(margin - right + scores) ** p * (1 - _is_one_of(classes, scores))).mean(1)
    if weight is not None:
        terms = terms * ops.gather(weight, classes, 0)
    return reduced_loss(terms.reshape(target.shape), chosen_reduction(size_average, reduce, reduction))


@rule("torch.nn.functional.multilabel_margin_loss")
def multilabel_margin_loss(
    input: Tensor, target: Tensor, size_average: Any = None, reduce: Any = None, reduction: str = "mean"
) -> Tensor:
    """A row of `target` lists its classes up to the first negative number."""
    is_listed = ops.cumsum((target < 0).astype(ms.int32), -1) == 0
    counts = (_is_one_of(target, input) * is_listed.astype(input.dtype).unsqueeze(-1)).sum(-2)
    pairs = counts.unsqueeze(-1) * (counts == 0).astype(input.dtype).unsqueeze(-2)
    gaps = 1 - input.unsqueeze(-1) + input.unsqueeze(-2)
    terms = (ops.relu(ops.where(pairs > 0, gaps, ops.zeros_like(gaps))) * pairs).sum(-1).mean(-1)
    return reduced_loss(terms, chosen_reduction(size_average, reduce, reduction))
