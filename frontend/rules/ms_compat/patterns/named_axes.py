"""The rest of einops: `einsum`, `pack`, `unpack` and `parse_shape`."""

import math
import string
from collections.abc import Sequence
from typing import Any

import numpy as np
from mindspore import Tensor, ops

from ..arrays.einstein import einsum
from ..arrays.joining import cat
from ..core.registry import rule
from .plans import EinopsError, axis_groups, rest_count, with_rest


@ops.constexpr(reuse_result=False)
def _lettered(pattern: str) -> str:
    if pattern.count("->") != 1:
        raise ValueError(f"{pattern!r} needs one '->'")
    letters = {"...": "..."}
    terms = []
    for term in pattern.replace("->", ",").split(","):
        if not all(name == "..." or name.isidentifier() for name in term.split()):
            raise NotImplementedError(f"einsum takes names and ellipses only, and {pattern!r} has more")
        terms.append("".join(letters.setdefault(name, string.ascii_letters[len(letters)]) for name in term.split()))
    return f"{','.join(terms[:-1])}->{terms[-1]}"


@rule("einops.einsum")
def einops_einsum(*tensors_and_pattern: Any) -> Tensor | Any:
    tensors, equation = tensors_and_pattern[:-1], _lettered(tensors_and_pattern[-1])
    return einsum(equation, *tensors) if isinstance(tensors[0], Tensor) else np.einsum(equation, *tensors)


@ops.constexpr(reuse_result=False)
def _around_star(pattern: str, shape: tuple[int, ...]) -> tuple[tuple[int, ...], ...]:
    """The sizes before the star, those under it, and those after it."""
    names = pattern.split()
    if "*" not in names or len({*names}) < len(names) or len(shape) < len(names) - 1:
        raise EinopsError(f"{pattern!r} needs one '*' and distinct names that fit the shape {shape}")
    start = names.index("*")
    end = start + len(shape) - len(names) + 1
    return shape[:start], shape[start:end], shape[end:]


@ops.constexpr(reuse_result=False)
def _element_count(shape: tuple[int, ...]) -> int:
    return math.prod(shape)


@rule("einops.pack", "einops.packing.pack")
def einops_pack(tensors: Sequence[Any], pattern: str) -> tuple[Tensor | Any, list[tuple[int, ...]]]:
    flat, shapes, axis = [], [], 0
    for tensor in tensors:
        before, under, after = _around_star(pattern, tensor.shape)
        flat.append(tensor.reshape(before + (_element_count(under),) + after))
        shapes.append(under)
        axis = len(before)
    return cat(flat, axis) if isinstance(flat[0], Tensor) else np.concatenate(flat, axis), shapes


@ops.constexpr(reuse_result=False)
def _unpacked_parts(pattern: str, shape: tuple[int, ...], shapes: Any) -> tuple[Any, ...]:
    """For each part: the axis, where the part starts and ends on it, and its shape."""
    before, under, after = _around_star(pattern, shape)
    lengths = [-1 if -1 in each else math.prod(each) for each in shapes]
    if lengths.count(-1) == 1 and len(under) == 1:
        lengths[lengths.index(-1)] = under[0] - sum(lengths) - 1
    if under != (sum(lengths),) or min(lengths) < 0:
        raise EinopsError(f"cannot unpack the shape {shape} into {shapes} with {pattern!r}")
    return tuple(
        (len(before), sum(lengths[:place]), sum(lengths[: place + 1]), (*before, *each, *after))
        for place, each in enumerate(shapes)
    )


@rule("einops.unpack", "einops.packing.unpack")
def einops_unpack(tensor: Any, packed_shapes: Sequence[Sequence[int]], pattern: str) -> list[Tensor | Any]:
    parts = []
    for axis, start, end, shape in _unpacked_parts(pattern, tensor.shape, packed_shapes):
        parts.append(tensor[(slice(None),) * axis + (slice(start, end),)].reshape(shape))
    return parts


@ops.constexpr(reuse_result=False)
def _named_sizes(pattern: str, shape: tuple[int, ...]) -> dict[str, int]:
    fixed: dict[str, int] = {}
    groups = axis_groups(pattern, fixed)
    named = []
    for group, size in zip(with_rest(groups, rest_count(groups, len(shape))), shape, strict=True):
        if len(group) > 1 or size != (fixed.get(group[0], size) if group else 1):
            raise EinopsError(f"{pattern!r} does not describe the shape {shape}")
        named += [(axis, size) for axis in group if axis.isidentifier() and axis != "_"]
    return dict(named)


@rule("einops.parse_shape")
def parse_shape(x: Any, pattern: str) -> dict[str, int]:
    return _named_sizes(pattern, x.shape)


@rule("einops.asnumpy")
def einops_asnumpy(tensor: Any) -> np.ndarray:
    return tensor.asnumpy() if isinstance(tensor, Tensor) else np.asarray(tensor)
