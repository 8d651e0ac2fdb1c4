"""`torch.save`, `torch.load`, and the download cache of `torch.hub`."""

import io
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import IO, Any
from urllib.parse import urlparse

from mindspore import Tensor, nn

from ..core.registry import constant, rule
from ..modules.state import load_state_dict, state_dict
from .compilers import NoEffect

_HASH_IN_NAME = re.compile(r"-([a-f0-9]*)\.")
_hub_dir: str | None = None


@contextmanager
def _replacing(path: Any) -> Iterator[IO[bytes]]:
    """Readers see the old file or the whole new one, also after a crash."""
    target = os.path.realpath(os.fsdecode(path))
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=os.path.dirname(target)) as folder:
        with open(os.path.join(folder, "file"), "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(file.name, target)


def _is_path(f: Any) -> bool:
    return isinstance(f, (str, bytes, os.PathLike))


def _writing(f: Any) -> AbstractContextManager[IO[bytes]]:
    return _replacing(f) if _is_path(f) else nullcontext(f)


@rule("torch.save", "torch.serialization.save")
def save(
    obj: Any, f: Any, pickle_module: Any = None, pickle_protocol: int = 2, _use_new_zipfile_serialization: bool = True
) -> None:
    from .tensor_files import write_checkpoint

    with _writing(f) as file:
        write_checkpoint(obj, file, {})


@rule("torch.load", "torch.serialization.load")
def load(
    f: Any,
    map_location: Any = None,
    pickle_module: Any = None,
    *,
    weights_only: bool | None = None,
    mmap: bool | None = None,
    encoding: str = "utf-8",
) -> Any:
    """Tells the format from the content. Whatever `weights_only` says, no code in the file is run."""
    from .pytorch_files import read_archive, read_legacy
    from .tensor_files import read_checkpoint

    with open(f, "rb") if _is_path(f) else nullcontext(f) as file:
        start = file.tell()
        head = file.read(9)
        file.seek(start)
        try:
            if head.startswith(b"PK\x03\x04"):
                return read_archive(file)
            if head[8:] == b"{":
                return read_checkpoint(file)
            if head.startswith(b"\x80"):
                return read_legacy(file)
            raise ValueError("it is not a PyTorch, safetensors or ms_compat checkpoint")
        except Exception as error:
            cause = f"it is damaged or holds an unknown kind of value: {error}" if type(error) is KeyError else error
            raise RuntimeError(f"cannot load {f}: {cause}") from error


@rule("safetensors.torch.load_file")
def load_safetensors(filename: Any, device: Any = "cpu", *, backend: str = "mmap") -> dict[str, Tensor]:
    return load(filename)


@rule("safetensors.torch.save_file")
def save_safetensors(tensors: dict[str, Tensor], filename: Any, metadata: dict[str, str] | None = None) -> None:
    from .tensor_files import write_checkpoint

    with _writing(filename) as file:
        write_checkpoint(dict(tensors), file, metadata or {})


@rule("safetensors.torch.load")
def safetensors_from_bytes(data: bytes) -> dict[str, Tensor]:
    return load(io.BytesIO(data))


@rule("safetensors.torch.save")
def safetensors_to_bytes(tensors: dict[str, Tensor], metadata: dict[str, str] | None = None) -> bytes:
    file = io.BytesIO()
    save_safetensors(tensors, file, metadata)
    return file.getvalue()


@rule("safetensors.torch.save_model")
def save_safetensors_model(
    model: nn.Cell, filename: Any, metadata: dict[str, str] | None = None, force_contiguous: bool = True
) -> None:
    """A tied weight is saved once, under the first of its sorted keys."""
    state = state_dict(model)
    kept = {id(state[key]): key for key in sorted(state, reverse=True)}
    dropped = {key: kept[id(weight)] for key, weight in state.items() if kept[id(weight)] != key}
    save_safetensors({key: state[key] for key in state if key not in dropped}, filename, dropped | (metadata or {}))


@rule("safetensors.torch.load_model")
def load_safetensors_model(
    model: nn.Cell, filename: Any, strict: bool = True, device: Any = "cpu", *, backend: str = "mmap"
) -> tuple[set[str], list[str]]:
    state, own = load(filename), state_dict(model)
    given = {id(own[key]): state[key] for key in own if key in state}
    tied = {key: given[id(weight)] for key, weight in own.items() if id(weight) in given}
    missing, unexpected = load_state_dict(model, tied | state, strict)
    return set(missing), unexpected


@rule("torch.serialization.safe_globals", "torch.serialization.add_safe_globals")
def safe_globals(safe_globals: Any) -> NoEffect:
    """`load` keeps to its own list, and raises on anything else."""
    return NoEffect()


@rule("torch.hub._get_torch_home")
def get_torch_home() -> str:
    cache = os.environ.get("XDG_CACHE_HOME", "~/.cache")
    return os.path.expanduser(os.environ.get("TORCH_HOME", os.path.join(cache, "torch")))


@rule("torch.hub.get_dir")
def get_hub_dir() -> str:
    """PyTorch's own folder, so that weights which it has downloaded are found."""
    return _hub_dir or os.path.join(get_torch_home(), "hub")


@rule("torch.hub.set_dir")
def set_hub_dir(d: Any) -> None:
    global _hub_dir
    _hub_dir = os.path.expanduser(d)


@constant("torch.hub.HASH_REGEX")
def hash_regex() -> Any:
    return _HASH_IN_NAME


@rule("torch.hub.urlparse")
def hub_urlparse(url: str) -> Any:
    return urlparse(url)


@rule("torch.hub.download_url_to_file")
def download_url_to_file(url: str, dst: Any, hash_prefix: str | None = None, progress: bool = True) -> None:
    import hashlib
    from urllib.request import urlopen

    digest = hashlib.sha256()
    with urlopen(url) as source, _replacing(os.path.expanduser(dst)) as file:
        while block := source.read(1 << 20):
            file.write(block)
            digest.update(block)
        if int(source.headers.get("Content-Length", file.tell())) != file.tell():
            raise RuntimeError(f"the download of {url} stopped after {file.tell()} bytes")
        if not digest.hexdigest().startswith(hash_prefix or ""):
            raise RuntimeError(f"{url} has the SHA-256 {digest.hexdigest()}, which should start with {hash_prefix}")


@rule("torch.hub.load_state_dict_from_url", "torch.utils.model_zoo.load_url")
def load_state_dict_from_url(
    url: str,
    model_dir: str | None = None,
    map_location: Any = None,
    progress: bool = True,
    check_hash: bool = False,
    file_name: str | None = None,
    weights_only: bool = False,
) -> dict[str, Any]:
    folder = model_dir or os.path.join(get_hub_dir(), "checkpoints")
    name = file_name or os.path.basename(urlparse(url).path)
    path = os.path.join(folder, name)
    if not os.path.exists(path):
        os.makedirs(folder, exist_ok=True)
        found = _HASH_IN_NAME.search(name) if check_hash else None
        download_url_to_file(url, path, found[1] if found else None)
    return load(path)
