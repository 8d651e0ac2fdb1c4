"""Devices and memory layouts. MindSpore chooses both for the whole process, so here they are only names."""

from typing import Any

import mindspore as ms
from mindspore import Tensor

from ..core.facts import is_int, reads
from ..core.kinds import DeviceLike
from ..core.registry import attribute, constant, rule


@rule("torch.device")
@ms.jit_class
class device(str):
    """Equals MindSpore's name for the same device, which is in capitals."""

    def __new__(cls, type: Any, index: int | None = None) -> "device":
        name = f"cuda:{type}" if is_int(type) else type.lower()
        return super().__new__(cls, name if index is None else f"{name}:{index}")

    @property
    def type(self) -> str:
        return self.partition(":")[0]

    @property
    def index(self) -> int | None:  # type: ignore[override]
        number = self.partition(":")[2]
        return int(number) if number else None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, str) and self.lower() == other.lower()

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__

    def __enter__(self) -> "device":
        return self

    def __exit__(self, *exception: Any) -> None:
        return None


@attribute("Tensor.device")
def device_of(input: Tensor) -> DeviceLike:
    """A tensor in a compiled graph has no device."""
    name = getattr(input, "device", "CPU")
    if not reads("type", "index"):
        return name
    return device(name)


@rule("torch.get_default_device")
def get_default_device() -> DeviceLike:
    return device("cpu")


@rule("torch.set_default_device")
def set_default_device(device: DeviceLike) -> None:
    return None


@rule("Tensor.get_device", "torch.get_device")
def get_device(input: Tensor) -> int:
    """PyTorch's answer for a tensor that is not on a GPU."""
    return -1


@attribute(
    "Tensor.is_cuda",
    "Tensor.is_mps",
    "Tensor.is_xpu",
    "Tensor.is_meta",
    "Tensor.is_sparse",
    "Tensor.is_quantized",
    "Tensor.is_nested",
    "Tensor.is_mkldnn",
)
def has_special_storage(input: Tensor) -> bool:
    return False


@attribute("Tensor.is_cpu")
def is_cpu(input: Tensor) -> bool:
    return bool(getattr(input, "device", "CPU") == "CPU")


@attribute("Tensor.layout")
def layout_of(input: Tensor) -> str:
    return "torch.strided"


@constant("torch.strided")
def strided() -> str:
    return "torch.strided"


@constant("torch.contiguous_format", "torch.legacy_contiguous_format")
def contiguous_format() -> str:
    return "torch.contiguous_format"


@constant("torch.preserve_format")
def preserve_format() -> str:
    return "torch.preserve_format"


@constant("torch.channels_last")
def channels_last() -> str:
    return "torch.channels_last"


@constant("torch.channels_last_3d")
def channels_last_3d() -> str:
    return "torch.channels_last_3d"
