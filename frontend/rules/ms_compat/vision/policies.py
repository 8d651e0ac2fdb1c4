"""The transforms that choose among other transforms at random."""

import enum
import math
import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..core.registry import rule
from ..tensors.seeds import numpy_source
from .colours import (
    adjust_brightness,
    adjust_contrast,
    adjust_saturation,
    adjust_sharpness,
    autocontrast,
    equalize,
    invert_image,
    posterize,
    solarize,
)
from .geometry import InterpolationMode, interpolation_mode
from .images import get_image_size
from .transforms import Compose, ImageTransform
from .warps import affine_image, rotate_image

_Steps = Sequence[Callable[..., Any]]


@rule("torchvision.transforms.RandomApply", "torchvision.transforms.v2.RandomApply")
class RandomApply(ImageTransform):
    def __init__(self, transforms: _Steps, p: float = 0.5) -> None:
        super().__init__()
        self.transforms, self.p = transforms, p

    def construct(self, img: Any) -> Any:
        return Compose(self.transforms)(img) if numpy_source().random() < self.p else img


@rule("torchvision.transforms.RandomChoice")
class RandomChoice:
    """Draws from Python's `random`, as torchvision's does."""

    def __init__(self, transforms: _Steps, p: Sequence[float] | None = None) -> None:
        self.transforms, self.p = transforms, p

    def __call__(self, *args: Any) -> Any:
        return random.choices(self.transforms, self.p)[0](*args)


@rule("torchvision.transforms.v2.RandomChoice")
class RandomChoiceV2(RandomChoice):
    def __call__(self, *args: Any) -> Any:
        shares = None if self.p is None else np.divide(self.p, sum(self.p))
        return self.transforms[numpy_source().choice(len(self.transforms), p=shares)](*args)


@rule("torchvision.transforms.RandomOrder")
class RandomOrder(Compose):
    """Draws from Python's `random`, as torchvision's does."""

    def __call__(self, img: Any) -> Any:
        steps = list(self.transforms)
        random.shuffle(steps)
        return Compose(steps)(img)


@rule("torchvision.transforms.v2.RandomOrder")
class RandomOrderV2(Compose):
    def __call__(self, img: Any) -> Any:
        return Compose([self.transforms[place] for place in numpy_source().permutation(len(self.transforms))])(img)


_ENHANCERS = {
    "Brightness": adjust_brightness,
    "Color": adjust_saturation,
    "Contrast": adjust_contrast,
    "Sharpness": adjust_sharpness,
}
_WITHOUT_STRENGTH: dict[str, Callable[[Any], Any]] = {
    "Identity": lambda img: img,
    "AutoContrast": autocontrast,
    "Equalize": equalize,
    "Invert": invert_image,
}
_WARPS = ("ShearX", "ShearY", "TranslateX", "TranslateY", "Rotate")
_OPERATIONS = ("Identity", *_WARPS, *_ENHANCERS, "Posterize", "Solarize", "AutoContrast", "Equalize")


class _Augmenter(ImageTransform):
    """Applies the operations of Cubuk et al., "AutoAugment" (2019), at a level between 0 and 1."""

    _most_shear, _most_angle, _most_enhancement, _most_bits = 0.3, 30.0, 0.9, 4

    def __init__(self, interpolation: Any, fill: Any) -> None:
        super().__init__()
        self.interpolation, self.fill = interpolation_mode(interpolation), fill

    def _most_move(self, side: int) -> float:
        return 150 / 331 * side

    def _operated(self, img: Any, name: str, level: float, source: np.random.Generator) -> Any:
        size = get_image_size(img)
        if name in _WITHOUT_STRENGTH:
            return _WITHOUT_STRENGTH[name](img)
        if name == "Posterize":
            return posterize(img, 8 - round(level * self._most_bits))
        if name == "Solarize":
            return solarize(img, round(255 * (1 - level), 4))
        level *= int(source.choice((-1, 1)))
        if name in _ENHANCERS:
            return _ENHANCERS[name](img, 1 + level * self._most_enhancement)
        if name == "Rotate":
            return rotate_image(img, level * self._most_angle, self.interpolation, fill=self.fill)
        axis = "XY".index(name[-1])
        move, shear = [0, 0], [0.0, 0.0]
        if name.startswith("Shear"):
            shear[axis] = math.degrees(math.atan(level * self._most_shear))
        else:
            move[axis] = int(level * self._most_move(size[axis]))
        return affine_image(img, 0, move, 1, shear, self.interpolation, self.fill, (0, 0))


@rule("torchvision.transforms.RandAugment", "torchvision.transforms.v2.RandAugment")
class RandAugment(_Augmenter):
    def __init__(
        self,
        num_ops: int = 2,
        magnitude: int = 9,
        num_magnitude_bins: int = 31,
        interpolation: Any = InterpolationMode.NEAREST,
        fill: Any = None,
    ) -> None:
        super().__init__(interpolation, fill)
        self.num_ops, self.magnitude, self.num_magnitude_bins = num_ops, magnitude, num_magnitude_bins

    def construct(self, img: Any) -> Any:
        source = numpy_source()
        level = float(np.linspace(0, 1, self.num_magnitude_bins)[self.magnitude])
        for name in source.choice(_OPERATIONS, self.num_ops):
            img = self._operated(img, name, level, source)
        return img


@rule("torchvision.transforms.TrivialAugmentWide", "torchvision.transforms.v2.TrivialAugmentWide")
class TrivialAugmentWide(_Augmenter):
    _most_shear, _most_angle, _most_enhancement, _most_bits = 0.99, 135.0, 0.99, 6

    def __init__(
        self, num_magnitude_bins: int = 31, interpolation: Any = InterpolationMode.NEAREST, fill: Any = None
    ) -> None:
        super().__init__(interpolation, fill)
        self.num_magnitude_bins = num_magnitude_bins

    def _most_move(self, side: int) -> float:
        return 32.0

    def construct(self, img: Any) -> Any:
        source = numpy_source()
        level = float(source.choice(np.linspace(0, 1, self.num_magnitude_bins)))
        return self._operated(img, source.choice(_OPERATIONS), level, source)


@rule("torchvision.transforms.AutoAugmentPolicy", "torchvision.transforms.v2.AutoAugmentPolicy")
class AutoAugmentPolicy(enum.Enum):
    IMAGENET = "imagenet"
    CIFAR10 = "cifar10"
    SVHN = "svhn"


# The paper's learnt pairs of operations, each with its probability and its strength out of 9.
_POLICIES = {
    "imagenet": """
        Posterize 0.4 8, Rotate 0.6 9; Solarize 0.6 5, AutoContrast 0.6; Equalize 0.8, Equalize 0.6;
        Posterize 0.6 7, Posterize 0.6 6; Equalize 0.4, Solarize 0.2 4; Equalize 0.4, Rotate 0.8 8;
        Solarize 0.6 3, Equalize 0.6; Posterize 0.8 5, Equalize 1; Rotate 0.2 3, Solarize 0.6 8;
        Equalize 0.6, Posterize 0.4 6; Rotate 0.8 8, Color 0.4 0; Rotate 0.4 9, Equalize 0.6;
        Equalize 0, Equalize 0.8; Invert 0.6, Equalize 1; Color 0.6 4, Contrast 1 8;
        Rotate 0.8 8, Color 1 2; Color 0.8 8, Solarize 0.8 7; Sharpness 0.4 7, Invert 0.6;
        ShearX 0.6 5, Equalize 1; Color 0.4 0, Equalize 0.6; Equalize 0.4, Solarize 0.2 4;
        Solarize 0.6 5, AutoContrast 0.6; Invert 0.6, Equalize 1; Color 0.6 4, Contrast 1 8;
        Equalize 0.8, Equalize 0.6""",
    "cifar10": """
        Invert 0.1, Contrast 0.2 6; Rotate 0.7 2, TranslateX 0.3 9; Sharpness 0.8 1, Sharpness 0.9 3;
        ShearY 0.5 8, TranslateY 0.7 9; AutoContrast 0.5, Equalize 0.9; ShearY 0.2 7, Posterize 0.3 7;
        Color 0.4 3, Brightness 0.6 7; Sharpness 0.3 9, Brightness 0.7 9; Equalize 0.6, Equalize 0.5;
        Contrast 0.6 7, Sharpness 0.6 5; Color 0.7 7, TranslateX 0.5 8; Equalize 0.3, AutoContrast 0.4;
        TranslateY 0.4 3, Sharpness 0.2 6; Brightness 0.9 6, Color 0.2 8; Solarize 0.5 2, Invert 0;
        Equalize 0.2, AutoContrast 0.6; Equalize 0.2, Equalize 0.6; Color 0.9 9, Equalize 0.6;
        AutoContrast 0.8, Solarize 0.2 8; Brightness 0.1 3, Color 0.7 0; Solarize 0.4 5, AutoContrast 0.9;
        TranslateY 0.9 9, TranslateY 0.7 9; AutoContrast 0.9, Solarize 0.8 3; Equalize 0.8, Invert 0.1;
        TranslateY 0.7 9, AutoContrast 0.9""",
    "svhn": """
        ShearX 0.9 4, Invert 0.2; ShearY 0.9 8, Invert 0.7; Equalize 0.6, Solarize 0.6 6;
        Invert 0.9, Equalize 0.6; Equalize 0.6, Rotate 0.9 3; ShearX 0.9 4, AutoContrast 0.8;
        ShearY 0.9 8, Invert 0.4; ShearY 0.9 5, Solarize 0.2 6; Invert 0.9, AutoContrast 0.8;
        Equalize 0.6, Rotate 0.9 3; ShearX 0.9 4, Solarize 0.3 3; ShearY 0.8 8, Invert 0.7;
        Equalize 0.9, TranslateY 0.6 6; Invert 0.9, Equalize 0.6; Contrast 0.3 3, Rotate 0.8 4;
        Invert 0.8, TranslateY 0 2; ShearY 0.7 6, Solarize 0.4 8; Invert 0.6, Rotate 0.8 4;
        ShearY 0.3 7, TranslateX 0.9 3; ShearX 0.1 6, Invert 0.6; Solarize 0.7 2, TranslateY 0.6 7;
        ShearY 0.8 4, Invert 0.8; ShearX 0.7 9, TranslateY 0.8 3; ShearY 0.8 5, AutoContrast 0.7;
        ShearX 0.7 2, Invert 0.1""",
}


def _policy_step(text: str) -> tuple[str, float, int | None]:
    name, chance, *strength = text.split()
    return name, float(chance), int(strength[0]) if strength else None


@rule("torchvision.transforms.AutoAugment", "torchvision.transforms.v2.AutoAugment")
class AutoAugment(_Augmenter):
    def __init__(
        self,
        policy: AutoAugmentPolicy = AutoAugmentPolicy.IMAGENET,
        interpolation: Any = InterpolationMode.NEAREST,
        fill: Any = None,
    ) -> None:
        super().__init__(interpolation, fill)
        self.policy = AutoAugmentPolicy(policy)
        pairs = _POLICIES[self.policy.value].split(";")
        self.policies = [tuple(map(_policy_step, pair.split(","))) for pair in pairs]

    def construct(self, img: Any) -> Any:
        get_image_size(img)  # what is not an image raises every time
        source = numpy_source()
        for name, chance, strength in self.policies[source.integers(len(self.policies))]:
            if source.random() < chance:
                img = self._operated(img, name, (strength or 0) / 9, source)
        return img
