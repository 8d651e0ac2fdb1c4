"""Checks on the rules as a whole."""

import ast
import collections
import re
from pathlib import Path

import ms_compat
from harness import cases
from harness.through_rules import OPERATORS

_TABLES = (ms_compat.RULES, ms_compat.UPDATES, ms_compat.CONSTANTS, ms_compat.ATTRIBUTES, ms_compat.SETTERS)
_ROOTS = {"torch": "torch", "nn": "torch.nn", "F": "torch.nn.functional"}


def _mentions(node):
    """A full path where the text gives one, and else the name alone."""
    if isinstance(node, ast.Attribute):
        root, _, rest = ast.unparse(node).partition(".")
        rest = re.sub(r"\bmodules\.[a-z_]+\.", "", rest)
        is_path = root in _ROOTS and all(part.isidentifier() for part in rest.split("."))
        return [f"{_ROOTS[root]}.{rest}" if is_path else node.attr]
    if type(node) in OPERATORS:
        return [f"__{OPERATORS[type(node)]}__", f"__r{OPERATORS[type(node)]}__"]
    return []


def test_every_rule_is_named_by_a_case_or_a_test():
    """Names that share one definition count as one."""
    texts = [case.text for case in cases.read(cases.families())]
    texts += [path.read_text() for path in Path(__file__).parent.glob("*_test.py")]
    named = {name for text in texts for node in ast.walk(ast.parse(text)) for name in _mentions(node)}
    apis = collections.defaultdict(set)
    for table in _TABLES:
        for api, definition in table.items():
            apis[definition] |= {api, api.rpartition(".")[2]}
    missing = sorted(max(names, key=len) for each, names in apis.items() if not named & {*names, each.__name__})
    assert not missing, " ".join(missing)


def _public_definitions():
    files = collections.defaultdict(list)
    for path in sorted(Path(ms_compat.__file__).parent.rglob("*.py")):
        for node in ast.parse(path.read_text()).body:
            if isinstance(node, (ast.FunctionDef, ast.ClassDef)) and not node.name.startswith("_"):
                files[node.name].append(path.name)
    return files


def test_public_names_are_unique():
    assert {name: files for name, files in _public_definitions().items() if len(files) > 1} == {}


def test_every_rule_is_reached_by_its_own_name():
    definitions = {definition for table in _TABLES for definition in table.values()}
    hidden = [each.__name__ for each in definitions if getattr(ms_compat, each.__name__, None) is not each]
    assert sorted(hidden) == []
