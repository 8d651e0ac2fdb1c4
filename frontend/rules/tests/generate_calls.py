"""Generates calls of every rule that computes on tensors, and compares them with PyTorch. README.md describes it."""

import argparse
import collections
import dataclasses
import os
import pickle
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

_HERE = Path(__file__).absolute().parent
sys.path.insert(0, str(_HERE.parent))

from harness import compare, isolation, through_convert, through_rules  # noqa: E402
from harness.cases import Case  # noqa: E402
from harness.generator import documented, scope, undefined  # noqa: E402
from harness.generator.calls import Rule  # noqa: E402
from harness.observation import Observation, Program  # noqa: E402
from harness.replay import replay  # noqa: E402

# Operators and subscripts are most of what a model runs, and have the most forms.
_OPERATOR_FACTOR, _SUBSCRIPT_FACTOR = 3, 12
_VERDICTS = ("agrees", "raises", "crashes", "documented", "differs")


class Generated(NamedTuple):
    rule: Rule
    case: Case
    traits: set[str]
    expected: Observation


class Outcome(NamedTuple):
    call: Generated
    verdict: str  # one of _VERDICTS
    detail: str


def _count(rule: Rule, calls: int) -> int:
    if rule.name.endswith("etitem"):
        return calls * _SUBSCRIPT_FACTOR
    return calls * (_OPERATOR_FACTOR if any(re.search("__[^r]", api) for api in rule.apis) else 1)


def _generate(rules: list[Rule], flags: argparse.Namespace, folder: Path) -> Iterator[Generated]:
    request = pickle.dumps(([(rule, _count(rule, flags.calls)) for rule in rules], flags.seed))
    command = [flags.torch_python.absolute(), "-B", "-m", "harness.generator", folder / "calls"]
    subprocess.run(command, input=request, cwd=folder, env=os.environ | {"PYTHONPATH": str(_HERE)}, check=True)
    for rule, calls in zip(rules, pickle.loads((folder / "calls").read_bytes()), strict=True):
        for number, (case, traits, expected) in enumerate(calls):
            yield Generated(rule, dataclasses.replace(case, family=f"call_{rule.name}", line=number), traits, expected)


def _outcomes(calls: list[Generated], program_of: Callable[[Case], Program]) -> Iterator[Outcome]:
    def judge(call: Generated) -> tuple[str, str]:
        actual = replay(call.case, program_of(call.case), call.expected)
        if actual.error:
            return "raises", actual.error
        actual.result = undefined.forgiven(call.case.text, call.expected.result, actual.result)
        try:
            found = compare.difference(call.case, call.expected, actual)
        except ValueError as error:
            found = f"a weight or gradient has another shape: {error}"
        if documented.is_documented(call.case.text, found):
            return "documented", found
        return "differs" if found else "agrees", found

    for call, found in zip(calls, isolation.results(judge, calls), strict=True):
        yield Outcome(call, *(("crashes", str(found)) if isinstance(found, isolation.Death) else found))


def _confirmed(calls: list[Generated], program_of: Callable[[Case], Program]) -> list[Outcome]:
    """An error can corrupt MindSpore's process, so what seems to be a fault runs again, away from those that raise."""
    first = list(_outcomes(calls, program_of))
    again = _outcomes([each.call for each in first if each.verdict in ("differs", "crashes")], program_of)
    return [each for each in first if each.verdict not in ("differs", "crashes")] + list(again)


def _kind(outcome: Outcome) -> str:
    if outcome.verdict != "differs":
        return re.sub(r"[\d\s,]+", " ", outcome.detail)[:60]
    return outcome.detail.split()[0].partition("[")[0] + " value" * outcome.detail.endswith("differ)")


def _listing(outcomes: list[Outcome], verdict: str) -> Iterator[str]:
    """The simplest call of each rule and kind, as a case. The commonest kinds come first."""
    groups = collections.defaultdict(list)
    for each in sorted(outcomes, key=lambda each: (len(each.call.traits), len(each.call.case.text))):
        if each.verdict == verdict:
            groups[each.call.rule.name, _kind(each)].append(each)
    for (name, _), group in sorted(groups.items(), key=lambda item: -len(item[1]) * (verdict == "raises")):
        shown: list[Outcome] = []
        for each in group:
            if not any(verdict == "raises" or other.call.traits <= each.call.traits for other in shown):
                shown.append(each)
                yield f"# {verdict.upper()} {name} ({len(group)}): {each.detail}\n{each.call.case.text}\n"


def _write_lists(outcomes: list[Outcome], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for owner in {each.call.rule.owner for each in outcomes}:
        owned = [each for each in outcomes if each.call.rule.owner == owner]
        lines = (line for verdict in ("differs", "crashes", "raises") for line in _listing(owned, verdict))
        (folder / f"{owner}.txt").write_text("".join(lines))


def _summary(title: str, outcomes: list[Outcome]) -> bool:
    """Whether there is a fault."""
    count = collections.Counter(each.verdict for each in outcomes)
    print(*_listing(outcomes, "differs"), *_listing(outcomes, "crashes"), sep="", end="")
    print(f"{title}: calls={len(outcomes)}", *(f"{v}={count[v]}" for v in _VERDICTS))
    return count["differs"] > 0


def _flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-k", "--match", default="", help="only rules with this regular expression in package.name")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--calls", type=int, default=20, help="for each rule")
    parser.add_argument("--torch_python", type=Path, default=os.getenv("PYTORCH_PYTHON"), help="one that has PyTorch")
    parser.add_argument("--convert", type=Path, help="also run the calls that agree through this binary")
    parser.add_argument("--every", type=int, default=1, help="with --convert: only one call in this many")
    parser.add_argument("--lists", type=Path, help="a folder for the calls that do not agree, by package")
    flags = parser.parse_args()
    if not flags.torch_python:
        parser.error("give --torch_python, or set PYTORCH_PYTHON")
    if min(flags.calls, flags.every) < 1:
        parser.error("--calls and --every must be positive")
    flags.rules = [rule for rule in scope.rules() if re.search(flags.match, f"{rule.owner}.{rule.name}")]
    if not flags.rules:
        parser.error("no rule was chosen")
    flags.convert, flags.lists = (path and path.absolute() for path in (flags.convert, flags.lists))
    return flags


def main() -> int:
    flags = _flags()
    with tempfile.TemporaryDirectory() as scratch:
        calls = list(_generate(flags.rules, flags, Path(scratch)))
        missed = sorted({rule.name for rule in flags.rules} - {call.rule.name for call in calls})
        print(f"rules={len(flags.rules)} reached={len(flags.rules) - len(missed)}", flush=True)
        if missed:
            print("Give these a case, or a reason in harness/generator/scope.py:", *missed, flush=True)
        os.chdir(scratch)  # MindSpore leaves files behind
        outcomes = _confirmed(calls, through_rules.program_of)
        has_fault = _summary("rules", outcomes)
        if flags.lists:
            _write_lists(outcomes, flags.lists)
        if flags.convert:
            calls = [each.call for each in outcomes if each.verdict == "agrees"][:: flags.every]
            program_of = through_convert.converted([call.case for call in calls], flags.convert, Path(scratch))
            outcomes = _confirmed(calls, program_of)
            has_fault |= _summary("converted", outcomes)
            if flags.lists:
                _write_lists(outcomes, flags.lists / "converted")
    return int(has_fault or bool(missed))


if __name__ == "__main__":
    sys.exit(main())
