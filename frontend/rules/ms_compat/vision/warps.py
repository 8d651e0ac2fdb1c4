"""Rotations, affine maps and perspective. Each matrix takes a point of the result to its place in the source."""

import math
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np
from mindspore import Tensor, ops
from PIL import Image

from ..core.registry import rule
from .geometry import InterpolationMode, interpolation_mode, pil_colour, pil_filter
from .images import get_dimensions, get_image_size, is_pil, real_pixels, rounded_like


def _shift(x: float, y: float) -> np.ndarray:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


def _to_source(centre: Sequence[float], angle: float, move: Sequence[float], scale: float, shear: Any) -> np.ndarray:
    """Undoes a shear along x, then one along y, a turn and a scaling, all about `centre`, and then a move."""
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    slant_x, slant_y = (math.tan(math.radians(each)) for each in shear)
    linear = np.eye(3)
    linear[:2, :2] = np.array([[1 + slant_x * slant_y, slant_x], [slant_y, 1]]) @ [[cos, sin], [-sin, cos]] / scale
    return _shift(*centre) @ linear @ _shift(-centre[0] - move[0], -centre[1] - move[1])


def _taps(offsets: np.ndarray, side: int, mode: str) -> tuple[np.ndarray, np.ndarray]:
    """The pixels that make up each point along one axis, and their weights. Those outside the image have none."""
    places = offsets + (side - 1) / 2
    near = np.rint(places)[None] if mode == "nearest" else np.floor(places) + [[0], [1]]
    weights = 1 if mode == "nearest" else 1 - abs(places - near)
    inside = near.clip(0, side - 1)
    return inside.astype(np.int64), np.where(near == inside, weights, 0.0)


def _sampled(img: Tensor, matrix: np.ndarray, size: Sequence[int], interpolation: Any, fill: Any) -> Tensor:
    """`size` is the result's width and height. The matrix counts pixels from the centre of each image."""
    mode = interpolation_mode(interpolation).value
    if mode not in ("nearest", "bilinear"):
        raise ValueError(f"a tensor is warped with nearest or bilinear interpolation, and not with {mode}")
    channels, height, width = get_dimensions(img)
    xs, ys = np.meshgrid(*(np.arange(side) - (side - 1) / 2 for side in size))
    places = np.stack([xs, ys, np.ones_like(xs)], -1).reshape(-1, 3) @ matrix.T
    columns, across = _taps(places[:, 0] / places[:, 2], width, mode)
    rows, down = _taps(places[:, 1] / places[:, 2], height, mode)
    sources = (rows[:, None] * width + columns).reshape(-1, len(places))
    weights = (down[:, None] * across).reshape(sources.shape)
    cover = weights.sum(0)
    if fill is not None:
        weights = weights * cover  # torchvision blends the fill into edges that have already faded to black
    pixels = real_pixels(img).reshape(-1, channels, height * width)
    warped = (ops.gather(pixels, Tensor(sources), 2) * Tensor(weights, pixels.dtype)).sum(2)
    if np.any(fill):
        warped = warped + Tensor(np.outer(np.broadcast_to(fill, channels), 1 - cover), pixels.dtype)
    return rounded_like(warped, img).reshape(*img.shape[:-2], size[1], size[0])


def _from_middle(img: Tensor, center: Sequence[float] | None) -> tuple[float, float]:
    return (0, 0) if center is None else (center[0] - img.shape[-1] / 2, center[1] - img.shape[-2] / 2)


@rule("torchvision.transforms.functional.rotate", "torchvision.transforms.v2.functional.rotate")
def rotate_image(
    img: Any,
    angle: float,
    interpolation: Any = InterpolationMode.NEAREST,
    expand: bool = False,
    center: Any = None,
    fill: Any = None,
) -> Any:
    if is_pil(img):
        return img.rotate(angle, pil_filter(interpolation), expand, center, fillcolor=pil_colour(fill, img))
    matrix = _to_source(_from_middle(img, center), -angle, (0, 0), 1, (0, 0))
    size = get_image_size(img)
    if expand:
        half = np.array(size) / 2
        corners = np.array([[x * half[0], y * half[1], 1] for x in (-1, 1) for y in (-1, 1)]) @ matrix[:2].T + half
        corners = corners.round(4)  # or a right angle would gain a row
        size = (np.ceil(corners.max(0)) - np.floor(corners.min(0))).astype(int).tolist()
    return _sampled(img, matrix, size, interpolation, fill)


@rule("torchvision.transforms.functional.affine", "torchvision.transforms.v2.functional.affine")
def affine_image(
    img: Any,
    angle: float,
    translate: Sequence[float],
    scale: float,
    shear: Any,
    interpolation: Any = InterpolationMode.NEAREST,
    fill: Any = None,
    center: Any = None,
) -> Any:
    slants = (shear, 0) if isinstance(shear, numbers.Number) else (shear[0], shear[-1])
    if scale <= 0 or len(translate) != 2:
        raise ValueError(f"expected a positive scale and a move (x, y), and got {scale} and {translate}")
    if not is_pil(img):
        matrix = _to_source(_from_middle(img, center), angle, translate, scale, slants)
        return _sampled(img, matrix, get_image_size(img), interpolation, fill)
    matrix = _to_source((img.width / 2, img.height / 2) if center is None else center, angle, translate, scale, slants)
    return _pil_warp(img, Image.Transform.AFFINE, matrix.ravel()[:6], interpolation, fill)


def _pil_warp(img: Image.Image, kind: Image.Transform, terms: np.ndarray, interpolation: Any, fill: Any) -> Any:
    return img.transform(img.size, kind, terms.tolist(), pil_filter(interpolation), fillcolor=pil_colour(fill, img))


@rule("torchvision.transforms.functional.perspective", "torchvision.transforms.v2.functional.perspective")
def perspective(
    img: Any, startpoints: Any, endpoints: Any, interpolation: Any = InterpolationMode.BILINEAR, fill: Any = None
) -> Any:
    equations = [
        row
        for (u, v), (x, y) in zip(startpoints, endpoints, strict=True)
        for row in ([x, y, 1, 0, 0, 0, -u * x, -u * y], [0, 0, 0, x, y, 1, -v * x, -v * y])
    ]
    terms = np.linalg.lstsq(np.array(equations, float), np.ravel(startpoints), rcond=None)[0].astype(np.float32)
    if is_pil(img):
        return _pil_warp(img, Image.Transform.PERSPECTIVE, terms, interpolation, fill)
    width, height = get_image_size(img)
    matrix = _shift(-width / 2, -height / 2) @ np.append(terms, 1).reshape(3, 3) @ _shift(width / 2, height / 2)
    return _sampled(img, matrix, (width, height), interpolation, fill)
