"""Distributions of the number of successes or failures in repeated trials."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from mindspore import Tensor, ops

from ..core.registry import rule
from ..tensors.seeds import numpy_source
from .distribution_base import Distribution, broadcast_all, register_kl
from .distributions_discrete import Bernoulli, Categorical


def _drawn(counts: Any, like: Tensor) -> Tensor:
    return Tensor(np.array(counts)).astype(like.dtype)


class _Trials(Distribution):
    """Has the chance of one trial as both `probs` and `logits`."""

    def __init__(self, trial: Any, *others: str) -> None:
        self._trial, self._arguments = trial, (*others, *trial._arguments)
        super().__init__(trial.batch_shape)

    @property
    def probs(self) -> Tensor:
        return self._trial.probs

    @property
    def logits(self) -> Tensor:
        return self._trial.logits

    def _log_sequence(self, successes: Any, failures: Any) -> Tensor:
        return -successes * ops.softplus(-self.logits) - failures * ops.softplus(self.logits)


class _CountedTrials(_Trials):
    def __init__(self, total_count: Any, probs: Any, logits: Any) -> None:
        trial = Bernoulli(probs, logits)
        (name,) = trial._arguments
        chance, count = broadcast_all(getattr(trial, name), total_count)
        self.total_count = count.astype(chance.dtype)
        super().__init__(Bernoulli(**{name: chance}), "total_count")


@rule("torch.distributions.Geometric", "torch.distributions.geometric.Geometric")
class Geometric(_Trials):
    def __init__(self, probs: Any = None, logits: Any = None, validate_args: bool | None = None) -> None:
        super().__init__(Bernoulli(probs, logits))

    @property
    def mean(self) -> Tensor:
        return 1 / self.probs - 1

    @property
    def variance(self) -> Tensor:
        return self.mean / self.probs

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return ops.stop_gradient((self._uniform(sample_shape, self.probs).log() / ops.log1p(-self.probs)).floor())

    def log_prob(self, value: Tensor) -> Tensor:
        value, probs = broadcast_all(value.astype(self.probs.dtype), self.probs)
        return value * ops.log1p(-ops.masked_fill(probs, value == 0, 0.0)) + probs.log()

    def entropy(self) -> Tensor:
        return self._trial.entropy() / self.probs


@rule("torch.distributions.Binomial", "torch.distributions.binomial.Binomial")
class Binomial(_CountedTrials):
    def __init__(
        self, total_count: Any = 1, probs: Any = None, logits: Any = None, validate_args: bool | None = None
    ) -> None:
        super().__init__(total_count, probs, logits)

    @property
    def mean(self) -> Tensor:
        return self.total_count * self.probs

    @property
    def variance(self) -> Tensor:
        return self.mean * (1 - self.probs)

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        trials, shape = self.total_count.asnumpy().astype(np.int64), self._extended_shape(sample_shape)
        return _drawn(numpy_source().binomial(trials, self.probs.asnumpy(), shape), self.probs)

    def log_prob(self, value: Tensor) -> Tensor:
        value = value.astype(self.total_count.dtype)
        failures = self.total_count - value
        orders = ops.lgamma(self.total_count + 1) - ops.lgamma(value + 1) - ops.lgamma(failures + 1)
        return orders + self._log_sequence(value, failures)


@rule("torch.distributions.NegativeBinomial", "torch.distributions.negative_binomial.NegativeBinomial")
class NegativeBinomial(_CountedTrials):
    def __init__(
        self, total_count: Any, probs: Any = None, logits: Any = None, validate_args: bool | None = None
    ) -> None:
        super().__init__(total_count, probs, logits)

    @property
    def mean(self) -> Tensor:
        return self.total_count * self.logits.exp()

    @property
    def variance(self) -> Tensor:
        return self.mean / ops.sigmoid(-self.logits)

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        source, shape = numpy_source(), self._extended_shape(sample_shape)
        rates = source.gamma(self.total_count.asnumpy(), np.exp(self.logits.asnumpy()), shape)
        return _drawn(source.poisson(rates), self.total_count)

    def log_prob(self, value: Tensor) -> Tensor:
        value = value.astype(self.total_count.dtype)
        trials = self.total_count + value
        orders = ops.lgamma(trials) - ops.lgamma(value + 1) - ops.lgamma(self.total_count)
        return ops.masked_fill(orders, trials == 0, 0.0) + self._log_sequence(value, self.total_count)


@rule("torch.distributions.Multinomial", "torch.distributions.multinomial.Multinomial")
class Multinomial(Distribution):
    def __init__(
        self, total_count: int = 1, probs: Any = None, logits: Any = None, validate_args: bool | None = None
    ) -> None:
        self.total_count, trial = total_count, Categorical(probs, logits)
        self.probs, self.logits = trial.probs, trial.logits
        super().__init__(trial.batch_shape, trial.param_shape[-1:])

    @property
    def mean(self) -> Tensor:
        return self.probs * self.total_count

    @property
    def variance(self) -> Tensor:
        return self.mean * (1 - self.probs)

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        chances, shape = self.probs.asnumpy().astype(np.float64), self._extended_shape(sample_shape)[:-1]
        counts = numpy_source().multinomial(self.total_count, chances / chances.sum(-1, keepdims=True), shape)
        return _drawn(counts, self.probs)

    def log_prob(self, value: Tensor) -> Tensor:
        logits, value = broadcast_all(self.logits, value.astype(self.logits.dtype))
        orders = ops.lgamma(value.sum(-1) + 1) - ops.lgamma(value + 1).sum(-1)
        return orders + (ops.masked_fill(logits, value == 0, 0.0) * value).sum(-1)


@register_kl(Geometric, Geometric)
def _geometric_kl(p: Geometric, q: Geometric) -> Tensor:
    return -p.entropy() - q.probs.log() - p.mean * ops.log1p(-q.probs)
