"""What MindSpore computes, onnxruntime computes from the lowered model."""

import compositions
import control
import families
import mindspore as ms
import mint_calls
import numpy as np
import onnx
import pytest
import scipy.special
from families import normal
from harness import argument_names, assert_same, export, flatten, lower, prepare
from mindspore import Tensor, ops

OPSETS = (11, 13, 18)
ms.set_seed(0)


def check_family(net, folder, opsets=OPSETS, reference=None):
    inputs = [families.INPUTS[name] for name in argument_names(net)]
    model = export(net, inputs, folder / "net.mindir")
    expected = flatten((reference or net)(*inputs))
    for opset in opsets:
        assert_same(lower(model, folder / "out", f"--opset={opset}"), inputs, expected)
        imports = onnx.load(folder / "out/net.onnx").opset_import
        assert [(entry.domain, entry.version) for entry in imports] == [("", opset)]


@pytest.mark.parametrize(
    "family",
    [
        families.arithmetic,
        families.logic,
        families.activations,
        families.layout,
        families.indexing,
        families.reductions,
        families.products,
        families.normalization,
        families.pooling,
        families.window_edges,
        families.resizing,
        compositions.special,
        compositions.integers,
        compositions.scans,
        compositions.matrices,
        compositions.windows,
        compositions.complex_numbers,
        compositions.fourier,
    ],
)
def test_family(family, tmp_path):
    check_family(family, tmp_path)


def test_layers(tmp_path):
    check_family(families.Layers(), tmp_path)


def test_operators_without_cpu_kernels(tmp_path):
    check_family(families.without_cpu_kernels, tmp_path, reference=families.with_cpu_kernels)


@pytest.mark.parametrize("family", ["elementwise", "arrays", "reductions", "windows"])
def test_mint(family, tmp_path):
    check_family(getattr(mint_calls, family), tmp_path, [17], getattr(mint_calls, f"{family}_meant"))


def test_operators_of_late_opsets(tmp_path):
    check_family(families.late, tmp_path, opsets=[18])
    run = prepare(tmp_path / "net.mindir", tmp_path / "out", "--opset=15")
    assert run.returncode == 1
    assert "GridSampler2D has no exact ONNX form: it needs --opset=16" in run.stdout
    assert not (tmp_path / "out/net.onnx").exists()


@pytest.mark.parametrize(("kind", "node"), [(control.Branches, "If"), (control.Loops, "Loop"), (control.Case, "If")])
def test_control_flow(kind, node, tmp_path):
    net, x = kind(), normal(2, 4)
    model = export(net, [x, Tensor(0, ms.int32)], tmp_path / "net.mindir")
    counts = (0, 1, 2, -1)
    # Only a compiled network takes a tensor as the index of a CellList.
    expected = [flatten(net(x, n if kind is control.Case else Tensor(n, ms.int32))) for n in counts]
    for opset in OPSETS:
        session = lower(model, tmp_path / "out", f"--opset={opset}")
        assert node in [each.op_type for each in onnx.load(tmp_path / "out/net.onnx").graph.node]
        for n, results in zip(counts, expected, strict=True):
            assert_same(session, [x, Tensor(n, ms.int32)], results)


@pytest.mark.parametrize(
    ("make", "declared", "shapes"),
    [
        (control.Dynamic, [None, 3, None, None], [(1, 3, 9, 12), (2, 3, 16, 7), (3, 3, 21, 21)]),
        (lambda: control.over_rows, [None, 4], [(1, 4), (2, 4), (5, 4)]),
    ],
)
def test_dynamic_shapes(make, declared, shapes, tmp_path):
    net = make()
    model = export(net, [Tensor(shape=declared, dtype=ms.float32)], tmp_path / "net.mindir")
    sessions = [lower(model, tmp_path / "out", f"--opset={opset}") for opset in OPSETS]
    for shape in shapes:
        x = normal(*shape)
        expected = flatten(net(x))
        for session in sessions:
            assert_same(session, [x], expected)
    name = sessions[0].get_inputs()[0].name
    fixed = lower(model, tmp_path / "out", f"--input_shape={name}:{','.join(map(str, shapes[-1]))}")
    assert fixed.get_inputs()[0].shape == list(shapes[-1])
    assert_same(fixed, [x], expected)


def inverse_erf(x):
    return ops.erfinv(x)


def test_inverse_erf(tmp_path):
    """Near 1, MindSpore's own kernel is less exact."""
    x = np.array([-1, -0.999999, -0.991, -0.3, 0, 1e-7, 0.01, 0.9, 0.989, 0.9999, 1, 1.5], np.float32)
    session = lower(export(inverse_erf, [Tensor(x)], tmp_path / "net.mindir"), tmp_path / "out")
    assert_same(session, [Tensor(x)], [scipy.special.erfinv(x)])


def noise(x):
    shape = x.shape
    return ops.randn(shape) - ops.randn(shape) + x, ops.rand(shape) + x, ops.randint(-2, 3, shape)


def test_random_numbers(tmp_path):
    x = np.zeros((100, 100), np.float32)
    model = export(noise, [Tensor(x)], tmp_path / "net.mindir")
    session = lower(model, tmp_path / "out")
    assert "[random-numbers]" in (tmp_path / "out/net_report.txt").read_text()
    gap, uniform, whole = session.run(None, {session.get_inputs()[0].name: x})
    np.testing.assert_allclose([gap.mean(), gap.std(), uniform.mean(), uniform.std()], [0, 1.41, 0.5, 0.29], atol=0.1)
    assert np.unique(whole).tolist() == [-2, -1, 0, 1, 2]


def require_positive(x):
    if (x < 0).any():
        raise ValueError(f"{x} is negative")


def checked(x):
    require_positive(x)
    assert (x < 100).all()
    if x.sum() > 5:
        return x + 1
    if x.sum() > 2:
        return x * 2
    raise ValueError("too small")


def test_checks_are_removed_and_reported(tmp_path):
    x = ops.ones(3)
    session = lower(export(checked, [x], tmp_path / "net.mindir"), tmp_path / "out")
    assert "[removed-check]" in (tmp_path / "out/net_report.txt").read_text()
    for each in (x, x * 3):
        assert_same(session, [each], flatten(checked(each)))


def unlowerable(x):
    z = ops.Complex()(x, x)
    return ops.svd(x[0, 0], compute_uv=False), ops.cholesky(x[0, 0]), ops.real(ops.sin(z))


def test_all_refusals_are_named_at_once(tmp_path):
    model = export(unlowerable, [Tensor(np.ones((1, 2, 4, 4), np.float32))], tmp_path / "net.mindir")
    run = prepare(model, tmp_path / "out")
    assert run.returncode == 1
    for expected in ("operator Svd", "operator Cholesky", "Default/Cholesky-op", "computes on complex numbers"):
        assert expected in run.stdout
    assert not (tmp_path / "out/net.onnx").exists()
    assert (tmp_path / "out/net.mindir").exists()
