package(default_visibility = [
    "//backend:__subpackages__",
    "//benchmarks:__subpackages__",
    "//tools:__subpackages__",
])

cc_library(
    name = "passes",
    srcs = [
        "dead.cc",
        "effects.cc",
        "fold.cc",
        "in_place.cc",
        "in_place.h",
        "inline.cc",
        "memory.cc",
        "memory.h",
        "passes.cc",
        "rewriter.cc",
        "rewriter.h",
        "steps.h",
    ],
    hdrs = ["passes.h"],
    deps = [
        "//analysis:value",
        "//analysis/evaluate:evaluator",
        "//analysis/evaluate:literals",
        "//analysis/evaluate:specializer",
        "//backend/acl/queries",
        "//core:graph",
        "//core:status_macros",
        "//core/mindir:codes",
        "//core/mindir:scope_path",
        "//third_party:absl",
    ],
)

cc_binary(
    name = "normalize_file",
    testonly = True,
    srcs = ["normalize_file.cc"],
    visibility = ["//visibility:private"],
    deps = [
        ":passes",
        "//analysis:notation",
        "//backend/acl/queries",
        "//core:status_macros",
        "//core/mindir",
    ],
)
