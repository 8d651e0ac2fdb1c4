load("//third_party:python.bzl", "python_test")

filegroup(
    name = "harness",
    srcs = glob([
        "cases/*.cases",
        "harness/*.py",
    ]) + ["//frontend/rules:ms_compat"],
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
    name = "package_test",
    srcs = glob(["*_test.py"]),
    data = [
        "conftest.py",
        ":harness",
    ],
    imports = [
        "frontend/rules",
        "frontend/rules/tests",
    ],
    interpreter = "mindspore",
    other_interpreters = ["pytorch"],
)
