"""Where the random transforms get their numbers."""

import numpy as np
from mindspore.common import initializer as init


def next_draws() -> np.random.Generator:
    """A new generator that follows `manual_seed` and `set_rng_state`, and leaves NumPy's and Python's own alone.

    `numpy_source` would run a random operator for each image, which takes milliseconds. Each read of an initializer's
    seed gives the next pair in a sequence that `set_seed` starts again, or zeros if no seed was ever set.
    """
    seeds = init.Initializer().seed
    return np.random.default_rng(seeds if any(seeds) else None)
