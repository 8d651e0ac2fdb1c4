package(default_visibility = ["//frontend:__subpackages__"])

cc_library(
    name = "checker",
    srcs = [
        "calls.cc",
        "checker.cc",
        "syntax.cc",
        "writes.cc",
    ],
    hdrs = ["checker.h"],
    deps = [
        ":language",
        ":obstacle",
        ":reach",
        "//core:one_of",
        "//frontend/flow:syntax",
        "//frontend/rewrite:conversion",
        "//third_party:absl",
    ],
)

cc_library(
    name = "language",
    srcs = ["language.cc"],
    hdrs = ["language.h"],
    deps = [
        ":reach",
        "//frontend/python:project",
        "//frontend/rules:catalog",
    ],
)

cc_library(
    name = "obstacle",
    hdrs = ["obstacle.h"],
    deps = ["//core:source"],
)

cc_library(
    name = "reach",
    srcs = ["reach.cc"],
    hdrs = ["reach.h"],
    deps = [
        "//frontend/flow",
        "//third_party:absl",
    ],
)
