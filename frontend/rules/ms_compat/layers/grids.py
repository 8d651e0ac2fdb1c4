"""Sampling an image at the points of a grid."""

from typing import Any

from mindspore import Tensor, ops

from ..core.facts import is_tuple, rare
from ..core.registry import rule
from .resampling import cubic_weights
from .sizes import has_python_ints, per_axis


def _cubic_taps(points: Tensor, size: int, align_corners: bool) -> list[tuple[Tensor, Tensor]]:
    """The four pixel centres around each point, in the grid's own units, each with its weight."""
    span = size - 1 if align_corners else size
    pixels = (points * span + (size - 1)) / 2
    below = ops.stop_gradient(ops.floor(pixels))
    centres = [(2 * (below + offset) - (size - 1)) / max(span, 1) for offset in (-1, 0, 1, 2)]
    weights = cubic_weights(pixels - below)
    return [(centres[tap], weights[tap]) for tap in range(4)]


def _bicubic_sample(input: Tensor, grid: Tensor, padding_mode: str, align_corners: bool) -> Tensor:
    columns = _cubic_taps(grid[..., 0], input.shape[3], align_corners)
    rows = _cubic_taps(grid[..., 1], input.shape[2], align_corners)
    terms = []
    for x, across in columns:
        for y, down in rows:
            nearest = ops.grid_sample(input, ops.stack([x, y], -1), "nearest", padding_mode, align_corners)
            terms.append(nearest * (across * down).unsqueeze(1))
    return ops.addn(terms)


@rule("torch.nn.functional.grid_sample")
def grid_sample(
    input: Tensor, grid: Tensor, mode: str = "bilinear", padding_mode: str = "zeros", align_corners: bool | None = None
) -> Tensor:
    if rare(align_corners is None):
        align_corners = False
    if rare(mode == "bicubic"):
        return _bicubic_sample(input, grid, padding_mode, bool(align_corners))
    return ops.grid_sample(input, grid, mode, padding_mode, align_corners)


@rule("torch.grid_sampler", "torch.grid_sampler_2d", "torch.grid_sampler_3d")
def grid_sampler(
    input: Tensor, grid: Tensor, interpolation_mode: int, padding_mode: int, align_corners: bool
) -> Tensor:
    mode = ("bilinear", "nearest", "bicubic")[interpolation_mode]
    return grid_sample(input, grid, mode, ("zeros", "border", "reflection")[padding_mode], align_corners)


@rule("torch.nn.functional.affine_grid")
def affine_grid(theta: Tensor, size: Any, align_corners: bool | None = None) -> Tensor:
    if rare(align_corners is None):
        align_corners = False
    if rare(not is_tuple(size) or not has_python_ints(size)):
        size = per_axis(size, len(size))
    return ops.affine_grid(theta, size, align_corners)
