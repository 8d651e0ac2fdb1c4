"""PyTorch's modules as values. Paths are resolved as `convert` resolves them (catalog.cc)."""

import collections
import functools
import re
from typing import Any

from .dispatch import callable_for
from .registry import CONSTANTS, RULES, UPDATES

# What these hold is not what the module above holds under the same name.
_VARIANTS = re.compile(r"quantiz|\.(qat|intrinsic|parametrizations)\.|^(?!torch\.)")
# The files of torchvision and einops that only hold what the module above offers.
_LIBRARY_FILES = re.compile(
    r"^(torchvision\.transforms)\.(?:transforms|autoaugment)\b|^(torchvision\.io)\.image\b|^(einops)\.einops\b"
    r"|^(torchvision\.datasets)\.(?:cifar|fakedata|folder|mnist|svhn|vision)\b"
    r"|^(torchvision\.ops)\.(?:boxes|misc|poolers|feature_pyramid_network"
    r"|deform_conv|drop_block|(?:focal|[gdc]iou)_loss)\b"
)
# The modules that have the files which define their classes as attributes.
_SHOW_FILES = ("torch.utils.data", "torch.distributions")


@functools.cache
def _members() -> dict[str, set[str]]:
    """The names that have rules, for each module that has some in or under it."""
    members = collections.defaultdict(set)
    for api in (*RULES, *UPDATES, *CONSTANTS):
        path, _, name = api.rpartition(".")
        members[path].add(name)
        while path := path.rpartition(".")[0]:
            members.setdefault(path, set())
    return dict(members)


def _canonical(path: str) -> str:
    """PyTorch's files import each other, so one thing has many paths."""
    path = re.sub(r"^torch.*\.(?=torch(\.|$))", "", path)
    if path.partition(".")[0] != "torch":
        return re.sub(r"(?<=^torchvision\.transforms\.)F\b", "functional", _LIBRARY_FILES.sub(r"\1\2\3\4\5", path))
    path = re.sub(r"^.*\.F(?=\.|$)", "torch.nn.functional", path)
    return re.sub(r"^torch\.nn\.modules\b", "torch.nn", re.sub(r"^torch\.functional\b", "torch", path))


def _homes(path: str) -> list[str]:
    """Where a module's members may have their rules. The last part of its path may be a file."""
    canonical = _canonical(path)
    above = canonical.rpartition(".")[0]
    # Functions of one name differ between `torch` and the modules in it: `torch.linalg.norm`, `torch.norm`.
    is_file = "." in above and not _VARIANTS.search(f"{canonical}.")
    # `hasattr(F, "ReLU")` is false.
    is_file = is_file and path not in ("torch.nn.functional", "torch.nn.init", "torch.nn.utils")
    return [path, canonical, above] if is_file else [path, canonical]


def _is_module(path: str) -> bool:
    above, _, name = path.rpartition(".")
    if path in _members() or _canonical(path) in _members():
        return True
    if above in _SHOW_FILES:
        return name.replace("_", "") in {member.lower() for member in _members()[above]}
    return above == "torch.nn.modules" and name.islower() and not name.startswith("__")


class Namespace:
    """Finds rules by name, for code that treats one of PyTorch's modules as a value."""

    def __init__(self, path: str) -> None:
        self._path = path

    def __getattr__(self, name: str) -> Any:
        path = object.__getattribute__(self, "_path")
        for api in (f"{home}.{name}" for home in _homes(path)):
            if api in CONSTANTS:
                return CONSTANTS[api]()
            if found := callable_for(api):
                return found
        if _is_module(f"{path}.{name}"):
            return Namespace(f"{path}.{name}")
        raise AttributeError(f"{path}.{name} has no conversion to MindSpore")

    def __dir__(self) -> list[str]:
        return sorted(_members().get(self._path, set()) | _members().get(_canonical(self._path), set()))

    @property
    def __dict__(self) -> dict[str, Any]:  # type: ignore[override]
        return {name: getattr(self, name) for name in self.__dir__()}
