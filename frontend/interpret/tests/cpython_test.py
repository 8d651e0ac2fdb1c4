"""Runs the files in language/ on CPython, so that what they expect is Python's behaviour."""

import runpy
import sys
from pathlib import Path

folder = Path(__file__).parent / "language"
sys.path.insert(0, str(folder))
paths = sorted(folder.glob("*.py"))
assert len(paths) > 1
for path in paths:
    runpy.run_path(str(path))
