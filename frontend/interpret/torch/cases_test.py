"""Runs the rules' own cases through shape_check, and compares the tensors that they give with PyTorch's."""

import ast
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

PRELUDE = f"""\
import math
import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

def layer(module): return module
def ints(high, *sizes): return torch.randint(high, sizes)
def signed(*sizes): return ints(2, *sizes)
def rand(*sizes): return torch.randn(sizes)
unit = tied = wide = nans = infs = rising = definite = rand
n = torch.tensor({int(inputs.ARRAYS["n"])})
"""
# The code in which a tensor may stay unknown, and why. Elsewhere, only a size that depends on data may.
EXCUSES = {
    r"_?grad(?!\(|\.conv)|allow_unused|clip_grad_norm_?|backward": "a gradient may be None",
    r"optim": "an optimizer makes its state from gradients",
    r"load|load_file|from_?buffer|read_image|decode_image": "the tensor comes from a file or from bytes",
    r"DataLoader|default_convert": "data sets are not analysed",
    r"to_pil_image|ToPILImage": "Pillow's images are not modelled",
    r"RandomApply|RandomChoice|RandomOrder": "it is not known which transforms are drawn",
    r"rotate\(.*True|expand=True": "the size of a rotated image takes trigonometry",
    r"\dj": "Python's complex numbers are not modelled",
    r"lstsq\(.*driver": "the residuals are empty unless the matrix has full rank",
    r"einsum\(.*\.int": "whether einsum widens integers depends on PyTorch's choice of kernels",
    r"register_kl|einops\.reduce\(.*torch": "the dtype comes from a function that is not called",
    r"_save_to_state_dict": "it is not tracked which buffers persist",
}
EXCUSED = re.compile(rf"\b(?:{'|'.join(EXCUSES)})\b")
# These give tensors and have no case. They need several processes, or give one of their arguments.
WITHOUT_CASE = """all_reduce all_gather all_gather_into_tensor all_to_all_single reduce_scatter reduce_scatter_tensor
broadcast_coalesced get_a_var"""
RETURNS_TENSOR = re.compile(r"\b(Tensor|Floats|Doubles|Complexes|Indices|Mask|AnyDtype|Reals|Selection|View|Alias)\b")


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


def check(case, result, path):
    """Runs the statements of a case, and returns `result`."""
    imports = [f"import {cases.LIBRARIES[name]} as {name}\n" for name in sorted(case.names() & cases.LIBRARIES.keys())]
    body = textwrap.indent(ast.unparse(ast.Module([*case.parse()[0], ast.Return(result)], [])), "    ")
    names = sorted(case.names() & inputs.ARRAYS.keys() - {"n"})  # `n` serves as a size, so it is a constant
    path.write_text(f"{PRELUDE}{''.join(imports)}def case({', '.join(names)}):\n{body}\n")
    types = ";".join(spelled(inputs.ARRAYS[name].dtype, inputs.ARRAYS[name]) for name in names)
    command = [os.environ["SHAPE_CHECK"], f"--in_file={path}", "--model=case", f"--inputs={types}", "--format=json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode in (0, 1), f"{case}\n{done.stderr}"
    return json.loads(done.stdout)


def fault_of(report, truth):
    if report["diagnostics"]:
        return f"false error: {report['diagnostics'][0]['message']}"
    if not re.fullmatch("".join(map(pattern_of, report["outputs"])), "".join(f"{tensor};" for tensor in truth)):
        return f"claims {report['outputs']}, but PyTorch gives {truth}"
    return None


def vague_parts(case, result, value, path):
    """The items of a case's result that hold a tensor which is not known exactly, each with its report."""
    is_split = isinstance(result, ast.Tuple) and not any(isinstance(item, ast.Starred) for item in result.elts)
    for part, item in zip(result.elts, value, strict=True) if is_split else [(result, value)]:
        if truth := tensors_in(item):
            report = check(case, part, path)
            if [claim for claim in report["outputs"] if claim != "?"] != truth:
                yield part, report


def must_be_exact(case):
    """A case that PyTorch runs and that is flagged `raises` is a form that is not converted."""
    return "raises" not in case.flags and not EXCUSED.search(ast.unparse(ast.Module(case.parse()[0], [])))


def is_excused(part, report):
    lacks_only_sizes = all(re.fullmatch(r"\w+\[[\d,?]*\]", claim) for claim in report["outputs"])
    if lacks_only_sizes and any("depends on data" in loss["reason"] for loss in report["losses"]):
        return True
    return bool(EXCUSED.search(ast.unparse(part)))


def faults_of(case, path):
    observed = record(case.reference())
    if observed.error:
        return
    result, truth = case.parse()[1], tensors_in(observed.result)
    report = check(case, result, path)
    if fault := fault_of(report, truth):
        yield fault
    elif report["outputs"] != truth and must_be_exact(case):
        for part, report in vague_parts(case, result, observed.result, path):
            if not is_excused(part, report):
                reasons = [loss["reason"] for loss in report["losses"]]
                yield f"{ast.unparse(part)} needs a binding or an excuse: it is {report['outputs']}, as {reasons}"


@pytest.mark.parametrize("group", sorted({family.partition("_")[0] for family in cases.families()}))
def test_every_tensor_is_exact_or_excused(group, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    warnings.simplefilter("ignore")
    chosen = cases.read(family for family in cases.families() if family.startswith(group))
    faults = [f"{case}\n    -> {fault}" for case in chosen for fault in faults_of(case, tmp_path / "case.py")]
    assert not faults, "\n".join(faults)


def rules_that_give_tensors():
    """The last parts of the PyTorch names of each. Operators are left out, as no case spells their names."""
    for path in (cases.FOLDER.parent.parent / "ms_compat").rglob("*.py"):
        for node in ast.parse(path.read_text()).body:
            if isinstance(node, ast.FunctionDef) and node.returns and RETURNS_TENSOR.search(ast.unparse(node.returns)):
                apis = re.findall(r"'[\w.]*\.(\w+)'", " ".join(map(ast.unparse, node.decorator_list)))
                if apis and not any(api.startswith("__") for api in apis):
                    yield set(apis)


def test_every_rule_that_gives_a_tensor_has_a_case_or_an_excuse():
    texts = [case.text for case in cases.read(cases.families()) if "raises" not in case.flags]
    named = {*re.findall(r"\.(\w+)", " ".join(texts)), *WITHOUT_CASE.split()}
    rules = list(rules_that_give_tensors())
    assert {"conv2d"} in rules
    assert [names for names in rules if not names & named and not any(map(EXCUSED.fullmatch, names))] == []
