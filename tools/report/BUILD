package(default_visibility = ["//tools:__subpackages__"])

cc_library(
    name = "facts",
    srcs = ["facts.cc"],
    hdrs = ["facts.h"],
    deps = [
        "//analysis:result",
        "//analysis:value",
        "//core:diagnostic",
        "//third_party:absl",
    ],
)

cc_library(
    name = "report",
    srcs = [
        "json.cc",
        "tables.cc",
        "text.cc",
    ],
    hdrs = [
        "json_parts.h",
        "report.h",
        "tables.h",
    ],
    deps = [
        ":facts",
        "//third_party:absl",
        "//third_party:json",
    ],
)

cc_library(
    name = "graph",
    srcs = [
        "flat_graph.cc",
        "flat_graph.h",
        "graph_json.cc",
        "graph_text.cc",
    ],
    hdrs = ["graph.h"],
    deps = [
        ":facts",
        ":report",
        "//third_party:absl",
        "//third_party:json",
        "//tools/report/page",
    ],
)
