load("//third_party:python.bzl", "python_test")

cc_test(
    name = "interpret_test",
    size = "small",
    srcs = [
        "interpret_test.cc",
        "language_test.cc",
    ],
    data = glob(["*/**/*.py"]),
    deps = [
        "//frontend/interpret",
        "//frontend/interpret:internals",
        "//frontend/interpret/library",
        "//frontend/interpret/torch",
        "//third_party:absl",
        "//third_party:gtest",
    ],
)

python_test(
    name = "cpython_test",
    size = "small",
    srcs = ["cpython_test.py"],
    data = glob(["language/*.py"]),
    interpreter = "cpython",
    main = "cpython_test.py",
)
