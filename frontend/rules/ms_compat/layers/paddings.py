"""Padding, as a function and as layers."""

from typing import Any

import numpy as np
from mindspore import Tensor, nn, ops

from ..core.facts import is_empty, is_floating, is_list, is_number, is_sequence, rare
from ..core.registry import native, rule
from .layer_base import Layer
from .sizes import PerAxis, has_python_ints, per_axis

_NUMPY_MODES = {"reflect": "reflect", "replicate": "edge", "circular": "wrap"}


@ops.constexpr
def _pad_sources(size: int, before: int, after: int, mode: str) -> Tensor:
    """Which element of an axis goes to each place. `size` stands for the constant."""
    if mode == "reflect" and max(before, after) >= size:
        raise RuntimeError(f"cannot reflect an axis of size {size} by ({before}, {after})")
    added = (max(before, 0), max(after, 0))
    if mode == "constant":
        sources = np.pad(np.arange(size), added, constant_values=size)
    else:
        sources = np.pad(np.arange(size), added, _NUMPY_MODES[mode])  # type: ignore[call-overload]
    return Tensor(sources[max(-before, 0) : len(sources) - max(-after, 0)])


def _pad_axis(input: Tensor, axis: int, before: int, after: int, mode: str, value: Any) -> Tensor:
    size = input.shape[axis]
    if mode == "constant":
        filler = Tensor(np.full(input.shape[:axis] + (1,) + input.shape[axis + 1 :], value)).astype(input.dtype)
        input = ops.cat([input, filler], axis) if size else filler
    return ops.gather(input, _pad_sources(size, before, after, mode), axis)


def _pad_by_gathering(input: Tensor, widths: tuple[int, ...], mode: str, value: Any) -> Tensor:
    for step in range(len(widths) // 2):
        input = _pad_axis(input, input.ndim - 1 - step, widths[2 * step], widths[2 * step + 1], mode, value)
    return input


@rule("torch.nn.functional.pad")
def pad(input: Tensor, pad: Any, mode: str = "constant", value: Any = None) -> Tensor:
    if rare(not has_python_ints(pad)):
        pad = per_axis(pad, len(pad))
    if rare(value is not None and not is_number(value)):
        value = value.item()
    if is_empty(input) or rare(mode != "constant" and (len(pad) > 4 or not is_floating(input))):
        return _pad_by_gathering(input, pad, mode, 0 if value is None else value)
    if rare(mode != "constant" and value is not None):
        return ops.pad(input, pad, mode)
    return ops.pad(input, pad, mode, value)


def _pad_with(input: Tensor, widths: Any, value: Any) -> Tensor:
    return pad(input, widths, "constant", value)


@rule("torch.constant_pad_nd")
def constant_pad_nd(input: Tensor, pad: Any, value: Any = 0) -> Tensor:
    return _pad_with(input, pad, value)


class _PadNd(Layer):
    _rank: int
    _mode: str

    def __init__(self, padding: PerAxis) -> None:
        super().__init__()
        self.padding = tuple(padding) if is_sequence(padding) else per_axis(padding, 2 * self._rank)

    def construct(self, input: Tensor) -> Tensor:
        return pad(input, self.padding, self._mode)


class _ConstantPadNd(_PadNd):
    def __init__(self, padding: PerAxis, value: float) -> None:
        super().__init__(padding)
        self.value = value

    def construct(self, input: Tensor) -> Tensor:
        return pad(input, self.padding, "constant", self.value)


def _widths(padding: PerAxis) -> PerAxis:
    return tuple(padding) if rare(is_list(padding)) else padding


@rule("torch.nn.ConstantPad1d")
class ConstantPad1d(_ConstantPadNd):
    _rank = 1

    @native()
    def native_layer(padding: PerAxis, value: float) -> nn.Cell | None:
        return nn.ConstantPad1d(_widths(padding), value)


@rule("torch.nn.ConstantPad2d")
class ConstantPad2d(_ConstantPadNd):
    _rank = 2

    @native()
    def native_layer(padding: PerAxis, value: float) -> nn.Cell | None:
        return nn.ConstantPad2d(_widths(padding), value)


@rule("torch.nn.ConstantPad3d")
class ConstantPad3d(_ConstantPadNd):
    _rank = 3

    @native()
    def native_layer(padding: PerAxis, value: float) -> nn.Cell | None:
        return nn.ConstantPad3d(_widths(padding), value)


@rule("torch.nn.ZeroPad1d")
class ZeroPad1d(ConstantPad1d):
    def __init__(self, padding: PerAxis) -> None:
        super().__init__(padding, 0.0)

    @native()
    def native_layer(padding: PerAxis) -> nn.Cell | None:
        return nn.ConstantPad1d(_widths(padding), 0.0)


@rule("torch.nn.ZeroPad2d")
class ZeroPad2d(ConstantPad2d):
    def __init__(self, padding: PerAxis) -> None:
        super().__init__(padding, 0.0)

    @native()
    def native_layer(padding: PerAxis) -> nn.Cell | None:
        return nn.ZeroPad2d(_widths(padding))


@rule("torch.nn.ZeroPad3d")
class ZeroPad3d(ConstantPad3d):
    def __init__(self, padding: PerAxis) -> None:
        super().__init__(padding, 0.0)

    @native()
    def native_layer(padding: PerAxis) -> nn.Cell | None:
        return nn.ConstantPad3d(_widths(padding), 0.0)


@rule("torch.nn.ReflectionPad1d")
class ReflectionPad1d(_PadNd):
    _rank = 1
    _mode = "reflect"

    @native()
    def native_layer(padding: PerAxis) -> nn.Cell | None:
        return nn.ReflectionPad1d(_widths(padding))


@rule("torch.nn.ReflectionPad2d")
class ReflectionPad2d(_PadNd):
    _rank = 2
    _mode = "reflect"

    @native()
    def native_layer(padding: PerAxis) -> nn.Cell | None:
        return nn.ReflectionPad2d(_widths(padding))


@rule("torch.nn.ReflectionPad3d")
class ReflectionPad3d(_PadNd):
    _rank = 3
    _mode = "reflect"


@rule("torch.nn.ReplicationPad1d")
class ReplicationPad1d(_PadNd):
    _rank = 1
    _mode = "replicate"

    @native()
    def native_layer(padding: PerAxis) -> nn.Cell | None:
        return nn.ReplicationPad1d(_widths(padding))


@rule("torch.nn.ReplicationPad2d")
class ReplicationPad2d(_PadNd):
    _rank = 2
    _mode = "replicate"

    @native()
    def native_layer(padding: PerAxis) -> nn.Cell | None:
        return nn.ReplicationPad2d(_widths(padding))


@rule("torch.nn.ReplicationPad3d")
class ReplicationPad3d(_PadNd):
    _rank = 3
    _mode = "replicate"


@rule("torch.nn.CircularPad1d")
class CircularPad1d(_PadNd):
    _rank = 1
    _mode = "circular"


@rule("torch.nn.CircularPad2d")
class CircularPad2d(_PadNd):
    _rank = 2
    _mode = "circular"


@rule("torch.nn.CircularPad3d")
class CircularPad3d(_PadNd):
    _rank = 3
    _mode = "circular"
