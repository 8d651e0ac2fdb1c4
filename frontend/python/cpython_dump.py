"""Prints CPython's syntax tree in the form of dump.h."""

from __future__ import annotations

import ast
import re
import struct
from collections.abc import Sequence
from typing import Any

# CPython records no range for these, and for a parameter no end that includes its default.
_UNKNOWN_RANGE = re.compile(
    r"(?<=\()(?:(Module|Identifier|Comparison|Comprehension|WithItem|MatchCase) \d+|(Parameter \d+)):\d+"
)
# Nor does it for the keywords of a class pattern.
_PATTERN_KEYWORD = re.compile(r"(?<=\(Keyword )\d+:\d+ (?=\S+ \(Match)")
_FIELD_TAIL = re.compile(rb"(?:[\s)\\]|#[^\r\n]*)*(=)?(?:[\s\\]|#[^\r\n]*)*(!)?")

# fmt: off
_WORDS = {
    "Add": "+", "Sub": "-", "Mult": "*", "MatMult": "@", "Div": "/", "FloorDiv": "//", "Mod": "%", "Pow": "**",
    "LShift": "<<", "RShift": ">>", "BitOr": "|", "BitXor": "^", "BitAnd": "&", "Invert": "~", "Not": "not",
    "UAdd": "+", "USub": "-", "And": "and", "Or": "or", "Eq": "==", "NotEq": "!=", "Lt": "<", "LtE": "<=", "Gt": ">",
    "GtE": ">=", "Is": "is", "IsNot": "is not", "In": "in", "NotIn": "not in",
    "Load": "", "Store": "!store", "Del": "!del",
}
# fmt: on

# Our kind, then its parts: `.f` is a word, `*f` a run of children, `[f` a group, and `!f` a flag.
_LAYOUTS = {
    "Module": "Module *body",
    "FunctionDef": "FunctionDef .name [decorator_list [type_params args returns [body",
    "AsyncFunctionDef": "FunctionDef .name !async [decorator_list [type_params args returns [body",
    "Return": "Return value",
    "Delete": "Delete *targets",
    "Assign": "Assign *targets value",
    "AugAssign": "AugAssign op target value",
    "AnnAssign": "AnnAssign target annotation value",
    "TypeAlias": "TypeAlias name [type_params value",
    "For": "For target iter [body [orelse",
    "AsyncFor": "For !async target iter [body [orelse",
    "While": "While test [body [orelse",
    "If": "If test [body [orelse",
    "With": "With [items [body",
    "AsyncWith": "With !async [items [body",
    "Match": "Match subject *cases",
    "Raise": "Raise exc cause",
    "Try": "Try [body [handlers [orelse [finalbody",
    "TryStar": "Try !star [body [handlers [orelse [finalbody",
    "Assert": "Assert test msg",
    "Import": "Import *names",
    "Global": "Global *names",
    "Nonlocal": "Nonlocal *names",
    "Expr": "ExprStatement value",
    "Pass": "Pass",
    "Break": "Break",
    "Continue": "Continue",
    "BoolOp": "BoolOp op *values",
    "NamedExpr": "NamedExpr target value",
    "BinOp": "BinOp op left right",
    "UnaryOp": "UnaryOp op operand",
    "Lambda": "Lambda args body",
    "IfExp": "IfExp body test orelse",
    "Set": "Set *elts",
    "List": "List ctx *elts",
    "Tuple": "Tuple ctx *elts",
    "ListComp": "ListComp elt *generators",
    "SetComp": "SetComp elt *generators",
    "GeneratorExp": "Generator elt *generators",
    "DictComp": "DictComp key value *generators",
    "Await": "Await value",
    "Yield": "Yield value",
    "YieldFrom": "YieldFrom value",
    "Attribute": "Attribute .attr ctx value",
    "Subscript": "Subscript ctx value slice",
    "Starred": "Starred ctx value",
    "Slice": "Slice lower upper step",
    "Name": "Name .id ctx",
    "keyword": "Keyword .arg value",
    "alias": "Alias .name asname",
    "withitem": "WithItem context_expr optional_vars",
    "ExceptHandler": "ExceptHandler type name [body",
    "match_case": "MatchCase pattern guard [body",
    "MatchValue": "MatchValue value",
    "MatchSequence": "MatchSequence *patterns",
    "MatchStar": "MatchStar name",
    "MatchAs": "MatchAs pattern name",
    "MatchOr": "MatchOr *patterns",
}


def without_unknown_ranges(dump: str) -> str:
    return _UNKNOWN_RANGE.sub(lambda match: match[1] or match[2], _PATTERN_KEYWORD.sub("", dump))


def _group(members: Sequence[str]) -> str:
    return f"[{' '.join(members)}]" if members else "_"


def _constant(value: object) -> list[str]:
    if value is None or isinstance(value, bool) or value is ...:
        return [str(value)]
    if isinstance(value, int):
        return ["Int", f"={value}" if value < 2**63 else ""]
    if isinstance(value, float):
        return ["Float", f"={struct.unpack('Q', struct.pack('d', value))[0]}"]
    if isinstance(value, str):
        return ["String", "" if re.search("[\ud800-\udfff]", value) else f"={value.encode().hex()}"]
    return ["Bytes" if isinstance(value, bytes) else "Imaginary"]


class Dumper:
    def __init__(self, source: bytes) -> None:
        self.source = source
        first = 3 if source.startswith(b"\xef\xbb\xbf") else 0
        self.lines = [0, first, *(match.end() for match in re.finditer(rb"\r\n?|\n", source))]

    def begin(self, node: Any) -> int:
        return self.lines[node.lineno] + node.col_offset

    def end(self, node: Any) -> int:
        return self.lines[node.end_lineno] + node.end_col_offset

    def form(self, node: Any, kind: str, *parts: str) -> str:
        place = f"{self.begin(node)}:{self.end(node)}" if hasattr(node, "lineno") else ""
        return f"({' '.join(filter(None, [kind, place, *parts]))})"

    def each(self, nodes: Sequence[Any]) -> list[str]:
        return [self.dump(node) for node in nodes]

    def dump(self, node: Any) -> str:
        if node is None:
            return "_"
        if isinstance(node, str):
            return f"(Identifier {node})"
        name = type(node).__name__
        if name in _WORDS:
            return _WORDS[name]
        if name == "arguments":
            return self.parameters(node)
        if name not in _LAYOUTS:
            return self.form(node, *self.irregular(name, node))
        kind, *fields = _LAYOUTS[name].split()
        return self.form(node, kind, *(self.part(node, field) for field in fields))

    def part(self, node: Any, field: str) -> str:
        if field[0] == "!":
            return field
        value = getattr(node, field.lstrip(".*["))
        if field[0] == "*":
            return " ".join(self.each(value))
        if field[0] == "[":
            return _group(self.each(value))
        return value if field[0] == "." else self.dump(value)

    def irregular(self, name: str, node: Any) -> list[str]:
        if name == "Constant":
            return _constant(node.value)
        if name == "Call":
            return ["Call", self.dump(node.func), *self.in_order(node.args + node.keywords)]
        if name == "ClassDef":
            head = [self.part(node, field) for field in (".name", "[decorator_list", "[type_params")]
            return ["ClassDef", *head, _group(self.in_order(node.bases + node.keywords)), self.part(node, "[body")]
        if name == "ImportFrom":
            return ["ImportFrom", "." * node.level + (node.module or ""), *self.each(node.names)]
        if name == "Dict":
            return ["Dict", *self.interleaved(node.keys, node.values)]
        if name == "Compare":
            links = [self.form(None, "Comparison", *self.each(pair)) for pair in zip(node.ops, node.comparators)]
            return ["Compare", self.dump(node.left), *links]
        if name == "comprehension":
            return ["Comprehension", "!async" * node.is_async, *self.each([node.target, node.iter, *node.ifs])]
        if name in ("JoinedStr", "TemplateStr"):
            return ["FString" if name == "JoinedStr" else "TemplateString", *self.fields(node)]
        if name in ("TypeVar", "TypeVarTuple", "ParamSpec"):
            stars = {"TypeVarTuple": "*", "ParamSpec": "**"}.get(name, "")
            return ["TypeParameter", node.name, stars, *self.each([getattr(node, "bound", None), node.default_value])]
        if name == "MatchSingleton":
            return ["MatchValue", self.form(node, str(node.value))]
        if name == "MatchMapping":
            return ["MatchMapping", _group(self.interleaved(node.keys, node.patterns)), self.dump(node.rest)]
        assert name == "MatchClass", name
        pairs = zip(node.kwd_attrs, self.each(node.kwd_patterns))
        return ["MatchClass", *self.each([node.cls, *node.patterns]), *(f"(Keyword {k} {p})" for k, p in pairs)]

    def in_order(self, nodes: Sequence[Any]) -> list[str]:
        return self.each(sorted(nodes, key=self.begin))

    def interleaved(self, keys: Sequence[Any], values: Sequence[Any]) -> list[str]:
        return self.each([node for pair in zip(keys, values) for node in pair])

    def fields(self, string: Any) -> list[str]:
        forms = []
        for node in getattr(string, "values", []):
            if isinstance(node, ast.Constant):
                continue
            tail = _FIELD_TAIL.match(self.source, self.end(node.value))
            assert tail
            flags = ["!debug" if tail[1] else "", "!converted" if tail[2] else ""]
            spec = node.format_spec
            spec_form = self.form(spec, "FormatSpec", *self.fields(spec)) if spec else "_"
            forms.append(self.form(node, "Field", *flags, self.dump(node.value), spec_form))
        return forms

    def parameters(self, node: Any) -> str:
        rows = [(arg, "positional-only") for arg in node.posonlyargs] + [(arg, "") for arg in node.args]
        defaults = [None] * (len(rows) - len(node.defaults)) + node.defaults + [None, *node.kw_defaults, None]
        rows += [(node.vararg, "*"), *((arg, "keyword-only") for arg in node.kwonlyargs), (node.kwarg, "**")]
        return _group(
            [
                self.form(None, "Parameter", str(self.begin(arg)), arg.arg, op, *self.each([arg.annotation, default]))
                for (arg, op), default in zip(rows, defaults)
                if arg
            ]
        )
