"""Max pooling over windows at random, uneven steps."""

import math
from typing import Any

import mindspore as ms
from mindspore import Tensor, ops

from ..core.facts import is_sequence
from ..core.kinds import Indices, Shape
from ..core.registry import rule
from .layer_base import Layer
from .sizes import PerAxis, batched_like, per_axis, with_batch_axis


def _places(draws: Tensor, old: int, new: int, kernel: int) -> Tensor:
    """The elements of each window along one axis, for each draw. The last window ends with the axis."""
    if new + kernel - 1 > old:
        raise RuntimeError(f"an axis of size {old} is too short for {new} windows of {kernel}")
    step = (old - kernel) / max(new - 1, 1)
    order = ops.arange(new, dtype=ms.int64)
    starts = (ops.floor((order.astype(draws.dtype) + draws) * step) - ops.floor(draws * step)).astype(ms.int64)
    starts = ops.where(order == new - 1, ops.full_like(starts, old - kernel), starts)
    return starts.unsqueeze(2) + ops.arange(kernel, dtype=ms.int64)


def _new_size(old: Shape, output_size: PerAxis, output_ratio: Any) -> Shape:
    if output_size is not None:
        return per_axis(output_size, len(old))
    if output_ratio is None:
        raise ValueError("give either output_size or output_ratio")
    ratios = output_ratio if is_sequence(output_ratio) else [output_ratio] * len(old)
    return tuple([int(old[axis] * ratios[axis]) for axis in range(len(old))])


def _fractional_max_pool(
    rank: int,
    input: Tensor,
    kernel_size: PerAxis,
    output_size: PerAxis,
    output_ratio: Any,
    return_indices: bool,
    samples: Tensor | None,
) -> Any:
    batch, kernel = with_batch_axis(input, rank), per_axis(kernel_size, rank)
    old, planes = batch.shape[2:], math.prod(batch.shape[:2])
    new = _new_size(old, output_size, output_ratio)
    draws = ops.rand((planes, rank), dtype=input.dtype) if samples is None else samples.reshape(planes, rank)
    positions = ops.zeros((planes, 1, 1), ms.int64)
    for axis in range(rank):
        # Images take their draws with the width first, and volumes with the depth first.
        draw = ops.stop_gradient(ops.narrow(draws, 1, 1 - axis if rank == 2 else axis, 1))
        places = _places(draw, old[axis], new[axis], kernel[axis])
        positions = positions.unsqueeze(2).unsqueeze(4) * old[axis] + places.unsqueeze(1).unsqueeze(3)
        positions = positions.reshape(planes, math.prod(new[: axis + 1]), -1)
    rows = batch.reshape(planes, -1)
    windows = ops.gather_elements(ops.stop_gradient(rows), 1, positions.reshape(planes, -1)).reshape(positions.shape)
    indices = ops.gather_elements(positions, 2, ops.argmax(windows, 2, True)).squeeze(2)
    values = batched_like(ops.gather_elements(rows, 1, indices).reshape(batch.shape[:2] + new), input)
    return (values, indices.reshape(values.shape)) if return_indices else values


@rule("torch.nn.functional.fractional_max_pool2d")
def fractional_max_pool2d(
    input: Tensor,
    kernel_size: PerAxis,
    output_size: PerAxis = None,
    output_ratio: Any = None,
    return_indices: bool = False,
    _random_samples: Tensor | None = None,
) -> Tensor | tuple[Tensor, Indices]:
    return _fractional_max_pool(2, input, kernel_size, output_size, output_ratio, return_indices, _random_samples)


@rule("torch.nn.functional.fractional_max_pool3d")
def fractional_max_pool3d(
    input: Tensor,
    kernel_size: PerAxis,
    output_size: PerAxis = None,
    output_ratio: Any = None,
    return_indices: bool = False,
    _random_samples: Tensor | None = None,
) -> Tensor | tuple[Tensor, Indices]:
    return _fractional_max_pool(3, input, kernel_size, output_size, output_ratio, return_indices, _random_samples)


class _FractionalMaxPool(Layer):
    _rank: int

    def __init__(
        self,
        kernel_size: PerAxis,
        output_size: PerAxis = None,
        output_ratio: Any = None,
        return_indices: bool = False,
        _random_samples: Tensor | None = None,
    ) -> None:
        super().__init__()
        if (output_size is None) == (output_ratio is None):
            raise ValueError("give either output_size or output_ratio")
        self.kernel_size = per_axis(kernel_size, self._rank)
        self.output_size = None if output_size is None else per_axis(output_size, self._rank)
        self.output_ratio = output_ratio
        self.return_indices = return_indices
        self.register_buffer("_random_samples", _random_samples)

    def construct(self, input: Tensor) -> Tensor | tuple[Tensor, Indices]:
        return _fractional_max_pool(
            self._rank,
            input,
            self.kernel_size,
            self.output_size,
            self.output_ratio,
            self.return_indices,
            self._random_samples,
        )


@rule("torch.nn.FractionalMaxPool2d")
class FractionalMaxPool2d(_FractionalMaxPool):
    _rank = 2


@rule("torch.nn.FractionalMaxPool3d")
class FractionalMaxPool3d(_FractionalMaxPool):
    _rank = 3
