"""Linear maps, and the layers that only pass on or reshape their input."""

import math
from typing import Any

from mindspore import Tensor, nn, ops

from ..arrays.shapes import flatten, unflatten
from ..core.facts import is_empty, is_sequence, is_zero, rare
from ..core.kinds import Alias, DeviceLike, DType, View
from ..core.registry import native, rule
from .layer_base import Layer, new_weight, refill_by_fan_in, strict_bool


@rule("torch.nn.functional.linear")
def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if is_empty(input):
        return _linear_of_nothing(input, weight, bias)
    if bias is None:
        return ops.dense(input, weight)
    # The operator's gradient is wrong for a bias that it has to broadcast.
    if rare(bias.shape == weight.shape[:-1]):
        return ops.dense(input, weight, bias)
    return ops.dense(input, weight) + bias


def _linear_of_nothing(input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    output = ops.zeros(input.shape[:-1] + weight.shape[:-1], input.dtype)
    return output if bias is None else output + bias


@rule("torch.nn.functional.bilinear", "torch.bilinear")
def bilinear(input1: Tensor, input2: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    products = (input1.unsqueeze(-1) * input2.unsqueeze(-2)).reshape(input1.shape[:-1] + (-1,))
    return linear(products, weight.reshape(weight.shape[0], -1), bias)


@rule("torch.nn.Linear", "torch.nn.NonDynamicallyQuantizableLinear")
class Linear(Layer):
    def __init__(
        self, in_features: int, out_features: int, bias: bool = True, device: DeviceLike = None, dtype: DType = None
    ) -> None:
        super().__init__()
        self.in_features = in_features
        self.out_features = out_features
        self.weight = new_weight("weight", (out_features, in_features), dtype)
        self.bias = new_weight("bias", (out_features,), dtype, bias)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        refill_by_fan_in(self.weight, self.bias, math.prod(self.weight.shape[1:]))

    def construct(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)

    @native(keeps="weight bias", renames="in_features=in_channels out_features=out_channels")
    def native_layer(in_features: int, out_features: int, bias: bool) -> nn.Cell | None:
        if rare(is_zero(in_features) or is_zero(out_features)):
            return None
        return nn.Dense(in_features, out_features, has_bias=strict_bool(bias))


@rule("torch.nn.Bilinear")
class Bilinear(Layer):
    def __init__(
        self,
        in1_features: int,
        in2_features: int,
        out_features: int,
        bias: bool = True,
        device: DeviceLike = None,
        dtype: DType = None,
    ) -> None:
        super().__init__()
        self.in1_features = in1_features
        self.in2_features = in2_features
        self.out_features = out_features
        self.weight = new_weight("weight", (out_features, in1_features, in2_features), dtype)
        self.bias = new_weight("bias", (out_features,), dtype, bias)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        refill_by_fan_in(self.weight, self.bias, self.weight.shape[1])

    def construct(self, input1: Tensor, input2: Tensor) -> Tensor:
        return bilinear(input1, input2, self.weight, self.bias)


@rule("torch.nn.Identity")
class Identity(Layer):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()

    def construct(self, input: Tensor) -> Alias:
        return input

    @native()
    def native_layer() -> nn.Cell | None:
        return nn.Identity()


@rule("torch.nn.Flatten")
class Flatten(Layer):
    def __init__(self, start_dim: int = 1, end_dim: int = -1) -> None:
        super().__init__()
        self.start_dim = start_dim
        self.end_dim = end_dim

    def construct(self, input: Tensor) -> View:
        return flatten(input, self.start_dim, self.end_dim)

    @native(keeps="start_dim end_dim")
    def native_layer(start_dim: int, end_dim: int) -> nn.Cell | None:
        return nn.Flatten(start_dim, end_dim)


@rule("torch.nn.Unflatten")
class Unflatten(Layer):
    def __init__(self, dim: int, unflattened_size: Any) -> None:
        super().__init__()
        if not is_sequence(unflattened_size):
            raise TypeError(f"unflattened_size must be a tuple or a list, but is {unflattened_size}")
        self.dim = dim
        self.unflattened_size = unflattened_size

    def construct(self, input: Tensor) -> View:
        return unflatten(input, self.dim, self.unflattened_size)
