"""Input past each stated limit, and just inside it, under a cap on memory and CPU time."""

import os
import resource
import subprocess
from pathlib import Path

import pytest

MODEL = "import torch\n\n\ndef f(x):\n{}\n"
SOURCE_TOOLS = ["CONVERT", "SHAPE_CHECK", "GRAPH_DUMP"]
MINDIR_TOOLS = ["ACL_PREPARE", "SHAPE_CHECK", "GRAPH_DUMP"]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def run(tool, name, *flags):
    if tool == "ACL_PREPARE":
        flags = ["--soc_version=Ascend310P3", *flags]
    elif tool != "CONVERT" and name.endswith(".py"):
        flags = ["--model=f", "--inputs=float32[2]", *flags]
    command = [os.environ[tool], f"--in_file={name}", *flags]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap, check=False)
    assert done.returncode in (0, 1, 2) and "out of memory" not in done.stderr, (done.returncode, done.stderr)
    return done.returncode, done.stdout + done.stderr


def run_body(tool, body, *flags):
    Path("net.py").write_text(MODEL.format("\n".join("    " + line for line in body.split("\n"))))
    return run(tool, "net.py", *flags)


def sparse_file(name, size):
    Path(name).touch()
    os.truncate(name, size)
    return name


@pytest.mark.parametrize("tool", SOURCE_TOOLS)
def test_a_python_file_past_the_size_limit(tool):
    status, text = run(tool, sparse_file("net.py", 2**24 + 1))
    assert status != 0 and "net.py" in text and "the limit is 16777216" in text


NESTED = {
    "brackets": (lambda n: "return " + "torch.relu(" * n + "x" + ")" * n, 190),
    "lists": (lambda n: "return " + "[" * n + "x" + "]" * n, 190),
    "operators": (lambda n: "return torch.relu(x)" + " + x" * n, 3900),
    "methods": (lambda n: "return torch.relu(x)" + ".sigmoid()" * n, 1900),
    "signs": (lambda n: "return " + "-" * n + "torch.relu(x)", 900),
    "lambdas": (lambda n: "return " + "lambda: " * n + "torch.relu(x)", 900),
    "conditionals": (lambda n: "return " + "x if x.sum() else " * n + "torch.relu(x)", 900),
    "elifs": (lambda n: "if x is None: x = torch.relu(x)\n" + "elif x.sum(): return x\n" * n, 900),
}
BLOCKS = {"if": "if x.sum():", "for": "for x in x:", "while": "while x.sum():", "def": "def g(x):", "class": "class C:"}


def blocks(header, depth):
    return "".join(" " * i + header + "\n" for i in range(depth)) + " " * depth + "x = torch.relu(x)"


@pytest.mark.parametrize("tool", SOURCE_TOOLS)
@pytest.mark.parametrize("form", NESTED)
def test_nested_expressions(tool, form):
    make, depth = NESTED[form]
    assert run_body(tool, make(depth))[0] == 0
    status, text = run_body(tool, make(100_000))
    assert status != 0 and "too deeply" in text


@pytest.mark.parametrize("tool", SOURCE_TOOLS)
@pytest.mark.parametrize("header", BLOCKS)
def test_nested_blocks(tool, header):
    assert run_body(tool, blocks(BLOCKS[header], 95))[0] != 2
    status, text = run_body(tool, blocks(BLOCKS[header], 500))
    assert status != 0 and "too deeply" in text


ENDLESS = {
    "loop": "while True:\n x = torch.relu(x)",
    "recursion": "return f(torch.cat([x, x[:1]])) + f(x[1:])",
    "list": "y = [x]\nwhile True:\n y = y + y",
    "kept_lists": "y = []\nwhile True:\n y.append([x] * 1000000)",
    "string": "y = 'a'\nfor _ in range(100):\n y += y\nreturn x * len(y)",
    "kept_strings": "y = []\nwhile True:\n y.append('a' * 1000000 + str(len(y)))",
    "tuples": "y = x\nfor _ in range(100):\n y = (y, y)\nreturn y",
    "power": "return x * 9 ** 9 ** 9 ** 9",
    "tensor": "return torch.zeros(10**6, 10**6, 10**6).tolist()",
    "layers": "return torch.nn.Sequential(*[torch.nn.Linear(2, 2) for _ in range(10**9)])(x)",
}


@pytest.mark.parametrize("form", ENDLESS)
def test_an_endless_program(form):
    assert run_body("CONVERT", ENDLESS[form])[0] != 2
    assert run_body("SHAPE_CHECK", ENDLESS[form])[0] != 2


def test_the_step_budget_is_named_when_it_runs_out():
    for tool in "SHAPE_CHECK", "GRAPH_DUMP":
        status, text = run_body(tool, ENDLESS["loop"], "--max_steps=1000", "--strict")
        assert status == 1 and "step" in text


@pytest.mark.parametrize("inputs", ["[" * 50_000, "float32[" + "(" * 50_000, "float32[" + "-" * 50_000], ids=len)
def test_nested_inputs(inputs):
    status, text = run_body("SHAPE_CHECK", "return x", f"--inputs={inputs}")
    assert status == 2 and "nested too deeply" in text


def test_a_notebook_past_its_limits():
    Path("deep.ipynb").write_text('{"cells": ' + "[" * 1_000_000)
    assert run("CONVERT", "deep.ipynb")[0] == 1
    status, text = run("CONVERT", sparse_file("large.ipynb", 2**28 + 1), "--diff")
    assert status == 1 and "the limit is 268435456" in text


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, payload):
    """A length-delimited field of a protocol buffer."""
    return varint(number << 3 | 2) + varint(len(payload)) + payload


@pytest.mark.parametrize("tool", MINDIR_TOOLS)
def test_a_mindir_file_past_its_limits(tool):
    status, text = run(tool, sparse_file("large.mindir", 2**31))
    assert status == 2 and "under 2 GiB" in text
    # A model's graph has a node, whose attribute has an item, which has an item...
    attribute = b""
    for _ in range(2000):
        attribute = field(17, attribute)
    Path("deep.mindir").write_bytes(field(7, field(1, field(5, attribute))))
    status, text = run(tool, "deep.mindir")
    assert status == 2 and "nested too deeply" in text


def nested_calls(depth, calls):
    """A MindIR file in which each function calls the next so many times, and the last is a ReLU."""
    tensor = field(2, b"\x08\x02\x10\x01")  # float32[2]

    def graph(level):
        name = f"f{level}".encode()
        callees = [f"REF::f{level + 1}".encode()] * calls if level < depth else [b"ReLU"]
        values = [name + b":%d" % place for place in range(len(callees) + 1)]
        nodes = [field(1, field(1, a) + field(2, b) + field(4, c)) for a, b, c in zip(values, values[1:], callees)]
        return (
            b"".join(nodes) + field(2, name) + field(5, field(1, values[0]) + tensor) + field(6, field(1, values[-1]))
        )

    functions = (field(8, graph(level)) for level in range(1, depth + 1))
    Path("calls.mindir").write_bytes(field(7, graph(0)) + b"".join(functions))
    return "calls.mindir"


@pytest.mark.parametrize(
    ("calls", "inside", "past", "cause"), [(1, 900, 20_000, "nested calls"), (2, 12, 60, "too large")]
)
def test_calls_that_cannot_be_inlined(calls, inside, past, cause):
    assert run("ACL_PREPARE", nested_calls(inside, calls), "--output=inside")[0] == 0
    status, text = run("ACL_PREPARE", nested_calls(past, calls), "--output=past")
    assert status == 1 and cause in text
