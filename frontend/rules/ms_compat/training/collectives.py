"""What the processes of a group exchange. Every collective is complete when it returns.

On CPU, MindSpore can only add float32 and move four-byte words. All else is gathered as words, and reduced here.
"""

import enum
import pickle
from collections.abc import Iterator, Sequence
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, ops

from ..core.facts import is_floating, is_parameter
from ..core.registry import rule, update
from ..core.writes import copy_of, write
from .custom_function import Function
from .grad_mode import no_grad
from .process_group import get_rank, get_world_size


@rule("torch.distributed.ReduceOp", "torch.distributed.reduce_op")
class ReduceOp(enum.Enum):
    SUM = 0
    AVG = 1
    PRODUCT = 2
    MIN = 3
    MAX = 4
    BAND = 5
    BOR = 6
    BXOR = 7


_REDUCERS: dict[ReduceOp, Any] = {
    ReduceOp.SUM: np.add,
    ReduceOp.PRODUCT: np.multiply,
    ReduceOp.MIN: np.minimum,
    ReduceOp.MAX: np.maximum,
    ReduceOp.BAND: np.bitwise_and,
    ReduceOp.BOR: np.bitwise_or,
    ReduceOp.BXOR: np.bitwise_xor,
}


class _Work:
    def wait(self, timeout: Any = None) -> bool:
        return True

    def is_completed(self) -> bool:
        return True


def _handle(async_op: bool) -> _Work | None:
    return _Work() if async_op else None


def _check_rank(rank: int) -> None:
    if not 0 <= rank < get_world_size():
        raise ValueError(f"there is no rank {rank} among {get_world_size()} processes")


def _exchanged(data: bytes, source: int | None = None) -> list[bytes]:
    """Everybody's bytes, or only those of `source`. All must pass equally many."""
    if source is not None:
        _check_rank(source)
    if get_world_size() == 1:
        return [data]
    words = Tensor(np.frombuffer(data + bytes(4 - len(data) % 4), np.int32).copy())
    received = ops.AllGather()(words) if source is None else ops.Broadcast(source)((words,))[0]
    return [row.tobytes()[: len(data)] for row in received.asnumpy().reshape(-1, words.size)]


def _arrays(tensor: Tensor, source: int | None = None) -> list[np.ndarray]:
    own = tensor.asnumpy()
    return [np.frombuffer(data, own.dtype).reshape(own.shape).copy() for data in _exchanged(own.tobytes(), source)]


def _objects(value: Any, source: int | None = None) -> list[Any]:
    """As in PyTorch, these are pickles: the processes of a group trust each other."""
    data = pickle.dumps(value)
    longest = max(int.from_bytes(size, "little") for size in _exchanged(len(data).to_bytes(8, "little")))
    return [pickle.loads(each) for each in _exchanged(data.ljust(longest), source)]


def reduced_over_group(tensor: Tensor, op: ReduceOp) -> Tensor:
    if op is ReduceOp.AVG:
        if not is_floating(tensor):
            raise TypeError(f"cannot average tensors of {tensor.dtype}")
        return reduced_over_group(tensor, ReduceOp.SUM) / get_world_size()
    if op is ReduceOp.SUM and tensor.dtype == ms.float32 and tensor.size >= get_world_size() > 1:
        with no_grad():
            return ops.AllReduce()(copy_of(tensor).reshape(-1)).reshape(tensor.shape)
    arrays = np.stack(_arrays(tensor))
    return Tensor(np.asarray(_REDUCERS[op].reduce(arrays, dtype=arrays.dtype)))


class _Overwritten(Function):
    """PyTorch's collectives write behind autograd's back, so a gradient passes as if they had not."""

    @staticmethod
    def forward(ctx: Any, old: Tensor, new: Tensor) -> Tensor:
        return new

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Any) -> Any:
        return grad_outputs[0], None


def _new_value(old: Tensor, new: Tensor, async_op: bool) -> Tensor:
    if async_op:
        raise NotImplementedError("this collective is complete when it returns: drop async_op=True and the wait")
    return new if is_parameter(old) else _Overwritten.apply(old, new)


@rule("torch.distributed.barrier")
def barrier(group: Any = None, async_op: bool = False, device_ids: Any = None) -> Any:
    _exchanged(b"")
    return _handle(async_op)


@update("torch.distributed.all_reduce")
def all_reduce(tensor: Tensor, op: Any = None, group: Any = None, async_op: bool = False) -> Tensor:
    return _new_value(tensor, reduced_over_group(tensor, op or ReduceOp.SUM), async_op)


@update("torch.distributed.reduce")
def distributed_reduce(tensor: Tensor, dst: int, op: Any = None, group: Any = None, async_op: bool = False) -> Tensor:
    _check_rank(dst)
    total = all_reduce(tensor, op, group, async_op)
    return total if get_rank() == dst else tensor


@update("torch.distributed.broadcast")
def distributed_broadcast(tensor: Tensor, src: int, group: Any = None, async_op: bool = False) -> Tensor:
    return _new_value(tensor, Tensor(_arrays(tensor, src)[0]), async_op)


@update("torch.distributed.all_gather_into_tensor")
def all_gather_into_tensor(
    output_tensor: Tensor, input_tensor: Tensor, group: Any = None, async_op: bool = False
) -> Tensor:
    return _new_value(output_tensor, Tensor(np.stack(_arrays(input_tensor)).reshape(output_tensor.shape)), async_op)


@rule("torch.distributed.all_gather")
def all_gather(tensor_list: list[Tensor], tensor: Tensor, group: Any = None, async_op: bool = False) -> Any:
    for target, array in zip(tensor_list, _arrays(tensor), strict=True):
        write(target, Tensor(array.reshape(target.shape)), detached=True)
    return _handle(async_op)


def _own_part(whole: Tensor) -> Tensor:
    if whole.shape[0] % get_world_size():
        raise ValueError(f"{whole.shape[0]} rows cannot be divided among {get_world_size()} processes")
    return whole.reshape((get_world_size(), -1, *whole.shape[1:]))[get_rank()]


@update("torch.distributed.reduce_scatter_tensor")
def reduce_scatter_tensor(
    output: Tensor, input: Tensor, op: Any = None, group: Any = None, async_op: bool = False
) -> Tensor:
    part = _own_part(reduced_over_group(input, op or ReduceOp.SUM))
    return _new_value(output, part.reshape(output.shape), async_op)


@update("torch.distributed.reduce_scatter")
def reduce_scatter(
    output: Tensor, input_list: Sequence[Tensor], op: Any = None, group: Any = None, async_op: bool = False
) -> Tensor:
    return reduce_scatter_tensor(output, ops.stack(list(input_list)), op, group, async_op)


@update("torch.distributed.all_to_all_single")
def all_to_all_single(
    output: Tensor,
    input: Tensor,
    output_split_sizes: Sequence[int] | None = None,
    input_split_sizes: Sequence[int] | None = None,
    group: Any = None,
    async_op: bool = False,
) -> Tensor:
    cuts = np.cumsum(input_split_sizes)[:-1] if input_split_sizes else get_world_size()
    received = [parts[get_rank()] for parts in _objects(np.split(input.asnumpy(), cuts))]
    return _new_value(output, Tensor(np.concatenate(received).reshape(output.shape)), async_op)


class _Gathered(Function):
    @staticmethod
    def forward(ctx: Any, tensor: Tensor) -> tuple[Tensor, ...]:
        return tuple(map(Tensor, _arrays(tensor)))

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Any) -> Any:
        return reduced_over_group(ops.stack(grad_outputs), ReduceOp.SUM)[get_rank()]


@rule("torch.distributed.nn.all_gather", "torch.distributed.nn.functional.all_gather")
def differentiable_all_gather(tensor: Tensor, group: Any = None) -> tuple[Tensor, ...]:
    return _Gathered.apply(tensor)


@rule("torch.distributed.broadcast_object_list")
def broadcast_object_list(object_list: list[Any], src: int = 0, group: Any = None, device: Any = None) -> None:
    (received,) = _objects(object_list if get_rank() == src else None, src)
    if get_rank() != src:
        object_list[:] = received


@rule("torch.distributed.all_gather_object")
def all_gather_object(object_list: list[Any], obj: Any, group: Any = None) -> None:
    object_list[: get_world_size()] = _objects(obj)


@rule("torch._utils._flatten_dense_tensors")
def flatten_dense_tensors(tensors: Sequence[Tensor]) -> Tensor:
    return ops.cat([tensor.reshape(-1) for tensor in tensors])


@rule("torch._utils._unflatten_dense_tensors")
def unflatten_dense_tensors(flat: Tensor, tensors: Sequence[Tensor]) -> tuple[Tensor, ...]:
    pieces, start = [], 0
    for tensor in tensors:
        pieces.append(flat[start : start + tensor.size].reshape(tensor.shape))
        start += tensor.size
    return tuple(pieces)


@rule("torch._utils._take_tensors")
def take_tensors(tensors: Sequence[Tensor], size_limit: int) -> Iterator[list[Tensor]]:
    """Groups tensors of one dtype into buckets of about `size_limit` bytes."""
    buckets: dict[Any, list[Tensor]] = {}
    for tensor in tensors:
        bucket = buckets.setdefault(tensor.dtype, [])
        if bucket and sum(held.nbytes for held in bucket) + tensor.nbytes > size_limit:
            yield bucket
            bucket = buckets[tensor.dtype] = []
        bucket.append(tensor)
    yield from buckets.values()
