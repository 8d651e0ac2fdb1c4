"""What stands in for code that could not be converted."""

from typing import Any, NoReturn


class Unconverted:
    """Raises when it is used, but can be named, stored and subclassed, so that imports succeed."""

    def __init__(self, api: str) -> None:
        self._api = api

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(f"{self._api} was not converted to MindSpore: see the file's report")

    __call__ = __bool__ = __iter__ = __len__ = __int__ = __float__ = __index__ = __enter__ = __exit__ = _refuse
    __lt__ = __le__ = __gt__ = __ge__ = __setitem__ = __instancecheck__ = __subclasscheck__ = _refuse
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = _refuse

    def __eq__(self, other: object) -> bool:
        return self._api == other._api if isinstance(other, Unconverted) else self._refuse()

    def __hash__(self) -> int:
        return hash(self._api)

    def __getattr__(self, name: str) -> "Unconverted":
        if name.startswith("__") or name == "_api":
            raise AttributeError(name)
        return Unconverted(f"{self._api}.{name}")

    def __getitem__(self, key: Any) -> "Unconverted":
        return self

    def __or__(self, other: Any) -> "Unconverted":
        return self

    __ror__ = __or__

    def __mro_entries__(self, bases: Any) -> tuple[type]:
        return (type("Unconverted", (), {"__new__": self._refuse}),)

    def later(self, *args: Any, **kwargs: Any) -> "Unconverted":
        """A call that runs when the module is imported. What it gives raises when that is used."""
        return self

    def __repr__(self) -> str:
        return f"<unconverted {self._api}>"
