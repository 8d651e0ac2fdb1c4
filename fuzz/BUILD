cc_library(
    name = "fuzzer",
    testonly = True,
    hdrs = ["fuzzer.h"],
)

cc_library(
    name = "libfuzzer_entry",
    testonly = True,
    srcs = ["libfuzzer_entry.cc"],
    linkopts = ["-fsanitize=fuzzer"],
    deps = [":fuzzer"],
    alwayslink = True,
)

config_setting(
    name = "fuzzing",
    values = {"platform_suffix": "fuzz"},
)

cc_library(
    name = "replay",
    testonly = True,
    srcs = ["replay.cc"],
    deps = [
        ":fuzzer",
        "//core:files",
    ],
)

# As a test, each target runs its seeds, which include the inputs of past findings.
[
    cc_test(
        name = name + "_fuzzer",
        size = "small",
        srcs = [name + "_fuzzer.cc"],
        args = ["$(rootpath {})".format(seed) for seed in glob(["seeds/{}/*".format(name)])],
        data = glob(["seeds/{}/*".format(name)]),
        deps = deps + [
            ":fuzzer",
            "//third_party:absl",
        ] + select({
            ":fuzzing": [":libfuzzer_entry"],
            "//conditions:default": [":replay"],
        }),
    )
    for name, deps in {
        "flags": [
            "//analysis:notation",
            "//backend/acl/options",
        ],
        "formats": [
            "//frontend/convert:diff",
            "//frontend/python:encoding",
            "//frontend/convert:glob",
            "//frontend/convert:manifest",
            "//frontend/convert:notebook",
            "//frontend/convert:requirements",
        ],
        "mindir": [
            "//analysis/evaluate:check_file",
            "//core:files",
        ],
        "parser": [
            "//frontend/python:parser",
            "//frontend/python:scopes",
        ],
        "python": [
            "//frontend/python:project",
            "//frontend/rewrite",
        ],
    }.items()
]
