"""A custom Function in a compiled graph: its forward pass runs, and a gradient through it is refused."""

import ast
import inspect
import linecache
from types import FunctionType
from typing import Any

import mindspore as ms
from mindspore import Tensor, nn, ops


@ms.jit_class
class _GraphContext:
    """No backward pass follows, so nothing is kept."""

    def __init__(self, count: int) -> None:
        self.needs_input_grad = (False,) * count

    def save_for_backward(self, *values: Any) -> None:
        return None

    save_for_forward = mark_dirty = mark_non_differentiable = set_materialize_grads = save_for_backward


class _AttributesAsLocals(ast.NodeTransformer):
    def __init__(self, tree: ast.AST, owner: str) -> None:
        self._owner = owner
        owned: list[Any] = [node for node in ast.walk(tree) if self._is_owned(node)]
        self.names = {node.attr for node in owned if isinstance(node.ctx, ast.Store)}

    def _is_owned(self, node: Any) -> bool:
        return isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id == self._owner

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if self._is_owned(node) and node.attr in self.names:
            return ast.Name(f"_{self._owner}_attribute_{node.attr}", node.ctx)
        return self.generic_visit(node)


def _without_attribute_writes(forward: FunctionType) -> FunctionType:
    """A graph cannot assign `ctx.name`. This is the same function, whose source, for the compiler, uses a local."""
    code = forward.__code__
    if code.co_argcount == 0 or code.co_name == "<lambda>":
        return forward
    # Unlike removing the indentation, this leaves the text of long strings and comments alone.
    source = inspect.getsource(code)
    tree: Any = ast.parse(f"if True:\n{source}").body[0] if source[0].isspace() else ast.parse(source)
    definition = tree.body[0]
    renamer = _AttributesAsLocals(definition, code.co_varnames[0])
    if not renamer.names:
        return forward
    definition.decorator_list = []
    text = ast.unparse(renamer.visit(definition)) + "\n"
    name = f"<{forward.__qualname__} at {code.co_filename}:{code.co_firstlineno}>"
    linecache.cache[name] = (len(text), None, text.splitlines(True), name)
    moved = code.replace(co_filename=name, co_firstlineno=1)
    return FunctionType(moved, forward.__globals__, forward.__name__, forward.__defaults__, forward.__closure__)


class GraphForward:
    """The attribute of a Function that the compiler calls in place of `forward`."""

    def __get__(self, instance: Any, function: Any) -> Any:
        if function.setup_context is not None:
            return function.forward
        return _without_attribute_writes(function.forward)


@ops.constexpr
def _refuse_gradient() -> None:
    raise RuntimeError("a compiled graph cannot run the backward pass of a custom Function: train it without jit")


class _Result(nn.Cell):
    """Ties a result to an input, even if the forward pass cut them apart."""

    def construct(self, result: Tensor, input: Tensor) -> Tensor:
        return result

    def bprop(self, result: Tensor, input: Tensor, out: Tensor, dout: Tensor) -> Any:
        return _refuse_gradient(), _refuse_gradient()


def _tied(result: Any, inputs: Any) -> Any:
    if isinstance(result, tuple):
        return tuple([_tied(part, inputs) for part in result])
    if isinstance(result, Tensor):
        for input in inputs:
            if isinstance(input, Tensor):
                result = _Result()(result, input)
    return result


def apply_in_graph(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if function.setup_context is None:
        result = function.graph_forward(_GraphContext(len(args) + len(kwargs)), *args, **kwargs)
    else:
        result = function.graph_forward(*args, **kwargs)
    return _tied(result, args + tuple(kwargs.values()))
