"""Convolutions and their transposes, as functions."""

import math

import numpy as np
from mindspore import Tensor, ops

from ..core.facts import is_double, is_empty, is_floating, is_int, is_str, rare
from ..core.kinds import Shape
from ..core.registry import rule
from .sizes import PerAxis, along_channels, batched_like, is_plain_size, per_axis, reverse_repeat_tuple, with_batch_axis
from .windows import gather_windows


def _spans(kernel: Shape, dilation: Shape) -> Shape:
    return tuple([dilation[axis] * (kernel[axis] - 1) + 1 for axis in range(len(kernel))])


def conv_pad_widths(padding: PerAxis, kernel: Shape, dilation: Shape) -> Shape:
    """A convolution's padding, in the order that `pad` takes."""
    if not is_str(padding):
        return reverse_repeat_tuple(per_axis(padding, len(kernel)), 2)
    if padding not in ("same", "valid"):
        raise ValueError(f"padding must be 'same', 'valid' or numbers, but is '{padding}'")
    spans = _spans(kernel, dilation) if padding == "same" else (1,) * len(kernel)
    # An odd total puts the larger half at the end.
    return tuple([(spans[-1 - side // 2] - 1 + side % 2) // 2 for side in range(2 * len(spans))])


def _by_products(batch: Tensor, weight: Tensor, stride: Shape, dilation: Shape, groups: int) -> Tensor:
    """For the dtypes that have no convolution kernel."""
    if batch.dtype != weight.dtype:
        raise RuntimeError(f"the input is {batch.dtype} but the weight is {weight.dtype}")
    windows = gather_windows(batch, weight.shape[2:], stride, dilation)
    columns = windows.reshape(batch.shape[0], groups, -1, math.prod(windows.shape[3:]))
    rows = weight.reshape(1, groups, weight.shape[0] // groups, -1)
    return ops.matmul(rows, columns).reshape((batch.shape[0], weight.shape[0]) + windows.shape[3:])


def _with_bias(output: Tensor, bias: Tensor | None) -> Tensor:
    return output if bias is None else output + along_channels(bias, output)


def convolve(
    rank: int,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: PerAxis,
    padding: PerAxis,
    dilation: PerAxis,
    groups: int,
) -> Tensor:
    batch, stride, dilation = with_batch_axis(input, rank), per_axis(stride, rank), per_axis(dilation, rank)
    if is_str(padding) and padding == "same" and max(stride) > 1:
        raise RuntimeError("padding='same' needs a stride of 1")
    if batch.shape[0] == 0:
        sample = ops.zeros((1,) + batch.shape[1:], batch.dtype)
        return ops.zeros(
            (0,) + convolve(rank, sample, weight, bias, stride, padding, dilation, groups).shape[1:], batch.dtype
        )
    widths = conv_pad_widths(padding, weight.shape[2:], dilation)
    if is_double(batch) or not is_floating(batch):
        return batched_like(
            _with_bias(_by_products(ops.pad(batch, widths), weight, stride, dilation, groups), bias), input
        )
    if widths[::2] != widths[1::2]:
        batch, widths = ops.pad(batch, widths), (0,) * (2 * rank)
    if rank == 1:
        # The operator's own bias has no gradient where the output has a length of 1.
        output = ops.conv1d(batch, weight, None, stride, "pad", widths[::-2], dilation, int(groups))
        return batched_like(_with_bias(output, bias), input)
    operator = ops.conv2d if rank == 2 else ops.conv3d
    return batched_like(operator(batch, weight, bias, stride, "pad", widths[::-2], dilation, int(groups)), input)


@rule("torch.nn.functional.conv1d", "torch.conv1d")
def conv1d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: PerAxis = 1,
    padding: PerAxis = 0,
    dilation: PerAxis = 1,
    groups: int = 1,
) -> Tensor:
    # `ops.conv1d` refuses an input with no batch axis, which is common here, and has a fault in its bias.
    return convolve(1, input, weight, bias, stride, padding, dilation, groups)


@rule("torch.nn.functional.conv2d", "torch.conv2d")
def conv2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: PerAxis = 1,
    padding: PerAxis = 0,
    dilation: PerAxis = 1,
    groups: int = 1,
) -> Tensor:
    if is_empty(input) or rare(input.ndim != 4 or is_double(input) or not is_floating(input)):
        return convolve(2, input, weight, bias, stride, padding, dilation, groups)
    if rare(not is_plain_size(stride) or not is_plain_size(padding) or not is_plain_size(dilation)):
        return convolve(2, input, weight, bias, stride, padding, dilation, groups)
    return ops.conv2d(input, weight, bias, stride, pad_mode="pad", padding=padding, dilation=dilation, groups=groups)


@rule("torch.nn.functional.conv3d", "torch.conv3d")
def conv3d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: PerAxis = 1,
    padding: PerAxis = 0,
    dilation: PerAxis = 1,
    groups: int = 1,
) -> Tensor:
    if is_empty(input) or rare(input.ndim != 5 or is_double(input) or not is_floating(input)):
        return convolve(3, input, weight, bias, stride, padding, dilation, groups)
    if rare(not is_int(stride) or not is_int(padding) or not is_int(dilation)):
        return convolve(3, input, weight, bias, stride, padding, dilation, groups)
    return ops.conv3d(input, weight, bias, stride, pad_mode="pad", padding=padding, dilation=dilation, groups=groups)


@rule("torch.conv_tbc", "torch.nn.functional.conv_tbc")
def conv_tbc(input: Tensor, weight: Tensor, bias: Tensor, pad: int = 0) -> Tensor:
    return conv1d(input.permute(1, 2, 0), weight.permute(2, 1, 0), bias, padding=pad).permute(2, 0, 1)


def transposed_size(size: Shape, kernel: Shape, stride: Shape, padding: Shape, dilation: Shape) -> Shape:
    """The size of a transposed convolution's output, before any output padding."""
    spans = _spans(kernel, dilation)
    return tuple([(size[axis] - 1) * stride[axis] + spans[axis] - 2 * padding[axis] for axis in range(len(size))])


@ops.constexpr
def _spread_sources(old: int, new: int, span: int, stride: int, padding: int) -> Tensor:
    """Which element of an axis goes to each place among the zeros. `old` stands for a zero."""
    source, rest = np.divmod(np.arange(new + span - 1) - (span - 1 - padding), stride)
    return Tensor(np.where((rest == 0) & (source >= 0) & (source < old), source, old))


def _by_spreading(
    batch: Tensor, weight: Tensor, stride: Shape, padding: Shape, size: Shape, dilation: Shape, groups: int
) -> Tensor:
    """A plain convolution, with the mirrored kernel, of the input spread out among zeros."""
    kernel = weight.shape[2:]
    spread = ops.pad(batch, (0, 1) * len(kernel))
    for axis, span in enumerate(_spans(kernel, dilation)):
        sources = _spread_sources(batch.shape[2 + axis], size[axis], span, stride[axis], padding[axis])
        spread = ops.gather(spread, sources, 2 + axis)
    taps = weight.reshape(groups, weight.shape[0] // groups, weight.shape[1], -1).swapaxes(1, 2)
    mirrored = ops.gather(taps, Tensor(list(range(taps.shape[3] - 1, -1, -1))), 3)
    return convolve(len(kernel), spread, mirrored.reshape((-1, taps.shape[2]) + kernel), None, 1, 0, dilation, groups)


def convolve_transposed(
    rank: int,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: PerAxis,
    padding: PerAxis,
    output_padding: PerAxis,
    groups: int,
    dilation: PerAxis,
) -> Tensor:
    batch, kernel, channels = with_batch_axis(input, rank), weight.shape[2:], weight.shape[1] * groups
    stride, padding, extra, dilation = [per_axis(value, rank) for value in (stride, padding, output_padding, dilation)]
    if batch.shape[1] != weight.shape[0]:
        raise RuntimeError(f"a weight of shape {weight.shape} does not fit an input of shape {input.shape}")
    least = transposed_size(batch.shape[2:], kernel, stride, padding, dilation)
    size = tuple([least[axis] + extra[axis] for axis in range(rank)])
    shape = (batch.shape[0], channels) + size
    if batch.shape[0] == 0:
        return ops.zeros(shape, batch.dtype)
    fits_stride = max([extra[axis] - stride[axis] for axis in range(rank)]) < 0
    if is_double(batch) or not fits_stride or (rank == 3 and (max(extra) > 0 or max(dilation) > 1)):
        output = _by_spreading(batch, weight, stride, padding, size, dilation, groups)
    elif rank == 3:
        widths = reverse_repeat_tuple(padding[::-1], 2)
        output = ops.Conv3DTranspose(weight.shape[0], channels, kernel, 1, "pad", widths, stride, 1, groups)(
            batch, weight
        )
    elif rank == 2:
        widths = reverse_repeat_tuple(padding[::-1], 2)
        operator = ops.Conv2DTranspose(
            weight.shape[0], kernel, "pad", widths, stride=stride, dilation=dilation, group=groups
        )
        output = operator(batch, weight, shape)
    else:
        planar = ((1,) + stride, (0,) + padding, (0,) + extra, groups, (1,) + dilation)
        output = convolve_transposed(2, batch.unsqueeze(2), weight.unsqueeze(2), None, *planar).squeeze(2)
    return batched_like(_with_bias(output, bias), input)


@rule("torch.nn.functional.conv_transpose1d", "torch.conv_transpose1d")
def conv_transpose1d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: PerAxis = 1,
    padding: PerAxis = 0,
    output_padding: PerAxis = 0,
    groups: int = 1,
    dilation: PerAxis = 1,
) -> Tensor:
    return convolve_transposed(1, input, weight, bias, stride, padding, output_padding, groups, dilation)


@rule("torch.nn.functional.conv_transpose2d", "torch.conv_transpose2d")
def conv_transpose2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: PerAxis = 1,
    padding: PerAxis = 0,
    output_padding: PerAxis = 0,
    groups: int = 1,
    dilation: PerAxis = 1,
) -> Tensor:
    return convolve_transposed(2, input, weight, bias, stride, padding, output_padding, groups, dilation)


@rule("torch.nn.functional.conv_transpose3d", "torch.conv_transpose3d")
def conv_transpose3d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: PerAxis = 1,
    padding: PerAxis = 0,
    output_padding: PerAxis = 0,
    groups: int = 1,
    dilation: PerAxis = 1,
) -> Tensor:
    return convolve_transposed(3, input, weight, bias, stride, padding, output_padding, groups, dilation)


@rule("torch.convolution")
def convolution(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: PerAxis,
    padding: PerAxis,
    dilation: PerAxis,
    transposed: bool,
    output_padding: PerAxis,
    groups: int,
) -> Tensor:
    if transposed:
        return convolve_transposed(
            weight.ndim - 2, input, weight, bias, stride, padding, output_padding, groups, dilation
        )
    return convolve(weight.ndim - 2, input, weight, bias, stride, padding, dilation, groups)
