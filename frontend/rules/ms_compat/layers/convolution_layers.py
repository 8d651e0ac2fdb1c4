"""Convolutions and their transposes, as layers."""

import math
from typing import Any

from mindspore import Tensor, nn

from ..core.facts import is_int, is_list, is_sequence, is_str, perhaps, rare, reads, surely
from ..core.kinds import DeviceLike, DType, Shape
from ..core.registry import native, rule
from .convolutions import conv_pad_widths, convolve, convolve_transposed, transposed_size
from .layer_base import Layer, lists_weights, new_weight, refill_by_fan_in, strict_bool
from .paddings import pad
from .sizes import PerAxis, is_plain_size, per_axis


@rule("torch.nn._ConvNd")
class ConvNd(Layer):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Shape,
        stride: Shape,
        padding: Shape | str,
        dilation: Shape,
        transposed: bool,
        output_padding: Shape,
        groups: int,
        bias: bool,
        padding_mode: str,
        device: DeviceLike = None,
        dtype: DType = None,
    ) -> None:
        super().__init__()
        if groups <= 0 or in_channels % groups or out_channels % groups:
            raise ValueError(f"{in_channels} and {out_channels} channels cannot form {groups} equal groups")
        if padding_mode not in ("zeros", "reflect", "replicate", "circular"):
            raise ValueError(f"'{padding_mode}' is not a padding mode")
        self.in_channels = in_channels
        self.out_channels = out_channels
        self.kernel_size = kernel_size
        self.stride = stride
        self.padding = padding
        self.dilation = dilation
        self.transposed = transposed
        self.output_padding = output_padding
        self.groups = groups
        self.padding_mode = padding_mode
        self._reversed_padding_repeated_twice = conv_pad_widths(padding, kernel_size, dilation)
        channels = (in_channels, out_channels // groups) if transposed else (out_channels, in_channels // groups)
        self.weight = new_weight("weight", (*channels, *kernel_size), dtype)
        self.bias = new_weight("bias", (out_channels,), dtype, bias)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        refill_by_fan_in(self.weight, self.bias, math.prod(self.weight.shape[1:]))


def _held(value: PerAxis, rank: int) -> Any:
    """A sequence is held as it is given, since models index it and compare it."""
    if is_str(value):
        return value
    return tuple(value) if is_sequence(value) else per_axis(value, rank)


class _Conv(ConvNd):
    _rank: int

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: PerAxis,
        stride: PerAxis = 1,
        padding: PerAxis = 0,
        dilation: PerAxis = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: DeviceLike = None,
        dtype: DType = None,
    ) -> None:
        kernel_size, stride, padding, dilation, zeros = [
            _held(value, self._rank) for value in (kernel_size, stride, padding, dilation, 0)
        ]
        super().__init__(
            in_channels,
            out_channels,
            kernel_size,
            stride,
            padding,
            dilation,
            False,
            zeros,
            groups,
            bias,
            padding_mode,
            device,
            dtype,
        )

    def _conv_forward(self, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        padding: PerAxis = self.padding
        if self.padding_mode != "zeros":
            input, padding = pad(input, self._reversed_padding_repeated_twice, self.padding_mode), 0
        return convolve(self._rank, input, weight, bias, self.stride, padding, self.dilation, self.groups)

    def construct(self, input: Tensor) -> Tensor:
        return self._conv_forward(input, self.weight, self.bias)


def _unusual(kernel_size: PerAxis, stride: PerAxis, dilation: PerAxis) -> bool:
    return rare(not is_plain_size(kernel_size) or not is_plain_size(stride) or not is_plain_size(dilation))


def _strict_int(value: Any) -> int:
    if perhaps(not is_int(value)):
        return int(value)
    return value


@rule("torch.nn.Conv1d")
class Conv1d(_Conv):
    _rank = 1

    @native(keeps="bias in_channels out_channels", renames="groups=group", needs_batch=True)
    def native_layer(
        in_channels: int,
        out_channels: int,
        kernel_size: PerAxis,
        stride: PerAxis,
        padding: PerAxis,
        dilation: PerAxis,
        groups: int,
        bias: bool,
    ) -> nn.Cell | None:
        # MindSpore's layer has a weight of rank 4.
        if lists_weights():
            return None
        if rare(not is_int(kernel_size) or not is_int(stride) or not is_int(padding) or not is_int(dilation)):
            return None
        return nn.Conv1d(
            _strict_int(in_channels),
            _strict_int(out_channels),
            kernel_size,
            stride,
            pad_mode="pad",
            padding=padding,
            dilation=dilation,
            group=groups,
            has_bias=strict_bool(bias),
        )


@rule("torch.nn.Conv2d")
class Conv2d(_Conv):
    _rank = 2

    @native(
        keeps="weight bias in_channels out_channels kernel_size stride dilation",
        renames="groups=group",
        passes="kernel_size stride padding dilation",
    )
    def native_layer(
        in_channels: int,
        out_channels: int,
        kernel_size: PerAxis,
        stride: PerAxis,
        padding: PerAxis,
        dilation: PerAxis,
        groups: int,
        bias: bool,
        padding_mode: str,
    ) -> nn.Cell | None:
        if padding_mode != "zeros" or _unusual(kernel_size, stride, dilation):
            return None
        if rare(in_channels == 0 or out_channels == 0):
            return None
        pad_mode = "pad"
        if rare(is_str(padding)):
            pad_mode = padding
            padding = 0
        elif not surely(not rare(is_sequence(padding))):
            if rare(not is_sequence(padding)):
                return None
            # One item stands for both axes.
            last = 1 if surely(len(padding) == 2) else -1
            padding = (padding[0], padding[0], padding[last], padding[last])
        return nn.Conv2d(
            _strict_int(in_channels),
            _strict_int(out_channels),
            kernel_size,
            stride,
            pad_mode=pad_mode,
            padding=padding,
            dilation=dilation,
            group=groups,
            has_bias=strict_bool(bias),
        )


@rule("torch.nn.Conv3d")
class Conv3d(_Conv):
    _rank = 3

    @native(keeps="weight bias in_channels out_channels kernel_size stride dilation", renames="groups=group")
    def native_layer(
        in_channels: int,
        out_channels: int,
        kernel_size: PerAxis,
        stride: PerAxis,
        padding: PerAxis,
        dilation: PerAxis,
        groups: int,
        bias: bool,
    ) -> nn.Cell | None:
        # MindSpore's layer needs a batch axis. So does a batch norm, which shows that the volumes have one.
        if not reads("BatchNorm3d"):
            return None
        if rare(is_list(kernel_size) or is_list(stride) or is_list(dilation) or is_str(padding)):
            return None
        if rare(is_sequence(padding)):
            if len(padding) != 3:
                return None
            padding = (padding[0], padding[0], padding[1], padding[1], padding[2], padding[2])
        return nn.Conv3d(
            in_channels,
            out_channels,
            kernel_size,
            stride,
            pad_mode="pad",
            padding=padding,
            dilation=dilation,
            group=groups,
            has_bias=strict_bool(bias),
        )


@rule("torch.nn._ConvTransposeNd", "torch.nn._ConvTransposeMixin")
class ConvTransposeNd(ConvNd):
    def _output_padding(
        self,
        input: Tensor,
        output_size: Any,
        stride: Shape,
        padding: Shape,
        kernel_size: Shape,
        num_spatial_dims: int,
        dilation: Shape | None = None,
    ) -> Any:
        if output_size is None:
            return tuple(self.output_padding)
        rank = num_spatial_dims
        if len(output_size) not in (rank, input.ndim):
            raise ValueError(f"output_size must have {rank} or {input.ndim} items, but is {output_size}")
        dilation = (1,) * rank if dilation is None else dilation
        least = transposed_size(input.shape[-rank:], kernel_size, stride, padding, dilation)
        extra = [int(output_size[axis - rank]) - least[axis] for axis in range(rank)]
        for axis in range(rank):
            if extra[axis] < 0 or extra[axis] >= stride[axis]:
                raise ValueError(f"an input of shape {input.shape} cannot give the output size {output_size}")
        return extra


class _ConvTranspose(ConvTransposeNd):
    _rank: int

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: PerAxis,
        stride: PerAxis = 1,
        padding: PerAxis = 0,
        output_padding: PerAxis = 0,
        groups: int = 1,
        bias: bool = True,
        dilation: PerAxis = 1,
        padding_mode: str = "zeros",
        device: DeviceLike = None,
        dtype: DType = None,
    ) -> None:
        if padding_mode != "zeros":
            raise ValueError("a transposed convolution can only be padded with zeros")
        kernel_size, stride, padding, dilation, extra = [
            _held(value, self._rank) for value in (kernel_size, stride, padding, dilation, output_padding)
        ]
        super().__init__(
            in_channels,
            out_channels,
            kernel_size,
            stride,
            padding,
            dilation,
            True,
            extra,
            groups,
            bias,
            padding_mode,
            device,
            dtype,
        )

    def construct(self, input: Tensor, output_size: Any = None) -> Tensor:
        rank = len(self.kernel_size)
        stride, padding, dilation = [per_axis(value, rank) for value in (self.stride, self.padding, self.dilation)]
        extra = self._output_padding(input, output_size, stride, padding, self.kernel_size, rank, dilation)
        return convolve_transposed(rank, input, self.weight, self.bias, stride, padding, extra, self.groups, dilation)


@rule("torch.nn.ConvTranspose1d")
class ConvTranspose1d(_ConvTranspose):
    _rank = 1


@rule("torch.nn.ConvTranspose2d")
class ConvTranspose2d(_ConvTranspose):
    _rank = 2

    @native(keeps="weight bias in_channels out_channels kernel_size stride dilation", renames="groups=group")
    def native_layer(
        in_channels: int,
        out_channels: int,
        kernel_size: PerAxis,
        stride: PerAxis,
        padding: PerAxis,
        output_padding: PerAxis,
        groups: int,
        bias: bool,
        dilation: PerAxis,
    ) -> nn.Cell | None:
        # MindSpore's layer takes no `output_size` when it is called.
        if _unusual(kernel_size, stride, dilation) or rare(not is_int(padding) or not is_int(output_padding)):
            return None
        if output_padding != 0:
            # Its own `output_padding` appends zeros, where PyTorch crops less.
            if output_padding > padding:
                return None
            padding = (padding, padding - output_padding, padding, padding - output_padding)
        return nn.Conv2dTranspose(
            in_channels,
            out_channels,
            kernel_size,
            stride,
            pad_mode="pad",
            padding=padding,
            dilation=dilation,
            group=groups,
            has_bias=strict_bool(bias),
        )


@rule("torch.nn.ConvTranspose3d")
class ConvTranspose3d(_ConvTranspose):
    _rank = 3
