"""Helper processes, for long work that holds the GIL too much for threads to fill the cores.

multiprocessing would fork, or run the caller's script again, and its workers outlive a killed
parent. A helper is a fresh interpreter that ends when its pipe closes.
"""

import os
import pickle
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from subprocess import DEVNULL, PIPE, Popen
from typing import IO, Any, Generic, Self, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_BROKEN = (OSError, EOFError, pickle.UnpicklingError)


class Helpers(Generic[Item, Result]):
    """Calls ``work`` in an idle helper or, while none is, in the calling thread.

    Each helper is warmed up on ``sample``. One that cannot start, or fails, is done without: its
    item is then worked on here, so that any error is raised as if there were no helpers.
    """

    def __init__(self, work: Callable[[Item], Result], sample: Item, count: int) -> None:
        self._work, self._sample, self._count = work, sample, count
        self._idle: list[Popen[bytes]] = []
        self._ending = ExitStack()

    def __enter__(self) -> Self:
        if getattr(sys, "frozen", False):  # Its executable is no interpreter.
            return self
        starting = ThreadPoolExecutor()
        with suppress(OSError, pickle.PicklingError, AttributeError, TypeError):
            greeting = pickle.dumps(self._work) + pickle.dumps(self._sample)
            for _ in range(self._count):
                helper = _start()
                self._ending.callback(_end, helper)
                starting.submit(self._ask, helper, greeting)
        starting.shutdown(wait=False)
        return self

    def __exit__(self, *error: object) -> None:
        self._ending.close()

    def __call__(self, item: Item) -> Result:
        with suppress(IndexError, *_BROKEN):
            return self._ask(self._idle.pop(), pickle.dumps(item))
        return self._work(item)

    def _ask(self, helper: "Popen[bytes]", request: bytes) -> Result:
        assert helper.stdin and helper.stdout
        _send(request, helper.stdin)
        result: Result = pickle.load(helper.stdout)
        self._idle.append(helper)
        return result


def _start() -> "Popen[bytes]":
    path = os.pathsep.join(map(str, sys.path))
    environment = os.environ | {"PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-P", "-m", __name__]
    return Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=environment)


def _end(helper: "Popen[bytes]") -> None:
    with suppress(OSError), helper:
        helper.kill()


def _send(message: bytes, pipe: IO[bytes]) -> None:
    pipe.write(message)
    pipe.flush()


def _help() -> None:
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    work: Callable[[Any], Any] = pickle.load(requests)
    while True:
        _send(pickle.dumps(work(pickle.load(requests))), replies)


if __name__ == "__main__":
    _help()
