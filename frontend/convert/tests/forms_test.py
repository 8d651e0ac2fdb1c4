"""However a file is saved, it gets the same conversion, in its own form."""

from pathlib import Path

import pytest

from frontend.convert.tests.support import contents, convert, write

# Conversion inserts imports, arguments and whole statements here, and removes others.
PROGRAM = '''# coding: utf-8
"""模型: the second byte of 乗 is a backslash in GBK."""
import torch
import torch.nn.functional as F
from torch import (
    nn,  # 层
    optim,
)


class Net(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.conv = nn.Conv2d(
            3,  # 输入
            width,
            kernel_size=3,
        )
        self.act = nn.ReLU(inplace=True)
        self.register_buffer("乗", torch.zeros(width))
        nn.init.zeros_(self.conv.bias)

    def forward(self, x):
        if x.dim() == 3:
            x.unsqueeze_(0)
        with torch.no_grad():
            scale = x.abs().max() + \\
                torch.einsum("ii", x[0, 0])
        return F.dropout(self.act(self.conv(x)), 0.1, self.training) / scale


def step(net, x):
    optimizer = optim.SGD(net.parameters(), lr=0.1)
    loss = net(x).sum()
    loss.backward()
    optimizer.step()
    return torch.cat([x, x], dim=1)
'''
FORMS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "tabs": lambda text: text.replace("    ", "\t").encode(),
    "gbk": lambda text: text.replace("utf-8", "gbk").encode("gbk"),
    "no_final_newline": lambda text: text.rstrip().encode(),
    "all": lambda text: FORMS["gbk"](text.rstrip().replace("    ", "\t").replace("\n", "\r\n")),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("program", [PROGRAM, "import torch; x = torch.einsum('ii', y)\nx += 1\n"], ids=["net", "bare"])
def test_a_file_keeps_its_own_form(form, program):
    saved = FORMS[form]
    write({"plain/net.py": program, "我的 项目/第 1 个/net.py": saved(program)})
    convert("--in_file=plain")
    convert("--in_file=我的 项目", "--output=新 目录")
    expected = Path("output/net.py").read_text()
    assert "import torch" not in expected
    assert contents("新 目录")["第 1 个/net.py"] == saved(expected)
