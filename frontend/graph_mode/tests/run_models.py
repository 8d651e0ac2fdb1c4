"""Prints, as JSON, what MindSpore makes of each converted model in the current folder when it exports it."""

import importlib
import json
import os
import random
import sys

import mindspore as ms
import numpy as np

INPUTS = [[[1, -2, 3], [4, 5, -6]], [[-1, -2, -3], [-4, 1, -6]]]


def build(name):
    random.seed(0)
    np.random.seed(0)
    model = importlib.import_module(name).Net().set_train(False)
    for weight in model.get_parameters():
        weight.set_data(ms.Tensor(np.full(weight.shape, 0.5, np.float32)))
    return model


def results(model):
    """Each output, and each input afterwards."""
    inputs = [ms.Tensor(rows, ms.float32) for rows in INPUTS]
    return [tensor.asnumpy().round(3).tolist() for x in inputs for tensor in (model(x), x)]


def verdict(name):
    expected = results(build(name))
    try:
        ms.export(build(name), ms.Tensor(INPUTS[0], ms.float32), file_name=name, file_format="MINDIR")
    except Exception:
        return "fails"
    return "same" if results(ms.nn.GraphCell(ms.load(f"{name}.mindir"))) == expected else "differs"


sys.path.insert(0, os.getcwd())
importlib.import_module("ms_compat")
for module in sys.argv[1:]:
    # A failed compilation can corrupt its process. This one runs no operator, so it can fork.
    if os.fork() == 0:
        print(json.dumps([module, verdict(module)]), flush=True)
        os._exit(0)
    os.wait()
