package(default_visibility = [
    "//backend:__subpackages__",
    "//benchmarks:__subpackages__",
    "//tools:__subpackages__",
])

cc_library(
    name = "queries",
    srcs = [
        "control_flow.cc",
        "queries.cc",
    ],
    hdrs = [
        "control_flow.h",
        "queries.h",
    ],
    deps = [
        "//analysis:value",
        "//analysis/evaluate:literals",
        "//core:graph",
        "//core:status_macros",
        "//third_party:absl",
    ],
)

cc_test(
    name = "queries_test",
    size = "small",
    srcs = ["queries_test.cc"],
    deps = [
        ":queries",
        "//analysis/evaluate:test_program",
        "//third_party:gtest",
    ],
)
