"""Resizing, padding, cropping and flipping an image."""

import enum
import numbers
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, ops
from PIL import Image

from ..core.registry import rule
from ..layers.resizing import interpolate
from .images import get_dimensions, is_pil, real_pixels, rounded_like


@rule(
    "torchvision.transforms.InterpolationMode",
    "torchvision.transforms.functional.InterpolationMode",
    "torchvision.transforms.v2.InterpolationMode",
    "torchvision.transforms.v2.functional.InterpolationMode",
)
class InterpolationMode(enum.Enum):
    NEAREST = "nearest"
    NEAREST_EXACT = "nearest-exact"
    BILINEAR = "bilinear"
    BICUBIC = "bicubic"
    BOX = "box"
    HAMMING = "hamming"
    LANCZOS = "lanczos"


def interpolation_mode(given: Any) -> InterpolationMode:
    """Pillow's own constants and the modes' names are accepted too."""
    return InterpolationMode[Image.Resampling(given).name] if isinstance(given, int) else InterpolationMode(given)


@ops.constexpr
def _numbered_mode(number: int) -> str:
    return interpolation_mode(number).value


def _mode_name(given: Any) -> str:
    return _numbered_mode(given) if isinstance(given, int) else interpolation_mode(given).value


def pil_filter(given: Any) -> Image.Resampling:
    return Image.Resampling[interpolation_mode(given).name.removesuffix("_EXACT")]


def pil_colour(fill: Any, img: Image.Image) -> Any:
    channels = len(img.getbands())
    levels = np.broadcast_to(0 if fill is None else fill, channels).astype(float if img.mode == "F" else int).tolist()
    return levels[0] if channels == 1 else tuple(levels)


def height_and_width(size: Any) -> tuple[int, int]:
    sides: Any = [size] if isinstance(size, numbers.Number) else size
    if len(sides) not in (1, 2):
        raise ValueError(f"a size is one number or (height, width), and this is {size}")
    return int(sides[0]), int(sides[-1])


def _resized_sides(height: int, width: int, size: Any, max_size: int | None) -> tuple[int, int]:
    if not isinstance(size, numbers.Number) and len(size) != 1:
        if max_size is not None:
            raise ValueError("max_size needs a size that gives the shorter side alone")
        return height_and_width(size)
    short = height_and_width(size)[0]
    long = int(short * max(height, width) / min(height, width))
    if max_size is not None and max_size <= short:
        raise ValueError(f"max_size {max_size} must exceed the size {short}")
    if max_size is not None and long > max_size:
        short, long = int(max_size * short / long), max_size
    return (short, long) if height < width else (long, short)


@rule("torchvision.transforms.functional.resize", "torchvision.transforms.v2.functional.resize")
def resize_image(
    img: Any,
    size: Any,
    interpolation: Any = InterpolationMode.BILINEAR,
    max_size: int | None = None,
    antialias: bool | None = True,
) -> Any:
    _, height, width = get_dimensions(img)
    sides = _resized_sides(height, width, size, max_size)
    if sides == (height, width):
        return img
    if is_pil(img):
        return img.resize(sides[::-1], pil_filter(interpolation))
    mode = _mode_name(interpolation)
    if mode in ("box", "hamming", "lanczos"):
        raise NotImplementedError(f"{mode} interpolation takes PIL images only")
    planes = real_pixels(img).reshape(1, -1, height, width)
    pixels = interpolate(planes, sides, mode=mode, antialias=bool(antialias) and mode in ("bilinear", "bicubic"))
    if img.dtype == ms.uint8:
        pixels = ops.clamp(pixels, 0, 255)
    return rounded_like(pixels, img).reshape(*img.shape[:-2], *sides)


def _picked_pixels(img: Tensor, rows: np.ndarray, columns: np.ndarray) -> Tensor:
    return ops.gather(ops.gather(img, Tensor(rows), img.ndim - 2), Tensor(columns), img.ndim - 1)


def _window(img: Any, top: int, left: int, height: int, width: int, fill: Any) -> Any:
    """A rectangle that may reach outside the image, where it has the colour `fill`."""
    if is_pil(img):
        window = img.crop((left, top, left + width, top + height))
        if np.any(fill):
            window.paste(pil_colour(fill, img), (0, 0, width, height))
            window.paste(img, (-left, -top))
        return window
    rows, columns = np.arange(top, top + height), np.arange(left, left + width)
    near_rows, near_columns = rows.clip(0, img.shape[-2] - 1), columns.clip(0, img.shape[-1] - 1)
    inside = np.outer(rows == near_rows, columns == near_columns)
    if inside.all():
        return img[..., top : top + height, left : left + width]
    colour = np.array(0 if fill is None else fill, np.float64)
    outside = Tensor(colour.reshape(-1, 1, 1) if colour.ndim else colour).astype(img.dtype)
    return ops.where(Tensor(inside), _picked_pixels(img, near_rows, near_columns), outside)


def _mirrored_places(size: int, before: int, after: int, mode: str) -> np.ndarray:
    kept = np.arange(max(-before, 0), size - max(-after, 0))
    return np.pad(kept, (max(before, 0), max(after, 0)), mode)  # type: ignore[call-overload]


@rule("torchvision.transforms.functional.pad", "torchvision.transforms.v2.functional.pad")
def pad_image(img: Any, padding: Any, fill: Any = 0, padding_mode: str = "constant") -> Any:
    widths: Any = [padding] if isinstance(padding, numbers.Number) else list(padding)
    if len(widths) not in (1, 2, 4):
        raise ValueError(f"padding has 1, 2 or 4 numbers, and this is {padding}")
    left, top, right, bottom = map(int, (widths * 4)[:4])
    _, height, width = get_dimensions(img)
    if padding_mode == "constant":
        return _window(img, -top, -left, top + height + bottom, left + width + right, fill)
    if padding_mode not in ("edge", "reflect", "symmetric"):
        raise ValueError(f"padding_mode is constant, edge, reflect or symmetric, and not {padding_mode!r}")
    rows = _mirrored_places(height, top, bottom, padding_mode)
    columns = _mirrored_places(width, left, right, padding_mode)
    if not is_pil(img):
        return _picked_pixels(img, rows, columns)
    padded = Image.fromarray(np.asarray(img)[np.ix_(rows, columns)])
    if img.mode == "P":
        padded.putpalette(img.getpalette())
    return padded


@rule("torchvision.transforms.functional.crop", "torchvision.transforms.v2.functional.crop")
def crop_image(img: Any, top: int, left: int, height: int, width: int) -> Any:
    if is_pil(img):
        return _window(img, top, left, height, width, 0)  # Pillow rounds a box of floats
    return _window(img, int(top), int(left), int(height), int(width), 0)


def _centred_start(size: int, wanted: int) -> int:
    return round((size - wanted) / 2) if wanted <= size else -((wanted - size) // 2)


@rule("torchvision.transforms.functional.center_crop", "torchvision.transforms.v2.functional.center_crop")
def center_crop(img: Any, output_size: Any) -> Any:
    _, height, width = get_dimensions(img)
    rows, columns = height_and_width(output_size)
    if rows < 0 or columns < 0:
        raise ValueError(f"a crop cannot have the size {output_size}")
    return crop_image(img, _centred_start(height, rows), _centred_start(width, columns), rows, columns)


@rule("torchvision.transforms.functional.resized_crop", "torchvision.transforms.v2.functional.resized_crop")
def resized_crop(
    img: Any,
    top: int,
    left: int,
    height: int,
    width: int,
    size: Any,
    interpolation: Any = InterpolationMode.BILINEAR,
    antialias: bool | None = True,
) -> Any:
    return resize_image(crop_image(img, top, left, height, width), size, interpolation, antialias=antialias)


@rule(
    "torchvision.transforms.functional.hflip",
    "torchvision.transforms.v2.functional.hflip",
    "torchvision.transforms.v2.functional.horizontal_flip",
)
def hflip(img: Any) -> Any:
    return img.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if is_pil(img) else ops.flip(img, (-1,))


@rule(
    "torchvision.transforms.functional.vflip",
    "torchvision.transforms.v2.functional.vflip",
    "torchvision.transforms.v2.functional.vertical_flip",
)
def vflip(img: Any) -> Any:
    return img.transpose(Image.Transpose.FLIP_TOP_BOTTOM) if is_pil(img) else ops.flip(img, (-2,))


@rule("torchvision.transforms.functional.five_crop", "torchvision.transforms.v2.functional.five_crop")
def five_crop(img: Any, size: Any) -> tuple[Any, ...]:
    _, height, width = get_dimensions(img)
    rows, columns = height_and_width(size)
    if rows > height or columns > width:
        raise ValueError(f"a crop of {rows} by {columns} does not fit in an image of {height} by {width}")
    corners = [crop_image(img, top, left, rows, columns) for top in (0, height - rows) for left in (0, width - columns)]
    return (*corners, center_crop(img, size))


@rule("torchvision.transforms.functional.ten_crop", "torchvision.transforms.v2.functional.ten_crop")
def ten_crop(img: Any, size: Any, vertical_flip: bool = False) -> tuple[Any, ...]:
    return five_crop(img, size) + five_crop(vflip(img) if vertical_flip else hflip(img), size)


@rule("torchvision.transforms.functional.erase", "torchvision.transforms.v2.functional.erase")
def erase(img: Tensor, i: int, j: int, h: int, w: int, v: Any, inplace: bool = False) -> Tensor:
    if is_pil(img):
        raise TypeError("only a tensor can be erased: apply ToTensor first")
    inside = np.zeros(img.shape[-2:], bool)
    inside[i : i + h, j : j + w] = True
    patch = (v if isinstance(v, Tensor) else Tensor(v)).astype(img.dtype)
    rows, columns = inside.any(1), inside.any(0)
    patch = ops.broadcast_to(patch, (*img.shape[:-2], int(rows.sum()), int(columns.sum()))) if inside.any() else img
    placed = _picked_pixels(patch, (rows.cumsum() - 1).clip(0), (columns.cumsum() - 1).clip(0))
    return ops.where(Tensor(inside), placed, img)
