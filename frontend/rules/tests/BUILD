load("//third_party:python.bzl", "python_test")

filegroup(
    name = "harness",
    srcs = glob([
        "cases/*.cases",
        "harness/**/*.py",
    ]) + ["//frontend/rules:ms_compat"],
    visibility = ["//frontend/interpret/torch:__pkg__"],
)

python_test(
    name = "rules_test",
    srcs = ["run_cases.py"],
    data = [":harness"],
    imports = ["frontend/rules/tests"],
    interpreter = "mindspore",
    main = "run_cases.py",
    other_interpreters = ["pytorch"],
)

python_test(
    name = "converted_test",
    srcs = ["run_cases.py"],
    args = ["--convert=$(rootpath //tools:convert)"],
    data = [
        ":harness",
        "//tools:convert",
    ],
    imports = ["frontend/rules/tests"],
    interpreter = "mindspore",
    main = "run_cases.py",
    other_interpreters = ["pytorch"],
)

python_test(
    name = "export_test",
    srcs = ["run_cases.py"],
    args = [
        "--convert=$(rootpath //tools:convert)",
        "--export",
        "--sample=8",
    ],
    data = [
        ":harness",
        "//tools:convert",
    ],
    imports = ["frontend/rules/tests"],
    interpreter = "mindspore",
    main = "run_cases.py",
    other_interpreters = ["pytorch"],
)

python_test(
    name = "generated_test",
    srcs = ["generate_calls.py"],
    args = [
        "--calls=1",
        "--convert=$(rootpath //tools:convert)",
        "--every=8",
    ],
    data = [
        ":harness",
        "//tools:convert",
    ],
    imports = ["frontend/rules/tests"],
    interpreter = "mindspore",
    main = "generate_calls.py",
    other_interpreters = ["pytorch"],
)

_EXTRA_DATA = {
    "distributed_test.py": ["testdata/two_processes.py"],
    "registry_test.py": glob(["*_test.py"]),
    "tables_test.py": [
        "//frontend/rules:attributes.tsv",
        "//frontend/rules:method_signatures.tsv",
        "//frontend/rules:signatures.tsv",
    ],
}

# One process for each file: some start MindSpore's gradient tape, which stays on.
[
    python_test(
        name = src.removesuffix(".py"),
        srcs = [src],
        data = [
            "conftest.py",
            ":harness",
        ] + _EXTRA_DATA.get(src, []),
        imports = [
            "frontend/rules",
            "frontend/rules/tests",
        ],
        interpreter = "mindspore",
        other_interpreters = ["pytorch"],
        paths = {"CONVERT": "//tools:convert"} if src == "distributed_test.py" else {},
    )
    for src in glob(["*_test.py"])
]
