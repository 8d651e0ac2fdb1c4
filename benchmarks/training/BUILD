load("//third_party:python.bzl", "python_test")

python_test(
    name = "compare_training_test",
    srcs = ["compare_training_test.py"],
    data = glob(["*.py"]) + ["//examples:classifier/model.py"],
    interpreter = "mindspore",
    other_interpreters = ["pytorch"],
    paths = {
        "CONVERT": "//tools:convert",
        "EXAMPLE": "//examples:classifier/train.py",
    },
)
