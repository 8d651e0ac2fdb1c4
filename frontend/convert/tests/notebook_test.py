"""Jupyter notebooks."""

import json
from pathlib import Path

import pytest

from frontend.convert.tests.support import MODEL, contents, convert, python, write


def notebook(*sources, language="python", as_lines=True, **style):
    def cell(source):
        return {
            "cell_type": "markdown" if source.startswith("# Title") else "code",
            "outputs": [{"text": ["import torch\n"], "source": 1.50, "loss": float("nan")}],
            "source": source.splitlines(keepends=True) if as_lines else source,
        }

    return json.dumps({"cells": list(map(cell, sources)), "metadata": {"kernelspec": {"language": language}}}, **style)


def sources(path):
    return ["".join(cell["source"]) for cell in json.loads(Path(path).read_text())["cells"]]


def test_cells_are_one_module_that_runs_from_its_folder(monkeypatch):
    use = "x = torch.arange(4.0).view(2, 2)\nprint(torch.einsum('ii', Net()(x)).item())"
    write({"in/demo/x.ipynb": notebook("import torch", MODEL, "", use), "in/demo/__init__.py": ""})
    write({"in/demo/x.py": MODEL, "in/demo/.ipynb_checkpoints/x.ipynb": "{"})
    assert "1 of 1 notebook" in convert("--in_file=in")
    monkeypatch.chdir("output/demo")
    assert "cell 2, line 5:4: [Convert] 'forward'" in Path("report_of_x.ipynb.txt").read_text()
    assert "cell" not in Path("report_of_x.txt").read_text()
    assert python("-c", "\n".join(sources("x.ipynb"))) == "3.0\n"


@pytest.mark.parametrize("style", [{"indent": 1, "ensure_ascii": False}, {"indent": "\t"}, {}, {"as_lines": False}])
def test_only_code_changes(style):
    write({"in/net.py": MODEL})
    convert("--in_file=in")
    others = ("# Title\nimport torch", "!pip install torch\n", "pip install torch", "%%bash\necho 'é")
    write({"in/net.ipynb": notebook(*others, MODEL, **style), "in/plain.ipynb": notebook("x = (", **style)})
    write({"in/other.ipynb": notebook(MODEL, language="julia")})
    convert("--in_file=in")
    output = contents("output")
    assert output["net.ipynb"].decode() == notebook(*others, output["net.py"].decode(), **style)
    for name in "plain.ipynb", "other.ipynb":
        assert output[name] == Path("in", name).read_bytes() and f"report_of_{name}.txt" not in output
    convert("--in_file=output", "--output=again")
    assert contents("again") == output


def test_magics_stay_and_the_python_in_them_is_converted():
    magics = (
        "%matplotlib inline\nfiles = !ls 'a\nlen?\nif files:\n    !echo a \\\n  b (\n"
        "n = (7\n% 2\n!= 0)\ns = '''\n%d\n'''\nx = torch.float32"
    )
    timed = "%timeit -n 5 f(torch.float32)\ny = %time torch.float32\n"
    write({"x.ipynb": notebook("\n%%time\nimport torch", magics, timed)})
    result = json.loads(convert("--in_file=x.ipynb", "--format=json"))
    expected = ["\n%%time\nimport mindspore as ms", magics, timed]
    assert sources("output/x.ipynb") == [text.replace("torch.", "ms.") for text in expected]
    places = [(each["cell"], each["line"], each["column"]) for each in result["files"][0]["findings"]]
    assert places == [(2, 13, 4), (3, 1, 15), (3, 2, 10)]


def test_the_value_at_the_end_of_a_cell_is_still_shown():
    write({"x.ipynb": notebook("import torch\ntorch.float32\ntorch.float16  # shown", "torch.int64")})
    assert "3 native" in convert("--in_file=x.ipynb")
    assert sources("output/x.ipynb") == ["import mindspore as ms\nms.float16  # shown", "ms.int64"]


def test_cells_that_cannot_be_converted_are_reported():
    left = ["x = 1\ndef f(:", "%%writefile net.py\nimport torch"]
    write({"x.ipynb": notebook(*left, MODEL, "import timm")})
    assert "code cell: 2 uses, first at x.ipynb:cell 1:" in convert("--in_file=x.ipynb", status=1)
    report = Path("output/report_of_x.ipynb.txt").read_text()
    assert "cannot be parsed (line 2:" in report and "cell 4, line 1:0: [UnConvert] 'timm'" in report
    converted = sources("output/x.ipynb")
    assert converted[:2] == left and "construct" in converted[2]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not valid JSON, as it ends too soon"),
        ('{"cells": [\n<<<<<<< HEAD\n]}', "line 2: this is not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ('{"worksheets": []}', "not a notebook of format 4"),
        ('{"cells": [{"cell_type": "code", "source": [1]}]}', "cell 1 has no source"),
    ],
    ids=["empty", "conflict", "deep", "old", "source"],
)
def test_a_bad_notebook_is_copied(text, cause):
    write({"x.ipynb": text})
    assert cause in convert("--in_file=x.ipynb", status=1)
    assert Path("output/x.ipynb").read_text() == text
