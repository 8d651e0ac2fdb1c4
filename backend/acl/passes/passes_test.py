"""Exports networks with MindSpore, which must then run their normal forms with the same results."""

import os
import subprocess

import mindspore as ms
import numpy as np
import pytest
from mindspore import Parameter, Tensor, mint, nn, ops

ms.set_context(mode=ms.GRAPH_MODE)
ms.set_seed(0)
ms.runtime.launch_blocking()

X = np.random.default_rng(0).standard_normal((3, 4), np.float32)
EFFECTS = {"Load", "UpdateState", "Depend", "Print", "Assign", "AssignAdd"}


class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Dense(4, 4), nn.Dense(4, 4)
        self.layers = nn.CellList([nn.Dense(4, 4), nn.ReLU(), nn.Tanh()])
        self.total = Parameter(Tensor(np.ones((3, 4), np.float32)))


class Branches(Net):
    def construct(self, x, n):
        if x.sum() > 0:  # noqa: SIM108
            y = self.first(x)
        else:
            y = self.second(x) * 2
        return self.layers[n](y) + x, y


class NestedLoops(Net):
    def construct(self, x, n):
        i = n * 0
        while i < n:
            j = n * 0
            while j <= i:
                x = ops.tanh(self.first(x))
                j = j + 1
            x = x * 2 if x.sum() > 0 else x - 1
            i = i + 1
        return self.second(x), i


class NestedBreaks(Net):
    def construct(self, x, n):
        i = n * 0
        while i < n:
            i = i + 1
            j = n * 0
            while j < n:
                j = j + 1
                x = x + 0.25
                if x.sum() > 9:
                    break
            if x.sum() < 0:
                continue
            x = x * 1.5
        return x, i


class InPlace(Net):
    def construct(self, x, n):
        y = ops.relu(x)
        before = y * 3
        alias = y
        y += x
        between = alias + 1
        y *= 2
        y -= 1
        return before, between, alias, y


class InPlaceUnderControl(Net):
    def construct(self, x, n):
        y = ops.tanh(x)
        if x.sum() > 0:
            y += 1
        i = n * 0
        while i < n:
            y *= 2
            i += 1
        return y + x, i


class ThroughViews(Net):
    def construct(self, x, n):
        y = x * 1
        turned = mint.transpose(y, 0, 1)
        y += 1
        seen = turned * 1
        turned += x.reshape(4, 3)
        left, right = mint.split(y, 2, 1)
        left *= 3
        return y * 1, seen, right * 1


class Updates(Net):
    def construct(self, x, n):
        before = self.total * x
        ops.assign_add(self.total, x)
        return before, self.total * x


class Rows(Net):
    def construct(self, x):
        total = x[0]
        for i in range(x.shape[0]):
            total = total * 0.5 + x[i]
        return total, x.reshape(x.shape[0] * 2, -1)


class WritesAndBreaks(Net):
    def construct(self, x, n):
        while n > 0:
            ops.assign_add(self.total, x)
            if self.total.sum() > 20:
                break
            n = n - 1
        return self.total * x


class DrawsAndBreaks(Net):
    def construct(self, x, n):
        while n > 0:
            x = x + ops.standard_normal(x.shape)
            if x.sum() > 5:
                break
            n = n - 1
        return x


class Breaks(Net):
    def construct(self, x, n):
        while n > 0:
            x = x * 2 + self.total / 64
            if x.sum() > 5:
                break
            n = n - 1
        return self.first(x), n


def inputs(x=X, n=2):
    return Tensor(x.copy()), Tensor(n, ms.int32)


def export(net, arguments, folder):
    ms.export(net, *arguments, file_name=str(folder / "model"), file_format="MINDIR")
    return folder / "model.mindir"


def run(variable, *arguments):
    return subprocess.run([os.environ[variable], *arguments], capture_output=True, text=True, check=False)


def normalize(model, shapes=""):
    """Gives the loaded normal form, and the words that describe it."""
    cleaned = model.with_name(f"cleaned{len(shapes)}.mindir")
    done = run("NORMALIZE_FILE", model, cleaned, shapes)
    assert done.returncode == 0, done.stderr
    words = done.stdout.split()
    assert not [word for word in words if word in EFFECTS or word.startswith("Inplace")]
    return nn.GraphCell(ms.load(str(cleaned))), words


def assert_same(got, expected):
    for ours, theirs in zip(got, expected, strict=True):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        np.testing.assert_allclose(ours.asnumpy(), theirs.asnumpy(), 1e-5, 1e-6)


@pytest.mark.parametrize(
    ("kind", "structure"),
    [
        (Branches, {"Case", "If"}),
        (NestedLoops, {"If", "Loop"}),
        (Breaks, {"If", "Loop"}),
        (NestedBreaks, {"If", "Loop"}),
        (InPlace, set()),
        (InPlaceUnderControl, {"If", "Loop"}),
    ],
)
def test_same_results(kind, structure, tmp_path):
    net = kind()
    model = export(net, inputs(), tmp_path)
    cleaned, words = normalize(model)
    assert set(words) & {"Case", "If", "Loop"} == structure
    for x, n in [(X, 2), (-X, 1), (X, 0), (abs(X) / 4, 2), (abs(X), 2)]:
        assert_same(cleaned(*inputs(x, n)), net(*inputs(x, n)))
    compared = run("COMPARE_MINDIR", model)
    assert compared.returncode == 0, compared.stdout


def test_writes_through_views(tmp_path):
    cleaned, _ = normalize(export(ThroughViews(), inputs(), tmp_path))
    y = X + 1 + X.reshape(4, 3).T
    y[:, :2] *= 3
    assert_same(cleaned(*inputs()), [Tensor(each.copy()) for each in (y, (X + 1).T, y[:, 2:])])


def test_weight_update_is_reported(tmp_path):
    cleaned, words = normalize(export(Updates(), inputs(), tmp_path))
    assert "dropped:AssignAdd:total" in words
    for _ in range(2):
        assert_same(cleaned(*inputs()), [Tensor(X), Tensor((1 + X) * X)])


def test_dynamic_size_stays_dynamic_or_is_folded(tmp_path):
    net = Rows()
    model = export(net, [Tensor(shape=[None, 4], dtype=ms.float32)], tmp_path)
    for rows in (3, 2):
        # MindSpore fixes the length of a range in a loaded graph when it first runs it.
        dynamic, words = normalize(model)
        assert {"Loop", "Shape"} <= set(words)
        assert_same(dynamic(Tensor(X[:rows])), net(Tensor(X[:rows])))
    static, words = normalize(model, "float32[3,4]")
    assert not {"Loop", "Shape", "ScalarMul"} & set(words)
    assert_same(static(Tensor(X)), net(Tensor(X)))


def test_write_that_would_be_repeated_is_refused(tmp_path):
    done = run("NORMALIZE_FILE", export(WritesAndBreaks(), inputs(), tmp_path), tmp_path / "cleaned.mindir")
    assert done.returncode == 1
    assert "AssignAdd at " in done.stderr


def test_draw_that_would_be_repeated_is_refused(tmp_path):
    done = run("NORMALIZE_FILE", export(DrawsAndBreaks(), inputs(), tmp_path), tmp_path / "cleaned.mindir")
    assert done.returncode == 1
    assert "random numbers" in done.stderr


def test_shape_error_names_the_call(tmp_path):
    model = export(Branches(), inputs(), tmp_path)
    done = run("NORMALIZE_FILE", model, tmp_path / "cleaned.mindir", "float32[3,5];int32[]")
    assert done.returncode == 1
    assert "MatMul at " in done.stderr
