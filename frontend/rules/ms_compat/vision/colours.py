"""Changing an image's colours, tones and sharpness. PIL images go through Pillow, and tensors keep their gradients."""

import numbers
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, ops
from PIL import Image, ImageEnhance, ImageOps

from ..arrays.extrema import amax, amin
from ..core.facts import is_floating
from ..core.registry import rule
from .geometry import height_and_width, pad_image
from .images import (
    brightest,
    convert_image_dtype,
    get_dimensions,
    is_pil,
    pil_to_tensor,
    real_pixels,
    rounded_like,
    to_pil_image,
)


def _is_grey(img: Tensor) -> bool:
    channels = get_dimensions(img)[0]
    if channels not in (1, 3):
        raise TypeError(f"expected an image with 1 or 3 channels, and got the shape {img.shape}")
    return channels == 1


def _non_negative(factor: float) -> float:
    if factor < 0:
        raise ValueError(f"the factor {factor} is negative")
    return float(factor)


def _clipped_like(pixels: Tensor, img: Tensor) -> Tensor:
    return ops.clamp(pixels, 0.0, float(brightest(img.dtype))).astype(img.dtype)


def _mixed(img: Tensor, other: Any, share: float) -> Tensor:
    return _clipped_like(real_pixels(img) * share + other * (1 - share), img)


def _luma(img: Tensor) -> Tensor:
    if _is_grey(img):
        return img
    red, green, blue = ops.split(real_pixels(img), 1, img.ndim - 3)
    return (red * 0.2989 + green * 0.587 + blue * 0.114).astype(img.dtype)


@rule("torchvision.transforms.v2.functional.rgb_to_grayscale")
def rgb_to_grayscale_v2(img: Any, num_output_channels: int = 1) -> Any:
    if num_output_channels not in (1, 3):
        raise ValueError(f"num_output_channels is 1 or 3, and not {num_output_channels}")
    if is_pil(img):
        return img.convert("L").convert("L" if num_output_channels == 1 else "RGB")
    return ops.cat([_luma(img)] * num_output_channels, img.ndim - 3)


@rule("torchvision.transforms.functional.rgb_to_grayscale", "torchvision.transforms.functional.to_grayscale")
def rgb_to_grayscale(img: Any, num_output_channels: int = 1) -> Any:
    """Unlike v2, this leaves a tensor of one channel with one channel."""
    return rgb_to_grayscale_v2(img, 1 if not is_pil(img) and _is_grey(img) else num_output_channels)


@rule("torchvision.transforms.functional.adjust_brightness", "torchvision.transforms.v2.functional.adjust_brightness")
def adjust_brightness(img: Any, brightness_factor: float) -> Any:
    factor = _non_negative(brightness_factor)
    return ImageEnhance.Brightness(img).enhance(factor) if is_pil(img) else _mixed(img, 0.0, factor)


@rule("torchvision.transforms.functional.adjust_contrast", "torchvision.transforms.v2.functional.adjust_contrast")
def adjust_contrast(img: Any, contrast_factor: float) -> Any:
    factor = _non_negative(contrast_factor)
    if is_pil(img):
        return ImageEnhance.Contrast(img).enhance(factor)
    return _mixed(img, ops.mean(real_pixels(_luma(img)), (-3, -2, -1), True), factor)


@rule("torchvision.transforms.functional.adjust_saturation", "torchvision.transforms.v2.functional.adjust_saturation")
def adjust_saturation(img: Any, saturation_factor: float) -> Any:
    factor = _non_negative(saturation_factor)
    if is_pil(img):
        return ImageEnhance.Color(img).enhance(factor)
    return img if _is_grey(img) else _mixed(img, real_pixels(_luma(img)), factor)


def _turned_hue(pixels: Tensor, turn: float) -> Tensor:
    """A turn keeps each pixel's highest and lowest level. The hue is counted in sixths of the circle."""
    axis = pixels.ndim - 3
    red, green, blue = ops.split(pixels, 1, axis)
    top = ops.where(red >= green, red, green)
    top = ops.where(top >= blue, top, blue)
    bottom = ops.where(red <= green, red, green)
    chroma = top - ops.where(bottom <= blue, bottom, blue)
    step = ops.where(chroma == 0, ops.ones_like(chroma), chroma)
    hue = ops.where(green == top, (blue - red) / step + 2, (red - green) / step + 4)
    hue = ops.where(red == top, (green - blue) / step, hue)
    place = hue + Tensor(np.reshape([5, 3, 1], (3, 1, 1)) + 6 * turn, pixels.dtype)
    place = place - ops.stop_gradient(ops.floor(place / 6)) * 6
    return top - chroma * ops.clamp(ops.minimum(place, 4 - place), 0.0, 1.0)


@rule("torchvision.transforms.functional.adjust_hue", "torchvision.transforms.v2.functional.adjust_hue")
def adjust_hue(img: Any, hue_factor: float) -> Any:
    if not -0.5 <= hue_factor <= 0.5:
        raise ValueError(f"hue_factor {hue_factor} lies outside [-0.5, 0.5]")
    if not is_pil(img):
        if _is_grey(img):
            return img
        return convert_image_dtype(_turned_hue(convert_image_dtype(img), float(hue_factor)), img.dtype)
    if img.mode in ("L", "1", "I", "F"):
        return img
    hues = [(level + int(hue_factor * 255)) % 256 for level in range(256)]
    return img.convert("HSV").point([*hues, *range(256), *range(256)]).convert(img.mode)


@rule("torchvision.transforms.functional.adjust_gamma", "torchvision.transforms.v2.functional.adjust_gamma")
def adjust_gamma(img: Any, gamma: float, gain: float = 1) -> Any:
    power = _non_negative(gamma)
    if is_pil(img):
        return img.convert("RGB").point(lambda level: int(255.999 * gain * (level / 255) ** power)).convert(img.mode)
    pixels = img if is_floating(img) else convert_image_dtype(img)
    return convert_image_dtype(ops.clamp(pixels**power * gain, 0.0, 1.0), img.dtype)


def _filtered(img: Tensor, kernel: np.ndarray) -> Tensor:
    """Each channel by itself, at the places where the kernel fits."""
    planes = real_pixels(img).reshape(-1, 1, *img.shape[-2:])
    pixels = ops.conv2d(planes.astype(ms.float32), Tensor(kernel[None, None], ms.float32))
    return rounded_like(pixels, img).reshape(*img.shape[:-2], *pixels.shape[-2:])


@rule("torchvision.transforms.functional.adjust_sharpness", "torchvision.transforms.v2.functional.adjust_sharpness")
def adjust_sharpness(img: Any, sharpness_factor: float) -> Any:
    factor = _non_negative(sharpness_factor)
    if is_pil(img):
        return ImageEnhance.Sharpness(img).enhance(factor)
    if min(img.shape[-2:]) <= 2:
        return img
    smooth = pad_image(_filtered(img, np.pad([[5]], 1, constant_values=1) / 13), 1)
    inside = np.pad(np.ones((img.shape[-2] - 2, img.shape[-1] - 2), bool), 1)
    return _mixed(img, real_pixels(ops.where(Tensor(inside), smooth, img)), factor)


def _bell(size: int, sigma: float) -> np.ndarray:
    if size <= 0 or size % 2 == 0 or sigma <= 0:
        raise ValueError(f"a blur needs an odd, positive size and a positive sigma, and got {size} and {sigma}")
    weights = np.exp(-0.5 * ((np.arange(size) - size // 2) / sigma) ** 2)
    return weights / weights.sum()


@rule("torchvision.transforms.functional.gaussian_blur", "torchvision.transforms.v2.functional.gaussian_blur")
def gaussian_blur(img: Any, kernel_size: Any, sigma: Any = None) -> Any:
    if is_pil(img):
        return to_pil_image(gaussian_blur(pil_to_tensor(img), kernel_size, sigma), img.mode)
    across, down = height_and_width(kernel_size)  # here the width comes first
    if sigma is None:
        sigma = [0.15 * across + 0.35, 0.15 * down + 0.35]
    sigmas: Any = [sigma] if isinstance(sigma, numbers.Number) else sigma
    kernel = np.outer(_bell(down, sigmas[-1]), _bell(across, sigmas[0]))
    return _filtered(pad_image(img, (across // 2, down // 2), padding_mode="reflect"), kernel)


@rule("torchvision.transforms.functional.invert", "torchvision.transforms.v2.functional.invert")
def invert_image(img: Any) -> Any:
    if is_pil(img):
        return ImageOps.invert(img)
    return 1 - img if is_floating(img) else Tensor(brightest(img.dtype) - img.asnumpy())


def _byte_planes(img: Tensor) -> np.ndarray:
    if img.dtype != ms.uint8:
        raise TypeError(f"expected a tensor of uint8, and got {img.dtype}")
    return img.asnumpy().reshape(-1, *img.shape[-2:])


@rule("torchvision.transforms.functional.posterize", "torchvision.transforms.v2.functional.posterize")
def posterize(img: Any, bits: int) -> Any:
    if not 0 <= bits <= 8:
        raise ValueError(f"bits lies between 0 and 8, and is {bits}")
    if is_pil(img):
        return ImageOps.posterize(img, bits)
    return Tensor((_byte_planes(img) & np.uint8(256 - 2 ** (8 - bits))).reshape(img.shape))


@rule("torchvision.transforms.functional.solarize", "torchvision.transforms.v2.functional.solarize")
def solarize(img: Any, threshold: float) -> Any:
    if is_pil(img):
        return ImageOps.solarize(img, threshold)  # type: ignore[arg-type]
    if threshold > brightest(img.dtype):
        raise TypeError(f"the threshold {threshold} is above white, which is {brightest(img.dtype)} in {img.dtype}")
    return ops.where(real_pixels(img) >= threshold, invert_image(img), img)


@rule("torchvision.transforms.functional.autocontrast", "torchvision.transforms.v2.functional.autocontrast")
def autocontrast(img: Any) -> Any:
    if is_pil(img):
        return ImageOps.autocontrast(img)
    pixels = real_pixels(img)
    low = amin(pixels, (-2, -1), True)
    span = amax(pixels, (-2, -1), True) - low
    is_flat = span == 0
    gain = ops.reciprocal(ops.where(is_flat, ops.ones_like(span), span)) * brightest(img.dtype)
    return _clipped_like(ops.where(is_flat, pixels, (pixels - low) * gain), img)


@rule("torchvision.transforms.functional.equalize", "torchvision.transforms.v2.functional.equalize")
def equalize(img: Any) -> Any:
    if is_pil(img):
        return ImageOps.equalize(img)
    planes = [np.asarray(ImageOps.equalize(Image.fromarray(plane))) for plane in _byte_planes(img)]
    return Tensor(np.reshape(planes, img.shape))
