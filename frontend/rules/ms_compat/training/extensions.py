"""What libraries use to extend PyTorch: compiled operators, checks, and walks over nested containers."""

from collections import OrderedDict, deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from ..core.registry import rule
from .compilers import unchanged


@rule("torch.ops.load_library", "torch.classes.load_library")
def load_library(path: Any) -> None:
    """Fails as a missing library does, so that code with a way around it takes that way."""
    raise OSError(f"{path} holds PyTorch operators, which MindSpore cannot load")


@rule("torch.library.register_fake", "torch.library.impl_abstract")
def register_fake(op: Any, func: Any = None, /, *, lib: Any = None, allow_override: bool = False) -> Any:
    """The function gives shapes to PyTorch's compiler, and never runs eagerly."""
    if func is None:
        return unchanged
    return func


@rule("torch._check")
def torch_check(cond: bool, message: Callable[[], Any] | None = None) -> None:
    if not cond:
        raise RuntimeError(message() if message else "a checked condition is false")


class _Structure(NamedTuple):
    """A nested container without its leaves. A leaf has no `kind`."""

    kind: Any
    keys: tuple[Any, ...]
    children: tuple["_Structure", ...]

    @property
    def num_leaves(self) -> int:
        return 1 if self.kind is None else sum([child.num_leaves for child in self.children])

    def filled(self, leaves: Iterator[Any]) -> Any:
        if self.kind is None:
            return next(leaves)
        items = [child.filled(leaves) for child in self.children]
        if issubclass(self.kind, dict):
            return self.kind(zip(self.keys, items))
        return self.kind(*items) if hasattr(self.kind, "_fields") else self.kind(items)


def _structure(tree: Any, leaves: list[Any]) -> _Structure:
    kind = type(tree)
    if kind in (dict, OrderedDict):
        return _Structure(kind, tuple(tree), tuple([_structure(item, leaves) for item in tree.values()]))
    if kind in (list, tuple) or (isinstance(tree, tuple) and hasattr(tree, "_fields")):
        return _Structure(kind, (), tuple([_structure(item, leaves) for item in tree]))
    if isinstance(tree, (dict, list, tuple, deque)):
        # PyTorch opens some of these classes and not others, by a table that libraries add to.
        raise NotImplementedError(f"flattening a {kind.__name__} has no conversion to MindSpore")
    leaves.append(tree)
    return _Structure(None, (), ())


@rule("torch.utils._pytree.tree_flatten")
def tree_flatten(tree: Any) -> tuple[list[Any], Any]:
    leaves: list[Any] = []
    return leaves, _structure(tree, leaves)


@rule("torch.utils._pytree.tree_unflatten")
def tree_unflatten(leaves: Iterable[Any], treespec: Any) -> Any:
    leaves = list(leaves)
    if len(leaves) != treespec.num_leaves:
        raise ValueError(f"the structure has {treespec.num_leaves} leaves, not {len(leaves)}")
    return treespec.filled(iter(leaves))


@rule("torch.utils._pytree.tree_map")
def tree_map(func: Callable[[Any], Any], tree: Any) -> Any:
    leaves, structure = tree_flatten(tree)
    return tree_unflatten(map(func, leaves), structure)


@rule("torch.onnx.register_custom_op_symbolic")
def register_custom_op_symbolic(symbolic_name: str, symbolic_fn: Any, opset_version: int) -> None:
    """Only PyTorch's exporter would call the function."""
    return None
