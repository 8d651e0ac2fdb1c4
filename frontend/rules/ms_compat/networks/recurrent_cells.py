"""One step of a recurrent network."""

import math
from typing import Any

import mindspore as ms
from mindspore import Parameter, Tensor, nn, ops

from ..core.kinds import DeviceLike, DType
from ..core.registry import rule
from ..core.writes import write
from ..layers.dense_layers import linear
from ..modules.initializers import init_uniform
from ..modules.members import parameters, register_parameter
from ..modules.module import Module
from ..tensors.transcendental import tanh


def blank_weight(shape: tuple[int, ...], dtype: DType) -> Parameter:
    return Parameter(ops.zeros(tuple(int(size) for size in shape), dtype or ms.float32))


def reset_recurrent(layer: nn.Cell) -> None:
    bound = 1 / math.sqrt(layer.hidden_size)
    for weight in parameters(layer):
        write(weight, init_uniform(weight, -bound, bound))


def recurrent_step(mode: str, from_input: Tensor, from_state: Tensor, state: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    """The next state, from the two affine maps of the input and of the hidden state."""
    if mode == "LSTM":
        keep_new, keep_old, new, show = ops.chunk(from_input + from_state, 4, -1)
        memory = ops.sigmoid(keep_old) * state[1] + ops.sigmoid(keep_new) * tanh(new)
        return ops.sigmoid(show) * tanh(memory), memory
    if mode == "GRU":
        inputs, states = ops.chunk(from_input, 3, -1), ops.chunk(from_state, 3, -1)
        new = tanh(inputs[2] + ops.sigmoid(inputs[0] + states[0]) * states[2])
        return (new + ops.sigmoid(inputs[1] + states[1]) * (state[0] - new),)
    total = from_input + from_state
    return (tanh(total) if mode == "RNN_TANH" else ops.relu(total),)


def plain_rnn_mode(nonlinearity: str) -> str:
    if nonlinearity not in ("tanh", "relu"):
        raise ValueError(f"the nonlinearity must be 'tanh' or 'relu', not '{nonlinearity}'")
    return "RNN_TANH" if nonlinearity == "tanh" else "RNN_RELU"


@rule("torch.nn.RNNCellBase")
class RNNCellBase(Module):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool,
        num_chunks: int,
        device: DeviceLike = None,
        dtype: DType = None,
    ) -> None:
        super().__init__()
        self.input_size = input_size
        self.hidden_size = hidden_size
        self.bias = bias
        gates = num_chunks * hidden_size
        self.weight_ih = blank_weight((gates, input_size), dtype)
        self.weight_hh = blank_weight((gates, hidden_size), dtype)
        register_parameter(self, "bias_ih", blank_weight((gates,), dtype) if bias else None)
        register_parameter(self, "bias_hh", blank_weight((gates,), dtype) if bias else None)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        reset_recurrent(self)

    def _advance(self, mode: str, input: Tensor, state: tuple[Tensor, ...] | None) -> tuple[Tensor, ...]:
        shape = input.shape[:-1] + (self.weight_hh.shape[1],)
        if state is None:
            state = (ops.zeros(shape, input.dtype),) * 2
        if input.ndim > 2 or state[0].shape != shape or state[-1].shape != shape:
            raise RuntimeError(f"an input of {input.shape} does not go with a state of {state[0].shape}")
        from_input = linear(input, self.weight_ih, self.bias_ih)
        return recurrent_step(mode, from_input, linear(state[0], self.weight_hh, self.bias_hh), state)


@rule("torch.nn.RNNCell")
class RNNCell(RNNCellBase):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        nonlinearity: str = "tanh",
        device: DeviceLike = None,
        dtype: DType = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias, 1, device, dtype)
        self.nonlinearity = nonlinearity

    def construct(self, input: Tensor, hx: Tensor | None = None) -> Tensor:
        return self._advance(plain_rnn_mode(self.nonlinearity), input, None if hx is None else (hx,))[0]


@rule("torch.nn.GRUCell")
class GRUCell(RNNCellBase):
    def __init__(
        self, input_size: int, hidden_size: int, bias: bool = True, device: DeviceLike = None, dtype: DType = None
    ) -> None:
        super().__init__(input_size, hidden_size, bias, 3, device, dtype)

    def construct(self, input: Tensor, hx: Tensor | None = None) -> Tensor:
        return self._advance("GRU", input, None if hx is None else (hx,))[0]


@rule("torch.nn.LSTMCell")
class LSTMCell(RNNCellBase):
    def __init__(
        self, input_size: int, hidden_size: int, bias: bool = True, device: DeviceLike = None, dtype: DType = None
    ) -> None:
        super().__init__(input_size, hidden_size, bias, 4, device, dtype)

    def construct(self, input: Tensor, hx: Any = None) -> tuple[Tensor, Tensor]:
        hidden, memory = self._advance("LSTM", input, None if hx is None else (hx[0], hx[1]))
        return hidden, memory
