"""What MindSpore exports, read and written again, must load in MindSpore and give the same results."""

import os
import random
import subprocess

import mindspore as ms
import numpy as np
import pytest
from mindspore import Parameter, Tensor, nn, ops
from mindspore.train import mind_ir_pb2, serialization

KEY = "0123456789ABCDEF"
IMAGE = Tensor(np.random.default_rng(0).normal(size=(2, 3, 8, 6)).astype(np.float32))


class Layers(nn.Cell):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(3, 4, (3, 2), stride=(2, 1), has_bias=True)
        self.norm = nn.BatchNorm2d(4)
        self.pool = nn.AvgPool2d((2, 3), (1, 2))
        self.dense = nn.Dense(24, 50)

    def construct(self, x):
        y = self.dense(self.pool(self.norm(self.conv(x))).reshape(2, -1))
        return ops.softmax(y[:, 1::2]) * 0.3, ops.concat([y, y], 1).astype(ms.float16), ops.ReduceSum(True)(y, 1)


class Control(nn.Cell):
    def __init__(self):
        super().__init__()
        self.total = Parameter(Tensor(1.5), name="total")
        self.choices = nn.CellList([nn.ReLU(), nn.Tanh()])

    def construct(self, x):
        while self.total < 9:
            ops.assign_add(self.total, x.abs().mean() + 1)
        if x.sum() > 0:
            x = x * self.total
        return (self.choices[(x.max() > 1).astype(ms.int32)](x) + self.total,)


def run(path, **options):
    return [each.asnumpy() for each in nn.GraphCell(ms.load(str(path), **options))(IMAGE)]


def assert_same(actual, expected):
    for left, right in zip(actual, expected, strict=True):
        np.testing.assert_array_equal(left, right, strict=True)


def copy(source, target, *words, key=None):
    env = os.environ | ({"MODEL_KEY": key} if key else {})
    command = [os.environ["COPY_MODEL"], source, target, *words]
    return subprocess.run(command, env=env, capture_output=True, text=True, errors="replace", timeout=60, check=False)


def copied(source, target, *words, key=None):
    result = copy(source, target, *words, key=key)
    assert result.returncode == 0, result.stderr
    return target


def export(cell, path, **options):
    ms.export(cell.set_train(False), IMAGE, file_name=str(path), file_format="MINDIR", **options)
    return path


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    ms.set_seed(0)
    folder = tmp_path_factory.mktemp("models")
    cells = {"layers": Layers(), "control": Control()}
    paths = {name: export(cell, folder / f"{name}.mindir") for name, cell in cells.items()}
    return {name: (cells[name], path, run(path)) for name, path in paths.items()}


@pytest.mark.parametrize("words", [[], ["erase"], ["split"]], ids=str)
@pytest.mark.parametrize("name", ["layers", "control"])
def test_a_copy_gives_the_same_results(models, tmp_path, name, words):
    _, path, expected = models[name]
    assert_same(run(copied(path, tmp_path / "copy.mindir", *words)), expected)
    assert (tmp_path / "copy_variables/data_0").exists() == ("split" in words)


def test_stored_types_are_kept_or_erased(models, tmp_path):
    path = models["layers"][1]
    listing = copy(path, tmp_path / "kept.mindir").stdout
    assert "-> float32[2,4,4,6] in Default/conv-Conv2d/Conv2D-op0" in listing
    assert copy(tmp_path / "kept.mindir", tmp_path / "erased.mindir", "erase").stdout == listing
    erased = copy(tmp_path / "erased.mindir", tmp_path / "last.mindir").stdout
    assert erased.count("-> ? in") == len(listing.splitlines())


def test_settings_as_attributes_read_as_settings_as_arguments(models, tmp_path):
    _, path, expected = models["layers"]
    names = {
        "MatMul": ["transpose_a", "transpose_b"],
        "BatchNorm": ["is_training", "epsilon", "momentum", "format"],
        "AvgPool": ["kernel_size", "strides", "pad_mode", "format"],
        "StridedSlice": [f"{kind}_mask" for kind in ["begin", "end", "ellipsis", "new_axis", "shrink_axis"]],
        "ReduceSum": ["keep_dims", "skip_mode"],
        "Concat": ["axis"],
    }
    model = mind_ir_pb2.ModelProto.FromString(path.read_bytes())
    constants = {node.name: node.attribute[0] for node in model.graph.node if node.op_type == "Constant"}
    for primitive in model.primitives:
        if settings := names.pop(primitive.op_type, None):
            (node,) = [node for node in model.graph.node if node.op_type == f"REF::{primitive.name}"]
            primitive.ClearField("prim_type")
            for name in reversed(settings):
                primitive.attribute.append(constants[node.input.pop()])
                primitive.attribute[-1].name = name
    assert not names
    (tmp_path / "old.mindir").write_bytes(model.SerializeToString())
    assert copy(tmp_path / "old.mindir", tmp_path / "new.mindir").stdout == copy(path, tmp_path / "same.mindir").stdout
    assert_same(run(tmp_path / "new.mindir"), expected)


def test_a_constant_with_none_in_it_loads(models, tmp_path):
    model = mind_ir_pb2.ModelProto.FromString(models["layers"][1].read_bytes())
    kinds = mind_ir_pb2.AttributeProto
    value = model.graph.node.add(output=["folded"], op_type="Constant").attribute.add(type=kinds.TUPLE)
    value.values.add(type=kinds.LIST).values.add(type=kinds.NONE)
    inner = value.values.add(type=kinds.TUPLE)
    inner.values.add(type=kinds.INT64, ints=[3])
    inner.values.add(type=kinds.TENSORS).tensors.add(dims=[1], data_type=1, raw_data=np.float32(4).tobytes())
    model.graph.node.add(output=["one"], op_type="Constant").attribute.add(type=kinds.INT64, i=1)
    model.primitives.add(name="pick", op_type="TupleGetItem")
    model.graph.node.add(output=["picked"], op_type="REF::pick", input=["folded", "one"])
    model.graph.output[0].name = "picked"
    (tmp_path / "folded.mindir").write_bytes(model.SerializeToString())
    path = copied(tmp_path / "folded.mindir", tmp_path / "copy.mindir", "erase")
    number, tensor = nn.GraphCell(ms.load(str(path)))(IMAGE)
    assert (number, tensor.tolist()) == (3, [4.0])


@pytest.mark.parametrize("split", [False, True])
@pytest.mark.parametrize("mode", [None, "AES-GCM", "AES-CBC"])
def test_split_and_encrypted_exports(models, tmp_path, monkeypatch, mode, split):
    cell, _, expected = models["layers"]
    if split:
        monkeypatch.setattr(serialization, "TOTAL_SAVE", 0)
    path = export(cell, tmp_path / "m.mindir", **({"enc_key": KEY.encode(), "enc_mode": mode} if mode else {}))
    if split:
        path = tmp_path / "m_graph.mindir"
    assert_same(run(copied(path, tmp_path / "clear.mindir", "plaintext", key=KEY)), expected)
    if mode:
        secret = copied(path, tmp_path / "secret.mindir", *["split"] * split, key=KEY)
        assert b"Conv2D" not in secret.read_bytes()
        assert_same(run(secret, dec_key=KEY.encode(), dec_mode=mode), expected)
        assert "not asked for" in copy(path, tmp_path / "leak.mindir", "keyless", key=KEY).stderr
        assert not (tmp_path / "leak.mindir").exists()


def test_mutants_never_crash_the_reader(models, tmp_path):
    original = models["control"][1].read_bytes()
    generator = random.Random(0)
    statuses = set()
    for _ in range(150):
        mutant = bytearray(original)
        mutant[generator.randrange(len(mutant))] = generator.randrange(256)
        (tmp_path / "mutant.mindir").write_bytes(mutant)
        statuses.add(copy(tmp_path / "mutant.mindir", tmp_path / "out.mindir").returncode)
    assert statuses == {0, 2}
