load("//third_party:python.bzl", "python_test")

cc_library(
    name = "command",
    srcs = ["command.cc"],
    hdrs = ["command.h"],
    deps = [
        "//core:files",
        "//core:status_macros",
        "//third_party:absl",
        "//third_party:gflags",
    ],
)

cc_binary(
    name = "convert",
    srcs = ["convert.cc"],
    visibility = ["//visibility:public"],
    deps = [
        ":command",
        "//core:status_macros",
        "//frontend/convert",
        "//frontend/convert:json",
        "//frontend/convert:summary",
        "//third_party:absl",
        "//third_party:gflags",
    ],
)

python_test(
    name = "convert_test",
    srcs = ["convert_test.py"],
    interpreter = "mindspore",
    paths = {
        "CONVERT": ":convert",
        "EXAMPLE": "//examples:classifier/model.py",
    },
)
