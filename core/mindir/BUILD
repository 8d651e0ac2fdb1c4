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

cc_library(
    name = "mindir",
    hdrs = ["mindir.h"],
    deps = [
        "//core:graph",
        "//third_party:absl",
    ],
)
