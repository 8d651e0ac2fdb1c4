"""`torch.autograd.functional`: whole matrices of derivatives, one backward pass for each row."""

from collections.abc import Callable
from typing import Any

import numpy as np
from mindspore import Tensor, ops

from ..core.registry import rule
from ..core.writes import copy_of
from .grad_mode import enable_grad
from .gradients import autograd_grad, requires_grad, requires_grad_


def _as_tuple(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)


def _like(given: Any, parts: list[Any]) -> Any:
    return tuple(parts) if isinstance(given, tuple) else parts[0]


def _variables(inputs: Any, create_graph: bool) -> list[Tensor]:
    """Tensors of their own, so that an input that is given twice gets two derivatives."""
    return [
        copy_of(each) if create_graph and requires_grad(each) else requires_grad_(ops.stop_gradient(each))
        for each in _as_tuple(inputs)
    ]


def _row(value: Tensor, variables: list[Tensor], create_graph: bool) -> tuple[Tensor, ...]:
    if not requires_grad(value):
        return tuple(map(ops.zeros_like, variables))
    return autograd_grad(value, variables, None, True, create_graph, materialize_grads=True)


@rule("torch.autograd.functional.jacobian")
def jacobian(func: Callable[..., Any], inputs: Any, create_graph: bool = False, *, vectorize: bool = False) -> Any:
    from . import tape

    with enable_grad(), tape.recording():
        variables = _variables(inputs, create_graph)
        outputs, blocks = func(*variables), []
        for output in _as_tuple(outputs):
            rows = [_row(output[place], variables, create_graph) for place in np.ndindex(output.shape)]
            columns = [ops.stack(part).reshape(output.shape + part[0].shape) for part in zip(*rows)]
            blocks.append(_like(inputs, columns if create_graph else list(map(ops.stop_gradient, columns))))
    return _like(outputs, blocks)


@rule("torch.autograd.functional.hessian")
def hessian(func: Callable[..., Any], inputs: Any, create_graph: bool = False, *, vectorize: bool = False) -> Any:
    def slopes(*variables: Tensor) -> Any:
        return _like(inputs, list(_row(func(*variables), list(variables), True)))

    return jacobian(slopes, inputs, create_graph)
