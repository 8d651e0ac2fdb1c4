"""What scripts set at their start, and the profilers that they can switch on. None of it changes a result."""

import enum
import functools
import multiprocessing
import os
import warnings
from typing import Any, NoReturn

import mindspore as ms

from ..core.registry import rule

_settings: dict[str, Any] = {"threads": os.cpu_count() or 1, "precision": "highest", "deterministic": False}


@rule("torch.set_num_threads")
def set_num_threads(num: int, /) -> None:
    """MindSpore fixes its threads at the first operator, so the number is only remembered."""
    _settings["threads"] = num


@rule("torch.get_num_threads")
def get_num_threads() -> int:
    return _settings["threads"]


@rule("torch.set_num_interop_threads", "torch.multiprocessing.set_sharing_strategy")
def ignore_tuning(value: Any, /) -> None:
    return None


@rule("torch.set_printoptions")
def set_printoptions(
    precision: int | None = None,
    threshold: float | None = None,
    edgeitems: int | None = None,
    linewidth: int | None = None,
    profile: str | None = None,
    sci_mode: bool | None = None,
) -> None:
    """MindSpore prints tensors in its own way."""
    return None


@rule("torch.set_float32_matmul_precision")
def set_float32_matmul_precision(precision: str) -> None:
    """This allows a lower precision, and does not demand it."""
    _settings["precision"] = precision


@rule("torch.get_float32_matmul_precision")
def get_float32_matmul_precision() -> str:
    return _settings["precision"]


@rule("torch.use_deterministic_algorithms")
def use_deterministic_algorithms(mode: bool, *, warn_only: bool = False) -> None:
    if mode:
        _make_deterministic()
    _settings["deterministic"] = bool(mode)


@functools.cache
def _make_deterministic() -> None:
    """MindSpore takes this setting once, so it stays on."""
    ms.set_deterministic(True)


@rule("torch.are_deterministic_algorithms_enabled")
def are_deterministic_algorithms_enabled() -> bool:
    return _settings["deterministic"]


@rule("torch.multiprocessing.set_start_method")
def set_start_method(method: str | None, force: bool = False) -> None:
    multiprocessing.set_start_method(method, force)


@rule("torch.multiprocessing.get_start_method")
def get_start_method(allow_none: bool = False) -> str | None:
    return multiprocessing.get_start_method(allow_none)


@rule("torch.multiprocessing.cpu_count")
def cpu_count() -> int:
    return multiprocessing.cpu_count()


@rule("torch.cuda.get_rng_state_all")
def get_rng_state_all() -> list[Any]:
    return []


@rule("torch.cuda.set_rng_state_all")
def set_rng_state_all(new_states: Any) -> None:
    if len(new_states):
        raise ValueError("these random states were saved on CUDA devices, and MindSpore cannot continue from them")


@rule("torch.cuda.OutOfMemoryError", "torch.OutOfMemoryError")
class OutOfMemoryError(RuntimeError):
    """For `except` clauses. MindSpore raises a plain RuntimeError."""


@rule("torch.profiler.ProfilerActivity")
class ProfilerActivity(enum.Enum):
    CPU = enum.auto()
    CUDA = enum.auto()
    XPU = enum.auto()


@rule("torch.profiler.schedule", "torch.profiler.tensorboard_trace_handler")
def profiler_option(*args: Any, **kwargs: Any) -> None:
    """Only a profiler would read it."""
    return None


@rule("torch.profiler.profile", "torch.autograd.profiler.profile", "torch.autograd.profiler.emit_nvtx")
class Unprofiled:
    """Lets the profiled code run, and has no results."""

    def __init__(self, enabled: bool = True, **options: Any) -> None:
        self._enabled = enabled

    def start(self) -> None:
        if self._enabled:
            warnings.warn("nothing is profiled: use mindspore.profiler", stacklevel=2)

    def step(self) -> None:
        return None

    stop = step

    def __enter__(self) -> Any:
        self.start()
        return self if self._enabled else None

    def __exit__(self, *exception: object) -> None:
        return None

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError("PyTorch's profiler is not converted, so it has no results: use mindspore.profiler")

    key_averages = total_average = events = table = export_chrome_trace = export_stacks = _refuse
