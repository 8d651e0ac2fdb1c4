"""Batches of sequences of different lengths."""

from collections import namedtuple
from collections.abc import Iterable, Sequence
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, ops

from ..core.facts import is_dtype
from ..core.kinds import Indices
from ..core.registry import rule
from .class_losses import host_integers


@rule("torch.nn.utils.rnn.invert_permutation")
def invert_permutation(permutation: Tensor | None) -> Indices | None:
    return None if permutation is None else Tensor(np.argsort(permutation.asnumpy()), ms.int64)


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


def padded_grid(rows: Tensor, is_present: np.ndarray, padding_value: float = 0.0) -> Tensor:
    places = np.where(is_present, is_present.cumsum().reshape(is_present.shape) - 1, rows.shape[0])
    padding = Tensor(np.full((1, *rows.shape[1:]), padding_value), rows.dtype)
    return ops.gather(ops.cat([rows, padding]), Tensor(places), 0)


@rule("torch.nn.utils.rnn.pack_padded_sequence")
def pack_padded_sequence(
    input: Tensor, lengths: Any, batch_first: bool = False, enforce_sorted: bool = True
) -> PackedSequence:
    lengths = host_integers(lengths)
    grid = input.swapaxes(0, 1) if batch_first else input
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


@rule("torch.nn.utils.rnn.pad_packed_sequence")
def pad_packed_sequence(
    sequence: PackedSequence, batch_first: bool = False, padding_value: float = 0.0, total_length: int | None = None
) -> tuple[Tensor, Indices]:
    is_present = present_steps(sequence.batch_sizes)
    if total_length is not None:
        if total_length < len(is_present):
            raise ValueError(f"total_length is {total_length}, but a sequence has {len(is_present)} steps")
        is_present = np.pad(is_present, ((0, int(total_length) - len(is_present)), (0, 0)))
    grid, lengths = padded_grid(sequence.data, is_present, padding_value), Tensor(is_present.sum(0), ms.int64)
    if sequence.unsorted_indices is not None:
        grid = ops.gather(grid, sequence.unsorted_indices, 1)
        lengths = ops.gather(lengths, sequence.unsorted_indices, 0)
    return grid.swapaxes(0, 1) if batch_first else grid, lengths


@rule("torch.nn.utils.rnn.pad_sequence")
def pad_sequence(
    sequences: Iterable[Tensor], batch_first: bool = False, padding_value: float = 0.0, padding_side: str = "right"
) -> Tensor:
    sequences = list(sequences)
    lengths = np.array([sequence.shape[0] for sequence in sequences])
    is_present = np.arange(lengths.max()) < lengths[:, None]
    if ("right", "left").index(padding_side):
        is_present = is_present[:, ::-1]
    rows = ops.cat([sequence.astype(sequences[0].dtype) for sequence in sequences if sequence.shape[0]])
    grid = padded_grid(rows, is_present, padding_value)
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
