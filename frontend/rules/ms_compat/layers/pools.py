"""Pooling over windows of a fixed size, and its inverse.

The general forms go through the 3-D operators, which take every option.
"""

import math
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, ops

from ..core.compiling import compiling
from ..core.facts import is_bool, is_double, is_empty, is_floating, is_int, is_sequence, rare
from ..core.kinds import Indices, Shape
from ..core.registry import rule
from .sizes import PerAxis, is_plain_size, per_axis, reverse_repeat_tuple, with_batch_axis
from .windows import gather_windows, window_positions


def _geometry(rank: int, kernel_size: PerAxis, stride: PerAxis, padding: PerAxis) -> tuple[Shape, Shape, Shape]:
    if stride is None or (is_sequence(stride) and len(stride) == 0):
        stride = kernel_size
    return per_axis(kernel_size, rank), per_axis(stride, rank), per_axis(padding, rank)


def _lifted(sizes: Shape, filler: int = 1) -> Shape:
    return (filler,) * (3 - len(sizes)) + sizes


def _as_volumes(batch: Tensor) -> Tensor:
    """An empty batch becomes one sample, so that an operator can still work out the output's size."""
    shape = batch.shape[:2] + _lifted(batch.shape[2:])
    return ops.zeros((1,) + shape[1:], batch.dtype) if batch.shape[0] == 0 else batch.reshape(shape)


def _from_volumes(output: Tensor, input: Tensor, rank: int) -> Tensor:
    shape = input.shape[:-rank] + output.shape[-rank:]
    return ops.zeros(shape, output.dtype) if is_empty(input) else output.reshape(shape)


def max_pool(
    rank: int,
    input: Tensor,
    kernel_size: PerAxis,
    stride: PerAxis,
    padding: PerAxis,
    dilation: PerAxis,
    ceil_mode: bool,
    return_indices: bool,
) -> Any:
    kernel, stride, padding = _geometry(rank, kernel_size, stride, padding)
    operator = ops.MaxPool3DWithArgmax(
        _lifted(kernel), _lifted(stride), _lifted(padding, 0), _lifted(per_axis(dilation, rank)), bool(ceil_mode)
    )
    volumes = _as_volumes(with_batch_axis(input, rank))
    if is_floating(input):
        values, indices = operator(volumes)
    else:
        # For integers the operator never gives less than zero.
        values, indices = operator(volumes.astype(ms.float64))
        values = values.astype(input.dtype)
    values = _from_volumes(values, input, rank)
    return (values, _from_volumes(indices, input, rank)) if return_indices else values


@rule("torch.nn.functional.max_pool1d", "torch.max_pool1d")
def max_pool1d(
    input: Tensor,
    kernel_size: PerAxis,
    stride: PerAxis = None,
    padding: PerAxis = 0,
    dilation: PerAxis = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Tensor | tuple[Tensor, Indices]:
    return max_pool(1, input, kernel_size, stride, padding, dilation, ceil_mode, return_indices)


@rule("torch.nn.functional.max_pool2d", "torch.max_pool2d")
def max_pool2d(
    input: Tensor,
    kernel_size: PerAxis,
    stride: PerAxis = None,
    padding: PerAxis = 0,
    dilation: PerAxis = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Tensor | tuple[Tensor, Indices]:
    if is_empty(input) or rare(
        input.ndim != 4 or not is_floating(input) or not is_bool(ceil_mode) or not is_plain_size(kernel_size)
    ):
        return max_pool(2, input, kernel_size, stride, padding, dilation, ceil_mode, return_indices)
    if rare(not (stride is None or is_plain_size(stride)) or not is_plain_size(padding) or not is_plain_size(dilation)):
        return max_pool(2, input, kernel_size, stride, padding, dilation, ceil_mode, return_indices)
    return ops.max_pool2d(
        input, kernel_size, stride, padding, dilation, return_indices=return_indices, ceil_mode=ceil_mode
    )


@rule("torch.nn.functional.max_pool3d", "torch.max_pool3d")
def max_pool3d(
    input: Tensor,
    kernel_size: PerAxis,
    stride: PerAxis = None,
    padding: PerAxis = 0,
    dilation: PerAxis = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Tensor | tuple[Tensor, Indices]:
    return max_pool(3, input, kernel_size, stride, padding, dilation, ceil_mode, return_indices)


@ops.constexpr
def _coverage(size: Shape, count: Shape, kernel: Shape, stride: Shape, padding: Shape) -> tuple[Shape, Tensor]:
    """The padding that `count` windows need, and how many of the input's own elements each of them holds."""
    ends = [max((count[a] - 1) * stride[a] + kernel[a] - size[a] - padding[a], 0) for a in range(3)]
    widths = list(zip(padding, ends, strict=True))
    inside = np.pad(np.ones(size), widths)
    held = inside.reshape(-1)[window_positions(inside.shape, kernel, stride, (1, 1, 1))].sum(0)
    return tuple(width for sides in widths[::-1] for width in sides), Tensor(held)


def _avg_pool_of_doubles(
    volumes: Tensor, kernel: Shape, stride: Shape, padding: Shape, options: tuple[Any, ...]
) -> Tensor:
    """The operator has no gradient for float64, but its result on ones tells each window's divisor."""
    ones = ops.ones((1, 1) + volumes.shape[2:], ms.float64)
    shares = ops.avg_pool3d(ones, kernel, stride, reverse_repeat_tuple(padding[::-1], 2), *options)
    widths, held = _coverage(volumes.shape[2:], shares.shape[2:], kernel, stride, padding)
    return ops.sum(gather_windows(ops.pad(volumes, widths), kernel, stride, (1, 1, 1)), 2) * (shares / held)


def avg_pool(
    rank: int,
    input: Tensor,
    kernel_size: PerAxis,
    stride: PerAxis,
    padding: PerAxis,
    ceil_mode: bool,
    count_include_pad: bool,
    divisor_override: int | None,
) -> Tensor:
    kernel, stride, padding = _geometry(rank, kernel_size, stride, padding)
    kernel, stride, padding = _lifted(kernel), _lifted(stride), _lifted(padding, 0)
    volumes = _as_volumes(with_batch_axis(input, rank))
    # With a divisor the padding is not counted either way, but the operator's gradient would correct for it.
    options = (bool(ceil_mode), bool(count_include_pad) or divisor_override is not None, divisor_override or 0)
    if is_double(input):
        output = _avg_pool_of_doubles(volumes, kernel, stride, padding, options)
    else:
        output = ops.avg_pool3d(volumes, kernel, stride, reverse_repeat_tuple(padding[::-1], 2), *options)
    return _from_volumes(output, input, rank)


@rule("torch.nn.functional.avg_pool1d", "torch.avg_pool1d")
def avg_pool1d(
    input: Tensor,
    kernel_size: PerAxis,
    stride: PerAxis = None,
    padding: PerAxis = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Tensor:
    return avg_pool(1, input, kernel_size, stride, padding, ceil_mode, count_include_pad, None)


@rule("torch.nn.functional.avg_pool2d")
def avg_pool2d(
    input: Tensor,
    kernel_size: PerAxis,
    stride: PerAxis = None,
    padding: PerAxis = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Tensor:
    if rare(stride is None):
        stride = kernel_size
    if is_empty(input) or divisor_override is not None or rare(input.ndim != 4 or is_double(input)):
        return avg_pool(2, input, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override)
    if rare(
        not (
            is_plain_size(kernel_size)
            and is_plain_size(stride)
            and is_int(padding)
            and is_bool(ceil_mode)
            and is_bool(count_include_pad)
        )
    ):
        return avg_pool(2, input, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override)
    return ops.avg_pool2d(input, kernel_size, stride, padding, ceil_mode, count_include_pad)


@rule("torch.nn.functional.avg_pool3d")
def avg_pool3d(
    input: Tensor,
    kernel_size: PerAxis,
    stride: PerAxis = None,
    padding: PerAxis = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Tensor:
    return avg_pool(3, input, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override)


def lp_pool(
    rank: int, input: Tensor, norm_type: float, kernel_size: PerAxis, stride: PerAxis, ceil_mode: bool
) -> Tensor:
    if not is_floating(input):
        raise NotImplementedError(f"lp_pool of {input.dtype} tensors")
    norm_type = float(norm_type)
    if math.isinf(norm_type):
        sign = math.copysign(1.0, norm_type)
        return max_pool(rank, ops.abs(input) * sign, kernel_size, stride, 0, 1, ceil_mode, False) * sign
    mean = avg_pool(rank, input**norm_type, kernel_size, stride, 0, ceil_mode, True, None)
    # The root has no slope at zero, where PyTorch's gradient is zero.
    total = ops.where(mean == 0, ops.ones_like(mean), mean) * math.prod(per_axis(kernel_size, rank))
    return ops.where(mean == 0, ops.zeros_like(mean), total ** (1 / norm_type))


def _all_below(indices: Tensor, limit: int) -> bool:
    """A compiled graph cannot raise by its data."""
    if compiling():
        return True
    return bool(indices.min() >= 0 and indices.max() < limit)


def max_unpool(
    rank: int, input: Tensor, indices: Tensor, kernel_size: PerAxis, stride: PerAxis, padding: PerAxis, output_size: Any
) -> Tensor:
    kernel, stride, padding = _geometry(rank, kernel_size, stride, padding)
    if output_size is None:
        output_size = [(input.shape[a - rank] - 1) * stride[a] + kernel[a] - 2 * padding[a] for a in range(rank)]
    size = per_axis(tuple(output_size)[-rank:], rank)
    planes, area = math.prod(input.shape[:-rank]), math.prod(size)
    if indices.shape != input.shape or not _all_below(indices, area):
        raise RuntimeError(f"the indices do not fit an input of shape {input.shape} and an output of size {size}")
    targets = (indices.reshape(planes, -1) + ops.arange(planes, dtype=ms.int64).reshape(-1, 1) * area).reshape(-1)
    values, fixed = input.reshape(-1), ops.stop_gradient(input).reshape(-1)
    placed = ops.tensor_scatter_update(ops.zeros(planes * area, input.dtype), targets.reshape(-1, 1), fixed)
    # Where windows overlap one value wins, but each of them receives the gradient.
    nothing = ops.where(ops.isfinite(fixed), values - fixed, ops.zeros_like(fixed))
    slopes = ops.unsorted_segment_sum(nothing, targets, planes * area)
    return (placed + slopes).reshape(input.shape[:-rank] + size)


@rule("torch.nn.functional.lp_pool1d")
def lp_pool1d(
    input: Tensor, norm_type: float, kernel_size: PerAxis, stride: PerAxis = None, ceil_mode: bool = False
) -> Tensor:
    return lp_pool(1, input, norm_type, kernel_size, stride, ceil_mode)


@rule("torch.nn.functional.max_unpool1d")
def max_unpool1d(
    input: Tensor,
    indices: Tensor,
    kernel_size: PerAxis,
    stride: PerAxis = None,
    padding: PerAxis = 0,
    output_size: Any = None,
) -> Tensor:
    return max_unpool(1, input, indices, kernel_size, stride, padding, output_size)


@rule("torch.nn.functional.lp_pool2d")
def lp_pool2d(
    input: Tensor, norm_type: float, kernel_size: PerAxis, stride: PerAxis = None, ceil_mode: bool = False
) -> Tensor:
    return lp_pool(2, input, norm_type, kernel_size, stride, ceil_mode)


@rule("torch.nn.functional.max_unpool2d")
def max_unpool2d(
    input: Tensor,
    indices: Tensor,
    kernel_size: PerAxis,
    stride: PerAxis = None,
    padding: PerAxis = 0,
    output_size: Any = None,
) -> Tensor:
    return max_unpool(2, input, indices, kernel_size, stride, padding, output_size)


@rule("torch.nn.functional.lp_pool3d")
def lp_pool3d(
    input: Tensor, norm_type: float, kernel_size: PerAxis, stride: PerAxis = None, ceil_mode: bool = False
) -> Tensor:
    return lp_pool(3, input, norm_type, kernel_size, stride, ceil_mode)


@rule("torch.nn.functional.max_unpool3d")
def max_unpool3d(
    input: Tensor,
    indices: Tensor,
    kernel_size: PerAxis,
    stride: PerAxis = None,
    padding: PerAxis = 0,
    output_size: Any = None,
) -> Tensor:
    return max_unpool(3, input, indices, kernel_size, stride, padding, output_size)
