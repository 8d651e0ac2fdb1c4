cc_library(
    name = "designs",
    srcs = ["classic_context.cc"],
    hdrs = [
        "classic_context.h",
        "designs.h",
    ],
    deps = [
        "//analysis:cache_stats",
        "//analysis:context",
        "//analysis:value",
        "//third_party:absl",
    ],
)

cc_library(
    name = "measure",
    srcs = ["measure.cc"],
    hdrs = ["measure.h"],
    deps = [
        "//analysis:cache_stats",
        "//third_party:absl",
        "//third_party:benchmark",
    ],
)

cc_binary(
    name = "context_benchmark",
    srcs = ["context_benchmark.cc"],
    deps = [
        ":designs",
        ":measure",
        "//analysis/shapes",
        "//third_party:absl",
    ],
)

cc_binary(
    name = "model_benchmark",
    srcs = ["model_benchmark.cc"],
    data = [
        "testdata/stack.py",
        "testdata/timm_model.py",
    ],
    deps = [
        ":designs",
        ":measure",
        "//analysis:value",
        "//frontend/interpret",
        "//third_party:absl",
        "//third_party:gflags",
    ],
)

cc_binary(
    name = "compare_mindir",
    srcs = ["compare_mindir.cc"],
    visibility = ["//backend/acl/passes:__pkg__"],
    deps = [
        "//analysis/evaluate:evaluator",
        "//analysis/evaluate:literals",
        "//analysis/evaluate:specializer",
        "//core:status_macros",
        "//core/mindir",
        "//third_party:absl",
    ],
)
