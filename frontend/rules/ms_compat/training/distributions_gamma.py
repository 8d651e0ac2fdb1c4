"""Distributions that are sampled through the gamma distribution."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from mindspore import Tensor, ops

from ..core.registry import rule
from ..tensors.seeds import numpy_source
from .distribution_base import (
    Distribution,
    broadcast_all,
    clamp_probs,
    float_limits,
    register_kl,
    spread_to,
)


@rule("torch._standard_gamma")
def standard_gamma(concentration: Tensor) -> Tensor:
    """A draw whose gradient is that of the quantile function at a fixed probability."""
    from scipy import special

    fixed = ops.stop_gradient(concentration)
    alpha, limits = fixed.asnumpy().astype(np.float64), float_limits(concentration)
    chance, step = numpy_source(None).random(alpha.shape), alpha * 1e-5
    draw = np.maximum(special.gammaincinv(alpha, chance), limits.tiny)
    slope = (special.gammaincinv(alpha + step, chance) - special.gammaincinv(alpha - step, chance)) / (2 * step)
    return Tensor(np.array(draw, limits.dtype)) + (concentration - fixed) * Tensor(np.array(slope, limits.dtype))


@rule("torch._sample_dirichlet")
def sample_dirichlet(concentration: Tensor) -> Tensor:
    draws = standard_gamma(concentration)
    return draws / draws.sum(-1, True)


def _log_beta(concentration: Tensor) -> Tensor:
    return ops.lgamma(concentration).sum(-1) - ops.lgamma(concentration.sum(-1))


@rule("torch.distributions.Gamma", "torch.distributions.gamma.Gamma")
class Gamma(Distribution):
    has_rsample = True
    _arguments = ("concentration", "rate")

    def __init__(self, concentration: Any, rate: Any, validate_args: bool | None = None) -> None:
        self.concentration, self.rate = broadcast_all(concentration, rate)
        super().__init__(self.rate.shape)

    @property
    def mean(self) -> Tensor:
        return self.concentration / self.rate

    @property
    def variance(self) -> Tensor:
        return self.mean / self.rate

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return standard_gamma(spread_to(self.concentration, self._extended_shape(sample_shape))) / self.rate

    def log_prob(self, value: Tensor) -> Tensor:
        alpha, rate, value = broadcast_all(self.concentration, self.rate, value)
        return alpha * rate.log() + ops.xlogy(alpha - 1, value) - rate * value - ops.lgamma(alpha)

    def entropy(self) -> Tensor:
        alpha = self.concentration
        return alpha - self.rate.log() + ops.lgamma(alpha) + (1 - alpha) * ops.digamma(alpha)


@rule("torch.distributions.Dirichlet", "torch.distributions.dirichlet.Dirichlet")
class Dirichlet(Distribution):
    has_rsample = True
    _arguments = ("concentration",)

    def __init__(self, concentration: Tensor, validate_args: bool | None = None) -> None:
        self.concentration = concentration
        super().__init__(concentration.shape[:-1], concentration.shape[-1:])

    def _total(self) -> Tensor:
        return self.concentration.sum(-1, True)

    def _mean_log(self) -> Tensor:
        return ops.digamma(self.concentration) - ops.digamma(self._total())

    @property
    def mean(self) -> Tensor:
        return self.concentration / self._total()

    @property
    def variance(self) -> Tensor:
        return self.mean * (1 - self.mean) / (self._total() + 1)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return sample_dirichlet(spread_to(self.concentration, self._extended_shape(sample_shape)))

    def log_prob(self, value: Tensor) -> Tensor:
        return ops.xlogy(self.concentration - 1, value).sum(-1) - _log_beta(self.concentration)

    def entropy(self) -> Tensor:
        return _log_beta(self.concentration) - ((self.concentration - 1) * self._mean_log()).sum(-1)


@rule("torch.distributions.Beta", "torch.distributions.beta.Beta")
class Beta(Distribution):
    has_rsample = True
    _arguments = ("concentration1", "concentration0")

    def __init__(self, concentration1: Any, concentration0: Any, validate_args: bool | None = None) -> None:
        self.concentration1, self.concentration0 = broadcast_all(concentration1, concentration0)
        self._dirichlet = Dirichlet(ops.stack([self.concentration1, self.concentration0], -1))
        super().__init__(self.concentration1.shape)

    @property
    def mean(self) -> Tensor:
        return self.concentration1 / (self.concentration1 + self.concentration0)

    @property
    def variance(self) -> Tensor:
        return self.mean * (1 - self.mean) / (self.concentration1 + self.concentration0 + 1)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return clamp_probs(ops.unstack(self._dirichlet.rsample(sample_shape), -1)[0])

    def log_prob(self, value: Tensor) -> Tensor:
        return self._dirichlet.log_prob(ops.stack([value, 1 - value], -1))

    def entropy(self) -> Tensor:
        return self._dirichlet.entropy()


@rule("torch.distributions.StudentT", "torch.distributions.studentT.StudentT")
class StudentT(Distribution):
    has_rsample = True
    _arguments = ("df", "loc", "scale")

    def __init__(self, df: Any, loc: Any = 0.0, scale: Any = 1.0, validate_args: bool | None = None) -> None:
        self.df, self.loc, self.scale = broadcast_all(df, loc, scale)
        super().__init__(self.df.shape)

    @property
    def mean(self) -> Tensor:
        return ops.masked_fill(self.loc, self.df <= 1, math.nan)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        precision = Gamma(self.df / 2, self.df / 2).rsample(sample_shape)
        return self.loc + self.scale * ops.randn(precision.shape, dtype=precision.dtype) / precision.sqrt()

    def log_prob(self, value: Tensor) -> Tensor:
        z, power = (value - self.loc) / self.scale, (self.df + 1) / 2
        height = ops.lgamma(power) - ops.lgamma(self.df / 2) - (self.df * math.pi).log() / 2 - self.scale.log()
        return height - power * ops.log1p(z * z / self.df)


@register_kl(Gamma, Gamma)
def _gamma_kl(p: Gamma, q: Gamma) -> Tensor:
    a, b = p.concentration, q.concentration
    shapes = (a - b) * ops.digamma(a) - ops.lgamma(a) + ops.lgamma(b)
    return shapes + b * (p.rate / q.rate).log() + p.mean * (q.rate - p.rate)


@register_kl(Dirichlet, Dirichlet)
def _dirichlet_kl(p: Dirichlet, q: Dirichlet) -> Tensor:
    a, b = p.concentration, q.concentration
    return _log_beta(b) - _log_beta(a) + ((a - b) * p._mean_log()).sum(-1)


@register_kl(Beta, Beta)
def _beta_kl(p: Beta, q: Beta) -> Tensor:
    return _dirichlet_kl(p._dirichlet, q._dirichlet)
