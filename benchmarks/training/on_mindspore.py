"""Runs an unedited converted script with PyTorch's initial weights and shared random numbers, and traces it."""

from typing import Any

import draws
import mindspore as ms
import ms_compat
import numpy as np
from mindspore import Tensor, nn, ops
from run_trace import State, Trace


def state_of(model: nn.Cell) -> State:
    return {key: tensor.asnumpy().copy() for key, tensor in ms_compat.state_dict(model).items()}


def share(name: str, draw: Any) -> None:
    """The real function still runs, and so decides the shape and the dtype."""
    real = getattr(ops, name)

    def shared(*args: Any, **kwargs: Any) -> Tensor:
        result = real(*args, **kwargs)
        return Tensor(draw(result.shape, *args)).astype(result.dtype)

    setattr(ops, name, shared)


def dropout(input: Tensor, p: float = 0.5, training: bool = True) -> Tensor:
    if not training or p == 0:
        return input
    return input * Tensor(draws.kept(input.shape, 1 - p) / (1 - p), input.dtype)


def main() -> None:
    ms.runtime.launch_blocking()
    trace = Trace(state_of, lambda model: [cell for _, cell in model.cells_and_names()])
    real_call, real_backward = nn.Cell.__call__, ms_compat.backward

    def call(layer: nn.Cell, *args: Any, **kwargs: Any) -> Any:
        if file := trace.meet(layer):
            ms_compat.load_state_dict(layer, {key: Tensor(array) for key, array in np.load(file).items()})
        return real_call(layer, *args, **kwargs)

    def backward(loss: Tensor, *args: Any, **kwargs: Any) -> None:
        trace.step(loss.asnumpy())
        real_backward(loss, *args, **kwargs)

    nn.Cell.__call__, ms_compat.backward = call, backward  # type: ignore[assignment]
    for name in "randn", "randn_like":
        share(name, lambda shape, *_: draws.normal(shape))
    for name in "rand", "rand_like":
        share(name, lambda shape, *_: draws.uniform(shape))
    share("randint", lambda shape, low, high, *_: draws.integers(low, high, shape))
    ops.dropout = dropout
    nn.Dropout.construct = lambda self, input: dropout(input, self.p, self.training)
    sampler: Any = ms_compat.RandomSampler
    sampler.__iter__ = lambda self: iter(draws.permutation(len(self)).tolist())
    trace.run_script()


if __name__ == "__main__":
    main()
