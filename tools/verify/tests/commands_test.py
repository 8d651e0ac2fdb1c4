"""compare and convert_weights, through the binaries and with both frameworks.

Starting a framework takes seconds, so each run checks much. verdict_test.cc has the finer cases.
"""

import json
import os
import pathlib
import shutil
import subprocess

import pytest

TESTDATA = pathlib.Path(__file__).parent / "testdata"
MINDSPORE, PYTORCH = os.environ["MINDSPORE_PYTHON"], os.environ["PYTORCH_PYTHON"]
NET = ["--model=Net()", "--inputs=int64[4,5];[float32[4,5,6]];scale=0.5", "--ranges=0:11"]

WRITE_WEIGHTS = """
import json, sys, torch
sys.path += ["project"]
from net.model import Net
from plain import Plain

torch.manual_seed(0)
net, plain = Net(), Plain()
for tensor in [*net.state_dict().values(), *plain.state_dict().values()]:
    if tensor.is_floating_point():
        tensor.uniform_(0.2, 1)
wrapped = {f"module.{key}": value for key, value in net.state_dict().items() if key != "head.weight"}
torch.save({"epoch": 3, "model": Net().state_dict(), "average": {"state": wrapped}}, "net.pt")
torch.save({"epoch": 3, "model": plain.state_dict()}, "plain.pt")
outputs = net.eval()(torch.tensor([[1, 7, 3]]), [torch.ones(6)])["logits"], plain.eval()(torch.ones(1, 2, 1, 1))
print(json.dumps([output.flatten().tolist() for output in outputs]))
"""

PLANT_FAULT = """
def faulty():
    net = Net()
    net.blocks[1].act.construct = lambda x: x.tanh() * 1.01
    return net
"""

LOAD_CKPTS = """
import json, sys, mindspore
sys.path[:0] = ["port", "plain_port"]
from net.model import Net
from plain import Plain

net, plain = Net().set_train(False), Plain().set_train(False)
for model, recipe in zip((net, plain), sys.argv[1:]):
    exec(recipe)
ones = mindspore.ops.ones
outputs = net(mindspore.Tensor([[1, 7, 3]]), [ones(6)])["logits"], plain(ones((1, 2, 1, 1)))
print(json.dumps([output.flatten().tolist() for output in outputs]))
"""


def run(folder, *command):
    environment = os.environ | {"TMPDIR": str(folder / "tmp")}
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert not list((folder / "tmp").glob("sporeport-*"))
    return result


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("it's $here")
    shutil.copytree(TESTDATA, folder, dirs_exist_ok=True)
    for source, output in (("project", "port"), ("plain.py", "plain_port")):
        assert run(folder, os.environ["CONVERT"], f"--in_file={source}", f"--output={output}").returncode == 0
    shutil.rmtree(folder / "plain_port/ms_compat", ignore_errors=True)
    (folder / "tmp").mkdir()
    return folder


@pytest.fixture(scope="module")
def pytorch_outputs(folder):
    """Also writes the weights that gave them."""
    return json.loads(subprocess.check_output([PYTORCH, "-B", "-c", WRITE_WEIGHTS], cwd=folder))


def compare(folder, *flags):
    files = ["--in_file=project/net/model.py", "--converted=port/net/model.py"]
    interpreters = [f"--torch_python={PYTORCH}", f"--mindspore_python={MINDSPORE}"]
    return run(folder, os.environ["COMPARE"], *files, *interpreters, *flags)


def convert_weights(folder, *flags):
    net = ["--in_file=net.pt", "--converted=port/net/model.py", "--model=Net()", "--output=new.ckpt"]
    return run(folder, os.environ["CONVERT_WEIGHTS"], *net, f"--mindspore_python={MINDSPORE}", *flags)


def test_a_model_in_a_package_agrees_in_training(folder):
    result = compare(folder, *NET, "--train", "--format=json")
    assert result.returncode == 0, result.stdout + result.stderr
    report = json.loads(result.stdout)
    assert (report["agreed"]["calls"], report["agreed"]["gradients"]) == (18, 14)
    assert report["agreed"]["buffers"] >= 7
    assert [output["port"] for output in report["outputs"]] == ["float32[4,5,11]", "number[]"]
    assert report["not_compared"] == []
    assert not list((folder / "project").rglob("__pycache__"))


def test_a_fault_behind_a_zero_scale_is_found_in_its_layer(folder):
    shutil.copytree(folder / "port", folder / "faulty")
    with open(folder / "faulty/net/model.py", "a") as file:
        file.write(PLANT_FAULT)
    result = compare(folder, *NET, "--converted=faulty/net/model.py", "--converted_model=faulty()")
    assert result.returncode == 1, result.stdout + result.stderr
    assert result.stdout.startswith("The port differs, first in blocks.1.act (Tanh).\n  output: float32[4,6,5], off by")
    assert "Its input agreed" in result.stdout


def test_an_original_that_does_not_repeat_itself_proves_nothing(folder):
    files = ["--in_file=plain.py", "--converted=plain_port/plain.py", "--converted_model=Plain()"]
    model = "--model=(m := Plain(), m.conv.register_forward_hook(lambda _, x, y: y + y.clone().normal_()))[0]"
    result = compare(folder, *files, model, "--inputs=float32[1,2,3,3]")
    assert result.returncode == 2, result.stdout
    assert "does not repeat its own result, first in conv (Conv2d)" in result.stderr


def test_given_weights_and_a_port_with_no_ms_compat(folder, pytorch_outputs):
    files = ["--in_file=plain.py", "--converted=plain_port/plain.py", "--weights=plain.pt", "--format=json"]
    result = compare(folder, *files, "--model=Plain()", "--inputs=float32[1,2,1,1]", "--ranges=1:1.000001")
    assert result.returncode == 0, result.stdout + result.stderr
    assert json.loads(result.stdout)["outputs"][0]["scale"] == pytest.approx(max(pytorch_outputs[1]), rel=1e-4)


def test_ckpts_load_as_the_command_says(folder, pytorch_outputs):
    net = convert_weights(folder, "--key=average/state", "--output=net.ckpt")
    plain = convert_weights(
        folder, "--in_file=plain.pt", "--converted=plain_port/plain.py", "--model=Plain()", "--output=plain.ckpt"
    )
    assert (net.returncode, plain.returncode) == (1, 0), net.stderr + plain.stderr
    assert "skips registered buffers, such as shift" in net.stdout
    recipes = [result.stdout.partition("Load it with:")[2].replace("\n  ", "\n") for result in (net, plain)]
    assert "load_state_dict" not in recipes[1]
    outputs = json.loads(subprocess.check_output([MINDSPORE, "-c", LOAD_CKPTS, *recipes], cwd=folder))
    for found, wanted in zip(outputs, pytorch_outputs):
        assert found == pytest.approx(wanted, rel=1e-4)


def test_weights_that_do_not_fit_write_nothing(folder, pytorch_outputs):
    result = convert_weights(folder, "--in_file=plain.pt")
    assert result.returncode == 2
    assert "Missing key(s) in state_dict: shift" in result.stderr
    assert "Unexpected key(s) in state_dict: conv.weight" in result.stderr
    assert not list(folder.glob("new.ckpt*"))


@pytest.mark.parametrize(
    "flags, message",
    [
        (["--in_file=mine.ckpt", "--output=./mine.ckpt", "--overwrite"], "is the input"),
        (["--output=mine.ckpt"], "Give --overwrite"),
        (["--output=new.pt"], "must end in .ckpt"),
        (["--output=nowhere/new.ckpt"], "folder that does not exist"),
        (["--in_file=absent.pt"], "absent.pt is not a file"),
    ],
)
def test_convert_weights_refuses(folder, flags, message):
    (folder / "mine.ckpt").write_text("mine")
    result = convert_weights(folder, "--in_file=plain.py", *flags)
    assert (result.returncode, (folder / "mine.ckpt").read_text()) == (2, "mine")
    assert message in result.stderr


@pytest.mark.parametrize(
    "flag, message",
    [
        ("--inputs=float32[N,3]", "needs a number for each size"),
        ("--inputs=float32[...]", "needs a dtype and a shape"),
        ("--inputs=?", "cannot be made"),
        ("--inputs=float32[100000,100000]", "is too large"),
        ("--ranges=3:1", "LOW below HIGH"),
        ("--ranges=0:0.5", "not a range of int64"),
        ("--ranges=;;0:1", "more entries"),
        ("--tolerance=nan", "--tolerance must be"),
        ("--key=model", "need a file of weights"),
        ("--converted=absent.py", "absent.py"),
        ("--torch_python=./absent", "cannot start ./absent"),
        (f"--torch_python={MINDSPORE}", "--torch_python must have PyTorch"),
    ],
    ids=range(12),
)
def test_compare_refuses(folder, flag, message):
    result = compare(folder, *NET, flag)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
