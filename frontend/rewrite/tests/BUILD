load("//third_party:python.bzl", "python_test")

python_test(
    name = "programs_test",
    srcs = ["programs_test.py"],
    data = ["run_programs.py"] + glob(["*.programs"]),
    interpreter = "mindspore",
    other_interpreters = ["pytorch"],
    paths = {"CONVERT": "//tools:convert"},
)
