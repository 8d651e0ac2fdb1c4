"""A run that is stopped while it writes."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from frontend.convert.tests.support import MODEL, contents, convert, write


def project(version):
    return {f"in/net{i:03}.py": f"{MODEL}# version {version}\n" for i in range(100)}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_each_file_is_old_or_new_and_the_next_run_completes(stop):
    write(project(1))
    convert("--in_file=in")
    write({"output/mine.txt": "mine"})
    old = contents("output")
    write(project(2))
    convert("--in_file=in", "--output=new")
    new = contents("new") | {"mine.txt": b"mine"}
    outside = {name: data for name, data in contents(".").items() if not name.startswith("output/")}

    first = Path("output/net000.py")
    with subprocess.Popen([os.environ["CONVERT"], "--in_file=in"], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and first.read_bytes() == old[first.name]:
            pass
        process.send_signal(stop)
    stopped = contents("output")
    assert stopped.keys() == old.keys()
    assert all(data in (old[name], new[name]) for name, data in stopped.items())

    convert("--in_file=in")
    assert contents(".") == outside | {f"output/{name}": data for name, data in new.items()}
    assert not list(Path("output/.sporeport").glob("staging/*"))
