package(default_visibility = [
    "//analysis:__subpackages__",
    "//backend:__subpackages__",
    "//benchmarks:__subpackages__",
    "//frontend:__subpackages__",
    "//fuzz:__pkg__",
    "//tools:__subpackages__",
])

cc_library(
    name = "cache_stats",
    hdrs = ["cache_stats.h"],
)

cc_library(
    name = "conditions",
    srcs = [
        "conditions.cc",
        "conditions_summary.cc",
    ],
    hdrs = ["conditions.h"],
    deps = [
        ":value",
        "//third_party:absl",
    ],
)

cc_library(
    name = "context",
    srcs = ["context.cc"],
    hdrs = ["context.h"],
    deps = [
        ":value",
        "//core:name",
        "//third_party:absl",
    ],
)

cc_test(
    name = "context_test",
    size = "small",
    srcs = ["context_test.cc"],
    deps = [
        ":context",
        "//third_party:gtest",
    ],
)

cc_library(
    name = "notation",
    srcs = ["notation.cc"],
    hdrs = ["notation.h"],
    deps = [
        ":value",
        "//core:name",
        "//core:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "value",
    srcs = [
        "dimension.cc",
        "polynomial.cc",
        "polynomial_bounds.cc",
        "polynomial_print.cc",
        "tensor_type.cc",
        "value.cc",
        "value_join.cc",
        "value_print.cc",
    ],
    hdrs = [
        "dimension.h",
        "polynomial.h",
        "tensor_type.h",
        "value.h",
    ],
    deps = [
        "//core:dtype",
        "//core:name",
        "//third_party:absl",
    ],
)

cc_test(
    name = "value_test",
    size = "small",
    srcs = ["value_test.cc"],
    deps = [
        ":value",
        "//third_party:gtest",
    ],
)

cc_test(
    name = "dimension_test",
    size = "small",
    srcs = ["dimension_test.cc"],
    deps = [
        ":conditions",
        ":notation",
        ":value",
        "//third_party:gtest",
    ],
)

cc_library(
    name = "result",
    hdrs = ["result.h"],
    deps = [
        ":cache_stats",
        ":conditions",
        ":value",
        "//core:diagnostic",
        "//core:graph",
        "//core:name",
    ],
)
