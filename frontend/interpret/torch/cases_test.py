"""Runs the rules' own cases through shape_check, and compares the tensors that they give with PyTorch's."""

import ast
import collections
import json
import os
import re
import subprocess
import textwrap
import warnings

import pytest
from harness import cases, inputs
from harness.observation import Values
from harness.record import record

PRELUDE = """\
import math
import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

def layer(module): return module
def rand(*sizes): return torch.randn(sizes)
def unit(*sizes): return torch.rand(sizes)
def ints(high, *sizes): return torch.randint(high, sizes)
"""
# The least share of a group's cases in which every shape and dtype is known. The others mostly take sizes from the
# elements of their inputs, or give gradients.
LEAST_EXACT = {"arrays": 0.9, "modules": 0.9, "tensors": 0.88, "training": 0.6}


def spelled(kind, array):
    return f"{kind}[{','.join(map(str, array.shape))}]"


def tensors_in(result):
    if isinstance(result, Values):
        return [] if result.kind.startswith("ndarray") else [spelled(*result)]
    if isinstance(result, dict):
        result = list(result.values())
    return [tensor for item in result for tensor in tensors_in(item)] if isinstance(result, (tuple, list)) else []


def pattern_of(claim):
    """What a claim allows, in a list of tensors that each end in a semicolon."""
    if claim == "?":
        return "(?:[^;]*;)*"
    return re.escape(claim).replace(r"\.\.\.", r"[\d,]*").replace(r"\?", r"\w+") + ";"


def check(case, path):
    statements, result = case.reference().parse()
    body = ast.unparse(ast.Module([*statements, ast.Return(result)], []))
    names = sorted(case.names() & inputs.ARRAYS.keys())
    path.write_text(f"{PRELUDE}def case({', '.join(names)}):\n{textwrap.indent(body, '    ')}\n")
    types = ";".join(spelled(inputs.ARRAYS[name].dtype, inputs.ARRAYS[name]) for name in names)
    command = [os.environ["SHAPE_CHECK"], f"--in_file={path}", "--model=case", f"--inputs={types}", "--format=json"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def verdict_of(case, path):
    """Either "exact", "partial" or "skipped", or what is wrong."""
    observed = record(case.reference())
    if observed.error:
        return "skipped"
    done = check(case, path)
    if done.returncode not in (0, 1):
        return f"status {done.returncode}: {done.stderr}"
    report = json.loads(done.stdout)
    if report["diagnostics"]:
        return f"false error: {report['diagnostics'][0]['message']}"
    claims, truth = report["outputs"], tensors_in(observed.result)
    if claims == truth:
        return "exact"
    if re.fullmatch("".join(map(pattern_of, claims)), "".join(f"{tensor};" for tensor in truth)):
        return "partial"
    return f"claims {claims}, but PyTorch gives {truth}"


@pytest.mark.parametrize("group", sorted({family.partition("_")[0] for family in cases.families()}))
def test_never_wrong_and_mostly_exact(group, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    warnings.simplefilter("ignore")
    chosen = cases.read(family for family in cases.families() if family.startswith(group))
    verdicts = {case: verdict_of(case, tmp_path / "case.py") for case in chosen}
    count = collections.Counter(verdicts.values())
    with capsys.disabled():
        print(f"\n{group}: {count['exact']} of {len(chosen) - count['skipped']} cases are exact")
    wrong = [f"{case}\n    -> {found}" for case, found in verdicts.items() if " " in found]
    assert not wrong, "\n".join(wrong)
    assert count["exact"] >= LEAST_EXACT.get(group, 0.95) * (len(chosen) - count["skipped"])
