"""The transforms that move an image's pixels at random. They follow `manual_seed` and `set_rng_state`."""

import math
import numbers
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from mindspore import Tensor

from ..core.registry import rule
from ..tensors.seeds import numpy_source
from .geometry import (
    InterpolationMode,
    crop_image,
    erase,
    height_and_width,
    hflip,
    interpolation_mode,
    pad_image,
    resized_crop,
    vflip,
)
from .images import get_dimensions, get_image_size, is_pil
from .transforms import ImageTransform
from .warps import affine_image, perspective, rotate_image

_Box = tuple[int, int, int, int]
_ATTEMPTS = 10


class ChanceTransform(ImageTransform):
    """Changes an image with the probability `p`."""

    def __init__(self, p: float = 0.5) -> None:
        super().__init__()
        self.p = p

    def construct(self, img: Any) -> Any:
        is_pil(img)  # what is not an image raises every time
        return self._changed(img) if numpy_source().random() < self.p else img

    def _changed(self, img: Any) -> Any:
        raise NotImplementedError


@rule("torchvision.transforms.RandomHorizontalFlip", "torchvision.transforms.v2.RandomHorizontalFlip")
class RandomHorizontalFlip(ChanceTransform):
    def _changed(self, img: Any) -> Any:
        return hflip(img)


@rule("torchvision.transforms.RandomVerticalFlip", "torchvision.transforms.v2.RandomVerticalFlip")
class RandomVerticalFlip(ChanceTransform):
    def _changed(self, img: Any) -> Any:
        return vflip(img)


def _placed(source: np.random.Generator, height: int, width: int, rows: int, columns: int) -> _Box:
    return int(source.integers(height - rows + 1)), int(source.integers(width - columns + 1)), rows, columns


def _drawn_sides(source: np.random.Generator, area: int, scale: Any, ratio: Any) -> Iterator[tuple[int, int]]:
    """Rectangles with a uniform share of the area, and a log-uniform ratio of the first side to the second."""
    for _ in range(_ATTEMPTS):
        part, aspect = area * source.uniform(*scale), math.exp(source.uniform(*np.log(ratio)))
        yield round(math.sqrt(part * aspect)), round(math.sqrt(part / aspect))


@rule("torchvision.transforms.RandomCrop", "torchvision.transforms.v2.RandomCrop")
class RandomCrop(ImageTransform):
    def __init__(
        self, size: Any, padding: Any = None, pad_if_needed: bool = False, fill: Any = 0, padding_mode: str = "constant"
    ) -> None:
        super().__init__()
        self.size, self.padding, self.pad_if_needed = height_and_width(size), padding, pad_if_needed
        self.fill, self.padding_mode = fill, padding_mode

    @staticmethod
    def get_params(img: Any, output_size: Sequence[int]) -> _Box:
        _, height, width = get_dimensions(img)
        rows, columns = output_size
        if rows > height or columns > width:
            raise ValueError(f"a crop of {rows} by {columns} does not fit in an image of {height} by {width}")
        return _placed(numpy_source(), height, width, rows, columns)

    def construct(self, img: Any) -> Any:
        if self.padding is not None:
            img = pad_image(img, self.padding, self.fill, self.padding_mode)
        _, height, width = get_dimensions(img)
        lacking = max(self.size[1] - width, 0), max(self.size[0] - height, 0)
        if self.pad_if_needed and any(lacking):
            img = pad_image(img, lacking, self.fill, self.padding_mode)
        return crop_image(img, *self.get_params(img, self.size))


@rule("torchvision.transforms.RandomResizedCrop", "torchvision.transforms.v2.RandomResizedCrop")
class RandomResizedCrop(ImageTransform):
    def __init__(
        self,
        size: Any,
        scale: Sequence[float] = (0.08, 1.0),
        ratio: Sequence[float] = (3 / 4, 4 / 3),
        interpolation: Any = InterpolationMode.BILINEAR,
        antialias: bool | None = True,
    ) -> None:
        super().__init__()
        self.size, self.scale, self.ratio = height_and_width(size), scale, ratio
        self.interpolation, self.antialias = interpolation_mode(interpolation), antialias

    @staticmethod
    def get_params(img: Any, scale: Sequence[float], ratio: Sequence[float]) -> _Box:
        _, height, width = get_dimensions(img)
        source = numpy_source()
        for columns, rows in _drawn_sides(source, height * width, scale, ratio):
            if 0 < rows <= height and 0 < columns <= width:
                return _placed(source, height, width, rows, columns)
        # The largest central part that has an allowed ratio.
        rows, columns = min(height, round(width / min(ratio))), min(width, round(height * max(ratio)))
        return (height - rows) // 2, (width - columns) // 2, rows, columns

    def construct(self, img: Any) -> Any:
        box = self.get_params(img, self.scale, self.ratio)
        return resized_crop(img, *box, self.size, self.interpolation, self.antialias)


@rule("torchvision.transforms.RandomErasing", "torchvision.transforms.v2.RandomErasing")
class RandomErasing(ChanceTransform):
    def __init__(
        self,
        p: float = 0.5,
        scale: Sequence[float] = (0.02, 0.33),
        ratio: Sequence[float] = (0.3, 3.3),
        value: Any = 0,
        inplace: bool = False,
    ) -> None:
        super().__init__(p)
        if isinstance(value, str) and value != "random":
            raise ValueError(f"value is a number, one for each channel, or 'random', and not {value!r}")
        self.scale, self.ratio, self.value, self.inplace = scale, ratio, value, inplace

    @staticmethod
    def get_params(img: Tensor, scale: Any, ratio: Any, value: Any = None) -> tuple[int, int, int, int, Tensor]:
        channels, height, width = get_dimensions(img)
        source = numpy_source()
        for rows, columns in _drawn_sides(source, height * width, scale, ratio):
            if rows < height and columns < width:
                noise = source.standard_normal((channels, rows, columns))
                patch = noise if value is None else np.reshape(value, (-1, 1, 1))
                return *_placed(source, height, width, rows, columns), Tensor(patch.astype(np.float32))
        return 0, 0, height, width, img

    def _changed(self, img: Any) -> Any:
        value = None if isinstance(self.value, str) else self.value
        return erase(img, *self.get_params(img, self.scale, self.ratio, value))


def _angles(given: Any, counts: tuple[int, ...] = (2,)) -> list[float]:
    angles = [-given, given] if isinstance(given, numbers.Real) else given
    if len(angles) not in counts or any(low > high for low, high in zip(angles[::2], angles[1::2])):
        raise ValueError(f"expected an angle that is not negative, or ranges (least, most), and got {given}")
    return [float(angle) for angle in angles]


@rule("torchvision.transforms.RandomRotation", "torchvision.transforms.v2.RandomRotation")
class RandomRotation(ImageTransform):
    def __init__(
        self,
        degrees: Any,
        interpolation: Any = InterpolationMode.NEAREST,
        expand: bool = False,
        center: Any = None,
        fill: Any = 0,
    ) -> None:
        super().__init__()
        self.degrees, self.interpolation = _angles(degrees), interpolation_mode(interpolation)
        self.expand, self.center, self.fill = expand, center, fill or 0

    @staticmethod
    def get_params(degrees: Sequence[float]) -> float:
        return numpy_source().uniform(degrees[0], degrees[1])

    def construct(self, img: Any) -> Any:
        return rotate_image(img, self.get_params(self.degrees), self.interpolation, self.expand, self.center, self.fill)


@rule("torchvision.transforms.RandomAffine", "torchvision.transforms.v2.RandomAffine")
class RandomAffine(ImageTransform):
    def __init__(
        self,
        degrees: Any,
        translate: Sequence[float] | None = None,
        scale: Sequence[float] | None = None,
        shear: Any = None,
        interpolation: Any = InterpolationMode.NEAREST,
        fill: Any = 0,
        center: Any = None,
    ) -> None:
        super().__init__()
        if translate is not None and not all(0 <= share <= 1 for share in translate):
            raise ValueError(f"translate holds shares of the width and the height, and is {translate}")
        self.degrees, self.translate, self.scale = _angles(degrees), translate, scale
        self.shear = None if shear is None else _angles(shear, (2, 4))
        self.interpolation, self.fill, self.center = interpolation_mode(interpolation), fill or 0, center

    @staticmethod
    def get_params(
        degrees: Any, translate: Any, scale_ranges: Any, shears: Any, img_size: Sequence[int]
    ) -> tuple[float, tuple[int, ...], float, tuple[float, float]]:
        draw = numpy_source().uniform
        move = tuple(round(draw(-1, 1) * share * side) for share, side in zip(translate or (0, 0), img_size))
        slants = [*(shears or ()), 0, 0, 0, 0]
        return draw(*degrees), move, draw(*(scale_ranges or (1, 1))), (draw(*slants[:2]), draw(*slants[2:4]))

    def construct(self, img: Any) -> Any:
        drawn = self.get_params(self.degrees, self.translate, self.scale, self.shear, get_image_size(img))
        return affine_image(img, *drawn, self.interpolation, self.fill, self.center)


@rule("torchvision.transforms.RandomPerspective", "torchvision.transforms.v2.RandomPerspective")
class RandomPerspective(ChanceTransform):
    def __init__(
        self,
        distortion_scale: float = 0.5,
        p: float = 0.5,
        interpolation: Any = InterpolationMode.BILINEAR,
        fill: Any = 0,
    ) -> None:
        super().__init__(p)
        self.distortion_scale, self.fill = distortion_scale, fill or 0
        self.interpolation = interpolation_mode(interpolation)

    @staticmethod
    def get_params(width: int, height: int, distortion_scale: float) -> tuple[list[list[int]], list[list[int]]]:
        is_far = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
        corners = is_far * (width - 1, height - 1)
        reach = [int(distortion_scale * (side // 2)) + 1 for side in (width, height)]
        inwards = numpy_source().integers(0, reach, (4, 2)) * (1 - 2 * is_far)
        return corners.tolist(), (corners + inwards).tolist()

    def _changed(self, img: Any) -> Any:
        width, height = get_image_size(img)
        return perspective(img, *self.get_params(width, height, self.distortion_scale), self.interpolation, self.fill)
