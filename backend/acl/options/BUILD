package(default_visibility = [
    "//backend:__subpackages__",
    "//fuzz:__pkg__",
    "//tools:__subpackages__",
])

cc_library(
    name = "options",
    srcs = [
        "commands.cc",
        "inputs.cc",
        "invalid.h",
        "options.cc",
        "precision.h",
    ],
    hdrs = [
        "commands.h",
        "options.h",
    ],
    deps = [
        "//core:dtype",
        "//core:status_macros",
        "//third_party:absl",
    ],
)

cc_test(
    name = "options_test",
    size = "small",
    srcs = ["options_test.cc"],
    deps = [
        ":options",
        "//core:status_macros",
        "//third_party:absl",
        "//third_party:gtest",
    ],
)
