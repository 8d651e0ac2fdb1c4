"""Normalization within each sample."""

from typing import Any

import mindspore as ms
from mindspore import Tensor, nn, ops

from ..arrays.lengths import vector_norm
from ..core.facts import is_double, is_empty, is_float, is_floating, is_sequence, perhaps, rare, surely
from ..core.kinds import DeviceLike, DType
from ..core.registry import native, rule
from ..core.writes import copy_of
from .layer_base import Layer, new_weight, refill
from .sizes import single


def scale_and_shift(input: Tensor, weight: Tensor | None, bias: Tensor | None) -> Tensor:
    scaled = input if weight is None else input * weight
    return scaled if bias is None else scaled + bias


def _trailing_axes(input: Tensor, shape: Any) -> tuple[int, ...]:
    if input.shape[input.ndim - len(shape) :] != tuple(shape):
        raise RuntimeError(f"expected a shape that ends in {tuple(shape)}, but got {input.shape}")
    return tuple(range(input.ndim - len(shape), input.ndim))


def _layer_norm(input: Tensor, shape: Any, weight: Tensor | None, bias: Tensor | None, eps: float) -> Tensor:
    axes = _trailing_axes(input, shape)
    if is_empty(input):
        return copy_of(input)
    if is_double(input):
        centred = input - ops.mean(input, axes, True)
        return scale_and_shift(centred / ops.sqrt(ops.mean(centred * centred, axes, True) + eps), weight, bias)
    weight = ops.ones(tuple(shape), input.dtype) if weight is None else weight
    bias = ops.zeros(tuple(shape), input.dtype) if bias is None else bias
    return ops.LayerNorm(axes[0], axes[0], float(eps))(input, weight, bias)[0]


@rule("torch.nn.functional.layer_norm", "torch.layer_norm")
def layer_norm(
    input: Tensor, normalized_shape: Any, weight: Any = None, bias: Tensor | None = None, eps: float = 1e-5
) -> Tensor:
    if is_empty(input) or rare(is_double(input)):
        return _layer_norm(input, normalized_shape, weight, bias, eps)
    if rare(weight is None or bias is None or not is_float(eps)):
        return _layer_norm(input, normalized_shape, weight, bias, eps)
    if surely(len(normalized_shape) == 1):
        return ops.LayerNorm(-1, -1, eps)(input, weight, bias)[0]
    return ops.LayerNorm(input.ndim - weight.ndim, input.ndim - weight.ndim, eps)(input, weight, bias)[0]


@rule("torch.nn.functional.rms_norm", "torch.rms_norm")
def rms_norm(input: Tensor, normalized_shape: Any, weight: Tensor | None = None, eps: float | None = None) -> Tensor:
    wide = input if is_double(input) else input.astype(ms.float32)
    mean_square = ops.mean(wide * wide, _trailing_axes(input, normalized_shape), True)
    if eps is None:
        eps = 2.0**-52 if is_double(input) else 2.0**-23
    scaled = wide / ops.sqrt(mean_square + eps)
    return scale_and_shift(scaled, weight, None).astype(input.dtype)


@rule("torch.nn.functional.group_norm", "torch.group_norm")
def group_norm(
    input: Tensor, num_groups: int, weight: Tensor | None = None, bias: Tensor | None = None, eps: float = 1e-5
) -> Tensor:
    if is_empty(input):
        return copy_of(input)
    if perhaps(not is_float(eps)):
        eps = float(eps)
    return ops.group_norm(input, num_groups, weight, bias, eps)


@rule("torch.nn.functional.local_response_norm")
def local_response_norm(input: Tensor, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0) -> Tensor:
    if not is_floating(input):
        raise NotImplementedError(f"local_response_norm of {input.dtype} tensors")
    if is_empty(input):
        return copy_of(input)
    channels = input.shape[1]
    squares = ops.pad(ops.square(input).reshape(input.shape[0], channels, -1), (0, 0, size // 2, (size - 1) // 2))
    total = ops.addn([ops.narrow(squares, 1, start, channels) for start in range(size)])
    return input / (total.reshape(input.shape) * (alpha / size) + k) ** beta


@rule("torch.nn.functional.normalize")
def normalize(input: Tensor, p: float = 2.0, dim: Any = 1, eps: float = 1e-12) -> Tensor:
    if is_empty(input):
        return copy_of(input)
    if p == 2:
        # Clamping under the root keeps the gradient of a zero vector finite.
        return input / ops.sqrt(ops.clamp(ops.sum(ops.square(input), dim, keepdim=True), min=eps * eps))
    return input / ops.clamp(vector_norm(input, p, dim, True), min=float(eps))


@rule("torch.nn.LayerNorm")
class LayerNorm(Layer):
    def __init__(
        self,
        normalized_shape: Any,
        eps: float = 1e-5,
        elementwise_affine: bool = True,
        bias: bool = True,
        device: DeviceLike = None,
        dtype: DType = None,
    ) -> None:
        super().__init__()
        self.normalized_shape = single(normalized_shape)
        self.eps = eps
        self.elementwise_affine = elementwise_affine
        self.weight = new_weight("weight", self.normalized_shape, dtype, elementwise_affine)
        self.bias = new_weight("bias", self.normalized_shape, dtype, elementwise_affine and bias)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        refill(self.weight, "ones")
        refill(self.bias, "zeros")

    def construct(self, input: Tensor) -> Tensor:
        return layer_norm(input, self.normalized_shape, self.weight, self.bias, self.eps)

    @native(keeps="normalized_shape", renames="weight=gamma bias=beta eps=epsilon")
    def native_layer(normalized_shape: Any, eps: float, elementwise_affine: bool, bias: bool) -> nn.Cell | None:
        if not elementwise_affine or not bias or rare(not is_float(eps)):
            return None
        if rare(is_sequence(normalized_shape)):
            if len(normalized_shape) != 1:
                return None
            return nn.LayerNorm(tuple(normalized_shape), epsilon=eps)
        return nn.LayerNorm((normalized_shape,), epsilon=eps)


@rule("torch.nn.RMSNorm")
class RMSNorm(Layer):
    def __init__(
        self,
        normalized_shape: Any,
        eps: float | None = None,
        elementwise_affine: bool = True,
        device: DeviceLike = None,
        dtype: DType = None,
    ) -> None:
        super().__init__()
        self.normalized_shape = single(normalized_shape)
        self.eps = eps
        self.elementwise_affine = elementwise_affine
        self.weight = new_weight("weight", self.normalized_shape, dtype, elementwise_affine)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        refill(self.weight, "ones")

    def construct(self, x: Tensor) -> Tensor:
        return rms_norm(x, self.normalized_shape, self.weight, self.eps)


@rule("torch.nn.GroupNorm")
class GroupNorm(Layer):
    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        eps: float = 1e-5,
        affine: bool = True,
        device: DeviceLike = None,
        dtype: DType = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__()
        if num_channels % num_groups:
            raise ValueError(f"{num_channels} channels cannot form {num_groups} equal groups")
        self.num_groups = num_groups
        self.num_channels = num_channels
        self.eps = eps
        self.affine = affine
        self.weight = new_weight("weight", (num_channels,), dtype, affine)
        self.bias = new_weight("bias", (num_channels,), dtype, affine and bias)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        refill(self.weight, "ones")
        refill(self.bias, "zeros")

    def construct(self, input: Tensor) -> Tensor:
        return group_norm(input, self.num_groups, self.weight, self.bias, self.eps)

    @native(keeps="num_groups num_channels eps affine", renames="weight=gamma bias=beta")
    def native_layer(num_groups: int, num_channels: int, eps: float, affine: bool) -> nn.Cell | None:
        if not affine or rare(not is_float(eps)):
            return None
        return nn.GroupNorm(num_groups, num_channels, eps)


@rule("torch.nn.LocalResponseNorm")
class LocalResponseNorm(Layer):
    def __init__(self, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0) -> None:
        super().__init__()
        self.size = size
        self.alpha = alpha
        self.beta = beta
        self.k = k

    def construct(self, input: Tensor) -> Tensor:
        return local_response_norm(input, self.size, self.alpha, self.beta, self.k)
