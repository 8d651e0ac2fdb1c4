"""Sizes that are given once for all spatial axes, or once for each."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from mindspore import Tensor

from ..core.facts import is_int, is_sequence, is_tensor, is_tuple
from ..core.registry import rule

# An int or a sequence of ints. A 0-d tensor or a NumPy integer can stand for any of them.
PerAxis: TypeAlias = Any


def _repeated(value: Any, count: int) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, Iterable) else (value,) * count


@rule("torch.nn._ntuple")
def ntuple(n: int, name: str = "parse") -> Callable[[Any], tuple[Any, ...]]:
    return lambda x: _repeated(x, n)


@rule("torch.nn._single")
def single(x: Any) -> tuple[Any, ...]:
    return _repeated(x, 1)


@rule("torch.nn._pair")
def pair(x: Any) -> tuple[Any, ...]:
    return _repeated(x, 2)


@rule("torch.nn._triple")
def triple(x: Any) -> tuple[Any, ...]:
    return _repeated(x, 3)


@rule("torch.nn._quadruple")
def quadruple(x: Any) -> tuple[Any, ...]:
    return _repeated(x, 4)


@rule("torch.nn._reverse_repeat_tuple")
def reverse_repeat_tuple(t: Any, n: int) -> tuple[Any, ...]:
    return tuple([t[-1 - position // n] for position in range(len(t) * n)])


def per_axis(value: PerAxis, rank: int) -> tuple[Any, ...]:
    """`rank` Python ints. None is kept, since adaptive pools give it a meaning."""
    if is_tensor(value):
        value = value.tolist()
    items = (value,) if is_int(value) or value is None else _repeated(value, 1)
    if len(items) == 1:
        items = items * rank
    if len(items) != rank:
        raise RuntimeError(f"expected one size or {rank}, but got {value}")
    return tuple([None if item is None else int(item) for item in items])


def is_plain_size(value: PerAxis) -> bool:
    """Whether MindSpore's 2-D operators take this as it is."""
    return is_int(value) or (is_tuple(value) and len(value) == 2 and is_int(value[0]) and is_int(value[1]))


def has_python_ints(value: PerAxis) -> bool:
    if is_sequence(value):
        return all([is_int(item) for item in value])
    return is_int(value)


def with_batch_axis(input: Tensor, rank: int) -> Tensor:
    """Takes a batch or a single sample, with `rank` spatial axes."""
    if input.ndim not in (rank + 1, rank + 2):
        raise RuntimeError(f"expected an input of rank {rank + 1} or {rank + 2}, but got shape {input.shape}")
    return input if input.ndim == rank + 2 else input.unsqueeze(0)


def batched_like(output: Tensor, input: Tensor) -> Tensor:
    """Undoes `with_batch_axis`."""
    return output if output.ndim == input.ndim else output.squeeze(0)


def along_channels(values: Tensor, input: Tensor) -> Tensor:
    """One value for each channel, shaped to broadcast against a batch."""
    return values.reshape((-1,) + (1,) * (input.ndim - 2))
