"""Writes the calls with PyTorch's records of them: `python -m harness.generator FILE < request`."""

import pickle
import sys
import warnings
from pathlib import Path
from random import Random

import torch

from .. import cases, isolation
from ..cases import Case
from ..observation import Observation
from ..record import record
from . import mutations, seeds, undefined
from .calls import Call, Rule, leaves

_TRIES_PER_CALL = 12
_SECONDS_PER_RULE = 8  # PyTorch loops for ever on some bad arguments
_SEED_FAMILIES = ("arrays", "common", "layers", "losses", "modules", "patterns", "sequences", "tensors", "vision")


def _accepted(rule: Rule, call: Call) -> tuple[Case, set[str], Observation] | None:
    if undefined.is_undefined(call) or any(type(leaf) is int and 300 < abs(leaf) < 2**24 for leaf in leaves(call)):
        return None
    states = []

    def mark(module: torch.nn.Module | None = None) -> torch.nn.Module | None:
        states.append(torch.get_rng_state())
        return module

    trial = record(Case(rule.name, 0, f"layer(None); {call.as_case()}  #! nograd"), {"layer": mark})
    if trial.error:
        return None
    is_random = not torch.equal(states[-1], torch.get_rng_state())
    case = Case(rule.name, 0, undefined.compared(call, trial.result, is_random))
    expected = record(case)
    return None if expected.error else (case, mutations.traits(call), expected)


def _calls_of(
    known: dict[str, list[Call]], seed: int, count: int, rule: Rule
) -> list[tuple[Case, set[str], Observation]]:
    """They depend only on the seed and on the cases that call this rule."""
    draw = Random(f"{seed} {rule.name}")
    starts = [call for api in rule.apis for call in known.get(api, [])]
    # A function and the method of that name may be two rules, and a case may call only the form that works in place.
    names = {api.rpartition(".")[2].removesuffix("_") for api in rule.apis}
    starts = starts or [call for calls in known.values() for call in calls if call.name.removesuffix("_") in names]
    found: dict[str, tuple[Case, set[str], Observation] | None] = {}
    for _ in range(_TRIES_PER_CALL * max(count, 15) * bool(starts)):
        call = mutations.mutated(draw, draw.choice(starts), rule)
        if call.api.startswith("Tensor.") and not call.args or call.as_case() in found:
            continue
        found[call.as_case()] = _accepted(rule, call)
        if sum(map(bool, found.values())) == count:
            break
    return [each for each in found.values() if each]


def main() -> None:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    wanted, seed = pickle.load(sys.stdin.buffer)
    known = seeds.by_api(cases.read(name for name in cases.families() if name.startswith(_SEED_FAMILIES)))
    made = isolation.results(lambda each: _calls_of(known, seed, each[1], each[0]), wanted, _SECONDS_PER_RULE)
    Path(sys.argv[1]).write_bytes(pickle.dumps([[] if isinstance(each, isolation.Death) else each for each in made]))


main()
