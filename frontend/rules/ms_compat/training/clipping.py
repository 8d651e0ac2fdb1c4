"""The norm of a model's gradients, and clipping them."""

import math
from typing import Any

import mindspore as ms
from mindspore import Tensor, mint, ops

from ..core.registry import rule
from .grad_mode import no_grad
from .gradients import grad_of, in_batches, listed_tensors


def _gradients_of(parameters: Any) -> list[Tensor]:
    return [gradient for gradient in map(grad_of, listed_tensors(parameters)) if gradient is not None]


@rule("torch.nn.utils.get_total_norm")
def get_total_norm(
    tensors: Any, norm_type: float = 2.0, error_if_nonfinite: bool = False, foreach: bool | None = None
) -> Tensor:
    tensors, order = listed_tensors(tensors), float(norm_type)
    if not tensors:
        return Tensor(0.0, ms.float32)
    if order <= 0:
        raise NotImplementedError(f"the total norm of order {order} has no conversion to MindSpore")
    with no_grad():
        if order == math.inf:
            total = ops.stack([tensor.abs().max() for tensor in tensors]).max()
        else:
            powers = (tensor * tensor if order == 2 else tensor.abs() ** order for tensor in tensors)
            total = sum(power.sum() for power in powers) ** (1 / order)
    if error_if_nonfinite and not math.isfinite(total.item()):
        raise RuntimeError(f"the gradients' total norm is {total.item()}")
    return total


@rule("torch.nn.utils.clip_grad_norm_", "torch.nn.utils.clip_grad_norm", "torch.nn.utils.clip_grad.clip_grad_norm_")
def clip_grad_norm_(
    parameters: Any,
    max_norm: float,
    norm_type: float = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Tensor:
    held = _gradients_of(parameters)
    total = get_total_norm(held, norm_type, error_if_nonfinite)
    with no_grad():
        factor = mint.clamp(float(max_norm) / (total + 1e-6), max=1.0)
        for some in in_batches(held):
            scaled = [gradient * factor.astype(gradient.dtype) for gradient in some]
            for gradient, value in zip(some, scaled):
                gradient.assign_value(value)
    return total


@rule("torch.nn.utils.clip_grad_value_", "torch.nn.utils.clip_grad.clip_grad_value_")
def clip_grad_value_(parameters: Any, clip_value: float, foreach: bool | None = None) -> None:
    with no_grad():
        for gradient in _gradients_of(parameters):
            gradient.assign_value(mint.clamp(gradient, -float(clip_value), float(clip_value)))
