"""Tells an export, which computes no gradient, from a graph that may be differentiated."""

import inspect
import sys

import mindspore as ms
from mindspore import ops


@ops.constexpr(reuse_result=False)
def is_exporting() -> bool:
    """Whether `mindspore.export` is compiling. MindSpore has no such question, and may ask from another thread."""
    export = inspect.unwrap(ms.export).__code__
    for top in sys._current_frames().values():
        frame = top
        while frame is not None:
            if frame.f_code is export:
                return True
            frame = frame.f_back  # type: ignore[assignment]
    return False
