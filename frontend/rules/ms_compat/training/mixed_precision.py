"""Automatic mixed precision. Converted code computes in its tensors' own dtypes."""

import warnings
from typing import Any

import mindspore as ms
from mindspore import Tensor, ops

from ..core.facts import is_double, is_floating, is_tensor
from ..core.kinds import DType
from ..core.registry import rule
from .compilers import NoEffect, unchanged
from .gradients import grad_of, set_grad


@ops.constexpr(reuse_result=False)
def _warn_ignored() -> None:
    warnings.warn("autocast is ignored: this block keeps its dtypes. See mindspore.amp", stacklevel=4)


@rule("torch.autocast", "torch.amp.autocast", "torch.amp.autocast_mode.autocast")
def autocast(device_type: str, dtype: DType = None, enabled: bool = True, cache_enabled: Any = None) -> NoEffect:
    # For an absent device, and for a dtype that is not a short one, PyTorch turns autocast off too.
    if enabled and device_type == "cpu" and (dtype is None or dtype in (ms.bfloat16, ms.float16)):
        _warn_ignored()
    return NoEffect()


@rule("torch.cuda.amp.autocast", "torch.cuda.amp.autocast_mode.autocast")
def cuda_autocast(enabled: bool = True, dtype: DType = None, cache_enabled: bool = True) -> NoEffect:
    return NoEffect()


@rule("torch.cpu.amp.autocast")
def cpu_autocast(enabled: bool = True, dtype: DType = None, cache_enabled: bool = True) -> NoEffect:
    return autocast("cpu", dtype, enabled)


@rule("torch.is_autocast_enabled", "torch.is_autocast_cpu_enabled")
def is_autocast_enabled(device_type: str = "cuda") -> bool:
    return False


@rule("torch.get_autocast_gpu_dtype")
def get_autocast_gpu_dtype() -> DType:
    return ms.float16


@rule("torch.get_autocast_dtype", "torch.get_autocast_cpu_dtype")
def get_autocast_dtype(device_type: str = "cpu") -> DType:
    return ms.bfloat16 if device_type == "cpu" else ms.float16


@rule("torch.clear_autocast_cache")
def clear_autocast_cache() -> None:
    return None


@rule("torch.amp.autocast_mode._cast")
def autocast_arguments(value: Any, device_type: str, dtype: DType) -> Any:
    """Casts the floating tensors that are on that kind of device, but for float64 ones."""
    if is_tensor(value):
        return value.astype(dtype) if device_type == "cpu" and is_floating(value) and not is_double(value) else value
    if isinstance(value, dict):
        return {key: autocast_arguments(item, device_type, dtype) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return type(value)(autocast_arguments(item, device_type, dtype) for item in value)
    return value


@rule("torch.amp.custom_fwd", "torch.cuda.amp.custom_fwd")
def custom_fwd(fwd: Any = None, *, device_type: str = "cuda", cast_inputs: DType = None) -> Any:
    if fwd is None:
        return unchanged
    return fwd


@rule("torch.amp.custom_bwd", "torch.cuda.amp.custom_bwd")
def custom_bwd(bwd: Any = None, *, device_type: str = "cuda") -> Any:
    if bwd is None:
        return unchanged
    return bwd


@rule("torch.amp.GradScaler", "torch.GradScaler", "torch.amp.grad_scaler.GradScaler")
class GradScaler:
    """Scales for `device="cpu"`. For an absent device it is off, as in PyTorch."""

    def __init__(
        self,
        device: str = "cuda",
        init_scale: float = 65536.0,
        growth_factor: float = 2.0,
        backoff_factor: float = 0.5,
        growth_interval: int = 2000,
        enabled: bool = True,
    ) -> None:
        self._enabled = enabled and device == "cpu"
        self._state = {
            "scale": init_scale,
            "growth_factor": growth_factor,
            "backoff_factor": backoff_factor,
            "growth_interval": growth_interval,
            "_growth_tracker": 0,
        }
        self._finite: dict[int, bool] = {}  # for each optimizer that was unscaled since the last update

    def is_enabled(self) -> bool:
        return self._enabled

    def get_scale(self) -> float:
        return self._state["scale"] if self._enabled else 1.0

    def scale(self, outputs: Tensor) -> Tensor:
        if not self._enabled:
            return outputs
        return outputs * self.get_scale() if is_tensor(outputs) else type(outputs)(map(self.scale, outputs))

    def unscale_(self, optimizer: Any) -> None:
        if not self._enabled:
            return
        if id(optimizer) in self._finite:
            raise RuntimeError("this optimizer's gradients were already unscaled since the last update()")
        finite = True
        for parameter in (parameter for group in optimizer.param_groups for parameter in group["params"]):
            if (gradient := grad_of(parameter)) is not None:
                set_grad(parameter, gradient / self.get_scale())
                finite = finite and bool(ops.isfinite(gradient).all())
        self._finite[id(optimizer)] = finite

    def step(self, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        if id(optimizer) not in self._finite:
            self.unscale_(optimizer)
        return optimizer.step(*args, **kwargs) if self._finite.get(id(optimizer), True) else None

    def update(self, new_scale: float | None = None) -> None:
        state = self._state
        if new_scale is not None:
            state["scale"] = float(new_scale)
        elif not all(self._finite.values()):
            state.update(scale=state["scale"] * state["backoff_factor"], _growth_tracker=0)
        elif self._enabled:
            state["_growth_tracker"] += 1
            if state["_growth_tracker"] == state["growth_interval"]:
                state.update(scale=state["scale"] * state["growth_factor"], _growth_tracker=0)
        self._finite.clear()

    def state_dict(self) -> dict[str, Any]:
        return dict(self._state) if self._enabled else {}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._state.update(state_dict)


@rule("torch.cuda.amp.GradScaler", "torch.cuda.amp.grad_scaler.GradScaler")
class CudaGradScaler(GradScaler):
    def __init__(
        self,
        init_scale: float = 65536.0,
        growth_factor: float = 2.0,
        backoff_factor: float = 0.5,
        growth_interval: int = 2000,
        enabled: bool = True,
    ) -> None:
        super().__init__("cuda", init_scale, growth_factor, backoff_factor, growth_interval, enabled)
