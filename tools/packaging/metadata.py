"""Usage: metadata.py PYPROJECT README VERSION_FILE. Prints the core metadata of the wheel and the source archive."""

import sys
from pathlib import Path

import tomllib

pyproject, readme, version = (Path(name).read_text(encoding="utf-8") for name in sys.argv[1:])
project = tomllib.loads(pyproject)["project"]
fields = [
    ("Metadata-Version", "2.4"),
    ("Name", project["name"]),
    ("Version", version.strip()),
    ("Summary", project["description"]),
    ("License-Expression", project["license"]),
    *(("Classifier", classifier) for classifier in project["classifiers"]),
    ("Description-Content-Type", "text/markdown"),
]
sys.stdout.buffer.write(("".join(f"{key}: {value}\n" for key, value in fields) + "\n" + readme).encode())
