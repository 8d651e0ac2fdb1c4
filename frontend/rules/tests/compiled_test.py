"""Writes, look-ups and subscripts in a compiled graph: the eager result, or no graph at all."""

import mindspore as ms
import ms_compat
import numpy as np
import pytest
from mindspore import Parameter, Tensor, nn, ops
from ms_compat import augment, call_method, get_attribute, getitem, has_attribute, key, with_items, write

ROWS = np.array([2, 0, -1])


def _input():
    return Tensor(np.random.default_rng(0).standard_normal((2, 3, 4)), ms.float32)


class Model(nn.Cell):
    def __init__(self, body):
        super().__init__()
        self.body = body
        self.weight = Parameter(_input() + 1, name="weight")
        self.buffer = _input() + 2
        self.tanh = nn.Tanh()
        self.relu = ms_compat.writing(ms_compat.ReLU(inplace=True))

    def construct(self, x):
        return self.body(self, x)


class CompiledModel(Model):
    @ms.jit
    def construct(self, x):
        return self.body(self, x)


def writes(model, x):
    holder, earlier = [], model.weight * 2
    holder.append(model.weight)
    augment(holder[0], "sub", x)
    augment(model.weight, "mul", model.weight)
    call_method(model.weight, "add_", 1)
    return earlier, ops.stack(tuple(holder)), x * augment(2, "mul", 1.5), ms_compat.clone(x.long() + 2**40 + 1)


def look_ups(model, x):
    return (
        call_method(x, "transpose", 0, dim1=2),
        call_method(model.tanh, "forward", x),
        ms_compat.operate("sub", 1, x) * ms_compat.operate("add", 1, 2),
        get_attribute(x, "abs")() * get_attribute(x, "ndim"),
        get_attribute(model, "absent", x) * has_attribute(model, "weight") + has_attribute(x, "absent"),
        x * (ms_compat.device_of(x).type == "cpu"),
    )


def reads(model, x):
    chosen = x[0].argmax(0)[:3] - 2
    return (
        ms_compat.stepped(x)[:, ::2, 1::2],
        getitem(x, key[:, ::2, None]),
        getitem(x, key[0, :, ROWS]),
        getitem(x, key[0, :, chosen]),
        getitem(x, key[None, ..., chosen, 1]),
        getitem(x[0], chosen),
        getitem(x, key[1, (x[0, :, 0] > -9).byte()]),
        getitem(x, key[...]),
    )


def assignments(model, x):
    return (
        with_items(x, key[0, :, ROWS[:2]], x[1, :, :2]),
        with_items(x, key[:, 3:], 7),
        with_items(ops.zeros((2, 3, 4)), key[1, :, x[0, 0].argmax().reshape(1)], x[0, :, :1]),
        with_items(x, key[..., x[0, 0] > 0], 0.5),
        with_items(x, key[:, x[0, :, 0] > 0], 0.5),
        with_items(x, key[0, x[0, :, 0] > 0], 0.5),
    )


def creations(model, x):
    return (
        ms_compat.tensor([[x.sum(), 1], [2, x.max()]]),
        ms_compat.tensor([1, 2.5]) * x.sum(),
        ms_compat.arange(0, 1, 0.25) * x,
        ms_compat.to_type(x.long(), ms_compat.to_type(x)),
        ms_compat.to_type(x, ms_compat.long_tensor_class()),
        ms_compat.mul(np.arange(4.0), x),
        ms_compat.add(x, ms_compat.plain(np.float32(2))),
    )


@pytest.mark.parametrize("body", [writes, look_ups, reads, assignments, creations])
def test_an_export_gives_the_eager_result(body, tmp_path):
    path = str(tmp_path / "model.mindir")
    ms.export(Model(body), _input() + 0.5, file_name=path, file_format="MINDIR")
    found = nn.GraphCell(ms.load(path))(_input())
    for place, (got, expected) in enumerate(zip(found, Model(body)(_input()), strict=True)):
        assert (got.shape, got.dtype) == (expected.shape, expected.dtype), place
        np.testing.assert_allclose(got.asnumpy(), expected.asnumpy(), rtol=1e-6, err_msg=str(place))
        if expected.dtype == ms.int64:
            np.testing.assert_array_equal(got.asnumpy(), expected.asnumpy())


def write_to_buffer(model, x):
    return write(model.buffer, x)


def write_by_a_layer(model, x):
    return ms_compat.seen(model.relu)(x * 2)


def change_of_shape(model, x):
    return call_method(model.weight, "unsqueeze_", 0)


def write_to_view(model, x):
    return write(ms_compat.shared(model.weight, ops.flatten), x)


def assignment_through_at(model, x):
    ms_compat.at(x)[0] = 1
    return x


def rounded_step(model, x):
    return ms_compat.arange(0, 1, 1 / 11)


def numpy_draw(model, x):
    return x[ms_compat.randperm(2)]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (write_to_buffer, "only write to a Parameter"),
        (write_by_a_layer, "cannot write to a tensor in place"),
        (change_of_shape, "Parameter's shape"),
        (write_to_view, "a view"),
        (assignment_through_at, "with_items"),
        (rounded_step, "count steps"),
        (numpy_draw, "repeat it"),
    ],
)
def test_what_a_graph_would_get_wrong_is_refused(body, message):
    with pytest.raises(RuntimeError, match=message):
        CompiledModel(body)(_input())
