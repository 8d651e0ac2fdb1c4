workspace(name = "sporeport")

load("//third_party:repositories.bzl", "conda_toolchain", "python_environment")

# Bazel's built-in packages load these three, and would download them if they were not declared.
local_repository(
    name = "bazel_skylib",
    path = "third_party/native_rules",
)

local_repository(
    name = "rules_cc",
    path = "third_party/native_rules",
)

local_repository(
    name = "rules_python",
    path = "third_party/native_rules",
)

conda_toolchain(
    name = "toolchain",
    build = "release",
    pins = ["//third_party:envs/toolchain.conda"],
)

register_toolchains("@toolchain")

# For `--config=sanitize` and `--config=fuzz`.
[
    conda_toolchain(
        name = build,
        build = build,
        pins = [
            "//third_party:envs/lint.conda",
            "//third_party:envs/toolchain.conda",
        ],
    )
    for build in ("sanitize", "fuzz")
]

# Each of these is installed when a test first needs it.
python_environment(
    name = "cpython",
    pins = [
        "//third_party:envs/cpython.conda",
        "//third_party:envs/cpython.pip",
    ],
)

python_environment(
    name = "mindspore",
    pins = [
        "//third_party:envs/mindspore.conda",
        "//third_party:envs/mindspore.pip",
    ],
)

python_environment(
    name = "pytorch",
    pins = [
        "//third_party:envs/pytorch.conda",
        "//third_party:envs/pytorch.pip",
    ],
)

# Python and patchelf, to make the wheel.
python_environment(
    name = "packaging",
    pins = ["//third_party:envs/packaging.conda"],
)
