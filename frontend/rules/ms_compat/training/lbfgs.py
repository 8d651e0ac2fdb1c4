"""L-BFGS. Its vectors are NumPy arrays, since nearly every operation on them ends in a branch."""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from mindspore import Tensor

from ..core.facts import is_tensor
from ..core.registry import rule
from ..core.writes import write
from .grad_mode import enable_grad, no_grad
from .gradients import grad_of
from .optimizer_base import Optimizer

_DECREASE, _CURVATURE = 1e-4, 0.9  # the constants of the Wolfe conditions


class _Point(NamedTuple):
    """A place on the line that is searched."""

    t: float
    loss: float
    gradient: np.ndarray
    slope: float


def _cubic_minimum(a: _Point, b: _Point, low: float, high: float) -> float:
    """Of the cubic through two points with their slopes, within bounds."""
    a, b = (a, b) if a.t <= b.t else (b, a)
    mixed = a.slope + b.slope - 3 * (a.loss - b.loss) / (a.t - b.t)
    if not (square := mixed**2 - a.slope * b.slope) >= 0 or not (scale := b.slope - a.slope + 2 * math.sqrt(square)):
        return (low + high) / 2
    return min(max(b.t - (b.t - a.t) * (b.slope + math.sqrt(square) - mixed) / scale, low), high)


def _wolfe_search(probe: Callable[[float], _Point], start: _Point, t: float, reach: float, tries: int) -> _Point:
    """Finds a point that meets the strong Wolfe conditions: first an interval that holds one, then within that."""

    def is_too_high(point: _Point) -> bool:
        return point.loss > start.loss + _DECREASE * point.t * start.slope

    def is_flat(point: _Point) -> bool:
        return abs(point.slope) <= -_CURVATURE * start.slope

    last, point, used = start, probe(t), 0
    while used < tries:
        if is_too_high(point) or (used > 1 and point.loss >= last.loss):
            break
        if is_flat(point):
            return point
        if point.slope >= 0:
            break
        further = _cubic_minimum(last, point, point.t + 0.01 * (point.t - last.t), point.t * 10)
        last, point, used = point, probe(further), used + 1
    else:
        last = start
    best, other = sorted((last, point), key=lambda each: each.loss)
    was_near_end = False
    for _ in range(used, tries):
        low, high = sorted((best.t, other.t))
        if (high - low) * reach < 1e-9:
            break
        t, margin = _cubic_minimum(best, other, low, high), 0.1 * (high - low)
        is_near_end = min(high - t, t - low) < margin
        if is_near_end and (was_near_end or not low < t < high):
            t, is_near_end = high - margin if abs(t - high) < abs(t - low) else low + margin, False
        was_near_end, point = is_near_end, probe(t)
        if is_too_high(point) or point.loss >= best.loss:
            best, other = sorted((best, point), key=lambda each: each.loss)
        elif is_flat(point):
            return point
        else:
            best, other = point, best if point.slope * (other.t - best.t) >= 0 else other
    return best


def _on_host(value: Any) -> Any:
    """A state that PyTorch saved holds tensors."""
    if isinstance(value, list):
        return [_on_host(item) for item in value]
    return value.asnumpy().copy() if is_tensor(value) else value


def _descent(gradient: np.ndarray, state: dict[str, Any], history_size: int) -> np.ndarray:
    """Enters the last step in the history, and applies the inverse Hessian that this implies."""
    changes, steps, weights = (state.setdefault(name, []) for name in ("old_dirs", "old_stps", "ro"))
    if "d" in state:
        change, step = gradient - state["prev_flat_grad"], state["d"] * float(state["t"])
        if (curvature := float(change @ step)) > 1e-10:
            for history, item in (changes, change), (steps, step), (weights, 1 / curvature):
                history[:] = [*history, item][-history_size:]
            state["H_diag"] = curvature / float(change @ change)
    direction, shares = -gradient, []
    for change, step, weight in reversed(list(zip(changes, steps, weights))):
        shares.append(float(step @ direction * weight))
        direction = direction - shares[-1] * change
    direction = direction * float(state.setdefault("H_diag", 1))
    for change, step, weight in zip(changes, steps, weights):
        direction = direction + (shares.pop() - float(change @ direction * weight)) * step
    return direction


@rule("torch.optim.LBFGS", "torch.optim.lbfgs.LBFGS")
class LBFGS(Optimizer):
    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1,
        max_iter: int = 20,
        max_eval: int | None = None,
        tolerance_grad: float = 1e-7,
        tolerance_change: float = 1e-9,
        history_size: int = 100,
        line_search_fn: str | None = None,
    ) -> None:
        if line_search_fn not in (None, "strong_wolfe"):
            raise ValueError(f"there is no line search named {line_search_fn!r}")
        limits = {"max_iter": max_iter, "max_eval": max_iter * 5 // 4 if max_eval is None else max_eval}
        tolerances = {"tolerance_grad": tolerance_grad, "tolerance_change": tolerance_change}
        options = {"lr": lr, "history_size": history_size, "line_search_fn": line_search_fn}
        super().__init__(params, {**options, **limits, **tolerances})
        if len(self.param_groups) != 1:
            raise ValueError("LBFGS takes one group of parameters")

    def _flat(self, part: Callable[[Tensor], Tensor | None]) -> np.ndarray:
        pairs = [(weight, part(weight)) for weight in self._all_parameters()]
        arrays = [np.zeros_like(weight.asnumpy()) if each is None else each.asnumpy() for weight, each in pairs]
        if any(map(np.iscomplexobj, arrays)):
            raise NotImplementedError("optimizing complex parameters has no conversion to MindSpore")
        return np.concatenate([array.ravel() for array in arrays])

    def _place(self, values: np.ndarray) -> None:
        with no_grad():
            for weight in self._all_parameters():
                write(weight, Tensor(values[: weight.size].reshape(weight.shape).copy()))
                values = values[weight.size :]

    def step(self, closure: Any = None) -> Tensor | None:
        options, state = self.param_groups[0], self.state[self._all_parameters()[0]]
        state.update({"func_evals": 0, "n_iter": 0, **{key: _on_host(value) for key, value in state.items()}})
        results: list[Any] = []

        def evaluate() -> tuple[float, np.ndarray]:
            with enable_grad():
                result = closure()
            results.append(None if results else result)
            state["func_evals"] += 1
            return float(result), self._flat(grad_of)

        def probe(t: float) -> _Point:
            self._place(origin + t * direction)
            loss, gradient = evaluate()
            return _Point(t, loss, gradient, float(gradient @ direction))

        loss, gradient = evaluate()
        for left in reversed(range(options["max_iter"])):
            if np.abs(gradient).max() <= options["tolerance_grad"]:
                break
            state["n_iter"] += 1
            direction = _descent(gradient, state, options["history_size"])
            t = float(options["lr"]) * (min(1, 1 / float(np.abs(gradient).sum())) if state["n_iter"] == 1 else 1)
            state.update(d=direction, t=t, prev_flat_grad=gradient, prev_loss=loss)
            here, reach = _Point(0, loss, gradient, float(gradient @ direction)), float(np.abs(direction).max())
            if here.slope > -options["tolerance_change"]:
                break
            origin = self._flat(lambda weight: weight)
            if options["line_search_fn"]:
                t, loss, gradient, _ = _wolfe_search(probe, here, t, reach, options["max_eval"] - len(results))
                state["t"] = t
            self._place(origin + t * direction)
            if left and not options["line_search_fn"]:
                loss, gradient = evaluate()
            change = options["tolerance_change"]
            if len(results) >= options["max_eval"] or reach * abs(t) <= change or abs(loss - here.loss) < change:
                break
        return results[0]
