"""Finds the first difference between two observations of a case."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np

from .cases import Case
from .observation import Layer, Observation, Values

_TOLERANCE = 1e-5
_COARSE = {"float16": 4e-3, "bfloat16": 3e-2}
_GRADIENT_FACTOR = 10
# These come from broken code, and refuse nothing.
_FAULTS = ("NameError", "SyntaxError")
# MindSpore's own normalization layers do not count batches.
_OPTIONAL_STATE = "num_batches_tracked"


def _values(what: str, expected: np.ndarray, actual: np.ndarray, tolerance: float) -> Iterator[str]:
    if expected.dtype.kind in "fc":
        # Rounding errors follow the size of the terms, which a result near zero does not show.
        scale = np.clip(np.abs(expected[np.isfinite(expected)]).max(initial=0), 0.1, 10)
        same = np.isclose(actual, expected, tolerance, tolerance * scale, equal_nan=True)
    else:
        same = actual == expected
    if not np.all(same):
        first = tuple(int(position) for position in np.argwhere(~same)[0])
        yield f"{what}{list(first)} is {actual[first]}, not {expected[first]} ({np.sum(~same)} of {same.size} differ)"


def _distribution(what: str, expected: np.ndarray, actual: np.ndarray) -> Iterator[str]:
    if expected.size < 16:
        return
    expected, actual = (np.real(array).astype(np.float64) for array in (expected, actual))
    noise = 6 / np.sqrt(expected.size)
    spread = max(expected.std(), actual.std())
    if not abs(actual.mean() - expected.mean()) <= noise * spread + 1e-6:
        yield f"{what} has mean {actual.mean():.4g}, not {expected.mean():.4g}"
    if not abs(actual.std() - expected.std()) <= min(noise + 0.02, 0.6) * spread + 1e-6:
        yield f"{what} has spread {actual.std():.4g}, not {expected.std():.4g}"


def _result(what: str, expected: Any, actual: Any, flags: dict[str, str]) -> Iterator[str]:
    tolerance = float(flags.get("tol", _TOLERANCE))
    if type(expected) is not type(actual):
        yield f"{what} is {type(actual).__name__} {actual!s:.60}, not {type(expected).__name__} {expected!s:.60}"
    elif isinstance(expected, Values):
        if (expected.kind, expected.array.shape) != (actual.kind, actual.array.shape):
            yield f"{what} is {actual.kind}{list(actual.array.shape)}, not {expected.kind}{list(expected.array.shape)}"
        elif "random" in flags:
            yield from _distribution(what, expected.array, actual.array)
        elif "shape" not in flags:
            yield from _values(what, expected.array, actual.array, max(tolerance, _COARSE.get(expected.kind, 0)))
    elif isinstance(expected, dict):
        if list(expected) != list(actual):
            yield f"{what} has keys {list(actual)}, not {list(expected)}"
        for key in expected:
            yield from _result(f"{what}[{key!r}]", expected[key], actual[key], flags)
    elif isinstance(expected, (tuple, list)):
        if len(expected) != len(actual):
            yield f"{what} has {len(actual)} items, not {len(expected)}"
        for position, pair in enumerate(zip(expected, actual)):
            yield from _result(f"{what}[{position}]", pair[0], pair[1], flags)
    elif isinstance(expected, (float, complex)):
        if not flags.keys() & {"random", "shape"}:
            yield from _values(what, np.array(expected), np.array(actual), tolerance)
    elif expected != actual:
        yield f"{what} is {actual!r}, not {expected!r}"


def _layer(expected: Layer, actual: Layer, flags: dict[str, str]) -> Iterator[str]:
    if odd := [key for key in expected.final.keys() ^ actual.final.keys() if not key.endswith(_OPTIONAL_STATE)]:
        yield f"only one framework's layer has {sorted(odd)}"
    for key in sorted(expected.initial.keys() & actual.initial.keys()):
        initial = expected.initial[key]
        if np.unique(initial).size == 1 and (initial.size > 1 or float(initial.sum() * 100).is_integer()):
            yield from _values(f"initial {key}", initial, actual.initial[key].reshape(initial.shape), _TOLERANCE)
        else:
            yield from _distribution(f"initial {key}", initial, actual.initial[key])
    if not flags.keys() & {"random", "shape"}:
        for key in sorted(expected.final.keys() & actual.final.keys()):
            final = actual.final[key].reshape(expected.final[key].shape)
            yield from _values(f"final {key}", expected.final[key], final, float(flags.get("tol", _TOLERANCE)))


def _gradients(expected: Observation, actual: Observation, tolerance: float) -> Iterator[str]:
    """No gradient counts as zeros. Where PyTorch's is not finite, any value will do."""
    for name in sorted(expected.gradients.keys() | actual.gradients.keys()):
        zeros = np.zeros_like(expected.gradients.get(name, actual.gradients.get(name)))
        wanted, found = expected.gradients.get(name, zeros), actual.gradients.get(name, zeros)
        found = np.where(np.isfinite(wanted), found.reshape(wanted.shape), wanted)
        yield from _values(f"gradient of {name}", wanted, found, tolerance)


def _differences(case: Case, expected: Observation, actual: Observation) -> Iterator[str]:
    flags = case.flags
    if "raises" in flags and not actual.error.startswith(_FAULTS):
        yield "" if actual.error else "it does not raise"
    if expected.error:
        yield f"PyTorch raises {expected.error}"
    if actual.error:
        yield actual.error
    yield from _result("result", expected.result, actual.result, flags)
    for wanted, found in zip(expected.layers, actual.layers, strict=True):
        yield from _layer(wanted, found, flags)
    yield from _gradients(expected, actual, _GRADIENT_FACTOR * float(flags.get("tol", _TOLERANCE)))


def difference(case: Case, expected: Observation, actual: Observation) -> str:
    """Empty when they agree."""
    return next(_differences(case, expected, actual), "")


def difference_when_converted(case: Case, expected: Observation, actual: Observation) -> str:
    """The same, for a case that may say how its converted form departs. A mark that is not needed fails."""
    mark = case.flags.get("converted")
    if mark == "agrees":
        case = dataclasses.replace(case, text=case.text.replace("#! raises", "#! nograd"))
    found = difference(case, expected, actual)
    if mark in (None, "agrees"):
        return found
    if mark == "raises" and actual.error and not actual.error.startswith(_FAULTS):
        return ""
    if mark == "differs" and found and not actual.error:
        return ""
    return f"it is marked converted={mark}, but: {found or 'it agrees'}"
