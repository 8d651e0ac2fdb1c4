"""Pooling to a given output size."""

import math
from typing import Any

import mindspore as ms
from mindspore import Tensor, nn, ops

from ..core.facts import is_empty, is_list, rare
from ..core.kinds import Indices, Shape
from ..core.registry import native, rule
from .layer_base import Layer
from .sizes import PerAxis, is_plain_size, per_axis


def _output_size(rank: int, input: Tensor, output_size: PerAxis) -> Shape:
    sizes = per_axis(output_size, rank)
    return tuple([input.shape[axis - rank] if sizes[axis] is None else sizes[axis] for axis in range(rank)])


def _stacked(rank: int, input: Tensor) -> Tensor:
    """One sample with at least two spatial axes, whose channels are all of the leading axes."""
    return input.reshape((1, -1) + (1,) * (rank == 1) + input.shape[-rank:])


def adaptive_avg_pool(rank: int, input: Tensor, output_size: PerAxis) -> Tensor:
    size = _output_size(rank, input, output_size)
    if is_empty(input):
        # An output that is not empty itself holds means of nothing.
        shape = input.shape[:-rank] + size
        return ops.zeros(shape, input.dtype) if 0 in shape else ops.full(shape, math.nan, dtype=input.dtype)
    operator = ops.adaptive_avg_pool3d if rank == 3 else ops.adaptive_avg_pool2d
    if rank > 1 and input.ndim == rank + 2:
        return operator(input, size)
    return operator(_stacked(rank, input), (1,) * (rank == 1) + size).reshape(input.shape[:-rank] + size)


def adaptive_max_pool(rank: int, input: Tensor, output_size: PerAxis, return_indices: bool) -> Any:
    size = _output_size(rank, input, output_size)
    shape = input.shape[:-rank] + size
    if is_empty(input):
        values, indices = ops.zeros(shape, input.dtype), ops.zeros(shape, ms.int64)
    else:
        operator = ops.adaptive_max_pool3d if rank == 3 else ops.adaptive_max_pool2d
        values, indices = operator(_stacked(rank, input), (1,) * (rank == 1) + size, True)
    return (values.reshape(shape), indices.reshape(shape).astype(ms.int64)) if return_indices else values.reshape(shape)


@rule("torch.nn.functional.adaptive_avg_pool1d", "torch.adaptive_avg_pool1d")
def adaptive_avg_pool1d(input: Tensor, output_size: PerAxis) -> Tensor:
    return adaptive_avg_pool(1, input, output_size)


@rule("torch.nn.functional.adaptive_avg_pool2d")
def adaptive_avg_pool2d(input: Tensor, output_size: PerAxis) -> Tensor:
    if is_empty(input) or rare(input.ndim not in (3, 4) or not is_plain_size(output_size)):
        return adaptive_avg_pool(2, input, output_size)
    return ops.adaptive_avg_pool2d(input, output_size)


@rule("torch.nn.functional.adaptive_avg_pool3d")
def adaptive_avg_pool3d(input: Tensor, output_size: PerAxis) -> Tensor:
    return adaptive_avg_pool(3, input, output_size)


@rule("torch.nn.functional.adaptive_max_pool1d")
def adaptive_max_pool1d(
    input: Tensor, output_size: PerAxis, return_indices: bool = False
) -> Tensor | tuple[Tensor, Indices]:
    return adaptive_max_pool(1, input, output_size, return_indices)


@rule("torch.adaptive_max_pool1d")
def torch_adaptive_max_pool1d(input: Tensor, output_size: PerAxis) -> tuple[Tensor, Indices]:
    return adaptive_max_pool(1, input, output_size, True)


@rule("torch.nn.functional.adaptive_max_pool2d")
def adaptive_max_pool2d(
    input: Tensor, output_size: PerAxis, return_indices: bool = False
) -> Tensor | tuple[Tensor, Indices]:
    if is_empty(input) or return_indices or rare(not is_plain_size(output_size)):
        return adaptive_max_pool(2, input, output_size, return_indices)
    return ops.adaptive_max_pool2d(input, output_size)


@rule("torch.nn.functional.adaptive_max_pool3d")
def adaptive_max_pool3d(
    input: Tensor, output_size: PerAxis, return_indices: bool = False
) -> Tensor | tuple[Tensor, Indices]:
    return adaptive_max_pool(3, input, output_size, return_indices)


@rule("torch.nn._AdaptiveAvgPoolNd")
class AdaptiveAvgPoolNd(Layer):
    _rank: int

    def __init__(self, output_size: PerAxis) -> None:
        super().__init__()
        self.output_size = output_size

    def construct(self, input: Tensor) -> Tensor:
        return adaptive_avg_pool(self._rank, input, self.output_size)


@rule("torch.nn.AdaptiveAvgPool1d")
class AdaptiveAvgPool1d(AdaptiveAvgPoolNd):
    _rank = 1


@rule("torch.nn.AdaptiveAvgPool2d")
class AdaptiveAvgPool2d(AdaptiveAvgPoolNd):
    _rank = 2

    @native()
    def native_layer(output_size: PerAxis) -> nn.Cell | None:
        if rare(is_list(output_size)):
            return nn.AdaptiveAvgPool2d(tuple(output_size))
        return nn.AdaptiveAvgPool2d(output_size)


@rule("torch.nn.AdaptiveAvgPool3d")
class AdaptiveAvgPool3d(AdaptiveAvgPoolNd):
    _rank = 3

    @native()
    def native_layer(output_size: PerAxis) -> nn.Cell | None:
        if rare(is_list(output_size)):
            return nn.AdaptiveAvgPool3d(tuple(output_size))
        return nn.AdaptiveAvgPool3d(output_size)


@rule("torch.nn._AdaptiveMaxPoolNd")
class AdaptiveMaxPoolNd(Layer):
    _rank: int

    def __init__(self, output_size: PerAxis, return_indices: bool = False) -> None:
        super().__init__()
        self.output_size = output_size
        self.return_indices = return_indices

    def construct(self, input: Tensor) -> Tensor | tuple[Tensor, Indices]:
        return adaptive_max_pool(self._rank, input, self.output_size, self.return_indices)


@rule("torch.nn.AdaptiveMaxPool1d")
class AdaptiveMaxPool1d(AdaptiveMaxPoolNd):
    _rank = 1


@rule("torch.nn.AdaptiveMaxPool2d")
class AdaptiveMaxPool2d(AdaptiveMaxPoolNd):
    _rank = 2

    @native(keeps="output_size")
    def native_layer(output_size: PerAxis) -> nn.Cell | None:
        if rare(not is_plain_size(output_size)):
            return None
        return nn.AdaptiveMaxPool2d(output_size)


@rule("torch.nn.AdaptiveMaxPool3d")
class AdaptiveMaxPool3d(AdaptiveMaxPoolNd):
    _rank = 3
