"""Runs commands side by side, and prints what each took."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    # The kernel starts a child's count at its parent's, so this is never below this script's own, about 12 MB.
    megabytes: float
    output: str


def run(
    command: Sequence[object],
    accepted: Sequence[int] = (0,),
    env: Mapping[str, str] | None = None,
    keeps_output: bool = True,
) -> Run:
    """Runs a command in an empty folder, so that it finds nothing from an earlier run. Paths must be absolute."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=output, cwd=folder, env={**os.environ, **(env or {})}
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        text = output.read() if keeps_output or process.returncode not in accepted else ""
    if process.returncode not in accepted:
        raise SystemExit(f"{command[0]} exited with {process.returncode}:\n{text[-2000:]}")
    return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, text)


def alternate(ours: Callable[[], Run], theirs: Callable[[], Run], count: int) -> tuple[list[Run], list[Run]]:
    """Runs the two in turn, so that a change in the machine's load affects both."""
    pairs = [(ours(), theirs()) for _ in range(count)]
    return [pair[0] for pair in pairs], [pair[1] for pair in pairs]


def print_ratio(what: str, ours: Sequence[float], theirs: Sequence[float], unit: str) -> None:
    mine, other = statistics.median(ours), statistics.median(theirs)
    print(f"  {what:<22}{mine:10.4g} {unit:<2} against {other:10.4g} {unit:<2}{other / mine:10.1f} times")


def print_processes(title: str, ours: Sequence[Run], theirs: Sequence[Run]) -> None:
    print(f"{title}, medians of {len(ours)}")
    for what, field, unit in ("time", "seconds", "s"), ("CPU time", "cpu_seconds", "s"), ("memory", "megabytes", "MB"):
        print_ratio(what, [getattr(each, field) for each in ours], [getattr(each, field) for each in theirs], unit)
