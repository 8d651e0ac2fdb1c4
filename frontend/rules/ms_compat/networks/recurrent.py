"""Recurrent networks over whole sequences."""

from collections.abc import Sequence
from typing import Any

from mindspore import Tensor, nn, ops

from ..core.compiling import compiling
from ..core.kinds import DeviceLike, DType
from ..core.registry import rule
from ..layers.dense_layers import linear
from ..layers.dropouts import dropout as drop
from ..modules.module import Module
from .packing import PackedSequence, packed_in_graph, packed_rows, padded_grid, present_steps, steps_before
from .recurrent_cells import blank_weight, plain_rnn_mode, recurrent_step, reset_recurrent

_GATES = {"LSTM": 4, "GRU": 3, "RNN_TANH": 1, "RNN_RELU": 1}
_State = tuple[Tensor, ...]
# For each step, a column that says which sequences have data. None where all have.
_Masks = Sequence[Tensor | None] | None


@rule("Module.flatten_parameters")
def flatten_parameters(module: nn.Cell) -> None:
    return None


def _reordered(state: _State, order: Tensor | None) -> _State:
    return state if order is None else tuple([ops.gather(part, order, 1) for part in state])


@rule("torch.nn.RNNBase")
class RNNBase(Module):
    def __init__(
        self,
        mode: str,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        proj_size: int = 0,
        device: DeviceLike = None,
        dtype: DType = None,
    ) -> None:
        super().__init__()
        if hidden_size <= 0 or num_layers <= 0 or not 0 <= dropout <= 1 or not 0 <= proj_size < hidden_size:
            raise ValueError("hidden_size, num_layers, dropout or proj_size is out of range")
        self.mode = mode
        self.input_size = input_size
        self.hidden_size = hidden_size
        self.num_layers = num_layers
        self.bias = bias
        self.batch_first = batch_first
        self.dropout = float(dropout)
        self.bidirectional = bidirectional
        self.proj_size = proj_size
        self._all_weights: list[list[str]] = []
        gates, shown = _GATES[mode] * hidden_size, proj_size or hidden_size
        directions = ("", "_reverse") if bidirectional else ("",)
        for layer in range(num_layers):
            shapes: dict[str, tuple[int, ...]] = {
                "weight_ih": (gates, shown * len(directions) if layer else input_size),
                "weight_hh": (gates, shown),
            }
            if bias:
                shapes.update(bias_ih=(gates,), bias_hh=(gates,))
            if proj_size:
                shapes.update(weight_hr=(proj_size, hidden_size))
            for direction in directions:
                self._all_weights.append([f"{name}_l{layer}{direction}" for name in shapes])
                for name, shape in zip(self._all_weights[-1], shapes.values(), strict=True):
                    setattr(self, name, blank_weight(shape, dtype))
        self._flat_weights_names = [name for names in self._all_weights for name in names]
        self.reset_parameters()

    @property
    def all_weights(self) -> list[list[Tensor]]:
        return [[getattr(self, name) for name in names] for names in self._all_weights]

    @property
    def _flat_weights(self) -> list[Tensor]:
        return [getattr(self, name) for name in self._flat_weights_names]

    def reset_parameters(self) -> None:
        reset_recurrent(self)

    def flatten_parameters(self) -> None:
        """There is no layout of the weights to restore."""

    def _sweep(
        self, grid: Tensor, state: _State, index: int, is_reversed: bool, masks: _Masks
    ) -> tuple[Tensor, _State]:
        """One layer in one direction. Where a sequence has no data, its state stands still."""
        weights = [getattr(self, name) for name in self._all_weights[index]]
        bias_ih, bias_hh = (weights[2], weights[3]) if self.bias else (None, None)
        inputs = ops.unstack(linear(grid, weights[0], bias_ih))
        outputs = []
        for time in range(len(inputs) - 1, -1, -1) if is_reversed else range(len(inputs)):
            new = recurrent_step(self.mode, inputs[time], linear(state[0], weights[1], bias_hh), state)
            if self.proj_size:
                new = (linear(new[0], weights[-1]), new[1])
            if masks is not None and masks[time] is not None:
                new = tuple([ops.where(masks[time], new[part], state[part]) for part in range(len(new))])
            state = new
            outputs.append(state[0])
        return ops.stack(outputs[::-1] if is_reversed else outputs), state

    def _layers(self, grid: Tensor, first: _State | None, masks: _Masks) -> tuple[Tensor, _State]:
        directions = 2 if self.bidirectional else 1
        widths = (self.proj_size or self.hidden_size, self.hidden_size) if self.mode == "LSTM" else (self.hidden_size,)
        shapes = [(int(self.num_layers) * directions, grid.shape[1], int(width)) for width in widths]
        if first is None:
            first = tuple([ops.zeros(shape, grid.dtype) for shape in shapes])
        if [part.shape for part in first] != shapes:
            raise RuntimeError(f"the hidden state must have the shape {shapes[0]}, not {first[0].shape}")
        last = []
        for layer in range(self.num_layers):
            if layer > 0 and self.dropout > 0:
                grid = drop(grid, self.dropout, self.training)
            outputs = []
            for direction in range(directions):
                index = layer * directions + direction
                start = tuple([part[index] for part in first])
                output, state = self._sweep(grid, start, index, direction == 1, masks)
                outputs.append(output)
                last.append(state)
            grid = ops.cat(outputs, -1)
        return grid, tuple([ops.stack([state[part] for state in last]) for part in range(len(widths))])

    def _run_packed(self, input: PackedSequence, first: _State | None) -> tuple[Any, _State]:
        is_present = present_steps(input.batch_sizes)
        masks = [None if step.all() else Tensor(step[:, None]) for step in is_present]
        first = None if first is None else _reordered(first, input.sorted_indices)
        grid, last = self._layers(padded_grid(input.data, is_present), first, masks)
        return PackedSequence(packed_rows(grid, is_present), *input[1:]), _reordered(last, input.unsorted_indices)

    def _run_packed_in_graph(self, packed: Any, first: _State | None) -> tuple[Any, _State]:
        grid, lengths = packed()
        grid, last = self._layers(grid, first, ops.unstack(steps_before(lengths, grid.shape[0]).unsqueeze(2)))
        return packed_in_graph(grid, lengths), last

    def _run(self, input: Any, first: _State | None) -> tuple[Any, _State]:
        if not isinstance(input, Tensor):
            return self._run_packed_in_graph(input, first) if compiling() else self._run_packed(input, first)
        if input.ndim == 2:
            first = None if first is None else tuple([part.unsqueeze(1) for part in first])
            grid, last = self._layers(input.unsqueeze(1), first, None)
            return grid.squeeze(1), tuple([part.squeeze(1) for part in last])
        if input.ndim != 3:
            raise ValueError(f"the input must have 2 or 3 dimensions, not {input.ndim}")
        grid, last = self._layers(input.swapaxes(0, 1) if self.batch_first else input, first, None)
        return grid.swapaxes(0, 1) if self.batch_first else grid, last

    def construct(self, input: Any, hx: Tensor | None = None) -> tuple[Any, Tensor]:
        output, last = self._run(input, None if hx is None else (hx,))
        return output, last[0]


@rule("torch.nn.RNN")
class RNN(RNNBase):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        nonlinearity: str = "tanh",
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        device: DeviceLike = None,
        dtype: DType = None,
    ) -> None:
        mode = plain_rnn_mode(nonlinearity)
        super().__init__(
            mode, input_size, hidden_size, num_layers, bias, batch_first, dropout, bidirectional, dtype=dtype
        )
        self.nonlinearity = nonlinearity


@rule("torch.nn.GRU")
class GRU(RNNBase):
    """Never MindSpore's own layer, which on Ascend needs a hidden size that 16 divides."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        device: DeviceLike = None,
        dtype: DType = None,
    ) -> None:
        super().__init__(
            "GRU", input_size, hidden_size, num_layers, bias, batch_first, dropout, bidirectional, dtype=dtype
        )


@rule("torch.nn.LSTM")
class LSTM(RNNBase):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        proj_size: int = 0,
        device: DeviceLike = None,
        dtype: DType = None,
    ) -> None:
        super().__init__(
            "LSTM",
            input_size,
            hidden_size,
            num_layers,
            bias,
            batch_first,
            dropout,
            bidirectional,
            proj_size,
            dtype=dtype,
        )

    def construct(self, input: Any, hx: Any = None) -> tuple[Any, tuple[Tensor, Tensor]]:
        output, last = self._run(input, None if hx is None else (hx[0], hx[1]))
        return output, (last[0], last[1])
