"""Whether gradients are on. `training/grad_mode.py` switches it, and a write must know."""

import threading
from typing import Any


class _GradState(threading.local):
    guard: Any = None  # while gradients are off: what to close to turn them on
    is_paused = False  # MindSpore has been told, which it need not be while nothing records
    inference = False


GRAD_STATE = _GradState()
