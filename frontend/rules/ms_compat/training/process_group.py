"""`torch.distributed` for one process. Starting a larger group raises, so every collective here is exact."""

import enum
import os
from collections.abc import Iterator, Sequence
from typing import Any

from mindspore import Tensor, ops

from ..core.registry import constant, rule
from ..core.writes import write


class _Group:
    def __init__(self, backend: str) -> None:
        self.backend = backend

    def size(self) -> int:
        return 1

    def rank(self) -> int:
        return 0


class _Work:
    """The handle of a collective that is already complete."""

    def wait(self, timeout: Any = None) -> bool:
        return True

    def is_completed(self) -> bool:
        return True


_world: _Group | None = None


def _started() -> _Group:
    if _world is None:
        raise ValueError("there is no process group yet: call init_process_group first")
    return _world


def _done(async_op: bool, *ranks: int | None) -> _Work | None:
    _started()
    if any(ranks):
        raise ValueError("the process group has only rank 0")
    return _Work() if async_op else None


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


@rule("torch.distributed.is_available")
def distributed_is_available() -> bool:
    return True


@rule("torch.distributed.is_nccl_available", "torch.distributed.is_mpi_available")
def is_nccl_available() -> bool:
    return False


@rule("torch.distributed.is_initialized")
def distributed_is_initialized() -> bool:
    return _world is not None


@constant("torch.distributed.group.WORLD")
def world_group() -> Any:
    return _world


@rule("torch.distributed.init_process_group")
def init_process_group(
    backend: str | None = None,
    init_method: str | None = None,
    timeout: Any = None,
    world_size: int = -1,
    rank: int = -1,
    store: Any = None,
    group_name: str = "",
    pg_options: Any = None,
    device_id: Any = None,
) -> None:
    global _world
    size = world_size if world_size > 0 else int(os.environ.get("WORLD_SIZE", "0"))
    if size < 1:
        raise ValueError("init_process_group needs world_size, or WORLD_SIZE in the environment")
    if size > 1:
        raise NotImplementedError(
            f"a group of {size} processes is not converted: port this part to mindspore.mint.distributed and msrun"
        )
    _world = _Group(backend or "gloo")


@rule("torch.distributed.destroy_process_group")
def destroy_process_group(group: Any = None) -> None:
    global _world
    if group in (None, _started()):
        _world = None


@rule("torch.distributed.new_group")
def new_group(ranks: Sequence[int] | None = None, timeout: Any = None, backend: str | None = None) -> Any:
    _done(False, *(ranks or ()))
    return _Group(backend or _started().backend)


@rule("torch.distributed.get_backend")
def get_backend(group: Any = None) -> str:
    return (group or _started()).backend


@rule("torch.distributed.get_world_size")
def get_world_size(group: Any = None) -> int:
    return _started().size()


@rule("torch.distributed.get_rank")
def get_rank(group: Any = None) -> int:
    return _started().rank()


@rule("torch.distributed.barrier")
def barrier(group: Any = None, async_op: bool = False, device_ids: Any = None) -> Any:
    return _done(async_op)


@rule("torch.distributed.all_reduce")
def all_reduce(tensor: Tensor, op: Any = None, group: Any = None, async_op: bool = False) -> Any:
    return _done(async_op)


@rule("torch.distributed.reduce")
def distributed_reduce(tensor: Tensor, dst: int, op: Any = None, group: Any = None, async_op: bool = False) -> Any:
    return _done(async_op, dst)


@rule("torch.distributed.broadcast")
def distributed_broadcast(tensor: Tensor, src: int, group: Any = None, async_op: bool = False) -> Any:
    return _done(async_op, src)


@rule("torch.distributed.broadcast_object_list")
def broadcast_object_list(object_list: list[Any], src: int = 0, group: Any = None, device: Any = None) -> None:
    _done(False, src)


@rule("torch.distributed.all_gather_object")
def all_gather_object(object_list: list[Any], obj: Any, group: Any = None) -> None:
    _started()
    object_list[0] = obj


@rule("torch.distributed.all_gather")
def all_gather(tensor_list: list[Tensor], tensor: Tensor, group: Any = None, async_op: bool = False) -> Any:
    _started()
    (target,) = tensor_list
    return all_gather_into_tensor(target, tensor, group, async_op)


@rule("torch.distributed.all_gather_into_tensor")
def all_gather_into_tensor(
    output_tensor: Tensor, input_tensor: Tensor, group: Any = None, async_op: bool = False
) -> Any:
    work = _done(async_op)
    write(output_tensor, ops.stop_gradient(input_tensor).reshape(output_tensor.shape))
    return work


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
