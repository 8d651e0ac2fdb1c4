load("//third_party:python.bzl", "python_test")

python_test(
    name = "obstacles_test",
    srcs = ["obstacles_test.py"],
    data = [
        "models.txt",
        "run_models.py",
    ],
    interpreter = "mindspore",
    paths = {"CONVERT": "//tools:convert"},
)
