"""Turns a pattern such as `b (h p) c -> b h (p c)` and a shape into steps. This is arithmetic on sizes alone."""

import functools
import math
import re
from typing import Any

from mindspore import ops

from ..core.registry import rule

_TOKEN = re.compile(r"\.\.\.|\w+|\S")
_REST = "..."
_REDUCTIONS = ("reduce", "min", "max", "sum", "mean", "prod", "any", "all")
_Groups = list[list[str]]


@rule("einops.EinopsError")
class EinopsError(RuntimeError):
    pass


def axis_groups(side: str, sizes: dict[str, int]) -> _Groups:
    """The axes in each dimension. A number becomes an axis of its own, whose size is entered in `sizes`."""
    groups: _Groups = []
    is_open = False
    for token in _TOKEN.findall(side):
        if not is_open:
            groups.append([])
        if token == (")" if is_open else "("):
            is_open = not is_open
        elif token.isdecimal() and int(token) > 1:
            groups[-1].append(f"{token}#{len(sizes)}")
            sizes[groups[-1][-1]] = int(token)
        elif token == _REST:
            groups[-1].append("(...)" if is_open else _REST)
        elif token.isidentifier():
            groups[-1].append(token)
        elif token != "1":
            raise EinopsError(f"{token!r} is out of place")
    if is_open:
        raise EinopsError("a bracket is not closed")
    return groups


def with_rest(groups: _Groups, count: int) -> _Groups:
    """Puts `count` axes in the place of the ellipsis."""
    rest = [f"...{place}" for place in range(count)]
    spelt: _Groups = []
    for group in groups:
        if group == [_REST]:
            spelt += [[axis] for axis in rest]
        else:
            spelt.append([each for axis in group for each in (rest if axis == "(...)" else [axis])])
    return spelt


def rest_count(groups: _Groups, rank: int) -> int:
    has_rest = [_REST] in groups
    count = rank - len(groups) + has_rest
    if count < 0 or (count and not has_rest):
        raise EinopsError(f"it has {len(groups) - has_rest} dimensions, and the tensor has {rank}")
    return count


def _enter_sizes(groups: _Groups, shape: tuple[int, ...], sizes: dict[str, int]) -> None:
    for group, size in zip(groups, shape, strict=True):
        unknown = [axis for axis in group if axis not in sizes]
        known = math.prod(sizes.get(axis, 1) for axis in group)
        if len(unknown) > 1:
            raise EinopsError(f"the sizes of {unknown} cannot all be inferred")
        if size % known if unknown else size != known:
            raise EinopsError(f"a dimension of {size} does not divide into {group}, given {sizes}")
        sizes.update({axis: size // known for axis in unknown})


def _steps(shape: tuple[int, ...], pattern: str, operation: str, given: dict[str, int]) -> tuple[Any, ...]:
    if pattern.count("->") != 1:
        raise EinopsError("it needs one '->'")
    if operation not in ("rearrange", "repeat", *_REDUCTIONS):
        raise EinopsError(f"the reduction is a function or one of {_REDUCTIONS[1:]}")
    sizes = dict(given)
    left, right = (axis_groups(side, sizes) for side in pattern.split("->"))
    rests = [sum(_REST in axis for group in side for axis in group) for side in (left, right)]
    if not rests[1] <= rests[0] == left.count([_REST]) <= 1:
        raise EinopsError("an ellipsis stands once on the left, outside brackets, and at most once on the right")
    count = rest_count(left, len(shape))
    left, right = with_rest(left, count), with_rest(right, count)
    before, after = ([axis for group in side for axis in group] for side in (left, right))
    if len({*before}) < len(before) or len({*after}) < len(after):
        raise EinopsError("an axis is named twice on one side")
    dropped, added = [axis for axis in before if axis not in after], [axis for axis in after if axis not in before]
    if (dropped and operation not in _REDUCTIONS) or (added and operation != "repeat"):
        raise EinopsError(f"{dropped + added} stand on one side only")
    if unmatched := (given.keys() - {*before, *after}) | ({*added} - sizes.keys()):
        raise EinopsError(f"{sorted(unmatched)} need both a size and a place in the pattern")
    _enter_sizes(left, shape, sizes)
    kept = [axis for axis in after if axis in before]
    return (
        tuple(sizes[axis] for axis in before),
        tuple(before.index(axis) for axis in kept + dropped),
        tuple(range(len(kept), len(before))),
        tuple(1 if axis in added else sizes[axis] for axis in after),
        tuple(sizes[axis] for axis in after),
        tuple(math.prod(sizes[axis] for axis in group) for group in right),
    )


@functools.lru_cache(maxsize=1024)
def _remembered_steps(shape: tuple[int, ...], pattern: str, operation: str, given: Any) -> tuple[Any, ...]:
    try:
        return _steps(shape, pattern, operation, dict(given))
    except EinopsError as error:
        raise EinopsError(f"{operation} with {pattern!r} fails on the shape {shape}: {error}") from None


@ops.constexpr(reuse_result=False)
def pattern_steps(shape: tuple[int, ...], pattern: str, operation: str, lengths: dict[str, Any]) -> tuple[Any, ...]:
    """The shape with one dimension for each axis, the order to put those in, and the places to reduce; then the shape
    with new axes of size 1, that with their full sizes, and the result's. A compiled graph holds these as constants.
    """
    return _remembered_steps(shape, pattern, operation, tuple((name, int(size)) for name, size in lengths.items()))
