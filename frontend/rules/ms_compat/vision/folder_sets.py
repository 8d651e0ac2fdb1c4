"""The base of the image data sets, and those that have one folder for each class."""

import os
from collections.abc import Callable
from typing import Any

from PIL import Image

from ..core.registry import constant, rule
from ..training.datasets import Dataset

_EXTENSIONS = (".jpg", ".jpeg", ".png", ".ppm", ".bmp", ".pgm", ".tif", ".tiff", ".webp")


def _transformed(owner: Any, sample: Any, target: Any) -> tuple[Any, Any]:
    return (
        sample if owner.transform is None else owner.transform(sample),
        target if owner.target_transform is None else owner.target_transform(target),
    )


@rule("torchvision.datasets.StandardTransform")
class StandardTransform:
    def __init__(self, transform: Any = None, target_transform: Any = None) -> None:
        self.transform, self.target_transform = transform, target_transform

    def __call__(self, input: Any, target: Any) -> tuple[Any, Any]:
        return _transformed(self, input, target)


@rule("torchvision.datasets.VisionDataset")
class VisionDataset(Dataset[Any]):
    def __init__(
        self, root: Any = None, transforms: Any = None, transform: Any = None, target_transform: Any = None
    ) -> None:
        if transform is not None or target_transform is not None:
            if transforms is not None:
                raise ValueError("give either transforms, or transform and target_transform")
            transforms = StandardTransform(transform, target_transform)
        self.root = os.path.expanduser(root) if isinstance(root, str) else root
        self.transforms, self.transform, self.target_transform = transforms, transform, target_transform

    def __len__(self) -> int:
        raise NotImplementedError(f"{type(self).__name__} defines no __len__")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self)} items, root={self.root!r})"

    def _transformed_item(self, sample: Any, target: Any) -> tuple[Any, Any]:
        return _transformed(self, sample, target)


@constant("torchvision.datasets.IMG_EXTENSIONS")
def image_extensions() -> tuple[str, ...]:
    return _EXTENSIONS


@rule("torchvision.datasets.has_file_allowed_extension")
def has_file_allowed_extension(filename: str, extensions: Any) -> bool:
    return filename.lower().endswith(extensions if isinstance(extensions, str) else tuple(extensions))


@rule("torchvision.datasets.is_image_file")
def is_image_file(filename: str) -> bool:
    return has_file_allowed_extension(filename, _EXTENSIONS)


@rule("torchvision.datasets.default_loader", "torchvision.datasets.pil_loader")
def default_loader(path: Any) -> Any:
    with Image.open(path) as img:
        return img.convert("RGB")


@rule("torchvision.datasets.find_classes")
def find_classes(directory: Any) -> tuple[list[str], dict[str, int]]:
    names = sorted(name for name in os.listdir(directory) if os.path.isdir(os.path.join(directory, name)))
    if not names:
        raise FileNotFoundError(f"{directory} should hold one folder for each class, and holds none")
    return names, {name: place for place, name in enumerate(names)}


@rule("torchvision.datasets.make_dataset")
def make_dataset(
    directory: Any,
    class_to_idx: dict[str, int] | None = None,
    extensions: Any = None,
    is_valid_file: Callable[[str], bool] | None = None,
    allow_empty: bool = False,
) -> list[tuple[str, int]]:
    if (extensions is None) == (is_valid_file is None):
        raise ValueError("give exactly one of extensions and is_valid_file")
    accepts = is_valid_file or (lambda path: has_file_allowed_extension(path, extensions))
    top = os.path.expanduser(directory)
    labels = find_classes(top)[1] if class_to_idx is None else class_to_idx
    if not labels:
        raise ValueError("class_to_idx is empty")
    samples = []
    for name, label in sorted(labels.items()):
        folders = sorted(os.walk(os.path.join(top, name), followlinks=True))
        paths = [os.path.join(folder, file) for folder, _, files in folders for file in sorted(files)]
        found = [(path, label) for path in paths if accepts(path)]
        if not found and not allow_empty:
            raise FileNotFoundError(f"{os.path.join(top, name)} holds no file that the data set accepts")
        samples += found
    return samples


@rule("torchvision.datasets.DatasetFolder")
class DatasetFolder(VisionDataset):
    def __init__(
        self,
        root: Any,
        loader: Callable[[str], Any],
        extensions: Any = None,
        transform: Any = None,
        target_transform: Any = None,
        is_valid_file: Callable[[str], bool] | None = None,
        allow_empty: bool = False,
    ) -> None:
        super().__init__(root, None, transform, target_transform)
        self.loader, self.extensions = loader, extensions
        self.classes, self.class_to_idx = self.find_classes(self.root)
        self.samples = self.make_dataset(
            self.root, self.class_to_idx, extensions=extensions, is_valid_file=is_valid_file, allow_empty=allow_empty
        )
        self.targets = [sample[1] for sample in self.samples]

    make_dataset = staticmethod(make_dataset)

    def find_classes(self, directory: Any) -> tuple[list[str], dict[str, int]]:
        return find_classes(directory)

    def __getitem__(self, index: Any) -> tuple[Any, Any]:
        path, target = self.samples[index]
        return self._transformed_item(self.loader(path), target)

    def __len__(self) -> int:
        return len(self.samples)


@rule("torchvision.datasets.ImageFolder")
class ImageFolder(DatasetFolder):
    def __init__(
        self,
        root: Any,
        transform: Any = None,
        target_transform: Any = None,
        loader: Callable[[str], Any] = default_loader,
        is_valid_file: Callable[[str], bool] | None = None,
        allow_empty: bool = False,
    ) -> None:
        extensions = _EXTENSIONS if is_valid_file is None else None
        super().__init__(root, loader, extensions, transform, target_transform, is_valid_file, allow_empty)
        self.imgs = self.samples
