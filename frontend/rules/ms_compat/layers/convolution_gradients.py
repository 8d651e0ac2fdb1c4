"""The gradients of a convolution, for functions that define their own backward pass."""

import math
from typing import Any

from mindspore import Tensor, ops

from ..core.registry import rule
from .convolutions import convolve_transposed, transposed_size
from .sizes import PerAxis, per_axis, reverse_repeat_tuple
from .windows import gather_windows


@rule("torch.nn.grad.conv1d_input", "torch.nn.grad.conv2d_input", "torch.nn.grad.conv3d_input")
def conv_input_gradient(
    input_size: Any,
    weight: Tensor,
    grad_output: Tensor,
    stride: PerAxis = 1,
    padding: PerAxis = 0,
    dilation: PerAxis = 1,
    groups: int = 1,
) -> Tensor:
    rank = weight.ndim - 2
    stride, padding, dilation = [per_axis(value, rank) for value in (stride, padding, dilation)]
    least = transposed_size(grad_output.shape[-rank:], weight.shape[2:], stride, padding, dilation)
    extra = [input_size[axis - rank] - least[axis] for axis in range(rank)]
    for axis in range(rank):
        if extra[axis] < 0 or extra[axis] >= stride[axis]:
            raise RuntimeError(f"an input of shape {input_size} cannot give an output of shape {grad_output.shape}")
    return convolve_transposed(rank, grad_output, weight, None, stride, padding, extra, groups, dilation)


@rule("torch.nn.grad.conv1d_weight", "torch.nn.grad.conv2d_weight", "torch.nn.grad.conv3d_weight")
def conv_weight_gradient(
    input: Tensor,
    weight_size: Any,
    grad_output: Tensor,
    stride: PerAxis = 1,
    padding: PerAxis = 0,
    dilation: PerAxis = 1,
    groups: int = 1,
) -> Tensor:
    shape, rank = tuple(weight_size), len(weight_size) - 2
    padded = ops.pad(input, reverse_repeat_tuple(per_axis(padding, rank), 2))
    windows = gather_windows(padded, shape[2:], per_axis(stride, rank), per_axis(dilation, rank))
    if windows.shape[3:] != grad_output.shape[2:]:
        raise RuntimeError(f"an input of shape {input.shape} cannot give an output of shape {grad_output.shape}")
    by_group = (input.shape[0], groups, -1, math.prod(windows.shape[3:]))
    return ops.sum(ops.matmul(grad_output.reshape(by_group), windows.reshape(by_group).swapaxes(2, 3)), 0).reshape(
        shape
    )
