"""Values to try for a parameter, by its name. PyTorch refuses those that do not fit the call."""

import math
from typing import Any

from .calls import Code

_AXIS = [0, 1, 2, -1, -2, -3]
_AXES = [*_AXIS, *_AXIS, None, (), (0,), (0, 1), (-1, 0), [1, -1], (-2, -1), (2, 0, 1)]
_WINDOW = [1, 2, 3, (2,), (1, 2), (3, 2), [2, 1], (1, 2, 3), (2, 1, 2)]
_ORDER = [0, 1, 2, 3, -1, 0.5, 1.5, math.inf, -math.inf]
NUMBERS = [0, 1, 2, 3, -1, -3, 7, 0.0, 0.1, 0.5, 1.0, 2.0, 2.5, -0.5, -1.5, True, False]

_TABLE: dict[str, list[Any]] = {
    "dim axis dims": _AXES,
    "dim0 dim1 dim2 start_dim end_dim dimension source destination": _AXIS,
    "dtype": [Code(f"torch.{name}") for name in ("float32", "float64", "float16", "int64", "int32", "uint8", "bool")],
    "kernel_size stride dilation": _WINDOW,
    "padding": [0, *_WINDOW, (0, 1), (1, 0, 2, 1), (-1, 2), "same", "valid"],
    "output_padding": [0, 1, (1, 0), (0, 1, 1)],
    "output_size size": [1, 3, 8, (4,), (3, 5), (None, 2), (11, 4), (1, 1), (2, 3, 4), (7, 2, 9)],
    "scale_factor": [1, 2, 3, 0.5, 0.7, 1.5, 2.3, (2, 3), (0.6, 1.7), (1, 2, 1.5)],
    "mode": [
        *("nearest", "nearest-exact", "linear", "bilinear", "bicubic", "trilinear", "area"),
        *("constant", "reflect", "replicate", "circular", "sum", "mean", "max"),
    ],
    "padding_mode pad_mode": ["zeros", "border", "reflection", "reflect", "replicate", "circular", "constant", "edge"],
    "reduction": ["none", "sum", "mean", "batchmean"],
    "reduce": ["sum", "prod", "mean", "amax", "amin", "add", "multiply", True, False],
    "rounding_mode": [None, "floor", "trunc"],
    "norm": [None, "forward", "backward", "ortho"],
    "interpolation": ["linear", "lower", "higher", "nearest", "midpoint"],
    "approximate": ["none", "tanh"],
    "indexing": ["ij", "xy"],
    "side padding_side": ["left", "right"],
    "activation nonlinearity": ["relu", "gelu", "tanh"],
    "p ord norm_type": [*_ORDER, 0.25, "fro", "nuc"],
    "eps": [1e-8, 1e-3, 0.1],
    "momentum": [None, 0.0, 0.3, 1.0],
    "dropout dropout_p": [0.0],
    "label_smoothing": [0.0, 0.2, 1.0],
    "ignore_index padding_idx": [0, 1, 2, -1],
    "correction diagonal offset decimals": [0, 1, 2, -1, 5, -5],
    "groups num_groups num_layers n divisor_override proj_size": [1, 2, 3, 4],
    "min max value alpha beta scale max_norm nan posinf neginf": NUMBERS,
    "align_corners unbiased keepdims stable size_average recompute_scale_factor onesided": [True, False],
}
_BY_NAME = {name: values for names, values in _TABLE.items() for name in names.split()}
# They say where or how to compute, and not what.
_IGNORED = {"device", "requires_grad", "pin_memory", "sparse", "sparse_grad", "non_blocking", "_stacklevel"}


def choices(name: str, present: Any) -> list[Any]:
    """Empty if nothing is known about the parameter."""
    if name in _IGNORED:
        return []
    if isinstance(present, bool):
        return [not present]
    return _BY_NAME.get(name, NUMBERS if isinstance(present, (int, float)) else [])
