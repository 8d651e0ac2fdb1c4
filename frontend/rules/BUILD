package(default_visibility = ["//frontend:__subpackages__"])

exports_files(
    ["ms_compat/__init__.py"],
    visibility = ["//tools:__pkg__"],
)

filegroup(
    name = "ms_compat",
    srcs = glob(["ms_compat/**/*.py"]),
)

genrule(
    name = "embed",
    srcs = [":ms_compat"] + glob(["*.tsv"]),
    outs = ["embedded.cc"],
    cmd = "$(execpath embed.sh) $(SRCS) >$@",
    tools = ["embed.sh"],
)

cc_library(
    name = "embedded",
    srcs = ["embedded.cc"],
    hdrs = ["embedded.h"],
)

cc_library(
    name = "syntax",
    srcs = ["syntax.cc"],
    hdrs = ["syntax.h"],
    visibility = ["//visibility:private"],
    deps = [
        ":embedded",
        "//core:status_macros",
        "//frontend/python:project",
        "//third_party:absl",
    ],
)

cc_binary(
    name = "make_outline",
    srcs = [
        "make_outline.cc",
        "outline.h",
    ],
    deps = [
        ":syntax",
        "//frontend/python:project",
        "//third_party:absl",
        "//third_party:glog",
    ],
)

genrule(
    name = "outline_tables",
    # Among `tools`, it would have the parser compiled a second time.
    srcs = [":make_outline"],
    outs = ["outline.cc"],
    cmd = "$(execpath :make_outline) >$@",
)

cc_library(
    name = "outline",
    srcs = ["outline.cc"],
    hdrs = ["outline.h"],
    visibility = ["//visibility:private"],
)

cc_library(
    name = "package",
    srcs = ["package.cc"],
    hdrs = ["package.h"],
    deps = [
        ":outline",
        ":syntax",
        "//core:name",
        "//frontend/python:project",
        "//third_party:absl",
    ],
)

cc_library(
    name = "catalog",
    srcs = [
        "catalog.cc",
        "definitions.cc",
        "definitions.h",
    ],
    hdrs = ["catalog.h"],
    deps = [
        ":outline",
        ":package",
        ":syntax",
        "//core:name",
        "//frontend/python:project",
        "//third_party:absl",
    ],
)

cc_test(
    name = "package_test",
    size = "small",
    srcs = ["package_test.cc"],
    deps = [
        ":catalog",
        ":package",
        ":syntax",
        "//core:parallel",
        "//third_party:gtest",
    ],
)

cc_library(
    name = "tables",
    srcs = ["tables.cc"],
    hdrs = ["tables.h"],
    deps = [
        ":embedded",
        "//core:name",
        "//third_party:absl",
    ],
)
