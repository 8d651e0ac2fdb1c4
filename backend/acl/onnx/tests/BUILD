load("//third_party:python.bzl", "python_test")

python_test(
    name = "acl_prepare_test",
    srcs = [
        "command_test.py",
        "lowering_test.py",
    ],
    data = [
        "compositions.py",
        "control.py",
        "families.py",
        "harness.py",
        "mint_calls.py",
    ],
    imports = [package_name()],
    interpreter = "mindspore",
    paths = {"ACL_PREPARE": "//tools:acl_prepare"},
)
