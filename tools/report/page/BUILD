genrule(
    name = "embed",
    srcs = [
        "layout.js",
        "page.html",
        "style.css",
        "view.js",
    ],
    outs = ["page.cc"],
    cmd = "$(execpath embed.sh) $(execpath page.html) >$@",
    tools = ["embed.sh"],
)

cc_library(
    name = "page",
    srcs = ["page.cc"],
    hdrs = ["page.h"],
    visibility = ["//tools/report:__pkg__"],
)
