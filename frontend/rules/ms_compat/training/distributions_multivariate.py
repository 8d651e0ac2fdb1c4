"""The multivariate normal distribution."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from mindspore import Tensor, ops

from ..arrays.decompositions import cholesky
from ..arrays.solving import inverse
from ..core.registry import rule
from .distribution_base import Distribution, register_kl, spread_to
from .distributions_continuous import LOG_SQRT_TAU


def _times(matrix: Tensor, vector: Tensor) -> Tensor:
    return (matrix * vector.unsqueeze(-2)).sum(-1)


@rule("torch.distributions.MultivariateNormal", "torch.distributions.multivariate_normal.MultivariateNormal")
class MultivariateNormal(Distribution):
    has_rsample = True
    _arguments = ("loc", "scale_tril")

    def __init__(
        self,
        loc: Tensor,
        covariance_matrix: Any = None,
        precision_matrix: Any = None,
        scale_tril: Any = None,
        validate_args: bool | None = None,
    ) -> None:
        if sum(matrix is not None for matrix in (covariance_matrix, precision_matrix, scale_tril)) != 1:
            raise ValueError("give one of covariance_matrix, precision_matrix and scale_tril")
        if precision_matrix is not None:
            covariance_matrix = inverse(precision_matrix)
        # Not broadcast, so that a matrix that the batch shares is inverted once.
        self._factor = cholesky(covariance_matrix) if scale_tril is None else scale_tril
        batch, event = np.broadcast_shapes(loc.shape[:-1], self._factor.shape[:-2]), loc.shape[-1:]
        self.loc, self.scale_tril = spread_to(loc, batch + event), spread_to(self._factor, batch + event + event)
        super().__init__(batch, event)

    @property
    def mean(self) -> Tensor:
        return self.loc

    @property
    def mode(self) -> Tensor:
        return self.loc

    @property
    def variance(self) -> Tensor:
        return self.scale_tril.square().sum(-1)

    @property
    def covariance_matrix(self) -> Tensor:
        return ops.matmul(self.scale_tril, self.scale_tril.swapaxes(-1, -2))

    @property
    def precision_matrix(self) -> Tensor:
        return inverse(self.covariance_matrix)

    def _whitener(self) -> Tensor:
        # The mask keeps the gradient out of the upper triangle.
        return inverse(self._factor * Tensor(np.tri(*self.event_shape)).astype(self._factor.dtype))

    def _log_volume(self) -> Tensor:
        return ops.diagonal(self.scale_tril, 0, -2, -1).log().sum(-1)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.loc + _times(self._factor, ops.randn(self._extended_shape(sample_shape), dtype=self.loc.dtype))

    def log_prob(self, value: Tensor) -> Tensor:
        distance = _times(self._whitener(), value - self.loc).square().sum(-1)
        return -distance / 2 - self._log_volume() - self.event_shape[0] * LOG_SQRT_TAU

    def entropy(self) -> Tensor:
        return self._log_volume() + self.event_shape[0] * (0.5 + LOG_SQRT_TAU)


@rule(
    "torch.distributions.LowRankMultivariateNormal",
    "torch.distributions.lowrank_multivariate_normal.LowRankMultivariateNormal",
)
class LowRankMultivariateNormal(MultivariateNormal):
    """Works on the full covariance matrix."""

    _arguments = ("loc", "cov_factor", "cov_diag")  # type: ignore[assignment]

    def __init__(self, loc: Tensor, cov_factor: Tensor, cov_diag: Tensor, validate_args: bool | None = None) -> None:
        diagonal = cov_diag.unsqueeze(-1) * ops.eye(loc.shape[-1], dtype=cov_diag.dtype)
        super().__init__(loc, ops.matmul(cov_factor, cov_factor.swapaxes(-1, -2)) + diagonal)
        self.cov_factor = spread_to(cov_factor, self.loc.shape + cov_factor.shape[-1:])
        self.cov_diag = spread_to(cov_diag, self.loc.shape)


@register_kl(MultivariateNormal, MultivariateNormal)
def _multivariate_kl(p: MultivariateNormal, q: MultivariateNormal) -> Tensor:
    whitener = q._whitener()
    spread = ops.matmul(whitener, p._factor).square().sum((-2, -1))
    distance = _times(whitener, p.loc - q.loc).square().sum(-1)
    return q._log_volume() - p._log_volume() + (spread + distance - p.event_shape[0]) / 2
