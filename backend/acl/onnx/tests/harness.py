"""Exports a network with MindSpore, gives it to acl_prepare, and runs the result in onnxruntime."""

import inspect
import os
import subprocess

import mindspore as ms
import numpy as np
import onnx
import onnxruntime
from mindspore import nn

ms.runtime.launch_blocking()


class Function(nn.Cell):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def construct(self, *inputs):
        return self.function(*inputs)


def argument_names(net):
    return list(inspect.signature(net.construct if isinstance(net, nn.Cell) else net).parameters)


def flatten(result):
    if isinstance(result, (tuple, list)):
        return [array for item in result for array in flatten(item)]
    return [result.asnumpy()]


def export(net, inputs, path):
    ms.export(net if isinstance(net, nn.Cell) else Function(net), *inputs, file_name=str(path), file_format="MINDIR")
    return path


def command_for(model, output):
    return [os.environ["ACL_PREPARE"], f"--in_file={model}", f"--output={output}", "--soc_version=Ascend310P3"]


def prepare(model, output, *flags, prefix=()):
    return subprocess.run([*prefix, *command_for(model, output), *flags], capture_output=True, text=True, check=False)


def lower(model, output, *flags):
    run = prepare(model, output, *flags)
    lowered = output / f"{model.stem}.onnx"
    assert lowered.exists(), run.stdout + run.stderr
    onnx.checker.check_model(str(lowered), full_check=True)
    return onnxruntime.InferenceSession(lowered)


def assert_same(session, inputs, expected):
    feed = {entry.name: tensor.asnumpy() for entry, tensor in zip(session.get_inputs(), inputs, strict=True)}
    wrong = [
        f"output {place}: {got.dtype}{got.shape} {got.ravel()[:6]}, not {want.dtype}{want.shape} {want.ravel()[:6]}"
        for place, (got, want) in enumerate(zip(session.run(None, feed), expected, strict=True))
        if (got.dtype, got.shape) != (want.dtype, want.shape) or not np.allclose(got, want, 1e-4, 1e-5, equal_nan=True)
    ]
    assert not wrong, "\n".join(wrong)
