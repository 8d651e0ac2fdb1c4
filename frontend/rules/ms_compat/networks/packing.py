"""Batches of sequences of different lengths.

A compiled graph cannot build a named tuple. There a packed batch stays padded, in a function that returns it with its
lengths, so that any use but a recurrent layer or `pad_packed_sequence` fails to compile.
"""

from collections import namedtuple
from collections.abc import Iterable, Sequence
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, ops

from ..core.compiling import compiling
from ..core.facts import is_dtype
from ..core.kinds import Indices
from ..core.registry import rule
from .class_losses import host_integers


@rule("torch.nn.utils.rnn.invert_permutation")
def invert_permutation(permutation: Tensor | None) -> Indices | None:
    if permutation is None:
        return None
    order = permutation.asnumpy()
    if not np.array_equal(np.sort(order, None), np.arange(order.size)):
        raise ValueError(f"{order} is not a permutation")
    return Tensor(np.argsort(order, None).reshape(order.shape), ms.int64)


@rule("torch.nn.utils.rnn.PackedSequence")
class PackedSequence(namedtuple("PackedSequence", ["data", "batch_sizes", "sorted_indices", "unsorted_indices"])):
    def __new__(
        cls, data: Any, batch_sizes: Any = None, sorted_indices: Any = None, unsorted_indices: Any = None
    ) -> "PackedSequence":
        if batch_sizes is None:
            data, batch_sizes = data
        if unsorted_indices is None:
            unsorted_indices = invert_permutation(sorted_indices)
        return super().__new__(cls, data, batch_sizes, sorted_indices, unsorted_indices)

    def to(self, *args: Any, **kwargs: Any) -> "PackedSequence":
        dtypes = [value for value in (*args, *kwargs.values()) if is_dtype(value)]
        return self._replace(data=self.data.astype(dtypes[0])) if dtypes else self

    cuda = cpu = to


def present_steps(batch_sizes: Tensor) -> np.ndarray:
    """Which places of a (time, batch) grid hold data, with the longest sequence first."""
    sizes = batch_sizes.asnumpy()
    return np.arange(sizes[0]) < sizes[:, None]


def packed_rows(grid: Tensor, is_present: np.ndarray) -> Tensor:
    return ops.gather(grid.reshape((-1, *grid.shape[2:])), Tensor(np.flatnonzero(is_present)), 0)


def _places(is_present: np.ndarray) -> Tensor:
    """The row that each place of a grid takes. The padding comes after the last one."""
    return Tensor(np.where(is_present, is_present.cumsum().reshape(is_present.shape) - 1, is_present.sum()))


@ops.constexpr(reuse_result=False)
def _padding(shape: tuple[int, ...], value: float, dtype: Any) -> Tensor:
    return Tensor(np.full(shape, value), dtype)


def _spread(rows: Tensor, places: Tensor, padding_value: float) -> Tensor:
    return ops.gather(ops.cat([rows, _padding((1,) + rows.shape[1:], float(padding_value), rows.dtype)]), places, 0)


def padded_grid(rows: Tensor, is_present: np.ndarray, padding_value: float = 0.0) -> Tensor:
    return _spread(rows, _places(is_present), padding_value)


def steps_before(lengths: Tensor, count: int) -> Tensor:
    """Which places of a (time, batch) grid hold data."""
    return ops.arange(count).unsqueeze(1) < lengths


def _filled_past(lengths: Tensor, grid: Tensor, value: float) -> Tensor:
    is_present = steps_before(lengths, grid.shape[0]).reshape(grid.shape[:2] + (1,) * (grid.ndim - 2))
    return ops.where(is_present, grid, _padding((), float(value), grid.dtype))


def packed_in_graph(grid: Tensor, lengths: Tensor) -> Any:
    def packed_sequence() -> tuple[Tensor, Tensor]:
        return grid, lengths

    return packed_sequence


@ops.constexpr(reuse_result=False)
def _constant_lengths(lengths: Any) -> Tensor:
    return Tensor(host_integers(lengths))


@ops.constexpr(reuse_result=False)
def _longest(lengths: Tensor) -> int:
    return int(lengths.asnumpy().max())


@rule("torch.nn.utils.rnn.pack_padded_sequence")
def pack_padded_sequence(
    input: Tensor, lengths: Any, batch_first: bool = False, enforce_sorted: bool = True
) -> PackedSequence:
    grid = input.swapaxes(0, 1) if batch_first else input
    if not compiling():
        return _packed(grid, host_integers(lengths), enforce_sorted)
    if ops.isconstant(lengths):
        lengths = _constant_lengths(lengths)
    else:
        lengths = (lengths if isinstance(lengths, Tensor) else ops.stack(lengths)).astype(ms.int64)
    return packed_in_graph(_filled_past(lengths, grid, 0.0), lengths)


def _packed(grid: Tensor, lengths: np.ndarray, enforce_sorted: bool) -> PackedSequence:
    if lengths.shape != grid.shape[1:2] or lengths.min() <= 0 or lengths.max() > grid.shape[0]:
        raise RuntimeError(f"the lengths {lengths} do not fit {grid.shape[1]} sequences of {grid.shape[0]} steps")
    order = None
    if not enforce_sorted:
        ranking = np.argsort(-lengths, kind="stable")
        lengths, order = lengths[ranking], Tensor(ranking, ms.int64)
        grid = ops.gather(grid, order, 1)
    elif (np.diff(lengths) > 0).any():
        raise RuntimeError("the lengths must be in decreasing order, unless enforce_sorted is False")
    is_present = np.arange(lengths[0])[:, None] < lengths
    return PackedSequence(packed_rows(grid, is_present), Tensor(is_present.sum(1), ms.int64), order)


def _padded_in_graph(sequence: Any, padding_value: float, total_length: int | None) -> tuple[Tensor, Tensor]:
    grid, lengths = sequence()
    if total_length is not None and total_length > grid.shape[0]:
        grid = ops.cat([grid, ops.zeros((total_length - grid.shape[0],) + grid.shape[1:], grid.dtype)])
    grid = _filled_past(lengths, grid, padding_value)
    if total_length is not None:
        return grid[:total_length], lengths
    if ops.isconstant(lengths):
        return grid[: _longest(lengths)], lengths
    return ops.gather(grid, ops.nonzero(steps_before(lengths, grid.shape[0]).any(1)).reshape(-1), 0), lengths


def _padded(sequence: PackedSequence, padding_value: float, total_length: int | None) -> tuple[Tensor, Tensor]:
    is_present = present_steps(sequence.batch_sizes)
    if total_length is not None:
        if total_length < len(is_present):
            raise ValueError(f"total_length is {total_length}, but a sequence has {len(is_present)} steps")
        is_present = np.pad(is_present, ((0, int(total_length) - len(is_present)), (0, 0)))
    grid, lengths = padded_grid(sequence.data, is_present, padding_value), Tensor(is_present.sum(0), ms.int64)
    if sequence.unsorted_indices is not None:
        grid = ops.gather(grid, sequence.unsorted_indices, 1)
        lengths = ops.gather(lengths, sequence.unsorted_indices, 0)
    return grid, lengths


@rule("torch.nn.utils.rnn.pad_packed_sequence")
def pad_packed_sequence(
    sequence: PackedSequence, batch_first: bool = False, padding_value: float = 0.0, total_length: int | None = None
) -> tuple[Tensor, Indices]:
    if compiling():
        grid, lengths = _padded_in_graph(sequence, padding_value, total_length)
    else:
        grid, lengths = _padded(sequence, padding_value, total_length)
    return grid.swapaxes(0, 1) if batch_first else grid, lengths


@ops.constexpr(reuse_result=False)
def _places_by_sequence(lengths: tuple[int, ...], padding_side: str) -> Tensor:
    is_present = np.arange(max(lengths)) < np.array(lengths)[:, None]
    return _places(is_present[:, ::-1] if ("right", "left").index(padding_side) else is_present)


@rule("torch.nn.utils.rnn.pad_sequence")
def pad_sequence(
    sequences: Iterable[Tensor], batch_first: bool = False, padding_value: float = 0.0, padding_side: str = "right"
) -> Tensor:
    sequences = list(sequences)
    places = _places_by_sequence(tuple([sequence.shape[0] for sequence in sequences]), padding_side)
    rows = ops.cat([sequence.astype(sequences[0].dtype) for sequence in sequences if sequence.shape[0] > 0])
    grid = _spread(rows, places, padding_value)
    return grid if batch_first else grid.swapaxes(0, 1)


@rule("torch.nn.utils.rnn.unpad_sequence")
def unpad_sequence(padded_sequences: Tensor, lengths: Any, batch_first: bool = False) -> list[Tensor]:
    grid = padded_sequences if batch_first else padded_sequences.swapaxes(0, 1)
    return [grid[index, :length] for index, length in enumerate(host_integers(lengths).tolist())]


@rule("torch.nn.utils.rnn.pack_sequence")
def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = True) -> PackedSequence:
    lengths = [sequence.shape[0] for sequence in sequences]
    return pack_padded_sequence(pad_sequence(sequences), lengths, enforce_sorted=enforce_sorted)


@rule("torch.nn.utils.rnn.unpack_sequence")
def unpack_sequence(packed_sequences: PackedSequence) -> list[Tensor]:
    return unpad_sequence(*pad_packed_sequence(packed_sequences))
