"""Distributions over classes and counts."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, mint, ops

from ..core.kinds import Indices
from ..core.registry import rule
from ..tensors.seeds import numpy_source
from .distribution_base import (
    Distribution,
    broadcast_all,
    float_limits,
    probs_to_logits,
    register_kl,
    spread_to,
)


def _given(probs: Any, logits: Any) -> tuple[str, Tensor]:
    if (probs is None) == (logits is None):
        raise ValueError("give either probs or logits")
    return ("logits", *broadcast_all(logits)) if probs is None else ("probs", *broadcast_all(probs))


def _divergence_terms(p: Tensor, q: Tensor, log_ratio: Tensor) -> Tensor:
    """p log(p / q), with its limits where either is zero."""
    p, q, log_ratio = broadcast_all(p, q, log_ratio)
    return ops.masked_fill(ops.masked_fill(p * log_ratio, q == 0, math.inf), p == 0, 0.0)


@rule("torch.distributions.Bernoulli", "torch.distributions.bernoulli.Bernoulli")
class Bernoulli(Distribution):
    def __init__(self, probs: Any = None, logits: Any = None, validate_args: bool | None = None) -> None:
        name, value = _given(probs, logits)
        self._arguments, vars(self)[name] = (name,), value
        super().__init__(value.shape)

    @cached_property
    def probs(self) -> Tensor:
        return ops.sigmoid(self.logits)

    @cached_property
    def logits(self) -> Tensor:
        return probs_to_logits(self.probs, True)

    @property
    def mean(self) -> Tensor:
        return self.probs

    @property
    def mode(self) -> Tensor:
        return ops.masked_fill((self.probs > 0.5).astype(self.probs.dtype), self.probs == 0.5, math.nan)

    @property
    def variance(self) -> Tensor:
        return self.probs * (1 - self.probs)

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return (self._uniform(sample_shape, self.probs) < self.probs).astype(self.probs.dtype)

    def log_prob(self, value: Tensor) -> Tensor:
        return -value * ops.softplus(-self.logits) - (1 - value) * ops.softplus(self.logits)

    def entropy(self) -> Tensor:
        return -self.log_prob(self.probs)


@rule("torch.distributions.Categorical", "torch.distributions.categorical.Categorical")
class Categorical(Distribution):
    def __init__(self, probs: Any = None, logits: Any = None, validate_args: bool | None = None) -> None:
        name, value = _given(probs, logits)
        self._arguments, self._num_events = (name,), value.shape[-1]
        vars(self)[name] = value / value.sum(-1, True) if name == "probs" else value - ops.logsumexp(value, -1, True)
        super().__init__(value.shape[:-1])

    @cached_property
    def probs(self) -> Tensor:
        return self.logits.exp()

    @cached_property
    def logits(self) -> Tensor:
        return probs_to_logits(self.probs)

    @property
    def param_shape(self) -> tuple[int, ...]:
        return (*self.batch_shape, self._num_events)

    @property
    def mode(self) -> Indices:
        return Tensor(np.array(self.probs.asnumpy().argmax(-1), np.int64))

    def sample(self, sample_shape: Sequence[int] = ()) -> Indices:
        # The first class whose running total passes a uniform draw. A class of no weight is never that one.
        totals = np.cumsum(self.probs.asnumpy(), -1, np.float64)
        if not np.isfinite(totals).all():
            raise ValueError("the probabilities are not all finite")
        draws = numpy_source(None).random((*self._extended_shape(sample_shape), 1)) * totals[..., -1:]
        return Tensor(np.array((totals <= draws).sum(-1), np.int64))

    def log_prob(self, value: Tensor) -> Tensor:
        shape = np.broadcast_shapes(value.shape, self.batch_shape)
        logits = spread_to(self.logits, (*shape, self._num_events)).reshape(-1, self._num_events)
        return mint.gather(logits, 1, spread_to(value.astype(ms.int64), shape).reshape(-1, 1)).reshape(shape)

    def entropy(self) -> Tensor:
        return -(mint.clamp(self.logits, min=float(float_limits(self.logits).min)) * self.probs).sum(-1)


@rule("torch.distributions.OneHotCategorical", "torch.distributions.one_hot_categorical.OneHotCategorical")
class OneHotCategorical(Distribution):
    def __init__(self, probs: Any = None, logits: Any = None, validate_args: bool | None = None) -> None:
        self._categorical = Categorical(probs, logits)
        self._arguments = self._categorical._arguments
        super().__init__(self._categorical.batch_shape, self._categorical.param_shape[-1:])

    @property
    def probs(self) -> Tensor:
        return self._categorical.probs

    @property
    def logits(self) -> Tensor:
        return self._categorical.logits

    @property
    def mean(self) -> Tensor:
        return self.probs

    @property
    def mode(self) -> Indices:
        return self._one_hot(self._categorical.mode).astype(ms.int64)

    @property
    def variance(self) -> Tensor:
        return self.probs * (1 - self.probs)

    def _one_hot(self, classes: Tensor) -> Tensor:
        return classes.unsqueeze(-1) == ops.arange(self.event_shape[0])

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self._one_hot(self._categorical.sample(sample_shape)).astype(self.probs.dtype)

    def log_prob(self, value: Tensor) -> Tensor:
        return self._categorical.log_prob(Tensor(np.array(value.asnumpy().argmax(-1), np.int64)))

    def entropy(self) -> Tensor:
        return self._categorical.entropy()


@rule(
    "torch.distributions.OneHotCategoricalStraightThrough",
    "torch.distributions.one_hot_categorical.OneHotCategoricalStraightThrough",
)
class OneHotCategoricalStraightThrough(OneHotCategorical):
    has_rsample = True

    def __init__(self, probs: Any = None, logits: Any = None, validate_args: bool | None = None) -> None:
        super().__init__(probs, logits)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.sample(sample_shape) + (self.probs - ops.stop_gradient(self.probs))


@rule("torch.distributions.Poisson", "torch.distributions.poisson.Poisson")
class Poisson(Distribution):
    _arguments = ("rate",)

    def __init__(self, rate: Any, validate_args: bool | None = None) -> None:
        (self.rate,) = broadcast_all(rate)
        super().__init__(self.rate.shape)

    @property
    def mean(self) -> Tensor:
        return self.rate

    @property
    def variance(self) -> Tensor:
        return self.rate

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        counts = numpy_source(None).poisson(self.rate.asnumpy(), self._extended_shape(sample_shape))
        return Tensor(np.array(counts)).astype(self.rate.dtype)

    def log_prob(self, value: Tensor) -> Tensor:
        rate, count = broadcast_all(self.rate, value)
        count = count.astype(rate.dtype)
        return ops.xlogy(count, rate) - rate - ops.lgamma(count + 1)


@register_kl(Bernoulli, Bernoulli)
def _bernoulli_kl(p: Bernoulli, q: Bernoulli) -> Tensor:
    ones = _divergence_terms(p.probs, q.probs, ops.softplus(-q.logits) - ops.softplus(-p.logits))
    return ones + _divergence_terms(1 - p.probs, 1 - q.probs, ops.softplus(q.logits) - ops.softplus(p.logits))


@register_kl(Categorical, Categorical)
@register_kl(OneHotCategorical, OneHotCategorical)
def _categorical_kl(p: Any, q: Any) -> Tensor:
    return _divergence_terms(p.probs, q.probs, p.logits - q.logits).sum(-1)


@register_kl(Poisson, Poisson)
def _poisson_kl(p: Poisson, q: Poisson) -> Tensor:
    return p.rate * (p.rate / q.rate).log() + q.rate - p.rate
