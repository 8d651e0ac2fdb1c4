load("//third_party:python.bzl", "python_test")

package(default_visibility = ["//frontend/interpret:__subpackages__"])

cc_library(
    name = "torch",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = ["torch.h"],
    ),
    hdrs = ["torch.h"],
    deps = [
        "//analysis:value",
        "//analysis/shapes",
        "//core:dtype",
        "//frontend/interpret:machine",
        "//frontend/interpret/library:array",
        "//frontend/rules:catalog",
        "//frontend/rules:tables",
        "//third_party:absl",
    ],
)

python_test(
    name = "cases_test",
    srcs = ["cases_test.py"],
    data = ["//frontend/rules/tests:harness"],
    imports = ["frontend/rules/tests"],
    interpreter = "pytorch",
    paths = {"SHAPE_CHECK": "//tools:shape_check"},
)
