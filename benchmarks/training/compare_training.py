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


def compare(flags: argparse.Namespace, work: Path) -> bool:
    shutil.copytree(flags.project, work / "pytorch" / "project")
    run([flags.convert, f"--in_file={flags.project}", f"--output={work / 'mindspore' / 'project'}"], (0, 1))
    (work / "initial").mkdir()
    for side, python in ("pytorch", flags.torch_python), ("mindspore", flags.mindspore_python):
        trace = work / side / "trace"
        trace.mkdir()
        for folder in flags.beside:
            shutil.copytree(folder, work / side / folder.name)
        run([python, HERE / f"on_{side}.py", trace, work / "initial", *flags.script], folder=work / side / "project")
    original, port = work / "pytorch" / "trace", work / "mindspore" / "trace"
    passes, ported = (len(list(trace.iterdir())) - 1 for trace in (original, port))
    print(f"backward passes: {passes} on PyTorch, {ported} on MindSpore")
    if passes != ported or passes < flags.min_passes or not any((work / "initial").iterdir()):
        print(f"Both must run a model, and make the same number of passes: at least {flags.min_passes}.")
        return False
    gaps = largest_gaps(original, port, flags.tolerance)
    for kind, gap in gaps.items():
        print(f"{kind}: the largest difference is {gap.size:.2g} ({gap.where})")
    return all(gap.size <= flags.tolerance for gap in gaps.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "convert", "torch_python", "mindspore_python", "project":
        parser.add_argument(f"--{name}", type=os.path.abspath, required=True)
    parser.add_argument("--beside", type=Path, action="append", default=[], help="a folder that it reads as ../NAME")
    parser.add_argument("--min_passes", type=int, default=20)
    parser.add_argument("--tolerance", type=float, default=1e-3)
    parser.add_argument("script", nargs="+", help="after --, the script within the project, and its arguments")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        sys.exit(0 if compare(flags, Path(work)) else 1)


if __name__ == "__main__":
    main()
