import json
import re
from pathlib import Path

import pytest

TOOL = "SHAPE_CHECK"

# For each code, the body of a function of `x`, a float32[2,3], that has that error.
ERRORS = {
    "argument": "torch.zeros(-1)",
    "assertion": "assert x.ndim == 3",
    "axis": "x.sum(2)",
    "broadcast": "x + x.T",
    "channels": "nn.Conv1d(5, 1, 1)(x)",
    "contraction": "x @ x",
    "divisibility": "nn.functional.glu(x)",
    "dtype": "x @ x.T.double()",
    "element-count": "x.view(5)",
    "exception": "{}['key']",
    "index": "x[2]",
    "rank": "torch.bmm(x, x)",
    "size-mismatch": "torch.cat([x, x.T])",
    "too-small": "nn.Conv1d(2, 1, 4)(x)",
    "unpack": "a, b, c = x.shape",
}

FIRST_ERROR = """\
error[channels]: conv2d: the input has 8 channels, but the weight is for 4
  --> net.py:12:25, in Block.forward
12 |         return self.act(self.conv(x) + x)
   |                         ^^^^^^^^^^^^
   = input: float32[2,8,4,4]
   = weight: float32[4,4,3,3]
   = layer: blocks.1.conv (Conv2d)
   = built at net.py:8:21
         self.conv = nn.Conv2d(width, width, 3, padding=1, bias=False)
   = called from net.py:23:26, in Net.forward
         return self.head(self.blocks(self.stem(x)).mean((2, 3)))

"""

SUMMARY = """\
Layer (type)           Output            Parameters  Multiply-adds
──────────────────────────────────────────────────────────────────
Net                    float32[2,5]           1,301         40,016
├─stem (Conv2d)        float32[2,8,4,4]         104          3,072
├─blocks (Sequential)  float32[2,8,4,4]       1,152         36,864
│ ├─0 (Block)          float32[2,8,4,4]         576         18,432
│ │ ├─conv (Conv2d)    float32[2,8,4,4]         576         18,432
│ │ └─act (ReLU)       float32[2,8,4,4]           -              -
│ └─1 (Block)          float32[2,8,4,4]         576         18,432
│   ├─conv (Conv2d)    float32[2,8,4,4]         576         18,432
│   └─act (ReLU)       float32[2,8,4,4]           -              -
└─head (Linear)        float32[2,5]              45             80

Parameters: 1,301
Multiply-adds: 40,016
"""


def function(*lines):
    return {"model": "f", "source": "import torch\nfrom torch import nn\ndef f(x):\n    " + "\n    ".join(lines) + "\n"}


def report(run, *flags, **options):
    return json.loads(run("--format=json", *flags, **options))


def test_prints_outputs_and_the_count_of_unknowns(run):
    assert run() == "Outputs:\n  float32[2,5]\n0 errors, 0 unknown values\n"


def test_error_shows_line_operands_layer_and_calls(run):
    assert run(model="Net(4)", status=1).startswith(FIRST_ERROR)


@pytest.mark.parametrize("code", ERRORS)
def test_each_code(run, code):
    (error,) = report(run, inputs="float32[2,3]", status=1, **function(ERRORS[code]))["diagnostics"]
    assert (error["code"], error["location"]["line"]) == (code, 4)


def test_conditions_that_no_sizes_meet(run):
    source = function("x + torch.zeros(2)", "x + torch.zeros(3)")
    assert [each["code"] for each in report(run, inputs="float32[N]", status=1, **source)["diagnostics"]] == [
        "conditions"
    ]


def test_documented_codes_are_the_tested_ones():
    section = Path("docs/shape_check.md").read_text().split("## Codes")[1].split("\n## ")[0]
    assert set(re.findall(r"^\| `([a-z-]+)`", section, re.MULTILINE)) == {*ERRORS, "conditions"}


def test_goes_on_after_an_error(run):
    errors = report(run, inputs="float32[2,3]", status=1, **function("x @ x", "x.view(5)"))["diagnostics"]
    assert [each["location"]["line"] for each in errors] == [4, 5]


def test_symbols_give_expressions_and_conditions(run):
    text = run(inputs="float32[N,H]", **function("return x.view(x.shape[0], -1, 32)"))
    assert "float32[N,H//32,32]" in text
    assert "Conditions:\n  H % 32 == 0\n" in text


def test_inputs_may_be_literals_lists_and_keywords(run):
    source = "import torch\ndef f(parts, count, *, mode, mask=1):\n"
    source += "    return torch.cat(parts).repeat(count * len(mode)), mask\n"
    inputs = "[int64[2], int64[3]];2;mode='abc';mask=None"
    assert report(run, model="f", source=source, inputs=inputs)["outputs"] == ["int64[30]"]


def test_unknown_values_fail_only_when_strict(run):
    options = function("return x[x > 0] * 2") | {"inputs": "float32[2,3]"}
    text = run(**options)
    assert re.search(r"unknown: .*\n --> net.py:4:12\n", text)
    assert text.endswith("float32[?]\n0 errors, 2 unknown values\n")
    assert run("--strict", status=1, **options) == text
    run("--strict")


def test_endless_code_runs_into_the_step_budget(run):
    result = report(run, "--max_steps=5000", **function("n = 0", "while True: n += 1"))
    assert result["outputs"] == ["?"]
    assert "step" in result["losses"][0]["reason"]


def test_train_sets_the_mode(run):
    source = "from torch import nn\nclass M(nn.Module):\n    def forward(self, x):\n"
    source += "        return (x, x) if self.training else x\n"
    assert len(report(run, model="M()", source=source)["outputs"]) == 1
    assert len(report(run, "--train", model="M()", source=source)["outputs"]) == 2


def test_roots_are_searched_for_imports(run, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/flat.py").write_text("def f(x):\n    return x.flatten()\n")
    options = {"model": "f", "source": "from flat import f\n"}
    assert report(run, **options)["outputs"] == ["?"]
    assert report(run, "--roots=.:lib", **options)["outputs"] == ["float32[384]"]


def test_summary(run):
    assert run("--summary").startswith(SUMMARY)


def test_cache_has_hits_and_changes_no_answer(run):
    cached = report(run, "--summary", "--stats", "--contexts")
    plain = report(run, "--summary", "--stats", "--contexts", "--cache=false")
    assert [call["path"] for call in cached.pop("contexts") if call["hit"]] == ["blocks.1"]
    assert not any(call["hit"] for call in plain.pop("contexts"))
    assert (cached.pop("stats")["hits"], plain.pop("stats")["hits"]) == (1, 0)
    assert cached == plain
    assert re.search(r"└─1 \(Block\) +#\d+ +hit ", run("--contexts"))
    assert " 1 hits" in run("--stats")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("start", ["", "\ufeff"])
def test_caret_stands_under_tabs_and_chinese(run, start, newline):
    source = f"{start}# 模型{newline}def f(x):{newline}\treturn '形状', x @ x  # 错误{newline}"
    options = {"model": "f", "source": source, "inputs": "float32[2,3]", "status": 1}
    assert run(**options).splitlines()[1:4] == [
        " --> net.py:3:15, in f",
        "3 |     return '形状', x @ x  # 错误",
        "  |                    ^^^^^",
    ]
    location = report(run, **options)["diagnostics"][0]["location"]
    assert (location["column"], location["end_column"]) == (15, 20)


def test_byte_order_mark_takes_no_column(run):
    text = run(model="f", source="\ufefff = lambda x: x @ x\n", inputs="float32[2,3]", status=1)
    assert "1 | f = lambda x: x @ x\n  |               ^^^^^\n" in text


def test_long_line_is_cut_around_the_span(run):
    text = run(inputs="float32[2,3]", status=1, **function("1;" * 500 + "x @ x" + ";1" * 500))
    line, carets = text.splitlines()[2:4]
    assert len(line) < 250
    assert line.index("x @ x") == carets.index("^^^^^")


def test_only_colour_reaches_the_terminal(run):
    options = function("raise ValueError('\\x1b[2J')  # \x1b[2J") | {"status": 1}
    plain, colored = run(**options), run("--color=always", **options)
    assert "\x1b" not in plain
    assert colored != plain
    assert re.sub(r"\x1b\[[\d;]+m", "", colored) == plain


def test_sarif(run):
    log = json.loads(run("--format=sarif", model="Net(4)", status=1))
    (only,) = log["runs"]
    result = only["results"][0]
    assert log["version"] == "2.1.0"
    assert {"id": result["ruleId"]} in only["tool"]["driver"]["rules"]
    assert (result["ruleId"], result["level"]) == ("channels", "error")
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "net.py"},
        "region": {"startLine": 12, "startColumn": 25, "endLine": 12, "endColumn": 37},
    }
    assert result["relatedLocations"][0]["physicalLocation"]["region"]["startLine"] == 8
    assert [frame["location"]["message"]["text"] for frame in result["stacks"][0]["frames"]] == [
        "Block.forward",
        "Net.forward",
    ]


@pytest.mark.parametrize(
    ("flags", "options", "cause"),
    [
        ([], {"inputs": "float32[2,"}, "float32[2,"),
        ([], {"model": "Nett()"}, "Nett"),
        ([], {"model": "Net("}, "Net("),
        ([], {"model": ""}, "--model"),
        ([], {"source": "def f(:\n"}, "net.py"),
        (["--in_file=missing.py"], {}, "missing.py"),
        (["--roots=missing"], {}, "missing"),
        (["--format=xml"], {}, "--format"),
        (["--color=red"], {}, "--color"),
        (["--max_steps=0"], {}, "--max_steps"),
        (["--output=x"], {}, "--output"),
    ],
)
def test_cannot_run(run, flags, options, cause):
    assert cause in run(*flags, status=2, **options)


def test_help_lists_shared_and_own_flags(run):
    assert {"--format", "--inputs", "--strict"} <= set(run("--help").split())


@pytest.mark.parametrize(
    ("model", "fitting", "output", "clashing", "code"),
    [
        ("torch.linalg.eigvalsh", "complex64[B,N,N]", "float32[B,N]", "float32[2,3,4]", "size-mismatch"),
        ("torch.linalg.svdvals", "float32[B,5,3]", "float32[B,3]", "float32[5]", "rank"),
        ("ops.nms", "float32[N,4];float32[N];0.5", "int64[?]", "float32[5,4];float32[6];0.5", "size-mismatch"),
        ("RoIAlign(7, 1, 2)", "float32[N,C,H,W];float32[K,5]", "float32[K,C,7,7]", "?;float32[K,4]", "size-mismatch"),
        ("ops.PSRoIPool(2, 1)", "float32[N,8,H,W];?", "float32[?,2,2,2]", "float32[N,6,H,W];?", "divisibility"),
        ("T.Normalize([0] * 3, [1] * 3)", "float32[3,H,W]", "float32[3,H,W]", "float32[4,H,W]", "channels"),
        (
            "ops.DeformConv2d(4, 6, 3, padding=1)",
            "float32[N,4,H,W];float32[N,18,H,W]",
            "float32[N,6,H,W]",
            "float32[N,4,8,8];float32[N,18,6,6]",
            "size-mismatch",
        ),
    ],
)
def test_factorizations_and_torchvision_take_symbols_and_find_errors(run, model, fitting, output, clashing, code):
    source = (
        "import torch\nfrom torchvision import ops, transforms as T\nfrom torchvision.ops.roi_align import RoIAlign\n"
    )
    assert json.loads(run("--format=json", model=model, inputs=fitting, source=source))["outputs"] == [output]
    report = json.loads(run("--format=json", model=model, inputs=clashing, source=source, status=1))
    assert [error["code"] for error in report["diagnostics"]] == [code]


def test_the_source_of_torchvision_comes_before_its_rules(run, tmp_path):
    (tmp_path / "torchvision").mkdir()
    (tmp_path / "torchvision/__init__.py").write_text("")
    (tmp_path / "torchvision/ops.py").write_text("def nms(x):\n    return x.T\n")
    assert "float32[3,2]" in run(model="nms", inputs="float32[2,3]", source="from torchvision.ops import nms\n")
