cc_library(
    name = "compat",
    srcs = ["compat.cc"],
    hdrs = ["compat.h"],
    visibility = ["//tools:__subpackages__"],
    deps = [
        ":input_tree",
        "//core:files",
        "//frontend/rules:embedded",
        "//third_party:absl",
    ],
)

cc_library(
    name = "convert",
    srcs = ["convert.cc"],
    hdrs = ["convert.h"],
    visibility = ["//tools:__pkg__"],
    deps = [
        ":compat",
        ":diff",
        ":input_tree",
        ":mirror",
        ":output_tree",
        ":packages",
        ":progress",
        ":result",
        ":sources",
        "//core:files",
        "//core:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "input_tree",
    srcs = ["input_tree.cc"],
    hdrs = ["input_tree.h"],
    deps = [
        ":glob",
        ":manifest",
        ":result",
        "//core:files",
        "//third_party:absl",
    ],
)

cc_library(
    name = "json",
    srcs = ["json.cc"],
    hdrs = ["json.h"],
    visibility = ["//tools:__pkg__"],
    deps = [
        ":result",
        ":summary",
        "//frontend/rewrite:conversion",
        "//third_party:json",
    ],
)

cc_library(
    name = "manifest",
    srcs = ["manifest.cc"],
    hdrs = ["manifest.h"],
    visibility = ["//fuzz:__pkg__"],
    deps = [
        "//core:files",
        "//core:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "mirror",
    srcs = ["mirror.cc"],
    hdrs = ["mirror.h"],
    deps = [
        ":compat",
        ":input_tree",
        ":output_tree",
        ":progress",
        ":report",
        ":result",
        "//core:files",
        "//core:parallel",
        "//core:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "output_tree",
    srcs = ["output_tree.cc"],
    hdrs = ["output_tree.h"],
    deps = [
        ":manifest",
        "//core:files",
        "//core:status_macros",
        "//third_party:absl",
    ],
)

cc_test(
    name = "output_tree_test",
    size = "small",
    srcs = ["output_tree_test.cc"],
    deps = [
        ":manifest",
        ":output_tree",
        "//core:files",
        "//third_party:gtest",
    ],
)

cc_library(
    name = "report",
    srcs = ["report.cc"],
    hdrs = ["report.h"],
    deps = [
        ":result",
        "//core:files",
        "//frontend/rewrite:conversion",
        "//third_party:absl",
    ],
)

cc_test(
    name = "report_test",
    size = "small",
    srcs = ["report_test.cc"],
    deps = [
        ":report",
        ":summary",
        "//third_party:gtest",
    ],
)

cc_library(
    name = "result",
    hdrs = ["result.h"],
    deps = [
        "//analysis:cache_stats",
        "//frontend/rewrite:conversion",
    ],
)

cc_library(
    name = "summary",
    srcs = ["summary.cc"],
    hdrs = ["summary.h"],
    visibility = ["//tools:__pkg__"],
    deps = [
        ":report",
        ":result",
        "//core:files",
        "//frontend/rewrite:conversion",
        "//third_party:absl",
    ],
)

cc_library(
    name = "dependencies",
    srcs = ["dependencies.cc"],
    hdrs = ["dependencies.h"],
    deps = [
        ":result",
        "//core:name",
        "//core:source",
        "//frontend/python:project",
        "//frontend/python:torch_libraries",
        "//frontend/rules:catalog",
        "//third_party:absl",
    ],
)

cc_library(
    name = "diff",
    srcs = ["diff.cc"],
    hdrs = ["diff.h"],
    visibility = ["//fuzz:__pkg__"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "glob",
    srcs = ["glob.cc"],
    hdrs = ["glob.h"],
    visibility = ["//fuzz:__pkg__"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "json_spans",
    srcs = ["json_spans.cc"],
    hdrs = ["json_spans.h"],
    deps = [
        "//third_party:absl",
        "//third_party:json",
    ],
)

cc_library(
    name = "magics",
    srcs = ["magics.cc"],
    hdrs = ["magics.h"],
    deps = [
        "//core:source",
        "//frontend/python:parser",
        "//third_party:absl",
    ],
)

cc_library(
    name = "notebook",
    srcs = ["notebook.cc"],
    hdrs = ["notebook.h"],
    visibility = ["//fuzz:__pkg__"],
    deps = [
        ":json_spans",
        ":magics",
        ":result",
        "//core:source",
        "//core:status_macros",
        "//frontend/python:cells",
        "//frontend/python:parser",
        "//third_party:absl",
    ],
)

cc_library(
    name = "packages",
    srcs = ["packages.cc"],
    hdrs = ["packages.h"],
    deps = [
        ":input_tree",
        ":site_packages",
        "//core:files",
        "//core:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "progress",
    srcs = ["progress.cc"],
    hdrs = ["progress.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "requirements",
    srcs = ["requirements.cc"],
    hdrs = ["requirements.h"],
    visibility = ["//fuzz:__pkg__"],
    deps = [
        ":result",
        "//core:files",
        "//core:source",
        "//frontend/rewrite:conversion",
        "//third_party:absl",
    ],
)

cc_library(
    name = "site_packages",
    srcs = ["site_packages.cc"],
    hdrs = ["site_packages.h"],
    deps = [
        "//core:files",
        "//third_party:absl",
    ],
)

cc_library(
    name = "sources",
    srcs = ["sources.cc"],
    hdrs = ["sources.h"],
    deps = [
        ":compat",
        ":dependencies",
        ":input_tree",
        ":notebook",
        ":progress",
        ":requirements",
        ":result",
        "//core:files",
        "//core:parallel",
        "//core:source",
        "//core:status_macros",
        "//frontend/python:encoding",
        "//frontend/python:project",
        "//frontend/rewrite",
    ],
)
