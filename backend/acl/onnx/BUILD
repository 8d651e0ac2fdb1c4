load("//third_party:proto.bzl", "cc_lite_proto")

package(default_visibility = ["//backend/acl:__subpackages__"])

cc_library(
    name = "model",
    srcs = ["model.cc"],
    hdrs = ["model.h"],
    deps = ["//core:dtype"],
)

cc_lite_proto(
    name = "schema",
    src = "onnx.proto",
    visibility = ["//visibility:private"],
)

cc_library(
    name = "writer",
    srcs = ["writer.cc"],
    hdrs = ["writer.h"],
    deps = [
        ":model",
        ":schema",
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)

cc_library(
    name = "builder",
    srcs = [
        "builder.cc",
        "ops.cc",
    ],
    hdrs = [
        "builder.h",
        "ops.h",
    ],
    deps = [
        ":model",
        "//core:dtype",
        "//core/mindir:codes",
        "//third_party:absl",
    ],
)

cc_library(
    name = "rules",
    srcs = ["rule.cc"] + glob(["rules/*"]),
    hdrs = ["rule.h"],
    deps = [
        ":builder",
        "//core/mindir:codes",
        "//third_party:absl",
    ],
)

cc_library(
    name = "lower",
    srcs = [
        "lower.cc",
        "operands.cc",
        "operands.h",
    ],
    hdrs = ["lower.h"],
    deps = [
        ":builder",
        ":model",
        ":rules",
        "//analysis:value",
        "//backend/acl/queries",
        "//core:graph",
        "//core/mindir:codes",
        "//core/mindir:scope_path",
        "//third_party:absl",
    ],
)
