package(default_visibility = ["//frontend:__subpackages__"])

filegroup(
    name = "ms_compat",
    srcs = glob(["ms_compat/**/*.py"]),
)

genrule(
    name = "embed",
    srcs = [":ms_compat"] + glob(["*.tsv"]),
    outs = ["embedded.cc"],
    cmd = "$(execpath embed.sh) $(SRCS) >$@",
    tools = ["embed.sh"],
)

cc_library(
    name = "embedded",
    srcs = ["embedded.cc"],
    hdrs = ["embedded.h"],
)
