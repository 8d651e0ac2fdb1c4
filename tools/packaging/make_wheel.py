"""Packs the stripped programs, and the toolchain's libraries that they load, as a wheel.

The command goes to PREFIX/bin, the other programs to PREFIX/libexec/sporeport, and the libraries to lib/ beside those.
"""

import argparse
import base64
import email
import hashlib
import shutil
import stat
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

# The glibc of sysroot_linux-64 in third_party/envs/toolchain.conda. The wheel needs nothing else of the system.
TAG = "py3-none-manylinux_2_34_x86_64"

# The file in third_party/licenses for each library, by the start of its name.
LICENSES = {
    "libabsl_": "abseil.txt",
    "libcrypto.": "openssl.txt",
    "libgcc_s.": "gcc.txt",
    "libgflags.": "gflags.txt",
    "libprotobuf-lite.": "protobuf.txt",
    "libre2.": "re2.txt",
    "libstdc++.": "gcc.txt",
    "libutf8_validity.": "utf8_range.txt",
}


def patchelf(*arguments: str | Path) -> str:
    return subprocess.check_output([Path(sys.executable).with_name("patchelf"), *arguments], text=True)


def libraries_of(programs: list[Path], toolchain: Path) -> list[Path]:
    """What the programs load, directly or not. The toolchain's lib/ lacks only glibc, which the system has."""
    found: set[Path] = set()
    pending = list(programs)
    while pending:
        for name in patchelf("--print-needed", pending.pop()).split():
            library = toolchain / "lib" / name
            if library.exists() and library not in found:
                found.add(library)
                pending.append(library)
    return sorted(found)


def relocated(binary: Path, toolchain: Path, run_path: str | None) -> bytes:
    """The binary without symbols, and with `run_path` in place of the toolchain's folder."""
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copyfile(binary, Path(folder, binary.name))
        subprocess.run([toolchain / "bin/x86_64-conda-linux-gnu-strip", "--strip-unneeded", copy], check=True)
        if run_path is None:
            patchelf("--remove-rpath", copy)
        else:
            # RPATH, unlike RUNPATH, comes before $LD_LIBRARY_PATH, where users keep other builds of these libraries.
            patchelf("--force-rpath", "--set-rpath", run_path, copy)
        return copy.read_bytes()


def record_line(name: str, contents: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(contents)}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for flag in ("--output", "--toolchain", "--metadata", "--command"):
        parser.add_argument(flag, type=Path, required=True)
    for flag in ("--programs", "--licenses"):
        parser.add_argument(flag, type=Path, nargs="+", required=True)
    flags = parser.parse_args()

    metadata = flags.metadata.read_bytes()
    fields = email.message_from_bytes(metadata)
    stem = f"{fields['Name']}-{fields['Version']}"
    home = f"{stem}.data/data/libexec/sporeport"
    info = f"{stem}.dist-info"

    files = {f"{stem}.data/scripts/{flags.command.name}": relocated(flags.command, flags.toolchain, None)}
    for program in flags.programs:
        files[f"{home}/{program.name}"] = relocated(program, flags.toolchain, "$ORIGIN/lib")
    licenses = {path.name: path for path in flags.licenses}
    for library in libraries_of(flags.programs, flags.toolchain):
        if not any(library.name.startswith(start) and name in licenses for start, name in LICENSES.items()):
            sys.exit(f"{library.name} has no licence: add it to third_party/licenses, and to LICENSES in {__file__}")
        files[f"{home}/lib/{library.name}"] = relocated(library, flags.toolchain, "$ORIGIN")

    for name, path in licenses.items():
        files[f"{info}/licenses/{name}"] = path.read_bytes()
    files[f"{info}/METADATA"] = metadata
    files[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nGenerator: sporeport\nRoot-Is-Purelib: false\nTag: {TAG}\n".encode()
    record = "".join(record_line(name, contents) for name, contents in files.items()) + f"{info}/RECORD,,\n"
    files[f"{info}/RECORD"] = record.encode()

    with zipfile.ZipFile(flags.output / f"{stem}-{TAG}.whl", "w") as wheel:
        for name, contents in files.items():
            entry = zipfile.ZipInfo(name)  # Its date is fixed, so equal input gives an equal wheel.
            entry.external_attr = (stat.S_IFREG | (0o644 if name.startswith(info) else 0o755)) << 16
            wheel.writestr(entry, contents, zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    main()
