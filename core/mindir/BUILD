load("//third_party:proto.bzl", "cc_lite_proto")
load("//third_party:python.bzl", "python_test")

package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "codes",
    srcs = ["codes.cc"],
    hdrs = ["codes.h"],
    deps = [
        "//core:dtype",
        "//core:graph",
        "//third_party:absl",
    ],
)

cc_library(
    name = "scope_path",
    srcs = ["scope_path.cc"],
    hdrs = ["scope_path.h"],
    deps = [
        "//core:graph",
        "//third_party:absl",
    ],
)

cc_lite_proto(
    name = "schema",
    src = "schema.proto",
    visibility = ["//visibility:private"],
)

cc_library(
    name = "cipher",
    srcs = ["cipher.cc"],
    hdrs = ["cipher.h"],
    deps = [
        "//core:files",
        "//core:status_macros",
        "//third_party:absl",
        "//third_party:openssl",
    ],
)

cc_library(
    name = "mindir",
    srcs = [
        "encoder.cc",
        "encoder.h",
        "literal_reader.cc",
        "literal_reader.h",
        "literal_writer.cc",
        "literal_writer.h",
        "nesting.cc",
        "nesting.h",
        "reader.cc",
        "spelling.h",
        "storage.cc",
        "storage.h",
        "upgrade.cc",
        "upgrade.h",
        "writer.cc",
    ],
    hdrs = ["mindir.h"],
    deps = [
        ":cipher",
        ":codes",
        ":schema",
        ":scope_path",
        "//core:files",
        "//core:graph",
        "//core:status_macros",
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)

cc_binary(
    name = "copy_model",
    testonly = True,
    srcs = ["copy_model.cc"],
    deps = [
        ":mindir",
        ":scope_path",
        "//core:status_macros",
    ],
)

cc_test(
    name = "mindir_test",
    size = "small",
    srcs = ["mindir_test.cc"],
    deps = [
        ":codes",
        ":mindir",
        ":schema",
        ":scope_path",
        "//core:files",
        "//third_party:absl",
        "//third_party:gtest",
    ],
)

python_test(
    name = "mindspore_test",
    srcs = ["mindspore_test.py"],
    interpreter = "mindspore",
    paths = {"COPY_MODEL": ":copy_model"},
)
