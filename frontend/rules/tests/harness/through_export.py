"""Makes a model of each case that only computes, converts it, exports it to MindIR, and runs that file."""

import ast
import dataclasses
import importlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import mindspore as ms
from mindspore.graph.api import _pynative_executor

from . import compare, inputs, through_convert
from .cases import LIBRARIES, Case
from .observation import Observation, Program, Values

FAMILIES = ("arrays", "common", "layers", "losses", "patterns", "sequences", "tensors", "vision_images", "vision_ops")
_UNFIT_FLAGS = {"eager", "random", "shape", "raises", "like", "converted"}
_UNFIT_NODES = (ast.ClassDef, ast.FunctionDef, ast.Try, ast.With, ast.Import, ast.ImportFrom, ast.Delete, ast.Lambda)
# These leave the graph, or ask about a layer or the tape.
_UNFIT_NAMES = {
    "np", "item", "tolist", "numpy", "backward", "grad", "requires_grad", "requires_grad_", "autograd", "init", "train",
    "parameters", "named_parameters", "state_dict", "Parameter", "manual_seed", "layer", "E", *inputs.MAKERS,
}  # fmt: skip


def _names(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def _builds_layer(node: ast.AST) -> bool:
    path = ast.unparse(node.func).split(".") if isinstance(node, ast.Call) else [""]
    return path[0] in ("nn", "einops_layers", "torchvision") and path[-1][:1].isupper() and path[-1] != "Parameter"


class _Hoist(ast.NodeTransformer):
    """Takes out what a model does before `forward`: making its inputs and building its layers."""

    def __init__(self) -> None:
        self.before: list[str] = []

    def _named(self, kind: str, value: str) -> ast.expr:
        name = f"{kind}_{len(self.before)}"
        self.before.append(f"{name} = {value}")
        return ast.Name(name, ast.Load())

    def visit_Call(self, node: ast.Call) -> ast.AST:
        callee = ast.unparse(node.func)
        if isinstance(node.func, ast.Attribute) and node.func.attr == "eval":
            return self.visit(node.func.value)
        if callee in inputs.MAKERS and _names(node) == {callee}:
            return self._named(callee, ast.unparse(node))
        built = node.args[0] if callee == "layer" else node
        if _builds_layer(built) and _names(built) <= {"nn", "torch", "F", "math", *LIBRARIES}:
            return self._named("layer", f"layer({ast.unparse(built)}).eval()")
        return self.generic_visit(node)


def _without_empty_input(tree: ast.Module) -> ast.Module:
    """An exported model's inputs have elements."""
    if isinstance(result := getattr(tree.body[-1], "value", None), ast.Tuple):
        result.elts = [item for item in result.elts if "E" not in _names(item)]
    return tree


def as_model(case: Case) -> Case | None:
    """The case with its inputs and layers first, and those in eval mode. None if it does more than compute."""
    if case.flags.keys() & _UNFIT_FLAGS or not case.family.startswith(FAMILIES):
        return None
    hoist = _Hoist()
    body = hoist.visit(_without_empty_input(ast.parse(case.text)))
    for node in ast.walk(body):
        name = getattr(node, "attr", getattr(node, "id", ""))
        if isinstance(node, _UNFIT_NODES) or name in _UNFIT_NAMES or _builds_layer(node):
            return None
        if (
            isinstance(node, ast.Attribute)
            and isinstance(node.ctx, ast.Store)
            or len(getattr(node, "generators", ())) > 1
        ):
            return None
    if not hoist.before and not _names(body) & {*inputs.ARRAYS}:
        return None
    flags = f"  #! nograd tol={case.flags.get('tol', 1e-5)}"
    return dataclasses.replace(case, text="\n".join([*hoist.before, ast.unparse(body) + flags]), shown=case.text)


def _hoisted(case: Case, *kinds: str) -> dict[str, Any]:
    assignments = [each for each in case.parse()[0] if isinstance(each, ast.Assign)]
    values = {ast.unparse(each.targets[0]): each.value for each in assignments}
    return {name: value for name, value in values.items() if name.rpartition("_")[0] in kinds}


def _source(case: Case) -> str:
    made, layers = _hoisted(case, *inputs.MAKERS), _hoisted(case, "layer")
    statements, result = case.parse()
    built = [f"self.{name} = {ast.unparse(value.func.value.args[0])}" for name, value in layers.items()]
    body = [
        *through_convert.evidence(case),
        *(f"{name} = {name}.long()" for name in made if name.startswith(("ints", "signed"))),
        *(f"{name} = self.{name}" for name in layers),
        *map(ast.unparse, statements[len(made) + len(layers) :]),
        f"return {ast.unparse(result)}",
    ]
    return through_convert.module_source(case, [*sorted(case.names() & {*inputs.ARRAYS}), *made], body, built)


def exported(cases: list[Case], convert: Path, folder: Path) -> Callable[[Case], Program]:
    """Takes what `as_model` gives."""
    through_convert.convert_each(cases, _source, convert, folder)

    def program_of(case: Case) -> Program:
        def program(scope: dict[str, Any]) -> Any:
            _pynative_executor.set_grad_flag(False)
            model = importlib.import_module(through_convert.module_name(case)).Case()
            for name in _hoisted(case, "layer"):
                scope["layer"](getattr(model, name))
            model.set_train(False)
            tensors = [scope[name] for name in sorted(case.names() & {*inputs.ARRAYS})]
            tensors += [eval(ast.unparse(call), scope) for call in _hoisted(case, *inputs.MAKERS).values()]
            # Copies, since a case may write to its inputs.
            ms.export(
                model, *(ms.Tensor(each.asnumpy().copy()) for each in tensors), file_name="case", file_format="MINDIR"
            )
            return ms.nn.GraphCell(ms.load("case.mindir"))(*tensors)

        return program

    return program_of


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, (tuple, list)) and not isinstance(value, Values):
        for item in value:
            yield from _leaves(item)
    else:
        yield value


def difference(case: Case, expected: Observation, actual: Observation) -> str:
    """A file keeps the tensors of a result in order, but not their containers, and may make a tensor of a number."""
    wanted, found = list(_leaves(expected.result)), list(_leaves(actual.result))
    if expected.error or not any(isinstance(leaf, Values) for leaf in wanted):
        return ""
    if actual.error:
        return f"does not export: {actual.error}"
    if len(wanted) == len(found):
        found = [leaf for leaf, other in zip(found, wanted) if isinstance(other, Values)]
    tensors = (Observation([leaf for leaf in side if isinstance(leaf, Values)]) for side in (wanted, found))
    text = compare.difference(case, *tensors)
    return text and f"DIFFERS: {text}"
