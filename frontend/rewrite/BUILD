cc_library(
    name = "code",
    srcs = ["code.cc"],
    hdrs = [
        "code.h",
        "operators.h",
    ],
    deps = [
        "//frontend/python:ast",
        "//third_party:absl",
    ],
)

cc_library(
    name = "conversion",
    hdrs = ["conversion.h"],
    visibility = [
        "//benchmarks:__pkg__",
        "//frontend:__subpackages__",
        "//tools:__pkg__",
    ],
    deps = [
        "//core:source",
        "//frontend/graph_mode:obstacle",
    ],
)

cc_library(
    name = "file_rewriter",
    srcs = [
        "calls.cc",
        "classes.cc",
        "compilable.cc",
        "expressions.cc",
        "file_rewriter.cc",
        "formats.cc",
        "idioms.cc",
        "imports.cc",
        "layers.cc",
        "patterns.cc",
        "references.cc",
        "writes.cc",
    ],
    hdrs = ["file_rewriter.h"],
    deps = [
        ":code",
        ":conversion",
        ":import_names",
        ":printer",
        ":purity",
        ":specializer",
        ":survey",
        ":syntax_facts",
        ":term",
        "//core:one_of",
        "//frontend/flow",
        "//frontend/flow:members",
        "//frontend/flow:syntax",
        "//frontend/graph_mode:language",
        "//frontend/python:cells",
        "//frontend/python:torch_libraries",
        "//frontend/rules:tables",
        "//third_party:absl",
    ],
)

cc_library(
    name = "import_names",
    srcs = ["import_names.cc"],
    hdrs = ["import_names.h"],
    deps = [
        "//frontend/python:project",
        "//frontend/rules:catalog",
        "//third_party:absl",
    ],
)

cc_library(
    name = "printer",
    srcs = ["printer.cc"],
    hdrs = ["printer.h"],
    deps = [
        ":import_names",
        ":term",
        "//frontend/rules:tables",
        "//third_party:absl",
    ],
)

cc_library(
    name = "purity",
    srcs = ["purity.cc"],
    hdrs = ["purity.h"],
    deps = [
        ":term",
        "//core:one_of",
        "//frontend/rules:catalog",
    ],
)

cc_library(
    name = "rewrite",
    srcs = ["rewrite.cc"],
    hdrs = ["rewrite.h"],
    visibility = [
        "//benchmarks:__pkg__",
        "//frontend:__subpackages__",
        "//fuzz:__pkg__",
        "//tools:__pkg__",
    ],
    deps = [
        ":code",
        ":conversion",
        ":file_rewriter",
        ":survey",
        ":syntax_facts",
        "//analysis:cache_stats",
        "//core:parallel",
        "//frontend/flow",
        "//frontend/graph_mode:checker",
        "//frontend/graph_mode:reach",
        "//frontend/python:parser",
        "//frontend/python:project",
        "//third_party:absl",
    ],
)

cc_library(
    name = "specializer",
    srcs = [
        "questions.cc",
        "specializer.cc",
        "specializer_expressions.cc",
    ],
    hdrs = [
        "questions.h",
        "specializer.h",
    ],
    # GCC takes the unused places of an InlinedVector for uninitialized reads.
    copts = [
        "-Wno-maybe-uninitialized",
        "-Wno-uninitialized",
    ],
    deps = [
        ":import_names",
        ":survey",
        ":syntax_facts",
        ":term",
        "//frontend/flow",
        "//frontend/python:parser",
        "//frontend/rules:tables",
    ],
)

cc_library(
    name = "survey",
    srcs = ["survey.cc"],
    hdrs = ["survey.h"],
    deps = [
        ":native_layers",
        ":syntax_facts",
        "//frontend/flow",
        "//frontend/flow:syntax",
        "//frontend/rules:tables",
        "//third_party:absl",
    ],
)

cc_library(
    name = "native_layers",
    srcs = ["native_layers.cc"],
    hdrs = ["native_layers.h"],
    deps = [
        "//frontend/flow",
        "//frontend/rules:tables",
        "//third_party:absl",
    ],
)

cc_library(
    name = "term",
    srcs = ["constants.cc"],
    hdrs = [
        "constants.h",
        "term.h",
    ],
    deps = [
        ":code",
        "//frontend/flow:kinds",
        "//third_party:absl",
    ],
)

cc_test(
    name = "rewrite_test",
    size = "small",
    srcs = ["rewrite_test.cc"],
    deps = [
        ":rewrite",
        "//third_party:gtest",
    ],
)

cc_library(
    name = "syntax_facts",
    srcs = ["syntax_facts.cc"],
    hdrs = ["syntax_facts.h"],
    deps = [
        "//core:one_of",
        "//frontend/flow",
        "//frontend/flow:syntax",
        "//frontend/rules:tables",
        "//third_party:absl",
    ],
)
