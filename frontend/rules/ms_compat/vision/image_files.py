"""Reading an image file, and writing a batch as one picture."""

import enum
import os
from typing import Any

import numpy as np
from mindspore import Tensor
from PIL import Image, ImageChops, ImageOps

from ..core.kinds import AnyDtype
from ..core.registry import rule
from .images import pil_to_tensor

_READ_MODES = {"GRAY": "L", "GRAY_ALPHA": "LA", "RGB": "RGB", "RGB_ALPHA": "RGBA", "RGBA": "RGBA"}


@rule("torchvision.io.ImageReadMode")
class ImageReadMode(enum.Enum):
    UNCHANGED = 0
    GRAY = 1
    GRAY_ALPHA = 2
    RGB = 3
    RGB_ALPHA = 4
    RGBA = 4


def _in_mode(img: Image.Image, kind: str | None, wanted: str) -> Image.Image:
    """What torchvision's decoder for this kind of file gives."""
    if kind == "GIF":
        return img.convert("RGB")
    if wanted == "UNCHANGED" or (kind == "WEBP" and wanted.startswith("GRAY")):
        if img.mode == "CMYK":
            return ImageChops.invert(img)  # a JPEG stores it so
        return img.convert("L") if img.mode == "1" else img
    result = img.convert(_READ_MODES[wanted])
    if kind == "PNG" and wanted.startswith("GRAY"):
        # libpng rounds down, in units of 2**-15.
        grey = Image.fromarray((np.asarray(img.convert("RGB")) @ [9794, 19234, 3740] >> 15).astype(np.uint8))
        return Image.merge(result.mode, [grey, *result.split()[1:]])
    return result


@rule("torchvision.io.read_image")
def read_image(path: Any, mode: Any = ImageReadMode.UNCHANGED, apply_exif_orientation: bool = False) -> AnyDtype:
    wanted = (ImageReadMode[mode.upper()] if isinstance(mode, str) else mode).name
    with Image.open(os.fspath(path)) as file:
        # Pillow would cut 16-bit colour down to 8 bits, and give the first of several frames.
        if ";16" in str(file.tile) or (file.format != "MPO" and getattr(file, "is_animated", False)):
            raise NotImplementedError(f"{path} is animated or has 16 bits a channel: read it with another library")
        if wanted == "GRAY":
            file.draft("L", None)  # a JPEG's own luminance
        img = ImageOps.exif_transpose(file) if apply_exif_orientation else file
        return pil_to_tensor(_in_mode(img, file.format, wanted))


@rule("torchvision.io.decode_image")
def decode_image(input: Any, mode: Any = ImageReadMode.UNCHANGED, apply_exif_orientation: bool = False) -> AnyDtype:
    if isinstance(input, Tensor):
        raise NotImplementedError("decode_image takes the path of the file, and not its bytes")
    return read_image(input, mode, apply_exif_orientation)


def _stretched(pixels: np.ndarray, value_range: Any) -> np.ndarray:
    low, high = map(float, (pixels.min(), pixels.max()) if value_range is None else value_range)
    return (pixels.clip(low, high) - low) / max(high - low, 1e-5)


@rule("torchvision.utils.make_grid")
def make_grid(
    tensor: Any,
    nrow: int = 8,
    padding: int = 2,
    normalize: bool = False,
    value_range: tuple[float, float] | None = None,
    scale_each: bool = False,
    pad_value: float = 0.0,
) -> Tensor:
    batch = np.stack([each.asnumpy() for each in tensor]) if isinstance(tensor, list) else tensor.asnumpy()
    if not 2 <= batch.ndim <= 4:
        raise ValueError(f"expected an image or a batch (B, C, H, W), and got the shape {batch.shape}")
    batch = np.array(batch, ndmin=4)
    if batch.shape[1] == 1:
        batch = batch.repeat(3, 1)
    if normalize is True:
        parts = batch if scale_each is True else [batch]
        batch = np.reshape([_stretched(part, value_range) for part in parts], batch.shape)
    count, channels, height, width = batch.shape
    if count == 1:
        return Tensor(batch[0])
    columns = min(nrow, count)
    down, across = height + padding, width + padding
    grid = np.full(
        (channels, -(-count // columns) * down + padding, columns * across + padding), pad_value, batch.dtype
    )
    for place, picture in enumerate(batch):
        top, left = place // columns * down + padding, place % columns * across + padding
        grid[:, top : top + height, left : left + width] = picture
    return Tensor(grid)


@rule("torchvision.utils.save_image")
def save_image(tensor: Any, fp: Any, format: str | None = None, **kwargs: Any) -> None:
    grid = make_grid(tensor, **kwargs).asnumpy()
    if grid.dtype.kind != "f":
        raise TypeError(f"save_image takes floats between 0 and 1, and got {grid.dtype}")
    Image.fromarray((grid * 255 + 0.5).clip(0, 255).astype(np.uint8).transpose(1, 2, 0)).save(fp, format=format)
