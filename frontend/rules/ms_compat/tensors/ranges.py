"""Evenly spaced values, and the windows of signal processing."""

import math
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, ops

from ..core.compiling import compiling
from ..core.facts import is_int, is_tensor, rare
from ..core.kinds import AnyDtype, DeviceLike, DType, Floats
from ..core.registry import rule
from .creation import tracked
from .dtypes import as_dtype
from .promotion import array_in_dtype


def _number(value: Any) -> Any:
    return value.item() if is_tensor(value) else value


def _from_array(values: np.ndarray, dtype: DType) -> Tensor:
    return array_in_dtype(values, ms.float32 if dtype is None else as_dtype(dtype))


@ops.constexpr
def _counted(start: Any, end: Any, step: Any, dtype: DType) -> Tensor:
    """Counts in double precision, as PyTorch does. MindSpore's float32 can give one element fewer."""
    count = math.ceil((end - start) / step)
    if count < 0:
        raise ValueError(f"a step of {step} does not lead from {start} to {end}")
    if dtype is None and is_int(start) and is_int(end) and is_int(step):
        dtype = ms.int64
    return _from_array(start + step * np.arange(count), dtype)


@ops.constexpr
def _check_count(start: Any, end: Any, step: Any) -> None:
    """The compiler rounds a float of many digits to float32, which can add an element to the range or take one."""
    steps = (end - start) / step
    is_rounded = any(each == float(np.float32(each)) != float(str(np.float32(each))) for each in (start, end, step))
    if is_rounded and steps != round(steps) and math.isclose(steps, round(steps), rel_tol=1e-6):
        raise RuntimeError(f"a compiled graph cannot count steps of {step} exactly: scale a range of integers")


def _stepped(start: Any, end: Any, step: Any, dtype: DType) -> Tensor:
    start, end, step = _number(start), _number(end), _number(step)
    if compiling():
        _check_count(start, end, step)
    return _counted(start, end, step, dtype)


@rule("torch.arange")
def arange(
    start: Any = None,
    end: Any = None,
    step: Any = None,
    *,
    dtype: DType = None,
    layout: Any = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
) -> AnyDtype:
    if rare(end is None):
        if rare(is_tensor(start)):
            start = start.item()
        return tracked(ops.arange(start, dtype=as_dtype(dtype)), requires_grad)
    if rare(start is None):
        start = 0
    if rare(is_tensor(start)) or rare(is_tensor(end)):
        return tracked(_stepped(start, end, 1 if step is None else step, dtype), requires_grad)
    if rare(step is None):
        return tracked(ops.arange(start, end, dtype=as_dtype(dtype)), requires_grad)
    if is_int(step) or step in (1.0, -1.0):
        return tracked(ops.arange(start, end, step, dtype=as_dtype(dtype)), requires_grad)
    return tracked(_stepped(start, end, step, dtype), requires_grad)


@rule("torch.range")
def inclusive_range(
    start: Any,
    end: Any,
    step: Any = 1,
    *,
    dtype: DType = None,
    layout: Any = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
) -> Floats:
    start, end, step = _number(start), _number(end), _number(step)
    return tracked(_from_array(start + step * np.arange(int((end - start) / step + 1)), dtype), requires_grad)


def _spaced(start: Any, end: Any, steps: Any) -> np.ndarray:
    return np.linspace(_number(start), _number(end), _number(steps))


@rule("torch.linspace")
def linspace(
    start: Any,
    end: Any,
    steps: int,
    *,
    dtype: DType = None,
    layout: Any = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
) -> Floats:
    is_single = dtype is None or dtype == ms.float32
    if not is_single or rare(is_tensor(start)) or rare(is_tensor(end)) or rare(is_tensor(steps)) or rare(steps == 0):
        return tracked(_from_array(_spaced(start, end, steps), dtype), requires_grad)
    return tracked(ops.linspace(start, end, steps), requires_grad)


@rule("torch.logspace")
def logspace(
    start: Any,
    end: Any,
    steps: int,
    base: float = 10.0,
    *,
    dtype: DType = None,
    layout: Any = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
) -> Floats:
    return tracked(_from_array(base ** _spaced(start, end, steps), dtype), requires_grad)


def _phases(length: int, periodic: bool) -> np.ndarray:
    """Each sample's place in the window, from -1 to 1. A window of one sample has it at the peak."""
    if length == 1:
        return np.zeros(1)
    return np.linspace(-1, 1, length, endpoint=not periodic)


@rule("torch.hann_window")
def hann_window(
    window_length: int,
    periodic: bool = True,
    *,
    dtype: DType = None,
    layout: Any = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
) -> Floats:
    phases = _phases(window_length, periodic)
    values = 0.5 + 0.5 * np.cos(np.pi * phases)
    return tracked(_from_array(values, dtype), requires_grad)


@rule("torch.hamming_window")
def hamming_window(
    window_length: int,
    periodic: bool = True,
    alpha: float = 0.54,
    beta: float = 0.46,
    *,
    dtype: DType = None,
    layout: Any = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
) -> Floats:
    phases = _phases(window_length, periodic)
    values = alpha + beta * np.cos(np.pi * phases) if window_length != 1 else np.ones(1)
    return tracked(_from_array(values, dtype), requires_grad)


@rule("torch.blackman_window")
def blackman_window(
    window_length: int,
    periodic: bool = True,
    *,
    dtype: DType = None,
    layout: Any = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
) -> Floats:
    phases = _phases(window_length, periodic)
    values = 0.42 + 0.5 * np.cos(np.pi * phases) + 0.08 * np.cos(2 * np.pi * phases)
    return tracked(_from_array(values, dtype), requires_grad)


@rule("torch.bartlett_window")
def bartlett_window(
    window_length: int,
    periodic: bool = True,
    *,
    dtype: DType = None,
    layout: Any = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
) -> Floats:
    phases = _phases(window_length, periodic)
    values = 1 - np.abs(phases)
    return tracked(_from_array(values, dtype), requires_grad)


@rule("torch.kaiser_window")
def kaiser_window(
    window_length: int,
    periodic: bool = True,
    beta: float = 12.0,
    *,
    dtype: DType = None,
    layout: Any = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
) -> Floats:
    phases = _phases(window_length, periodic)
    values = np.i0(beta * np.sqrt(1 - phases**2)) / np.i0(beta)
    return tracked(_from_array(values, dtype), requires_grad)
