package(default_visibility = ["//frontend:__subpackages__"])

cc_library(
    name = "flow",
    srcs = [
        "annotations.cc",
        "assignments.cc",
        "attributes.cc",
        "calls.cc",
        "evaluator.h",
        "expressions.cc",
        "library_calls.cc",
        "marks.cc",
        "name_uses.cc",
        "operators.cc",
        "solver.cc",
        "statements.cc",
        "torch_calls.cc",
    ],
    hdrs = [
        "annotations.h",
        "flow.h",
        "marks.h",
        "solver.h",
    ],
    deps = [
        ":index",
        ":kinds",
        ":members",
        ":syntax",
        ":variables",
        "//analysis:cache_stats",
        "//analysis:context",
        "//core:one_of",
        "//frontend/rules:catalog",
        "//third_party:absl",
    ],
)

cc_library(
    name = "index",
    srcs = ["index.cc"],
    hdrs = ["index.h"],
    deps = [
        "//frontend/python:project",
        "//frontend/rules:catalog",
        "//third_party:absl",
    ],
)

cc_library(
    name = "kinds",
    srcs = ["kinds.cc"],
    hdrs = ["kinds.h"],
    deps = [
        "//analysis:value",
        "//frontend/rules:catalog",
        "//third_party:absl",
    ],
)

cc_library(
    name = "members",
    srcs = ["members.cc"],
    hdrs = ["members.h"],
    deps = [
        ":index",
        ":kinds",
        "//frontend/rules:tables",
    ],
)

cc_library(
    name = "state",
    srcs = ["state.cc"],
    hdrs = ["state.h"],
    deps = [":kinds"],
)

cc_library(
    name = "syntax",
    srcs = ["syntax.cc"],
    hdrs = ["syntax.h"],
    deps = [
        "//frontend/python:ast",
        "//frontend/rules:catalog",
    ],
)

cc_library(
    name = "variables",
    srcs = ["variables.cc"],
    hdrs = ["variables.h"],
    deps = [
        ":index",
        ":kinds",
        ":state",
        "//third_party:absl",
    ],
)
