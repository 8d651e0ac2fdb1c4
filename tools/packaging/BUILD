load("//third_party:python.bzl", "python_test")
load(":wheel.bzl", "wheel")

genrule(
    name = "metadata",
    srcs = [
        "metadata.py",
        "//:README.md",
        "//:pyproject.toml",
        "//tools:version_text",
    ],
    outs = ["METADATA"],
    cmd = " ".join([
        "$(execpath @packaging//:python) $(execpath metadata.py)",
        "$(execpath //:pyproject.toml) $(execpath //:README.md) $(execpath //tools:version_text) >$@",
    ]),
    tools = ["@packaging//:python"],
)

wheel(
    name = "wheel",
    command = "//tools:sporeport",
    license_files = [
        "//:LICENSE",
        "//third_party:licenses",
    ],
    metadata = ":metadata",
    programs = [
        "//tools:acl_prepare",
        "//tools:compare",
        "//tools:convert",
        "//tools:convert_weights",
        "//tools:graph_dump",
        "//tools:shape_check",
    ],
)

python_test(
    name = "wheel_test",
    srcs = ["wheel_test.py"],
    data = [
        "build_backend.py",
        "//:.pre-commit-hooks.yaml",
        "//examples:classifier/model.py",
    ],
    interpreter = "mindspore",
    paths = {"WHEEL_FOLDER": ":wheel"},
)
