"""The tables in frontend/rules, against the frameworks. `../update.sh` rewrites the two that are generated."""

import argparse
import ast
import collections
import functools
import inspect
import io
import itertools
import os
import queue
import random
import re
import subprocess
from pathlib import Path

import mindspore as ms
import numpy as np
import pytest
from mindspore import Parameter, Tensor, mint, nn, ops
from mindspore.common import initializer as init
from PIL import Image

_RULES = Path(__file__).absolute().parent.parent
_ROOTS = {"ms": ms, "nn": nn, "ops": ops, "mint": mint, "init": init, "Tensor": Tensor, "Parameter": Parameter}
_GENERATED = "# Written by update.sh.\n"
_NAMES_PER_ROW = 6
_OTHER_TYPES = (
    *(np.ndarray, np.random.Generator, np.random.RandomState, random.Random, re.Match, re.Pattern, Image.Image, Path),
    *(list, tuple, dict, set, str, bytes, int, float, collections.deque, collections.OrderedDict, queue.Queue),
    *(io.TextIOWrapper, io.BufferedRandom, io.BytesIO),
)
# The methods of a DataFrame or a Series that a tensor has too. No test environment has pandas.
_PANDAS = """abs add all any argmax argmin argsort bool clip cov cummax cummin cumprod cumsum diff div divide dot eq ge
    gt item le lt max mean median min mode mul multiply ne pow prod quantile ravel rename repeat round searchsorted
    squeeze stack std sub subtract sum swapaxes take tolist transpose unique var view where""".split()


def _attribute_table():
    program = "import torch; print(*dir(torch.Tensor)); print(*dir(torch.nn.Module()))"
    tensor, module = subprocess.check_output([os.environ["PYTORCH_PYTHON"], "-c", program], text=True).splitlines()
    other = [name for kind in _OTHER_TYPES for name in dir(kind) if callable(getattr(kind, name, None))]
    owners = {
        "Tensor": tensor.split(),
        "Module": module.split(),
        "Cell": dir(nn.Cell()),
        "Other": [name for name in other + _PANDAS if not name.startswith("_")],
    }
    rows = []
    for owner, found in owners.items():
        names = sorted({name for name in found if not re.fullmatch(r"__\w+__", name)})
        rows += [(owner, *names[first : first + _NAMES_PER_ROW]) for first in range(0, len(names), _NAMES_PER_ROW)]
    return rows


def _callees():
    trees = [ast.parse(path.read_text()) for path in (_RULES / "ms_compat").rglob("*.py")]
    called = {ast.unparse(node.func) for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call)}
    paths = [name for name in called if re.fullmatch(r"[\w.]+", name) and not name.startswith("Tensor.")]
    return sorted(path for path in paths if path.partition(".")[0] in _ROOTS)


def _resolved(callee):
    root, *path = callee.split(".")
    return functools.reduce(getattr, path, _ROOTS[root])


def _field(parameter):
    if parameter.default is parameter.empty:
        return parameter.name
    is_literal = type(parameter.default) in (type(None), bool, int, float, str)
    return f"{parameter.name}={repr(parameter.default) if is_literal else '?'}"


def _fields(function):
    """None unless it is written in Python, and all its parameters can be passed by keyword."""
    is_class = inspect.isclass(function)
    function = function.__init__ if is_class else function
    if not inspect.isfunction(function):
        return None
    kinds = collections.defaultdict(list)
    for parameter in list(inspect.signature(function).parameters.values())[is_class:]:
        kinds[parameter.kind].append(_field(parameter))
    if inspect.Parameter.VAR_POSITIONAL in kinds or inspect.Parameter.POSITIONAL_ONLY in kinds:
        return None
    keywords = kinds[inspect.Parameter.KEYWORD_ONLY]
    return kinds[inspect.Parameter.POSITIONAL_OR_KEYWORD] + (["*", *keywords] if keywords else [])


def _signature_table():
    return [(callee, *fields) for callee in _callees() if (fields := _fields(_resolved(callee)))]


_TABLES = {"attributes.tsv": _attribute_table, "signatures.tsv": _signature_table}


def _rows(name):
    return [tuple(line.split("\t")) for line in (_RULES / name).read_text().splitlines() if not line.startswith("#")]


@pytest.mark.parametrize("name", _TABLES)
def test_generated_table_is_current(name):
    assert _rows(name) == _TABLES[name](), "run frontend/rules/update.sh"


_BY_HAND = {row[0]: row[1:] for row in _rows("method_signatures.tsv")}
_OF_CELLS = [callee for callee in _BY_HAND if hasattr(nn.Cell, callee[1:])]
_VALUES = np.random.default_rng(0).integers(-3, 4, (2, 3, 4))
_INDEX = np.arange(24).reshape(2, 3, 4) % 3
# For each parameter, a value that is not its default.
_ARGUMENTS = {
    **dict.fromkeys(("keepdim", "keepdims", "keep_dims"), True),
    **{"dtype": ms.float64, "ddof": 1, "dims": (0, 2), "min": -1, "max": 2, "offset": 1, "axis1": 2, "axis2": -2},
    **{"start_dim": 1, "end_dim": -2, "source": 0, "destination": 2, "repeats": 2, "diagonal": 1, "value": 1},
}


def _arguments(tensor, dim):
    tensors = {"input": tensor, "input_data": tensor.asnumpy(), "src": tensor, "mask": Tensor(_VALUES > 0)}
    return _ARGUMENTS | tensors | {"index": Tensor(_INDEX), "dim": dim, "axis": dim}


def _choices(fields, arguments):
    """Each way to leave some parameters at their defaults: the values of all, and the names of the others."""
    defaults = {name: ast.literal_eval(text) for name, _, text in (field.partition("=") for field in fields) if text}
    names = [field.partition("=")[0] for field in fields if field != "*"]
    for count in range(len(defaults) + 1):
        for left in itertools.combinations(defaults, count):
            values = {name: defaults[name] if name in left else arguments[name] for name in names}
            yield values, [name for name in names if name not in left]


def _spellings(values, given, positional):
    """The first parameters by position, as far as each may be, and the other given ones by keyword."""
    for count in range(positional + 1):
        leading = list(values)[:count]
        yield [values[name] for name in leading], {name: values[name] for name in given if name not in leading}


def _observed(result):
    parts = result if isinstance(result, tuple) else (result,)
    return [(part.dtype, part.shape, part.asnumpy().tolist()) for part in parts]


@pytest.mark.parametrize("callee", [callee for callee in _BY_HAND if callee not in _OF_CELLS])
def test_every_spelling_of_a_call_gives_one_result(callee):
    fields, compared = _BY_HAND[callee], 0
    positional = (*fields, "*").index("*")
    for dtype, dim in itertools.product((np.float32, np.int64, np.bool_), (1, -1, (0, 2), [0, 2])):
        tensor = Tensor(_VALUES.astype(dtype))
        function = getattr(tensor, callee[1:]) if callee.startswith(".") else _resolved(callee)
        for values, given in _choices(fields, _arguments(tensor, dim)):
            *shorter, (args, kwargs) = _spellings(values, given, positional)
            try:
                expected = _observed(function(*args, **kwargs))
            except (TypeError, ValueError, RuntimeError):
                continue  # what a rule writes already fails, so no spelling of it can mislead
            for leading, named in [*shorter, (args, dict(list(values.items())[positional:]))]:
                assert _observed(function(*leading, **named)) == expected, (dtype, dim, len(leading), list(named))
            compared += 1
    assert compared


@pytest.mark.parametrize("callee", _OF_CELLS)
def test_method_of_cell_has_the_recorded_signature(callee):
    assert _fields(getattr(nn.Cell, callee[1:])) == ["self", *_BY_HAND[callee]]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--update", action="store_true", required=True, help="rewrite the generated tables")
    parser.parse_args()
    for table, make in _TABLES.items():
        (_RULES / table).write_text(_GENERATED + "".join("\t".join(row) + "\n" for row in make()))
