"""What one run of a training script leaves behind: a file for each backward pass, and one for the end."""

import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

State = dict[str, np.ndarray]


class Trace:
    """The command line is: the folder to fill, the folder of initial weights, the script, its arguments."""

    def __init__(self, state_of: Callable[[Any], State], parts_of: Callable[[Any], Any]) -> None:
        self._folder, self._initial = Path(sys.argv[1]), Path(sys.argv[2])
        self._state_of, self._parts_of = state_of, parts_of
        self._models: list[Any] = []
        self._seen: dict[int, Any] = {}  # holds the layers, so that no address is used again
        self._steps = 0

    def meet(self, layer: Any) -> Path | None:
        """Call before each layer runs. For a model that should start from shared weights, gives their file."""
        if id(layer) in self._seen:
            return None
        self._seen.update({id(part): part for part in self._parts_of(layer)})
        if not self._state_of(layer):
            return None
        # A later model of the same class was copied or loaded, and that, too, is to be compared.
        is_derived = self._steps > 0 and any(type(model) is type(layer) for model in self._models)
        self._models.append(layer)
        return None if is_derived else self._initial / f"{len(self._models)}.npz"

    def _write(self, name: str, values: State) -> None:
        for number, model in enumerate(self._models, 1):
            values |= {f"model{number}.{key}": array for key, array in self._state_of(model).items()}
        np.savez(self._folder / name, **values)

    def step(self, loss: np.ndarray) -> None:
        if not self._models:
            raise SystemExit(
                "No model was called before the first backward pass, so the initial weights are not shared."
            )
        self._steps += 1
        self._write(f"{self._steps:06}", {"loss": loss})

    def run_script(self) -> None:
        sys.argv = sys.argv[3:]
        sys.path[0] = str(Path(sys.argv[0]).resolve().parent)
        try:
            runpy.run_path(sys.argv[0], run_name="__main__")
        finally:
            self._write("end", {})
