"""Whether gradients are on. `training/grad_mode.py` switches it, and a write must know."""

import threading
from typing import Any


class _GradState(threading.local):
    # MindSpore exports a way to turn gradients off, and none to turn them on: for that, this guard is left early.
    guard: Any = None
    inference = False


GRAD_STATE = _GradState()
