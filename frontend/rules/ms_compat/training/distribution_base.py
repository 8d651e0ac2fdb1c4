"""What distributions share. Arguments are not validated: `validate_args` is accepted and has no effect."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, mint, ops

from ..core.facts import is_tensor
from ..core.kinds import Shape
from ..core.registry import constant, rule
from ..tensors.dtypes import numpy_dtype

_DIVERGENCES: dict[tuple[type, type], Callable[[Any, Any], Tensor]] = {}


def float_limits(tensor: Tensor) -> Any:
    return np.finfo(numpy_dtype(tensor.dtype))


def spread_to(tensor: Tensor, shape: Sequence[int]) -> Tensor:
    return tensor if tensor.shape == tuple(shape) else ops.broadcast_to(tensor, tuple(shape))


@rule("torch.distributions.utils.broadcast_all")
def broadcast_all(*values: Any) -> tuple[Tensor, ...]:
    dtype = next((value.dtype for value in values if is_tensor(value)), ms.float32)
    tensors = [value if is_tensor(value) else Tensor(float(value)).astype(dtype) for value in values]
    shape = np.broadcast_shapes(*(tensor.shape for tensor in tensors))
    return tuple(spread_to(tensor, shape) for tensor in tensors)


@rule("torch.distributions.utils.clamp_probs")
def clamp_probs(probs: Tensor) -> Tensor:
    margin = float(float_limits(probs).eps)
    return mint.clamp(probs, margin, 1 - margin)


@rule("torch.distributions.utils._sum_rightmost")
def sum_rightmost(value: Tensor, dim: int) -> Tensor:
    return value.sum(tuple(range(-dim, 0))) if dim else value


@rule("torch.distributions.utils.probs_to_logits")
def probs_to_logits(probs: Tensor, is_binary: bool = False) -> Tensor:
    probs = clamp_probs(probs)
    return probs.log() - ops.log1p(-probs) if is_binary else probs.log()


@rule("torch.distributions.utils.logits_to_probs")
def logits_to_probs(logits: Tensor, is_binary: bool = False) -> Tensor:
    return ops.sigmoid(logits) if is_binary else (logits - ops.logsumexp(logits, -1, True)).exp()


@rule("torch.distributions.utils._standard_normal")
def standard_normal_noise(shape: Sequence[int], dtype: Any, device: Any) -> Tensor:
    return ops.randn(tuple(shape), dtype=dtype)


@constant("torch.distributions.utils.lazy_property")
def lazy_property() -> Any:
    return functools.cached_property


@rule("torch.distributions.Distribution", "torch.distributions.distribution.Distribution")
class Distribution:
    has_rsample = False
    has_enumerate_support = False
    # The constructor's arguments that `expand` broadcasts. Each is also an attribute.
    _arguments: tuple[str, ...] = ()

    def __init__(self, batch_shape: Shape = (), event_shape: Shape = (), validate_args: bool | None = None) -> None:
        self._batch_shape, self._event_shape = tuple(batch_shape), tuple(event_shape)
        self._validate_args = False

    @staticmethod
    def set_default_validate_args(value: bool) -> None:
        return None

    @property
    def batch_shape(self) -> Shape:
        return self._batch_shape

    @property
    def event_shape(self) -> Shape:
        return self._event_shape

    @property
    def mean(self) -> Tensor:
        raise self._lacks("mean")

    @property
    def variance(self) -> Tensor:
        raise self._lacks("variance")

    @property
    def stddev(self) -> Tensor:
        return self.variance.sqrt()

    def _lacks(self, what: str) -> NotImplementedError:
        return NotImplementedError(f"{type(self).__name__} has no {what}")

    def _extended_shape(self, sample_shape: Sequence[int] = ()) -> Shape:
        return (*map(int, sample_shape), *self._batch_shape, *self._event_shape)

    def _uniform(self, sample_shape: Sequence[int], like: Tensor) -> Tensor:
        """Strictly between 0 and 1, so that logarithms are finite."""
        return clamp_probs(ops.rand(self._extended_shape(sample_shape), dtype=like.dtype))

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return ops.stop_gradient(self.rsample(sample_shape))

    def sample_n(self, n: int) -> Tensor:
        return self.sample((n,))

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        raise self._lacks("rsample")

    def log_prob(self, value: Tensor) -> Tensor:
        raise self._lacks("log_prob")

    def cdf(self, value: Tensor) -> Tensor:
        raise self._lacks("cdf")

    def icdf(self, value: Tensor) -> Tensor:
        raise self._lacks("icdf")

    def entropy(self) -> Tensor:
        raise self._lacks("entropy")

    def perplexity(self) -> Tensor:
        return self.entropy().exp()

    def expand(self, batch_shape: Sequence[int]) -> "Distribution":
        if not self._arguments or not type(self).__module__.startswith(__package__):
            raise self._lacks("expand")
        given = {name: getattr(self, name) for name in self._arguments}
        rank = len(self._batch_shape)
        return type(self)(**{name: spread_to(x, (*batch_shape, *x.shape[rank:])) for name, x in given.items()})

    def __repr__(self) -> str:
        return f"{type(self).__name__}(batch_shape={self._batch_shape}, event_shape={self._event_shape})"


@rule("torch.distributions.Independent", "torch.distributions.independent.Independent")
class Independent(Distribution):
    def __init__(
        self, base_distribution: Distribution, reinterpreted_batch_ndims: int, validate_args: bool | None = None
    ) -> None:
        self.base_dist, self.reinterpreted_batch_ndims = base_distribution, reinterpreted_batch_ndims
        self.has_rsample = base_distribution.has_rsample
        batch = base_distribution.batch_shape
        if (rank := len(batch) - reinterpreted_batch_ndims) < 0:
            raise ValueError(f"a batch of shape {batch} has fewer than {reinterpreted_batch_ndims} dimensions")
        super().__init__(batch[:rank], batch[rank:] + base_distribution.event_shape)

    @property
    def mean(self) -> Tensor:
        return self.base_dist.mean

    @property
    def mode(self) -> Tensor:
        return self.base_dist.mode  # type: ignore[attr-defined]

    @property
    def variance(self) -> Tensor:
        return self.base_dist.variance

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.base_dist.sample(sample_shape)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.base_dist.rsample(sample_shape)

    def log_prob(self, value: Tensor) -> Tensor:
        return sum_rightmost(self.base_dist.log_prob(value), self.reinterpreted_batch_ndims)

    def entropy(self) -> Tensor:
        return sum_rightmost(self.base_dist.entropy(), self.reinterpreted_batch_ndims)

    def expand(self, batch_shape: Sequence[int]) -> Distribution:
        count = self.reinterpreted_batch_ndims
        return Independent(self.base_dist.expand((*batch_shape, *self.event_shape[:count])), count)


@rule("torch.distributions.register_kl", "torch.distributions.kl.register_kl")
def register_kl(type_p: type, type_q: type) -> Callable[[Any], Any]:
    def enter(formula: Any) -> Any:
        _DIVERGENCES[type_p, type_q] = formula
        return formula

    return enter


@rule("torch.distributions.kl_divergence", "torch.distributions.kl.kl_divergence")
def kl_divergence(p: Distribution, q: Distribution) -> Tensor:
    for pair in ((first, second) for first in type(p).__mro__ for second in type(q).__mro__):
        if pair in _DIVERGENCES:
            return _DIVERGENCES[pair](p, q)
    raise NotImplementedError(f"there is no KL divergence from {type(p).__name__} to {type(q).__name__}")


@register_kl(Independent, Independent)
def _independent_kl(p: Independent, q: Independent) -> Tensor:
    if p.reinterpreted_batch_ndims != q.reinterpreted_batch_ndims:
        raise NotImplementedError("the two distributions reinterpret different numbers of dimensions")
    return sum_rightmost(kl_divergence(p.base_dist, q.base_dist), p.reinterpreted_batch_ndims)
