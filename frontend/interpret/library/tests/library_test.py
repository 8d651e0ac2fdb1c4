"""Evaluates each line of testdata/*.cases in CPython and in the interpreter, and compares the two.

A line is an expression in the scope of testdata/scope.py. One that starts with "? " must be unknown. The interpreter's
only way out is shapes, so `spell` turns the value's text into one tensor for each character.
"""

import json
import os
import runpy
import subprocess
from pathlib import Path

import pytest

DATA = Path(__file__).parent / "testdata"
SCOPE = runpy.run_path(str(DATA / "scope.py"))
CASES = [
    line
    for path in sorted(DATA.glob("*.cases"))
    for line in path.read_text().splitlines()
    if line and not line.startswith("#")
]


def interpreted(expression):
    command = [
        os.environ["SHAPE_CHECK"],
        f"--in_file={DATA / 'scope.py'}",
        f"--model=lambda: spell(outcome(lambda: {expression}))",
        "--format=json",
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    codes = [output.removeprefix("float32[").removesuffix("]") for output in json.loads(done.stdout)["outputs"]]
    return "".join(chr(int(code)) for code in codes) if all(map(str.isdigit, codes)) else None


@pytest.mark.parametrize("case", CASES)
def test_agrees_with_cpython(case):
    expression = case.removeprefix("? ")
    expected = SCOPE["outcome"](eval(f"lambda: {expression}", SCOPE))
    assert interpreted(expression) == (expected if expression == case else None)
