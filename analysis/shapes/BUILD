package(default_visibility = [
    "//analysis:__subpackages__",
    "//backend:__subpackages__",
    "//benchmarks:__subpackages__",
    "//frontend:__subpackages__",
    "//tools:__subpackages__",
])

FAMILIES = [
    "check",
    "elementwise",
    "images",
    "indexing",
    "joining",
    "layout",
    "losses",
    "normalization",
    "products",
    "reductions",
    "sequences",
    "windows",
]

cc_library(
    name = "shapes",
    srcs = [family + ".cc" for family in FAMILIES] + [
        "einsum.cc",
        "subscripts.cc",
    ],
    hdrs = [family + ".h" for family in FAMILIES],
    deps = [
        "//analysis:conditions",
        "//analysis:value",
        "//core:dtype",
        "//third_party:absl",
    ],
)
