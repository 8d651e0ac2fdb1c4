"""Checks that our parser accepts the files that CPython accepts, and builds the same trees with the same ranges.

Run it with Python 3.14, and with the path of the dump_trees binary in $DUMP_TREES.
"""

from __future__ import annotations

import argparse
import ast
import collections
import os
import random
import re
import subprocess
import sys
import sysconfig
import unicodedata
import warnings
from collections.abc import Iterator
from pathlib import Path

from cpython_dump import Dumper, without_unknown_ranges

SAMPLES = Path(__file__).parent / "testdata" / "syntax_samples.txt"
PIECE = re.compile(r"\w+|\*\*|:=|->|[^\w]", re.DOTALL)
INSERTIONS = [
    *"()[]{},:;.=*/@-+~|<!#\\'\"_ \t\f\r\n",
    *"** := -> ... += == {{ }} () 0 1 1. 1j 0x e f b r t u é € ''' \\\n \r\n".split(" "),
    *(f" {word} " for word in "x as async await case del elif else except for from if import in is lambda".split()),
    *(f" {word} " for word in "match None not or pass return type with yield".split()),
]


def cpython_answer(source: bytes) -> str:
    try:
        tree = ast.parse(source.decode("utf-8-sig"))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return f"error {error}"
    return Dumper(source).dump(tree)


def compare(source: bytes, ours: str, theirs: str) -> str:
    """Names the outcome. The limits that parser.h states get names of their own."""
    if ours.startswith("error") and theirs.startswith("error"):
        return "both reject"
    ours = without_unknown_ranges(ours)
    if ours == theirs:
        return "same tree"
    if unicodedata.normalize("NFKC", ours) == theirs:
        return "same but for normalized names"
    if theirs.startswith("error") and "unknown Unicode character name" in theirs:
        return "accepted despite an unknown character name"
    if b"\\N{" in source:
        values = re.compile(r"(\(String \S+) =\w*")
        if values.sub(r"\1", ours) == values.sub(r"\1", theirs):
            return "same but for named escapes"
    return "different"


def mutate(text: str, rng: random.Random) -> str:
    pieces = PIECE.findall(text)
    for _ in range(rng.choice([1, 1, 2, 3])):
        at = rng.randrange(len(pieces) + 1)
        donor = rng.randrange(len(pieces) + 1)
        new = rng.choice([[], [rng.choice(INSERTIONS)], pieces[donor : donor + rng.randint(1, 4)]])
        pieces[at : at + rng.choice([0, 1, 1, 2])] = new
    return "".join(pieces)


def inputs(args: argparse.Namespace) -> Iterator[tuple[str, str, bytes]]:
    """Yields each text with its group and its label."""
    files = sorted(path for folder in args.folders for path in Path(folder).rglob("*.py") if path.is_file())
    for path in files[:: args.every]:
        yield "files", str(path), path.read_bytes()
    samples = SAMPLES.read_text(encoding="utf-8").split("\n\n")
    for sample in samples:
        for text in (sample, "\ufeff" + sample.replace("\n", "\r\n") + "\r\n", sample.replace("\n", "\r")):
            yield "samples", repr(text), text.encode()
    rng = random.Random(args.seed)
    for _ in range(args.mutations):
        text = mutate(rng.choice(samples), rng) + "\n"
        yield "mutations", repr(text), text.encode()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", default=[sysconfig.get_path("stdlib")])
    parser.add_argument("--every", type=int, default=1, help="take every Nth file")
    parser.add_argument("--mutations", type=int, default=0, help="how many mutated samples to try")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    sys.setrecursionlimit(50_000)

    counts: collections.Counter[tuple[str, str]] = collections.Counter()
    with subprocess.Popen([os.environ["DUMP_TREES"]], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as tool:
        assert tool.stdin and tool.stdout
        for group, label, source in inputs(args):
            tool.stdin.write(b"%d\n%b" % (len(source), source))
            tool.stdin.flush()
            ours = tool.stdout.readline().decode().rstrip("\n")
            assert ours, f"dump_trees stopped at {label}"
            theirs = cpython_answer(source)
            outcome = compare(source, ours, theirs)
            counts[group, outcome] += 1
            if outcome == "different":
                ours = without_unknown_ranges(ours)
                start = max(len(os.path.commonprefix([ours, theirs])) - 40, 0)
                print(f"{label}\n  ours:    {ours[start : start + 120]}\n  CPython: {theirs[start : start + 120]}")
    for (group, outcome), count in sorted(counts.items()):
        print(f"{group}: {count} {outcome}")
    return int(any(outcome == "different" for _, outcome in counts) or not counts["files", "same tree"])


if __name__ == "__main__":
    sys.exit(main())
