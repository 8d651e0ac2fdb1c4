"""`torch.optim.swa_utils`: a model whose weights are an average over training."""

import copy
import math
from collections.abc import Callable, Iterable
from typing import Any

import mindspore as ms
from mindspore import Tensor, nn, ops

from ..core.facts import is_floating, is_sequence
from ..core.kinds import DeviceLike
from ..core.registry import rule
from ..core.writes import write
from ..layers.batch_norms import BatchNormNd
from ..modules.members import buffers, modules, parameters
from ..modules.module import Module
from .grad_mode import no_grad
from .optimizer_base import Optimizer
from .schedulers import LRScheduler, per_group


def _towards(average: Tensor, value: Tensor, share: float) -> Tensor:
    if is_floating(average):
        return average + (value - average) * share
    return (average.float() * (1 - share) + value.float() * share).astype(average.dtype)


@rule("torch.optim.swa_utils.get_ema_avg_fn")
def get_ema_avg_fn(decay: float = 0.999) -> Callable[..., Any]:
    if not 0 <= decay <= 1:
        raise ValueError(f"decay cannot be {decay}")
    return lambda average, value, count: _towards(average, value, 1 - decay)


def _swa_step(average: Tensor, value: Tensor, count: Any) -> Tensor:
    if is_floating(average):
        return _towards(average, value, 1 / (int(count) + 1))
    return average + ops.div(value - average, int(count) + 1, rounding_mode="trunc")


@rule("torch.optim.swa_utils.get_swa_avg_fn")
def get_swa_avg_fn() -> Callable[..., Any]:
    return _swa_step


def _for_each(step: Callable[..., Tensor]) -> Callable[..., None]:
    def advance(averages: list[Tensor], values: list[Tensor], count: Any) -> None:
        with no_grad():
            for average, value in zip(averages, values, strict=True):
                write(average, step(average, value, count))

    return advance


@rule("torch.optim.swa_utils.get_ema_multi_avg_fn")
def get_ema_multi_avg_fn(decay: float = 0.999) -> Callable[..., Any]:
    return _for_each(get_ema_avg_fn(decay))


@rule("torch.optim.swa_utils.get_swa_multi_avg_fn")
def get_swa_multi_avg_fn() -> Callable[..., Any]:
    return _for_each(_swa_step)


_copy_each = _for_each(lambda average, value, count: value)


@rule("torch.optim.swa_utils.AveragedModel")
class AveragedModel(Module):
    def __init__(
        self,
        model: nn.Cell,
        device: DeviceLike = None,
        avg_fn: Callable[..., Tensor] | None = None,
        multi_avg_fn: Callable[..., None] | None = None,
        use_buffers: bool = False,
    ) -> None:
        super().__init__()
        if avg_fn is not None and multi_avg_fn is not None:
            raise ValueError("give avg_fn or multi_avg_fn, not both")
        self.module = copy.deepcopy(model)
        self.register_buffer("n_averaged", Tensor(0, ms.int64))
        self.avg_fn, self.multi_avg_fn, self.use_buffers = avg_fn, multi_avg_fn, use_buffers

    def construct(self, *args: Any, **kwargs: Any) -> Any:
        return self.module(*args, **kwargs)

    def update_parameters(self, model: nn.Cell) -> None:
        advance = (self.multi_avg_fn or _for_each(self.avg_fn or _swa_step)) if self.n_averaged else _copy_each
        with no_grad():
            for members, step in (parameters, advance), (buffers, advance if self.use_buffers else _copy_each):
                if averages := list(members(self.module)):
                    step(averages, list(members(model)), self.n_averaged)
            write(self.n_averaged, self.n_averaged + 1)


@rule("torch.optim.swa_utils.update_bn")
def update_bn(loader: Iterable[Any], model: nn.Cell, device: DeviceLike = None) -> None:
    """Takes each batch's statistics from one step of the running average, since MindSpore's momentum is fixed."""
    norms = []
    for layer in modules(model):
        if isinstance(layer, BatchNormNd) and layer.track_running_stats:
            layer.reset_running_stats()
            norms += [(statistic, layer, None) for statistic in (layer.running_mean, layer.running_var)]
        elif isinstance(layer, (nn.BatchNorm1d, nn.BatchNorm2d)):
            # The layer holds the share of the new batch, as PyTorch's does.
            norms += [(statistic, layer, layer.momentum) for statistic in (layer.moving_mean, layer.moving_variance)]
    if not norms:
        return
    own = {layer: layer.momentum for _, layer, share in norms if share is None}
    native = [(statistic, share) for statistic, _, share in norms if share is not None]
    if not all(share for _, share in native):
        raise NotImplementedError("update_bn cannot read the statistics of a layer whose momentum is 0")
    was_training, totals, count = model.training, [0.0] * len(native), 0
    model.set_train()
    for layer in own:
        layer.momentum = None
    with no_grad():
        for count, batch in enumerate(loader, 1):  # noqa: B007
            for statistic, _ in native:
                write(statistic, ops.zeros_like(statistic))
            model(batch[0] if is_sequence(batch) else batch)
            totals = [total + statistic / share for total, (statistic, share) in zip(totals, native)]
        for total, (statistic, _) in zip(totals, native if count else ()):
            write(statistic, total / count)
    for layer, momentum in own.items():
        layer.momentum = momentum
    model.set_train(was_training)


@rule("torch.optim.swa_utils.SWALR")
class SWALR(LRScheduler):
    def __init__(
        self,
        optimizer: Optimizer,
        swa_lr: Any,
        anneal_epochs: int = 10,
        anneal_strategy: str = "cos",
        last_epoch: int = -1,
    ) -> None:
        if anneal_strategy not in ("cos", "linear") or anneal_epochs < 0:
            raise ValueError(f"cannot anneal by {anneal_strategy!r} over {anneal_epochs} epochs")
        for group, rate in zip(optimizer.param_groups, per_group(optimizer, swa_lr)):
            group["swa_lr"] = rate
        self.anneal_epochs, self._anneal_strategy = anneal_epochs, anneal_strategy
        super().__init__(optimizer, last_epoch)

    def _progress(self, step: int) -> float:
        fraction = min(max(step / max(1, self.anneal_epochs), 0), 1)
        return (1 - math.cos(math.pi * fraction)) / 2 if self._anneal_strategy == "cos" else fraction

    def get_lr(self) -> list[float]:
        step = max(self._step_count - 1, int(self.anneal_epochs == 0))
        before, now = self._progress(step - 1), self._progress(step)
        left = (1 - now) / (1 - before) if before < 1 else 0.0
        return [group["swa_lr"] + (group["lr"] - group["swa_lr"]) * left for group in self.optimizer.param_groups]
