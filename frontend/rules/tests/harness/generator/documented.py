"""Recognizes the differences that docs/convert.md lists under "Known differences". They are counted apart."""

import re

# For each row: a pattern for the text of the call, and one for the difference.
_ROWS = [
    # A NaN in the data.
    (
        r"(?i)(?=.*(nans|infs)\()(?=.*(relu|clamp|clip|hardtanh|hardswish|hardsigmoid|maximum|minimum|sign|(adaptive|fractional)_?max))",
        r"^result.* not nan",
    ),
    (r"(?i)(?=.*nans\()(?=.*adaptive_?max)", r"^result\[1\]"),
    (r"(?i)(?=.*(nans|infs)\()(?=.*soft(max|min))", r"^result.* is 0.0, not nan"),
    # Gradients at corners.
    (r"(?i)(?=.*tied\()(?=.*(relu6|hardswish|nn\.LeakyReLU))", r"^gradient"),
]


def is_documented(call: str, difference: str) -> bool:
    return any(re.match(calls, call) and re.search(differences, difference) for calls, differences in _ROWS)
