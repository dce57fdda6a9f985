"""Time a whole process, and watch the memory of it and of everything that it starts."""

import os
import resource
import shlex
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import psutil

SECONDS_BETWEEN_SAMPLES = 0.1
MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    peak_gb: float
    stdout: str


def measure(command: Sequence[str], environment: Mapping[str, str]) -> Run:
    """Run ``command`` to its end. If it fails, raise an error that shows what it said."""
    samples = [0]
    ended = threading.Event()

    def watch(pid: int) -> None:
        while not ended.wait(SECONDS_BETWEEN_SAMPLES):
            with suppress(psutil.Error):
                parent = psutil.Process(pid)
                family = [parent, *parent.children(recursive=True)]
                samples.append(sum(member.memory_info().rss for member in family))

    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=out, stderr=err, env=environment
        )
        threading.Thread(target=watch, args=[process.pid], daemon=True).start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        ended.set()
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if process.returncode:
            said = err.read().decode(errors="replace")[-3000:]
            raise RuntimeError(f"{shlex.join(command)} exited with {process.returncode}:\n{said}")
        stdout = out.read().decode()

    # The kernel's own peak catches a spike between samples, but a child inherits ours as its floor.
    if usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss:
        samples.append(usage.ru_maxrss * MAXRSS_BYTES)
    return Run(seconds, usage.ru_utime + usage.ru_stime, max(samples) / 1e9, stdout)
