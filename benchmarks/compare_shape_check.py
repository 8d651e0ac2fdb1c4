#!/usr/bin/env python3
"""Measures shape_check beside a fresh PyTorch process on the meta device, and beside MindSpore's type inference."""

import argparse
import json
import os
import re
from pathlib import Path

from timing import Run, alternate, print_processes, print_ratio, run

HERE = Path(__file__).resolve().parent
IMAGE = (1, 3, 224, 224)


def shape_check(flags: argparse.Namespace, root: str, file: str, model: str, sizes: tuple[int, ...]) -> Run:
    source = [f"--in_file={HERE / 'testdata' / file}", f"--roots={root}", f"--model={model}"]
    inputs = f"--inputs=float32[{','.join(map(str, sizes))}]"
    return run([flags.shape_check, *source, inputs, "--format=json", "--stats"])


def against_meta(flags: argparse.Namespace, root: str, file: str, model: str, sizes: tuple[int, ...]) -> None:
    command = [flags.pytorch_python, "-W", "ignore", HERE / "run_on_meta.py", HERE / "testdata" / file, model, *sizes]
    # Python writes its byte code on a first run, which is not counted.
    expected = run(command, env={"PYTHONPATH": root}).output.split()[-1:]
    ours, theirs = alternate(
        lambda: shape_check(flags, root, file, model, sizes),
        lambda: run(command, env={"PYTHONPATH": root}),
        flags.runs,
    )
    if (found := json.loads(ours[0].output)["outputs"]) != expected:
        raise SystemExit(f"{model}: shape_check gives {found}, and PyTorch {expected}")
    print_processes(f"{file}, {model}: shape_check against the meta device", ours, theirs)


def against_type_inference(flags: argparse.Namespace, root: str) -> None:
    ours, theirs = alternate(
        lambda: shape_check(flags, root, "timm_model.py", "build('resnet50')", IMAGE),
        lambda: run([flags.mindspore_python, HERE / "compile_resnet.py"]),
        flags.runs,
    )
    phases = [json.loads(each.output)["stats"]["seconds"] for each in ours]
    stages = [max(map(float, re.findall(r"\[type_inference\]: *([\d.e+-]+)", each.output))) for each in theirs]
    print(f"ResNet-50: our analysis against MindSpore's type_inference, medians of {flags.runs}")
    # MindSpore's stage starts from a network that Python has built.
    for counted in ["index", "forward"], ["build", "index", "forward"]:
        print_ratio("+".join(counted), [sum(each[phase] for phase in counted) for each in phases], stages, "s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shape_check", type=os.path.abspath, required=True, help="the shape_check binary")
    parser.add_argument("--pytorch_python", type=os.path.abspath, required=True, help="a Python with PyTorch")
    parser.add_argument("--mindspore_python", type=os.path.abspath, required=True, help="one with MindSpore and mindcv")
    parser.add_argument("--timm", type=os.path.abspath, required=True, help="the folder of the timm package")
    parser.add_argument("--models", default="resnet50,vit_base_patch16_224", help="timm's names, between commas")
    parser.add_argument("--runs", type=int, default=5)
    flags = parser.parse_args()
    root = os.path.dirname(flags.timm)
    against_meta(flags, root, "stack.py", "build()", (8, 16, 64))
    for name in flags.models.split(","):
        against_meta(flags, root, "timm_model.py", f"build('{name}')", IMAGE)
    against_type_inference(flags, root)


if __name__ == "__main__":
    main()
