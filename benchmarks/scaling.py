#!/usr/bin/env python3
"""Runs each tool on generated inputs of two sizes, one ten times the other, and prints how time and memory grow.

Exits with 1 if either grows more than twelvefold. A figure is the least of its runs.
"""

import argparse
import multiprocessing
import sys
import tempfile
from pathlib import Path

import generated_inputs as inputs
from timing import Run, alternate, run

LIMIT = 12
MAX_STEPS = 10**9  # The larger inputs are past the default budget.
PYTHON_TOOLS = ("convert", "shape_check", "graph_dump")
MINDIR_TOOLS = ("shape_check", "graph_dump", "acl_prepare")
# What writes the input, its smaller size, and the tools that take it.
KINDS = (
    (inputs.lines, 1500, PYTHON_TOOLS),
    (inputs.files, 500, PYTHON_TOOLS),
    # Python itself cannot import a chain this long.
    (inputs.import_chain, 500, ("convert",)),
    (inputs.long_function, 2000, PYTHON_TOOLS),
    (inputs.long_line, 8000, PYTHON_TOOLS),
    (inputs.layers, 5000, PYTHON_TOOLS),
    (inputs.shared_base, 1200, PYTHON_TOOLS),
    (inputs.inheritance, 10, PYTHON_TOOLS),
    (inputs.nested_classes, 9, PYTHON_TOOLS),
    (inputs.call_chain, 30, PYTHON_TOOLS),
    (inputs.graph_nodes, 15000, MINDIR_TOOLS),
    (inputs.weight_count, 4000, MINDIR_TOOLS),
    (inputs.weight_megabytes, 30, MINDIR_TOOLS),
)


def run_tool(tool: Path, folder: Path) -> Run:
    mindir = folder / "model.mindir"
    if tool.name == "convert":
        flags = [f"--in_file={folder}"]
    elif tool.name == "acl_prepare":
        flags = [f"--in_file={mindir}", "--soc_version=Ascend310P3"]
    elif mindir.exists():
        flags = [f"--in_file={mindir}", "--strict"]
    else:
        # With --strict, a tool that gave up on part of the model fails.
        flags = [f"--in_file={folder / 'model.py'}", "--model=Net()", "--inputs=float32[2,8]", "--strict"]
        flags.append(f"--max_steps={MAX_STEPS}")
    return run([tool, *flags], keeps_output=False)


def compare(title: str, tool: Path, small: Path, large: Path, count: int) -> bool:
    """Prints one row, and tells whether it is within the limit."""
    runs = alternate(lambda: run_tool(tool, small), lambda: run_tool(tool, large), count)
    row, growths = f"{title:<26}{tool.name:<13}", []
    for field, scale in ("cpu_seconds", 1000), ("megabytes", 1):
        before, after = (scale * min(getattr(each, field) for each in side) for side in runs)
        growths.append(after / before)
        row += f"{before:9.0f}{after:8.0f}{growths[-1]:6.1f}x"
    is_within = max(growths) <= LIMIT
    print(row if is_within else f"{row}  TOO STEEP", flush=True)
    return is_within


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binaries", type=Path, required=True, help="the folder of the four tools: bazel-bin/tools")
    parser.add_argument("--kinds", nargs="+", choices=[write.__name__ for write, _, _ in KINDS], help="only these")
    parser.add_argument("--tools", nargs="+", choices=sorted({*PYTHON_TOOLS, *MINDIR_TOOLS}), help="only these")
    parser.add_argument("--runs", type=int, default=3)
    flags = parser.parse_args()
    print(f"{'input, smaller size':<26}{'tool':<13}{'CPU time in ms':>24}{'memory in MB':>24}")
    results = []
    for write, size, tools in KINDS:
        chosen = [tool for tool in tools if tool in (flags.tools or tools)]
        if not chosen or (flags.kinds and write.__name__ not in flags.kinds):
            continue
        with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
            # In another process, since a child's peak memory starts at its parent's.
            with multiprocessing.Pool(1) as pool:
                pool.starmap(write, [(Path(small), size), (Path(large), 10 * size)])
            title = f"{write.__name__} {size}"
            for tool in chosen:
                results.append(compare(title, flags.binaries.resolve() / tool, Path(small), Path(large), flags.runs))
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
