"""The base of the layers here, and of converted classes that need more than Cell gives."""

from typing import Any

from mindspore import Parameter, Tensor, nn

from ..core.registry import constant, rule
from .slots import BufferSlots, ChildSlots, ParameterSlots, name_weights, public_name, release_slot


@rule("torch.nn.Module")
class Module(nn.Cell):
    """A Cell that starts in training mode, and treats assignments to its attributes as PyTorch does."""

    def __init__(self) -> None:
        super().__init__()
        self.training = True

    def __setattr__(self, name: str, value: Any) -> None:
        if "_params" not in self.__dict__:
            super().__setattr__(name, value)
        elif isinstance(value, Parameter):
            ParameterSlots(self)[name] = value
        elif name in self._params or name in self.__dict__.get("_loose_parameters", ()):
            if value is not None:
                raise TypeError(f"'{public_name(name)}' is a parameter: it takes a Parameter or None")
            ParameterSlots(self)[name] = None
        elif isinstance(value, nn.Cell):
            ChildSlots(self)[name] = value
        elif isinstance(value, Tensor) and hasattr(value, "_compat_persistent"):
            release_slot(self, name, but=self._buffers)
            self.register_buffer(name, value, value._compat_persistent)
        elif name in self._buffers:
            BufferSlots(self)[name] = value
        elif name not in self._cells and isinstance(value, (Tensor, list, tuple)):
            # Cell would register a tensor that is a buffer elsewhere, and check the names in a list of Parameters.
            object.__setattr__(self, name, value)
        else:
            super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        if not release_slot(self, name):
            super().__delattr__(name)

    def insert_child_to_cell(self, child_name: str, child_cell: nn.Cell | None) -> None:
        ChildSlots(self).add(child_name, child_cell)

    def update_parameters_name(self, prefix: str = "", recurse: bool = True) -> None:
        name_weights(self, prefix, recurse)

    def set_train(self, mode: bool = True) -> "Module":
        self.phase = "train" if mode else "predict"
        self.add_flags(training=mode)
        for child in self.cells():
            child.set_train(mode)
        return self

    def add_flags_recursive(self, **flags: Any) -> "Module":
        """A plain Cell sets the mode of its children through this, which would skip an override of `set_train`."""
        if flags.keys() == {"training"}:
            self.set_train(flags["training"])
        else:
            super().add_flags_recursive(**flags)
        return self

    def extra_repr(self) -> str:
        return ""

    def extend_repr(self) -> str:
        return self.extra_repr()


@constant("torch.nn.Module")
def module_class() -> type:
    return nn.Cell
