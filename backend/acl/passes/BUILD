load("//third_party:python.bzl", "python_test")

package(default_visibility = [
    "//backend:__subpackages__",
    "//benchmarks:__subpackages__",
    "//tools:__subpackages__",
])

cc_library(
    name = "passes",
    srcs = [
        "call_graph.cc",
        "call_graph.h",
        "checks.cc",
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
        "//core:one_of",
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

cc_test(
    name = "normal_form_test",
    size = "small",
    srcs = ["normal_form_test.cc"],
    deps = [
        ":passes",
        "//analysis/evaluate:test_program",
        "//backend/acl/queries",
        "//third_party:gtest",
    ],
)

python_test(
    name = "passes_test",
    srcs = ["passes_test.py"],
    interpreter = "mindspore",
    paths = {
        "COMPARE_MINDIR": "//benchmarks:compare_mindir",
        "NORMALIZE_FILE": ":normalize_file",
    },
)
