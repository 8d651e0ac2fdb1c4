"""--exclude, --diff and the progress bar."""

import contextlib
import os
import pty
import subprocess
from pathlib import Path

import pytest

from frontend.convert.tests.support import MODEL, NEEDS_COMPAT, UNCONVERTIBLE, contents, convert, write

TREE = {"data/x.bin", "src/data/y.bin", "src/a/b/z.ckpt", "src/z.ckpt", "logs"}


@pytest.mark.parametrize(
    ("flags", "left_out"),
    [
        ("--exclude=data", {"data/x.bin", "src/data/y.bin"}),
        ("--exclude=/data", {"data/x.bin"}),
        ("--exclude=./data/", {"data/x.bin"}),
        ("--exclude=*.ckpt,logs --exclude [x]*", {"src/a/b/z.ckpt", "src/z.ckpt", "logs", "data/x.bin"}),
        ("--exclude=src/*.ckpt", {"src/z.ckpt"}),
        ("--exclude=src/**/*.ckpt", {"src/a/b/z.ckpt", "src/z.ckpt"}),
        ("--exclude=src/a/**", {"src/a/b/z.ckpt"}),
        ("--exclude=logs/", set()),
    ],
)
def test_exclude(flags, left_out):
    write({f"in/{name}": "" for name in TREE})
    text = convert("--in_file=in", *flags.split())
    assert set(contents("output")) == TREE - left_out
    assert ("matches nothing" in text) == (not left_out)


def test_environments_are_left_out():
    write({"in/.venv/pyvenv.cfg": "", "in/.venv/lib/net.py": MODEL, "in/conda/conda-meta/history": ""})
    assert convert("--in_file=in").count("is a Python environment") == 2
    assert not contents("output")


@pytest.mark.parametrize("tool", ["patch -p1 --binary", "git apply"])
def test_a_diff_gives_the_output(tool):
    spread = "".join(f"def f{i}(x):\n" + "    pass\n" * (i % 9) + "    return torch.float32\n\n" for i in range(30))
    write({'in/it\'s "模型"/net.py': MODEL.replace("\n", "\r\n"), "in/a b.py": "import torch\n" + spread.rstrip()})
    write({"in/sub/ops.py": NEEDS_COMPAT, "in/fx.py": UNCONVERTIBLE, "in/emptied.py": "import torch"})
    write({"in/requirements.txt": "torch", "in/plain.py": ""})
    before = contents(".")
    done = subprocess.run([os.environ["CONVERT"], "--in_file=in", "--diff"], capture_output=True)
    assert done.returncode == 1 and b"torch.fx.Tracer" in done.stderr
    assert contents(".") == before and not Path("output").exists()
    assert b"-    pass" not in done.stdout
    convert("--in_file=in", "--report=reports", status=1)
    outside_git = os.environ | {"GIT_CEILING_DIRECTORIES": os.getcwd()}
    subprocess.run(tool.split(), input=done.stdout, cwd="in", check=True, env=outside_git)
    assert contents("in") == contents("output")


def test_a_diff_leaves_links_alone():
    write({"net.py": MODEL, "in/plain.py": ""})
    Path("in/net.py").symlink_to("../net.py")
    done = subprocess.run([os.environ["CONVERT"], "--in_file=in", "--diff"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "") and "net.py is a link" in done.stderr


def on_terminal(term="xterm"):
    ours, theirs = pty.openpty()
    command = [os.environ["CONVERT"], "--in_file=in"]
    shown = b""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=theirs, env={"TERM": term}):
        os.close(theirs)
        # Reading a terminal fails once its other end is closed.
        with contextlib.suppress(OSError):
            while more := os.read(ours, 65536):
                shown += more
    os.close(ours)
    return shown.decode()


def test_progress_is_for_long_runs_on_a_terminal():
    write({"in/0.py": ""})
    assert not on_terminal()
    write({f"in/{i}.py": "" for i in range(200)})
    shown = on_terminal()
    assert f"Converting [{'#' * 20}] 200/200" in shown and shown.endswith("\r\x1b[K")
    assert not on_terminal("dumb")
    convert("--in_file=in")
