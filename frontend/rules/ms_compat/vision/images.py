"""What counts as an image, and the conversions between PIL images, arrays and tensors."""

from collections.abc import Sequence
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor
from PIL import Image

from ..core.compiling import compiling
from ..core.facts import is_floating
from ..core.kinds import AnyDtype, DType
from ..core.registry import rule
from ..tensors.dtypes import numpy_dtype

_WIDE_MODES = {"I": np.int32, "I;16": np.int16, "F": np.float32}
# The modes for each count of channels. The first is the default.
_BYTE_MODES = {1: ("L",), 2: ("LA",), 3: ("RGB", "YCbCr", "HSV"), 4: ("RGBA", "CMYK", "RGBX")}


def is_pil(img: Any) -> bool:
    """False for a tensor. Anything else raises, so that a box or a label is never taken for an image."""
    if isinstance(img, Image.Image):
        return True
    if not isinstance(img, Tensor) or img.ndim < 2:
        raise TypeError(f"expected one PIL image or one tensor [..., H, W], and got a {type(img).__name__}")
    return False


def on_host(values: Any) -> Any:
    return values.asnumpy() if isinstance(values, Tensor) else values


def brightest(dtype: DType) -> int:
    """The value of white."""
    kind = np.dtype(np.float32 if dtype == ms.bfloat16 else numpy_dtype(dtype))
    return int(np.iinfo(kind).max) if kind.kind in "iu" else 1


def real_pixels(img: Tensor) -> Tensor:
    return img if img.dtype in (ms.float32, ms.float64) else img.astype(ms.float32)


def rounded_like(pixels: Tensor, img: Tensor) -> Tensor:
    return (pixels if is_floating(img) else pixels.round()).astype(img.dtype)


@rule("torchvision.transforms.functional.get_dimensions", "torchvision.transforms.v2.functional.get_dimensions")
def get_dimensions(img: Any) -> list[int]:
    if is_pil(img):
        return [len(img.getbands()), img.height, img.width]
    return [img.shape[-3] if img.ndim > 2 else 1, img.shape[-2], img.shape[-1]]


@rule("torchvision.transforms.functional.get_image_size", "torchvision.transforms.v2.functional.get_image_size")
def get_image_size(img: Any) -> list[int]:
    _, height, width = get_dimensions(img)
    return [width, height]


@rule(
    "torchvision.transforms.functional.get_image_num_channels",
    "torchvision.transforms.v2.functional.get_image_num_channels",
)
def get_image_num_channels(img: Any) -> int:
    return get_dimensions(img)[0]


def _channels_first(pixels: np.ndarray) -> np.ndarray:
    if pixels.ndim not in (2, 3):
        raise ValueError(f"an image has the shape (H, W) or (H, W, C), and this has {pixels.shape}")
    return np.ascontiguousarray(np.atleast_3d(pixels).transpose(2, 0, 1))


@rule("torchvision.transforms.functional.to_tensor", "torchvision.transforms.v2.functional.to_tensor")
def to_tensor(pic: Any) -> Tensor:
    if isinstance(pic, Image.Image):
        pic = np.asarray(pic.convert("L") if pic.mode == "1" else pic).astype(_WIDE_MODES.get(pic.mode, np.uint8))
    if not isinstance(pic, np.ndarray):
        raise TypeError(f"expected a PIL image or an array, and got a {type(pic).__name__}")
    pixels = _channels_first(pic)
    return Tensor(np.divide(pixels, 255, dtype=np.float32) if pixels.dtype == np.uint8 else pixels)


@rule("torchvision.transforms.functional.pil_to_tensor", "torchvision.transforms.v2.functional.pil_to_tensor")
def pil_to_tensor(pic: Any) -> AnyDtype:
    if not isinstance(pic, Image.Image):
        raise TypeError(f"expected a PIL image, and got a {type(pic).__name__}")
    return Tensor(_channels_first(np.asarray(pic.convert("L")) != 0 if pic.mode == "1" else np.array(pic)))


@rule("torchvision.transforms.v2.functional.to_image")
def to_image(inpt: Any) -> AnyDtype:
    if isinstance(inpt, np.ndarray):
        return Tensor(_channels_first(inpt))
    if is_pil(inpt):
        return pil_to_tensor(inpt)
    return inpt.unsqueeze(0) if inpt.ndim == 2 else inpt


@rule("torchvision.transforms.functional.to_pil_image", "torchvision.transforms.v2.functional.to_pil_image")
def to_pil_image(pic: Any, mode: str | None = None) -> Any:
    if not isinstance(pic, (Tensor, np.ndarray)):
        raise TypeError(f"expected a tensor or an array, and got a {type(pic).__name__}")
    if pic.ndim not in (2, 3):
        raise ValueError(f"an image has 2 or 3 dimensions, and this has the shape {pic.shape}")
    pixels = np.atleast_3d(
        pic.asnumpy().transpose(1, 2, 0) if isinstance(pic, Tensor) and pic.ndim == 3 else on_host(pic)
    )
    if pixels.dtype.kind == "f" and mode != "F":
        pixels = (pixels * 255).astype(np.uint8)
    height, width, channels = pixels.shape
    wide = [name for name, kind in _WIDE_MODES.items() if channels == 1 and pixels.dtype == kind]
    modes = _BYTE_MODES.get(channels, ()) if pixels.dtype == np.uint8 else wide
    if not modes or mode not in (None, *modes):
        raise ValueError(f"{channels} channels of {pixels.dtype} make no PIL image of mode {mode}")
    return Image.frombytes(mode or modes[0], (width, height), pixels.tobytes())


@rule(
    "torchvision.transforms.functional.convert_image_dtype", "torchvision.transforms.v2.functional.convert_image_dtype"
)
def convert_image_dtype(image: Tensor, dtype: DType = ms.float32) -> AnyDtype:
    if not isinstance(image, Tensor):
        raise TypeError(f"expected a tensor, and got a {type(image).__name__}")
    if image.dtype == dtype:
        return image
    old, new = brightest(image.dtype), brightest(dtype)
    if new == 1:
        return image.astype(dtype) if old == 1 else image.astype(dtype) / old
    if old == 1:
        if new > 2 ** (53 if image.dtype == ms.float64 else 24):
            raise RuntimeError(f"{image.dtype} is too coarse to be scaled to {dtype}")
        # Just short of one more than white, so that every level gets an equal share of [0, 1].
        return (image * (new + 0.999)).astype(dtype)
    levels = image.asnumpy().astype(np.int64)
    shift = new.bit_length() - old.bit_length()
    return Tensor((levels << shift if shift > 0 else levels >> -shift).astype(numpy_dtype(dtype)))


@rule("torchvision.transforms.v2.functional.to_dtype")
def to_dtype(inpt: Tensor, dtype: DType = ms.float32, scale: bool = False) -> AnyDtype:
    if not isinstance(inpt, Tensor) or isinstance(dtype, dict):
        raise TypeError("to_dtype takes one tensor and one dtype")
    return convert_image_dtype(inpt, dtype) if scale else inpt.astype(dtype)


def per_channel(values: Any, dtype: DType) -> np.ndarray:
    """A statistic, in a shape that broadcasts against [..., C, H, W]."""
    listed = [on_host(value) for value in values] if isinstance(values, Sequence) else on_host(values)
    array = np.array(listed, np.float64 if dtype == ms.float64 else np.float32)
    return array.reshape(-1, 1, 1) if array.ndim == 1 else array


def normalizing_terms(tensor: Tensor, mean: Any, std: Any) -> tuple[np.ndarray, np.ndarray]:
    if not isinstance(tensor, Tensor) or not is_floating(tensor) or tensor.ndim < 3:
        raise TypeError("only a float tensor [..., C, H, W] can be normalized: apply ToTensor first")
    centre, spread = per_channel(mean, tensor.dtype), per_channel(std, tensor.dtype)
    if not spread.all():
        raise ValueError(f"std holds a zero: {std}")
    if np.broadcast_shapes(tensor.shape, centre.shape, spread.shape) != tensor.shape:
        raise RuntimeError(f"mean and std have more channels than the image, whose shape is {tensor.shape}")
    return centre, spread


def _statistic(given: Any, dtype: DType) -> Tensor:
    """One that is a tensor may have a gradient."""
    if not isinstance(given, Tensor):
        return Tensor(per_channel(given, dtype), dtype)
    return (given.reshape(-1, 1, 1) if given.ndim == 1 else given).astype(dtype)


@rule("torchvision.transforms.functional.normalize", "torchvision.transforms.v2.functional.normalize")
def normalize_image(tensor: Tensor, mean: Any, std: Any, inplace: bool = False) -> Tensor:
    # The checks read the statistics' values, which a graph cannot do for a tensor.
    if not compiling() or not (isinstance(mean, Tensor) or isinstance(std, Tensor)):
        normalizing_terms(tensor, mean, std)
    shift, scale = _statistic(mean, tensor.dtype), _statistic(std, tensor.dtype)
    return (tensor - shift) / scale
