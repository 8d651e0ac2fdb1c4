"""TensorBoard's event files, through tensorboardX, whose writer has PyTorch's methods."""

import functools
import importlib
import warnings
from typing import Any

from ..core.facts import is_tensor
from ..core.registry import rule


def _as_arrays(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_arrays(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_arrays(item) for item in value]
    if is_tensor(value):
        return value.asnumpy().copy() if value.ndim else value.item()
    return value


@rule("torch.utils.tensorboard.SummaryWriter", "torch.utils.tensorboard.writer.SummaryWriter")
class SummaryWriter:
    def __init__(
        self,
        log_dir: Any = None,
        comment: str = "",
        purge_step: int | None = None,
        max_queue: int = 10,
        flush_secs: int = 120,
        filename_suffix: str = "",
    ) -> None:
        try:
            library = importlib.import_module("tensorboardX")
        except ImportError as error:
            raise ImportError("converted code writes TensorBoard's files with tensorboardX: install it") from error
        folder = str(log_dir) if log_dir else None
        self._writer = library.SummaryWriter(folder, comment, purge_step, max_queue, flush_secs, filename_suffix)
        self.log_dir = self._writer.logdir

    def get_logdir(self) -> str:
        return self.log_dir

    def add_graph(self, *args: Any, **kwargs: Any) -> None:
        warnings.warn("add_graph traces with PyTorch, so no graph is written", stacklevel=2)

    def __getattr__(self, name: str) -> Any:
        found = getattr(object.__getattribute__(self, "_writer"), name)
        if not callable(found):
            return found

        @functools.wraps(found)
        def call(*args: Any, **kwargs: Any) -> Any:
            return found(*map(_as_arrays, args), **_as_arrays(kwargs))

        return call

    def __enter__(self) -> "SummaryWriter":
        return self

    def __exit__(self, *exception: object) -> None:
        self._writer.close()
