package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "name",
    srcs = ["name.cc"],
    hdrs = ["name.h"],
    deps = ["//third_party:absl"],
)

cc_test(
    name = "name_test",
    size = "small",
    srcs = ["name_test.cc"],
    deps = [
        ":name",
        ":parallel",
        "//third_party:gtest",
    ],
)

cc_library(
    name = "one_of",
    hdrs = ["one_of.h"],
)

cc_library(
    name = "parallel",
    srcs = ["parallel.cc"],
    hdrs = ["parallel.h"],
    deps = ["//third_party:absl"],
)

cc_test(
    name = "parallel_test",
    size = "small",
    srcs = ["parallel_test.cc"],
    deps = [
        ":parallel",
        "//third_party:gtest",
    ],
)

cc_library(
    name = "source",
    srcs = ["source.cc"],
    hdrs = ["source.h"],
)

cc_test(
    name = "source_test",
    size = "small",
    srcs = ["source_test.cc"],
    deps = [
        ":source",
        "//third_party:gtest",
    ],
)

cc_library(
    name = "dtype",
    srcs = ["dtype.cc"],
    hdrs = ["dtype.h"],
)

cc_library(
    name = "files",
    srcs = ["files.cc"],
    hdrs = ["files.h"],
    deps = [
        ":status_macros",
        "//third_party:absl",
    ],
)

cc_test(
    name = "files_test",
    size = "small",
    srcs = ["files_test.cc"],
    deps = [
        ":files",
        "//third_party:gtest",
    ],
)

cc_library(
    name = "status_macros",
    hdrs = ["status_macros.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "graph",
    srcs = [
        "graph.cc",
        "literal.cc",
    ],
    hdrs = [
        "graph.h",
        "literal.h",
    ],
    deps = [
        ":dtype",
        ":name",
        ":source",
        ":status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "diagnostic",
    srcs = ["diagnostic.cc"],
    hdrs = ["diagnostic.h"],
    deps = [":source"],
)

cc_test(
    name = "graph_test",
    size = "small",
    srcs = ["graph_test.cc"],
    deps = [
        ":graph",
        "//third_party:gtest",
    ],
)
