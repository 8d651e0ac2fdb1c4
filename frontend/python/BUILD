load("//third_party:python.bzl", "python_test")

package(default_visibility = [
    "//benchmarks:__subpackages__",
    "//frontend:__subpackages__",
    "//fuzz:__pkg__",
    "//tools:__subpackages__",
])

cc_library(
    name = "characters",
    srcs = [
        "characters.cc",
        "identifier_ranges.inc",
    ],
    hdrs = ["characters.h"],
    visibility = ["//frontend/interpret:__pkg__"],
)

cc_library(
    name = "ast",
    srcs = ["ast.cc"],
    hdrs = ["ast.h"],
    deps = [
        ":characters",
        "//core:name",
    ],
)

cc_library(
    name = "dump",
    srcs = ["dump.cc"],
    hdrs = ["dump.h"],
    deps = [
        ":ast",
        "//third_party:absl",
    ],
)

cc_library(
    name = "lexer",
    srcs = [
        "lexer.cc",
        "lexer_literals.cc",
    ],
    hdrs = [
        "lexer.h",
        "token.h",
    ],
    visibility = ["//visibility:private"],
    deps = [
        ":ast",
        ":characters",
        "//core:source",
        "//third_party:absl",
    ],
)

cc_library(
    name = "parser",
    srcs = [
        "grammar.cc",
        "grammar.h",
        "grammar_atoms.cc",
        "grammar_blocks.cc",
        "grammar_expressions.cc",
        "grammar_patterns.cc",
        "grammar_statements.cc",
        "parser.cc",
    ],
    hdrs = ["parser.h"],
    deps = [
        ":ast",
        ":lexer",
        "//core:name",
        "//core:source",
        "//third_party:absl",
    ],
)

cc_library(
    name = "scopes",
    srcs = ["scopes.cc"],
    hdrs = ["scopes.h"],
    deps = [
        ":ast",
        "//core:name",
        "//third_party:absl",
    ],
)

cc_library(
    name = "project",
    srcs = [
        "export_list.cc",
        "export_list.h",
        "file_graph.cc",
        "file_graph.h",
        "installed_modules.cc",
        "installed_modules.h",
        "links.cc",
        "links.h",
        "module_tree.cc",
        "project.cc",
        "stars.cc",
        "stars.h",
    ],
    hdrs = [
        "module_tree.h",
        "project.h",
    ],
    deps = [
        ":ast",
        ":parser",
        ":scopes",
        "//core:name",
        "//core:source",
        "//third_party:absl",
    ],
)

cc_binary(
    name = "dump_trees",
    testonly = True,
    srcs = ["dump_trees.cc"],
    deps = [
        ":dump",
        ":project",
        "//core:source",
    ],
)

cc_test(
    name = "parser_test",
    size = "small",
    srcs = ["parser_test.cc"],
    deps = [
        ":dump",
        ":parser",
        "//third_party:gtest",
    ],
)

cc_test(
    name = "scopes_test",
    size = "small",
    srcs = ["scopes_test.cc"],
    deps = [
        ":parser",
        ":scopes",
        "//third_party:gtest",
    ],
)

cc_test(
    name = "project_test",
    size = "small",
    srcs = ["project_test.cc"],
    deps = [
        ":project",
        "//third_party:absl",
        "//third_party:gtest",
    ],
)

python_test(
    name = "cpython_test",
    size = "small",
    srcs = ["cpython_check.py"],
    args = [
        "--every=5",
        "--mutations=30000",
    ],
    data = [
        "cpython_dump.py",
        "testdata/syntax_samples.txt",
    ],
    interpreter = "cpython",
    main = "cpython_check.py",
    paths = {"DUMP_TREES": ":dump_trees"},
)

cc_library(
    name = "torch_libraries",
    srcs = ["torch_libraries.cc"],
    hdrs = ["torch_libraries.h"],
    deps = [
        ":ast",
        "//third_party:absl",
    ],
)

cc_library(
    name = "cells",
    srcs = ["cells.cc"],
    hdrs = ["cells.h"],
    deps = [":ast"],
)

cc_library(
    name = "encoding",
    srcs = ["encoding.cc"],
    hdrs = ["encoding.h"],
    deps = [
        "//core:source",
        "//core:status_macros",
        "//third_party:absl",
        "//third_party:utf8",
    ],
)

cc_test(
    name = "encoding_test",
    size = "small",
    srcs = ["encoding_test.cc"],
    deps = [
        ":encoding",
        "//third_party:gtest",
    ],
)
