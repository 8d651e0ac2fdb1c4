"""Runs an unedited script on PyTorch with shared random numbers, and traces it."""

from typing import Any

import draws
import numpy as np
import torch
from run_trace import State, Trace
from torch.utils._python_dispatch import TorchDispatchMode


def state_of(model: torch.nn.Module) -> State:
    return {key: tensor.numpy().copy() for key, tensor in model.state_dict().items()}


class SharedDropout(TorchDispatchMode):
    """Every form of dropout ends in this operator, also inside recurrent layers and attention."""

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is torch.ops.aten.bernoulli_.float:
            return args[0].copy_(torch.from_numpy(draws.kept(args[0].shape, *args[1:] or [0.5])))
        return func(*args, **kwargs or {})


def share(name: str, draw: Any) -> None:
    """The real function still runs, and so decides the shape, the dtype and `requires_grad`."""
    real = getattr(torch, name)

    def shared(*args: Any, **kwargs: Any) -> torch.Tensor:
        result = real(*args, **kwargs)
        if kwargs.get("generator") is None:
            result.data.copy_(torch.from_numpy(np.asarray(draw(result.shape, *args))))
        return result

    setattr(torch, name, shared)


def nudge(model: torch.nn.Module) -> None:
    """A second run starts one rounding step away, which shows how far rounding alone can carry this training."""
    source = torch.Generator().manual_seed(0)
    for weight in model.parameters():
        weight.data.copy_(weight.data.nextafter(torch.randn(weight.shape, generator=source) * torch.inf))


def integers(shape: Any, *args: Any) -> np.ndarray:
    low, high = [0, *[bound for bound in args if isinstance(bound, int)]][-2:]
    return draws.integers(low, high, shape)


def main() -> None:
    trace = Trace(state_of, torch.nn.Module.modules)

    def before_layer(layer: torch.nn.Module, _: Any) -> None:
        if not (file := trace.meet(layer)):
            return
        if file.exists():
            nudge(layer)
        else:
            np.savez(file, **state_of(layer))

    real_backward = torch.Tensor.backward

    def backward(loss: torch.Tensor, *args: Any, **kwargs: Any) -> None:
        trace.step(loss.detach().numpy())
        real_backward(loss, *args, **kwargs)

    torch.nn.modules.module.register_module_forward_pre_hook(before_layer)
    torch.Tensor.backward = backward
    for name in "randn", "randn_like":
        share(name, lambda shape, *_: draws.normal(shape))
    for name in "rand", "rand_like":
        share(name, lambda shape, *_: draws.uniform(shape))
    share("randint", integers)
    torch.utils.data.RandomSampler.__iter__ = lambda self: iter(draws.permutation(len(self)).tolist())
    with SharedDropout():
        trace.run_script()


if __name__ == "__main__":
    main()
