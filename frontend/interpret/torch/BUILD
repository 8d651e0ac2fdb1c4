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
