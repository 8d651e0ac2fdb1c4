"""Distributions that fold, relax or mix others."""

import math
from collections.abc import Sequence
from typing import Any

from mindspore import Tensor, mint, ops

from ..core.registry import rule
from .distribution_base import Distribution, broadcast_all, clamp_probs, spread_to
from .distributions_continuous import Cauchy, Normal
from .distributions_discrete import Bernoulli, Categorical
from .distributions_gamma import Gamma
from .distributions_transformed import SigmoidTransform


class _Folded(Distribution):
    """The size of a value whose distribution is symmetric about zero."""

    has_rsample = True
    _arguments = ("scale",)

    def __init__(self, base: Normal | Cauchy) -> None:
        self.base_dist, self.scale = base, base.scale
        super().__init__(base.batch_shape)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.base_dist.rsample(sample_shape).abs()

    def log_prob(self, value: Tensor) -> Tensor:
        density = self.base_dist.log_prob(value) + math.log(2)
        return ops.masked_fill(density, spread_to(value, density.shape) < 0, -math.inf)

    def cdf(self, value: Tensor) -> Tensor:
        return 2 * self.base_dist.cdf(value) - 1

    def icdf(self, value: Tensor) -> Tensor:
        return self.base_dist.icdf((value + 1) / 2)

    def entropy(self) -> Tensor:
        return self.base_dist.entropy() - math.log(2)


@rule("torch.distributions.HalfNormal", "torch.distributions.half_normal.HalfNormal")
class HalfNormal(_Folded):
    def __init__(self, scale: Any, validate_args: bool | None = None) -> None:
        super().__init__(Normal(0, scale))

    @property
    def mean(self) -> Tensor:
        return self.scale * math.sqrt(2 / math.pi)

    @property
    def variance(self) -> Tensor:
        return self.scale.square() * (1 - 2 / math.pi)


@rule("torch.distributions.HalfCauchy", "torch.distributions.half_cauchy.HalfCauchy")
class HalfCauchy(_Folded):
    def __init__(self, scale: Any, validate_args: bool | None = None) -> None:
        super().__init__(Cauchy(0, scale))

    @property
    def mean(self) -> Tensor:
        return self.base_dist.variance

    @property
    def variance(self) -> Tensor:
        return self.base_dist.variance


@rule("torch.distributions.Chi2", "torch.distributions.chi2.Chi2")
class Chi2(Gamma):
    _arguments = ("df",)  # type: ignore[assignment]

    def __init__(self, df: Any, validate_args: bool | None = None) -> None:
        (self.df,) = broadcast_all(df)
        super().__init__(self.df / 2, 0.5)


class _Relaxed(Distribution):
    has_rsample = True

    def __init__(self, temperature: Any, hard: Bernoulli | Categorical, event_shape: tuple[int, ...]) -> None:
        self.probs, self.logits = hard.probs, hard.logits
        self.temperature = broadcast_all(temperature)[0].astype(self.logits.dtype)
        super().__init__(hard.batch_shape, event_shape)


@rule("torch.distributions.RelaxedBernoulli", "torch.distributions.relaxed_bernoulli.RelaxedBernoulli")
class RelaxedBernoulli(_Relaxed):
    def __init__(
        self, temperature: Any, probs: Any = None, logits: Any = None, validate_args: bool | None = None
    ) -> None:
        super().__init__(temperature, Bernoulli(probs, logits), ())

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        squash = SigmoidTransform()
        noise = squash.inv(self._uniform(sample_shape, self.logits))
        return squash((squash.inv(clamp_probs(self.probs)) + noise) / self.temperature)

    def log_prob(self, value: Tensor) -> Tensor:
        squash = SigmoidTransform()
        score = squash.inv(value)
        gap = self.logits - score * self.temperature
        return self.temperature.log() + gap - 2 * ops.softplus(gap) - squash.log_abs_det_jacobian(score, value)


@rule(
    "torch.distributions.RelaxedOneHotCategorical", "torch.distributions.relaxed_categorical.RelaxedOneHotCategorical"
)
class RelaxedOneHotCategorical(_Relaxed):
    def __init__(
        self, temperature: Any, probs: Any = None, logits: Any = None, validate_args: bool | None = None
    ) -> None:
        hard = Categorical(probs, logits)
        super().__init__(temperature, hard, hard.param_shape[-1:])

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        noise = -(-self._uniform(sample_shape, self.logits).log()).log()
        scores = (self.logits + noise) / self.temperature
        return (scores - ops.logsumexp(scores, -1, True)).exp()

    def log_prob(self, value: Tensor) -> Tensor:
        count, scores = self.event_shape[0], self.logits - value.log() * self.temperature
        height = math.lgamma(count) + (count - 1) * self.temperature.log()
        return (scores - ops.logsumexp(scores, -1, True) - value.log()).sum(-1) + height


@rule("torch.distributions.MixtureSameFamily", "torch.distributions.mixture_same_family.MixtureSameFamily")
class MixtureSameFamily(Distribution):
    def __init__(
        self, mixture_distribution: Categorical, component_distribution: Distribution, validate_args: bool | None = None
    ) -> None:
        self.mixture_distribution, self.component_distribution = mixture_distribution, component_distribution
        *batch, count = component_distribution.batch_shape
        if mixture_distribution.param_shape[-1] != count:
            raise ValueError(f"{mixture_distribution.param_shape[-1]} weights do not fit {count} components")
        super().__init__(tuple(batch), component_distribution.event_shape)
        self._axis = -1 - len(self.event_shape)

    def _mixed(self, values: Tensor) -> Tensor:
        shares = self.mixture_distribution.probs
        return (shares.reshape(shares.shape + (1,) * len(self.event_shape)) * values).sum(self._axis)

    @property
    def mean(self) -> Tensor:
        return self._mixed(self.component_distribution.mean)

    @property
    def variance(self) -> Tensor:
        parts = self.component_distribution
        return self._mixed(parts.variance + (parts.mean - self.mean.unsqueeze(self._axis)).square())

    def cdf(self, x: Tensor) -> Tensor:
        return self._mixed(self.component_distribution.cdf(x.unsqueeze(self._axis)))

    def log_prob(self, x: Tensor) -> Tensor:
        parts = self.component_distribution.log_prob(x.unsqueeze(self._axis))
        return ops.logsumexp(parts + self.mixture_distribution.logits, -1)

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        draws, rank = self.component_distribution.sample(sample_shape), len(self.event_shape)
        choices = self.mixture_distribution.expand(self.batch_shape).sample(sample_shape)
        choices = spread_to(choices.reshape(choices.shape + (1,) * (rank + 1)), (*choices.shape, 1, *self.event_shape))
        return mint.gather(draws, draws.ndim + self._axis, choices).squeeze(self._axis)
