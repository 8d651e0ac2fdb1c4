"""Runs PyTorch snippets on both frameworks and compares the results. See ../README.md."""
