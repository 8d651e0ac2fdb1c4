"""Seeds, generators and their saved states.

MindSpore's operators have no state that can be read. So to save a state is to draw a new seed, start again from it,
and keep it.
"""

import contextlib
import secrets
from collections.abc import Iterator
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor
from mindspore.common import initializer as init

from ..core.compiling import compiling
from ..core.facts import is_int, rare
from ..core.kinds import DeviceLike, Indices
from ..core.registry import rule
from .devices import device as _device

_SEEDS = 2**32
_FIRST_SEED = 1


def _as_state(seed: int) -> Tensor:
    return Tensor(np.frombuffer(seed.to_bytes(8, "little"), np.uint8))


def _as_seed(state: Tensor) -> int:
    if state.shape != (8,):
        raise ValueError("this is not a random state that was saved on MindSpore")
    return int.from_bytes(state.asnumpy().tobytes(), "little")


@rule("torch.Generator")
class Generator:
    def __init__(self, device: DeviceLike = "cpu") -> None:
        self.device = _device(device)
        self.manual_seed(_FIRST_SEED)

    def manual_seed(self, seed: int) -> "Generator":
        self._seed = int(seed) % 2**64
        self.source = np.random.default_rng(self._seed)
        return self

    def initial_seed(self) -> int:
        return self._seed

    def seed(self) -> int:
        return self.manual_seed(secrets.randbits(63)).initial_seed()

    def get_state(self) -> Tensor:
        state = _as_state(int(self.source.integers(2**63)))
        self.set_state(state)
        return state

    def set_state(self, new_state: Tensor) -> "Generator":
        self.source = np.random.default_rng(_as_seed(new_state))
        return self


def numpy_source(generator: Generator | None = None) -> np.random.Generator:
    """For draws that MindSpore lacks. Without a generator, they follow the global seed."""
    if compiling():
        raise RuntimeError("this random draw is made with NumPy, so a compiled graph would repeat it on every call")
    return _next_source() if generator is None else generator.source


def _next_source() -> np.random.Generator:
    # A random operator would take milliseconds. Each read of an initializer's seed gives the next pair in a sequence
    # that `set_seed` starts again, or zeros if no seed was ever set.
    seeds = init.Initializer().seed
    return np.random.default_rng(seeds if any(seeds) else None)


@rule("torch.manual_seed", "torch.random.manual_seed")
def manual_seed(seed: Any) -> None:
    if rare(not is_int(seed) or not 0 <= seed < _SEEDS):
        seed = int(seed) % _SEEDS
    return ms.set_seed(seed)


@rule("torch.seed", "torch.random.seed")
def fresh_seed() -> int:
    seed = secrets.randbelow(_SEEDS)
    ms.set_seed(seed)
    return seed


@rule("torch.initial_seed", "torch.random.initial_seed")
def initial_seed() -> int:
    seed = ms.get_seed()
    return fresh_seed() if seed is None else seed


@rule("torch.set_rng_state", "torch.random.set_rng_state")
def set_rng_state(new_state: Tensor) -> None:
    numpy_state = np.random.get_state()  # which `set_seed` would also replace
    ms.set_seed(_as_seed(new_state))
    np.random.set_state(numpy_state)


@rule("torch.get_rng_state", "torch.random.get_rng_state")
def get_rng_state() -> Indices:
    state = _as_state(int(numpy_source(None).integers(1, _SEEDS)))
    set_rng_state(state)
    return state


@contextlib.contextmanager
def _forked() -> Iterator[None]:
    state = get_rng_state()
    try:
        yield
    finally:
        set_rng_state(state)


@rule("torch.random.fork_rng")
def fork_rng(
    devices: Any = None, enabled: bool = True, device_type: str = "cuda"
) -> contextlib.AbstractContextManager[None]:
    return _forked() if enabled else contextlib.nullcontext()
