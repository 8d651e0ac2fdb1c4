cc_library(
    name = "api_page",
    srcs = ["api_page.cc"],
    hdrs = ["api_page.h"],
    visibility = ["//tools:__pkg__"],
    deps = [
        "//frontend/rules:catalog",
        "//third_party:absl",
    ],
)
