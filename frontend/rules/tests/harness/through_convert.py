"""Writes the cases as a PyTorch project, converts it, and runs the output."""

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
from .cases import Case
from .observation import Program

_IMPORTS = {
    "math": "import math",
    "np": "import numpy as np",
    "torch": "import torch",
    "nn": "import torch.nn as nn",
    "F": "import torch.nn.functional as F",
}


def _parameters(case: Case) -> list[str]:
    return sorted(case.names() & {*inputs.ARRAYS, *inputs.MAKERS, "layer"})


def _is_marked(statement: ast.stmt) -> bool:
    value = getattr(statement, "value", None)
    return isinstance(value, ast.Call) and ast.unparse(value.func) == "layer"


def _lines(case: Case) -> Iterator[str]:
    statements, result = case.parse()
    for statement in statements:
        text = ast.unparse(statement)
        # The analysis should see what the name holds, which the marker's result would hide.
        yield re.sub(r"^(\w+) = layer\((.*)\)$", r"\1 = \2\nlayer(\1)", text) if _is_marked(statement) else text
    yield f"return {ast.unparse(result)}"


def _source(case: Case) -> str:
    imports = "\n".join(line for name, line in _IMPORTS.items() if name in case.names() | {"nn"})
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
    for case in cases:
        (source / _file_name(case)).write_text(_source(case))
    run = subprocess.run([convert, f"--in_file={source}", f"--output={output}"], capture_output=True, text=True)
    if run.returncode not in (0, 1):
        raise RuntimeError(f"convert exited with {run.returncode}: {run.stderr}")
    sys.path.insert(0, str(output))

    def program_of(case: Case) -> Program:
        def program(scope: dict[str, Any]) -> Any:
            module = runpy.run_path(str(output / _file_name(case)))
            return module["Case"]()(*(scope[name] for name in _parameters(case)))

        return program

    return program_of
