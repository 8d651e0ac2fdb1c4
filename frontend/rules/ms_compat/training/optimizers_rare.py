"""The less usual optimizers that move each element by its own gradient."""

import math
from collections.abc import Iterable
from typing import Any

from mindspore import Tensor, mint, ops

from ..core.registry import rule
from .optimizers import ElementwiseOptimizer, advance_average, count_step, state_or_zeros

_Options = dict[str, Any]


def _moments(gradient: Tensor, state: _Options, options: _Options) -> tuple[Tensor, Tensor]:
    beta1, beta2 = map(float, options["betas"])
    mean = advance_average(state, "exp_avg", gradient, beta1)
    return mean, advance_average(state, "exp_avg_sq", gradient * gradient, beta2)


@rule("torch.optim.RAdam", "torch.optim.radam.RAdam")
class RAdam(ElementwiseOptimizer):
    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        decoupled_weight_decay: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        capturable: bool = False,
    ) -> None:
        options = {"betas": betas, "eps": eps, "decoupled_weight_decay": decoupled_weight_decay}
        super().__init__(params, lr=lr, weight_decay=weight_decay, maximize=maximize, **options)

    def _direction(self, gradient: Tensor, state: _Options, options: _Options) -> tuple[Tensor, float]:
        step, (beta1, beta2) = count_step(state), map(float, options["betas"])
        mean, square = _moments(gradient, state, options)
        rate, correction = options["lr"] / (1 - beta1**step), 1 - beta2**step
        limit = 2 / (1 - beta2) - 1
        length = limit - 2 * step * beta2**step / correction
        if length <= 5:  # too few steps to trust the variance
            return mean, rate
        rectifier = (length - 4) * (length - 2) * limit / ((limit - 4) * (limit - 2) * length)
        return mean / (square.sqrt() + options["eps"]), rate * math.sqrt(rectifier * correction)


@rule("torch.optim.NAdam", "torch.optim.nadam.NAdam")
class NAdam(ElementwiseOptimizer):
    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 2e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum_decay: float = 4e-3,
        decoupled_weight_decay: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        capturable: bool = False,
    ) -> None:
        options = {"eps": eps, "momentum_decay": momentum_decay, "decoupled_weight_decay": decoupled_weight_decay}
        super().__init__(params, lr=lr, betas=betas, weight_decay=weight_decay, maximize=maximize, **options)

    def _direction(self, gradient: Tensor, state: _Options, options: _Options) -> tuple[Tensor, float]:
        step, (beta1, beta2) = count_step(state), map(float, options["betas"])
        mean, square = _moments(gradient, state, options)
        now, later = (beta1 * (1 - 0.96 ** (at * options["momentum_decay"]) / 2) for at in (step, step + 1))
        product = state["mu_product"] = float(state.get("mu_product", 1)) * now
        ahead = mint.add(gradient * ((1 - now) / (1 - product)), mean, alpha=later / (1 - product * later))
        return ahead / ((square / (1 - beta2**step)).sqrt() + options["eps"]), options["lr"]


@rule("torch.optim.ASGD", "torch.optim.asgd.ASGD")
class ASGD(ElementwiseOptimizer):
    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-2,
        lambd: float = 1e-4,
        alpha: float = 0.75,
        t0: float = 1e6,
        weight_decay: float = 0,
        foreach: bool | None = None,
        maximize: bool = False,
        capturable: bool = False,
    ) -> None:
        super().__init__(params, lr=lr, lambd=lambd, alpha=alpha, t0=t0, weight_decay=weight_decay, maximize=maximize)

    def _moved(self, parameter: Tensor, gradient: Tensor, options: _Options) -> Tensor:
        state, rate, lambd = self.state[parameter], options["lr"], options["lambd"]
        step, eta, share = count_step(state), float(state.get("eta", rate)), float(state.get("mu", 1))
        gradient = mint.add(gradient, parameter, alpha=float(options["weight_decay"]))
        value = mint.add(parameter * (1 - lambd * eta), gradient, alpha=-eta)
        advance_average(state, "ax", value, 1 - share)
        state["eta"] = rate / (1 + lambd * rate * step) ** options["alpha"]
        state["mu"] = 1 / max(1, step - options["t0"])
        return value


@rule("torch.optim.Rprop", "torch.optim.rprop.Rprop")
class Rprop(ElementwiseOptimizer):
    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-2,
        etas: tuple[float, float] = (0.5, 1.2),
        step_sizes: tuple[float, float] = (1e-6, 50),
        *,
        capturable: bool = False,
        foreach: bool | None = None,
        maximize: bool = False,
    ) -> None:
        if not 0 < etas[0] < 1 < etas[1]:
            raise ValueError(f"etas cannot be {etas}")
        super().__init__(params, lr=lr, etas=etas, step_sizes=step_sizes, maximize=maximize)

    def _moved(self, parameter: Tensor, gradient: Tensor, options: _Options) -> Tensor:
        state, (shrink, grow) = self.state[parameter], options["etas"]
        count_step(state)
        agreement = gradient * state_or_zeros(state, "prev", gradient)
        size = state["step_size"] if "step_size" in state else ops.ones_like(gradient) * options["lr"]
        size = ops.where(agreement > 0, size * grow, ops.where(agreement < 0, size * shrink, size))
        state["step_size"] = mint.clamp(size, *map(float, options["step_sizes"]))
        state["prev"] = ops.where(agreement < 0, ops.zeros_like(gradient), gradient)
        return parameter - state["prev"].sign() * state["step_size"]
