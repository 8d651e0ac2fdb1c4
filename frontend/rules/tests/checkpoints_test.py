"""Files that PyTorch wrote, the format that ms_compat writes, and downloads."""

import argparse
import collections
import hashlib
import io
import math
import os
import pathlib
import pickle
import subprocess

import mindspore as ms
import ms_compat
import numpy as np
import pytest
import safetensors.numpy
from mindspore import Parameter, Tensor

WRITE_WITH_PYTORCH = """
import argparse, collections, os, numpy as np, torch

class Trap:
    def __reduce__(self):
        return os.mkdir, ("ran",)

grid = torch.arange(12.0).reshape(3, 4)
layer = torch.nn.Linear(2, 1)
layer.weight.data, layer.bias.data = torch.tensor([[1.0, 2.0]]), torch.tensor([3.0])
optimizer = torch.optim.Adam(layer.parameters(), 0.1)
def step(k):
    optimizer.zero_grad(); layer(torch.tensor([[1.0, k]])).square().sum().backward(); optimizer.step()
step(2.0)
value = {
    "views": [grid.T, grid[1:, ::2], grid[1, 1], grid[:0], grid[0].expand(2, 4)],
    "dtypes": [grid[0].to(d) for d in (torch.bfloat16, torch.half, torch.double, torch.int64, torch.uint8, torch.bool)],
    "plain": (None, 3, 0.5, "é", b"\\xff", {1}, torch.Size([2, 3]), collections.Counter([4, 4]), torch.device("cpu")),
    "dtype": torch.float16,
    "numpy": (np.float64(0.25), np.arange(6).reshape(2, 3).T),
    "args": argparse.Namespace(lr=0.1),
    "frozen": torch.nn.Parameter(grid, requires_grad=False),
    "model": layer.state_dict(),
    "wrapped": torch.nn.ModuleDict({"module": torch.nn.BatchNorm1d(2)}).state_dict(),
    "optimizer": optimizer.state_dict(),
}
torch.save(value, "zip.pt")
torch.save(value, "legacy.pt", _use_new_zipfile_serialization=False)
step(-3.0)
torch.save(layer.weight.data, "next.pt")
torch.save(layer, "module.pt")
torch.save(Trap(), "trap.pt")
torch.save(Trap(), "legacy_trap.pt", _use_new_zipfile_serialization=False)
torch.jit.trace(layer, grid[:, :2]).save("script.pt")
"""


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pytorch")
    subprocess.run([os.environ["PYTORCH_PYTHON"], "-c", WRITE_WITH_PYTORCH], cwd=folder, check=True)
    return folder


def resaved(value):
    file = io.BytesIO()
    ms_compat.save(value, file)
    file.seek(0)
    return ms_compat.load(file)


@pytest.mark.parametrize("name", ["zip.pt", "legacy.pt"])
@pytest.mark.parametrize("then", [lambda value: value, resaved])
def test_reads_pytorchs_files(written, name, then):
    value, grid = then(ms_compat.load(written / name, map_location="cpu")), np.arange(12.0).reshape(3, 4)
    for got, wanted in zip(value["views"], [grid.T, grid[1:, ::2], grid[1, 1], grid[:0], grid[[0, 0]]], strict=True):
        np.testing.assert_array_equal(got.asnumpy(), np.asarray(wanted, np.float32), strict=True)
    assert [x.dtype for x in value["dtypes"]] == [ms.bfloat16, ms.float16, ms.float64, ms.int64, ms.uint8, ms.bool_]
    assert [x.astype(ms.float32).tolist() for x in value["dtypes"]] == [[0, 1, 2, 3]] * 5 + [[0, 1, 1, 1]]
    assert value["plain"] == (None, 3, 0.5, "é", b"\xff", {1}, (2, 3), {4: 2}, "cpu")
    assert (value["dtype"], value["args"]) == (ms.float16, argparse.Namespace(lr=0.1))
    assert (value["numpy"][0], value["numpy"][1].tolist()) == (0.25, [[0, 3], [1, 4], [2, 5]])
    assert isinstance(value["frozen"], Parameter)
    assert not value["frozen"].requires_grad
    assert isinstance(value["model"], collections.OrderedDict)


def test_resumes_pytorchs_training(written):
    value = resaved(ms_compat.load(written / "zip.pt"))
    weight, bias = (Parameter(tensor) for tensor in value["model"].values())
    optimizer = ms_compat.Adam([weight, bias])
    optimizer.load_state_dict(value["optimizer"])
    ms_compat.record_gradients()
    ms_compat.backward(((weight * Tensor([1.0, -3.0])).sum() + bias).square().sum())
    optimizer.step()
    np.testing.assert_allclose(weight.asnumpy(), ms_compat.load(written / "next.pt").asnumpy(), rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("trap.pt", "mkdir"), ("legacy_trap.pt", "mkdir"), ("module.pt", "Linear"), ("script.pt", "TorchScript")],
)
def test_runs_no_code(written, name, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(RuntimeError, match=cause):
        ms_compat.load(written / name, weights_only=False)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["zip.pt", "legacy.pt", "ours.pt"])
def test_a_cut_file_is_refused(written, name, tmp_path):
    ms_compat.save([Tensor([1.0, 2.0])], written / "ours.pt")
    (tmp_path / name).write_bytes((written / name).read_bytes()[:-4])
    with pytest.raises(RuntimeError, match=f"cannot load .*{name}"):
        ms_compat.load(tmp_path / name)


def test_state_dicts_are_plain_safetensors(tmp_path):
    path = tmp_path / "weights"
    ms_compat.save({"fc.mask": Tensor([True]), "fc.weight": Tensor([[1.0, 2.0]])}, path)
    arrays = safetensors.numpy.load_file(path)
    assert {key: array.tolist() for key, array in arrays.items()} == {"fc.mask": [True], "fc.weight": [[1, 2]]}
    safetensors.numpy.save_file(arrays, path)
    ms_compat.save_safetensors(ms_compat.load_safetensors(path), path)
    assert ms_compat.load(path)["fc.weight"].tolist() == [[1, 2]]


def test_safetensors_in_memory():
    content = ms_compat.safetensors_to_bytes({"w": Tensor([1.0, 2.0])})
    assert safetensors.numpy.load(content)["w"].tolist() == [1, 2]
    assert ms_compat.safetensors_from_bytes(safetensors.numpy.save({"v": np.arange(2)}))["v"].tolist() == [0, 1]


def test_safetensors_hold_a_tied_weight_once(tmp_path):
    saved, loaded = (ms.nn.SequentialCell(ms.nn.Dense(2, 2), ms.nn.Dense(2, 2)) for _ in range(2))
    for model in (saved, loaded):
        model[1].weight = model[0].weight
    ms_compat.save_safetensors_model(saved, tmp_path / "tied")
    assert sorted(safetensors.numpy.load_file(tmp_path / "tied")) == ["0.bias", "0.weight", "1.bias"]
    assert ms_compat.load_safetensors_model(loaded, tmp_path / "tied") == (set(), [])
    assert loaded[1].weight.tolist() == saved[1].weight.tolist()
    with pytest.raises(RuntimeError, match="Unexpected"):
        ms_compat.load_safetensors_model(loaded[0], tmp_path / "tied")


@pytest.mark.parametrize("name", ["zip.pt", "legacy.pt"])
def test_layers_learn_the_version_that_saved_them(written, name):
    state = ms_compat.load(written / name)["wrapped"]
    ms_compat.consume_prefix_in_state_dict_if_present(state, "module.")
    norm, versions = ms_compat.BatchNorm1d(2), []
    ms_compat.register_load_state_dict_pre_hook(
        norm, lambda _, state, prefix, metadata, *rest: versions.append(metadata)
    )
    ms_compat.load_state_dict(norm, state)
    assert versions == [{"version": 2}]


def test_keeps_odd_keys_and_values():
    value = resaved({1: Tensor(1.0), "1": Tensor(2.0), (2, 3): [-math.inf, pathlib.Path("a/b")]})
    assert (value[1].item(), value["1"].item(), value[2, 3]) == (1, 2, [-math.inf, pathlib.Path("a/b")])


def test_a_failed_save_leaves_the_old_file(tmp_path):
    path = tmp_path / "last.pt"
    ms_compat.save({"epoch": 1}, path)
    with pytest.raises(TypeError, match="Dense at 'model'"):
        ms_compat.save({"epoch": 2, "model": ms.nn.Dense(1, 1)}, path)
    assert (ms_compat.load(path), list(tmp_path.iterdir())) == ({"epoch": 1}, [path])


def test_a_later_version_is_refused(tmp_path):
    safetensors.numpy.save_file({}, tmp_path / "new.pt", {"ms_compat.version": "3"})
    with pytest.raises(RuntimeError, match="format version 3"):
        ms_compat.load(tmp_path / "new.pt")


def test_downloads_are_checked_and_cached(written, tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    content = (written / "next.pt").read_bytes()
    good, bad = (tmp_path / f"net-{prefix}.pth" for prefix in (hashlib.sha256(content).hexdigest()[:8], "0" * 8))
    for path in (good, bad):
        path.write_bytes(content)
    with pytest.raises(RuntimeError, match="SHA-256"):
        ms_compat.load_state_dict_from_url(bad.as_uri(), check_hash=True)
    ms_compat.load_state_dict_from_url(good.as_uri(), check_hash=True)
    good.unlink()
    assert ms_compat.load_state_dict_from_url(good.as_uri()).shape == (1, 2)
    assert [path.name for path in (tmp_path / "hub/checkpoints").iterdir()] == [good.name]


def test_a_download_is_checked_against_its_hash(tmp_path):
    source, target = tmp_path / "source", tmp_path / "target"
    source.write_bytes(b"weights")
    with pytest.raises(RuntimeError):
        ms_compat.download_url_to_file(source.as_uri(), target, "000000")
    assert not target.exists()
    ms_compat.download_url_to_file(source.as_uri(), target, hashlib.sha256(b"weights").hexdigest()[:6])
    assert target.read_bytes() == b"weights"


def test_the_hub_folder_can_be_moved(tmp_path, monkeypatch):
    monkeypatch.setattr(ms_compat.training.saving, "_hub_dir", None)
    ms_compat.set_hub_dir(tmp_path)
    assert ms_compat.get_hub_dir() == str(tmp_path)


def test_safe_globals_do_not_widen_what_load_accepts():
    with ms_compat.safe_globals([os.getcwd]), pytest.raises(RuntimeError, match="runs no code"):
        ms_compat.load(io.BytesIO(pickle.dumps(os.getcwd)))
