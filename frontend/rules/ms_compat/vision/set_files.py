"""Downloading and reading the files of the benchmark data sets."""

import gzip
import hashlib
import os
import pickle
import shutil
import tarfile
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np

from ..training.saving import download_url_to_file

_ARRAY_PARTS = (
    "numpy.core.multiarray._reconstruct",
    "numpy._core.multiarray._reconstruct",
    "numpy.ndarray",
    "numpy.dtype",
)


def is_intact(path: str, md5: str | None = None) -> bool:
    if not os.path.isfile(path) or md5 is None:
        return os.path.isfile(path)
    digest = hashlib.md5(usedforsecurity=False)
    with open(path, "rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest() == md5


def require_intact(path: str, md5: str | None = None) -> str:
    if not is_intact(path, md5):
        raise RuntimeError(f"{path} is missing or damaged. Pass download=True to fetch it")
    return path


@contextmanager
def _draft_of(path: str) -> Iterator[str]:
    """A file to write, which takes the place of `path` only if nothing goes wrong."""
    folder = os.path.dirname(os.path.abspath(path))
    os.makedirs(folder, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as drafts:
        yield os.path.join(drafts, "file")
        os.replace(os.path.join(drafts, "file"), path)


def fetch_checked(url: str, path: str, md5: str | None) -> None:
    if is_intact(path, md5):
        return
    with _draft_of(path) as draft:
        download_url_to_file(url, draft)
        if not is_intact(draft, md5):
            raise RuntimeError(f"what {url} sent does not have the MD5 {md5}")


def _store(source: IO[bytes] | gzip.GzipFile, path: str) -> None:
    with source, _draft_of(path) as draft, open(draft, "wb") as file:
        shutil.copyfileobj(source, file)


def gunzip_beside(path: str) -> None:
    _store(gzip.open(path), path.removesuffix(".gz"))


def untar_beside(path: str, members: Iterable[str]) -> None:
    """Only the caller's names become paths, so the archive cannot choose where anything is written."""
    with tarfile.open(path) as archive:
        for name in members:
            source = archive.extractfile(name)
            if source is None:
                raise RuntimeError(f"{name} in {path} is not a file")
            _store(source, os.path.join(os.path.dirname(path), name))


def read_idx(path: str, rank: int) -> np.ndarray:
    """MNIST's format: two zero bytes, 8 for unsigned bytes, the rank, big-endian sizes, then the values."""
    content = np.fromfile(require_intact(path), np.uint8)
    start = 4 + 4 * rank
    if len(content) >= start and content[:4].tolist() == [0, 0, 8, rank]:
        shape = content[4:start].view(">u4").tolist()
        if np.prod(shape, dtype=object) == len(content) - start:
            return content[start:].reshape(shape)
    raise RuntimeError(f"{path} is not a whole IDX file of bytes with {rank} dimensions")


class _Inert:
    """Stands for NumPy's constructors in a pickle, and only keeps what it is given."""

    def __init__(self, *args: Any) -> None:
        self.args = args

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def byte_array(self) -> np.ndarray:
        _, shape, dtype, is_fortran, content = self.state
        if dtype.args[0] != "u1":
            raise pickle.UnpicklingError(f"the pixels should be bytes, and are {dtype.args[0]}")
        raw = content.encode("latin1") if isinstance(content, str) else content
        return np.frombuffer(raw, np.uint8).reshape(shape, order="F" if is_fortran else "C")


class _BatchReader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type:
        if f"{module}.{name}" not in _ARRAY_PARTS:
            raise pickle.UnpicklingError(f"the file names {module}.{name}, and ms_compat runs no code from a file")
        return type("Inert", (_Inert,), {})


def read_cifar_batch(path: str, md5: str | None) -> dict[str, Any]:
    with open(require_intact(path, md5), "rb") as file:
        entries = _BatchReader(file, encoding="latin1").load()
    return {key: value.byte_array() if isinstance(value, _Inert) else value for key, value in entries.items()}
