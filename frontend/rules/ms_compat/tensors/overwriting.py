"""In-place methods that have no out-of-place form to be derived from."""

from collections.abc import Callable
from typing import Any

import numpy as np
from mindspore import Tensor, ops

from ..core.facts import is_tensor, rare
from ..core.registry import update
from ..core.writes import new_storage
from .promotion import before_cast, in_dtype


@update("Tensor.zero_", "torch.zero_")
def zeroed(input: Tensor) -> Tensor:
    return ops.zeros_like(input)


@update("Tensor.copy_")
def copied_from(input: Tensor, src: Any, non_blocking: bool = False) -> Tensor:
    if rare(not is_tensor(src)):
        return ops.full_like(input, src)
    # A sum broadcasts, and is a new tensor even where nothing else changes.
    return ops.zeros_like(input) + before_cast(src, input).astype(input.dtype)


@update("Tensor.fill_", "torch.fill_")
def filled_with(input: Tensor, value: Any) -> Tensor:
    if rare(is_tensor(value)):
        return copied_from(input, value)
    return ops.full_like(input, value)


@update("Tensor.detach_", "torch.detach_")
def cut_off(input: Tensor) -> Tensor:
    return ops.stop_gradient(input)


@update("Tensor.set_")
def replaced_by(input: Tensor, source: Tensor | None = None) -> Tensor:
    if source is None:
        return new_storage(input.new_zeros(0))
    return new_storage(source)


@update("Tensor.apply_")
def applied(input: Tensor, callable: Callable[[Any], Any]) -> Tensor:
    values = [callable(value) for value in input.asnumpy().reshape(-1).tolist()]
    return in_dtype(np.reshape(values, input.shape), input.dtype)
