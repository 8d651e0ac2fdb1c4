package(default_visibility = [
    "//benchmarks:__subpackages__",
    "//frontend:__subpackages__",
    "//tools:__subpackages__",
])

# What native functions are written against. Its definitions are in :internals.
cc_library(
    name = "machine",
    hdrs = [
        "framework.h",
        "machine.h",
        "object.h",
        "ref.h",
    ],
    deps = [
        "//analysis:conditions",
        "//analysis:value",
        "//core:name",
        "//frontend/python:ast",
        "//third_party:absl",
    ],
)

# Python's parts call each other in every direction, so they are one library.
cc_library(
    name = "internals",
    srcs = [
        "arithmetic.cc",
        "attributes.cc",
        "calls.cc",
        "classes.cc",
        "comparisons.cc",
        "control_flow.cc",
        "core_types.cc",
        "definitions.cc",
        "dicts.cc",
        "errors.cc",
        "expressions.cc",
        "format_strings.cc",
        "formatting.cc",
        "generators.cc",
        "heap.cc",
        "importer.cc",
        "joins.cc",
        "journal.cc",
        "layers.cc",
        "patterns.cc",
        "recorder.cc",
        "sequences.cc",
        "special_methods.cc",
        "statements.cc",
        "structure.cc",
        "variables.cc",
    ],
    hdrs = [
        "code.h",
        "evaluator.h",
        "importer.h",
        "layers.h",
        "recorder.h",
        "state.h",
    ],
    visibility = [":__subpackages__"],
    deps = [
        ":machine",
        "//analysis:context",
        "//analysis:result",
        "//analysis/shapes",
        "//core:files",
        "//core:status_macros",
        "//frontend/python:characters",
        "//frontend/python:encoding",
        "//frontend/python:project",
        "//frontend/rules:catalog",
        "//third_party:absl",
    ],
    alwayslink = True,
)

cc_library(
    name = "interpret",
    srcs = ["interpret.cc"],
    hdrs = ["interpret.h"],
    deps = [
        ":internals",
        "//analysis:notation",
        "//analysis:result",
        "//core:status_macros",
        "//frontend/interpret/library",
        "//frontend/interpret/torch",
        "//third_party:absl",
    ],
)
