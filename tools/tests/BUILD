load("//third_party:python.bzl", "python_test")

python_test(
    name = "shape_check_test",
    srcs = ["shape_check_test.py"],
    data = [
        "conftest.py",
        "//:docs/shape_check.md",
    ],
    interpreter = "cpython",
    paths = {"SHAPE_CHECK": "//tools:shape_check"},
)

python_test(
    name = "graph_dump_test",
    srcs = ["graph_dump_test.py"],
    data = ["conftest.py"],
    interpreter = "cpython",
    paths = {"GRAPH_DUMP": "//tools:graph_dump"},
)

python_test(
    name = "mindir_input_test",
    srcs = ["mindir_input_test.py"],
    interpreter = "mindspore",
    paths = {
        "GRAPH_DUMP": "//tools:graph_dump",
        "SHAPE_CHECK": "//tools:shape_check",
    },
)

python_test(
    name = "odd_input_test",
    srcs = [
        "limits_test.py",
        "source_forms_test.py",
    ],
    interpreter = "cpython",
    paths = {
        "ACL_PREPARE": "//tools:acl_prepare",
        "CONVERT": "//tools:convert",
        "GRAPH_DUMP": "//tools:graph_dump",
        "SHAPE_CHECK": "//tools:shape_check",
    },
)
