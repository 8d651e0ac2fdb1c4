#!/usr/bin/env python3
"""Times converted training steps, beside the same steps written by hand. Run it with MindSpore's Python."""

import argparse
import importlib
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import mindspore as ms
import numpy as np
from timing import run

TESTDATA = Path(__file__).resolve().parent / "testdata"
Step = Callable[[ms.Tensor, ms.Tensor], float]
Batch = tuple[ms.Tensor, ms.Tensor]


def batches(size: int) -> dict[str, Batch]:
    source = np.random.default_rng(0)
    images = source.standard_normal((size, 3, 16, 16), np.float32)
    tokens, targets = source.integers(100, size=(2, size, 32))
    return {
        "cnn": (ms.Tensor(images), ms.Tensor(source.integers(10, size=size))),
        "transformer": (ms.Tensor(tokens), ms.Tensor(targets)),
    }


def measure(step: Step, batch: Batch, count: int) -> tuple[float, float, float]:
    """The wall and CPU milliseconds of one step, and the last loss."""
    wall, cpu = time.perf_counter(), time.process_time()
    losses = [step(*batch) for _ in range(count)]
    ms.ops.ones(1).asnumpy()  # waits for the optimizer: ms.runtime.synchronize does nothing on CPU
    return (time.perf_counter() - wall) * 1e3 / count, (time.process_time() - cpu) * 1e3 / count, losses[-1]


def compare(name: str, batch: Batch, rounds: int, count: int) -> None:
    model, converted = getattr(importlib.import_module("steps_pytorch"), name)()
    port, by_hand = getattr(importlib.import_module("steps_mindspore"), name)()
    for ours, theirs in zip(model.trainable_params(), port.trainable_params(), strict=True):
        theirs.set_data(ms.Tensor(ours.asnumpy().copy()))

    def both() -> tuple[tuple[float, ...], tuple[float, ...]]:
        importlib.import_module("ms_compat").record_gradients()  # value_and_grad has turned the tape off
        return measure(converted, batch, count), measure(by_hand, batch, count)

    first, second = both()  # also the warm-up
    if abs(first[2] - second[2]) > 1e-3:
        raise SystemExit(f"{name}: the two steps differ, with losses of {first[2]} and {second[2]}")
    pairs = [both() for _ in range(rounds)]
    for place, what in enumerate(("time", "CPU time")):
        mine, other = (statistics.median(pair[side][place] for pair in pairs) for side in (0, 1))
        print(f"{name:<12}{what:<9}{mine:8.2f} ms converted{other:8.2f} ms by hand{mine / other:6.2f} times as long")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--convert", type=os.path.abspath, required=True, help="the convert binary")
    parser.add_argument("--batch_size", type=int, default=8)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--steps", type=int, default=5, help="in each round")
    parser.add_argument("--launch_blocking", action="store_true", help="run both without MindSpore's queues")
    flags = parser.parse_args()
    if flags.launch_blocking:
        ms.runtime.launch_blocking()
    ms.set_seed(1)
    with tempfile.TemporaryDirectory() as output:
        run([flags.convert, f"--in_file={TESTDATA / 'steps_pytorch.py'}", f"--output={output}"])
        sys.path[:0] = [output, str(TESTDATA)]
        for name, batch in batches(flags.batch_size).items():
            compare(name, batch, flags.rounds, flags.steps)


if __name__ == "__main__":
    main()
