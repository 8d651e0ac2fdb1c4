"""Reads the `.cases` files."""

import ast
import dataclasses
from collections.abc import Iterable
from pathlib import Path

FOLDER = Path(__file__).parent.parent / "cases"
# What a case can name besides PyTorch itself.
LIBRARIES = {
    "torchvision": "torchvision",
    "VT": "torchvision.transforms",
    "VF": "torchvision.transforms.functional",
    "V2": "torchvision.transforms.v2",
    "einops": "einops",
    "einops_layers": "einops.layers.torch",
}
_FLAGS = {"random", "shape", "nograd", "raises", "tol", "like", "converted", "eager"}


@dataclasses.dataclass(frozen=True)
class Case:
    family: str
    line: int
    text: str
    shown: str = ""  # what the file says, if `text` was made from it

    @property
    def flags(self) -> dict[str, str]:
        words = (word for line in self.text.splitlines() for word in line.partition("#!")[2].split())
        flags = {name: value for name, _, value in (word.partition("=") for word in words)}
        if unknown := flags.keys() - _FLAGS:
            raise ValueError(f"unknown flags {sorted(unknown)}")
        return flags

    @property
    def has_gradients(self) -> bool:
        return not self.flags.keys() & {"random", "shape", "nograd", "raises"}

    def parse(self) -> tuple[list[ast.stmt], ast.expr]:
        """The statements, and the expression that gives the result."""
        *statements, last = ast.parse(self.text).body
        if not isinstance(last, ast.Expr):
            if "raises" not in self.flags:
                raise SyntaxError("a case must end in an expression")
            return [*statements, last], ast.Constant(None)
        return statements, last.value

    def reference(self) -> "Case":
        """What PyTorch runs."""
        return dataclasses.replace(self, text=self.flags.get("like", self.text))

    def names(self) -> set[str]:
        return {node.id for node in ast.walk(ast.parse(self.text)) if isinstance(node, ast.Name)}

    def __str__(self) -> str:
        return f"{self.family}.cases:{self.line}: {self.shown or self.text}"


def families() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.cases"))


def read(chosen: Iterable[str]) -> list[Case]:
    cases: list[Case] = []
    for family in chosen:
        for number, line in enumerate((FOLDER / f"{family}.cases").read_text().splitlines(), 1):
            if not line.strip() or line.lstrip().startswith("#"):
                continue
            if line.startswith("  "):
                cases[-1] = dataclasses.replace(cases[-1], text=f"{cases[-1].text}\n{line[2:]}")
            else:
                cases.append(Case(family, number, line))
    return cases
