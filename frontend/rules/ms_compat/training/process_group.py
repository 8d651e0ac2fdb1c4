"""The group of processes that `torch.distributed` starts, as a cluster of MindSpore's."""

import atexit
import contextlib
import os
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from mindspore import communication

from ..core.registry import constant, rule

_SECONDS_TO_MEET = 1800  # as in PyTorch

# The scheduler ends by itself when the workers have left in order. After a crash it would go on holding the port,
# so it is killed if rank 0 ends without a word.
_KEEPER = """
import os, subprocess, sys, threading
scheduler = subprocess.Popen([sys.executable, "-c", "import mindspore; mindspore.communication.init()"])
threading.Thread(target=lambda: os.read(0, 1) or scheduler.kill()).start()
os._exit(scheduler.wait())
"""


class _Group:
    def __init__(self, backend: str, size: int, rank: int) -> None:
        self.backend, self._size, self._rank = backend, size, rank

    def size(self) -> int:
        return self._size

    def rank(self) -> int:
        return self._rank


_world: _Group | None = None


def _started() -> _Group:
    if _world is None:
        raise ValueError("there is no process group yet: call init_process_group first")
    return _world


def require_one_process(what: str) -> None:
    size = int(os.environ.get("WORLD_SIZE", "1")) if _world is None else _world.size()
    if size > 1:
        raise NotImplementedError(f"{what} is not converted for a group of {size} processes")


def _setting(given: int, name: str) -> int:
    if given < 0 and name not in os.environ:
        raise ValueError(f"init_process_group needs {name.lower()}, or {name} in the environment")
    return given if given >= 0 else int(os.environ[name])


def _meeting_point(init_method: str | None) -> tuple[str, str]:
    url = urlsplit(init_method or "env://")
    if url.scheme not in ("env", "tcp"):
        raise NotImplementedError(f"MindSpore's processes cannot meet at {init_method}: use env:// or tcp://")
    host, port = (url.hostname, url.port) if url.scheme == "tcp" else map(os.getenv, ("MASTER_ADDR", "MASTER_PORT"))
    if not host or not port:
        raise ValueError("init_process_group needs tcp://HOST:PORT, or MASTER_ADDR and MASTER_PORT in the environment")
    return "127.0.0.1" if host == "localhost" else host, str(port)


def _scheduler() -> "subprocess.Popen[bytes]":
    environment = {**os.environ, "MS_ROLE": "MS_SCHED"}
    keeper: Any = subprocess.Popen([sys.executable, "-c", _KEEPER], 0, env=environment, stdin=subprocess.PIPE)

    @atexit.register
    def leave_running() -> None:
        with contextlib.suppress(BrokenPipeError):
            keeper.stdin.write(b".")

    return keeper


def _await_scheduler(host: str, port: str, scheduler: "subprocess.Popen[bytes] | None") -> None:
    """A worker that finds nobody at first may never connect, however often MindSpore tries again."""
    deadline = time.monotonic() + _SECONDS_TO_MEET
    while time.monotonic() < deadline and (scheduler is None or scheduler.poll() is None):
        with contextlib.suppress(OSError), socket.create_connection((host, int(port)), timeout=5):
            return
        time.sleep(0.1)
    raise RuntimeError(f"MindSpore's scheduler did not start at {host}:{port}")


def _join(init_method: str | None, size: int, rank: int) -> None:
    """Does what msrun would have done: MindSpore's workers meet through a scheduler, which rank 0 starts."""
    host, port = _meeting_point(init_method)
    os.environ.update(MS_WORKER_NUM=str(size), MS_SCHED_HOST=host, MS_SCHED_PORT=port)
    if host.startswith("127."):
        os.environ.setdefault("MS_WORKER_IP", host)
    _await_scheduler(host, port, _scheduler() if rank == 0 else None)
    os.environ.update(MS_ROLE="MS_WORKER", MS_NODE_ID=str(rank))
    communication.init()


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


@rule("torch.distributed.distributed_c10d._get_default_group")
def get_default_group() -> Any:
    return _started()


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
    if _world is not None:
        raise ValueError("the process group has been started already")
    if "MS_ROLE" in os.environ:
        communication.init()
        size, place = communication.get_group_size(), communication.get_rank()
        if world_size not in (-1, size) or rank not in (-1, place):
            raise ValueError(f"this process has rank {place} of {size} in MindSpore's cluster")
    else:
        size = _setting(world_size, "WORLD_SIZE")
        place = max(rank, 0) if size == 1 else _setting(rank, "RANK")
        if not 0 <= place < size:
            raise ValueError(f"there is no rank {place} among {size} processes")
        if size > 1:
            if store is not None:
                raise NotImplementedError("MindSpore's processes cannot meet at a store: use env:// or tcp://")
            _join(init_method, size, place)
    _world = _Group(backend or "gloo", size, place)


@rule("torch.distributed.destroy_process_group")
def destroy_process_group(group: Any = None) -> None:
    global _world
    if group in (None, _started()):
        _world = None


@rule("torch.distributed.new_group")
def new_group(ranks: Sequence[int] | None = None, timeout: Any = None, backend: str | None = None) -> Any:
    if ranks is not None and sorted(ranks) != list(range(get_world_size())):
        raise NotImplementedError(f"only a group of all {get_world_size()} processes is converted, not {list(ranks)}")
    return _Group(backend or _started().backend, get_world_size(), get_rank())


@rule("torch.distributed.get_backend")
def get_backend(group: Any = None) -> str:
    return (group or _started()).backend


@rule("torch.distributed.get_world_size")
def get_world_size(group: Any = None) -> int:
    return _started().size()


@rule("torch.distributed.get_rank")
def get_rank(group: Any = None) -> int:
    return _started().rank()


@rule("torch.distributed.get_default_backend_for_device")
def get_default_backend_for_device(device: Any) -> str:
    return "gloo" if str(device).startswith("cpu") else "nccl"
