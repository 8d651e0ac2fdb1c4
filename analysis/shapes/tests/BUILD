load("//third_party:python.bzl", "python_test")

cc_binary(
    name = "apply_shapes",
    testonly = True,
    srcs = ["apply_shapes.cc"],
    # It only passes arguments on, and optimizing its many instantiations is slow.
    copts = ["-O0"],
    deps = [
        "//analysis:notation",
        "//analysis/shapes",
        "//third_party:absl",
    ],
)

python_test(
    name = "pytorch_test",
    size = "small",
    srcs = ["pytorch_check.py"],
    data = [
        "layer_calls.py",
        "random_calls.py",
        "tensor_calls.py",
    ],
    interpreter = "pytorch",
    main = "pytorch_check.py",
    paths = {"APPLY_SHAPES": ":apply_shapes"},
)

cc_test(
    name = "errors_test",
    size = "small",
    srcs = ["errors_test.cc"],
    deps = [
        "//analysis:notation",
        "//analysis/shapes",
        "//third_party:gtest",
    ],
)
