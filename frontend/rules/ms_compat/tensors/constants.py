"""Numbers and version strings."""

import math
import re
from typing import Any

from ..core.registry import constant

_VERSION = "2.13.0"


def _release(version: Any) -> tuple[int, ...]:
    if isinstance(version, tuple):
        return (*version, 0, 0)[:3]
    return (*map(int, re.findall(r"\d+", str(version))), 0, 0)[:3]


class _Version(str):
    """Ordered by number, so that 2.13 comes after 2.9."""

    def __lt__(self, other: Any) -> bool:
        return _release(self) < _release(other)

    def __le__(self, other: Any) -> bool:
        return _release(self) <= _release(other)

    def __gt__(self, other: Any) -> bool:
        return _release(self) > _release(other)

    def __ge__(self, other: Any) -> bool:
        return _release(self) >= _release(other)


@constant("torch.__version__")
def torch_version() -> str:
    """The PyTorch whose behaviour the rules have."""
    return _Version(_VERSION)


@constant("torch.newaxis")
def newaxis() -> None:
    return None


@constant("torch.pi")
def constant_pi() -> float:
    return math.pi


@constant("torch.e")
def constant_e() -> float:
    return math.e


@constant("torch.inf")
def constant_inf() -> float:
    return math.inf


@constant("torch.nan")
def constant_nan() -> float:
    return math.nan
