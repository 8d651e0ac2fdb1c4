"""Distributions on the real line whose samples are a simple function of plain noise."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from mindspore import Tensor, mint, ops

from ..core.registry import rule
from .distribution_base import Distribution, broadcast_all, register_kl

LOG_SQRT_TAU = math.log(math.tau) / 2


class _LocationScale(Distribution):
    has_rsample = True
    _arguments = ("loc", "scale")

    def __init__(self, loc: Any, scale: Any, validate_args: bool | None = None) -> None:
        self.loc, self.scale = broadcast_all(loc, scale)
        super().__init__(self.loc.shape)

    @property
    def mean(self) -> Tensor:
        return self.loc

    @property
    def mode(self) -> Tensor:
        return self.loc

    def _standard(self, value: Tensor) -> Tensor:
        return (value - self.loc) / self.scale

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.icdf(self._uniform(sample_shape, self.loc))


@rule("torch.distributions.Normal", "torch.distributions.normal.Normal")
class Normal(_LocationScale):
    def __init__(self, loc: Any, scale: Any, validate_args: bool | None = None) -> None:
        super().__init__(loc, scale)

    @property
    def stddev(self) -> Tensor:
        return self.scale

    @property
    def variance(self) -> Tensor:
        return self.scale * self.scale

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.loc + ops.randn(self._extended_shape(sample_shape), dtype=self.loc.dtype) * self.scale

    def log_prob(self, value: Tensor) -> Tensor:
        return -0.5 * self._standard(value).square() - self.scale.log() - LOG_SQRT_TAU

    def cdf(self, value: Tensor) -> Tensor:
        return 0.5 + 0.5 * ops.erf(self._standard(value) / math.sqrt(2))

    def icdf(self, value: Tensor) -> Tensor:
        return self.loc + self.scale * ops.erfinv(2 * value - 1) * math.sqrt(2)

    def entropy(self) -> Tensor:
        return self.scale.log() + (0.5 + LOG_SQRT_TAU)


@rule("torch.distributions.Laplace", "torch.distributions.laplace.Laplace")
class Laplace(_LocationScale):
    def __init__(self, loc: Any, scale: Any, validate_args: bool | None = None) -> None:
        super().__init__(loc, scale)

    @property
    def variance(self) -> Tensor:
        return 2 * self.scale * self.scale

    def log_prob(self, value: Tensor) -> Tensor:
        return -self._standard(value).abs() - (2 * self.scale).log()

    def cdf(self, value: Tensor) -> Tensor:
        z = self._standard(value)
        return 0.5 - 0.5 * ops.sign(z) * ops.expm1(-z.abs())

    def icdf(self, value: Tensor) -> Tensor:
        offset = value - 0.5
        return self.loc - self.scale * ops.sign(offset) * ops.log1p(-2 * offset.abs())

    def entropy(self) -> Tensor:
        return (2 * self.scale).log() + 1


@rule("torch.distributions.Cauchy", "torch.distributions.cauchy.Cauchy")
class Cauchy(_LocationScale):
    def __init__(self, loc: Any, scale: Any, validate_args: bool | None = None) -> None:
        super().__init__(loc, scale)

    @property
    def mean(self) -> Tensor:
        return ops.full_like(self.loc, math.nan)

    @property
    def variance(self) -> Tensor:
        return ops.full_like(self.loc, math.inf)

    def log_prob(self, value: Tensor) -> Tensor:
        return -(math.pi * self.scale).log() - ops.log1p(self._standard(value).square())

    def cdf(self, value: Tensor) -> Tensor:
        return ops.atan(self._standard(value)) / math.pi + 0.5

    def icdf(self, value: Tensor) -> Tensor:
        return self.loc + self.scale * ops.tan(math.pi * (value - 0.5))

    def entropy(self) -> Tensor:
        return (4 * math.pi * self.scale).log()


@rule("torch.distributions.Gumbel", "torch.distributions.gumbel.Gumbel")
class Gumbel(_LocationScale):
    def __init__(self, loc: Any, scale: Any, validate_args: bool | None = None) -> None:
        super().__init__(loc, scale)

    @property
    def mean(self) -> Tensor:
        return self.loc + self.scale * np.euler_gamma

    @property
    def variance(self) -> Tensor:
        return self.scale * self.scale * (math.pi**2 / 6)

    def log_prob(self, value: Tensor) -> Tensor:
        z = self._standard(value)
        return -z - (-z).exp() - self.scale.log()

    def cdf(self, value: Tensor) -> Tensor:
        return (-(-self._standard(value)).exp()).exp()

    def icdf(self, value: Tensor) -> Tensor:
        return self.loc - self.scale * (-value.log()).log()

    def entropy(self) -> Tensor:
        return self.scale.log() + (1 + np.euler_gamma)


@rule("torch.distributions.Uniform", "torch.distributions.uniform.Uniform")
class Uniform(Distribution):
    has_rsample = True
    _arguments = ("low", "high")

    def __init__(self, low: Any, high: Any, validate_args: bool | None = None) -> None:
        self.low, self.high = broadcast_all(low, high)
        super().__init__(self.low.shape)

    @property
    def mean(self) -> Tensor:
        return (self.low + self.high) / 2

    @property
    def variance(self) -> Tensor:
        return (self.high - self.low).square() / 12

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.icdf(self._uniform(sample_shape, self.low))

    def log_prob(self, value: Tensor) -> Tensor:
        inside = ops.logical_and(self.low <= value, value < self.high)
        return inside.astype(self.low.dtype).log() - self.entropy()

    def cdf(self, value: Tensor) -> Tensor:
        return mint.clamp((value - self.low) / (self.high - self.low), 0.0, 1.0)

    def icdf(self, value: Tensor) -> Tensor:
        return self.low + value * (self.high - self.low)

    def entropy(self) -> Tensor:
        return (self.high - self.low).log()


@rule("torch.distributions.Exponential", "torch.distributions.exponential.Exponential")
class Exponential(Distribution):
    has_rsample = True
    _arguments = ("rate",)

    def __init__(self, rate: Any, validate_args: bool | None = None) -> None:
        (self.rate,) = broadcast_all(rate)
        super().__init__(self.rate.shape)

    @property
    def mean(self) -> Tensor:
        return 1 / self.rate

    @property
    def variance(self) -> Tensor:
        return self.mean.square()

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.icdf(self._uniform(sample_shape, self.rate))

    def log_prob(self, value: Tensor) -> Tensor:
        return self.rate.log() - self.rate * value

    def cdf(self, value: Tensor) -> Tensor:
        return -ops.expm1(-self.rate * value)

    def icdf(self, value: Tensor) -> Tensor:
        return -ops.log1p(-value) / self.rate

    def entropy(self) -> Tensor:
        return 1 - self.rate.log()


@register_kl(Normal, Normal)
def _normal_kl(p: Normal, q: Normal) -> Tensor:
    ratio = p.scale / q.scale
    return (ratio.square() + q._standard(p.loc).square() - 1) / 2 - ratio.log()


@register_kl(Laplace, Laplace)
def _laplace_kl(p: Laplace, q: Laplace) -> Tensor:
    ratio, gap = p.scale / q.scale, (p.loc - q.loc).abs()
    return gap / q.scale + ratio * (-gap / p.scale).exp() - ratio.log() - 1


@register_kl(Exponential, Exponential)
def _exponential_kl(p: Exponential, q: Exponential) -> Tensor:
    ratio = q.rate / p.rate
    return ratio - ratio.log() - 1


@register_kl(Uniform, Uniform)
def _uniform_kl(p: Uniform, q: Uniform) -> Tensor:
    return mint.where(ops.logical_or(p.low < q.low, p.high > q.high), math.inf, q.entropy() - p.entropy())
