"""Writes each case as a PyTorch project, converts it, and runs the output."""

import ast
import re
import runpy
import subprocess
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from . import inputs
from .cases import LIBRARIES, Case
from .observation import Program

_IMPORTS = {
    "math": "import math",
    "np": "import numpy as np",
    "torch": "import torch",
    "nn": "import torch.nn as nn",
    "F": "import torch.nn.functional as F",
} | {name: f"import {path} as {name}".removesuffix(f" as {path}") for name, path in LIBRARIES.items()}

# Real code shows where a tensor that is not float32 comes from. These casts change nothing, and show the same.
_CASTS = {"int64": "long", "bool": "bool", "float64": "double"}
_MAKER_CASTS = dict.fromkeys(inputs.MAKERS, "float") | {"ints": "long", "signed": "long"}


class _CastMade(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        if (maker := ast.unparse(node.func)) not in _MAKER_CASTS:
            return node
        text, sizes = f"{ast.unparse(node)}.{_MAKER_CASTS[maker]}()", [*map(ast.unparse, node.args[maker == "ints" :])]
        if "0" in sizes:
            text += f"[torch.ones({sizes[0]}, dtype=torch.bool)]"
        return ast.parse(text, mode="eval").body


def evidence(case: Case) -> Iterator[str]:
    yield from (f'_ = float("{maker[:3]}")' for maker in sorted(case.names() & {"nans", "infs"}))
    for name in sorted(case.names() & {*inputs.ARRAYS}):
        array = inputs.ARRAYS[name]
        if array.size == 0:
            yield f"{name} = {name}[{name}.new_ones({name}.shape[0], dtype=torch.bool)]"
        elif cast := _CASTS.get(array.dtype.name):
            yield f"{name} = {name}.{cast}()"


def _parameters(case: Case) -> list[str]:
    return sorted(case.names() & {*inputs.ARRAYS, *inputs.MAKERS, "layer"})


def _is_marked(statement: ast.stmt) -> bool:
    value = getattr(statement, "value", None)
    return isinstance(value, ast.Call) and ast.unparse(value.func) == "layer"


def _lines(case: Case) -> Iterator[str]:
    statements, result = case.parse()
    yield from evidence(case)
    for statement in statements:
        text = ast.unparse(_CastMade().visit(statement))
        # The analysis should see what the name holds, which the marker's result would hide.
        yield re.sub(r"^(\w+) = layer\((.*)\)$", r"\1 = \2\nlayer(\1)", text) if _is_marked(statement) else text
    yield f"return {ast.unparse(_CastMade().visit(result))}"


def _method(header: str, lines: Iterable[str]) -> str:
    return textwrap.indent(f"def {header}:\n" + textwrap.indent("\n".join(lines), " " * 4), " " * 4) + "\n"


def module_source(case: Case, parameters: list[str], body: Iterable[str], built: Sequence[str] = ()) -> str:
    imports = "\n".join(line for name, line in _IMPORTS.items() if name in case.names() | {"nn", "torch"})
    constructor = _method("__init__(self)", ["super().__init__()", *built]) + "\n" if built else ""
    forward = _method(f"forward({', '.join(['self', *parameters])})", body)
    return f"{imports}\n\n\nclass Case(nn.Module):\n{constructor}{forward}"


def module_name(case: Case) -> str:
    return f"{case.family}_{case.line}"


def convert_each(cases: list[Case], source_of: Callable[[Case], str], convert: Path, folder: Path) -> None:
    """Leaves the sources in `folder`/input, and the converted files, which can then be imported, in `folder`/output."""
    source, output = folder / "input", folder / "output"
    source.mkdir(parents=True)
    # One at a time, since what any file of a project reads makes the output of all the others more careful.
    for case in cases:
        path = source / f"{module_name(case)}.py"
        path.write_text(source_of(case))
        run = subprocess.run([convert, f"--in_file={path}", f"--output={output}"], capture_output=True, text=True)
        if run.returncode not in (0, 1):
            raise RuntimeError(f"convert exited with {run.returncode}: {run.stderr}")
    sys.path.append(str(output))


def converted(cases: list[Case], convert: Path, folder: Path) -> Callable[[Case], Program]:
    convert_each(cases, lambda case: module_source(case, _parameters(case), _lines(case)), convert, folder)

    def program_of(case: Case) -> Program:
        def program(scope: dict[str, Any]) -> Any:
            module = runpy.run_path(str(folder / "output" / f"{module_name(case)}.py"))
            return module["Case"]()(*(scope[name] for name in _parameters(case)))

        return program

    return program_of
