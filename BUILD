exports_files([
    "LICENSE",
    "docs/acl_prepare.md",
    "docs/apis.md",
    "docs/shape_check.md",
    "pyproject.toml",
])
