"""MNIST, CIFAR and SVHN, in the folders and files that torchvision keeps them in, and random images."""

import os
from typing import Any

import numpy as np
from mindspore import Tensor
from PIL import Image

from ..core.registry import rule
from ..training.saving import load
from .folder_sets import VisionDataset
from .images import on_host, to_pil_image

_IDX_FILES = [f"{split}-{part}-ubyte.gz" for split in ("train", "t10k") for part in ("images-idx3", "labels-idx1")]
_DIGITS = "zero one two three four five six seven eight nine"


def _resources(*md5s: str) -> list[tuple[str, str]]:
    return list(zip(_IDX_FILES, md5s, strict=True))


@rule("torchvision.datasets.MNIST")
class MNIST(VisionDataset):
    mirrors = ["https://ossci-datasets.s3.amazonaws.com/mnist/"]
    resources = _resources(
        "f68b3c2dcbeaaa9fbdd348bbdeb94873",
        "d53e105ee54ea40749a09fcbcd1e9432",
        "9fb629c4189551a2d022fa330f9573f3",
        "ec29112dd5afa0611ce80d1b7f02629c",
    )
    classes = [f"{digit} - {name}" for digit, name in enumerate(_DIGITS.split())]

    def __init__(
        self, root: Any, train: bool = True, transform: Any = None, target_transform: Any = None, download: bool = False
    ) -> None:
        from .set_files import read_idx

        super().__init__(root, None, transform, target_transform)
        self.train = train
        # Older versions of torchvision kept the data as saved tensors.
        saved = [os.path.join(self.processed_folder, name) for name in ("training.pt", "test.pt")]
        if all(map(os.path.isfile, saved)):
            self.data, self.targets = load(saved[0 if train else 1])
            return
        if download:
            self.download()
        stem = os.path.join(self.raw_folder, "train" if train else "t10k")
        self.data = Tensor(read_idx(f"{stem}-images-idx3-ubyte", 3))
        self.targets = Tensor(read_idx(f"{stem}-labels-idx1-ubyte", 1).astype(np.int64))

    @property
    def raw_folder(self) -> str:
        return os.path.join(self.root, type(self).__name__, "raw")

    @property
    def processed_folder(self) -> str:
        return os.path.join(self.root, type(self).__name__, "processed")

    @property
    def class_to_idx(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.classes)}

    train_data = test_data = property(lambda self: self.data)
    train_labels = test_labels = property(lambda self: self.targets)

    def download(self) -> None:
        from .set_files import fetch_checked, gunzip_beside

        for name, md5 in self.resources:
            path = os.path.join(self.raw_folder, name)
            if not os.path.isfile(path.removesuffix(".gz")):
                fetch_checked(self.mirrors[0] + name, path, md5)
                gunzip_beside(path)

    def __getitem__(self, index: Any) -> tuple[Any, Any]:
        pixels, target = on_host(on_host(self.data)[int(index)]), on_host(self.targets)[int(index)]
        return self._transformed_item(Image.fromarray(pixels.copy()), int(target))

    def __len__(self) -> int:
        return len(self.data)


@rule("torchvision.datasets.FashionMNIST")
class FashionMNIST(MNIST):
    mirrors = ["http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/"]
    resources = _resources(
        "8d4fb7e6c68d591d4c3dfef9ec88bf0d",
        "25c81989df183df01b3e8a0aad5dffbe",
        "bef4ecab320f06d8554ea6380940ec79",
        "bb300cfdad3c16e7a12a480ee83cd310",
    )
    classes = ["T-shirt/top", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"]


@rule("torchvision.datasets.KMNIST")
class KMNIST(MNIST):
    mirrors = ["http://codh.rois.ac.jp/kmnist/dataset/kmnist/"]
    resources = _resources(
        "bdb82020997e1d708af4cf47b453dcf7",
        "e144d726b3acfaa3e44228e80efcd344",
        "5c965bf0a639b31b8f53240b1b52f4d7",
        "7320c461ea6c1c855c0b718fb2a4b134",
    )
    classes = ["o", "ki", "su", "tsu", "na", "ha", "ma", "ya", "re", "wo"]


@rule("torchvision.datasets.CIFAR10")
class CIFAR10(VisionDataset):
    base_folder = "cifar-10-batches-py"
    filename = "cifar-10-python.tar.gz"
    url = f"https://www.cs.toronto.edu/~kriz/{filename}"
    tgz_md5 = "c58f30108f718f92721af3b95e74349a"
    train_list = [
        ["data_batch_1", "c99cafc152244af753f735de768cd75f"],
        ["data_batch_2", "d4bba439e000b95fd0a9bffe97cbabec"],
        ["data_batch_3", "54ebc095f3ab1f0389bbae665268c751"],
        ["data_batch_4", "634d18415352ddfa80567beed471001a"],
        ["data_batch_5", "482c414d41f54cd18b22e5b47cb7c3cb"],
    ]
    test_list = [["test_batch", "40351d587109b95175f43aff81a1287e"]]
    meta = {"filename": "batches.meta", "key": "label_names", "md5": "5ff9c542aee3614f3951f8cda6e48888"}

    def __init__(
        self, root: Any, train: bool = True, transform: Any = None, target_transform: Any = None, download: bool = False
    ) -> None:
        from .set_files import read_cifar_batch

        super().__init__(root, None, transform, target_transform)
        self.train = train
        if download:
            self.download()
        folder = os.path.join(self.root, self.base_folder)
        files = self.train_list if train else self.test_list
        batches = [read_cifar_batch(os.path.join(folder, name), md5) for name, md5 in files]
        self.data = np.concatenate([batch["data"] for batch in batches]).reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)
        self.targets = [label for batch in batches for label in batch["labels" if "labels" in batch else "fine_labels"]]
        self.classes = read_cifar_batch(os.path.join(folder, self.meta["filename"]), self.meta["md5"])[self.meta["key"]]
        self.class_to_idx = {name: place for place, name in enumerate(self.classes)}

    def download(self) -> None:
        from .set_files import fetch_checked, is_intact, untar_beside

        files = [*self.train_list, *self.test_list, [self.meta["filename"], self.meta["md5"]]]
        members = {f"{self.base_folder}/{name}": md5 for name, md5 in files}
        if lacking := [name for name, md5 in members.items() if not is_intact(os.path.join(self.root, name), md5)]:
            archive = os.path.join(self.root, self.filename)
            fetch_checked(self.url, archive, self.tgz_md5)
            untar_beside(archive, lacking)

    def __getitem__(self, index: Any) -> tuple[Any, Any]:
        return self._transformed_item(Image.fromarray(self.data[int(index)]), self.targets[int(index)])

    def __len__(self) -> int:
        return len(self.data)


@rule("torchvision.datasets.CIFAR100")
class CIFAR100(CIFAR10):
    base_folder = "cifar-100-python"
    filename = "cifar-100-python.tar.gz"
    url = f"https://www.cs.toronto.edu/~kriz/{filename}"
    tgz_md5 = "eb9058c3a382ffc7106e4002c42a8d85"
    train_list = [["train", "16019d7e3df5f24257cddd939b257f8d"]]
    test_list = [["test", "f0ef6b0ae62326f3e7ffdfab6717acfc"]]
    meta = {"filename": "meta", "key": "fine_label_names", "md5": "7973b15100ade9c7d40fb424638fde48"}


@rule("torchvision.datasets.SVHN")
class SVHN(VisionDataset):
    split_list = {
        split: [f"http://ufldl.stanford.edu/housenumbers/{split}_32x32.mat", f"{split}_32x32.mat", md5]
        for split, md5 in (
            ("train", "e26dedcc434d2e4c54c9b2d4a06d8373"),
            ("test", "eb5a983be6a315427106f1b164d9cef3"),
            ("extra", "a93ce644f1a588dc4d68dda5feec44a7"),
        )
    }

    def __init__(
        self,
        root: Any,
        split: str = "train",
        transform: Any = None,
        target_transform: Any = None,
        download: bool = False,
    ) -> None:
        from scipy.io import loadmat

        from .set_files import require_intact

        super().__init__(root, None, transform, target_transform)
        if split not in self.split_list:
            raise ValueError(f"split is one of {list(self.split_list)}, and not {split!r}")
        self.split = split
        self.url, self.filename, self.file_md5 = self.split_list[split]
        if download:
            self.download()
        matrices = loadmat(require_intact(os.path.join(self.root, self.filename), self.file_md5))
        self.data = matrices["X"].transpose(3, 2, 0, 1)
        self.labels = matrices["y"].ravel().astype(np.int64) % 10  # the file calls the digit 0 class 10

    def download(self) -> None:
        from .set_files import fetch_checked

        fetch_checked(self.url, os.path.join(self.root, self.filename), self.file_md5)

    def __getitem__(self, index: Any) -> tuple[Any, Any]:
        img = Image.fromarray(self.data[int(index)].transpose(1, 2, 0))
        return self._transformed_item(img, int(self.labels[int(index)]))

    def __len__(self) -> int:
        return len(self.data)


@rule("torchvision.datasets.FakeData")
class FakeData(VisionDataset):
    def __init__(
        self,
        size: int = 1000,
        image_size: tuple[int, ...] = (3, 224, 224),
        num_classes: int = 10,
        transform: Any = None,
        target_transform: Any = None,
        random_offset: int = 0,
    ) -> None:
        super().__init__(None, None, transform, target_transform)
        self.size, self.image_size, self.num_classes, self.random_offset = size, image_size, num_classes, random_offset

    def __getitem__(self, index: Any) -> tuple[Any, Any]:
        source = np.random.default_rng(range(self.size)[int(index)] + self.random_offset)
        noise = Tensor(source.standard_normal(self.image_size, np.float32))
        img, target = self._transformed_item(to_pil_image(noise), Tensor(int(source.integers(self.num_classes))))
        return img, on_host(target).item()

    def __len__(self) -> int:
        return self.size
