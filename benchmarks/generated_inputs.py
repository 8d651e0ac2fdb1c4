"""Writes inputs of any size: PyTorch projects whose `model.py` has a `Net` for float32[2,8], and MindIR files."""

import textwrap
from collections.abc import Iterable
from pathlib import Path

HEADER = "import torch\nimport torch.nn.functional as F\nfrom torch import nn\n\n"
# Python bounds some depths, so such a structure is written this often to take measurable time.
COPIES = 40


def indented(text: str, levels: int) -> str:
    return textwrap.indent(text, "    " * levels)


def module(name: str, init: str, forward: str, base: str = "nn.Module") -> str:
    return (
        f"class {name}({base}):\n    def __init__(self):\n        super().__init__()\n{indented(init, 2)}\n"
        f"    def forward(self, x):\n{indented(forward, 2)}        return x\n\n"
    )


def block(name: str, base: str = "nn.Module", first: str = "", inner: str = "nn.Identity") -> str:
    init = (
        f"self.inner = {inner}()\nself.fc = nn.Linear(8, 8)\nself.norm = nn.LayerNorm(8)\n"
        "self.act = nn.ReLU(inplace=True)\nself.scale = nn.Parameter(torch.ones(8))\n"
    )
    forward = (
        "y = self.act(self.norm(self.fc(self.inner(x))))\ny += x\nx = F.softmax(y.view(-1, 8), dim=1) * self.scale\n"
    )
    return module(name, init, first + forward, base)


def net(classes: Iterable[str]) -> str:
    layers = "".join(f"    {name}(),\n" for name in classes)
    return module("Net", f"self.body = nn.Sequential(\n{layers})\n", "x = self.body(x)\n")


def write(folder: Path, text: str, name: str = "model") -> None:
    (folder / f"{name}.py").write_text(HEADER + text)


def lines(folder: Path, size: int) -> None:
    names = [f"Block{i}" for i in range(size)]
    write(folder, "".join(map(block, names)) + net(names))


def files(folder: Path, size: int) -> None:
    for i in range(size):
        write(folder, "".join(block(f"Block{j}") for j in range(3)), f"part{i}")
    write(folder, "".join(f"import part{i}\n" for i in range(size)) + net(f"part{i}.Block0" for i in range(size)))


def import_chain(folder: Path, size: int) -> None:
    write(folder, block("Block0"), "part0")
    for i in range(1, size):
        imports = f"from part{i - 1} import {'*' if i % 2 else f'Block0, Block{i - 1}'}\n"
        write(folder, imports + block(f"Block{i}", inner="Block0") + block(f"Other{i}"), f"part{i}")
    write(folder, f"from part{size - 1} import *\n" + net(["Block0"]))


def long_function(folder: Path, size: int) -> None:
    steps = (
        f"a{i} = F.relu(self.fc(x), inplace=True)\nb{i} = a{i}.view(2, 8)\nb{i}[:, 0] = 1\n"
        f"if x.size(1) > {i + 8}:\n    return a{i}\nfor _ in range(2):\n    a{i} += x\n"
        f"x = torch.cat([a{i}, b{i}], dim=1)[:, :8] if self.training else a{i}.mul_(2)\n"
        for i in range(size)
    )
    write(folder, module("Net", "self.fc = nn.Linear(8, 8)\n", "".join(steps)))


def long_line(folder: Path, size: int) -> None:
    items = ", ".join(f"torch.sigmoid(x.float() + {i}).sum(dim=1, keepdim=True)" for i in range(size))
    write(folder, module("Net", "", f"x = torch.cat([{items}], dim=1)\n"))


def layers(folder: Path, size: int) -> None:
    init = "".join(f"self.fc{i} = nn.Linear(8, 8)\nself.act{i} = nn.ReLU(inplace=True)\n" for i in range(size))
    write(folder, module("Net", init, "".join(f"x = self.act{i}(self.fc{i}(x))\n" for i in range(size))))


def shared_base(folder: Path, size: int) -> None:
    names = [f"Block{i}" for i in range(size)]
    write(folder, block("Base") + "".join(block(name, base="Base") for name in names) + net(names))


def inheritance(folder: Path, size: int) -> None:
    text = ""
    for copy in range(COPIES):
        text += block(f"Block{copy}_0")
        for i in range(1, size):
            text += block(f"Block{copy}_{i}", base=f"Block{copy}_{i - 1}", first="x = super().forward(x)\n")
    write(folder, text + net(f"Block{copy}_{size - 1}" for copy in range(COPIES)))


def nested_classes(folder: Path, size: int) -> None:
    """Each class is defined in the body of the one before, which holds an instance of it."""
    for copy in range(COPIES):
        levels = (
            block(f"Block{i}", inner=f"self.Block{i + 1}" if i + 1 < size else "nn.Identity") for i in range(size)
        )
        write(folder, "".join(indented(text, i) for i, text in enumerate(levels)), f"part{copy}")
    imports = "".join(f"import part{copy}\n" for copy in range(COPIES))
    write(folder, imports + net(f"part{copy}.Block0" for copy in range(COPIES)))


def call_chain(folder: Path, size: int) -> None:
    text = ""
    for copy in range(COPIES):
        for i in range(size):
            result = f"step{copy}_{i + 1}(x.view(2, 8), y)" if i + 1 < size else "x"
            text += f"def step{copy}_{i}(x, y):\n    x += torch.tanh(y)\n    return {result}\n\n"
    write(folder, text + module("Net", "", "".join(f"x = step{copy}_0(x * 2, x)\n" for copy in range(COPIES))))


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number: int, value: int | str | bytes) -> bytes:
    """One field of a message in core/mindir/schema.proto. MindSpore needs minutes to export graphs this large."""
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def mindir(folder: Path, steps: int, weights: int, width: int) -> None:
    """Writes `x = relu(x * weight + x)`, `steps` times, with the weights in turn."""
    tensor_type = field(1, 1) + field(1, width) + field(2, 1)
    parts = [field(2, "net"), field(5, field(1, "net:0") + field(2, tensor_type))]
    parts += (field(3, tensor_type + field(7, f"net:w{i}") + field(9, bytes(4 * width))) for i in range(weights))
    for i in range(steps):
        calls = ("Mul", 3 * i, f"w{i % weights}"), ("Add", 3 * i + 1, 3 * i), ("ReLU", 3 * i + 2)
        for result, (operator, *inputs) in enumerate(calls, 3 * i + 1):
            node = b"".join(field(1, f"net:{name}") for name in inputs) + field(2, f"net:{result}")
            parts.append(field(1, node + field(4, str(operator)) + field(7, f"Default/{operator}-op{result}")))
    parts.append(field(6, field(1, f"net:{3 * steps}")))
    (folder / "model.mindir").write_bytes(field(7, b"".join(parts)))


def graph_nodes(folder: Path, size: int) -> None:
    mindir(folder, size // 3, weights=1, width=8)


def weight_count(folder: Path, size: int) -> None:
    mindir(folder, size, weights=size, width=8)


def weight_megabytes(folder: Path, size: int) -> None:
    mindir(folder, size, weights=size, width=1 << 18)
