"""Gives the tests here the same temporary folder as the cases."""

import harness  # noqa: F401
