"""shape_check and graph_dump on files that MindSpore exports."""

import json
import os
import subprocess

import mindspore as ms
import numpy as np
import pytest
from mindspore import Tensor, nn, ops

KEY = "0123456789abcdef"


class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.head = nn.Dense(4, 6)

    def construct(self, x):
        y = self.head(x)
        if y.sum() > 0:
            y = ops.tanh(y)
        return y, y.reshape(-1, 3)


class Unusual(nn.Cell):
    def construct(self, x):
        return ops.bessel_k1(x)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("models")
    x = Tensor(np.ones((2, 4), np.float32))
    ms.export(Net(), x, file_name=str(path / "net"), file_format="MINDIR")
    ms.export(Net(), x, file_name=str(path / "secret"), file_format="MINDIR", enc_key=KEY.encode())
    ms.export(Unusual(), x, file_name=str(path / "unusual"), file_format="MINDIR")
    return path


def run(tool, model, *flags, status=0):
    command = [os.environ[tool], f"--in_file={model}", *flags]
    done = subprocess.run(command, env=os.environ | {"KEY": KEY}, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stderr if status == 2 else done.stdout


def outputs(model, *flags):
    return json.loads(run("SHAPE_CHECK", model, "--format=json", "--strict", *flags))["outputs"]


def test_infers_from_declared_or_given_inputs(folder):
    assert outputs(folder / "net.mindir") == ["float32[2,6]", "float32[4,3]"]
    assert outputs(folder / "net.mindir", "--inputs=x=float32[N,4]") == ["float32[N,6]", "float32[2*N,3]"]


def test_error_names_the_layer(folder):
    text = run("SHAPE_CHECK", folder / "net.mindir", "--inputs=float32[2,5]", status=1)
    assert "error[contraction]" in text
    assert "layer: head (Dense)" in text


def test_unknown_operator_is_listed(folder):
    assert "no rule for BesselK1" in run("SHAPE_CHECK", folder / "unusual.mindir")
    run("SHAPE_CHECK", folder / "unusual.mindir", "--strict", status=1)


def test_encrypted_file_needs_its_key(folder):
    assert "key" in run("SHAPE_CHECK", folder / "secret.mindir", status=2)
    assert outputs(folder / "secret.mindir", "--key_env=KEY") == outputs(folder / "net.mindir")


@pytest.mark.parametrize("flag", ["--model=Net()", "--inputs=y=float32[2,4]", "--inputs=float32[2,4];1"])
def test_flags_that_do_not_fit(folder, flag):
    run("SHAPE_CHECK", folder / "net.mindir", flag, status=2)


@pytest.mark.parametrize("form", ["text", "json", "dot", "html"])
def test_graph_shows_the_arms_of_a_branch(folder, form):
    text = run("GRAPH_DUMP", folder / "net.mindir", f"--format={form}")
    assert "Tanh" in text
    assert "float32[4,3]" in text
