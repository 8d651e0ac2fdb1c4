exports_files([
    "LICENSE",
    "pyproject.toml",
])
