"""The sets that a distribution's values and arguments lie in, and the transforms that lead into them."""

from collections.abc import Callable
from typing import Any

from mindspore import Tensor, ops

from ..core.registry import constant, rule
from .distributions_transformed import (
    AffineTransform,
    ComposeTransform,
    ExpTransform,
    SigmoidTransform,
    SoftmaxTransform,
    Transform,
)


@rule("torch.distributions.constraints.Constraint")
class Constraint:
    is_discrete = False
    event_dim = 0

    def check(self, value: Tensor) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} has no check")


class _Test(Constraint):
    def __init__(self, test: Callable[[Tensor], Tensor], is_discrete: bool = False, event_dim: int = 0) -> None:
        self._test, self.is_discrete, self.event_dim = test, is_discrete, event_dim

    def check(self, value: Tensor) -> Tensor:
        return self._test(value)


@rule("torch.distributions.constraints.independent")
class IndependentConstraint(Constraint):
    def __init__(self, base_constraint: Constraint, reinterpreted_batch_ndims: int) -> None:
        self.base_constraint, self.reinterpreted_batch_ndims = base_constraint, reinterpreted_batch_ndims
        self.is_discrete = base_constraint.is_discrete
        self.event_dim = base_constraint.event_dim + reinterpreted_batch_ndims

    def check(self, value: Tensor) -> Tensor:
        holds = self.base_constraint.check(value)
        return holds.reshape((*holds.shape[: holds.ndim - self.reinterpreted_batch_ndims], -1)).all(-1)


@rule("torch.distributions.constraints.greater_than")
class GreaterThan(Constraint):
    def __init__(self, lower_bound: Any) -> None:
        self.lower_bound = lower_bound

    def check(self, value: Tensor) -> Tensor:
        return value > self.lower_bound


@rule("torch.distributions.constraints.greater_than_eq")
class GreaterThanEq(GreaterThan):
    def __init__(self, lower_bound: Any) -> None:
        super().__init__(lower_bound)

    def check(self, value: Tensor) -> Tensor:
        return value >= self.lower_bound


@rule("torch.distributions.constraints.less_than")
class LessThan(Constraint):
    def __init__(self, upper_bound: Any) -> None:
        self.upper_bound = upper_bound

    def check(self, value: Tensor) -> Tensor:
        return value < self.upper_bound


@rule("torch.distributions.constraints.interval")
class Interval(Constraint):
    def __init__(self, lower_bound: Any, upper_bound: Any) -> None:
        self.lower_bound, self.upper_bound = lower_bound, upper_bound

    def check(self, value: Tensor) -> Tensor:
        return ops.logical_and(value >= self.lower_bound, value <= self.upper_bound)


_REAL = _Test(lambda value: ops.logical_not(ops.isnan(value)))
_REAL_VECTOR = IndependentConstraint(_REAL, 1)
_POSITIVE, _NONNEGATIVE, _UNIT_INTERVAL = GreaterThan(0.0), GreaterThanEq(0.0), Interval(0.0, 1.0)
_BOOLEAN = _Test(lambda value: ops.logical_or(value == 0, value == 1), is_discrete=True)
_COUNT = _Test(lambda value: ops.logical_and(value % 1 == 0, value >= 0), is_discrete=True)
_SIMPLEX = _Test(lambda value: ops.logical_and((value >= 0).all(-1), (value.sum(-1) - 1).abs() < 1e-6), event_dim=1)


@constant("torch.distributions.constraints.real")
def real_constraint() -> Any:
    return _REAL


@constant("torch.distributions.constraints.real_vector")
def real_vector_constraint() -> Any:
    return _REAL_VECTOR


@constant("torch.distributions.constraints.positive")
def positive_constraint() -> Any:
    return _POSITIVE


@constant("torch.distributions.constraints.nonnegative")
def nonnegative_constraint() -> Any:
    return _NONNEGATIVE


@constant("torch.distributions.constraints.unit_interval")
def unit_interval_constraint() -> Any:
    return _UNIT_INTERVAL


@constant("torch.distributions.constraints.boolean")
def boolean_constraint() -> Any:
    return _BOOLEAN


@constant("torch.distributions.constraints.nonnegative_integer")
def nonnegative_integer_constraint() -> Any:
    return _COUNT


@constant("torch.distributions.constraints.simplex")
def simplex_constraint() -> Any:
    return _SIMPLEX


@rule("torch.distributions.biject_to", "torch.distributions.constraint_registry.biject_to")
def biject_to(constraint: Constraint) -> Transform:
    if constraint is _REAL:
        return ComposeTransform([])
    if isinstance(constraint, IndependentConstraint) and constraint.base_constraint.event_dim == 0:
        whole_events = AffineTransform(0, 1, constraint.reinterpreted_batch_ndims)
        return ComposeTransform([biject_to(constraint.base_constraint), whole_events])
    if isinstance(constraint, GreaterThan):
        return ComposeTransform([ExpTransform(), AffineTransform(constraint.lower_bound, 1)])
    if isinstance(constraint, LessThan):
        return ComposeTransform([ExpTransform(), AffineTransform(constraint.upper_bound, -1)])
    if isinstance(constraint, Interval):
        width = constraint.upper_bound - constraint.lower_bound
        return ComposeTransform([SigmoidTransform(), AffineTransform(constraint.lower_bound, width)])
    raise NotImplementedError("the transform into this constraint has no conversion to MindSpore")


@rule("torch.distributions.transform_to", "torch.distributions.constraint_registry.transform_to")
def transform_to(constraint: Constraint) -> Transform:
    return SoftmaxTransform() if constraint is _SIMPLEX else biject_to(constraint)
