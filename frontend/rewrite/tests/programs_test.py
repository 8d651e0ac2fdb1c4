"""Converts small PyTorch programs, runs both versions, and compares values and gradients.

A `.programs` file holds programs under `### name` lines. Each defines `run(x)`, where `x` is a
float32 tensor of shape (2, 3, 4). `#! nograd` leaves the gradient out, and `#! reported` asks for a
report and an error in place of a result.
"""

import os
import pathlib
import pickle
import subprocess

import numpy as np
import pytest

HERE = pathlib.Path(__file__).parent
PRELUDE = "import numpy as np\nimport torch\nimport torch.nn as nn\nimport torch.nn.functional as F\n"


def read_programs():
    programs = {}
    for path in sorted(HERE.glob("*.programs")):
        for section in path.read_text().split("\n### ")[1:]:
            name, _, text = section.partition("\n")
            programs[name.split()[0]] = (text, name.partition("#!")[2].split())
    return programs


PROGRAMS = read_programs()


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    root = tmp_path_factory.mktemp("programs")
    (root / "pytorch").mkdir()
    for name, (text, _) in PROGRAMS.items():
        (root / "pytorch" / f"{name}.py").write_text(PRELUDE + text)
    command = [os.environ["CONVERT"], f"--in_file={root / 'pytorch'}", f"--output={root / 'mindspore'}"]
    assert subprocess.run(command, capture_output=True).returncode in (0, 1)
    jobs = [name if "nograd" in flags or "reported" in flags else f"{name}+" for name, (_, flags) in PROGRAMS.items()]
    found = {}
    for side in ("pytorch", "mindspore"):
        python = os.environ[f"{side.upper()}_PYTHON"]
        subprocess.run(
            [python, HERE / "run_programs.py", side, root / f"{side}.pickle", *jobs], cwd=root / side, check=True
        )
        found[side] = pickle.loads((root / f"{side}.pickle").read_bytes())
    return root / "mindspore", found["pytorch"], found["mindspore"]


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(results, name):
    output, expected, actual = results[0], results[1][name], results[2][name]
    text = (output / f"{name}.py").read_text()
    assert not isinstance(expected, str), expected
    is_reported = "[UnConvert]" in (output / f"report_of_{name}.txt").read_text()
    assert is_reported == ("reported" in PROGRAMS[name][1]), text
    if is_reported:
        assert "run: NotImplementedError" in actual, text
        return
    assert not isinstance(actual, str), actual + text
    assert len(actual) == len(expected), text
    for got, want in zip(actual, expected):
        assert (got.shape, got.dtype) == (want.shape, want.dtype), text
        if want.dtype.kind == "f":
            np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-5, err_msg=text)
        else:
            np.testing.assert_array_equal(got, want, err_msg=text)
