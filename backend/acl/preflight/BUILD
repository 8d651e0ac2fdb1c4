package(default_visibility = [
    "//backend:__subpackages__",
    "//tools:__subpackages__",
])

cc_library(
    name = "report",
    srcs = [
        "kinds.cc",
        "report.cc",
    ],
    hdrs = ["report.h"],
    deps = [
        "//third_party:absl",
        "//third_party:json",
    ],
)

cc_library(
    name = "preflight",
    srcs = [
        "calls.h",
        "operator_checks.cc",
        "value_checks.cc",
    ],
    hdrs = ["checks.h"],
    deps = [
        ":report",
        "//analysis:value",
        "//analysis/evaluate:evaluator",
        "//backend/acl/options",
        "//backend/acl/passes",
        "//core:graph",
        "//core:one_of",
        "//core:status_macros",
        "//core/mindir:scope_path",
        "//third_party:absl",
    ],
)

cc_test(
    name = "preflight_test",
    size = "small",
    srcs = ["preflight_test.cc"],
    data = ["//:docs/acl_prepare.md"],
    deps = [
        ":preflight",
        ":report",
        "//analysis/evaluate:evaluator",
        "//core:files",
        "//third_party:absl",
        "//third_party:gtest",
    ],
)
