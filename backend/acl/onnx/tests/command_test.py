"""acl_prepare's files, flags and exit status."""

import json
import os
import signal
import subprocess

import mindspore as ms
import numpy as np
import pytest
from families import normal
from harness import assert_same, command_for, export, flatten, lower, prepare
from mindspore import nn

X = normal(2, 3, 8, 8)
KEY = b"0123456789abcdef"


class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.conv, self.norm, self.head = nn.Conv2d(3, 16, 3), nn.BatchNorm2d(16), nn.Dense(16, 40)

    def construct(self, x):
        features = self.norm(self.conv(x)).mean((2, 3))
        return self.head(features), features


@pytest.fixture(scope="module")
def net():
    ms.set_seed(0)
    return Net()


@pytest.fixture(scope="module")
def model(net, tmp_path_factory):
    return export(net, [X], tmp_path_factory.mktemp("model") / "net.mindir")


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_files(net, model, tmp_path):
    run = prepare(model, tmp_path)
    assert run.returncode == 0, run.stdout + run.stderr
    assert names(tmp_path) == ["net.mindir", "net.onnx", "net_atc.sh", "net_lite.cfg", "net_lite.sh", "net_report.txt"]
    assert run.stdout.endswith((tmp_path / "net_report.txt").read_text())
    cleaned = nn.GraphCell(ms.load(str(tmp_path / "net.mindir")))
    for got, expected in zip(flatten(cleaned(X)), flatten(net(X)), strict=True):
        np.testing.assert_allclose(got, expected, 1e-4, 1e-6)


def test_profiles_and_names(net, model, tmp_path):
    flags = ["--input_shape=x:-1,3,8,8", "--dynamic_batch_size=1,5", "--output_names=scores,features"]
    session = lower(model, tmp_path / "a b", *flags)
    assert [output.name for output in session.get_outputs()] == ["scores", "features"]
    x = normal(5, 3, 8, 8)
    assert_same(session, [x], flatten(net(x)))
    (tmp_path / "atc").write_text('#!/bin/sh\nls net.onnx && printf "%s\\n" "$@"\n')
    (tmp_path / "atc").chmod(0o755)
    path = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    words = subprocess.check_output([tmp_path / "a b/net_atc.sh", "--mode=3"], env=path, text=True).splitlines()
    assert {*flags[:2], "--model=net.onnx", "--precision_mode_v2=origin", "--mode=3"} <= set(words)


def test_external_data(net, model, tmp_path):
    assert_same(lower(model, tmp_path, "--external_above=100"), [X], flatten(net(X)))
    assert "net.onnx.data" in names(tmp_path)
    lower(model, tmp_path)
    assert "net.onnx.data" not in names(tmp_path)


@pytest.mark.parametrize("shape", ["x:2,4,8,8", "y:2,3,8,8"])
def test_a_blocker_leaves_no_earlier_model(model, shape, tmp_path):
    lower(model, tmp_path)
    run = prepare(model, tmp_path, f"--input_shape={shape}", "--format=json")
    assert run.returncode == 1
    assert names(tmp_path) == ["net_report.json"]
    assert json.loads(run.stdout) == json.loads((tmp_path / "net_report.json").read_text())


@pytest.mark.parametrize(
    "flag",
    ["--opset=10", "--opset=19", "--soc_version=", "--output_names=one", "--out_nodes=absent", "--in_file=absent"],
)
def test_bad_flags_write_nothing(model, flag, tmp_path):
    run = prepare(model, tmp_path / "out", flag)
    assert (run.returncode, run.stdout) == (2, "")
    assert not names(tmp_path)


def test_the_input_is_never_replaced(model, tmp_path):
    before = model.read_bytes()
    (tmp_path / "link").symlink_to(model.parent)
    run = prepare(model, tmp_path / "link")
    assert run.returncode == 2
    assert "is the input" in run.stderr
    assert model.read_bytes() == before


def test_an_encrypted_model_is_revealed_only_on_request(net, tmp_path):
    model = tmp_path / "net.mindir"
    ms.export(net, X, file_name=str(model), file_format="MINDIR", enc_key=KEY)
    (tmp_path / "key").write_bytes(KEY)
    assert prepare(model, tmp_path / "out").returncode == 2
    run = prepare(model, tmp_path / "out", f"--key_file={tmp_path / 'key'}")
    assert "--allow_plaintext" in run.stdout
    assert "net.onnx" not in names(tmp_path / "out")
    assert b"conv.weight" not in (tmp_path / "out/net.mindir").read_bytes()
    session = lower(model, tmp_path / "out", f"--key_file={tmp_path / 'key'}", "--allow_plaintext")
    assert_same(session, [X], flatten(net(X)))


def test_paths_with_spaces_and_chinese(model, tmp_path):
    (tmp_path / "我的 模型.mindir").write_bytes(model.read_bytes())
    lower(tmp_path / "我的 模型.mindir", tmp_path / "新 目录", "--external_above=100")


def test_nothing_is_written_through_a_link(model, tmp_path):
    out, elsewhere = tmp_path / "out", tmp_path / "elsewhere"
    out.mkdir()
    elsewhere.mkdir()
    (elsewhere / "mine").write_text("mine")
    for name in "net.onnx", "net.onnx.data", "net.mindir", "net_report.json":
        (out / name).symlink_to(elsewhere / "mine")
    (out / "net_atc.sh").symlink_to(elsewhere / "absent")
    (out / "net_lite.sh").symlink_to("net_lite.sh")
    (out / "net_variables").symlink_to(elsewhere)
    assert "is a file or a link" in prepare(model, out, "--external_above=100").stderr
    lower(model, out)
    assert (names(tmp_path), names(elsewhere)) == (["elsewhere", "out"], ["mine"])
    assert (elsewhere / "mine").read_text() == "mine"


def test_a_failed_write_keeps_the_earlier_files(model, tmp_path):
    lower(model, tmp_path)
    before = {name: (tmp_path / name).read_bytes() for name in names(tmp_path)}
    run = prepare(model, tmp_path, "--opset=17", prefix=["prlimit", "--fsize=1000"])
    assert run.returncode == 2 and "File too large" in run.stderr
    tmp_path.chmod(0o555)
    # Permissions do not bind root until it gives up its privileges.
    prefix = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    run = prepare(model, tmp_path, "--opset=17", prefix=prefix)
    assert run.returncode == 2 and "Permission denied" in run.stderr
    assert {name: (tmp_path / name).read_bytes() for name in names(tmp_path)} == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_a_whole_set_of_files(stop, tmp_path):
    model = export(nn.Dense(2048, 2048, weight_init="ones"), [normal(1, 2048)], tmp_path / "net.mindir")
    prepare(model, tmp_path / "whole", "--external_above=100")
    out = tmp_path / "out"
    out.mkdir()
    with subprocess.Popen([*command_for(model, out), "--external_above=100"], stdout=subprocess.DEVNULL) as process:
        while not names(out) and process.poll() is None:
            pass
        process.send_signal(stop)
    assert names(out) == names(tmp_path / "whole")
    assert (out / "net.onnx.data").read_bytes() == (tmp_path / "whole/net.onnx.data").read_bytes()
