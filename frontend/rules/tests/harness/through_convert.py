"""Writes each case as a PyTorch project, converts it, and runs the output."""

import ast
import re
import runpy
import subprocess
import sys
import textwrap
from collections.abc import Callable, Iterator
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
_MAKER_CASTS = {"rand": "float", "unit": "float", "ints": "long"}


class _CastMade(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        cast = _MAKER_CASTS.get(ast.unparse(node.func))
        return ast.Call(ast.Attribute(node, cast), [], []) if cast else node


def _evidence(case: Case) -> Iterator[str]:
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
    yield from _evidence(case)
    for statement in statements:
        text = ast.unparse(_CastMade().visit(statement))
        # The analysis should see what the name holds, which the marker's result would hide.
        yield re.sub(r"^(\w+) = layer\((.*)\)$", r"\1 = \2\nlayer(\1)", text) if _is_marked(statement) else text
    yield f"return {ast.unparse(_CastMade().visit(result))}"


def _source(case: Case) -> str:
    imports = "\n".join(line for name, line in _IMPORTS.items() if name in case.names() | {"nn", "torch"})
    body = textwrap.indent("\n".join(_lines(case)), " " * 8)
    return (
        f"{imports}\n\n\nclass Case(nn.Module):\n    def forward({', '.join(['self', *_parameters(case)])}):\n{body}\n"
    )


def _file_name(case: Case) -> str:
    return f"{case.family}_{case.line}.py"


def converted(cases: list[Case], convert: Path, folder: Path) -> Callable[[Case], Program]:
    """Leaves the sources in `folder`/input, and the converted files and their reports in `folder`/output."""
    source, output = folder / "input", folder / "output"
    source.mkdir(parents=True)
    # One at a time, since what any file of a project reads makes the output of all the others more careful.
    for case in cases:
        path = source / _file_name(case)
        path.write_text(_source(case))
        run = subprocess.run([convert, f"--in_file={path}", f"--output={output}"], capture_output=True, text=True)
        if run.returncode not in (0, 1):
            raise RuntimeError(f"convert exited with {run.returncode}: {run.stderr}")
    sys.path.insert(0, str(output))

    def program_of(case: Case) -> Program:
        def program(scope: dict[str, Any]) -> Any:
            module = runpy.run_path(str(output / _file_name(case)))
            return module["Case"]()(*(scope[name] for name in _parameters(case)))

        return program

    return program_of
