load("//third_party:python.bzl", "python_test")

python_test(
    name = "convert_test",
    srcs = glob(["*_test.py"]),
    data = [
        "conftest.py",
        "support.py",
    ],
    interpreter = "mindspore",
    paths = {
        "CONVERT": "//tools:convert",
        "EXAMPLE": "//examples:classifier/model.py",
    },
)
