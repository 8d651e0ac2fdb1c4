"""The checks as CPython runs them. The interpreter's test has its own, which also fail on an unknown."""


def same(actual, expected):
    assert repr(actual) == repr(expected), (actual, expected)


def raises(kind, function):
    try:
        function()
    except kind:
        return
    raise AssertionError("nothing was raised")
