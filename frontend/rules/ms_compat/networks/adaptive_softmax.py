"""A softmax over many classes, in which the rare ones share smaller layers."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from mindspore import Tensor, ops

from ..core.kinds import DeviceLike, DType, Indices
from ..core.registry import rule
from ..layers.dense_layers import Linear
from ..modules.containers import ModuleList, Sequential
from ..modules.module import Module
from .class_losses import nll_loss


class AdaptiveOutput(NamedTuple):
    output: Tensor
    loss: Tensor


@rule("torch.nn.AdaptiveLogSoftmaxWithLoss")
class AdaptiveLogSoftmaxWithLoss(Module):
    def __init__(
        self,
        in_features: int,
        n_classes: int,
        cutoffs: Sequence[int],
        div_value: float = 4.0,
        head_bias: bool = False,
        device: DeviceLike = None,
        dtype: DType = None,
    ) -> None:
        super().__init__()
        self.cutoffs = [*cutoffs, n_classes]
        if not cutoffs or any(low >= high for low, high in itertools.pairwise([0, *self.cutoffs])):
            raise ValueError(f"the cutoffs must rise from above 0 to below {n_classes}: {cutoffs}")
        self.in_features = in_features
        self.n_classes = n_classes
        self.div_value = div_value
        self.head_bias = head_bias
        self.shortlist_size = self.cutoffs[0]
        self.n_clusters = len(self.cutoffs) - 1
        self.head_size = self.shortlist_size + self.n_clusters
        self.head = Linear(in_features, self.head_size, bias=head_bias, dtype=dtype)
        self.tail = ModuleList()
        for rank, (low, high) in enumerate(itertools.pairwise(self.cutoffs), 1):
            width = int(in_features // div_value**rank)
            narrow = Linear(in_features, width, bias=False, dtype=dtype)
            self.tail.append(Sequential(narrow, Linear(width, high - low, bias=False, dtype=dtype)))

    def reset_parameters(self) -> None:
        for layer in (self.head, *itertools.chain(*self.tail)):
            layer.reset_parameters()

    def log_prob(self, input: Tensor) -> Tensor:
        head = ops.log_softmax(self.head(input), -1)
        parts = [head[..., : self.shortlist_size]]
        for index, cluster in enumerate(self.tail):
            place = self.shortlist_size + index
            parts.append(ops.log_softmax(cluster(input), -1) + head[..., place : place + 1])
        return ops.cat(parts, -1)

    def predict(self, input: Tensor) -> Indices:
        return self.log_prob(input).argmax(1)

    def construct(self, input_: Tensor, target_: Tensor) -> AdaptiveOutput:
        terms = nll_loss(self.log_prob(input_), target_, ignore_index=self.n_classes + 1, reduction="none")
        return AdaptiveOutput(-terms, terms.mean())
