"""The comparison must notice each kind of difference, or the cases prove nothing."""

import numpy as np
import pytest
from harness.cases import Case
from harness.compare import difference
from harness.observation import Layer, Observation, Values

NOISE = np.random.RandomState(0).standard_normal((40, 50)).astype(np.float32)


def tensor(array=NOISE, dtype="float32"):
    return Values(dtype, array)


def layer(initial=NOISE, final=NOISE, key="weight"):
    return Observation(layers=[Layer({key: initial}, {}, {key: final})])


@pytest.mark.parametrize(
    "flags, expected, actual",
    [
        ("", Observation(tensor()), Observation(tensor(NOISE * 1.001))),
        ("", Observation(tensor()), Observation(tensor(NOISE * np.nan))),
        ("", Observation(tensor()), Observation(tensor(dtype="float64"))),
        ("shape", Observation(tensor()), Observation(tensor(NOISE.T))),
        ("random", Observation(tensor()), Observation(tensor(NOISE * 1.5))),
        ("random", Observation(tensor()), Observation(tensor(NOISE + 0.5))),
        ("", Observation((1, 2)), Observation([1, 2])),
        ("", Observation((1, 2)), Observation((1,))),
        ("", Observation(gradients={"x": NOISE}), Observation()),
        ("", Observation(), Observation(gradients={"x": NOISE})),
        ("", layer(), layer(initial=NOISE / 100)),
        ("", layer(), layer(final=NOISE + 0.01)),
        ("", layer(), layer(key="gamma")),
        ("", Observation(), Observation(error="TypeError")),
        ("raises", Observation(error="TypeError"), Observation()),
    ],
)
def test_a_difference_is_found(flags, expected, actual):
    case = Case("family", 1, f"x  #! {flags}")
    assert difference(case, expected, actual)
    assert not difference(case, expected, expected)
