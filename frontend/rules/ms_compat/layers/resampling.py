"""Resizing along one axis at a time, as a weighted sum of a few source elements for each output element.

Coordinates are computed in the tensor's own precision, since PyTorch's rounding decides which element is nearest.
"""

from typing import Any

import numpy as np
from mindspore import Tensor, ops

from ..core.facts import is_double, is_floating
from ..core.writes import copy_of


def cubic_weights(fraction: Any, a: float = -0.75) -> list[Any]:
    """For the four elements around a point that lies `fraction` past the second. Takes arrays or tensors."""
    return [
        _outer_cubic(fraction + 1, a),
        _inner_cubic(fraction, a),
        _inner_cubic(1 - fraction, a),
        _outer_cubic(2 - fraction, a),
    ]


def _inner_cubic(distance: Any, a: float) -> Any:
    return ((a + 2) * distance - (a + 3)) * distance * distance + 1


def _outer_cubic(distance: Any, a: float) -> Any:
    return ((a * distance - 5 * a) * distance + 8 * a) * distance - 4 * a


def _smoothing_taps(old: int, centres: np.ndarray, step: float, cubic: bool) -> tuple[np.ndarray, np.ndarray]:
    """The filter is stretched to cover all that an output element stands for."""
    stretch = max(step, 1)
    reach = int(np.ceil(stretch * (2 if cubic else 1)))
    sources = np.floor(centres).astype(np.int64)[:, None] + np.arange(-reach, reach + 1)
    distance = np.abs(sources + 0.5 - centres[:, None]) / stretch
    if cubic:
        weights = np.where(distance < 1, _inner_cubic(distance, -0.5), _outer_cubic(distance, -0.5) * (distance < 2))
    else:
        weights = np.maximum(1 - distance, 0)
    weights = weights * ((sources >= 0) & (sources < old))
    return sources, weights / weights.sum(1, keepdims=True)


def _blending_taps(points: np.ndarray, cubic: bool) -> tuple[np.ndarray, np.ndarray]:
    points = points if cubic else np.maximum(points, 0)
    below = np.floor(points)
    fraction = points - below
    weights = cubic_weights(fraction) if cubic else [1 - fraction, fraction]
    return below.astype(np.int64)[:, None] + (np.arange(-1, 3) if cubic else np.arange(2)), np.stack(weights, 1)


@ops.constexpr(reuse_result=False)
def _taps(
    old: int, new: int, scale: float | None, mode: str, align_corners: bool, antialias: bool, double: bool
) -> tuple[Tensor, Tensor | None]:
    """The source elements of each output element, and their weights unless there is only one."""
    real = np.float64 if double and not mode.startswith("nearest") else np.float32
    if align_corners:
        step = real(old - 1) / real(new - 1) if new > 1 else real(0)
    else:
        step = real(1 / scale) if scale else real(old) / real(new)
    steps = np.arange(new, dtype=real)
    centres = (steps + real(0.5)) * step
    if mode.startswith("nearest"):
        return Tensor(np.minimum((steps * step if mode == "nearest" else centres).astype(np.int64), old - 1)), None
    if antialias:
        sources, weights = _smoothing_taps(old, centres, float(step), mode == "bicubic")
    else:
        sources, weights = _blending_taps(steps * step if align_corners else centres - real(0.5), mode == "bicubic")
    return Tensor(np.clip(sources, 0, old - 1)), Tensor(weights.astype(real))


def resample_axis(
    input: Tensor, axis: int, new: int, scale: float | None, mode: str, align_corners: bool, antialias: bool
) -> Tensor:
    sources, weights = _taps(input.shape[axis], new, scale, mode, align_corners, antialias, is_double(input))
    if weights is None:
        return ops.gather(input, sources, axis)
    if not is_floating(input):
        raise NotImplementedError(f"{mode} interpolation of {input.dtype} tensors")
    if new == input.shape[axis] and mode != "bicubic":
        return copy_of(input)
    weights = weights.reshape(weights.shape + (1,) * (input.ndim - 1 - axis))
    return ops.sum(ops.gather(input, sources, axis) * weights.astype(input.dtype), axis + 1)
