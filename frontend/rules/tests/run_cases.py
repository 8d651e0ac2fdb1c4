"""Compares rules with PyTorch. Run it with MindSpore's interpreter; README.md describes the cases."""

import argparse
import os
import re
import sys
import tempfile
from pathlib import Path

from harness import cases, compare, runner, through_convert


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", help="names of files in cases/, or their beginnings (default: all)")
    parser.add_argument("-k", "--match", default="", help="only the cases in which this regular expression is found")
    parser.add_argument("--torch_python", type=Path, default=os.getenv("PYTORCH_PYTHON"), help="one that has PyTorch")
    parser.add_argument("--cache", type=Path, help="where to keep PyTorch's records between runs")
    parser.add_argument("--convert", type=Path, help="run the output of this binary, not the rules directly")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the converted files")
    flags = parser.parse_args()
    if not flags.torch_python:
        parser.error("give --torch_python, or set PYTORCH_PYTHON")

    families = [name for name in cases.families() if name.startswith(tuple(flags.families or [""]))]
    chosen = [case for case in cases.read(families) if re.search(flags.match, str(case))]
    if not chosen:
        parser.error("no case was chosen")
    with tempfile.TemporaryDirectory() as scratch:
        jobs = runner.recorded(chosen, flags.torch_python, flags.cache or Path(scratch, "records"))
        if flags.convert:
            program_of = through_convert.converted(
                chosen, flags.convert.absolute(), (flags.keep or Path(scratch)).absolute()
            )
        else:
            # Not at the top: converted files must import the copy that was written beside them.
            sys.path.insert(0, str(Path(__file__).absolute().parent.parent))
            from harness.through_rules import program_of
        os.chdir(scratch)  # MindSpore, and some cases, leave files behind
        failed = 0
        judge = compare.difference_when_converted if flags.convert else compare.difference
        for case, found in runner.failures(jobs, program_of, judge):
            failed += 1
            print(f"{case}\n    -> {found}", flush=True)
    print(f"{len(chosen) - failed} of {len(chosen)} cases pass")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
