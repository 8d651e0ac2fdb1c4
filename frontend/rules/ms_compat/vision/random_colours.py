"""The transforms that change an image's colours."""

import math
import numbers
from typing import Any

from mindspore import Tensor

from ..core.registry import rule
from ..tensors.seeds import numpy_source
from .colours import (
    adjust_brightness,
    adjust_contrast,
    adjust_hue,
    adjust_saturation,
    adjust_sharpness,
    autocontrast,
    equalize,
    gaussian_blur,
    invert_image,
    posterize,
    rgb_to_grayscale,
    rgb_to_grayscale_v2,
    solarize,
)
from .geometry import height_and_width
from .images import get_image_num_channels, is_pil
from .random_geometry import ChanceTransform
from .transforms import ImageTransform

_JITTERS = (adjust_brightness, adjust_contrast, adjust_saturation, adjust_hue)


def _jitter_range(given: Any, neutral: float = 1, least: float = 0, most: float = math.inf) -> Any:
    """None where the change would do nothing."""
    if given is None:
        return None
    if isinstance(given, numbers.Real):
        given = max(neutral - float(given), least), neutral + float(given)
    low, high = map(float, given)
    if not least <= low <= high <= most:
        raise ValueError(f"a jitter from {low} to {high} is not a range within [{least}, {most}]")
    return None if low == high == neutral else (low, high)


@rule("torchvision.transforms.ColorJitter", "torchvision.transforms.v2.ColorJitter")
class ColorJitter(ImageTransform):
    def __init__(self, brightness: Any = 0, contrast: Any = 0, saturation: Any = 0, hue: Any = 0) -> None:
        super().__init__()
        self.brightness, self.contrast, self.saturation = map(_jitter_range, (brightness, contrast, saturation))
        self.hue = _jitter_range(hue, 0, -0.5, 0.5)

    @staticmethod
    def get_params(brightness: Any, contrast: Any, saturation: Any, hue: Any) -> tuple[Any, ...]:
        source = numpy_source()
        factors = [None if span is None else source.uniform(*span) for span in (brightness, contrast, saturation, hue)]
        return Tensor(source.permutation(4)), *factors

    def construct(self, img: Any) -> Any:
        is_pil(img)
        order, *factors = self.get_params(self.brightness, self.contrast, self.saturation, self.hue)
        for place in order.asnumpy():
            if factors[place] is not None:
                img = _JITTERS[place](img, factors[place])
        return img


@rule("torchvision.transforms.GaussianBlur", "torchvision.transforms.v2.GaussianBlur")
class GaussianBlur(ImageTransform):
    def __init__(self, kernel_size: Any, sigma: Any = (0.1, 2.0)) -> None:
        super().__init__()
        self.kernel_size = height_and_width(kernel_size)
        self.sigma: Any = (sigma, sigma) if isinstance(sigma, numbers.Number) else sigma

    @staticmethod
    def get_params(sigma_min: float, sigma_max: float) -> float:
        return numpy_source().uniform(sigma_min, sigma_max)

    def construct(self, img: Any) -> Any:
        return gaussian_blur(img, self.kernel_size, self.get_params(*self.sigma))


@rule("torchvision.transforms.Grayscale")
class Grayscale(ImageTransform):
    def __init__(self, num_output_channels: int = 1) -> None:
        super().__init__()
        self.num_output_channels = num_output_channels

    def construct(self, img: Any) -> Any:
        return rgb_to_grayscale(img, self.num_output_channels)


@rule("torchvision.transforms.v2.Grayscale")
class GrayscaleV2(Grayscale):
    def construct(self, img: Any) -> Any:
        return rgb_to_grayscale_v2(img, self.num_output_channels)


@rule("torchvision.transforms.RandomGrayscale", "torchvision.transforms.v2.RandomGrayscale")
class RandomGrayscale(ChanceTransform):
    def __init__(self, p: float = 0.1) -> None:
        super().__init__(p)

    def _changed(self, img: Any) -> Any:
        return rgb_to_grayscale(img, get_image_num_channels(img))


@rule("torchvision.transforms.RandomInvert", "torchvision.transforms.v2.RandomInvert")
class RandomInvert(ChanceTransform):
    def _changed(self, img: Any) -> Any:
        return invert_image(img)


@rule("torchvision.transforms.RandomAutocontrast", "torchvision.transforms.v2.RandomAutocontrast")
class RandomAutocontrast(ChanceTransform):
    def _changed(self, img: Any) -> Any:
        return autocontrast(img)


@rule("torchvision.transforms.RandomEqualize", "torchvision.transforms.v2.RandomEqualize")
class RandomEqualize(ChanceTransform):
    def _changed(self, img: Any) -> Any:
        return equalize(img)


@rule("torchvision.transforms.RandomPosterize", "torchvision.transforms.v2.RandomPosterize")
class RandomPosterize(ChanceTransform):
    def __init__(self, bits: int, p: float = 0.5) -> None:
        super().__init__(p)
        self.bits = bits

    def _changed(self, img: Any) -> Any:
        return posterize(img, self.bits)


@rule("torchvision.transforms.RandomSolarize", "torchvision.transforms.v2.RandomSolarize")
class RandomSolarize(ChanceTransform):
    def __init__(self, threshold: float, p: float = 0.5) -> None:
        super().__init__(p)
        self.threshold = threshold

    def _changed(self, img: Any) -> Any:
        return solarize(img, self.threshold)


@rule("torchvision.transforms.RandomAdjustSharpness", "torchvision.transforms.v2.RandomAdjustSharpness")
class RandomAdjustSharpness(ChanceTransform):
    def __init__(self, sharpness_factor: float, p: float = 0.5) -> None:
        super().__init__(p)
        self.sharpness_factor = sharpness_factor

    def _changed(self, img: Any) -> Any:
        return adjust_sharpness(img, self.sharpness_factor)
