"""Invertible functions, and the distributions that they make of others."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from mindspore import Tensor, mint, ops

from ..core.registry import rule
from .distribution_base import (
    Distribution,
    broadcast_all,
    float_limits,
    kl_divergence,
    register_kl,
    sum_rightmost,
)
from .distributions_continuous import Normal
from .grad_mode import no_grad


@rule("torch.distributions.Transform", "torch.distributions.transforms.Transform")
class Transform:
    """Subclasses define `_call`, `_inverse` and `log_abs_det_jacobian`."""

    bijective = False

    def __init__(self, cache_size: int = 0) -> None:
        self._cache_size = cache_size
        self._cached_x_y: tuple[Any, Any] = (None, None)

    @property
    def event_dim(self) -> int:
        return self.codomain.event_dim if hasattr(self, "codomain") else 0

    @property
    def inv(self) -> "Transform":
        return _Inverse(self)

    def __call__(self, x: Tensor) -> Tensor:
        return self._cached_x_y[1] if x is self._cached_x_y[0] else self._remember(x, self._call(x))[1]

    def _inv_call(self, y: Tensor) -> Tensor:
        return self._cached_x_y[0] if y is self._cached_x_y[1] else self._remember(self._inverse(y), y)[0]

    def _remember(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        if self._cache_size:
            self._cached_x_y = x, y
        return x, y

    def _call(self, x: Tensor) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} defines no _call")

    def _inverse(self, y: Tensor) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} defines no _inverse")

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} defines no log_abs_det_jacobian")


class _Inverse(Transform):
    def __init__(self, forward: Transform) -> None:
        super().__init__()
        self._forward = forward

    @property
    def event_dim(self) -> int:
        return self._forward.event_dim

    def _call(self, x: Tensor) -> Tensor:
        return self._forward._inv_call(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return self._forward(y)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return -self._forward.log_abs_det_jacobian(y, x)


@rule("torch.distributions.ExpTransform", "torch.distributions.transforms.ExpTransform")
class ExpTransform(Transform):
    def _call(self, x: Tensor) -> Tensor:
        return x.exp()

    def _inverse(self, y: Tensor) -> Tensor:
        return y.log()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return x


def _inside_unit(y: Tensor) -> Tensor:
    limits = float_limits(y)
    return mint.clamp(y, float(limits.tiny), 1 - float(limits.eps))


@rule("torch.distributions.SigmoidTransform", "torch.distributions.transforms.SigmoidTransform")
class SigmoidTransform(Transform):
    def _call(self, x: Tensor) -> Tensor:
        return _inside_unit(ops.sigmoid(x))

    def _inverse(self, y: Tensor) -> Tensor:
        y = _inside_unit(y)
        return y.log() - ops.log1p(-y)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return -ops.softplus(x) - ops.softplus(-x)


@rule("torch.distributions.TanhTransform", "torch.distributions.transforms.TanhTransform")
class TanhTransform(Transform):
    def _call(self, x: Tensor) -> Tensor:
        return x.tanh()

    def _inverse(self, y: Tensor) -> Tensor:
        return ops.atanh(y)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return math.log(4) - ops.softplus(2 * x) - ops.softplus(-2 * x)


@rule("torch.distributions.SoftplusTransform", "torch.distributions.transforms.SoftplusTransform")
class SoftplusTransform(Transform):
    def _call(self, x: Tensor) -> Tensor:
        return ops.softplus(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return y + (-ops.expm1(-y)).log()

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return -ops.softplus(-x)


@rule("torch.distributions.PowerTransform", "torch.distributions.transforms.PowerTransform")
class PowerTransform(Transform):
    def __init__(self, exponent: Any, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        (self.exponent,) = broadcast_all(exponent)

    def _call(self, x: Tensor) -> Tensor:
        return x**self.exponent

    def _inverse(self, y: Tensor) -> Tensor:
        return y ** (1 / self.exponent)

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return (self.exponent * y / x).abs().log()


@rule("torch.distributions.SoftmaxTransform", "torch.distributions.transforms.SoftmaxTransform")
class SoftmaxTransform(Transform):
    @property
    def event_dim(self) -> int:
        return 1

    def _call(self, x: Tensor) -> Tensor:
        return (x - ops.logsumexp(x, -1, True)).exp()

    def _inverse(self, y: Tensor) -> Tensor:
        return y.log()


@rule("torch.distributions.AffineTransform", "torch.distributions.transforms.AffineTransform")
class AffineTransform(Transform):
    def __init__(self, loc: Any, scale: Any, event_dim: int = 0, cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.loc, self.scale, self._event_dim = loc, scale, event_dim

    @property
    def event_dim(self) -> int:
        return self._event_dim

    def _call(self, x: Tensor) -> Tensor:
        return x * self.scale + self.loc

    def _inverse(self, y: Tensor) -> Tensor:
        return (y - self.loc) / self.scale

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        return sum_rightmost(broadcast_all(x, self.scale)[1].abs().log(), self.event_dim)


@rule("torch.distributions.ComposeTransform", "torch.distributions.transforms.ComposeTransform")
class ComposeTransform(Transform):
    def __init__(self, parts: Sequence[Transform], cache_size: int = 0) -> None:
        super().__init__(cache_size)
        self.parts = list(parts)

    @property
    def event_dim(self) -> int:
        return max((part.event_dim for part in self.parts), default=0)

    def _call(self, x: Tensor) -> Tensor:
        for part in self.parts:
            x = part(x)
        return x

    def _inverse(self, y: Tensor) -> Tensor:
        for part in reversed(self.parts):
            y = part.inv(y)
        return y

    def log_abs_det_jacobian(self, x: Tensor, y: Tensor) -> Tensor:
        total = sum_rightmost(ops.zeros_like(x), self.event_dim)
        for place, part in enumerate(self.parts, 1):
            after = y if place == len(self.parts) else part(x)
            total = total + sum_rightmost(part.log_abs_det_jacobian(x, after), self.event_dim - part.event_dim)
            x = after
        return total


@rule(
    "torch.distributions.TransformedDistribution",
    "torch.distributions.transformed_distribution.TransformedDistribution",
)
class TransformedDistribution(Distribution):
    """For transforms that keep the shape of a sample, but for broadcasting."""

    def __init__(self, base_distribution: Distribution, transforms: Any, validate_args: bool | None = None) -> None:
        self.transforms = [transforms] if isinstance(transforms, Transform) else list(transforms)
        self._whole = ComposeTransform(self.transforms)
        shape, own = base_distribution._extended_shape(), len(base_distribution.event_shape)
        if (wide := _shape_after(self._whole, shape)) != shape:
            base_distribution = base_distribution.expand(wide[: len(wide) - own])
        self.base_dist, self.has_rsample = base_distribution, base_distribution.has_rsample
        rank = len(wide) - max(own, self._whole.event_dim)
        super().__init__(wide[:rank], wide[rank:])

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        with no_grad():
            return self._whole(self.base_dist.sample(sample_shape))

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self._whole(self.base_dist.rsample(sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        rank, total = len(self.event_shape), 0.0
        for part in reversed(self.transforms):
            before = part.inv(value)
            total = total - sum_rightmost(part.log_abs_det_jacobian(before, value), rank - part.event_dim)
            value = before
        return sum_rightmost(self.base_dist.log_prob(value), rank - len(self.base_dist.event_shape)) + total


def _shape_after(transform: Transform, shape: tuple[int, ...]) -> tuple[int, ...]:
    if isinstance(transform, ComposeTransform):
        for part in transform.parts:
            shape = _shape_after(part, shape)
    elif isinstance(transform, _Inverse):
        shape = _shape_after(transform._forward, shape)
    elif isinstance(transform, PowerTransform):
        shape = np.broadcast_shapes(shape, transform.exponent.shape)
    elif isinstance(transform, AffineTransform):
        shape = np.broadcast_shapes(shape, broadcast_all(transform.loc, transform.scale)[0].shape)
    return shape


@rule("torch.distributions.LogNormal", "torch.distributions.log_normal.LogNormal")
class LogNormal(TransformedDistribution):
    _arguments = ("loc", "scale")

    def __init__(self, loc: Any, scale: Any, validate_args: bool | None = None) -> None:
        normal = Normal(loc, scale)
        self.loc, self.scale = normal.loc, normal.scale
        super().__init__(normal, ExpTransform())

    @property
    def mean(self) -> Tensor:
        return (self.loc + self.scale.square() / 2).exp()

    @property
    def variance(self) -> Tensor:
        return ops.expm1(self.scale.square()) * self.mean.square()

    def cdf(self, value: Tensor) -> Tensor:
        return self.base_dist.cdf(value.log())

    def icdf(self, value: Tensor) -> Tensor:
        return self.base_dist.icdf(value).exp()

    def entropy(self) -> Tensor:
        return self.base_dist.entropy() + self.loc


@register_kl(LogNormal, LogNormal)
def _log_normal_kl(p: LogNormal, q: LogNormal) -> Tensor:
    return kl_divergence(p.base_dist, q.base_dist)
