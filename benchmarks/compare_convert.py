#!/usr/bin/env python3
"""Times `convert` on a package, beside PaConvert, which converts PyTorch to Paddle."""

import argparse
import os

from timing import alternate, print_processes, run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--convert", type=os.path.abspath, required=True, help="the convert binary")
    parser.add_argument("--paconvert", type=os.path.abspath, required=True, help="the paconvert program")
    parser.add_argument("--package", type=os.path.abspath, required=True, help="the folder to convert")
    parser.add_argument("--runs", type=int, default=3)
    flags = parser.parse_args()
    ours, theirs = alternate(
        # Status 1 means that some lines were reported.
        lambda: run([flags.convert, f"--in_file={flags.package}", "--output=out"], accepted=(0, 1)),
        lambda: run([flags.paconvert, "--no_format", "--in_dir", flags.package, "--out_dir", "out"]),
        flags.runs,
    )
    print_processes(f"{os.path.basename(flags.package)}: convert against PaConvert", ours, theirs)


if __name__ == "__main__":
    main()
