"""Installs the wheel with pip, and runs the installed command with nothing of the build's in its environment."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tools.packaging import build_backend

(WHEEL,) = Path(os.environ["WHEEL_FOLDER"]).iterdir()
ROOT = Path.cwd()
VERSION = WHEEL.name.split("-")[1]
TOOLS = ["acl_prepare", "compare", "convert", "convert_weights", "graph_dump", "shape_check"]
MODEL = ["--model=Classifier()", "--inputs=float32[N,3,32,32]"]
GLIBC = re.compile(r"lib(c|m|dl|rt|pthread)\.so\.\d")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site") / "my 工具"
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-index", "--target", folder, WHEEL], check=True)
    return folder


@pytest.fixture
def run(prefix, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copyfile(ROOT / "examples/classifier/model.py", "model.py")
    Path("sporeport").symlink_to(prefix / "bin/sporeport")  # As pipx does.

    def run(*arguments, status=0, **environment):
        done = subprocess.run(["./sporeport", *arguments], env=environment, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        assert status == 2 or done.stderr == ""
        return done.stderr if status == 2 else done.stdout

    return run


def test_help_lists_the_programs_of_the_wheel(run, prefix):
    assert sorted(path.name for path in (prefix / "libexec/sporeport").iterdir() if path.is_file()) == TOOLS
    assert sorted(re.findall(r"^  (\w+)  ", run("--help"), re.MULTILINE)) == TOOLS
    assert run(status=2) == run("--help")
    assert run("--version") == f"sporeport {VERSION}\n"


@pytest.mark.parametrize("tool", TOOLS)
def test_help_version_and_errors(run, tool):
    assert f"Example:\n  sporeport {tool} --in_file=" in run(tool, "--help")
    assert run(tool, "--version").split()[-1] == VERSION
    assert run(tool, "--flagfile=x", status=2) == f"{tool}: unknown flag --flagfile. See sporeport {tool} --help\n"


@pytest.mark.parametrize("word", ["conver", "", "../bin/sporeport", "--in_file=model.py"])
def test_other_words_are_refused(run, word):
    assert run(word, status=2).startswith(f"sporeport: '{word}' is not a tool. The tools are convert, ")


def test_a_command_that_was_copied_away_says_so(run, prefix):
    os.remove("sporeport")
    shutil.copy(prefix / "bin/sporeport", ".")
    assert "Install Sporeport again" in run("convert", status=2)


@pytest.mark.parametrize("tool", TOOLS)
def test_only_glibc_comes_from_outside(prefix, tmp_path, tool):
    (tmp_path / "libstdc++.so.6").write_text("another build")
    environment = {"LD_TRACE_LOADED_OBJECTS": "1", "LD_LIBRARY_PATH": str(tmp_path)}
    listing = subprocess.check_output([prefix / "libexec/sporeport" / tool], env=environment, text=True)
    loaded = dict(re.findall(r"(\S+) => (.*)", listing))
    assert "libstdc++.so.6" in loaded
    assert [name for name, path in loaded.items() if not path.startswith(str(prefix)) and not GLIBC.match(name)] == []


def test_the_tag_names_the_glibc_that_is_needed():
    with zipfile.ZipFile(WHEEL) as wheel:
        needed = {int(minor) for name in wheel.namelist() for minor in re.findall(rb"GLIBC_2\.(\d+)", wheel.read(name))}
    assert WHEEL.name.endswith(f"-py3-none-manylinux_2_{max(needed)}_x86_64.whl")


def test_convert(run):
    Path("gbk.py").write_bytes(
        "# coding: gbk\nimport torch\nx = torch.randint(3, (2,)).unique()  # 张量\n".encode("gbk")
    )
    run("convert", "--in_file=gbk.py")
    text = Path("output/gbk.py").read_text("gbk")
    assert "张量" in text and "torch" not in text
    assert f'__version__ = "{VERSION}"' in Path("output/ms_compat/__init__.py").read_text()


def test_graph_dump(run):
    assert "float32[N,10]" in run("graph_dump", "--in_file=model.py", *MODEL)


def test_the_hooks_run_shape_check(run):
    entries = re.findall(r"entry: sporeport (.*)", (ROOT / ".pre-commit-hooks.yaml").read_text())
    assert entries
    for entry in entries:
        assert "float32[N,10]" in run(*entry.split(), "--in_file=model.py", *MODEL)
        run(*entry.split(), "--in_file=model.py", MODEL[0], "--inputs=float32[N,4,32,32]", status=1)


def test_acl_prepare_on_an_encrypted_file(run):
    import mindspore as ms

    key = "0123456789abcdef"
    network, x = ms.nn.Dense(3, 2), ms.Tensor([[1.0, 2.0, 3.0]])
    ms.export(network, x, file_name="net", file_format="MINDIR", enc_key=key.encode(), enc_mode="AES-GCM")
    run("acl_prepare", "--in_file=net.mindir", "--output=deploy", "--soc_version=Ascend310P3", "--key_env=KEY", KEY=key)
    assert Path("deploy/net.mindir").exists()


def test_building_without_micromamba_says_so(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SystemExit, match="needs micromamba on PATH"):
        build_backend.build_wheel(str(tmp_path))
