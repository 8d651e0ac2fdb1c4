"""A kernel can crash or hang, so work runs in a child process that is replaced when it dies."""

import dataclasses
import faulthandler
import multiprocessing
import signal
import warnings
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection
from typing import Any, TypeVar

_WAITING_FACTOR = 5  # a deadlock uses no CPU time
Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclasses.dataclass
class Death:
    status: int | None

    def __str__(self) -> str:
        return f"the process died with status {self.status}"


def _work(function: Callable[[Any], Any], items: Sequence[Any], seconds: int, pipe: Connection) -> None:
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    faulthandler.register(signal.SIGALRM, chain=True)
    for item in items:
        signal.setitimer(signal.ITIMER_PROF, seconds)
        signal.alarm(seconds * _WAITING_FACTOR)
        pipe.send(function(item))


def results(function: Callable[[Item], Result], items: Sequence[Item], seconds: int = 30) -> Iterator[Result | Death]:
    """One for each item, in order. `seconds` limits the CPU time of each, so that a busy machine changes nothing."""
    fork = multiprocessing.get_context("fork")
    done = 0
    while done < len(items):
        reader, writer = fork.Pipe(duplex=False)
        child = fork.Process(target=_work, args=(function, items[done:], seconds, writer))
        child.start()
        writer.close()
        for _ in items[done:]:
            done += 1
            try:
                yield reader.recv()
            except EOFError:
                child.join()
                yield Death(child.exitcode)
                break
        child.join()
