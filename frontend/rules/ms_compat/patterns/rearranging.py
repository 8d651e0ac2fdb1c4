"""`rearrange`, `repeat` and `reduce`, and their layers."""

from typing import Any

import numpy as np
from mindspore import Tensor, ops

from ..arrays import extrema, reductions
from ..arrays.joining import stack
from ..core.facts import is_floating
from ..core.kinds import View
from ..core.registry import rule
from ..modules.module import Module
from .plans import pattern_steps


def _reduced(tensor: Any, reduction: Any, axes: tuple[int, ...]) -> Any:
    """The axes are the last ones."""
    if not isinstance(reduction, str):
        return reduction(tensor, axes)
    if reduction == "mean" and not (is_floating(tensor) if isinstance(tensor, Tensor) else tensor.dtype.kind == "f"):
        raise NotImplementedError("a mean needs a tensor of floats")
    if not isinstance(tensor, Tensor):
        return getattr(tensor, reduction)(axis=axes)
    if reduction == "min":
        return extrema.amin(tensor, axes)
    if reduction == "max":
        return extrema.amax(tensor, axes)
    if reduction == "sum":
        return reductions.sum(tensor, axes)
    if reduction == "mean":
        return reductions.mean(tensor, axes)
    rows = tensor.reshape(tensor.shape[: axes[0]] + (-1,))
    if reduction == "prod":
        return reductions.prod(rows, -1)
    return reductions.any(rows, -1) if reduction == "any" else reductions.all(rows, -1)


def _by_pattern(tensor: Any, pattern: str, operation: str, lengths: dict[str, Any], reduction: Any = None) -> Any:
    if isinstance(tensor, list):
        tensor = stack(tensor) if isinstance(tensor[0], Tensor) else np.stack(tensor)
    split, order, axes, thin, thick, final = pattern_steps(tensor.shape, pattern, operation, lengths)
    if split != tensor.shape:
        tensor = tensor.reshape(split)
    if order != tuple(range(len(order))):
        tensor = tensor.permute(order) if isinstance(tensor, Tensor) else tensor.transpose(order)
    if axes:
        tensor = _reduced(tensor, reduction, axes)
    if thin != thick:
        tensor = tensor.reshape(thin)
        tensor = (
            ops.broadcast_to(tensor, thick) if isinstance(tensor, Tensor) else np.broadcast_to(tensor, thick).copy()
        )
    return tensor if tensor.shape == final else tensor.reshape(final)


@rule("einops.rearrange")
def rearrange(tensor: Any, pattern: str, **axes_lengths: int) -> View | Any:
    return _by_pattern(tensor, pattern, "rearrange", axes_lengths)


@rule("einops.repeat")
def einops_repeat(tensor: Any, pattern: str, **axes_lengths: int) -> Tensor | Any:
    return _by_pattern(tensor, pattern, "repeat", axes_lengths)


@rule("einops.reduce")
def einops_reduce(tensor: Any, pattern: str, reduction: Any, **axes_lengths: int) -> Tensor | Any:
    return _by_pattern(tensor, pattern, reduction if isinstance(reduction, str) else "reduce", axes_lengths, reduction)


@rule("einops.layers.torch.Rearrange")
class Rearrange(Module):
    def __init__(self, pattern: str, **axes_lengths: int) -> None:
        super().__init__()
        self.pattern, self.axes_lengths = pattern, axes_lengths

    def construct(self, input: Tensor) -> View:
        return _by_pattern(input, self.pattern, "rearrange", self.axes_lengths)

    def extra_repr(self) -> str:
        return repr(self.pattern)


@rule("einops.layers.torch.Reduce")
class Reduce(Module):
    def __init__(self, pattern: str, reduction: Any, **axes_lengths: int) -> None:
        super().__init__()
        self.pattern, self.reduction, self.axes_lengths = pattern, reduction, axes_lengths

    def construct(self, input: Tensor) -> Tensor:
        return einops_reduce(input, self.pattern, self.reduction, **self.axes_lengths)

    def extra_repr(self) -> str:
        return f"{self.pattern!r}, {self.reduction!r}"


@rule("einops._torch_specific.allow_ops_in_compiled_graph")
def allow_ops_in_compiled_graph() -> None:
    return None
