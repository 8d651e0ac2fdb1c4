exports_files([
    "LICENSE",
    "docs/apis.md",
    "pyproject.toml",
])
