"""Activation checkpointing, which here keeps the activations.

MindSpore cannot replay the random state of dropout on CPU, so a second run would give wrong gradients.
"""

from collections.abc import Callable, Iterable
from typing import Any

from mindspore import Tensor, ops

from ..core.facts import is_tensor
from ..core.registry import rule
from .gradients import requires_grad, requires_grad_


@rule("torch.utils.checkpoint.checkpoint")
def checkpoint(
    function: Callable[..., Any],
    *args: Any,
    use_reentrant: bool | None = None,
    preserve_rng_state: bool = True,
    determinism_check: str = "default",
    debug: bool = False,
    early_stop: bool = True,
    **kwargs: Any,
) -> Any:
    return function(*args, **kwargs)


@rule("torch.utils.checkpoint.checkpoint_sequential")
def checkpoint_sequential(
    functions: Iterable[Callable[..., Any]],
    segments: int,
    input: Tensor,
    use_reentrant: bool | None = None,
    preserve_rng_state: bool = True,
) -> Tensor:
    for function in functions:
        input = function(input)
    return input


@rule("torch.utils.checkpoint.detach_variable")
def detach_variable(inputs: tuple[Any, ...]) -> tuple[Tensor, ...]:
    return tuple(requires_grad_(ops.stop_gradient(x), requires_grad(x)) if is_tensor(x) else x for x in inputs)


@rule("torch.utils.checkpoint.check_backward_validity")
def check_backward_validity(inputs: Iterable[Any]) -> None:
    """PyTorch's only warns."""
    return None


@rule("torch.autograd._is_checkpoint_valid")
def is_checkpoint_valid() -> bool:
    return True


@rule("torch.utils.checkpoint.get_device_states")
def get_device_states(*args: Any) -> tuple[list[int], list[Tensor]]:
    """Lists CUDA devices only."""
    return [], []


@rule("torch.utils.checkpoint.set_device_states")
def set_device_states(devices: Iterable[int], states: Iterable[Tensor], *, device_type: str | None = None) -> None:
    if list(devices):
        raise RuntimeError("there is no CUDA device whose random state could be set")
