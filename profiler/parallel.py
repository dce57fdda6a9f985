"""Parallel work: threads, and a worker process for work that often holds the GIL.

The kernels, the libraries and most of the tokeniser release the GIL, so threads do most of it.
"""

import os
import pickle
import sys
import threading
import traceback
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import cache
from itertools import chain, count, islice
from subprocess import PIPE, Popen, TimeoutExpired
from tempfile import TemporaryFile
from typing import IO, Any, Generic, Self, TypeVar

from profiler.progress import muted_up_to, notices

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count(jobs: int | None) -> int:
    """The number of threads that a value of ``--jobs`` stands for.

    Parameters
    ----------
    jobs : int or None
        None, or a number below 1, means every core that affinity and any CPU quota allow.

    Returns
    -------
    int
        At least 1.

    Examples
    --------
    >>> from profiler import thread_count
    >>> thread_count(3)
    3
    """
    if jobs is not None and jobs > 0:
        return jobs
    from joblib import cpu_count

    return int(cpu_count())


def thread_pool(threads: int) -> ThreadPoolExecutor:
    """A pool whose threads mute the same notices as the thread that makes it."""
    return ThreadPoolExecutor(threads, initializer=muted_up_to.set, initargs=(muted_up_to.get(),))


def in_order(
    work: Callable[[Item], Result], items: Iterable[Item], jobs: int | None
) -> Iterator[Result]:
    """Like ``map`` on ``jobs`` threads, reading only one item ahead so that memory stays flat."""
    items, threads = iter(items), 1
    if jobs != 1:
        # A single item needs no threads, which spares a short run the import of joblib.
        first = list(islice(items, 2))
        threads = thread_count(jobs) if len(first) == 2 else 1
        items = chain(iter(first), items)
        del first
    if threads == 1:
        yield from map(work, items)
        return
    pool = thread_pool(threads)
    running: deque[Future[Result]] = deque()
    try:
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


class _SharedContext:
    """A context over process-wide state. The first thread in enters it, and the last out exits it.

    If each thread saved and restored the state itself, one could restore another's temporary value.
    """

    def __init__(self, make: Callable[[], AbstractContextManager[Any]]) -> None:
        self._make, self._entered = make, ExitStack()
        self._lock, self._inside = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._entered.enter_context(self._make())
            self._inside += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._entered.close()


def _thread_pools(user_api: str) -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api=user_api)


@contextmanager
def _one_thread_in(pools: Any) -> Iterator[None]:
    """Limit ``pools`` to one thread, in a way that another thread can undo."""
    # From 3.8, threadpoolctl ignores other threads until the one that set a limit ends a `with`.
    limit = pools.limit(limits=1)
    with pools.limit(limits=1):
        pass
    try:
        yield
    finally:
        with limit:  # Its end restores the original limits.
            pass


# Finding the loaded libraries takes longer than scoring a request, so scoring does it once.
_thread_pools_at_first_use = cache(_thread_pools)

#: Inside it, NumPy multiplies matrices on the calling thread alone. Its own threads gain nothing
#: on a batch, and spin on the cores that other batches need.
one_blas_thread = _SharedContext(lambda: _one_thread_in(_thread_pools_at_first_use("blas")))
_one_thread_in_every_blas = _SharedContext(lambda: _one_thread_in(_thread_pools("blas")))


@contextmanager
def _removing_leaked_filters() -> Iterator[None]:
    """Remove the warning filters of scikit-learn's input checks, and keep everyone else's."""
    from numpy.exceptions import ComplexWarning, VisibleDeprecationWarning

    theirs = [("error", None, one, None, 0) for one in (ComplexWarning, VisibleDeprecationWarning)]
    leakable = [one for one in theirs if one not in warnings.filters]
    try:
        yield
    finally:
        for one in leakable:
            with suppress(ValueError):
                warnings.filters.remove(one)  # type: ignore[attr-defined]


_no_leaked_filters = _SharedContext(_removing_leaked_filters)


@contextmanager
def training_context() -> Iterator[None]:
    """The context to train in. Any number of threads may be inside it.

    Native libraries keep to one thread each, so that results do not depend on the cores. No warning
    is filtered. But scikit-learn's input checks add a filter and take it away again, which can
    leave it behind when threads overlap, so such a filter is removed at the end.

    Transformers give plain arrays, whatever output the caller has configured in scikit-learn.
    """
    from sklearn import config_context

    with (
        config_context(transform_output="default"),  # Each thread has its own configuration.
        one_blas_thread,
        _one_thread_in_every_blas,
        _thread_pools("openmp").limit(limits=1),  # This limit is the calling thread's own.
        _no_leaked_filters,
    ):
        yield


class Worker(Generic[Item, Result]):
    """Calls ``work`` in a worker process if one of its ``threads`` is idle, and otherwise here.

    The worker takes items once it has warmed up on ``sample``. If it fails, its items are done
    here, so that an error in ``work`` is raised as usual. Any other failure is logged at the end.

    It is a fresh interpreter that ends when its pipe closes. The workers of multiprocessing and of
    loky outlive a killed parent, and multiprocessing also forks or reruns the caller's script.
    """

    def __init__(self, work: Callable[[Item], Result], sample: Item, threads: int) -> None:
        self._work, self._sample, self._threads = work, sample, threads
        self._idle, self._sending = threading.Semaphore(0), threading.Lock()
        self._numbers = count()
        self._awaited: dict[int, Future[Result]] = {}
        self._ending = ExitStack()
        #: Why the worker takes no more items, if it has failed.
        self.failure: str | None = None

    def __enter__(self) -> Self:
        if getattr(sys, "frozen", False):  # A frozen program's executable is no interpreter.
            return self
        try:
            setup = [pickle.dumps((self._work, self._sample, self._threads))]
            self._stderr = self._ending.enter_context(TemporaryFile())
            self._process = _start_interpreter(self._stderr)
        except (OSError, pickle.PicklingError, AttributeError, TypeError) as error:
            self.failure = f"it could not start: {error}"
            return self
        receiver = threading.Thread(target=self._receive, args=[setup], daemon=True)
        receiver.start()
        self._ending.callback(receiver.join)
        self._ending.callback(self._process.kill)
        return self

    def __exit__(self, error_type: type[BaseException] | None, *error: object) -> None:
        if self.failure and error_type is None:
            notices.warning(
                "The worker process failed (%s). Its work was done without it, more slowly.",
                self.failure,
            )
        self._ending.close()

    def __call__(self, item: Item) -> Result:
        if self._idle.acquire(blocking=False):
            with suppress(CancelledError):
                result = self._submit(item).result()
                self._idle.release()
                return result
        return self._work(item)

    def _submit(self, item: Item) -> "Future[Result]":
        number, future = next(self._numbers), Future[Result]()
        request = pickle.dumps((number, item))
        with self._sending, suppress(OSError):  # After a broken pipe, `_receive` cancels it.
            if self.failure:
                future.cancel()
            else:
                self._awaited[number] = future
                _send(request, self._process.stdin)
        return future

    def _receive(self, setup: list[bytes]) -> None:
        """Set the worker up, then hand each result to its caller until the worker ends."""
        replies = self._process.stdout
        assert replies
        with suppress(Exception):  # However the exchange breaks, the worker is given up.
            _send(setup.pop(), self._process.stdin)  # Popped, to free this copy of the work.
            pickle.load(replies)
            self._idle.release(self._threads)
            while True:
                number, result = pickle.load(replies)
                self._awaited.pop(number).set_result(result)
        with suppress(TimeoutExpired):  # Let it finish saying what went wrong.
            self._process.wait(1)
        self._process.kill()
        status = self._process.wait()
        self._stderr.seek(0)
        last_line = self._stderr.read().decode(errors="replace").strip().splitlines()[-1:]
        with self._sending:
            self.failure = ": ".join([f"exit status {status}", *last_line])
            for future in self._awaited.values():
                future.cancel()
            with suppress(OSError), self._process:  # This closes the pipes.
                pass


def _start_interpreter(stderr: IO[bytes]) -> "Popen[bytes]":
    path = os.pathsep.join(map(str, sys.path))
    environment = os.environ | {"PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-P", "-m", __name__]
    return Popen(command, stdin=PIPE, stdout=PIPE, stderr=stderr, env=environment)


def _send(message: bytes, pipe: IO[bytes] | None) -> None:
    assert pipe
    pipe.write(message)
    pipe.flush()


def _run_worker() -> None:
    """The worker process: answer requests until the parent closes the pipe or dies."""
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever the work prints must not mix with the replies.
    work, sample, threads = pickle.load(requests)
    pool, sending = ThreadPoolExecutor(threads), threading.Lock()

    def answer(number: int | None, item: Any) -> None:
        try:
            reply = pickle.dumps((number, work(item)))
            with sending:
                _send(reply, replies)
        except BaseException:
            traceback.print_exc()
            os._exit(1)

    pool.submit(answer, None, sample)
    with suppress(EOFError, KeyboardInterrupt, pickle.UnpicklingError):
        while True:
            pool.submit(answer, *pickle.load(requests))
    os._exit(0)  # A normal exit would wait for work that nobody wants any more.


if __name__ == "__main__":
    _run_worker()
