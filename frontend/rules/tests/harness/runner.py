"""Gets PyTorch's records, runs the cases on MindSpore, and yields the failures."""

import faulthandler
import hashlib
import multiprocessing
import pickle
import signal
import subprocess
import warnings
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from pathlib import Path

from .cases import Case
from .observation import Observation, Program, error_text
from .replay import replay

_HERE = Path(__file__).absolute().parent
_SECONDS_PER_CASE = 30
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


def _work(jobs: list[Job], program_of: Callable[[Case], Program], judge: Judge, pipe: Connection) -> None:
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    faulthandler.register(signal.SIGALRM, chain=True)
    for case, record in jobs:
        signal.alarm(_SECONDS_PER_CASE)
        expected: Observation = pickle.loads(record.read_bytes())
        try:
            pipe.send(judge(case, expected, replay(case, program_of(case), expected)))
        except ValueError as error:
            pipe.send(error_text(error))


def failures(jobs: list[Job], program_of: Callable[[Case], Program], judge: Judge) -> Iterator[tuple[Case, str]]:
    """A kernel can crash or hang, so the cases run in a child that is replaced when it dies."""
    fork = multiprocessing.get_context("fork")
    done = 0
    while done < len(jobs):
        reader, writer = fork.Pipe(duplex=False)
        child = fork.Process(target=_work, args=(jobs[done:], program_of, judge, writer))
        child.start()
        writer.close()
        for case, _ in jobs[done:]:
            done += 1
            try:
                found = reader.recv()
            except EOFError:
                child.join()
                yield case, f"the process died with status {child.exitcode}"
                break
            if found:
                yield case, found
        child.join()
