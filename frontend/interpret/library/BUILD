package(default_visibility = ["//frontend/interpret:__subpackages__"])

cc_library(
    name = "support",
    srcs = ["support.cc"],
    hdrs = ["support.h"],
    deps = ["//frontend/interpret:machine"],
)

cc_library(
    name = "array",
    srcs = ["array.cc"],
    hdrs = ["array.h"],
    deps = [
        ":support",
        "//analysis:value",
        "//analysis/shapes",
        "//core:dtype",
        "//frontend/interpret:machine",
    ],
)

cc_library(
    name = "library",
    srcs = [
        "abstract_classes.cc",
        "builtins.cc",
        "collections.cc",
        "contexts.cc",
        "copying.cc",
        "dataclasses.cc",
        "dicts.cc",
        "einops.cc",
        "enums.cc",
        "formatting.cc",
        "functools.cc",
        "inspection.cc",
        "iterators.cc",
        "library.cc",
        "math.cc",
        "numbers.cc",
        "numpy.cc",
        "numpy.h",
        "numpy_creation.cc",
        "numpy_indexing.cc",
        "numpy_layout.cc",
        "numpy_maths.cc",
        "numpy_reductions.cc",
        "operators.cc",
        "parts.h",
        "patterns.cc",
        "sequences.cc",
        "sets.cc",
        "strings.cc",
        "system.cc",
        "typing.cc",
    ],
    hdrs = ["library.h"],
    # GCC takes the unused inline storage of a moved absl::InlinedVector for uninitialized.
    copts = ["-Wno-maybe-uninitialized"],
    deps = [
        ":array",
        ":support",
        "//analysis/shapes",
        "//core:source",
        "//frontend/interpret:machine",
        "//third_party:absl",
        "//third_party:re2",
    ],
)
