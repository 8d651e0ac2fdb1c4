"""Module rules on MindSpore's own layers and on plain Cells, which the cases never build."""

import copy

import mindspore as ms
import ms_compat
import numpy as np
import pytest
from mindspore import Parameter, Tensor, nn, ops


def normal(*shape):
    return Tensor(np.random.default_rng(sum(shape)).standard_normal(shape), ms.float32)


def assert_close(first, second):
    np.testing.assert_allclose(first.asnumpy(), second.asnumpy(), atol=1e-5)


def test_native_layers_have_pytorchs_names():
    native = nn.SequentialCell(nn.Embedding(5, 4), nn.BatchNorm2d(4), nn.LayerNorm((4,)), nn.PReLU(), nn.LSTM(4, 3, 2))
    ours = ms_compat.Sequential(
        ms_compat.Embedding(5, 4),
        ms_compat.BatchNorm2d(4),
        ms_compat.LayerNorm(4),
        ms_compat.PReLU(),
        ms_compat.LSTM(4, 3, 2),
    )
    for listing in (ms_compat.named_parameters, ms_compat.named_modules):
        assert list(dict(listing(native))) == list(dict(listing(ours)))
    assert list(ms_compat.state_dict(native)) == list(ms_compat.state_dict(ours))
    assert list(dict(ms_compat.named_buffers(native))) == ["1.running_mean", "1.running_var"]


def test_native_conv1d_saves_and_loads_pytorchs_shape():
    layer = nn.Conv1d(2, 3, 5)
    ms_compat.load_state_dict(layer, {"weight": normal(3, 2, 5)})
    assert_close(ms_compat.state_dict(layer)["weight"], normal(3, 2, 5))


def test_a_native_batch_norm_without_weights_loads_pytorchs_keys():
    statistics = {"running_mean": Tensor([1.0, 2.0]), "running_var": Tensor([3.0, 4.0])}
    norm = nn.BatchNorm2d(2, affine=False)
    ms_compat.load_state_dict(norm, statistics)
    assert norm.moving_variance.tolist() == [3.0, 4.0]
    with pytest.raises(RuntimeError, match="Missing key.*weight, bias"):
        ms_compat.load_state_dict(nn.BatchNorm2d(2), statistics)


def test_native_lstm_agrees_with_the_class():
    native = nn.LSTM(4, 6, 2, batch_first=True, bidirectional=True)
    ours = ms_compat.LSTM(4, 6, 2, batch_first=True, bidirectional=True)
    ms_compat.load_state_dict(native, ms_compat.state_dict(ours))

    def gradients(layer):
        return ms.grad(lambda: layer(normal(2, 5, 4))[0].sum(), None, list(ms_compat.parameters(layer)))()

    for first, second in zip(gradients(native), gradients(ours), strict=True):
        assert_close(first, second)


def test_native_layers_refuse_what_they_would_ignore():
    with pytest.raises(NotImplementedError):
        del ms_compat.parameter_table(nn.LSTM(4, 3))["weight_hh_l0"]
    with pytest.raises(NotImplementedError):
        ms_compat.weight_norm(nn.Dense(4, 3))


def test_a_child_added_to_a_native_sequence_runs():
    sequence = nn.SequentialCell(nn.ReLU())
    ms_compat.add_module(sequence, "last", nn.Tanh())
    assert_close(sequence(normal(3)), ops.tanh(ops.relu(normal(3))))


def test_set_train_reaches_an_override_below_a_plain_cell():
    class Frozen(ms_compat.Module):
        def __init__(self):
            super().__init__()
            self.norm = nn.BatchNorm2d(2)

        def set_train(self, mode=True):
            super().set_train(mode)
            self.norm.set_train(False)

    outer = nn.SequentialCell(Frozen()).set_train()
    assert outer[0].training
    assert not outer[0].norm.training


def test_weights_added_late_have_names_of_their_own():
    net = ms_compat.Module()
    for name in ("first", "second"):
        setattr(net, name, ms_compat.ModuleList([ms_compat.ModuleList(), ms_compat.ParameterList()]))
        getattr(net, name)[0].append(nn.Dense(2, 2))
        getattr(net, name)[1].append(normal(2))
    assert len(net.first[0][0:1]) == 1
    assert [weight.name for weight in net.get_parameters()] == list(dict(net.parameters_and_names()))


def test_a_copy_of_a_normalized_layer_has_its_own_weights():
    layer = ms_compat.weight_norm(ms_compat.Linear(4, 3, bias=False))
    twin = copy.deepcopy(layer)
    ms_compat.write(twin.weight_g, twin.weight_g * 2)
    assert_close(twin(normal(2, 4)), layer(normal(2, 4)) * 2)


def test_an_override_of_loading_is_called():
    class Renamed(nn.Cell):
        def __init__(self):
            super().__init__()
            self.new = Parameter(ops.zeros(3))

        def _load_from_state_dict(self, state, prefix, *rest):
            state[prefix + "new"] = state.pop(prefix + "old")
            super()._load_from_state_dict(state, prefix, *rest)

    net = nn.SequentialCell(Renamed())
    ms_compat.load_state_dict(net, {"0.old": normal(3)})
    assert_close(net[0].new, normal(3))


def test_containers_compile():
    class Net(nn.Cell):
        def __init__(self):
            super().__init__()
            self.stack = ms_compat.ModuleList([ms_compat.Sequential(nn.Dense(3, 3), nn.Tanh()), nn.Dense(3, 3)])
            self.named = ms_compat.ModuleDict({"head": nn.Dense(3, 3)})
            self.gains = ms_compat.ParameterList([normal(3)])

        def construct(self, x):
            for layer in self.stack:
                x = layer(x)
            for _, layer in self.named.items():
                x = layer(x)
            return x * self.gains[0]

    net = Net()
    assert_close(ms.jit(net)(normal(2, 3)), net(normal(2, 3)))


def test_the_classes_behind_weight_and_spectral_norm_apply_themselves():
    first, second = ms_compat.Linear(4, 5), ms_compat.Linear(4, 5)
    before = first.weight.asnumpy().copy()
    norm = ms_compat.WeightNorm.apply(first, "weight", 0)
    np.testing.assert_allclose(norm.compute_weight(first).asnumpy(), before, rtol=1e-5)
    spectral = ms_compat.SpectralNorm.apply(second, "weight", 200, 0, 1e-12)
    assert np.linalg.norm(spectral.compute_weight(second, True).asnumpy(), 2) == pytest.approx(1, abs=0.02)


def test_get_a_var_finds_the_first_tensor():
    tensor = ms.Tensor([1.0])
    assert ms_compat.get_a_var([1, {"key": (None, tensor)}, ms.Tensor([2.0])]) is tensor
    assert ms_compat.get_a_var([1, {}]) is None


@pytest.mark.parametrize("wrap", ["weight_norm", "spectral_norm"])
def test_an_exported_graph_uses_the_weights_that_were_loaded_last(wrap, tmp_path):
    layer = getattr(ms_compat, wrap)(ms_compat.Linear(4, 3)).set_train(False)
    x = ms.Tensor(np.random.RandomState(0).standard_normal((2, 4)), ms.float32)
    stale = layer(x).asnumpy()
    for weight in layer.trainable_params():
        weight.set_data(weight * weight + 0.5)
    ms.export(layer, x, file_name=str(tmp_path / "layer"), file_format="MINDIR")
    exported = ms.nn.GraphCell(ms.load(str(tmp_path / "layer.mindir")))(x).asnumpy()
    assert not np.allclose(exported, stale)
    np.testing.assert_allclose(exported, layer(x).asnumpy(), rtol=1e-4, atol=1e-6)
