"""What the cases cannot show: the tape's start, `mindspore.grad`, worker processes and the process group."""

import copy
import gc
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import mindspore as ms
import ms_compat
import numpy as np
import pytest
from mindspore import Parameter, Tensor, nn


class Reverse(ms_compat.Function):
    @staticmethod
    def forward(ctx, x, weight):
        result = x * 1
        ctx.save_for_backward(result)
        ctx.weight = weight
        return result

    @staticmethod
    def backward(ctx, gradient):
        return -ctx.weight * gradient, None


def weight(*values):
    return Parameter(Tensor(values, ms.float32))


def run_fresh(code):
    script = f"import sys, mindspore as ms, ms_compat\np = ms.Parameter(ms.Tensor([1.0, 2.0]))\n{code}"
    folder = Path(ms_compat.__file__).parent.parent
    return subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True, text=True, check=False)


def test_inference_leaves_the_tape_alone_and_backward_asks_for_it():
    result = run_fresh(
        "with ms_compat.no_grad(): p * 2\n"
        "assert 'ms_compat.training.tape' not in sys.modules\n"
        "ms_compat.backward((p * 2).sum())"
    )
    assert "call ms_compat.record_gradients()" in result.stderr


def test_no_grad_holds_where_it_is_entered_before_anything_records():
    result = run_fresh(
        "def loss():\n"
        "    with ms_compat.no_grad(): constant = p * p\n"
        "    return (constant * p).sum()\n"
        "with ms_compat.no_grad(): p * 2\n"
        "print(ms.grad(loss, None, [p])()[0].tolist())\n"
    )
    assert result.stdout.splitlines()[-1] == "[1.0, 4.0]"


def test_a_tape_that_gives_wrong_gradients_is_refused():
    result = run_fresh(
        "from ms_compat.training import tape\n"
        "tape.run_backward = lambda *args, **kwargs: (ms.Tensor([0.0, 0.0]),)\n"
        "ms_compat.record_gradients()"
    )
    assert "cannot use the gradient tape" in result.stderr


@pytest.mark.parametrize("recording", [False, True])
def test_model_code_under_mindspore_grad(recording):
    p = weight(1, 2)

    def loss():
        with ms_compat.no_grad():
            constant = p * p
            with ms_compat.enable_grad():
                tracked = p * 10
        ms_compat.register_hook(tracked, lambda gradient: gradient * 2)
        (slope,) = ms_compat.autograd_grad((p**3).sum(), p, create_graph=True)
        return (constant + tracked + Reverse.apply(p, 100) + slope).sum()

    if recording:
        ms_compat.record_gradients()
    assert ms.grad(loss, None, [p])()[0].tolist() == [20 - 100 + 6, 20 - 100 + 12]


def test_accumulating_inside_mindspore_grad_raises():
    p = weight(1, 2)

    class Reentrant(Reverse):
        @staticmethod
        def backward(ctx, gradient):
            with ms_compat.enable_grad():
                ms_compat.backward(p * 2, gradient)
            return gradient, None

    with pytest.raises(RuntimeError, match="cannot see gradients"):
        ms.grad(lambda x: Reentrant.apply(x, 1).sum())(Tensor([1.0, 2.0]))


def test_new_models_are_found_after_old_ones_are_gone():
    ms_compat.record_gradients()
    for _ in range(5):
        layer = nn.Dense(2, 1)
        ms_compat.backward(layer(ms_compat.requires_grad_(Tensor([[1.0, 2.0]]))).sum())
        assert ms_compat.grad_of(layer.weight).tolist() == [[1, 2]]


def test_a_frozen_heap_hides_no_parameter():
    ms_compat.record_gradients()
    p = weight(1, 2)
    gc.freeze()
    ms_compat.backward((p * p).sum())
    assert ms_compat.grad_of(p).tolist() == [2, 4]


def test_gradients_wait_for_tensors_that_nothing_has_named():
    ms_compat.record_gradients()
    p, frozen = weight(1, 2), Parameter(Tensor([3.0, 4.0]), requires_grad=False)
    twin = copy.deepcopy(p)
    ms_compat.backward((p * frozen + twin).sum())
    frozen.requires_grad = True
    ms_compat.backward((p * frozen + twin).sum())
    p.requires_grad = False
    assert [ms_compat.grad_of(each).tolist() for each in (twin, p, frozen)] == [[2, 2], [6, 8], [1, 2]]
    assert ms.grad(lambda: (twin * twin).sum(), None, [twin])()[0].tolist() == [2, 4]


def test_a_waiting_gradient_is_cleared_and_dies_with_its_tensor():
    from ms_compat.training import tape

    ms_compat.record_gradients()
    before = len(tape.unclaimed)
    p, q = weight(1, 2), weight(3, 4)
    for _ in range(20):
        ms_compat.backward((p * q * ms_compat.requires_grad_(Tensor([1.0, 1.0]))).sum())
    ms_compat.set_grad(p, None)
    ms_compat.SGD([q]).zero_grad()
    assert len(tape.unclaimed) < before + 5
    assert ms_compat.grad_of(p) is None and ms_compat.grad_of(q) is None


def test_a_branch_in_another_thread_gets_its_gradient():
    ms_compat.record_gradients()
    p = weight(1, 2)
    with ThreadPoolExecutor(1) as pool:
        ms_compat.backward((pool.submit(lambda: p * p).result() + p).sum())
        pool.submit(lambda: ms_compat.backward((p * 10).sum())).result()
    assert ms_compat.grad_of(p).tolist() == [13, 15]


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) / 256


@pytest.mark.parametrize("mode", [ms_compat.no_grad, ms_compat.enable_grad])
def test_inference_does_not_pile_up_memory(mode):
    ms_compat.record_gradients()
    p, x = weight(1), ms.ops.ones(2**20)
    sizes = []
    for _ in range(2):
        for _ in range(40):
            with mode():
                ((x * p) * p).sum().item()
        sizes.append(resident_megabytes())
    assert sizes[1] - sizes[0] < 40  # each pass saves 4


def test_a_checkpoint_drops_its_activations():
    ms_compat.record_gradients()
    p, x = weight(1), ms.ops.ones(2**21)

    def block(value):
        for _ in range(10):
            value = value * p
        return value

    block(x).sum().item()
    before = resident_megabytes()
    for _ in range(6):
        x = ms_compat.checkpoint(block, x, use_reentrant=False)
    x.sum().item()
    assert resident_megabytes() - before < 200  # all activations are 480
    ms_compat.backward(x.mean())
    assert ms_compat.grad_of(p).item() == pytest.approx(60, rel=1e-2)


@pytest.mark.parametrize("noise", ["layer", "function", "rand"])
def test_a_checkpoint_sees_the_same_noise_twice(noise):
    ms_compat.record_gradients()
    p, layer = weight(*[1] * 50), nn.Dropout(p=0.5).set_train()
    noisy = {"layer": layer, "function": ms.ops.dropout, "rand": lambda x: x * ms.ops.rand(50)}[noise]
    result = ms_compat.checkpoint(lambda: noisy(p * 1) * p, use_reentrant=False)
    ms_compat.backward(result.sum())
    assert ms_compat.grad_of(p).tolist() == (result * 2).tolist()


def test_a_checkpoint_that_cannot_be_repeated_raises():
    result = run_fresh(
        "ms_compat.record_gradients()\n"
        "factors = iter([1.0, 2.0])\n"
        "ms_compat.backward(ms_compat.checkpoint(lambda: p * p * next(factors), use_reentrant=False).sum())"
    )
    assert "gave another result" in result.stderr


def test_a_checkpoint_compiles():
    @ms.jit
    def compiled(x):
        return ms_compat.checkpoint(ms.ops.relu, x, use_reentrant=False)

    ms_compat.record_gradients()
    assert compiled(Tensor([-1.0, 2.0])).tolist() == [0, 2]


def test_a_forward_pass_is_freed_with_its_result():
    class Weight:
        pass

    ms_compat.record_gradients()
    held = Weight()
    reference = weakref.ref(held)
    result = Reverse.apply(weight(1, 2), held) * 2
    del held
    assert reference() is not None
    del result
    (weight(1) * 2).sum().item()  # a queue holds its last task
    gc.collect()
    assert reference() is None


class Noise(ms_compat.Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, index):
        return index, ms_compat.get_worker_info().id, Tensor([index]) * 2, ms.ops.rand(1)


def test_workers_follow_the_seed():
    loader = ms_compat.DataLoader(Noise(), 2, shuffle=True, num_workers=2, timeout=60)

    def epoch():
        return [[part.tolist() for part in batch] for batch in loader]

    ms.set_seed(3)
    first, second = epoch(), epoch()
    ms.set_seed(3)
    assert epoch() == first != second
    assert [batch[1] for batch in first] == [[0, 0], [1, 1]]
    assert first[0][3] != first[1][3]
    assert all(np.ravel(batch[2]).tolist() == [2 * index for index in batch[0]] for batch in first)


def test_a_group_of_one_process():
    with pytest.raises(NotImplementedError, match="cannot meet"):
        ms_compat.init_process_group("gloo", "file:///meeting", world_size=2, rank=0)
    ms_compat.init_process_group("gloo", world_size=1, rank=0)
    assert (ms_compat.distributed_is_initialized(), ms_compat.get_world_size(), ms_compat.get_rank()) == (True, 1, 0)
    gathered = Tensor([0.0, 0.0])
    ms_compat.all_gather([gathered], weight(1, 2), async_op=True).wait()
    assert gathered.tolist() == [1, 2]
    with pytest.raises(ValueError, match="no rank 1"):
        ms_compat.distributed_broadcast(gathered, 1)
    gathered = ms_compat.all_gather_into_tensor(gathered, weight(3, 4), group=ms_compat.new_group([0]))
    objects = [None]
    ms_compat.all_gather_object(objects, "mine")
    ms_compat.broadcast_object_list(objects, src=0)
    ms_compat.barrier(async_op=True).wait()
    assert (gathered.tolist(), objects, ms_compat.get_backend()) == ([3, 4], ["mine"], "gloo")
    assert ms_compat.DistributedDataParallel(nn.ReLU())(Tensor([-1.0, 2.0])).tolist() == [0, 2]
    ms_compat.destroy_process_group()
    assert not ms_compat.distributed_is_initialized()


def test_a_summary_writer_names_its_library(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorboardX", None)
    with pytest.raises(ImportError, match="tensorboardX: install it"):
        ms_compat.SummaryWriter()


def test_autocast_on_cpu_says_that_it_is_ignored():
    with pytest.warns(UserWarning, match="autocast is ignored"), ms_compat.autocast("cpu"):
        pass


def test_an_optimizer_can_require_an_option():
    class Own(ms_compat.Optimizer):
        def __init__(self, params: ms_compat.params_type()):
            super().__init__(params, {"lr": ms_compat.required_option()})

    assert Own([{"params": [weight(1)], "lr": 0.5}]).param_groups[0]["lr"] == 0.5
    with pytest.raises(ValueError, match="lr"):
        Own([weight(1)])
