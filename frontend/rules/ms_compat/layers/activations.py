"""Activation functions.

MindSpore's gradients differ from PyTorch's at some corners. A corner at zero is met in practice, behind zero weights
or padding, so those functions are composed here. The corners of `relu6` at 6 and of `hardswish` at -3 and 3 are
met only by an accident of rounding, and use MindSpore's operators.
"""

import mindspore as ms
from mindspore import Tensor, ops

from ..core.facts import is_double, is_empty, is_floating, rare
from ..core.registry import rule
from ..tensors.arithmetic import mul
from ..tensors.promotion import floating
from ..tensors.rounding import positive_part
from ..tensors.transcendental import sigmoid, tanh
from .sizes import along_channels


@rule("torch.nn.functional.relu")
def functional_relu(input: Tensor, inplace: bool = False) -> Tensor:
    return positive_part(input)


@rule("torch.nn.functional.sigmoid")
def functional_sigmoid(input: Tensor) -> Tensor:
    return sigmoid(input)


@rule("torch.nn.functional.tanh")
def functional_tanh(input: Tensor) -> Tensor:
    return tanh(input)


@rule("torch.nn.functional.relu6")
def relu6(input: Tensor, inplace: bool = False) -> Tensor:
    if rare(is_double(input) or not is_floating(input)):
        return hardtanh(input, 0, 6)
    return ops.relu6(input)


@rule("torch.nn.functional.hardtanh")
def hardtanh(input: Tensor, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False) -> Tensor:
    limited = ops.stop_gradient(ops.clamp(input, min_val, max_val)).astype(input.dtype)
    return ops.where(ops.logical_or(input <= min_val, input >= max_val), limited, input)


@rule("torch.nn.functional.leaky_relu")
def leaky_relu(input: Tensor, negative_slope: float = 0.01, inplace: bool = False) -> Tensor:
    if rare(is_double(input)):
        return ops.where(input > 0, input, mul(input, negative_slope))
    # `ops.leaky_relu` has another gradient at 0, and `ops.prelu` no second one, which a gradient penalty needs.
    return ops.where(input > 0, input, input * negative_slope)


@rule("torch.nn.functional.prelu", "torch.prelu", "Tensor.prelu")
def prelu(input: Tensor, weight: Tensor) -> Tensor:
    if is_empty(input) or rare(weight.ndim == 0 or is_double(input)):
        return leaky_relu(input, weight.reshape(()) if weight.size == 1 else along_channels(weight, input))
    return ops.prelu(input, weight)


@rule("torch.nn.functional.rrelu", "torch.rrelu")
def rrelu(
    input: Tensor, lower: float = 1.0 / 8, upper: float = 1.0 / 3, training: bool = False, inplace: bool = False
) -> Tensor:
    if not training:
        return leaky_relu(input, (lower + upper) / 2)
    return leaky_relu(input, ops.rand(input.shape, dtype=input.dtype) * (upper - lower) + lower)


@rule("torch.nn.functional.threshold", "torch.threshold")
def threshold(input: Tensor, threshold: float, value: float, inplace: bool = False) -> Tensor:
    return ops.where(input <= threshold, ops.full_like(input, value), input)


def _exponential_unit(input: Tensor, alpha: float, rate: float) -> Tensor:
    # The branch that is not taken must stay finite, or its gradient is NaN.
    positive = input > 0
    return ops.where(positive, input, ops.expm1(ops.where(positive, ops.zeros_like(input), input) * rate) * alpha)


@rule("torch.nn.functional.elu")
def elu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    if alpha == 1:
        return ops.elu(input)
    return _exponential_unit(input, alpha, 1.0)


@rule("torch.nn.functional.celu", "torch.celu")
def celu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    if alpha == 1:
        return ops.elu(input)
    return _exponential_unit(input, alpha, 1 / alpha)


@rule("torch.nn.functional.selu", "torch.selu")
def selu(input: Tensor, inplace: bool = False) -> Tensor:
    # `ops.selu` has a wrong gradient for negative inputs.
    return _exponential_unit(input, 1.6732632423543772, 1.0) * 1.0507009873554805


@rule("torch.nn.functional.gelu")
def gelu(input: Tensor, approximate: str = "none") -> Tensor:
    return ops.gelu(input, approximate)


@rule("torch.nn.functional.silu")
def silu(input: Tensor, inplace: bool = False) -> Tensor:
    return ops.silu(input)


@rule("torch.nn.functional.mish")
def mish(input: Tensor, inplace: bool = False) -> Tensor:
    # `ops.mish` is NaN for large inputs, and `ops.tanh` is too coarse to be multiplied by them.
    return input * (2 * ops.sigmoid(2 * ops.softplus(input)) - 1)


@rule("torch.nn.functional.softplus")
def softplus(input: Tensor, beta: float = 1, threshold: float = 20) -> Tensor:
    return ops.softplus(input, beta, threshold)


@rule("torch.nn.functional.logsigmoid")
def logsigmoid(input: Tensor) -> Tensor:
    # `ops.logsigmoid` overflows for large negative inputs.
    return -ops.softplus(-input)


@rule("torch.nn.functional.softsign")
def softsign(input: Tensor) -> Tensor:
    return ops.softsign(floating(input))


@rule("torch.nn.functional.hardsigmoid")
def hardsigmoid(input: Tensor, inplace: bool = False) -> Tensor:
    return ops.hardsigmoid(input)


@rule("torch.nn.functional.hardswish")
def hardswish(input: Tensor, inplace: bool = False) -> Tensor:
    return ops.hardswish(input)


@rule("torch.nn.functional.hardshrink", "torch.hardshrink", "Tensor.hardshrink")
def hardshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    return ops.where(ops.abs(input) <= lambd, ops.zeros_like(input), input)


@rule("torch.nn.functional.softshrink")
def softshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    return ops.sign(input) * ops.relu(ops.abs(input) - lambd)


@rule("torch.nn.functional.tanhshrink")
def tanhshrink(input: Tensor) -> Tensor:
    return input - (2 * ops.sigmoid(2 * floating(input)) - 1)


@rule("torch.nn.functional.glu")
def glu(input: Tensor, dim: int = -1) -> Tensor:
    return ops.glu(input, dim)


@rule("torch.nn.functional.gumbel_softmax")
def gumbel_softmax(logits: Tensor, tau: float = 1, hard: bool = False, eps: float = 1e-10, dim: int = -1) -> Tensor:
    uniform = ops.clamp(ops.rand(logits.shape, dtype=ms.float32), 1e-20, 1 - 2.0**-24)
    soft = ops.softmax((logits - ops.log(-ops.log(uniform)).astype(logits.dtype)) / tau, dim)
    if not hard:
        return soft
    chosen = ops.one_hot(ops.argmax(soft, dim), soft.shape[dim], axis=dim % soft.ndim).astype(soft.dtype)
    return chosen - ops.stop_gradient(soft) + soft
