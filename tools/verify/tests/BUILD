load("//third_party:python.bzl", "python_test")

python_test(
    name = "commands_test",
    srcs = ["commands_test.py"],
    data = glob(["testdata/**/*.py"]),
    interpreter = "cpython",
    other_interpreters = [
        "mindspore",
        "pytorch",
    ],
    paths = {
        "COMPARE": "//tools:compare",
        "CONVERT": "//tools:convert",
        "CONVERT_WEIGHTS": "//tools:convert_weights",
    },
)

cc_test(
    name = "verdict_test",
    size = "small",
    srcs = ["verdict_test.cc"],
    deps = [
        "//third_party:absl",
        "//third_party:gtest",
        "//tools/verify:report",
        "//tools/verify:trace",
        "//tools/verify:verdict",
    ],
)
