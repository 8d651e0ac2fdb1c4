"""Compares acl_prepare with `mindspore.onnx.export` on mindcv's networks, in one run.

Usage: acl_prepare_vs_exporter.py ACL_PREPARE [NAME...]      (needs MindSpore, onnx, mindcv and GNU time)

Prints the CPU time of both for each network, and acl_prepare's peak memory as a share of its budget: 1.5 times the
MindIR file plus 50 MB. The exporter's time leaves out Python's start, the imports and building the network.
"""

import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import mindcv
import mindspore as ms
import numpy as np

NETWORKS = [
    "convnext_tiny",
    "densenet121",
    "efficientnet_b0",
    "googlenet",
    "mobilenet_v2_035_224",
    "pit_ti",
    "regnet_x_200mf",
    "resnet50",
    "squeezenet1_1",
    "swin_tiny",
    "vit_b_32_224",
]


def export(name: str, model: Path) -> float | None:
    """Writes the MindIR file, and gives the exporter's CPU time, or None if it cannot export the network."""
    net = mindcv.create_model(name).set_train(False)
    x = ms.Tensor(np.zeros((1, 3, 224, 224), np.float32))
    ms.export(net, x, file_name=str(model), file_format="MINDIR")
    start = time.process_time()
    try:
        ms.onnx.export(net, x, file_name=str(model.with_suffix(".onnx")))
    except (RuntimeError, ValueError):
        return None
    return time.process_time() - start


def prepare(tool: str, model: Path) -> tuple[float, int]:
    """The CPU time in seconds and the peak memory in bytes."""
    # A child's peak starts at its parent's size, so a small parent must measure it.
    peak = model.with_suffix(".peak")
    flags = [f"--in_file={model}", f"--output={model.parent / 'out'}", "--soc_version=Ascend310P3"]
    child = subprocess.Popen(["time", "--format=%M", f"--output={peak}", tool, *flags], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"acl_prepare failed on {model.name}")
    return usage.ru_utime + usage.ru_stime, 1024 * int(peak.read_text())


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    ratios, shares = [], []
    print(f"{'network':24}{'file MB':>8}{'exporter ms':>13}{'acl_prepare ms':>16}{'peak MB':>9}")
    for name in sys.argv[2:] or NETWORKS:
        with tempfile.TemporaryDirectory() as folder, multiprocessing.get_context("fork").Pool(1) as pool:
            model = Path(folder, f"{name}.mindir")
            theirs = pool.apply(export, (name, model))
            ours, peak = prepare(sys.argv[1], model)
            size = model.stat().st_size
        shares.append(peak / (1.5 * size + 50e6))
        if theirs:
            ratios.append(ours / theirs)
        exporter = f"{1000 * theirs:.0f}" if theirs else "fails"
        print(f"{name:24}{size / 1e6:8.0f}{exporter:>13}{1000 * ours:16.0f}{peak / 1e6:9.0f}", flush=True)
    if ratios:
        print(f"CPU time as a share of the exporter's: median {statistics.median(ratios):.1%}, worst {max(ratios):.1%}")
    print(f"Peak memory as a share of the budget: worst {max(shares):.0%}")


if __name__ == "__main__":
    main()
