package(default_visibility = ["//tools:__subpackages__"])

genrule(
    name = "embed_probes",
    srcs = glob(["probes/*.py"]),
    outs = ["probes.cc"],
    cmd = """exec >$@
    echo '#include "tools/verify/probes.h"'
    echo 'std::vector<sporeport::verify::Script> sporeport::verify::ProbeScripts() { return {'
    for path in $(SRCS); do
      printf '{"%s", R"sporeport_file(' "$${path##*/}"
      cat "$$path"
      echo ')sporeport_file"},'
    done
    echo '}; }'""",
)

cc_library(
    name = "probes",
    srcs = ["probes.cc"],
    hdrs = ["probes.h"],
)

cc_library(
    name = "request",
    hdrs = ["request.h"],
)

cc_library(
    name = "workspace",
    srcs = ["workspace.cc"],
    hdrs = ["workspace.h"],
    deps = [
        ":probes",
        "//core:files",
        "//core:status_macros",
        "//frontend/convert:compat",
        "//third_party:absl",
    ],
)

cc_library(
    name = "job",
    srcs = ["job.cc"],
    hdrs = ["job.h"],
    deps = [
        ":request",
        "//core:files",
        "//core:status_macros",
        "//third_party:absl",
        "//third_party:json",
    ],
)

cc_library(
    name = "inputs",
    srcs = ["inputs.cc"],
    hdrs = ["inputs.h"],
    deps = [
        ":job",
        ":workspace",
        "//analysis:notation",
        "//analysis:value",
        "//core:dtype",
        "//core:status_macros",
        "//third_party:absl",
        "//third_party:json",
    ],
)

cc_library(
    name = "trace",
    srcs = ["trace.cc"],
    hdrs = ["trace.h"],
    deps = [
        "//core:files",
        "//third_party:absl",
        "//third_party:json",
    ],
)

cc_library(
    name = "gap",
    srcs = ["gap.cc"],
    hdrs = ["gap.h"],
    deps = [
        ":trace",
        "//core:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "verdict",
    srcs = ["verdict.cc"],
    hdrs = ["verdict.h"],
    deps = [
        ":gap",
        ":trace",
        "//core:status_macros",
        "//third_party:absl",
    ],
)

cc_library(
    name = "report",
    srcs = ["report.cc"],
    hdrs = ["report.h"],
    deps = [
        ":job",
        ":verdict",
        "//third_party:absl",
        "//third_party:json",
    ],
)

cc_library(
    name = "compare",
    srcs = ["compare.cc"],
    hdrs = ["compare.h"],
    deps = [
        ":inputs",
        ":job",
        ":request",
        ":trace",
        ":verdict",
        ":workspace",
        "//core:files",
        "//core:status_macros",
        "//third_party:absl",
        "//third_party:json",
    ],
)

cc_library(
    name = "ckpt",
    srcs = ["ckpt.cc"],
    hdrs = ["ckpt.h"],
    deps = [
        ":job",
        ":request",
        ":workspace",
        "//core:files",
        "//core:status_macros",
        "//third_party:absl",
        "//third_party:json",
    ],
)
