"""Runs PyTorch snippets on both frameworks and compares the results. See ../README.md."""

import tempfile

# Data loaders' workers open sockets in the temporary folder, and Bazel's is too long for a socket's name.
tempfile.tempdir = "/tmp"
