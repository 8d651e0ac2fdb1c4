"""The convert command, as a user meets it."""

import json
import os
import resource
from pathlib import Path

import pytest

from frontend.convert.tests.support import MODEL, NEEDS_COMPAT, UNCONVERTIBLE, contents, convert, python, write


def test_the_example_runs_on_mindspore():
    convert("--in_file", os.environ["EXAMPLE"])
    assert python("output/model.py") == "(4, 10)\n"


def test_mirrors_a_tree():
    write({"in/my 模型/net.py": MODEL, "in/plain.py": "x = 1", "in/run.sh": b"\xff\0"})
    write({"in/.git/HEAD": "", "in/__pycache__/plain.pyc": ""})
    Path("in/empty").mkdir()
    Path("in/run.sh").chmod(0o750)
    before = contents("in")
    assert "Converted 1 of 2 Python files" in convert("--in_file=in/")
    output = contents("output")
    assert {name for name in output if "ms_compat" not in name} == {
        "my 模型/net.py",
        "my 模型/report_of_net.txt",
        "plain.py",
        "run.sh",
    }
    assert b"def construct" in output["my 模型/net.py"]
    assert b"[Convert] 'forward' is converted to 'construct'." in output["my 模型/report_of_net.txt"]
    assert (output["plain.py"], output["run.sh"]) == (b"x = 1", b"\xff\0")
    assert Path("output/run.sh").stat().st_mode & 0o777 == 0o750
    assert Path("output/empty").is_dir()
    assert contents("in") == before


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "--in_file is required"),
        ("in", "unexpected argument 'in'"),
        ("--in_file", "--in_file needs a value"),
        ("--in_file=in --flagfile=x", "unknown flag --flagfile"),
        ("--in_file=in --threads=many", "'many' is not a valid value for --threads"),
        ("--in_file=in --threads=-1", "must not be negative"),
        ("--in_file=in --format=xml", "text or json"),
        ("--in_file=missing", "cannot read missing: No such file"),
        ("--in_file=in/notes.txt", "neither a .py file nor a folder"),
        ("--in_file=in --output=in/../in/", "is the input"),
        ("--in_file=in --output=alias", "is the input"),
        ("--in_file=in/net.py --output=in", "holds the input"),
        ("--in_file=in --report=in", "is the input"),
        ("--in_file=in --output=in/notes.txt", "Not a directory"),
    ],
)
def test_refuses_to_run(flags, message):
    write({"in/net.py": MODEL, "in/notes.txt": ""})
    Path("alias").symlink_to("in")
    before = contents(".")
    assert message in convert(*flags.split(), status=2)
    assert contents(".") == before


def test_help_and_version():
    text = convert("--help")
    assert "--in_file" in text and "Example:" in text and "flagfile" not in text
    write({"ops.py": NEEDS_COMPAT})
    convert("--in_file=ops.py")
    assert f'__version__ = "{convert("--version").split()[-1]}"' in Path("output/ms_compat/__init__.py").read_text()


def test_paths_are_relative_to_where_bazel_run_was_typed(tmp_path):
    write({"here/net.py": MODEL})
    convert("--in_file=net.py", env={"BUILD_WORKING_DIRECTORY": str(tmp_path / "here")})
    assert Path("here/output/net.py").exists()


def test_output_inside_the_input_is_not_read():
    write({"net.py": MODEL})
    convert("--in_file=.", "--report=reports")
    first = contents(".")
    assert "reports/report_of_net.txt" in first and "output/report_of_net.txt" not in first
    convert("--in_file=.", "--report=reports")
    assert contents(".") == first


def test_report_folder_may_hold_the_input():
    write({"in/net.py": MODEL})
    convert("--in_file=in", "--report=.")
    assert Path("report_of_net.txt").exists()


def test_second_run_keeps_edits_and_removes_what_is_gone():
    write({f"in/{name}.py": MODEL for name in ("edited", "updated", "gone")})
    convert("--in_file=in")
    write({"output/edited.py": "mine", "in/updated.py": MODEL + "# new\n"})
    Path("in/gone.py").unlink()
    assert "output/edited.py" in convert("--in_file=in", status=1)
    output = contents("output")
    assert output["edited.py"] == b"mine"
    assert output["updated.py"].endswith(b"# new\n")
    assert not [name for name in output if "gone" in name]


def test_single_files_gather_in_one_output():
    write({"a.py": MODEL, "b.py": MODEL})
    convert("--in_file=a.py")
    convert("--in_file=b.py")
    assert {"a.py", "report_of_a.txt", "b.py"} <= set(contents("output"))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"x = 1\ndef f(:\n", "line 2:"),
        (lambda: MODEL.encode("gbk"), "the text is not UTF-8"),
        (lambda: b"\n" * (2**24 + 1), "the limit is 16777216"),
    ],
    ids=["syntax", "encoding", "size"],
)
def test_a_bad_file_is_copied_and_the_rest_goes_on(make, cause):
    write({"in/bad.py": make(), "in/net.py": MODEL})
    assert cause in convert("--in_file=in", status=1)
    output = contents("output")
    assert output["bad.py"] == make()
    _, why, end = output["report_of_bad.txt"].decode().splitlines()
    assert why.startswith("[ScriptNotSupport] ") and cause in why and end == "[Convert failed]"
    assert b"construct" in output["net.py"]


def test_links_keep_their_meaning(tmp_path):
    write({"in/sub/notes.txt": "", "data/big.py": MODEL})
    links = {
        "sub/up": "..",
        "loop": "loop",
        "dangling": "nowhere",
        "absolute": tmp_path / "in/sub",
        "data": "../data",
        "net.py": "../data/big.py",
        "results": "../deep/out",
    }
    for name, target in links.items():
        Path("in", name).symlink_to(target)
    os.mkfifo("in/pipe.py")
    for _ in range(2):
        text = convert("--in_file=in", "--output=deep/out")
    assert "data links to a folder outside" in text and "pipe.py is a pipe" in text and "results links into" in text
    out = tmp_path / "deep/out"
    assert [os.readlink(out / name) for name in ("sub/up", "loop", "dangling", "absolute")] == [
        "..",
        "loop",
        "nowhere",
        "sub",
    ]
    assert (out / "data").resolve() == (tmp_path / "data").resolve()
    assert "construct" in (out / "net.py").read_text()
    assert contents("data") == {"big.py": MODEL.encode()}


def test_a_failed_write_leaves_nothing_half_written():
    write({"in/weights.bin": b"old"})
    convert("--in_file=in")
    write({"in/weights.bin": bytes(100_000)})
    message = convert(
        "--in_file=in", status=2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
    )
    assert "output/weights.bin: File too large" in message
    assert contents("output") == {"weights.bin": b"old"}
    convert("--in_file=in")
    assert contents("output") == contents("in")


def test_unreadable_input_and_read_only_folders():
    # Permissions do not bind root until it gives up its privileges.
    prefix = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    write({"in/secret.py": MODEL, "in/locked/x.txt": "", "in/frozen/net.py": MODEL})
    for name, mode in {"secret.py": 0, "locked": 0, "frozen": 0o555}.items():
        Path("in", name).chmod(mode)
    text = convert("--in_file=in", status=1, prefix=prefix)
    assert "secret.py cannot be read: Permission denied" in text and "locked cannot be read" in text
    assert "construct" in Path("output/frozen/net.py").read_text()
    assert "Permission denied" in convert("--in_file=in", "--output=in/frozen/out", status=2, prefix=prefix)


def test_scripts_in_sub_folders_find_ms_compat():
    script = 'import ms_compat\nif __name__ == "__main__":\n    print(ms_compat.einsum.__name__)\n'
    write({"in/ops.py": NEEDS_COMPAT, "in/a/b/__init__.py": "", "in/a/b/run.py": script})
    write({"in/loose/x.py": "", "in/lib/__init__.py": "", "in/data/x.txt": ""})
    convert("--in_file=in")
    shims = {name for name in contents("output") if name.endswith("ms_compat.py")}
    assert shims == {"a/ms_compat.py", "a/b/ms_compat.py", "loose/ms_compat.py"}
    assert python("output/a/b/run.py") == "einsum\n"


def test_converting_the_output_changes_nothing():
    write({"in/ops.py": NEEDS_COMPAT, "in/sub/net.py": MODEL, "in/fx.py": UNCONVERTIBLE, "in/bad.py": "("})
    convert("--in_file=in", "--threads=4", status=1)
    convert("--in_file=in", "--output=serial", "--threads=1", "--cache=false", status=1)
    convert("--in_file=output", "--output=again", status=1)
    assert contents("output") == contents("serial") == contents("again")
    write({"output/more.py": NEEDS_COMPAT})
    convert("--in_file=output", "--output=again", status=1)
    assert contents("again/ms_compat") == contents("output/ms_compat")


@pytest.mark.parametrize("name", ["ms_compat/__init__.py", "sub/ms_compat.py"])
def test_the_users_own_ms_compat_is_not_replaced(name):
    write({f"in/{name}": "mine = 1\n"})
    assert "reserved name" in convert("--in_file=in")
    write({"in/ops.py": NEEDS_COMPAT})
    assert "is not this version's ms_compat" in convert("--in_file=in", status=2)
    assert contents("output") == {name: b"mine = 1\n"}


def test_the_users_own_report_is_not_replaced():
    write({"in/net.py": MODEL, "in/report_of_net.txt": "accuracy"})
    assert "Use --report" in convert("--in_file=in", status=1)
    assert Path("output/report_of_net.txt").read_text() == "accuracy"


def test_summary_and_json_say_what_is_left():
    write({"in/fx.py": UNCONVERTIBLE, "in/ops.py": NEEDS_COMPAT, "in/plain.py": "", "in/z.py": "("})
    text = convert("--in_file=in", "--stats", status=1)
    assert "torch.fx.Tracer: 1 use at fx.py:5:11" in text and "Context cache:" in text
    result = json.loads(convert("--in_file=in", "--format=json", "--stats", status=1))
    assert [file["status"] for file in result["files"]] == ["converted", "converted", "unchanged", "failed"]
    assert [(todo["api"], todo["count"]) for todo in result["todo"]] == [("torch.fx.Tracer", 1)]
    assert (result["uses"]["ms_compat"], result["uses"]["unconverted"], result["clean"]) == (1, 1, False)
    assert "[UnConvert] 'torch.fx.Tracer'" in Path(result["files"][0]["report"]).read_text()
    assert "hits" in result["stats"]
