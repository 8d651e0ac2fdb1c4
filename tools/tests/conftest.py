import os
import subprocess

import pytest

NET = """\
import torch
from torch import nn


class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.conv = nn.Conv2d(width, width, 3, padding=1, bias=False)
        self.act = nn.ReLU()

    def forward(self, x):
        return self.act(self.conv(x) + x)


class Net(nn.Module):
    def __init__(self, width=8):
        super().__init__()
        self.stem = nn.Conv2d(3, 8, 2, stride=2)
        self.blocks = nn.Sequential(Block(8), Block(width))
        self.head = nn.Linear(8, 5)

    def forward(self, x):
        return self.head(self.blocks(self.stem(x)).mean((2, 3)))
"""


@pytest.fixture
def run(request, tmp_path):
    """Runs the module's TOOL in a folder where net.py holds `source`."""

    def run_tool(*flags, model="Net()", inputs="float32[2,3,8,8]", source=NET, status=0):
        (tmp_path / "net.py").write_bytes(source if isinstance(source, bytes) else source.encode())
        command = [
            os.environ[request.module.TOOL],
            "--in_file=net.py",
            f"--model={model}",
            f"--inputs={inputs}",
            *flags,
        ]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stdout + done.stderr
        assert not (done.stdout if status == 2 else done.stderr)
        return done.stderr if status == 2 else done.stdout

    return run_tool
