"""What --graph_mode reports, and that MindSpore does what each report says."""

import json
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

HERE = Path(__file__).absolute().parent
TEMPLATE = """import contextlib, functools, math, random
import torch
from torch import nn
{top}
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(3, 3)
        self.k, self.name, self.items, self.scale = 2, "a_b", [], torch.ones(3)
        {prepare}

    def forward(self, x):
{body}
"""
WRAPPERS = """import functools
def doubled(function):
    @functools.wraps(function)
    def wrapper(x):
        return function(x) * 2
    return wrapper
"""


def source_of(text):
    top, _, body = text.rpartition("--\n")
    prepare = "prepare(self)" if "def prepare" in top else ""
    return TEMPLATE.format(top=top, prepare=prepare, body=textwrap.indent(body, " " * 8))


PARTS = re.split(r"^== (\w+)\n", (HERE / "models.txt").read_text(), flags=re.MULTILINE)
MODELS = {f"{name}_net": source_of(text) for name, text in zip(PARTS[1::2], PARTS[2::2], strict=True)}


def convert(folder, files, *flags):
    (folder / "in").mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / "in" / name).write_text(text)
    command = [os.environ["CONVERT"], "--in_file=in", "--output=out", *flags]
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, timeout=60)


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    """The obstacles and MindSpore's verdict, by model."""
    folder = tmp_path_factory.mktemp("models")
    files = {f"{name}.py": text for name, text in MODELS.items()} | {"wrappers.py": WRAPPERS}
    done = convert(folder, files, "--graph_mode", "--format=json")
    obstacles = {Path(file["path"]).stem: file["obstacles"] for file in json.loads(done.stdout)["files"]}
    command = [sys.executable, "-B", HERE / "run_models.py", *MODELS]
    lines = subprocess.run(command, cwd=folder / "out", stdout=subprocess.PIPE, text=True, check=True).stdout
    return obstacles, dict(json.loads(line) for line in lines.splitlines())


@pytest.mark.parametrize("name", MODELS)
def test_model(outcome, name):
    obstacles, verdicts = outcome
    marks = [(number, re.search(r"# (\w+) (\w+)$", line)) for number, line in enumerate(MODELS[name].split("\n"), 1)]
    expected = [(number, *mark.groups()) for number, mark in marks if mark]
    assert [(found["line"], found["kind"], found["effect"]) for found in obstacles[name]] == expected
    effects = {effect for _, _, effect in expected}
    assert verdicts[name] == next((effect for effect in ("fails", "differs") if effect in effects), "same")


def test_report_summary_and_status(tmp_path):
    files = {"net.py": MODELS["random_number_net"]}
    plain = convert(tmp_path, files)
    converted = (tmp_path / "out/net.py").read_text()
    assert plain.returncode == 0
    assert "Graph" not in plain.stdout + (tmp_path / "out/report_of_net.txt").read_text()

    done = convert(tmp_path, files, "--graph_mode")
    assert done.returncode == 1
    assert "Graph mode: 1 obstacle in your code.\n  net.py:13:19: frozen_value (differs)\n" in done.stdout
    line = "line 13:19: [GraphMode] frozen_value (differs): 'random.random' runs once"
    assert line in (tmp_path / "out/report_of_net.txt").read_text()
    assert (tmp_path / "out/net.py").read_text() == converted


def test_a_failure_that_may_not_happen_leaves_the_run_clean(tmp_path):
    done = convert(tmp_path, {"net.py": MODELS["in_a_setting_that_is_off_net"]}, "--graph_mode")
    assert (done.returncode, "attribute_write (may_fail)" in done.stdout) == (0, True)


def test_a_file_without_pytorch_gets_a_report(tmp_path):
    net = "from noise import jitter\n" + source_of("return x * jitter()\n")
    noise = "import random\ndef jitter():\n    return random.random()\n"
    convert(tmp_path, {"net.py": net, "noise.py": noise}, "--graph_mode")
    assert "line 3:11: [GraphMode] frozen_value" in (tmp_path / "out/report_of_noise.txt").read_text()


def test_notebook(tmp_path):
    cells = [{"cell_type": "code", "source": source} for source in ("a = 1\n", MODELS["random_number_net"])]
    notebook = json.dumps({"nbformat": 4, "metadata": {}, "cells": cells})
    done = convert(tmp_path, {"net.ipynb": notebook}, "--graph_mode", "--format=json")
    [found] = json.loads(done.stdout)["files"][0]["obstacles"]
    assert (found["cell"], found["line"], found["column"]) == (2, 13, 19)
