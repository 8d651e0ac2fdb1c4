"""Joining tensors, and splitting them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from mindspore import Tensor, ops

from ..core.facts import has_empty, is_complex, is_empty, is_sequence, is_tensor, rare, same_dtype
from ..core.kinds import View
from ..core.registry import rule
from ..core.writes import copy_of
from ..tensors.promotion import promoted
from .axes import axis_of, keyword_or, slab
from .shapes import atleast_1d, atleast_2d, atleast_3d


def _cat_mixed(tensors: Sequence[Tensor], dim: int) -> Tensor:
    """PyTorch skips an empty vector, whatever the rank of the rest: code grows a result from one."""
    tensors = promoted(tensors)
    kept = [tensor for tensor in tensors if tensor.shape != (0,)]
    return ops.cat(kept, dim) if kept else copy_of(tensors[0])


@rule("torch.cat", "torch.concat", "torch.concatenate")
def cat(tensors: Sequence[Tensor], dim: int = 0, *, axis: int | None = None) -> Tensor:
    dim = keyword_or(axis, dim)
    if rare(not same_dtype(tensors)) or rare(has_empty(tensors)):
        return _cat_mixed(tensors, dim)
    return ops.cat(tensors, dim)


@rule("torch.stack")
def stack(tensors: Sequence[Tensor], dim: int = 0, *, axis: int | None = None) -> Tensor:
    if rare(not same_dtype(tensors)):
        tensors = promoted(tensors)
    return ops.stack(tensors, keyword_or(axis, dim))


@rule("torch.hstack")
def hstack(tensors: Sequence[Tensor]) -> Tensor:
    return cat(atleast_1d(tensors), 1 if tensors[0].ndim > 1 else 0)


@rule("torch.vstack", "torch.row_stack")
def vstack(tensors: Sequence[Tensor]) -> Tensor:
    return cat(atleast_2d(tensors), 0)


@rule("torch.dstack")
def dstack(tensors: Sequence[Tensor]) -> Tensor:
    return cat(atleast_3d(tensors), 2)


@rule("torch.column_stack")
def column_stack(tensors: Sequence[Tensor]) -> Tensor:
    return cat([tensor.reshape(-1, 1) if tensor.ndim < 2 else tensor for tensor in tensors], 1)


def _plain_sections(sections: Any) -> Any:
    return [int(size) for size in sections] if is_sequence(sections) else int(sections)


def _holds_objects(sections: Any) -> bool:
    """Whether some size is a tensor or a NumPy integer."""
    return not all([isinstance(size, int) for size in (sections if is_sequence(sections) else [sections])])


def _pieces_by_parts(cut: Any, input: Tensor, how: Any, dim: int) -> tuple[Tensor, ...]:
    """The kernels have no gradient for complex numbers."""
    real, imaginary = cut(ops.real(input), how, dim), cut(ops.imag(input), how, dim)
    return tuple([ops.Complex()(real[place], imaginary[place]) for place in range(len(real))])


@rule("torch.split")
def split(tensor: Tensor, split_size_or_sections: Any, dim: int = 0) -> tuple[View, ...]:
    if rare(is_tensor(split_size_or_sections)) or rare(_holds_objects(split_size_or_sections)):
        split_size_or_sections = _plain_sections(split_size_or_sections)
    if rare(is_complex(tensor)):
        return _pieces_by_parts(ops.split, tensor, split_size_or_sections, dim)
    # Tensor.split exports a graph that the CPU cannot run.
    return ops.split(tensor, split_size_or_sections, dim)


@rule("Tensor.split")
def split_method(input: Tensor, split_size: Any, dim: int = 0) -> tuple[View, ...]:
    return split(input, split_size, dim)


@rule("torch.split_with_sizes", "Tensor.split_with_sizes")
def split_with_sizes(input: Tensor, split_sizes: Sequence[int], dim: int = 0) -> tuple[View, ...]:
    return split(input, split_sizes, dim)


@rule("torch.chunk", "Tensor.chunk")
def chunk(input: Tensor, chunks: int, dim: int = 0, *, axis: int | None = None) -> tuple[View, ...]:
    dim = keyword_or(axis, dim)
    if is_empty(input) and input.shape[dim] == 0:
        return tuple([input.view(input.shape) for _ in range(chunks)])
    if rare(is_complex(input)):
        return _pieces_by_parts(ops.chunk, input, chunks, dim)
    return input.chunk(chunks, dim)


@rule("torch.unbind", "Tensor.unbind")
def unbind(input: Tensor, dim: int = 0, *, axis: int | None = None) -> tuple[View, ...]:
    dim = keyword_or(axis, dim)
    if is_empty(input) and input.shape[dim] == 0:
        return ()
    return input.unbind(dim)


@ops.constexpr(reuse_result=False)
def _runs(length: int, cuts: Any) -> tuple[tuple[int, int], ...]:
    """The start and the length of each piece."""
    return tuple((int(run[0]) if len(run) else 0, len(run)) for run in np.array_split(np.arange(length), cuts))


@rule("torch.tensor_split", "Tensor.tensor_split")
def tensor_split(
    input: Tensor, indices_or_sections: Any = None, dim: int = 0, *, sections: Any = None, indices: Any = None
) -> tuple[View, ...]:
    cuts = keyword_or(sections, keyword_or(indices, indices_or_sections))
    axis = axis_of(dim, input.ndim)
    runs = _runs(input.shape[axis], cuts.tolist() if is_tensor(cuts) else _plain_sections(cuts))
    return tuple([slab(input, axis, run[0], run[1]) for run in runs])


@rule("torch.hsplit", "Tensor.hsplit")
def hsplit(input: Tensor, indices_or_sections: Any) -> tuple[View, ...]:
    return tensor_split(input, indices_or_sections, 1 if input.ndim > 1 else 0)


@rule("torch.vsplit", "Tensor.vsplit")
def vsplit(input: Tensor, indices_or_sections: Any) -> tuple[View, ...]:
    return tensor_split(input, indices_or_sections, 0)


@rule("torch.dsplit", "Tensor.dsplit")
def dsplit(input: Tensor, indices_or_sections: Any) -> tuple[View, ...]:
    return tensor_split(input, indices_or_sections, 2)
