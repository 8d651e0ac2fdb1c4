package(default_visibility = [
    "//benchmarks:__subpackages__",
    "//frontend:__subpackages__",
    "//tools:__subpackages__",
])

# What native functions are written against.
cc_library(
    name = "machine",
    hdrs = [
        "framework.h",
        "machine.h",
        "object.h",
        "ref.h",
    ],
    deps = [
        "//analysis:value",
        "//core:name",
        "//frontend/python:ast",
        "//third_party:absl",
    ],
)

cc_library(
    name = "result",
    hdrs = ["result.h"],
    deps = [
        "//analysis:cache_stats",
        "//analysis:value",
        "//core:diagnostic",
        "//core:graph",
        "//core:name",
    ],
)

cc_library(
    name = "interpret",
    hdrs = ["interpret.h"],
    deps = [
        ":result",
        "//third_party:absl",
    ],
)
