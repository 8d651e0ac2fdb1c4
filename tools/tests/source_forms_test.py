"""However a Python file is saved, shape_check and graph_dump say the same about it."""

import os
import subprocess

import pytest

LAYERS = """# coding: utf-8
from torch import nn


class 网络(nn.Linear):
    def forward(self, x):
        name = "乗"  # The second byte of that character is a backslash in GBK.
        return super().forward(x).view(len(name), -1) @ x
"""
FILES = {"层.py": LAYERS, "net.py": "# coding: utf-8\nfrom 层 import 网络\n"}
FORMS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "gbk": lambda text: text.replace("utf-8", "gbk").encode("gbk"),
    "no_final_newline": lambda text: text.rstrip().encode(),
}


@pytest.fixture(params=["SHAPE_CHECK", "GRAPH_DUMP"])
def run(request, tmp_path):
    def run_tool(saved, inputs="float32[2,3]"):
        (tmp_path / "我的 项目").mkdir(exist_ok=True)
        for name, text in FILES.items():
            (tmp_path / "我的 项目" / name).write_bytes(saved(text))
        command = [os.environ[request.param], "--in_file=我的 项目/net.py", "--model=网络(3, 1)", f"--inputs={inputs}"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", check=False)
        return done.returncode, done.stdout + done.stderr

    return run_tool


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("inputs", "status"), [("float32[2,3]", 0), ("float32[2,4,3]", 1)])
def test_the_form_does_not_matter(run, form, inputs, status):
    expected = run(str.encode, inputs)
    assert expected[0] == status
    assert run(FORMS[form], inputs) == expected


def test_tabs(run):
    # A tab is one column.
    assert run(lambda text: text.replace("    ", "\t").encode()) == run(lambda text: text.replace("    ", " ").encode())


def test_an_undeclared_encoding_is_named_as_the_cause(run):
    status, text = run(lambda text: text.replace("coding", "").encode("gbk"))
    assert status == 2 and "net.py: line 2:5: the text is not UTF-8" in text
