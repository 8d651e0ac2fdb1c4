load("//third_party:python.bzl", "python_test")

python_test(
    name = "library_test",
    srcs = ["library_test.py"],
    data = glob(["testdata/*"]),
    interpreter = "pytorch",
    paths = {"SHAPE_CHECK": "//tools:shape_check"},
)
