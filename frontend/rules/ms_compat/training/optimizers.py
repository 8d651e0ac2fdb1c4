"""The usual optimizers, with PyTorch's options and names of state.

They are written out because several of MindSpore's own, Adam among them, take slightly different steps.
"""

import functools
import math
from collections.abc import Callable, Iterable
from typing import Any

import mindspore as ms
from mindspore import Tensor, mint, ops

from ..core.facts import is_complex, is_parameter
from ..core.registry import rule
from ..core.writes import copy_of, has_links, write
from .grad_mode import enable_grad, no_grad
from .gradients import grad_of, in_batches
from .optimizer_base import Optimizer

_Options = dict[str, Any]
_NOT_NEGATIVE = ("lr", "eps", "momentum", "weight_decay", "alpha", "rho", "lr_decay", "initial_accumulator_value")


class ElementwiseOptimizer(Optimizer):
    """An optimizer that moves each parameter by a function of its own gradient and state."""

    def __init__(self, params: Iterable[Any], **defaults: Any) -> None:
        for name in _NOT_NEGATIVE:
            if not defaults.get(name, 0) >= 0:
                raise ValueError(f"{name} cannot be {defaults[name]}")
        if not all(0 <= beta < 1 for beta in defaults.get("betas", ())):
            raise ValueError(f"betas cannot be {defaults['betas']}")
        super().__init__(params, defaults)

    def step(self, closure: Callable[[], Tensor] | None = None) -> Tensor | None:
        with enable_grad():
            loss = closure() if closure else None
        with no_grad():
            for group in self.param_groups:
                options = {**group, "lr": float(group["lr"])}
                for parameters in in_batches([each for each in group["params"] if grad_of(each) is not None]):
                    self._move(parameters, options)
        return loss

    def _move(self, parameters: list[Tensor], options: _Options) -> None:
        if len(set(map(id, parameters))) < len(parameters):
            # PyTorch moves a parameter as often as it is listed.
            for parameter in parameters:
                self._move([parameter], options)
            return
        fused = [self._has_kernel(options) and _suits_kernels(parameter) for parameter in parameters]
        values = [
            copy_of(parameter) if is_fused else self._moved(parameter, _gradient(parameter, options), options)
            for parameter, is_fused in zip(parameters, fused)
        ]
        for parameter, value in zip(parameters, values):
            if has_links(parameter):
                write(parameter, value)
            else:
                # MindSpore can lose a kernel's write to a parameter made from a view, so the storage is exchanged.
                parameter.data = value
        for parameter, value, is_fused in zip(parameters, values, fused):
            if is_fused:
                self._run_kernel(parameter, _gradient(parameter, options), self.state[parameter], options)
            elif is_parameter(parameter) and not has_links(parameter):
                # This changes no value, but makes a later backward pass through the old one raise.
                parameter.copy_(value)

    def _moved(self, parameter: Tensor, gradient: Tensor, options: _Options) -> Tensor:
        if is_complex(parameter):
            raise NotImplementedError("optimizing complex parameters has no conversion to MindSpore")
        value = parameter
        if decay := options["weight_decay"]:
            if options.get("decoupled_weight_decay"):
                value = parameter * (1 - options["lr"] * decay)
            else:
                gradient = mint.add(gradient, parameter, alpha=float(decay))
        direction, rate = self._direction(gradient, self.state[parameter], options)
        return mint.add(value, direction, alpha=-rate)

    def _has_kernel(self, options: _Options) -> bool:
        """Whether one of MindSpore's kernels takes the whole step."""
        return False

    def _run_kernel(self, parameter: Tensor, gradient: Tensor, state: _Options, options: _Options) -> None:
        raise NotImplementedError

    def _direction(self, gradient: Tensor, state: _Options, options: _Options) -> tuple[Tensor, float]:
        """Advances the state. The parameter goes down by the product of the two results."""
        raise NotImplementedError


def _gradient(parameter: Tensor, options: _Options) -> Tensor:
    gradient: Any = grad_of(parameter)
    return -gradient if options["maximize"] else gradient


def _suits_kernels(parameter: Tensor) -> bool:
    return is_parameter(parameter) and parameter.dtype == ms.float32 and not has_links(parameter)


def count_step(state: _Options) -> int:
    state["step"] = int(state.get("step", 0)) + 1
    return state["step"]


def state_or_zeros(state: _Options, name: str, like: Tensor) -> Tensor:
    return state[name] if name in state else ops.zeros_like(like)


def advance_average(state: _Options, name: str, value: Tensor, keep: float) -> Tensor:
    state[name] = mint.add(state_or_zeros(state, name, value) * keep, value, alpha=1.0 - keep)
    return state[name]


@rule("torch.optim.SGD", "torch.optim.sgd.SGD")
class SGD(ElementwiseOptimizer):
    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-3,
        momentum: float = 0,
        dampening: float = 0,
        weight_decay: float = 0,
        nesterov: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        fused: bool | None = None,
    ) -> None:
        if nesterov and (momentum <= 0 or dampening):
            raise ValueError("nesterov needs a momentum, and no dampening")
        options = {"momentum": momentum, "dampening": dampening, "nesterov": nesterov}
        super().__init__(params, lr=lr, weight_decay=weight_decay, maximize=maximize, **options)

    def _direction(self, gradient: Tensor, state: _Options, options: _Options) -> tuple[Tensor, float]:
        if not (momentum := float(options["momentum"])):
            return gradient, options["lr"]
        if state.get("momentum_buffer") is None:
            velocity = copy_of(gradient)
        else:
            velocity = mint.add(state["momentum_buffer"] * momentum, gradient, alpha=1.0 - options["dampening"])
        state["momentum_buffer"] = velocity
        return mint.add(gradient, velocity, alpha=momentum) if options["nesterov"] else velocity, options["lr"]

    def _has_kernel(self, options: _Options) -> bool:
        # With dampening, the first step would need a flag of its own for each parameter.
        return bool(options["momentum"]) and not options["dampening"]

    def _run_kernel(self, parameter: Tensor, gradient: Tensor, state: _Options, options: _Options) -> None:
        if state.get("momentum_buffer") is None:
            state["momentum_buffer"] = ops.zeros_like(parameter)
        kernel = _momentum_kernel(float(options["weight_decay"]), bool(options["nesterov"]))
        rate, momentum = _scalar(options["lr"]), _scalar(float(options["momentum"]))
        kernel(parameter, gradient, rate, state["momentum_buffer"], momentum, _not_first(parameter.shape))


@functools.lru_cache(maxsize=256)
def _not_first(shape: tuple[int, ...]) -> Tensor:
    """The kernel reads a flag for each element that says whether this is the first step. It never writes a zero."""
    return ops.zeros(shape, ms.float32)


@functools.lru_cache(maxsize=16)
def _momentum_kernel(decay: float, nesterov: bool) -> Any:
    return ops.SGD(0.0, decay, nesterov)


@functools.lru_cache(maxsize=16)
def _scalar(value: float) -> Tensor:
    return Tensor(value, ms.float32)


@functools.cache
def _adam_kernel() -> Any:
    return ops.AdamWeightDecay()


def _adam_scalars(step: int, options: _Options) -> tuple[float, float, float, float]:
    """The betas, then the rate and epsilon with both bias corrections folded in."""
    beta1, beta2 = map(float, options["betas"])
    correction = math.sqrt(1 - beta2**step)
    return beta1, beta2, options["lr"] * correction / (1 - beta1**step), options["eps"] * correction


@rule("torch.optim.Adam", "torch.optim.adam.Adam")
class Adam(ElementwiseOptimizer):
    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        amsgrad: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        capturable: bool = False,
        fused: bool | None = None,
        decoupled_weight_decay: bool = False,
    ) -> None:
        options = {"betas": betas, "eps": eps, "amsgrad": amsgrad, "decoupled_weight_decay": decoupled_weight_decay}
        super().__init__(params, lr=lr, weight_decay=weight_decay, maximize=maximize, **options)

    def _direction(self, gradient: Tensor, state: _Options, options: _Options) -> tuple[Tensor, float]:
        beta1, beta2, rate, eps = _adam_scalars(count_step(state), options)
        mean = advance_average(state, "exp_avg", gradient, beta1)
        square = advance_average(state, "exp_avg_sq", gradient * gradient, beta2)
        if options["amsgrad"]:
            square = state["max_exp_avg_sq"] = mint.maximum(state_or_zeros(state, "max_exp_avg_sq", square), square)
        return mean / (square.sqrt() + eps), rate

    def _has_kernel(self, options: _Options) -> bool:
        return not options["amsgrad"]

    def _run_kernel(self, parameter: Tensor, gradient: Tensor, state: _Options, options: _Options) -> None:
        decay = float(options["weight_decay"])
        beta1, beta2, rate, eps = _adam_scalars(count_step(state), options)
        if decay and not options["decoupled_weight_decay"]:
            gradient, decay = mint.add(gradient, parameter, alpha=decay), 0.0
        for name in ("exp_avg", "exp_avg_sq"):
            state[name] = state_or_zeros(state, name, parameter)
        # The kernel multiplies the decay by the corrected rate.
        decay *= options["lr"] / rate if rate else 0.0
        _adam_kernel()(parameter, state["exp_avg"], state["exp_avg_sq"], rate, beta1, beta2, eps, decay, gradient)


@rule("torch.optim.AdamW", "torch.optim.adamw.AdamW")
class AdamW(Adam):
    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        capturable: bool = False,
        fused: bool | None = None,
    ) -> None:
        super().__init__(params, lr, betas, eps, weight_decay, amsgrad, maximize=maximize, decoupled_weight_decay=True)


@rule("torch.optim.Adamax", "torch.optim.adamax.Adamax")
class Adamax(ElementwiseOptimizer):
    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 2e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        foreach: bool | None = None,
        *,
        maximize: bool = False,
        capturable: bool = False,
    ) -> None:
        super().__init__(params, lr=lr, betas=betas, eps=eps, weight_decay=weight_decay, maximize=maximize)

    def _direction(self, gradient: Tensor, state: _Options, options: _Options) -> tuple[Tensor, float]:
        step, (beta1, beta2) = count_step(state), map(float, options["betas"])
        mean = advance_average(state, "exp_avg", gradient, beta1)
        state["exp_inf"] = mint.maximum(
            state_or_zeros(state, "exp_inf", gradient) * beta2, gradient.abs() + options["eps"]
        )
        return mean / state["exp_inf"], options["lr"] / (1 - beta1**step)


@rule("torch.optim.RMSprop", "torch.optim.rmsprop.RMSprop")
class RMSprop(ElementwiseOptimizer):
    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-2,
        alpha: float = 0.99,
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum: float = 0,
        centered: bool = False,
        capturable: bool = False,
        foreach: bool | None = None,
        maximize: bool = False,
    ) -> None:
        options = {"alpha": alpha, "eps": eps, "momentum": momentum, "centered": centered}
        super().__init__(params, lr=lr, weight_decay=weight_decay, maximize=maximize, **options)

    def _direction(self, gradient: Tensor, state: _Options, options: _Options) -> tuple[Tensor, float]:
        count_step(state)
        square = advance_average(state, "square_avg", gradient * gradient, options["alpha"])
        if options["centered"]:
            square = square - advance_average(state, "grad_avg", gradient, options["alpha"]).square()
        direction = gradient / (square.sqrt() + options["eps"])
        if options["momentum"]:
            direction = state_or_zeros(state, "momentum_buffer", gradient) * options["momentum"] + direction
            state["momentum_buffer"] = direction
        return direction, options["lr"]


@rule("torch.optim.Adadelta", "torch.optim.adadelta.Adadelta")
class Adadelta(ElementwiseOptimizer):
    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1.0,
        rho: float = 0.9,
        eps: float = 1e-6,
        weight_decay: float = 0,
        foreach: bool | None = None,
        *,
        capturable: bool = False,
        maximize: bool = False,
    ) -> None:
        super().__init__(params, lr=lr, rho=rho, eps=eps, weight_decay=weight_decay, maximize=maximize)

    def _direction(self, gradient: Tensor, state: _Options, options: _Options) -> tuple[Tensor, float]:
        count_step(state)
        square = advance_average(state, "square_avg", gradient * gradient, options["rho"])
        delta = (
            (state_or_zeros(state, "acc_delta", gradient) + options["eps"]) / (square + options["eps"])
        ).sqrt() * gradient
        advance_average(state, "acc_delta", delta * delta, options["rho"])
        return delta, options["lr"]


@rule("torch.optim.Adagrad", "torch.optim.adagrad.Adagrad")
class Adagrad(ElementwiseOptimizer):
    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-2,
        lr_decay: float = 0,
        weight_decay: float = 0,
        initial_accumulator_value: float = 0,
        eps: float = 1e-10,
        foreach: bool | None = None,
        *,
        maximize: bool = False,
        fused: bool | None = None,
    ) -> None:
        options = {"lr_decay": lr_decay, "eps": eps, "initial_accumulator_value": initial_accumulator_value}
        super().__init__(params, lr=lr, weight_decay=weight_decay, maximize=maximize, **options)

    def _direction(self, gradient: Tensor, state: _Options, options: _Options) -> tuple[Tensor, float]:
        rate = options["lr"] / (1 + (count_step(state) - 1) * options["lr_decay"])
        state["sum"] = gradient * gradient + state.get("sum", self.defaults["initial_accumulator_value"])
        return gradient / (state["sum"].sqrt() + options["eps"]), rate
