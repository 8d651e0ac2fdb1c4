"""Gets PyTorch's records, runs the cases on MindSpore, and yields the failures."""

import hashlib
import pickle
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from . import isolation
from .cases import Case
from .observation import Observation, Program, error_text
from .replay import replay

_HERE = Path(__file__).absolute().parent
Job = tuple[Case, Path]
Judge = Callable[[Case, Observation, Observation], str]


def recorded(cases: list[Case], torch_python: Path, cache: Path) -> list[Job]:
    """Each case with the file of its record. PyTorch starts only if some record is missing."""
    recorder = "".join((_HERE / name).read_text() for name in ("inputs.py", "observation.py", "record.py"))
    cache.mkdir(parents=True, exist_ok=True)
    jobs = [(case, cache.absolute() / hashlib.sha1((recorder + case.text).encode()).hexdigest()) for case in cases]
    if missing := [(case.reference(), path) for case, path in jobs if not path.exists()]:
        command = [str(torch_python.absolute()), "-B", "-m", "harness.record"]
        subprocess.run(command, input=pickle.dumps(missing), cwd=_HERE.parent, check=True)
    return jobs


def failures(jobs: list[Job], program_of: Callable[[Case], Program], judge: Judge) -> Iterator[tuple[Case, str]]:
    def run(job: Job) -> str:
        case, record = job
        expected: Observation = pickle.loads(record.read_bytes())
        try:
            return judge(case, expected, replay(case, program_of(case), expected))
        except ValueError as error:
            return error_text(error)

    for (case, _), found in zip(jobs, isolation.results(run, jobs), strict=True):
        if found:
            yield case, str(found)
