genrule(
    name = "version_text",
    srcs = ["//frontend/rules:ms_compat/__init__.py"],
    outs = ["version.txt"],
    cmd = "grep '^__version__ = ' $< | cut -d'\"' -f2 >$@",
    visibility = ["//tools/packaging:__pkg__"],
)

genrule(
    name = "version_source",
    srcs = [":version_text"],
    outs = ["version.cc"],
    cmd = """sed 's/.*/namespace sporeport::tools { extern const char kVersion[] = "&"; }/' $< >$@""",
)

cc_library(
    name = "version",
    srcs = ["version.cc"],
    hdrs = ["version.h"],
)

cc_binary(
    name = "sporeport",
    srcs = ["sporeport.cc"],
    # It runs without the wheel's libraries, and the host's libstdc++ may be too old.
    linkopts = ["-l:libstdc++.a"],
    visibility = ["//tools/packaging:__pkg__"],
    deps = [":version"],
)

cc_library(
    name = "command",
    srcs = ["command.cc"],
    hdrs = ["command.h"],
    deps = [
        ":version",
        "//core:files",
        "//core:status_macros",
        "//third_party:absl",
        "//third_party:gflags",
    ],
)

cc_binary(
    name = "convert",
    srcs = ["convert.cc"],
    visibility = ["//visibility:public"],
    deps = [
        ":command",
        "//core:status_macros",
        "//frontend/convert",
        "//frontend/convert:json",
        "//frontend/convert:summary",
        "//third_party:absl",
        "//third_party:gflags",
    ],
)

cc_library(
    name = "port_flags",
    srcs = ["port_flags.cc"],
    hdrs = ["port_flags.h"],
    deps = [
        "//third_party:absl",
        "//third_party:gflags",
        "//tools/verify:request",
    ],
)

cc_binary(
    name = "compare",
    srcs = ["compare.cc"],
    visibility = ["//visibility:public"],
    deps = [
        ":command",
        ":port_flags",
        "//core:status_macros",
        "//third_party:absl",
        "//third_party:gflags",
        "//tools/verify:compare",
        "//tools/verify:report",
    ],
)

cc_binary(
    name = "convert_weights",
    srcs = ["convert_weights.cc"],
    visibility = ["//visibility:public"],
    deps = [
        ":command",
        ":port_flags",
        "//core:status_macros",
        "//third_party:absl",
        "//third_party:gflags",
        "//tools/verify:ckpt",
    ],
)

cc_binary(
    name = "api_table",
    srcs = ["api_table.cc"],
    deps = [
        ":command",
        "//frontend/rules/page:api_page",
        "//third_party:absl",
    ],
)

sh_test(
    name = "api_table_test",
    srcs = ["api_table_test.sh"],
    args = [
        "$(rootpath :api_table)",
        "$(rootpath //:docs/apis.md)",
    ],
    data = [
        ":api_table",
        "//:docs/apis.md",
    ],
)

cc_library(
    name = "model_flags",
    srcs = ["model_flags.cc"],
    hdrs = ["model_flags.h"],
    deps = [
        "//analysis/evaluate:check_file",
        "//core:status_macros",
        "//core/mindir",
        "//frontend/interpret",
        "//third_party:absl",
        "//third_party:gflags",
        "//tools/report",
    ],
)

cc_binary(
    name = "shape_check",
    srcs = ["shape_check.cc"],
    visibility = ["//visibility:public"],
    deps = [
        ":command",
        ":model_flags",
        "//core:status_macros",
        "//third_party:absl",
        "//third_party:gflags",
        "//tools/report",
    ],
)

cc_binary(
    name = "graph_dump",
    srcs = ["graph_dump.cc"],
    visibility = ["//visibility:public"],
    deps = [
        ":command",
        ":model_flags",
        "//core:status_macros",
        "//third_party:absl",
        "//third_party:gflags",
        "//tools/report:graph",
    ],
)

cc_binary(
    name = "acl_prepare",
    srcs = ["acl_prepare.cc"],
    visibility = ["//visibility:public"],
    deps = [
        ":command",
        "//backend/acl/prepare",
        "//core:status_macros",
        "//core/mindir",
        "//third_party:absl",
        "//third_party:gflags",
    ],
)
