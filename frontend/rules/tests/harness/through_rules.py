"""Runs a case's own text on MindSpore, with every use looked up among the rules as it happens."""

import ast
import operator
from typing import Any

import ms_compat
from mindspore import Tensor

from .cases import LIBRARIES, Case
from .observation import Program

OPERATORS = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv", ast.Mod: "mod",
    ast.Pow: "pow", ast.MatMult: "matmul", ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor",
    ast.LShift: "lshift", ast.RShift: "rshift", ast.USub: "neg", ast.Invert: "invert",
    ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge", ast.Eq: "eq", ast.NotEq: "ne",
}  # fmt: skip
_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}


def _operate(name: str, *operands: Any) -> Any:
    reflected = _MIRRORED.get(name, f"r{name}")
    for method, ordered in ((name, operands), (reflected, operands[::-1])):
        if isinstance(ordered[0], Tensor) and (found := ms_compat.RULES.get(f"Tensor.__{method}__")):
            return found(*ordered)
    return getattr(operator, f"__{name}__")(*operands)


def _call(receiver: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
    if isinstance(receiver, (ms_compat.Namespace, Tensor)):
        args, kwargs = ms_compat.plain(args), {key: ms_compat.plain(value) for key, value in kwargs.items()}
    if isinstance(receiver, ms_compat.Namespace) and (found := ms_compat.RULES.get(f"{receiver._path}.{name}")):
        return found(*args, **kwargs)  # a name such as `torch.Tensor` is also a constant
    return ms_compat.call_method(receiver, name, *args, **kwargs)


class _Attributes:
    """Makes an attribute assignable wherever a subscript is."""

    def __init__(self, owner: Any) -> None:
        self._owner = owner

    def __getitem__(self, name: str) -> Any:
        return ms_compat.get_attribute(self._owner, name)

    def __setitem__(self, name: str, value: Any) -> None:
        ms_compat.set_attribute(self._owner, name, value)


_SCOPE = {
    "torch": ms_compat.Namespace("torch"),
    "nn": ms_compat.Namespace("torch.nn"),
    "F": ms_compat.Namespace("torch.nn.functional"),
    **{name: ms_compat.Namespace(path) for name, path in LIBRARIES.items()},
    "getattr": ms_compat.get_attribute,
    "hasattr": ms_compat.has_attribute,
    "setattr": ms_compat.set_attribute,
    "_operate": _operate,
    "_augment": ms_compat.augment,
    "_call": _call,
    "_attributes": _Attributes,
    "_at": ms_compat.at,
    "_linked_data": lambda tensor: ms_compat.shared(tensor, lambda whole: whole, detached=True),
}


def _apply(function: str, *args: ast.expr | str) -> ast.Call:
    return ast.Call(ast.Name(function, ast.Load()), [ast.Constant(a) if isinstance(a, str) else a for a in args], [])


def _is_super(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "super"


class _Dispatch(ast.NodeTransformer):
    def _written(self, node: ast.expr) -> Any:
        """A write to `x.data` must reach `x`."""
        if isinstance(node, ast.Attribute) and node.attr == "data":
            return _apply("_linked_data", self.visit(node.value))
        return self.visit(node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        if node.name == "forward" and node.args.args and node.args.args[0].arg == "self":
            node.name = "construct"
        return self.generic_visit(node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if _is_super(node.value):
            return ast.Attribute(node.value, "construct" if node.attr == "forward" else node.attr, node.ctx)
        if isinstance(node.ctx, ast.Del):
            return self.generic_visit(node)
        return ast.Subscript(_apply("_attributes", self.visit(node.value)), ast.Constant(node.attr), node.ctx)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if not isinstance(node.func, ast.Attribute) or _is_super(node.func.value):
            return self.generic_visit(node)
        visit = self._written if node.func.attr.endswith("_") else self.visit
        args = [*map(visit, node.args[:1]), *map(self.visit, node.args[1:])]
        call = _apply("_call", visit(node.func.value), node.func.attr, *args)
        call.keywords = [self.visit(keyword) for keyword in node.keywords]
        return call

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        visit = self._written if isinstance(node.ctx, ast.Store) else self.visit
        return ast.Subscript(_apply("_at", visit(node.value)), self.visit(node.slice), node.ctx)

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        return _apply("_operate", OPERATORS[type(node.op)], self.visit(node.left), self.visit(node.right))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        if type(node.op) not in OPERATORS:
            return self.generic_visit(node)
        return _apply("_operate", OPERATORS[type(node.op)], self.visit(node.operand))

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        if len(node.ops) > 1 or type(node.ops[0]) not in OPERATORS:
            return self.generic_visit(node)
        return _apply("_operate", OPERATORS[type(node.ops[0])], self.visit(node.left), self.visit(node.comparators[0]))

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        if not isinstance(node.target, ast.Name):
            return self.generic_visit(node)
        old = ast.Name(node.target.id, ast.Load())
        return ast.Assign([node.target], _apply("_augment", old, OPERATORS[type(node.op)], self.visit(node.value)))


def _compiled(tree: ast.AST, mode: str) -> Any:
    return compile(ast.fix_missing_locations(_Dispatch().visit(tree)), "<case>", mode)


def program_of(case: Case) -> Program:
    def program(scope: dict[str, Any]) -> Any:
        statements, result = case.parse()
        scope |= _SCOPE
        exec(_compiled(ast.Module(statements, []), "exec"), scope)
        return eval(_compiled(ast.Expression(result), "eval"), scope)

    return program
