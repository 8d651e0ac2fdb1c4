"""Compares rules with PyTorch. Run it with MindSpore's interpreter; README.md describes the cases."""

import argparse
import os
import re
import sys
import tempfile
import zlib
from pathlib import Path

from harness import cases, compare, runner, through_convert, through_export


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", help="names of files in cases/, or their beginnings (default: all)")
    parser.add_argument("-k", "--match", default="", help="only the cases in which this regular expression is found")
    parser.add_argument("--torch_python", type=Path, default=os.getenv("PYTORCH_PYTHON"), help="one that has PyTorch")
    parser.add_argument("--cache", type=Path, help="where to keep PyTorch's records between runs")
    parser.add_argument("--convert", type=Path, help="run the output of this binary, not the rules directly")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the converted files")
    parser.add_argument("--export", action="store_true", help="with --convert: export to MindIR, and run that file")
    parser.add_argument("--live", action="store_true", help="with --convert: use this tree's ms_compat, not its copy")
    parser.add_argument("--sample", type=int, help="only this many of the cases, besides those of common.cases")
    flags = parser.parse_args()
    if flags.export and not flags.convert:
        parser.error("--export needs --convert")
    if not flags.torch_python:
        parser.error("give --torch_python, or set PYTORCH_PYTHON")

    families = [name for name in cases.families() if name.startswith(tuple(flags.families or [""]))]
    chosen = [case for case in cases.read(families) if re.search(flags.match, str(case))]
    if flags.export:
        chosen = [model for case in chosen if (model := through_export.as_model(case))]
    if flags.sample is not None:
        # By the text, so that a new case leaves the rest of the sample as it was.
        others = sorted(
            (each for each in chosen if each.family != "common"), key=lambda each: zlib.crc32(each.text.encode())
        )
        chosen = [case for case in chosen if case not in others[flags.sample :]]
    if not chosen:
        parser.error("no case was chosen")
    with tempfile.TemporaryDirectory() as scratch:
        jobs = runner.recorded(chosen, flags.torch_python, flags.cache or Path(scratch, "records"))
        if flags.live or not flags.convert:
            sys.path.insert(0, str(Path(__file__).absolute().parent.parent))
        if flags.convert:
            prepare = through_export.exported if flags.export else through_convert.converted
            program_of = prepare(chosen, flags.convert.absolute(), (flags.keep or Path(scratch)).absolute())
            judge = through_export.difference if flags.export else compare.difference_when_converted
        else:
            # Not at the top: converted files must import the copy that was written beside them.
            from harness.through_rules import program_of

            judge = compare.difference
        os.chdir(scratch)  # MindSpore, and some cases, leave files behind
        failed = 0
        for case, found in runner.failures(jobs, program_of, judge):
            failed += 1
            print(f"{case}\n    -> {found}", flush=True)
    print(f"{len(chosen) - failed} of {len(chosen)} cases pass")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
