"""Whole models in checkpoints, and files of the first format."""

import io
import json
import sys

import mindspore as ms
import ms_compat
import numpy as np
import pytest
import safetensors.numpy
from mindspore import Tensor, nn


class Tied(nn.Cell):
    built = 0

    def __init__(self):
        super().__init__()
        Tied.built += 1
        self.embed, self.head = ms_compat.Embedding(5, 4), ms_compat.Linear(4, 5, bias=False)
        self.head.weight = self.embed.weight
        self.rnn = ms_compat.LSTM(4, 4, 2)
        self.block = ms_compat.TransformerEncoderLayer(4, 2, 8, activation="gelu")
        norm = ms_compat.BatchNorm1d(3)
        self.twice = ms_compat.Sequential(norm, ms_compat.Conv1d(3, 3, 3, padding=1), norm)
        self.register_buffer("shift", Tensor([1.0]), persistent=False)
        self.scale = 3

    def construct(self, tokens):
        return self.head(self.twice(self.block(self.rnn(self.embed(tokens))[0]))) * self.scale + self.shift


def saved(value):
    file = io.BytesIO()
    ms_compat.save(value, file)
    return io.BytesIO(file.getvalue())


def written_as(structure, version):
    metadata = {"ms_compat.version": version, "ms_compat.structure": json.dumps(structure)}
    return io.BytesIO(safetensors.numpy.save({"w": np.array([1.5], np.float32)}, metadata))


def test_a_model_comes_back_whole_without_its_constructor():
    model, tokens = Tied().set_train(), Tensor([[0, 1, 2], [3, 4, 0]])
    model(tokens)
    model.set_train(False)
    model.rnn.weight_ih_l0.requires_grad = False
    built = Tied.built
    copy = ms_compat.load(saved({"model": model}))["model"]
    assert (type(copy), Tied.built, copy.block.training) == (Tied, built, False)
    assert copy.head.weight is copy.embed.weight
    assert copy.twice[0] is copy.twice[2]
    assert not copy.rnn.weight_ih_l0.requires_grad
    assert list(ms_compat.state_dict(copy)) == list(ms_compat.state_dict(model))
    np.testing.assert_array_equal(copy(tokens).asnumpy(), model(tokens).asnumpy())


def test_hooks_are_not_dropped():
    layer = ms_compat.Linear(1, 1)
    layer.register_forward_hook(lambda *_: None)
    with pytest.raises(TypeError, match="has hooks"):
        saved(layer)


@pytest.mark.parametrize(
    "structure",
    [
        {"model": ["subprocess:Popen", {}]},
        {"model": ["this:Model", {}]},
        {"model": ["mindspore.nn.cell:GraphCell", {}]},
        {"function": "torch.save"},
    ],
)
def test_only_imported_model_classes_and_activations_can_be_named(structure):
    with pytest.raises(RuntimeError, match="cannot load"):
        ms_compat.load(written_as(structure, "2"))
    assert "this" not in sys.modules


def test_version_1_is_read():
    structure = {"dict": [["w", {"parameter": ["w", False]}], ["kind", {"tuple": [{"dtype": "F16"}, 2]}]]}
    value = ms_compat.load(written_as(structure, "1"))
    assert (value["w"].tolist(), value["w"].requires_grad, value["kind"]) == ([1.5], False, (ms.float16, 2))


def test_a_state_dict_keeps_the_versions_of_its_layers():
    layer = ms_compat.Linear(1, 1)
    layer._version = 7
    assert ms_compat.load(saved(ms_compat.state_dict(layer)))._metadata == {"": {"version": 7}}
