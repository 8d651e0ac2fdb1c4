"""Deformable convolution: a bilinear read at each shifted tap, and then a matrix product."""

import math
from typing import Any

import mindspore as ms
from mindspore import Tensor, ops

from ..core.kinds import Floats
from ..core.registry import rule
from ..layers.layer_base import Layer, new_weight, refill_by_fan_in
from ..layers.sizes import per_axis


def _neighbours(points: Tensor, length: int) -> list[tuple[Tensor, Tensor]]:
    """The pixel on either side of each point, and its weight. One outside the image weighs nothing."""
    below = ops.stop_gradient(points).floor()
    sides = []
    for place, weight in ((below, 1 - (points - below)), (below + 1, points - below)):
        sides.append((place.long().clamp(0, length - 1), weight.masked_fill((place < 0) | (place >= length), 0.0)))
    return sides


def _unshifted(kernel: int, count: int, stride: int, padding: int, dilation: int, dtype: ms.Type) -> Tensor:
    """Where each tap of the kernel lies for each output, along one axis."""
    return (ops.arange(kernel).unsqueeze(1) * dilation + ops.arange(count) * stride - padding).astype(dtype)


@rule("torchvision.ops.deform_conv2d")
def deform_conv2d(
    input: Tensor,
    offset: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Any = (1, 1),
    padding: Any = (0, 0),
    dilation: Any = (1, 1),
    mask: Tensor | None = None,
) -> Floats:
    stride, padding, dilation = per_axis(stride, 2), per_axis(padding, 2), per_axis(dilation, 2)
    batch, channels, height, width = input.shape
    filters, per_group, tall, wide = weight.shape
    rows = (height + 2 * padding[0] - dilation[0] * (tall - 1) - 1) // stride[0] + 1
    columns = (width + 2 * padding[1] - dilation[1] * (wide - 1) - 1) // stride[1] + 1
    fields, groups = offset.shape[1] // (2 * tall * wide), channels // per_group
    if fields == 0 or offset.shape != (batch, fields * 2 * tall * wide, rows, columns):
        raise RuntimeError(f"the offsets {offset.shape} do not fit the kernel and an output of {rows} by {columns}")
    if mask is not None and mask.shape != (batch, fields * tall * wide, rows, columns):
        raise RuntimeError(f"the mask {mask.shape} does not fit the offsets {offset.shape}")

    shifts = offset.reshape(batch * fields, tall, wide, 2, rows, columns)
    down = _unshifted(tall, rows, stride[0], padding[0], dilation[0], offset.dtype).reshape(tall, 1, rows, 1)
    across = _unshifted(wide, columns, stride[1], padding[1], dilation[1], offset.dtype).reshape(wide, 1, columns)
    table = input.reshape(batch * fields, -1, height * width).swapaxes(1, 2).reshape(-1, channels // fields)
    planes = ops.arange(batch * fields).reshape(-1, 1, 1, 1, 1) * height
    sideways = _neighbours(shifts[:, :, :, 1] + across, width)
    taps: Any = 0
    for y, y_weight in _neighbours(shifts[:, :, :, 0] + down, height):
        for x, x_weight in sideways:
            taps = ops.gather(table, (planes + y) * width + x, 0) * (y_weight * x_weight).unsqueeze(-1) + taps
    if mask is not None:
        taps = taps * mask.reshape(taps.shape[:-1] + (1,))

    patches = (
        taps.reshape(batch * fields, -1, channels // fields).swapaxes(1, 2).reshape(batch, groups, -1, rows * columns)
    )
    output = ops.matmul(weight.reshape(groups, filters // groups, -1), patches).reshape(batch, filters, rows, columns)
    return output if bias is None else output + bias.reshape(-1, 1, 1)


@rule("torch.ops.torchvision.deform_conv2d")
def deform_conv2d_operator(
    input: Tensor,
    weight: Tensor,
    offset: Tensor,
    mask: Tensor,
    bias: Tensor,
    stride_h: int,
    stride_w: int,
    pad_h: int,
    pad_w: int,
    dilation_h: int,
    dilation_w: int,
    groups: int,
    offset_groups: int,
    use_mask: bool,
) -> Floats:
    stride, padding, dilation = (stride_h, stride_w), (pad_h, pad_w), (dilation_h, dilation_w)
    return deform_conv2d(input, offset, weight, bias, stride, padding, dilation, mask if use_mask else None)


@rule("torchvision.ops.DeformConv2d")
class DeformConv2d(Layer):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: int = 1,
        bias: bool = True,
    ) -> None:
        super().__init__()
        if in_channels % groups or out_channels % groups:
            raise ValueError(f"{in_channels} and {out_channels} channels do not both divide into {groups} groups")
        self.in_channels, self.out_channels, self.groups = in_channels, out_channels, groups
        self.kernel_size, self.stride = per_axis(kernel_size, 2), per_axis(stride, 2)
        self.padding, self.dilation = per_axis(padding, 2), per_axis(dilation, 2)
        self.weight = new_weight("weight", (out_channels, in_channels // groups, *self.kernel_size), None)
        self.bias = new_weight("bias", (out_channels,), None, bias)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        refill_by_fan_in(self.weight, self.bias, math.prod(self.weight.shape[1:]))

    def construct(self, input: Tensor, offset: Tensor, mask: Tensor | None = None) -> Floats:
        return deform_conv2d(input, offset, self.weight, self.bias, self.stride, self.padding, self.dilation, mask)
