"""Pooling regions of interest to one size. A region is its image's place in the batch, then x1, y1, x2 and y2."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, ops

from ..arrays.gathering import index_select
from ..arrays.joining import cat
from ..core.facts import is_empty, is_tensor
from ..core.kinds import Floats
from ..core.registry import rule
from ..layers.layer_base import Layer
from ..layers.sizes import per_axis

# Along one axis of an image: the positions that each bin of each region reads, and their weights. Both are
# [regions, bins, taps].
_Taps = tuple[Tensor, Tensor]
_Size = tuple[int, ...]


def _as_regions(boxes: Any) -> Tensor:
    """Takes regions, or the boxes of each image. They get no gradient."""
    if not is_tensor(boxes):
        numbers = [ops.ones((boxes[image].shape[0], 1), boxes[image].dtype) * image for image in range(len(boxes))]
        boxes = cat([cat(numbers), cat(boxes)], 1)
    if boxes.ndim != 2 or boxes.shape[1] != 5:
        raise ValueError("regions are a tensor [K, 5], or a list of tensors [L, 4]")
    return ops.stop_gradient(boxes)


def _channels(input: Tensor, size: _Size, by_position: bool) -> int:
    """With `by_position`, each bin reads channels of its own."""
    bins = size[0] * size[1] if by_position else 1
    if input.ndim != 4 or input.shape[1] % bins:
        raise RuntimeError(f"pooling regions needs a batch of images with a multiple of {bins} channels")
    return int(input.shape[1] // bins)


def _no_regions(input: Tensor, size: _Size, by_position: bool) -> Tensor:
    nothing = index_select(input.reshape(-1), 0, ops.zeros(0, ms.int64))
    return nothing.reshape((0, _channels(input, size, by_position), size[0], size[1]))


def _weighted_bins(input: Tensor, images: Tensor, down: _Taps, across: _Taps, by_position: bool) -> Tensor:
    size = (down[0].shape[1], across[0].shape[1])
    channels, height, width = _channels(input, size, by_position), input.shape[2], input.shape[3]
    table = input.reshape(input.shape[0], channels, -1).swapaxes(1, 2).reshape(-1, channels)
    planes = images.long().reshape(-1, 1, 1, 1)
    if by_position:
        planes = planes * (size[0] * size[1]) + ops.arange(size[0] * size[1]).reshape(size[0], size[1], 1)
    total = 0
    # One row of taps at a time, to bound the memory.
    for tap in range(down[0].shape[2]):
        places = (planes * height + down[0][:, :, tap, None, None]) * width + across[0].unsqueeze(1)
        weights = down[1][:, :, tap, None, None] * across[1].unsqueeze(1)
        total = (ops.gather(table, places, 0) * weights.unsqueeze(-1)).sum(3) + total
    return ops.permute(total, (0, 3, 1, 2))


def _bilinear_taps(start: Tensor, step: Tensor, counts: Tensor, most: int, bins: int, length: int) -> _Taps:
    """Averages `counts` evenly spaced samples in each bin. No region has more than `most`."""
    start, step, counts = start.reshape(-1, 1, 1), step.reshape(-1, 1, 1), counts.reshape(-1, 1, 1)
    sample, shares = ops.arange(most).astype(start.dtype), counts.clamp(min=1)
    points = start + ops.arange(bins).astype(start.dtype).unsqueeze(1) * step + (sample + 0.5) * step / shares
    weights = ((sample < counts) & (points >= -1) & (points <= length)).astype(start.dtype) / shares
    points = points.clamp(0, length - 1)
    below = points.floor()
    places = ops.cat([below, below + 1], 2).long().clamp(0, length - 1)
    return places, ops.cat([weights * (1 - (points - below)), weights * (points - below)], 2)


def _sampled(input: Tensor, bins: Tensor, size: _Size, most: Sequence[int], by_position: bool) -> Tensor:
    """A row of `bins` holds the image, and then the start, the step and the count of samples, each as x and y."""
    down = _bilinear_taps(bins[:, 2], bins[:, 4], bins[:, 6], most[1], size[0], input.shape[2])
    across = _bilinear_taps(bins[:, 1], bins[:, 3], bins[:, 5], most[0], size[1], input.shape[3])
    return _weighted_bins(input, bins[:, 0], down, across, by_position)


def _in_groups(rows: Tensor, keys: np.ndarray, pool: Any) -> Tensor:
    """Calls `pool(rows, key)` for the rows of each key, and puts the results back in order."""
    distinct, group = np.unique(keys, return_inverse=True, axis=0)
    members = [np.flatnonzero(group.reshape(-1) == number) for number in range(len(distinct))]
    parts = [pool(ops.gather(rows, Tensor(each), 0), key.tolist()) for each, key in zip(members, distinct, strict=True)]
    return ops.gather(ops.cat(parts), Tensor(np.argsort(np.concatenate(members))), 0)


def _sampled_adaptively(input: Tensor, bins: Tensor, size: _Size, by_position: bool) -> Tensor:
    """Regions of like size go together, so that a large one does not make the small ones as costly."""
    most = 2 ** np.ceil(np.log2(np.maximum(bins.asnumpy()[:, 5:], 1))).astype(np.int64)
    return _in_groups(bins, most, lambda rows, key: _sampled(input, rows, size, key, by_position))


def _aligned(
    input: Tensor, boxes: Any, size: _Size, scale: float, sampling_ratio: int, centred: bool, by_position: bool
) -> Tensor:
    regions = _as_regions(boxes).astype(input.dtype)
    if is_empty(regions):
        return _no_regions(input, size, by_position)
    corners = regions[:, 1:] * scale - (0.5 if centred else 0.0)
    sides = corners[:, 2:] - corners[:, :2]
    step = (sides if centred else sides.clamp(min=1)) / Tensor([size[1], size[0]], input.dtype)
    counts = ops.ones_like(step) * sampling_ratio if sampling_ratio > 0 else step.ceil()
    bins = ops.cat([regions[:, :1], corners[:, :2], step, counts], 1)
    if sampling_ratio > 0:
        return _sampled(input, bins, size, (sampling_ratio, sampling_ratio), by_position)
    return _sampled_adaptively(input, bins, size, by_position)


@rule("torchvision.ops.roi_align", "torchvision.ops.roi_align.roi_align")
def roi_align(
    input: Tensor,
    boxes: Any,
    output_size: Any,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = False,
) -> Floats:
    return _aligned(input, boxes, per_axis(output_size, 2), spatial_scale, sampling_ratio, aligned, False)


@rule("torchvision.ops.ps_roi_align", "torchvision.ops.ps_roi_align.ps_roi_align")
def ps_roi_align(
    input: Tensor, boxes: Any, output_size: Any, spatial_scale: float = 1.0, sampling_ratio: int = -1
) -> Floats:
    return _aligned(input, boxes, per_axis(output_size, 2), spatial_scale, sampling_ratio, True, True)


def _whole_bins(regions: np.ndarray, scale: float, axis: int, bins: int, extra: int, limit: int) -> np.ndarray:
    """Where each bin of each region starts and ends, in pixels: [regions, bins, 2]. `axis` is 0 for x."""
    real = regions.dtype.type
    scaled = (regions[:, [1 + axis, 3 + axis]] * real(scale)).astype(np.float64)
    first, last = np.trunc(scaled + np.copysign(0.5, scaled)).T[..., None]
    edges = np.arange(bins + 1, dtype=real) * (np.maximum(last - first + extra, 1).astype(real) / real(bins))
    return np.stack([np.floor(edges[:, :-1]) + first, np.ceil(edges[:, 1:]) + first], 2).clip(0, limit).astype(np.int64)


@rule("torchvision.ops.roi_pool", "torchvision.ops.roi_pool.roi_pool")
def roi_pool(input: Tensor, boxes: Any, output_size: Any, spatial_scale: float = 1.0) -> Floats:
    """NumPy finds the first maximum of each bin, and reading it from `input` gives the gradient."""
    size, regions, pixels = per_axis(output_size, 2), _as_regions(boxes).asnumpy(), input.asnumpy()
    if len(regions) == 0:
        return _no_regions(input, size, False)
    _, channels, height, width = input.shape
    down = _whole_bins(regions, spatial_scale, 1, size[0], 1, height)
    across = _whole_bins(regions, spatial_scale, 0, size[1], 1, width)
    places = np.full((len(regions), channels, *size), -1)
    for region, row, column in np.ndindex(len(regions), *size):
        image, (top, bottom), (left, right) = int(regions[region, 0]), down[region, row], across[region, column]
        if top < bottom and left < right:
            y, x = np.divmod(pixels[image, :, top:bottom, left:right].reshape(channels, -1).argmax(1), right - left)
            places[region, :, row, column] = (
                ((image * channels + np.arange(channels)) * height + top + y) * width + left + x
            )
    return ops.gather(input.reshape(-1), Tensor(places.clip(0)), 0).masked_fill(Tensor(places < 0), 0.0)


def _even_taps(bins: np.ndarray, length: int, dtype: Any) -> _Taps:
    starts, counts = bins[..., :1], bins[..., 1:] - bins[..., :1]
    steps = np.arange(max(counts.max(), 1))
    return Tensor(np.minimum(starts + steps, length - 1)), Tensor((steps < counts) / np.maximum(counts, 1), dtype)


@rule("torchvision.ops.ps_roi_pool", "torchvision.ops.ps_roi_pool.ps_roi_pool")
def ps_roi_pool(input: Tensor, boxes: Any, output_size: Any, spatial_scale: float = 1.0) -> Floats:
    size, regions = per_axis(output_size, 2), _as_regions(boxes)
    if is_empty(regions):
        return _no_regions(input, size, True)
    height, width = input.shape[2:]
    # torchvision's bins stop short of the last row and column.
    down = _even_taps(_whole_bins(regions.asnumpy(), spatial_scale, 1, size[0], 0, height - 1), height, input.dtype)
    across = _even_taps(_whole_bins(regions.asnumpy(), spatial_scale, 0, size[1], 0, width - 1), width, input.dtype)
    return _weighted_bins(input, regions[:, 0], down, across, True)


@rule("torch.ops.torchvision.roi_align")
def roi_align_operator(
    input: Tensor,
    rois: Tensor,
    spatial_scale: float,
    pooled_height: int,
    pooled_width: int,
    sampling_ratio: int,
    aligned: bool,
) -> Floats:
    return roi_align(input, rois, (pooled_height, pooled_width), spatial_scale, sampling_ratio, aligned)


# The second result of these three serves only torchvision's own backward pass.
@rule("torch.ops.torchvision.ps_roi_align")
def ps_roi_align_operator(
    input: Tensor, rois: Tensor, spatial_scale: float, pooled_height: int, pooled_width: int, sampling_ratio: int
) -> tuple[Floats, None]:
    return ps_roi_align(input, rois, (pooled_height, pooled_width), spatial_scale, sampling_ratio), None


@rule("torch.ops.torchvision.roi_pool")
def roi_pool_operator(
    input: Tensor, rois: Tensor, spatial_scale: float, pooled_height: int, pooled_width: int
) -> tuple[Floats, None]:
    return roi_pool(input, rois, (pooled_height, pooled_width), spatial_scale), None


@rule("torch.ops.torchvision.ps_roi_pool")
def ps_roi_pool_operator(
    input: Tensor, rois: Tensor, spatial_scale: float, pooled_height: int, pooled_width: int
) -> tuple[Floats, None]:
    return ps_roi_pool(input, rois, (pooled_height, pooled_width), spatial_scale), None


@rule("torchvision.ops.RoIAlign", "torchvision.ops.roi_align.RoIAlign")
class RoIAlign(Layer):
    def __init__(self, output_size: Any, spatial_scale: float, sampling_ratio: int, aligned: bool = False) -> None:
        super().__init__()
        self.output_size, self.spatial_scale = output_size, spatial_scale
        self.sampling_ratio, self.aligned = sampling_ratio, aligned

    def construct(self, input: Tensor, rois: Any) -> Floats:
        return roi_align(input, rois, self.output_size, self.spatial_scale, self.sampling_ratio, self.aligned)


@rule("torchvision.ops.PSRoIAlign", "torchvision.ops.ps_roi_align.PSRoIAlign")
class PSRoIAlign(Layer):
    def __init__(self, output_size: Any, spatial_scale: float, sampling_ratio: int) -> None:
        super().__init__()
        self.output_size, self.spatial_scale, self.sampling_ratio = output_size, spatial_scale, sampling_ratio

    def construct(self, input: Tensor, rois: Any) -> Floats:
        return ps_roi_align(input, rois, self.output_size, self.spatial_scale, self.sampling_ratio)


class _WholePixelPool(Layer):
    def __init__(self, output_size: Any, spatial_scale: float) -> None:
        super().__init__()
        self.output_size, self.spatial_scale = output_size, spatial_scale


@rule("torchvision.ops.RoIPool", "torchvision.ops.roi_pool.RoIPool")
class RoIPool(_WholePixelPool):
    def construct(self, input: Tensor, rois: Any) -> Floats:
        return roi_pool(input, rois, self.output_size, self.spatial_scale)


@rule("torchvision.ops.PSRoIPool", "torchvision.ops.ps_roi_pool.PSRoIPool")
class PSRoIPool(_WholePixelPool):
    def construct(self, input: Tensor, rois: Any) -> Floats:
        return ps_roi_pool(input, rois, self.output_size, self.spatial_scale)


@rule("torchvision.ops.MultiScaleRoIAlign")
class MultiScaleRoIAlign(Layer):
    """Reads each box from the level of a pyramid that suits its area. The first call fixes the levels' scales."""

    def __init__(
        self,
        featmap_names: Sequence[str],
        output_size: Any,
        sampling_ratio: int,
        *,
        canonical_scale: int = 224,
        canonical_level: int = 4,
    ) -> None:
        super().__init__()
        self.featmap_names, self.output_size = featmap_names, per_axis(output_size, 2)
        self.sampling_ratio, self.canonical_scale, self.canonical_level = (
            sampling_ratio,
            canonical_scale,
            canonical_level,
        )
        self.scales: list[float] = None  # type: ignore[assignment]

    def construct(self, x: Mapping[str, Tensor], boxes: Sequence[Tensor], image_shapes: Sequence[Any]) -> Floats:
        maps = [x[name] for name in x if name in self.featmap_names]
        if self.scales is None:
            tallest = max(int(shape[0]) for shape in image_shapes)
            self.scales = [2.0 ** round(math.log2(each.shape[-2] / tallest)) for each in maps]

        def pool(regions: Tensor, level: int) -> Tensor:
            return roi_align(maps[level], regions, self.output_size, self.scales[level], self.sampling_ratio)

        regions = _as_regions(boxes)
        if len(maps) == 1 or is_empty(regions):
            return pool(regions, 0)
        corners = regions.asnumpy()
        with np.errstate(divide="ignore"):
            octaves = np.log2(np.sqrt((corners[:, 3:] - corners[:, 1:3]).prod(1)) / self.canonical_scale)
        finest, coarsest = -math.log2(self.scales[0]), -math.log2(self.scales[-1])
        levels = np.floor(self.canonical_level + octaves + 1e-6).clip(finest, coarsest) - finest
        return _in_groups(regions, levels.astype(np.int64), pool)
