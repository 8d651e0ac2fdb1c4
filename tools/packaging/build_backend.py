"""The PEP 517 backend, through which pip has Bazel build the wheel. It runs at the top of the source tree."""

from __future__ import annotations

import contextlib
import email
import platform
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def _built(target: str) -> Iterator[Path]:
    """Builds a target of this package, and gives the folder of its outputs."""
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        sys.exit("Sporeport builds only on x86-64 Linux.")
    if shutil.which("micromamba") is None:
        sys.exit(
            "Building Sporeport needs micromamba on PATH, to install its pinned compiler and libraries. "
            "Get it from https://mamba.readthedocs.io, or install a built wheel."
        )
    # --batch starts no server, and an output base of its own leaves the checkout's server alone.
    with tempfile.TemporaryDirectory(prefix="sporeport-") as scratch:
        command = ["./bazelw", "--batch", f"--output_base={scratch}/base", "build", f"--symlink_prefix={scratch}/"]
        if subprocess.run([*command, f"//tools/packaging:{target}"], stdin=subprocess.DEVNULL).returncode != 0:
            sys.exit("Bazel could not build Sporeport. Its messages are above.")
        yield Path(scratch, "bin/tools/packaging")


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    with _built("wheel") as outputs:
        (wheel,) = (outputs / "wheel").iterdir()
        shutil.copyfile(wheel, Path(wheel_directory, wheel.name))
    return wheel.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    tracked = subprocess.check_output(["git", "ls-files", "-z"], text=True).split("\0")[:-1]
    with _built("metadata") as outputs:
        fields = email.message_from_bytes((outputs / "METADATA").read_bytes())
        stem = f"{fields['Name']}-{fields['Version']}"
        with tarfile.open(Path(sdist_directory, f"{stem}.tar.gz"), "w:gz") as archive:
            archive.add(outputs / "METADATA", f"{stem}/PKG-INFO")
            for name in tracked:
                archive.add(name, f"{stem}/{name}")
    return f"{stem}.tar.gz"
