"""What a section works with: the data, a cache, and the means to run the product and its peers."""

import json
import os
import platform
import shlex
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import TypeVar

import psutil

from benchmarks.process import Run, measure
from benchmarks.report import Report
from profiler.parallel import thread_count

ROOT = Path(__file__).resolve().parents[2]
CACHE = ROOT / ".benchmark"
CORES = thread_count(None)

Item = TypeVar("Item")
Result = TypeVar("Result")


class Bench:
    """One run of the benchmark. A command runs once in it, however many tables ask for it."""

    def __init__(self, data: Path, sets: Sequence[str], scale: float, reuse_peers: bool) -> None:
        CACHE.mkdir(exist_ok=True)
        self.data = data
        self._sets = sets
        self._scale = scale
        self._runs: dict[tuple[str, bool], Run] = {}
        self._sharing_cores = False
        self._lock = threading.Lock()
        self._peer_log = CACHE / "peers.jsonl"
        self._earlier: dict[tuple[str, bool], Run] = {}
        if reuse_peers and self._peer_log.exists():
            records = map(json.loads, self._peer_log.read_text("utf-8").splitlines())
            self._earlier = {(line, shared): Run(**run) for line, shared, run in records}
        about = (
            f"`{shlex.join(['scripts/benchmark', *sys.argv[1:]])}` on {CORES} cores "
            f"({platform.machine()}), {psutil.virtual_memory().total / 2**30:.0f} GiB, "
            f"{platform.system()}, Python {platform.python_version()}."
        )
        self.report = Report(CACHE / f"results-{datetime.now():%Y%m%d-%H%M%S}.json", about)

    def product(self, *arguments: object, again: bool = False) -> Run:
        """Run ``profiler ARGUMENTS``; with ``again``, even if this run has done so already."""
        return self._run([Path(sys.executable).with_name("profiler"), *arguments], again=again)

    def python(self, module: str, *arguments: object) -> Run:
        """Run ``python -m MODULE ARGUMENTS``, for the product as a library."""
        return self._run([sys.executable, "-m", module, *arguments])

    def peer(self, module: str, *arguments: object) -> Run:
        """Run a peer as ``python -m MODULE ARGUMENTS``. --reuse-peers applies to these alone."""
        return self._run([sys.executable, "-m", module, *arguments], peer=True)

    def together(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Map ``work`` with an item on each core. Only for work whose time is not a figure."""
        self._sharing_cores = True
        try:
            with ThreadPoolExecutor(CORES) as pool:
                return list(pool.map(work, items))
        finally:
            self._sharing_cores = False

    def folder(self, name: str) -> Path:
        """A place for models and predictions. It outlives the run, so that peers can be reused."""
        path = CACHE / "work" / name
        path.mkdir(parents=True, exist_ok=True)
        return path

    def cached(self, name: str, write: Callable[[Path], object]) -> Path:
        """A generated input, which ``write`` makes at the path it is given unless it is cached."""
        path = CACHE / name
        if not path.exists():
            partial = path.with_name(f"partial-{name}")
            write(partial)
            partial.replace(path)
        return path

    def chosen(self, sets: Iterable[str]) -> list[str]:
        """Those of a section's data sets that --set leaves in."""
        return [name for name in sets if name in self._sets or not self._sets]

    def scaled(self, size: int) -> int:
        """The size of a generated workload after --scale."""
        if self._scale != 1:
            self.report.note(f"**A trial at {self._scale:g} times the size that targets are for.**")
        return round(size * self._scale)

    def _run(self, words: Sequence[object], *, peer: bool = False, again: bool = False) -> Run:
        command = [str(word) for word in words]
        line = shlex.join(command[1:]).replace(f"{CACHE}{os.sep}", "")
        # A run that had the cores to itself serves anyone; one that shared them has no usable time.
        for key in [(line, False), (line, self._sharing_cores)]:
            if key in self._runs and not again:
                return self._runs[key]
            if key in self._earlier:
                with self._lock:
                    self.report.note("**Peers' results are from an earlier run: do not publish.**")
                return self._earlier[key]
        environment = {**os.environ, "PYTHONPATH": str(ROOT / "scripts")}
        if self._sharing_cores:
            environment |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        run = self._runs[line, self._sharing_cores] = measure(command, environment)
        with self._lock:
            print(f"{run.seconds:7.1f} s {run.peak_gb:5.2f} GB  {line}", file=sys.stderr)
            if peer:
                with self._peer_log.open("a", encoding="utf-8") as log:
                    print(json.dumps([line, self._sharing_cores, asdict(run)]), file=log)
        return run
