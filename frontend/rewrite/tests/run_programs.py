"""Runs the programs in the current folder: run_programs.py pytorch|mindspore RESULTS NAME[+]...

With `+`, the gradient by the input follows a program's results. An error is kept as its text.
"""

import importlib
import multiprocessing
import os
import pickle
import sys
from typing import Any

import numpy as np

INPUT = np.random.RandomState(0).standard_normal((2, 3, 4)).astype(np.float32)


def leaves(value: Any) -> list[Any]:
    if isinstance(value, (list, tuple)):
        return [leaf for item in value for leaf in leaves(item)]
    return [value]


def loss_of(outputs: list[Any], tensor: Any) -> Any:
    real = [out for out in outputs if hasattr(out, "is_floating_point") and out.is_floating_point()]
    weights = [np.asarray(np.random.RandomState(1).standard_normal(tuple(out.shape)), np.float32) for out in real]
    return sum((out * tensor(weight)).sum() for out, weight in zip(real, weights))


def on_pytorch(run: Any, with_gradient: bool) -> list[np.ndarray]:
    import torch

    x = torch.tensor(INPUT, requires_grad=with_gradient)
    outputs = leaves(run(x * 1))
    if with_gradient:
        outputs += torch.autograd.grad(loss_of(outputs, torch.tensor), x)
    return [np.array(out.detach().numpy() if torch.is_tensor(out) else out) for out in outputs]


def on_mindspore(run: Any, with_gradient: bool) -> list[np.ndarray]:
    import mindspore as ms

    ms.runtime.launch_blocking()
    outputs: list[Any] = []

    def loss(x: Any) -> Any:
        outputs.extend(leaves(run(x * 1)))
        return loss_of(outputs, ms.Tensor)

    x = ms.Tensor(INPUT.copy())
    if with_gradient:
        outputs.append(ms.grad(loss)(x))
    else:
        loss(x)
    return [np.array(out.asnumpy() if isinstance(out, ms.Tensor) else out) for out in outputs]


def result_of(side: str, job: str) -> Any:
    stage = "import"
    try:
        run = importlib.import_module(job.rstrip("+")).run
        stage = "run"
        return (on_pytorch if side == "pytorch" else on_mindspore)(run, job.endswith("+"))
    except Exception as error:
        return f"{stage}: {type(error).__name__}: {str(error)[:300]}\n"


def main(side: str, path: str, *jobs: str) -> None:
    sys.path.insert(0, os.getcwd())
    importlib.import_module("torch" if side == "pytorch" else "ms_compat")
    # An error can leave MindSpore unusable, so each program has a process of its own.
    with multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        results = {job.rstrip("+"): pool.apply_async(result_of, (side, job)).get(timeout=120) for job in jobs}
    with open(path, "wb") as file:
        pickle.dump(results, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
