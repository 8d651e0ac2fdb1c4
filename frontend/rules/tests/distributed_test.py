"""A converted script in two processes, against the original on PyTorch's gloo."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import ms_compat
import pytest

SCRIPT = Path(__file__).parent / "testdata" / "two_processes.py"


def seen_by_each(python, script, folder):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    folder.mkdir()
    env = {**os.environ, "GLOO_SOCKET_IFNAME": "lo", "PYTHONPATH": ""}
    subprocess.run([python, script.absolute(), str(port), folder], cwd=folder, env=env, check=True, timeout=150)
    return [json.loads((folder / f"{rank}.json").read_text()) for rank in (0, 1)]


def test_two_processes_agree_with_gloo(tmp_path):
    subprocess.run([os.environ["CONVERT"], f"--in_file={SCRIPT}", f"--output={tmp_path / 'port'}"], check=True)
    theirs = seen_by_each(os.path.abspath(os.environ["PYTORCH_PYTHON"]), SCRIPT, tmp_path / "pytorch")
    ours = seen_by_each(sys.executable, tmp_path / "port" / SCRIPT.name, tmp_path / "mindspore")
    assert ours == [pytest.approx(seen, abs=1e-4) for seen in theirs]


@pytest.mark.parametrize(
    "call",
    [
        lambda x: ms_compat.distributed_reduce(x, 0),
        lambda x: ms_compat.reduce_scatter(x, [x]),
        lambda x: ms_compat.reduce_scatter_tensor(x, x),
        lambda x: ms_compat.all_to_all_single(x, x),
        lambda x: ms_compat.get_default_group(),
    ],
)
def test_collectives_need_a_group(call):
    with pytest.raises(ValueError, match="no process group"):
        call(ms_compat.ones(2))


def test_batch_norm_does_not_pretend_to_synchronize(monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    layer = ms_compat.SyncBatchNorm(3)
    with pytest.raises(NotImplementedError, match="2 processes"):
        layer(ms_compat.ones(2, 3))
    with pytest.raises(NotImplementedError, match="2 processes"):
        ms_compat.SyncBatchNorm.convert_sync_batchnorm(layer)


def test_spawn_names_the_process_that_failed():
    with pytest.raises(RuntimeError, match="process 1 ended with status 1"):
        ms_compat.spawn_processes(sys.exit, nprocs=2)


def test_spawn_refuses_to_copy_what_pytorch_would_share():
    with pytest.raises(NotImplementedError, match="cannot be shared"):
        ms_compat.spawn_processes(print, ([ms_compat.Linear(1, 1)],))
