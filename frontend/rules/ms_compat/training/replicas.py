"""Training one model in several processes, and starting them."""

import contextlib
import multiprocessing
import multiprocessing.connection
import os
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import mindspore as ms
from mindspore import Tensor, nn, ops

from ..core.kinds import DeviceLike
from ..core.registry import rule
from ..core.writes import write
from ..modules.members import buffers, parameters
from ..modules.module import Module
from .collectives import (
    ReduceOp,
    distributed_broadcast,
    flatten_dense_tensors,
    reduced_over_group,
    unflatten_dense_tensors,
)
from .grad_mode import is_grad_enabled, no_grad
from .gradients import after_backward, grad_of, set_grad
from .process_group import distributed_is_initialized, get_world_size


def _copy_from_first_rank(tensors: Iterable[Tensor]) -> None:
    with no_grad():
        for tensor in tensors:
            write(tensor, distributed_broadcast(tensor, 0))


def _average_gradients(weights: list[Tensor]) -> None:
    """A weight that no process has a gradient for keeps none."""
    with no_grad():
        has = Tensor([grad_of(weight) is not None for weight in weights], ms.float32)
        counts = reduced_over_group(has, ReduceOp.SUM).tolist()
        used = [weight for weight, count in zip(weights, counts) if count]
        for dtype in dict.fromkeys(weight.dtype for weight in used):
            group = [weight for weight in used if weight.dtype == dtype]
            own = [ops.zeros_like(weight) if grad_of(weight) is None else grad_of(weight) for weight in group]
            means = reduced_over_group(flatten_dense_tensors(own), ReduceOp.AVG)
            for weight, mean in zip(group, unflatten_dense_tensors(means, own)):
                set_grad(weight, mean.copy())


@rule("torch.nn.parallel.DistributedDataParallel", "torch.nn.parallel.distributed.DistributedDataParallel")
class DistributedDataParallel(Module):
    """The other options say how to overlap the exchange with the backward pass. Here it follows that pass."""

    def __init__(
        self,
        module: nn.Cell,
        device_ids: Any = None,
        output_device: DeviceLike = None,
        dim: int = 0,
        broadcast_buffers: bool = True,
        init_sync: bool = True,
        **options: Any,
    ) -> None:
        super().__init__()
        self.module = module
        self.device_ids = device_ids
        self.output_device = output_device
        self.dim = dim
        self.broadcast_buffers = broadcast_buffers
        self.require_backward_grad_sync = self.require_forward_param_sync = True
        expects_others = distributed_is_initialized() or int(os.environ.get("WORLD_SIZE", "1")) > 1
        self._has_peers = expects_others and get_world_size() > 1
        if self._has_peers and init_sync:
            _copy_from_first_rank([*parameters(module), *(buffers(module) if broadcast_buffers else ())])

    def construct(self, *inputs: Any, **kwargs: Any) -> Any:
        if self._has_peers:
            self._prepare()
        return self.module(*inputs, **kwargs)

    def _prepare(self) -> None:
        if self.broadcast_buffers and self.require_forward_param_sync:
            _copy_from_first_rank(buffers(self.module))
        self.require_forward_param_sync = is_grad_enabled() and self.require_backward_grad_sync
        if self.require_forward_param_sync:
            after_backward(self, [each for each in parameters(self.module) if each.requires_grad], _average_gradients)

    @contextlib.contextmanager
    def no_sync(self) -> Iterator[None]:
        before, self.require_backward_grad_sync = self.require_backward_grad_sync, False
        try:
            yield
        finally:
            self.require_backward_grad_sync = before


def _holds_tensors(value: Any) -> bool:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, (tuple, list)) else ()
    return isinstance(value, (Tensor, nn.Cell)) or any(map(_holds_tensors, parts))


def _run_rank(fn: Callable[..., Any], *args: Any) -> None:
    """An orderly exit from MindSpore's cluster waits for the other processes, which may be waiting for this one."""
    try:
        fn(*args)
    except Exception:
        traceback.print_exc()
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(1)


@rule("torch.multiprocessing.spawn")
def spawn_processes(
    fn: Callable[..., Any], args: tuple[Any, ...] = (), nprocs: int = 1, join: bool = True, daemon: bool = False
) -> None:
    if not join:
        raise NotImplementedError("spawn(join=False) is not converted: use multiprocessing.Process")
    if _holds_tensors(args):
        raise NotImplementedError("MindSpore's tensors cannot be shared between processes: make them inside each")
    context = multiprocessing.get_context("spawn")
    processes = [context.Process(target=_run_rank, args=(fn, rank, *args), daemon=daemon) for rank in range(nprocs)]
    running = {}
    try:
        for process in processes:
            process.start()
            running[process.sentinel] = process
        while running:
            process = running.pop(multiprocessing.connection.wait(list(running))[0])  # type: ignore[arg-type]
            process.join()
            if process.exitcode:
                raise RuntimeError(f"process {processes.index(process)} ended with status {process.exitcode}")
    finally:
        for process in running.values():  # they would wait for the failed one for ever
            process.kill()
            process.join()
