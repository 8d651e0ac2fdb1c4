"""Containers, gradient modes and custom Functions in a compiled graph: the eager result, or no graph at all."""

import copy

import mindspore as ms
import ms_compat
import numpy as np
import pytest
from mindspore import Parameter, Tensor, nn, ops


def _input():
    return Tensor(np.random.default_rng(0).standard_normal((2, 3)), ms.float32)


class Scaled(ms_compat.Function):
    @staticmethod
    def forward(ctx, x, weight, factor=2, note="text"):
        ctx.factor, ctx.note = factor, note
        ctx.save_for_backward(x, weight)
        return ops.stop_gradient(x).round() * weight * ctx.factor

    @staticmethod
    def backward(ctx, gradient):
        x, weight = ctx.saved_tensors
        return gradient * weight * ctx.factor, (gradient * x).sum(0), None


class Branches(ms_compat.ModuleList):
    def construct(self, x):
        return ops.cat([branch(x) for branch in self])


class Named(ms_compat.ModuleDict):
    def construct(self, x):
        for name in self:
            x = self[name](x) * (2 if name == "first" else 3)
        for name, child in ms_compat.module_table(self).items():
            x = child(x) + (1 if name == "cells" else 4)
        return x


class Model(nn.Cell):
    def __init__(self, body):
        super().__init__()
        self.body = body
        dense = ms_compat.Linear(3, 3)
        self.repeated = ms_compat.ModuleList([dense, dense, copy.deepcopy(dense)])
        self.in_place = nn.SequentialCell(nn.Dense(3, 3), ms_compat.writing(ms_compat.ReLU(inplace=True)))
        self.weight = Parameter(Tensor([1.0, -2.0, 3.0]))
        self.branches = Branches([nn.Dense(3, 3), nn.ReLU()])
        self.named = Named({"first": nn.Dense(3, 3), "cells": nn.Tanh()})
        self.listed = nn.CellList([nn.Dense(3, 3)])
        self.normed = ms_compat.spectral_norm(ms_compat.weight_norm(ms_compat.Linear(3, 3), "bias", None))
        self.set_train(False)

    @ms_compat.no_grad()
    def statistics(self, x, power=1):
        return {"mean": [x.mean() ** power, None]}

    def construct(self, x):
        return self.body(self, x)


def containers(model, x):
    return model.normed(ms_compat.module_table(model.listed)["0"](model.named(model.branches(x))))


def repeated_children(model, x):
    for child in ms_compat.children(model.repeated):
        x = child(x)
    return x


def unseen_write(model, x):
    return ms_compat.seen(model.in_place)(ms_compat.shared(x, lambda t: t.reshape(-1, 3)))


def custom(model, x):
    return Scaled.apply(x, model.weight, 3) * x


def decorated(model, x):
    with ms_compat.cuda_autocast(enabled=False):
        return ms_compat.checkpoint(ops.mul, x, model.statistics(x, power=2)["mean"][0], use_reentrant=False)


def blocks(model, x):
    with ms_compat.no_grad():
        y = x * 2
    with ms_compat.set_grad_enabled(False):
        return x if ms_compat.requires_grad(y) else x * y


def _exported(model, folder):
    ms.export(model, _input(), file_name=str(folder / "model"), file_format="MINDIR")
    return nn.GraphCell(ms.load(str(folder / "model.mindir")))


def _compiled(model):
    def run(x):
        return model(x)

    return ms.jit(run)


@pytest.mark.parametrize("body", [containers, repeated_children, unseen_write, custom, decorated, blocks])
def test_an_export_gives_the_eager_result(body, tmp_path):
    model = Model(body)
    found = _exported(model, tmp_path)(_input())
    assert ms_compat.is_grad_enabled()
    np.testing.assert_allclose(found.asnumpy(), model(_input()).asnumpy(), 1e-5, 1e-6)


def test_a_decorator_stops_the_gradient():
    x = _input()
    found = ms.grad(_compiled(Model(decorated)))(x)
    np.testing.assert_allclose(found.asnumpy(), np.full(x.shape, x.asnumpy().mean() ** 2), 1e-5)


def test_a_custom_gradient_is_not_replaced():
    with pytest.raises(RuntimeError, match="custom Function"):
        ms.grad(_compiled(Model(custom)))(_input())


def test_a_block_cannot_stop_a_gradient_under_jit():
    with pytest.raises(RuntimeError, match="stop_gradient"):
        _compiled(Model(blocks))(_input())


class Holder(nn.Cell):
    def __init__(self, held):
        super().__init__()
        self.held = held

    def construct(self, x):
        return self.held(x)


class Looping(Holder):
    def construct(self, x):
        for child in ms_compat.children(self):
            x = child(x)
        return x


def shift_input(module, inputs):
    return inputs[0] + 1


def scale_output(module, args, kwargs, output):
    return output * args[0]


@pytest.mark.parametrize(
    "place",
    [
        lambda cell: cell,
        Holder,
        Looping,
        nn.SequentialCell,
        lambda cell: Holder(ms_compat.Sequential(cell)),
        lambda cell: Holder(Branches([cell])),
    ],
)
def test_a_graph_runs_each_hook_once(place, tmp_path):
    def check(model, expected):
        def call(x):
            return model(x)

        ms.export(model, _input(), file_name=str(tmp_path / "model"), file_format="MINDIR")
        for run in (model, ms.jit(call), nn.GraphCell(ms.load(str(tmp_path / "model.mindir")))):
            np.testing.assert_allclose(run(_input()).asnumpy(), expected.asnumpy(), atol=1e-5)

    layer = ms_compat.weight_norm(ms_compat.Linear(3, 3))
    plain, hooked = layer(_input()), layer(_input() + 1) * (_input() + 1)
    handles = [
        ms_compat.register_forward_pre_hook(layer, shift_input),
        ms_compat.register_forward_hook(layer, scale_output, with_kwargs=True),
    ]
    check(place(copy.deepcopy(layer)), hooked)
    for handle in handles:
        handle.remove()
    check(place(layer), plain)


def test_a_subclass_of_sync_batch_norm_compiles():
    class Activated(ms_compat.SyncBatchNorm):
        def construct(self, x):
            return ops.relu(super().construct(x))

    model = Activated(3).set_train(False)

    def call(x):
        return model(x)

    np.testing.assert_allclose(ms.jit(call)(_input()).asnumpy(), model(_input()).asnumpy(), atol=1e-6)
