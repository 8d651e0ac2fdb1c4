"""Schedulers that cycle the rate against the momentum, or that watch a metric."""

import math
from collections.abc import Callable, Iterable
from typing import Any

from ..core.registry import rule
from .optimizer_base import Optimizer
from .schedulers import LRScheduler, cosine_between, per_group


def _set_momenta(optimizer: Optimizer, momenta: Iterable[float]) -> None:
    for group, momentum in zip(optimizer.param_groups, momenta):
        if "betas" in group:
            group["betas"] = (momentum, *group["betas"][1:])
        elif "momentum" in group:
            group["momentum"] = momentum
        else:
            raise ValueError("cycle_momentum needs an optimizer with a momentum or betas")


def _set_option(optimizer: Optimizer, name: str, values: Any) -> None:
    for group, value in zip(optimizer.param_groups, per_group(optimizer, values)):
        group[name] = value


def _check_choice(name: str, value: str, *choices: str) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {choices}, not {value!r}")


@rule("torch.optim.lr_scheduler.OneCycleLR")
class OneCycleLR(LRScheduler):
    def __init__(
        self,
        optimizer: Optimizer,
        max_lr: Any,
        total_steps: int | None = None,
        epochs: int | None = None,
        steps_per_epoch: int | None = None,
        pct_start: float = 0.3,
        anneal_strategy: str = "cos",
        cycle_momentum: bool = True,
        base_momentum: Any = 0.85,
        max_momentum: Any = 0.95,
        div_factor: float = 25.0,
        final_div_factor: float = 1e4,
        three_phase: bool = False,
        last_epoch: int = -1,
    ) -> None:
        _check_choice("anneal_strategy", anneal_strategy, "cos", "linear")
        self.total_steps = total_steps or (epochs or 0) * (steps_per_epoch or 0)
        if self.total_steps <= 0:
            raise ValueError("OneCycleLR needs total_steps, or epochs and steps_per_epoch")
        self._anneal_func_type, self.cycle_momentum = anneal_strategy, cycle_momentum
        rise, last = pct_start * self.total_steps - 1, self.total_steps - 1
        # Each row names the group's options that a phase runs between.
        rows: list[tuple[float, str, str, str, str]] = [(rise, "initial_lr", "max_lr", "max_momentum", "base_momentum")]
        if three_phase:
            rows.append((2 * rise, "max_lr", "initial_lr", "base_momentum", "max_momentum"))
            rows.append((last, "initial_lr", "min_lr", "max_momentum", "max_momentum"))
        else:
            rows.append((last, "max_lr", "min_lr", "base_momentum", "max_momentum"))
        keys = ("end_step", "start_lr", "end_lr", "start_momentum", "end_momentum")
        self._schedule_phases: list[dict[str, Any]] = [dict(zip(keys, row)) for row in rows]
        if last_epoch == -1:
            for group, peak in zip(optimizer.param_groups, per_group(optimizer, max_lr)):
                group.update(initial_lr=peak / div_factor, max_lr=peak, min_lr=peak / div_factor / final_div_factor)
            if cycle_momentum:
                _set_option(optimizer, "max_momentum", max_momentum)
                _set_option(optimizer, "base_momentum", base_momentum)
        super().__init__(optimizer, last_epoch)

    def _values(self, quantity: str) -> list[float]:
        start = 0.0
        for phase in self._schedule_phases:
            if self.last_epoch <= phase["end_step"] or phase is self._schedule_phases[-1]:
                break
            start = phase["end_step"]
        done = (self.last_epoch - start) / (phase["end_step"] - start)
        ends = [(g[phase[f"start_{quantity}"]], g[phase[f"end_{quantity}"]]) for g in self.optimizer.param_groups]
        is_cosine = self._anneal_func_type == "cos"
        return [cosine_between(a, b, done) if is_cosine else a + (b - a) * done for a, b in ends]

    def get_lr(self) -> list[float]:
        if self.last_epoch > self.total_steps:
            raise ValueError(f"this is step {self.last_epoch} of a cycle of {self.total_steps}")
        if self.cycle_momentum:
            _set_momenta(self.optimizer, self._values("momentum"))
        return self._values("lr")


@rule("torch.optim.lr_scheduler.CyclicLR")
class CyclicLR(LRScheduler):
    def __init__(
        self,
        optimizer: Optimizer,
        base_lr: Any,
        max_lr: Any,
        step_size_up: int = 2000,
        step_size_down: int | None = None,
        mode: str = "triangular",
        gamma: float = 1.0,
        scale_fn: Callable[[float], float] | None = None,
        scale_mode: str = "cycle",
        cycle_momentum: bool = True,
        base_momentum: Any = 0.8,
        max_momentum: Any = 0.9,
        last_epoch: int = -1,
    ) -> None:
        if scale_fn is None:
            _check_choice("mode", mode, "triangular", "triangular2", "exp_range")
        if last_epoch == -1:
            _set_option(optimizer, "lr", base_lr)
        self.max_lrs = per_group(optimizer, max_lr)
        self.total_size = step_size_up + (step_size_up if step_size_down is None else step_size_down)
        self.step_ratio = step_size_up / self.total_size
        self.mode, self.gamma, self.scale_mode, self._scale_fn_custom = mode, gamma, scale_mode, scale_fn
        self.cycle_momentum = cycle_momentum
        self.base_momentums, self.max_momentums = (per_group(optimizer, m) for m in (base_momentum, max_momentum))
        super().__init__(optimizer, last_epoch)
        self.base_lrs = per_group(optimizer, base_lr)

    def _amplitude(self, cycle: int) -> float:
        if self._scale_fn_custom is not None:
            return self._scale_fn_custom(cycle if self.scale_mode == "cycle" else self.last_epoch)
        if self.mode == "exp_range":
            return self.gamma**self.last_epoch
        return 0.5 ** (cycle - 1) if self.mode == "triangular2" else 1.0

    def get_lr(self) -> list[float]:
        done, cycles = math.modf(self.last_epoch / self.total_size)
        height = done / self.step_ratio if done <= self.step_ratio else (1 - done) / (1 - self.step_ratio)
        height *= self._amplitude(int(cycles) + 1)
        if self.cycle_momentum:
            limits = zip(self.base_momentums, self.max_momentums)
            _set_momenta(self.optimizer, (high - (high - low) * height for low, high in limits))
        return [low + (high - low) * height for low, high in zip(self.base_lrs, self.max_lrs)]

    def state_dict(self) -> dict[str, Any]:
        return {**super().state_dict(), "_scale_fn_custom": None}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict({**state_dict, "_scale_fn_custom": self._scale_fn_custom})


@rule("torch.optim.lr_scheduler.ReduceLROnPlateau")
class ReduceLROnPlateau(LRScheduler):
    def __init__(
        self,
        optimizer: Optimizer,
        mode: str = "min",
        factor: float = 0.1,
        patience: int = 10,
        threshold: float = 1e-4,
        threshold_mode: str = "rel",
        cooldown: int = 0,
        min_lr: Any = 0,
        eps: float = 1e-8,
    ) -> None:
        _check_choice("mode", mode, "min", "max")
        _check_choice("threshold_mode", threshold_mode, "rel", "abs")
        if factor >= 1:
            raise ValueError("factor must be below 1")
        self.optimizer, self.mode, self.factor, self.patience = optimizer, mode, factor, patience
        self.threshold, self.threshold_mode, self.cooldown, self.eps = threshold, threshold_mode, cooldown, eps
        self.min_lrs = per_group(optimizer, min_lr)
        self.best = math.inf if mode == "min" else -math.inf
        self.last_epoch = self.num_bad_epochs = self.cooldown_counter = 0
        self._last_lr = self._rates()

    def _improves(self, metric: float) -> bool:
        sign = -1 if self.mode == "min" else 1
        margin = sign * self.threshold
        bar = self.best * (1 + margin) if self.threshold_mode == "rel" else self.best + margin
        return sign * metric > sign * bar

    def step(self, metrics: Any, epoch: Any = None) -> None:  # type: ignore[override]
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        if self._improves(float(metrics)):
            self.best, self.num_bad_epochs = float(metrics), 0
        else:
            self.num_bad_epochs += 1
        if self.cooldown_counter > 0:
            self.cooldown_counter, self.num_bad_epochs = self.cooldown_counter - 1, 0
        rates = self._rates()
        if self.num_bad_epochs > self.patience:
            lower = [max(rate * self.factor, floor) for rate, floor in zip(rates, self.min_lrs, strict=True)]
            rates = [new if old - new > self.eps else old for old, new in zip(rates, lower)]
            self.cooldown_counter, self.num_bad_epochs = self.cooldown, 0
        self._set_rates(rates)
