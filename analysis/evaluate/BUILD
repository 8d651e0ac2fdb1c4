package(default_visibility = [
    "//analysis:__subpackages__",
    "//backend:__subpackages__",
    "//benchmarks:__subpackages__",
    "//fuzz:__pkg__",
    "//tools:__subpackages__",
])

cc_library(
    name = "literals",
    srcs = ["literals.cc"],
    hdrs = ["literals.h"],
    deps = [
        "//analysis:value",
        "//core:graph",
        "//core/mindir:codes",
        "//third_party:absl",
    ],
)

cc_library(
    name = "primitives",
    srcs = [
        "closures.cc",
        "elementwise_rules.cc",
        "fourier_rules.cc",
        "layer_rules.cc",
        "layout_rules.cc",
        "primitives.cc",
        "reduction_rules.cc",
        "structure_rules.cc",
    ],
    hdrs = [
        "closures.h",
        "primitives.h",
    ],
    deps = [
        ":literals",
        "//analysis:value",
        "//analysis/shapes",
        "//core:graph",
        "//core/mindir:codes",
        "//third_party:absl",
    ],
)

cc_library(
    name = "evaluator",
    srcs = ["evaluator.cc"],
    hdrs = ["evaluator.h"],
    deps = [
        ":literals",
        ":primitives",
        "//analysis:cache_stats",
        "//analysis:conditions",
        "//analysis:context",
        "//analysis:value",
        "//analysis/shapes",
        "//core:graph",
        "//third_party:absl",
    ],
)

cc_library(
    name = "specializer",
    srcs = ["specializer.cc"],
    hdrs = ["specializer.h"],
    deps = [
        ":evaluator",
        ":literals",
        ":primitives",
        "//analysis:value",
        "//core:graph",
        "//core:status_macros",
        "//core/mindir:scope_path",
        "//third_party:absl",
    ],
)

cc_library(
    name = "check_file",
    srcs = ["check_file.cc"],
    hdrs = ["check_file.h"],
    deps = [
        ":evaluator",
        ":literals",
        ":specializer",
        "//analysis:notation",
        "//analysis:result",
        "//core:status_macros",
        "//core/mindir",
        "//third_party:absl",
    ],
)

cc_library(
    name = "test_program",
    testonly = True,
    hdrs = ["test_program.h"],
    deps = [
        ":evaluator",
        "//analysis:notation",
        "//core:graph",
    ],
)

cc_test(
    name = "evaluator_test",
    size = "small",
    srcs = ["evaluator_test.cc"],
    deps = [
        ":evaluator",
        ":specializer",
        ":test_program",
        "//third_party:gtest",
    ],
)
