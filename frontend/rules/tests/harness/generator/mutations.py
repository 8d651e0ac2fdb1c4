"""Small random changes to a call. Most results are refused by PyTorch, which is cheaper than knowing each API."""

import copy
import math
from collections.abc import Callable
from random import Random
from typing import Any

from . import options
from .calls import WHOLE, Call, Operand, Rule, leaves, mapped, operands


def _some(draw: Random, call: Call) -> list[Operand]:
    """One tensor, or all those of its dtype."""
    if not (found := operands(call)):
        return []
    one = draw.choice(found)
    return [one] if draw.random() < 0.5 else [each for each in found if each.dtype == one.dtype]


def _reshape(operand: Operand, shape: list[int]) -> None:
    if shape != operand.shape:
        operand.shape, operand.exact = shape, None
        if operand.maker == "rand" and operand.dtype in WHOLE:
            operand.maker, operand.high = "ints", 2


def _dtype(draw: Random, call: Call, rule: Rule) -> None:
    dtype = draw.choice([*WHOLE, "float16", "float32", "float64"])
    for each in _some(draw, call):
        if dtype in WHOLE and each.dtype not in WHOLE and each.maker != "rising":
            each.maker, each.high = "signed" if each.maker == "rand" else "ints", 6
        if dtype in ("uint8", "bool") and each.maker != "rising":
            each.maker, each.high = "ints", 2 if dtype == "bool" else draw.choice([each.high or 6, 256])
            each.exact = None
        each.dtype = dtype


def _values(draw: Random, call: Call, rule: Rule) -> None:
    maker = draw.choice(["tied", "tied", "nans", "infs", "wide"])
    for each in _some(draw, call):
        if each.dtype not in WHOLE and each.maker not in ("definite", "rising"):
            each.maker, each.exact = maker, None
        elif each.dtype in ("int64", "int32") and each.maker == "ints":
            each.maker, each.exact = draw.choice(["ints", "signed"]), None


def _size(draw: Random, call: Call, rule: Rule) -> None:
    """One size becomes another wherever it occurs."""
    if sizes := [size for each in operands(call) for size in each.shape]:
        old, new = draw.choice(sizes), draw.choice([0, 0, 1, 1, 2, 3, 6, 17])
        for each in operands(call):
            _reshape(each, [new if size == old else size for size in each.shape])
        if draw.random() < 0.4:
            mapped(call, lambda leaf: new if type(leaf) is int and leaf == old else leaf)


def _rank(draw: Random, call: Call, rule: Rule) -> None:
    axis = draw.randrange(3)
    change: Callable[[list[int]], list[int]] = draw.choice(
        [
            lambda shape: [],
            lambda shape: shape[1:],
            lambda shape: shape[-1:],
            lambda shape: [2, *shape],
            lambda shape: [*shape, 3],
            lambda shape: [2, 1, 1, 2, 1, *shape][-7:],
            lambda shape: [1 if place == axis else size for place, size in enumerate(shape)],
        ]
    )
    for each in operands(call) if draw.random() < 0.3 else _some(draw, call):
        _reshape(each, change(each.shape))


def _layout(draw: Random, call: Call, rule: Rule) -> None:
    for each in _some(draw, call):
        each.is_transposed = each.maker not in ("definite", "rising")


def _scalar(draw: Random, call: Call, rule: Rule) -> None:
    """A number for a tensor."""
    if found := operands(call)[call.api.startswith(("Tensor.", "e = ", "{}[")) :]:
        old, new = draw.choice(found), draw.choice([*options.NUMBERS, math.inf, -math.inf])
        mapped(call, lambda leaf: new if leaf is old else leaf)


def _nudged(draw: Random, value: Any) -> Any:
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        as_tensor = Operand([], "int64", exact=value)
        return draw.choice([value + 1, value - 1, -value, -1, -2, 0, 1, value * 3, (value,), value + 0.5, as_tensor])
    if isinstance(value, float):
        return draw.choice([*options.NUMBERS, -value, Operand([], maker="unit")])
    if isinstance(value, (list, tuple)) and value:
        place = draw.randrange(len(value))
        changed = [*value[:place], _nudged(draw, value[place]), *value[place + 1 :]]
        return draw.choice([tuple(changed), changed, value[::-1], value[1:], value[0], list(value), tuple(value)])
    return value


def _literal(draw: Random, call: Call, rule: Rule) -> None:
    places: list[tuple[Any, Any]] = [(call.args, place) for place in range(len(call.args))]
    places += [(call.kwargs, key) for key in call.kwargs]
    if places := [(holder, key) for holder, key in places if isinstance(holder[key], (int, float, list, tuple))]:
        holder, key = draw.choice(places)
        holder[key] = _nudged(draw, holder[key])


def _option(draw: Random, call: Call, rule: Rule) -> None:
    if "{}" in call.api:
        return
    present = rule.defaults | dict(zip(rule.positional, call.args)) | call.kwargs
    known = {name: options.choices(name, value) for name, value in present.items() if not isinstance(value, Operand)}
    if names := [name for name in known if known[name]]:
        name = draw.choice(names)
        if name in rule.positional[: len(call.args)]:
            call.args[rule.positional.index(name)] = draw.choice(known[name])
        else:
            call.kwargs[name] = draw.choice(known[name])


def _keywords(draw: Random, call: Call, rule: Rule) -> None:
    """Positional arguments become keywords, or the reverse."""
    if "{}" in call.api or len(call.args) > len(rule.positional):
        return
    if call.kwargs and draw.random() < 0.4:
        for name in rule.positional[len(call.args) :]:
            if call.kwargs.keys() & {*rule.positional}:
                call.args.append(call.kwargs.pop(name, rule.defaults.get(name)))
    elif call.args:
        kept = max(draw.randrange(len(call.args)), call.api.startswith("Tensor."))
        call.kwargs = dict(zip(rule.positional[kept:], call.args[kept:])) | call.kwargs
        del call.args[kept:]


def _fewer(draw: Random, call: Call, rule: Rule) -> None:
    if call.kwargs:
        del call.kwargs[draw.choice(list(call.kwargs))]
    elif len(call.args) > 1 and "{}" not in call.api:
        call.args.pop()


def _mode(draw: Random, call: Call, rule: Rule) -> None:
    """A layer changes its mode, and a method works in place."""
    call.is_training = not call.is_training
    if call.api.startswith("Tensor.") and not call.api.endswith("_"):
        call.api += "_"


_MUTATIONS = [
    *[_dtype, _values, _option] * 3,
    *[_size, _rank, _literal] * 2,
    _layout,
    _scalar,
    _keywords,
    _fewer,
    _mode,
]


def mutated(draw: Random, seed: Call, rule: Rule) -> Call:
    call = copy.deepcopy(seed)
    if "{}" not in call.api:
        call.api = draw.choice([api for api in rule.apis if not api.endswith("__")] or [call.api])
    for _ in range(draw.choice([1, 1, 2, 2, 3, 4])):
        draw.choice(_MUTATIONS)(draw, call, rule)
    return call


def traits(call: Call) -> set[str]:
    """What is unusual about its tensors."""
    found = {"infs" for leaf in leaves(call) if leaf in (math.inf, -math.inf)}
    for each in operands(call):
        found |= {each.dtype, each.maker, "empty" * (0 in each.shape), "0-d" * (not each.shape)}
    return found - {"", "float32", "rand", "unit", "ints", "signed", "definite", "rising"}
