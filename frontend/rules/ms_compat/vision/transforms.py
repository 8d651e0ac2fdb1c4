"""The transforms that draw no random numbers."""

from collections.abc import Callable, Sequence
from typing import Any

import mindspore as ms
from mindspore import Tensor

from ..core.kinds import AnyDtype, DType
from ..core.registry import rule
from ..modules.module import Module
from .geometry import (
    InterpolationMode,
    center_crop,
    five_crop,
    height_and_width,
    interpolation_mode,
    pad_image,
    resize_image,
    ten_crop,
)
from .images import (
    convert_image_dtype,
    normalize_image,
    normalizing_terms,
    pil_to_tensor,
    to_dtype,
    to_image,
    to_pil_image,
    to_tensor,
)


class ImageTransform(Module):
    """A layer, as in torchvision, so that it can be part of a model."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "make_params" in vars(cls):
            raise NotImplementedError(f"{cls.__name__} defines make_params, which is never called: override forward")


@rule("torchvision.transforms.Compose", "torchvision.transforms.v2.Compose")
class Compose:
    def __init__(self, transforms: Sequence[Callable[[Any], Any]]) -> None:
        self.transforms = transforms

    def __call__(self, img: Any) -> Any:
        last = None
        for step in self.transforms:
            if type(last) is ToTensor and type(step) is Normalize and img.dtype == ms.float32:
                # This tensor has no gradient, and NumPy is many times faster on one small image.
                centre, spread = normalizing_terms(img, step.mean, step.std)
                img = Tensor((img.asnumpy() - centre) / spread)
            else:
                img = step(img)
            last = step
        return img

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.transforms})"


@rule("torchvision.transforms.Lambda")
class Lambda:
    def __init__(self, lambd: Callable[[Any], Any]) -> None:
        self.lambd = lambd

    def __call__(self, img: Any) -> Any:
        return self.lambd(img)


@rule("torchvision.transforms.v2.Lambda")
class LambdaV2(Lambda):
    def __call__(self, img: Any) -> Any:
        if isinstance(img, (tuple, list, dict)):
            raise TypeError(f"v2.Lambda takes one value, and got a {type(img).__name__} of them")
        return self.lambd(img)


@rule("torchvision.transforms.ToTensor", "torchvision.transforms.v2.ToTensor")
class ToTensor:
    def __call__(self, pic: Any) -> Tensor:
        return to_tensor(pic)


@rule("torchvision.transforms.PILToTensor", "torchvision.transforms.v2.PILToTensor")
class PILToTensor:
    def __call__(self, pic: Any) -> AnyDtype:
        return pil_to_tensor(pic)


@rule("torchvision.transforms.ToPILImage", "torchvision.transforms.v2.ToPILImage")
class ToPILImage:
    def __init__(self, mode: str | None = None) -> None:
        self.mode = mode

    def __call__(self, pic: Any) -> Any:
        return to_pil_image(pic, self.mode)


@rule("torchvision.transforms.v2.ToImage")
class ToImage(ImageTransform):
    def construct(self, inpt: Any) -> AnyDtype:
        return to_image(inpt)


@rule("torchvision.transforms.v2.Identity", "torchvision.transforms.v2.ToPureTensor")
class KeepImage(ImageTransform):
    def construct(self, inpt: Any) -> Any:
        return inpt


@rule("torchvision.transforms.ConvertImageDtype", "torchvision.transforms.v2.ConvertImageDtype")
class ConvertImageDtype(ImageTransform):
    def __init__(self, dtype: DType = ms.float32) -> None:
        super().__init__()
        self.dtype = dtype

    def construct(self, image: Tensor) -> AnyDtype:
        return convert_image_dtype(image, self.dtype)


@rule("torchvision.transforms.v2.ToDtype")
class ToDtype(ImageTransform):
    def __init__(self, dtype: DType, scale: bool = False) -> None:
        super().__init__()
        self.dtype, self.scale = dtype, scale

    def construct(self, inpt: Tensor) -> AnyDtype:
        return to_dtype(inpt, self.dtype, self.scale)


@rule("torchvision.transforms.Normalize", "torchvision.transforms.v2.Normalize")
class Normalize(ImageTransform):
    def __init__(self, mean: Any, std: Any, inplace: bool = False) -> None:
        super().__init__()
        self.mean, self.std, self.inplace = mean, std, inplace

    def construct(self, tensor: Tensor) -> Tensor:
        return normalize_image(tensor, self.mean, self.std)


@rule("torchvision.transforms.Resize", "torchvision.transforms.v2.Resize")
class Resize(ImageTransform):
    def __init__(
        self,
        size: Any,
        interpolation: Any = InterpolationMode.BILINEAR,
        max_size: int | None = None,
        antialias: bool | None = True,
    ) -> None:
        super().__init__()
        self.size, self.max_size, self.antialias = size, max_size, antialias
        self.interpolation = interpolation_mode(interpolation)

    def construct(self, img: Any) -> Any:
        return resize_image(img, self.size, self.interpolation, self.max_size, self.antialias)


@rule("torchvision.transforms.CenterCrop", "torchvision.transforms.v2.CenterCrop")
class CenterCrop(ImageTransform):
    def __init__(self, size: Any) -> None:
        super().__init__()
        self.size = height_and_width(size)

    def construct(self, img: Any) -> Any:
        return center_crop(img, self.size)


@rule("torchvision.transforms.FiveCrop", "torchvision.transforms.v2.FiveCrop")
class FiveCrop(ImageTransform):
    def __init__(self, size: Any) -> None:
        super().__init__()
        self.size = height_and_width(size)

    def construct(self, img: Any) -> tuple[Any, ...]:
        return five_crop(img, self.size)


@rule("torchvision.transforms.TenCrop", "torchvision.transforms.v2.TenCrop")
class TenCrop(ImageTransform):
    def __init__(self, size: Any, vertical_flip: bool = False) -> None:
        super().__init__()
        self.size, self.vertical_flip = height_and_width(size), vertical_flip

    def construct(self, img: Any) -> tuple[Any, ...]:
        return ten_crop(img, self.size, self.vertical_flip)


@rule("torchvision.transforms.Pad", "torchvision.transforms.v2.Pad")
class Pad(ImageTransform):
    def __init__(self, padding: Any, fill: Any = 0, padding_mode: str = "constant") -> None:
        super().__init__()
        self.padding, self.fill, self.padding_mode = padding, fill, padding_mode

    def construct(self, img: Any) -> Any:
        return pad_image(img, self.padding, self.fill, self.padding_mode)
