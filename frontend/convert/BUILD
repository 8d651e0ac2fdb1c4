cc_library(
    name = "compat",
    srcs = ["compat.cc"],
    hdrs = ["compat.h"],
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
        ":encoding",
        ":input_tree",
        ":mirror",
        ":output_tree",
        ":result",
        "//core:files",
        "//core:parallel",
        "//core:source",
        "//core:status_macros",
        "//frontend/python:project",
        "//frontend/rewrite",
        "//third_party:absl",
    ],
)

cc_library(
    name = "encoding",
    srcs = ["encoding.cc"],
    hdrs = ["encoding.h"],
    deps = [
        "//core:source",
        "//core:status_macros",
        "//third_party:absl",
        "//third_party:utf8",
    ],
)

cc_test(
    name = "encoding_test",
    size = "small",
    srcs = ["encoding_test.cc"],
    deps = [
        ":encoding",
        "//third_party:gtest",
    ],
)

cc_library(
    name = "input_tree",
    srcs = ["input_tree.cc"],
    hdrs = ["input_tree.h"],
    deps = [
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
        ":result",
        "//frontend/rewrite:conversion",
        "//third_party:absl",
    ],
)
