package(default_visibility = ["//frontend:__subpackages__"])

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
    name = "catalog",
    srcs = ["catalog.cc"],
    hdrs = ["catalog.h"],
    deps = [
        ":embedded",
        "//core:name",
        "//frontend/python:project",
        "//third_party:absl",
        "//third_party:glog",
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
