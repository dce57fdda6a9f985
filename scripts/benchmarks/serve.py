"""``profiler serve`` on 127.0.0.1: one caller's latency, and many callers at once."""

import json
import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import psutil

from benchmarks.harness import Bench
from benchmarks.methods import workload_model
from benchmarks.splits import FURTHER_USERS, WORKLOAD_USERS, workload
from profiler import read_users

QUERIES, BATCH = 150, 100
CLIENTS, SECONDS = 32, 60


def run(bench: Bench) -> None:
    model = workload_model(bench)
    fresh = read_users(workload(bench, bench.scaled(FURTHER_USERS), first_user=WORKLOAD_USERS))
    users = [texts[:QUERIES] for texts in fresh.texts if len(texts) >= QUERIES]
    singles = [_body(texts=texts) for texts in users]
    batches = [_body(users=list(islice(cycle(users), BATCH)))]
    start = time.perf_counter()
    with _server(model) as (process, port):
        bench.report.note(f"The server listened after {time.perf_counter() - start:.1f} s.")

        def one_client(what: str, path: str, bodies: list[bytes], seconds: float) -> float:
            return _report(bench, what, 1, seconds, *_call(port, path, bodies, seconds))

        # The very first request counts: the server must be warm when it starts to listen.
        p99 = one_client(f"/predict, one {QUERIES}-query user", "/predict", singles, 15)
        one_client(f"/predict, {BATCH} such users", "/predict", batches, 3)
        one_client("/explain, one such user", "/explain", singles, 5)
        one_client("the floor: /health", "/health", [b""], 2)
        errors, memory = _load(bench, process, port, singles)
    bench.report.at_most(f"p99 for one {QUERIES}-query user, ms", p99, 10)
    bench.report.at_most(f"errors with {CLIENTS} clients", errors, 0)
    bench.report.at_most("memory at the end of the load / a sixth in", memory[-1] / memory[0], 1.05)
    bench.report.note(f"Under load, the server held {memory[0]:.0f} MB, then {memory[-1]:.0f} MB.")
    bench.report.note("The clients share the server's cores.")


def _load(
    bench: Bench, process: psutil.Process, port: int, bodies: list[bytes]
) -> tuple[int, list[float]]:
    """The failed requests, and the server's megabytes after each sixth of the time."""
    seconds, memory = max(bench.scaled(SECONDS), 6), []
    with ThreadPoolExecutor(CLIENTS) as pool:
        turns = [bodies[n:] + bodies[:n] for n in range(CLIENTS)]
        calls = [pool.submit(_call, port, "/predict", turn, seconds) for turn in turns]
        for _ in range(6):
            time.sleep(seconds / 6)
            memory.append(process.memory_info().rss / 1e6)
    waits = [wait for call in calls for wait in call.result()[0]]
    errors = sum(call.result()[1] for call in calls)
    _report(bench, f"/predict, one such user, for {seconds} s", CLIENTS, seconds, waits, errors)
    return errors, memory


def _call(port: int, path: str, bodies: list[bytes], seconds: float) -> tuple[list[float], int]:
    """Send one request after another until the time is up: their milliseconds, and the errors."""
    waits, errors, turns = [], 0, cycle(bodies)
    end = time.perf_counter() + seconds
    with closing(HTTPConnection("127.0.0.1", port, timeout=10)) as connection:
        while (start := time.perf_counter()) < end:
            try:
                body, headers = next(turns), {"Content-Type": "application/json"}
                connection.request("POST" if body else "GET", path, body, headers)
                answer = connection.getresponse()
                errors += not answer.read() or answer.status != 200
            except (OSError, HTTPException):
                errors += 1
                connection.close()
            waits.append(1000 * (time.perf_counter() - start))
    return waits, errors


def _report(
    bench: Bench, what: str, clients: int, seconds: float, waits: list[float], errors: int
) -> float:
    median, p99 = np.percentile(waits, [50, 99]).tolist()
    cells = {"clients": clients, "requests": len(waits), "a second": len(waits) / seconds}
    cells |= {"median, ms": median, "p99, ms": p99, "errors": errors}
    bench.report.row("Requests", {"request": what, **cells})
    return float(p99)


def _body(**fields: object) -> bytes:
    return json.dumps(fields, ensure_ascii=False).encode()


@contextmanager
def _server(model: Path) -> Iterator[tuple[psutil.Process, int]]:
    command = [sys.executable, "-m", "profiler", "serve", str(model), "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            said = ""
            for line in process.stderr or ():
                if port := re.search(r"http://127\.0\.0\.1:(\d+)", said := said + line):
                    yield psutil.Process(process.pid), int(port[1])
                    return
            raise RuntimeError(f"the server did not start:\n{said}")
        finally:
            process.send_signal(signal.SIGTERM)
