"""Converts a training project, runs the original and the port unedited, and compares them at every backward pass.

Both start from PyTorch's initial weights, and get the same numbers from rand, randn, randint, dropout and a loader's
shuffle. Each runs to its end in a copy of the project, so choose arguments that make it short. Needs NumPy.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

HERE = Path(__file__).resolve().parent


class Gap(NamedTuple):
    size: float = 0.0
    where: str = "everywhere"


def difference(expected: np.ndarray, actual: np.ndarray) -> float:
    """Absolute below 1 and relative above, since a summed loss can exceed what float32 holds to 1e-3."""
    if (expected.shape, expected.dtype) != (actual.shape, actual.dtype):
        return np.inf
    expected, actual = expected.astype(np.float64), actual.astype(np.float64)
    gaps = np.where(expected == actual, 0, np.abs(expected - actual) / np.maximum(1, np.abs(expected)))
    return float(np.nan_to_num(gaps, nan=np.inf).max(initial=0))


def largest_gaps(original: Path, port: Path, tolerance: float) -> dict[str, Gap]:
    """Stops after the first pass that is out of tolerance, since the later ones follow from it."""
    gaps = {"losses": Gap(), "weights and buffers": Gap()}
    for file in sorted(original.iterdir()):
        with np.load(file) as expected, np.load(port / file.name) as actual:
            # MindSpore's own batch norm does not count its batches.
            for key in [key for key in {*expected, *actual} if not key.endswith("num_batches_tracked")]:
                size = difference(expected[key], actual[key]) if key in expected and key in actual else np.inf
                kind = "losses" if key == "loss" else "weights and buffers"
                if size > gaps[kind].size:
                    gaps[kind] = Gap(size, f"{key} at pass {file.stem.lstrip('0')}")
        if any(gap.size > tolerance for gap in gaps.values()):
            break
    return gaps


def run(command: list[object], accepted: tuple[int, ...] = (0,), folder: Path | None = None) -> None:
    environment = {**os.environ, "PYTHONPATH": str(folder)} if folder else None
    result = subprocess.run(list(map(str, command)), cwd=folder, env=environment, capture_output=True, text=True)
    if result.returncode not in accepted:
        raise SystemExit(f"{command[0]} exited with {result.returncode}:\n{(result.stdout + result.stderr)[-3000:]}")


def traced(flags: argparse.Namespace, project: Path, framework: str) -> Path:
    trace, initial = project.parent / "trace", project.parent.parent / "initial"
    trace.mkdir()
    initial.mkdir(exist_ok=True)
    for folder in flags.beside:
        shutil.copytree(folder, project.parent / folder.name)
    python = flags.torch_python if framework == "pytorch" else flags.mindspore_python
    run([python, HERE / f"on_{framework}.py", trace, initial, *flags.script], folder=project)
    return trace


def agree(original: Path, other: Path, tolerance: float) -> bool:
    gaps = largest_gaps(original, other, tolerance)
    for kind, gap in gaps.items():
        print(f"  {kind}: the largest difference is {gap.size:.2g} ({gap.where})")
    return all(gap.size <= tolerance for gap in gaps.values())


def compare(flags: argparse.Namespace, work: Path) -> bool:
    original = traced(flags, shutil.copytree(flags.project, work / "original" / "project"), "pytorch")
    run([flags.convert, f"--in_file={flags.project}", f"--output={work / 'port' / 'project'}"], (0, 1))
    port = traced(flags, work / "port" / "project", "mindspore")
    passes, ported = (len(list(trace.iterdir())) - 1 for trace in (original, port))
    print(f"Backward passes: {passes} on PyTorch, {ported} on MindSpore")
    if passes != ported or passes < flags.min_passes:
        print(f"Both must make the same number of passes: at least {flags.min_passes}.")
        return False
    is_close = agree(original, port, flags.tolerance)
    if flags.control:
        print("PyTorch against itself, from weights that are one rounding step apart")
        control = traced(flags, shutil.copytree(flags.project, work / "control" / "project"), "pytorch")
        agree(original, control, flags.tolerance)
    return is_close


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "convert", "torch_python", "mindspore_python", "project":
        parser.add_argument(f"--{name}", type=os.path.abspath, required=True)
    parser.add_argument("--beside", type=Path, action="append", default=[], help="a folder that it reads as ../NAME")
    parser.add_argument("--control", action="store_true", help="also show how far rounding alone carries the training")
    parser.add_argument("--min_passes", type=int, default=20)
    parser.add_argument("--tolerance", type=float, default=1e-3)
    parser.add_argument("script", nargs="+", help="after --, the script within the project, and its arguments")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        sys.exit(0 if compare(flags, Path(work)) else 1)


if __name__ == "__main__":
    main()
