"""Writes, linked views, look-ups at run time, and the stand-in for what was not converted."""

import mindspore as ms
import ms_compat
import numpy as np
import pytest
from mindspore import Parameter, Tensor, nn, ops
from mindspore.common import initializer as init
from ms_compat import Namespace, Unconverted, augment, call_method, get_attribute, in_place, shared, write


def _array():
    return np.arange(1, 25, dtype=np.float32).reshape(2, 3, 4)


def _assert_equal(tensor, expected):
    assert tensor.shape == np.shape(expected)
    np.testing.assert_allclose(tensor.float().asnumpy(), expected, rtol=1e-6)


@pytest.mark.parametrize("make", [Tensor, Parameter], ids=["tensor", "parameter"])
class TestWrite:
    def test_keeps_the_dtype_and_does_not_share_with_the_value(self, make):
        target, value = make(_array()), Tensor(np.ones((2, 3, 4), np.int64))
        assert write(target, value) is target
        augment(value, "add", 1)
        assert target.dtype == ms.float32
        _assert_equal(target, np.ones((2, 3, 4)))

    @pytest.mark.parametrize("shape", [(), (4,), (2, 1, 4)])
    def test_broadcasts(self, make, shape):
        value = np.random.default_rng(0).random(shape)
        _assert_equal(write(make(_array()), Tensor(value)), np.broadcast_to(value, (2, 3, 4)))

    def test_takes_a_lazy_value(self, make):
        _assert_equal(write(make(_array()), init.initializer(3.0, (2, 3, 4))), np.full((2, 3, 4), 3))

    def test_methods_that_change_the_shape(self, make):
        _assert_equal(call_method(make(_array()[:1]), "squeeze_", 0), _array()[0])
        _assert_equal(call_method(make(_array()), "resize_", 1), [1])
        _assert_equal(call_method(make(_array()), "set_", Tensor([5.0])), [5])

    def test_views_of_views_follow_numpy(self, make):
        def program(base, view, add):
            turned = view(base, lambda t: t.swapaxes(0, 2))
            inner = view(turned, lambda t: t[1:3, 1])
            flat = view(base, lambda t: t.reshape(-1))
            copied = view(turned, lambda t: t.reshape(-1))
            first, second = view(flat, lambda t: (t[:10], t[10:]))
            for step, each in enumerate((inner, base, second, copied, turned)):
                add(each, 10.0**step)
            return base, turned, inner, flat, copied, first, second

        expected = program(_array(), lambda base, select: select(base), np.ndarray.__iadd__)
        found = program(make(_array()), shared, lambda target, number: augment(target, "add", number))
        for tensor, array in zip(found, expected, strict=True):
            _assert_equal(tensor, array)

    def test_assigning_data_leaves_the_views(self, make):
        base = make(_array())
        view = shared(base, lambda t: t[0])
        ms_compat.set_attribute(base, "data", Tensor([7.0]))
        augment(view, "mul", 2)
        _assert_equal(base, [7])
        _assert_equal(view, _array()[0] * 2)


def test_a_view_can_gain_an_axis_but_not_be_transposed_in_place():
    base = Tensor(_array(), ms.bfloat16)
    view = call_method(shared(base, lambda t: t[1]), "unsqueeze_", 0)
    write(view, Tensor(0.0))
    _assert_equal(view, np.zeros((1, 3, 4)))
    _assert_equal(base, _array() * [[[1]], [[0]]])
    with pytest.raises(NotImplementedError, match="shape"):
        call_method(view, "transpose_", 1, 2)


def _squared_in_place(x):
    y = x * 1
    augment(y, "mul", y)
    return y


def _through_a_view(x):
    y = x * 2
    in_place(ops.square)(shared(y, lambda t: t[1:]))
    return y


def _seen_by_a_view(x):
    y = x * 2
    view = shared(y, lambda t: t[1:])
    in_place(ops.square)(y)
    return view


def _through_data(x):
    y = x * 2
    view = shared(y, lambda t: t[1:])
    augment(shared(y, lambda t: t, detached=True), "mul", 5)
    return view * view


def _input_through_data(x):
    write(x, x * 3, detached=True)
    return x * x


def _input_without_gradients(x):
    with ms_compat.no_grad():
        augment(x, "mul", 3)
    return x * x


def _by_a_layer(x):
    y = x - 2.5
    ms_compat.writing(ms_compat.LeakyReLU(0.5, inplace=True))(y)
    return y


@pytest.mark.parametrize(
    ("function", "value", "gradient"),
    [
        (_squared_in_place, 14, [2, 4, 6]),
        (_through_a_view, 54, [2, 16, 24]),
        (_seen_by_a_view, 52, [0, 16, 24]),
        (_through_data, 1300, [0, 80, 120]),
        (_input_through_data, 126, [6, 12, 18]),
        (_input_without_gradients, 126, [6, 12, 18]),
        (_by_a_layer, -0.5, [0.5, 0.5, 1]),
        (lambda x: ms_compat.copy_of(x) * ms_compat.snapshot(x), 14, [2, 4, 6]),
        (lambda x: shared(x, lambda t: t) * 2, 12, [2, 2, 2]),
        (lambda x: write(ops.zeros((2, 3)), x), 12, [2, 2, 2]),
        (lambda x: ms_compat.at(x)[x > 9].reshape(0, 1).sum() * 0 + x, 6, [1, 1, 1]),
    ],
)
def test_gradient_of_an_input_and_of_a_weight(function, value, gradient):
    weight = Parameter([1.0, 2.0, 3.0])
    of_input = ms.value_and_grad(lambda x: function(x).sum())(Tensor([1.0, 2.0, 3.0]))
    of_weight = ms.value_and_grad(lambda: function(weight).sum(), None, weight)()
    for found in (of_input, of_weight):
        _assert_equal(found[0], value)
        _assert_equal(found[1], gradient)


def test_an_argument_of_grad_refuses_a_write_that_the_gradient_must_see():
    weight = Parameter([2.0])
    with pytest.raises(RuntimeError, match="write to a copy"):
        ms.grad(lambda x: augment(x, "mul", weight), None, weight)(Tensor([3.0]))
    with pytest.raises(RuntimeError, match="write to a copy"):
        ms.grad(lambda x: write(x, Tensor([1.0])) * weight)(Tensor([3.0]))


def test_augment_has_pytorchs_arithmetic_and_leaves_other_types_to_python():
    _assert_equal(augment(Tensor([-7, 7]), "floordiv", 2), [-4, 3])
    _assert_equal(augment(7, "truediv", Tensor([2, 4])), [3.5, 1.75])
    items = [1]
    assert augment(items, "add", (2,)) is items and items == [1, 2]


def test_helpers_compile_in_graph_mode():
    def function(x, y):
        limit = ms_compat.in_dtype(2, x.dtype)
        return ms_compat.copy_of(x) + limit if ms_compat.same_dtype(x, y) else y

    compiled = ms.jit(function)
    _assert_equal(compiled(Tensor([1.0]), Tensor([5.0])), [3])
    _assert_equal(compiled(Tensor([1.0]), Tensor([5])), [5])


def test_a_layer_that_writes_only_in_training_compiles_for_inference():
    layer = ms_compat.BatchNorm1d(3).set_train(False)

    @ms.jit
    def compiled(x):
        return layer(x)

    _assert_equal(compiled(Tensor(_array())), _array() / np.sqrt(1 + 1e-5))


class _Own(ms_compat.Module):
    def __init__(self):
        super().__init__()
        self.type, self.cells_ = "own type", "own cells"
        self.inner = ms_compat.BatchNorm1d(2)

    def eval(self):
        return "own eval"

    def construct(self, x):
        return x + 1


def test_a_modules_own_attribute_comes_before_the_rule():
    module = _Own()
    assert [get_attribute(module, name) for name in ("type", "cells")] == ["own type", "own cells"]
    assert call_method(module, "eval") == "own eval"
    assert call_method(module, "forward", 1) == 2
    assert not ms_compat.has_attribute(module, "cpu_")
    assert get_attribute(module, "absent", 5) == 5


@pytest.mark.parametrize("layer", [ms_compat.BatchNorm2d, nn.BatchNorm2d], ids=["ms_compat", "mindspore"])
def test_the_rule_comes_before_what_cell_has(layer):
    statistics = ["running_mean", "running_var"]
    assert list(get_attribute(layer(2), "_buffers"))[:2] == statistics
    assert list(call_method(layer(2), "state_dict"))[:4] == ["weight", "bias", *statistics]
    assert [name for name, _ in get_attribute(layer(2), "named_buffers")()][:2] == statistics
    assert list(get_attribute(nn.SequentialCell(layer(2)), "_modules")) == ["0"]


def test_a_method_has_the_meaning_of_its_receiver():
    _assert_equal(call_method(Tensor([1, 2]), "repeat", 2), [1, 2, 1, 2])
    assert call_method(np.array([1, 2]), "repeat", 2).tolist() == [1, 1, 2, 2]
    with pytest.raises(NotImplementedError, match="Tensor.asnumpy"):
        call_method(Tensor([1]), "asnumpy")


def test_namespace_knows_pytorchs_other_paths():
    torch = Namespace("torch")
    assert torch.nn.modules.Conv2d is torch.nn.modules.conv.Conv2d is ms_compat.Conv2d
    assert torch.nn.modules.activation.F.gelu is torch.nn.functional.gelu
    assert torch.utils.data.dataloader.DataLoader is torch.utils.data.DataLoader
    assert Namespace("torch.optim.adam").Adam is torch.optim.Adam
    assert Namespace("torch.functional").einsum is torch.einsum
    assert torch.float32 == ms.float32
    assert vars(torch.nn)["Linear"] is vars(torch.nn.modules)["Linear"] is ms_compat.Linear


@pytest.mark.parametrize(
    "path", ["torch.nn.relu", "torch.nn.functional.ReLU", "torch.linalg.stack", "torch.nn.quantized.Conv2d"]
)
def test_namespace_invents_no_member(path):
    module, _, name = path.rpartition(".")
    assert not hasattr(Namespace(module), name)


@pytest.mark.parametrize(
    "use", [lambda u: u(), bool, list, lambda u: 1 + u, lambda u: u == 1, lambda u: u[0].later()()]
)
def test_unconverted_raises_when_it_is_used(use):
    with pytest.raises(NotImplementedError, match="torch.fx.Tracer"):
        use(Unconverted("torch.fx").Tracer)


def test_unconverted_can_be_subclassed_but_not_built():
    class Derived(Unconverted("torch.fx.Tracer")):
        pass

    with pytest.raises(NotImplementedError, match="torch.fx.Tracer"):
        Derived()
