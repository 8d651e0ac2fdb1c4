"""What the tests of the convert command share."""

import os
import subprocess
import sys
from pathlib import Path

MODEL = """import torch.nn as nn


class Net(nn.Module):
    def forward(self, x):
        return x  # 模型
"""
# MindSpore has no einsum on CPU.
NEEDS_COMPAT = """import torch


def trace(x):
    return torch.einsum("ii", x)
"""
UNCONVERTIBLE = """import torch


def tracer():
    return torch.fx.Tracer()
"""


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and ".sporeport" not in path.parts)
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def convert(*flags, status=0, prefix=(), **options):
    """Gives what the command printed: its error if it could not run."""
    command = [*prefix, os.environ["CONVERT"], *flags]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=60, **options)
    assert done.returncode == status, done.stdout + done.stderr
    assert not (done.stdout if status == 2 else done.stderr)
    return done.stderr if status == 2 else done.stdout


def python(*arguments):
    return subprocess.run([sys.executable, "-B", *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout
