#!/usr/bin/env python3
"""Converts every .py file of some installed packages, and checks what must hold for any input.

Run it with a Python that reads the packages' syntax. The status is 1 if a check fails.
"""

import argparse
import filecmp
import json
import os
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

TIME_LIMIT_SECONDS = 900


def convert(program: str, source: Path, output: Path, threads: int) -> Any:
    command = [program, f"--in_file={source}", f"--output={output}", f"--threads={threads}", "--format=json"]
    done = subprocess.run(command, capture_output=True, timeout=TIME_LIMIT_SECONDS, check=False)
    if done.returncode not in (0, 1):
        raise SystemExit(f"convert exited with {done.returncode} on {source}: {done.stderr.decode()}")
    return json.loads(done.stdout)


def files_in(folder: Path) -> set[Path]:
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


def copy_sources(folder: Path, copy: Path) -> None:
    for path in files_in(folder):
        if path.suffix == ".py":
            (copy / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(folder / path, copy / path)


def compiles(path: Path) -> bool:
    with warnings.catch_warnings(action="ignore"):
        try:
            compile(path.read_bytes(), str(path), "exec", dont_inherit=True)
        except (SyntaxError, ValueError):
            return False
    return True


def differences(one: Path, other: Path) -> Iterator[Path]:
    first, second = files_in(one), files_in(other)
    for path in sorted(first | second):
        if path.parts[0] == ".sporeport":
            continue
        if path not in first or path not in second or not filecmp.cmp(one / path, other / path, shallow=False):
            yield path


def faults(program: str, source: Path, scratch: Path) -> Iterator[str]:
    output, other = scratch / "output", scratch / "other"
    files = [file for file in convert(program, source, output, threads=4)["files"] if file["kind"] == "python"]
    for file in files:
        before, after = source / file["path"], output / file["path"]
        if file["status"] == "converted":
            if not compiles(after) and compiles(before):
                yield f"{file['path']}: CPython refuses the output"
        elif not filecmp.cmp(before, after, shallow=False):
            yield f"{file['path']}: has nothing converted, and differs"
        elif file["status"] == "failed" and compiles(before):
            yield f"{file['path']}: CPython takes it, but {file['error']}"
    print(f"  {len(files)} files, {sum(file['status'] == 'converted' for file in files)} converted", flush=True)

    convert(program, source, other, threads=1)
    yield from (f"{path}: differs with one thread" for path in differences(output, other))
    shutil.rmtree(other)
    convert(program, output, other, threads=4)
    yield from (f"{path}: changes when converted again" for path in differences(output, other))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--convert", type=os.path.abspath, required=True, help="the convert binary")
    parser.add_argument("folders", type=Path, nargs="+", help="site-packages folders")
    flags = parser.parse_args()
    count = 0
    for folder in flags.folders:
        print(folder, flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            # The compiled libraries are gigabytes, which each run would only copy.
            copy_sources(folder, Path(scratch, "source"))
            for fault in faults(flags.convert, Path(scratch, "source"), Path(scratch)):
                print(f"  {fault}", flush=True)
                count += 1
    print(f"{count} faults")
    sys.exit(count != 0)


if __name__ == "__main__":
    main()
