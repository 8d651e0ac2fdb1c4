"""Sliding windows as a table of positions: what convolutions and pools fall back on, and `unfold` and `fold`."""

import math

import mindspore as ms
import numpy as np
from mindspore import Tensor, ops

from ..core.facts import is_floating, rare
from ..core.kinds import Shape
from ..core.registry import rule
from .layer_base import Layer
from .sizes import PerAxis, is_plain_size, per_axis, reverse_repeat_tuple, with_batch_axis


def window_positions(size: Shape, kernel: Shape, stride: Shape, dilation: Shape) -> np.ndarray:
    """Where each element of each window lies in the flattened grid. The shape is (elements, *output size)."""
    spans = tuple(d * (k - 1) + 1 for k, d in zip(kernel, dilation, strict=True))
    windows = np.lib.stride_tricks.sliding_window_view(np.arange(math.prod(size)).reshape(size), spans)
    picked = windows[tuple(slice(None, None, step) for step in (*stride, *dilation))]
    return np.ascontiguousarray(np.moveaxis(picked.reshape(picked.shape[: len(size)] + (-1,)), -1, 0))


@ops.constexpr
def _position_table(size: Shape, kernel: Shape, stride: Shape, dilation: Shape) -> Tensor:
    return Tensor(window_positions(size, kernel, stride, dilation))


def gather_windows(batch: Tensor, kernel: Shape, stride: Shape, dilation: Shape) -> Tensor:
    """The shape is (samples, channels, elements, *output size)."""
    positions = _position_table(batch.shape[2:], kernel, stride, dilation)
    flat = ops.gather(batch.reshape(batch.shape[:2] + (-1,)), positions.reshape(-1), 2)
    return flat.reshape(batch.shape[:2] + positions.shape)


@rule("torch.nn.functional.unfold")
def unfold_patches(
    input: Tensor, kernel_size: PerAxis, dilation: PerAxis = 1, padding: PerAxis = 0, stride: PerAxis = 1
) -> Tensor:
    if rare(input.ndim != 4 or not is_floating(input) or not is_plain_size(kernel_size)):
        batch = ops.pad(with_batch_axis(input, 2), reverse_repeat_tuple(per_axis(padding, 2), 2))
        patches = gather_windows(batch, per_axis(kernel_size, 2), per_axis(stride, 2), per_axis(dilation, 2))
        columns = patches.reshape(batch.shape[0], patches.shape[1] * patches.shape[2], -1)
        return columns if input.ndim == 4 else columns.squeeze(0)
    return ops.unfold(input, kernel_size, dilation, padding, stride)


@rule("torch.nn.functional.fold")
def fold(
    input: Tensor,
    output_size: PerAxis,
    kernel_size: PerAxis,
    dilation: PerAxis = 1,
    padding: PerAxis = 0,
    stride: PerAxis = 1,
) -> Tensor:
    size = Tensor(per_axis(output_size, 2), ms.int32)
    geometry = [per_axis(value, 2) for value in (kernel_size, dilation, padding, stride)]
    output = ops.fold(with_batch_axis(input, 1), size, *geometry)
    return output if input.ndim == 3 else output.squeeze(0)


@rule("torch.nn.Unfold")
class Unfold(Layer):
    def __init__(self, kernel_size: PerAxis, dilation: PerAxis = 1, padding: PerAxis = 0, stride: PerAxis = 1) -> None:
        super().__init__()
        self.kernel_size = kernel_size
        self.dilation = dilation
        self.padding = padding
        self.stride = stride

    def construct(self, input: Tensor) -> Tensor:
        geometry = [per_axis(value, 2) for value in (self.kernel_size, self.dilation, self.padding, self.stride)]
        return unfold_patches(input, *geometry)


@rule("torch.nn.Fold")
class Fold(Layer):
    def __init__(
        self,
        output_size: PerAxis,
        kernel_size: PerAxis,
        dilation: PerAxis = 1,
        padding: PerAxis = 0,
        stride: PerAxis = 1,
    ) -> None:
        super().__init__()
        self.output_size = output_size
        self.kernel_size = kernel_size
        self.dilation = dilation
        self.padding = padding
        self.stride = stride

    def construct(self, input: Tensor) -> Tensor:
        return fold(input, self.output_size, self.kernel_size, self.dilation, self.padding, self.stride)
