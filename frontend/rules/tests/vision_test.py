"""Data sets and image files against torchvision's, downloads from a local server, and einops in a graph."""

import functools
import gzip
import hashlib
import http.server
import inspect
import io
import os
import pickle
import subprocess
import tarfile
import threading
from pathlib import Path

import mindspore as ms
import ms_compat
import numpy as np
import pytest
import scipy.io
from mindspore import Tensor
from PIL import Image


def read_all(datasets, io, transforms, utils, tensor):
    """Both frameworks run this."""

    def checked(kind, **fields):
        return type(kind.__name__, (kind,), fields)

    def md5(path):
        return hashlib.md5(Path(path).read_bytes()).hexdigest()

    def cifar(kind):
        def listed(files):
            return [[name, md5(f"{kind.base_folder}/{name}")] for name, _ in files]

        meta = kind.meta | {"md5": md5(f"{kind.base_folder}/{kind.meta['filename']}")}
        return checked(kind, train_list=listed(kind.train_list), test_list=listed(kind.test_list), meta=meta)

    def items(data):
        return [(image.numpy(), label) for image, label in data], getattr(data, "class_to_idx", None)

    options = {"transform": transforms.ToTensor(), "target_transform": lambda label: label + 1}
    found = {}
    for kind in (
        datasets.MNIST,
        datasets.FashionMNIST,
        datasets.KMNIST,
        cifar(datasets.CIFAR10),
        cifar(datasets.CIFAR100),
    ):
        for train in (True, False):
            data = kind(".", train, **options)
            found[kind.__name__, train] = (
                items(data),
                str(data.data.dtype).lower()[-5:],
                [int(label) for label in data.targets],
            )
    svhn = checked(datasets.SVHN, split_list={"test": ["", "test_32x32.mat", md5("test_32x32.mat")]})
    found["svhn"] = items(svhn(".", "test", **options))
    folder = datasets.ImageFolder("pictures", **options)
    found["folder"] = items(folder), folder.imgs, folder.targets, folder.classes
    found["files"] = list(datasets.DatasetFolder("pictures", os.path.basename, ".txt", allow_empty=True))
    found["pairs"] = datasets.VisionDataset(".", transform=abs).transforms(-1, -2)
    found["made"] = (
        datasets.folder.make_dataset("pictures", None, datasets.folder.IMG_EXTENSIONS),
        datasets.folder.find_classes("pictures"),
        datasets.folder.is_image_file("a.JPG"),
        datasets.folder.has_file_allowed_extension("a.b", [".c"]),
        datasets.vision.StandardTransform(None, abs)(-1, -2),
        np.array(datasets.folder.default_loader("pictures/b/grey.png")),
    )
    found["fake"] = [(image.size, image.mode, type(label)) for image, label in datasets.FakeData(2, (1, 5, 7))]
    found["read"] = [
        (io.read_image(path, mode).numpy(), io.decode_image(path, "RGB").numpy())
        for path in ("pictures/a/10.png", "pictures/b/grey.png", "pictures/b/palette.png", "pictures/b/clear.png")
        for mode in (io.ImageReadMode.UNCHANGED, io.ImageReadMode.GRAY)
    ]
    utils.save_image(tensor(np.linspace(-1, 2, 210, dtype="f").reshape(5, 1, 6, 7)), "grid.png", nrow=2)
    found["saved"] = io.read_image("grid.png").numpy()
    found["addresses"] = [
        [(kind.mirrors[0], kind.resources) for kind in (datasets.MNIST, datasets.FashionMNIST, datasets.KMNIST)],
        [
            (kind.url, kind.tgz_md5, kind.train_list, kind.test_list, kind.meta)
            for kind in (datasets.CIFAR10, datasets.CIFAR100)
        ],
        datasets.SVHN.split_list,
    ]
    return {key: portable(value) for key, value in found.items()}


def portable(value):
    """The two interpreters have different versions of NumPy, whose pickles differ."""
    if isinstance(value, np.ndarray):
        return str(value.dtype), value.tolist()
    return [portable(item) for item in value] if isinstance(value, (list, tuple)) else value


WITH_PYTORCH = f"""
import hashlib, os, pickle, numpy as np, torch
from pathlib import Path
from torchvision import datasets, io, transforms, utils
{inspect.getsource(portable)}
{inspect.getsource(read_all)}
Path("found").write_bytes(pickle.dumps(read_all(datasets, io, transforms, utils, torch.tensor)))
"""


def pixels(*shape):
    return np.random.default_rng(shape).integers(0, 256, shape, np.uint8)


def idx_file(values):
    return bytes([0, 0, 8, values.ndim]) + np.array(values.shape, ">u4").tobytes() + values.tobytes()


def mnist_files():
    return {
        name.removesuffix(".gz"): idx_file(pixels(count, 5, 7) if "images" in name else pixels(count) % 10)
        for (name, _), count in zip(ms_compat.MNIST.resources, (3, 3, 2, 2))
    }


def cifar_files(kind):
    key = "labels" if kind is ms_compat.CIFAR10 else "fine_labels"
    entries = {
        name: {"data": pixels(count, 3072), key: list(range(count))}
        for count, (name, _) in enumerate(kind.train_list + kind.test_list, 1)
    }
    entries[kind.meta["filename"]] = {kind.meta["key"]: ["cat", "ant"]}
    return {f"{kind.base_folder}/{name}": pickle.dumps(entry, 3) for name, entry in entries.items()}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def png(image):
    file = io.BytesIO()
    image.save(file, "png")
    return file.getvalue()


def test_reads_what_torchvision_reads(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("MNIST", "FashionMNIST", "KMNIST"):
        write(tmp_path / name / "raw", mnist_files())
    write(tmp_path, cifar_files(ms_compat.CIFAR10) | cifar_files(ms_compat.CIFAR100))
    scipy.io.savemat("test_32x32.mat", {"X": pixels(32, 32, 3, 2), "y": np.array([[10], [4]], np.uint8)})
    colour = Image.fromarray(pixels(5, 7, 3))
    pictures = {"a/9.PNG": colour, "a/10.png": colour.rotate(180), "a/deep/0.png": colour}
    pictures |= {"b/grey.png": colour.convert("L"), "b/palette.png": colour.convert("P")}
    pictures["b/clear.png"] = Image.fromarray(pixels(5, 7, 4))
    write(tmp_path / "pictures", {name: png(image) for name, image in pictures.items()} | {"a/notes.txt": b""})

    subprocess.run([os.environ["PYTORCH_PYTHON"], "-c", WITH_PYTORCH], check=True)
    wanted = pickle.loads((tmp_path / "found").read_bytes())
    modules = [ms_compat.Namespace(f"torchvision.{name}") for name in ("datasets", "io", "transforms", "utils")]
    found = read_all(*modules, Tensor)
    assert [key for key in wanted if found[key] != wanted[key]] == []


@pytest.fixture
def served(tmp_path):
    """A folder, and the address at which it is served."""
    folder = tmp_path / "served"
    folder.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield folder, f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def md5(content):
    return hashlib.md5(content).hexdigest()


def test_downloads_mnist_once_and_keeps_nothing_that_is_wrong(tmp_path, served):
    folder, address = served
    files = {f"{name}.gz": gzip.compress(content) for name, content in mnist_files().items()}
    write(folder, files)

    class Local(ms_compat.MNIST):
        mirrors = [address]

    with pytest.raises(RuntimeError, match="download=True"):
        Local(tmp_path)
    with pytest.raises(RuntimeError, match="MD5"):
        Local(tmp_path, download=True)
    assert os.listdir(tmp_path / "Local/raw") == []
    Local.resources = [(name, md5(content)) for name, content in files.items()]
    assert len(Local(tmp_path, download=True)) == 3
    for name in files:
        (folder / name).unlink()
        (tmp_path / "Local/raw" / name).unlink()
    assert len(Local(tmp_path, False, download=True)) == 2
    os.truncate(tmp_path / "Local/raw/train-images-idx3-ubyte", 50)
    with pytest.raises(RuntimeError, match="not a whole IDX file"):
        Local(tmp_path)


def test_downloads_only_cifars_own_files(tmp_path, served):
    folder, address = served
    files = cifar_files(ms_compat.CIFAR100)
    write(folder, files | {"other": b""})
    with tarfile.open(folder / "set.tar.gz", "w:gz") as archive:
        for name in (*files, "other"):
            archive.add(folder / name, name)

    class Local(ms_compat.CIFAR100):
        url, tgz_md5 = f"{address}set.tar.gz", md5((folder / "set.tar.gz").read_bytes())
        train_list, test_list = ([[name, md5(files[f"cifar-100-python/{name}"])]] for name in ("train", "test"))
        meta = ms_compat.CIFAR100.meta | {"md5": None}

    root = tmp_path / "root"
    assert Local(root, download=True).classes == ["cat", "ant"]
    assert sorted(os.listdir(root)) == ["cifar-100-python", "cifar-100-python.tar.gz"]
    (root / "cifar-100-python/test").write_bytes(b"damaged")
    with pytest.raises(RuntimeError, match="damaged"):
        Local(root, False)
    assert len(Local(root, False, download=True)) == 2


def test_runs_no_code_from_a_cifar_file(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    class Unchecked(ms_compat.CIFAR100):
        train_list = [["train", None]]

    write(tmp_path, {"cifar-100-python/train": pickle.dumps({"data": Trap()})})
    with pytest.raises(pickle.UnpicklingError, match="runs no code"):
        Unchecked(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_reads_cifar_as_python_2_wrote_it(tmp_path):
    """There the pixels are a string, which is not text."""
    content = pickle.dumps({"data": np.full((1, 3072), 200, np.uint8), "fine_labels": [7]}, 3)
    content = content.replace(pickle.BINBYTES + b"\0\x0c\0\0", pickle.BINSTRING + b"\0\x0c\0\0")
    assert pickle.BINSTRING + b"\0\x0c" in content

    class Unchecked(ms_compat.CIFAR100):
        train_list, meta = [["train", None]], ms_compat.CIFAR100.meta | {"md5": None}

    write(tmp_path, cifar_files(ms_compat.CIFAR100) | {"cifar-100-python/train": content})
    image, label = Unchecked(tmp_path)[0]
    assert (image.getpixel((3, 4)), label) == ((200, 200, 200), 7)


def test_each_worker_and_epoch_gets_its_own_draws():
    class Angles(ms_compat.Dataset):
        def __len__(self):
            return 4

        def __getitem__(self, index):
            return ms_compat.RandomRotation.get_params((0, 90))

    def two_epochs():
        ms_compat.manual_seed(0)
        loader = ms_compat.DataLoader(Angles(), num_workers=2)
        return [angle.item() for _ in range(2) for angle in loader]

    angles = two_epochs()
    assert len(set(angles)) == 8
    assert two_epochs() == angles


def test_einops_compiles_to_a_graph():
    ms_compat.allow_ops_in_compiled_graph()
    split, pool = ms_compat.Rearrange("b (h p) d -> b h (d p)", p=2), ms_compat.Reduce("b n d -> d b", "max")

    def function(x):
        packed, shapes = ms_compat.einops_pack([x, x[:, 0]], "b * d")
        return (
            split(x),
            pool(x),
            ms_compat.rearrange(x, "b n d -> d (n b)", **ms_compat.parse_shape(x, "b _ d")),
            ms_compat.einops_repeat(x, "b n d -> b r n d", r=x.shape[0]),
            ms_compat.einops_einsum(x, packed, "b i dim, b j dim -> b i j"),
            *ms_compat.einops_unpack(packed, shapes, "b * d"),
        )

    x = Tensor(pixels(3, 4, 6), ms.float32)
    for compiled, eager in zip(ms.jit(function)(x), function(x), strict=True):
        np.testing.assert_array_equal(compiled.asnumpy(), eager.asnumpy(), strict=True)
