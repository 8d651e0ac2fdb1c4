"""Distances and similarities between vectors."""

import math

from mindspore import Tensor, ops

from ..core.registry import rule
from ..modules.module import Module


def _length(vectors: Tensor, p: float, dim: int, keepdim: bool) -> Tensor:
    """A p-norm whose gradient at zero is zero."""
    if p == 0:
        return ops.sum((vectors != 0).astype(vectors.dtype), dim, keepdim)
    if p == 1:
        return ops.sum(ops.abs(vectors), dim, keepdim)
    if p in (math.inf, -math.inf):
        return ops.amax(ops.abs(vectors), dim, keepdim) if p > 0 else ops.amin(ops.abs(vectors), dim, keepdim)
    total = ops.sum(ops.square(vectors) if p == 2 else ops.abs(vectors) ** p, dim, keepdim)
    is_zero = (total == 0).astype(total.dtype)
    return (total + is_zero) ** (1 / p) * (1 - is_zero)


def _direction(vectors: Tensor, dim: int, eps: float) -> Tensor:
    length = _length(vectors, 2, dim, True)
    # PyTorch raises the length to eps out of the gradient's sight.
    return vectors / (length + ops.stop_gradient(ops.maximum(length, eps) - length))


@rule("torch.nn.functional.cosine_similarity", "torch.cosine_similarity")
def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    """MindSpore's own bounds the product of the lengths, where PyTorch bounds each length."""
    if x1.shape != x2.shape:
        x1, x2 = x1 + ops.zeros_like(x2), x2 + ops.zeros_like(x1)
    return ops.sum(_direction(x1, dim, eps) * _direction(x2, dim, eps), dim)


@rule("torch.nn.functional.pairwise_distance", "torch.pairwise_distance")
def pairwise_distance(x1: Tensor, x2: Tensor, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False) -> Tensor:
    return _length(x1 - x2 + eps, p, -1, keepdim)


@rule("torch.nn.CosineSimilarity")
class CosineSimilarity(Module):
    def __init__(self, dim: int = 1, eps: float = 1e-8) -> None:
        super().__init__()
        self.dim = dim
        self.eps = eps

    def construct(self, x1: Tensor, x2: Tensor) -> Tensor:
        return cosine_similarity(x1, x2, self.dim, self.eps)


@rule("torch.nn.PairwiseDistance")
class PairwiseDistance(Module):
    def __init__(self, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False) -> None:
        super().__init__()
        self.norm = p
        self.eps = eps
        self.keepdim = keepdim

    def construct(self, x1: Tensor, x2: Tensor) -> Tensor:
        return pairwise_distance(x1, x2, self.norm, self.eps, self.keepdim)
