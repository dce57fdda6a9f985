"""Spark's rate a core beside that of ``predict``, on the same Parquet, model and cores."""

import json
import math
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.harness import CORES, Bench
from benchmarks.methods import workload_model
from benchmarks.splits import WORKLOAD_USERS, workload
from profiler import get_task, read_users

USERS = {"users": 50_000, "events": 50_000}
WARM_UP_USERS = 5_000  # The JVM compiles its code as it runs.
BASE = 100_000_000


def run(bench: Bench) -> None:
    model, files = workload_model(bench), []
    for layout, size in USERS.items():
        files += [_input(bench, layout, bench.scaled(n)) for n in (WARM_UP_USERS, size)]
    timed = json.loads(
        bench.python("benchmarks.spark", model, bench.folder("spark"), *files).stdout
    )
    for (layout, size), path in zip(USERS.items(), files[1::2], strict=True):
        users = bench.scaled(size)
        alone, spark = (users / CORES / timed[way][path.name] for way in ("predict", "spark"))
        hours = BASE / spark / 3600
        cells = {
            "input": "a row a user" if layout == "users" else "a row a query, shuffled",
            "users": users,
            "predict, users/s a core": alone,
            "Spark, users/s a core": spark,
            "core-hours for 100 million": hours,
            "cores to finish in an hour": math.ceil(hours),
        }
        bench.report.row(f"Parquet to Parquet on local-cluster[{CORES},1,2048]", cells)
        bench.report.at_least(f"Spark's rate a core / predict's, on {layout}", spark / alone, 0.6)
    bench.report.note(
        f"Each is timed after a pass over {bench.scaled(WARM_UP_USERS):,} other users. Spark took "
        f"{timed['start']:.0f} s to start, and its driver shares the executors' cores."
    )


def _input(bench: Bench, layout: str, users: int) -> Path:
    def write(path: Path) -> None:
        # Each size starts at its own user, so that the warm-up sees none of those timed.
        read = read_users(workload(bench, users, WORKLOAD_USERS + 2 * users), keep_unlabelled=True)
        frame = pd.DataFrame({"user_id": read.ids, "text": read.texts.joined})
        if layout == "events":
            frame = frame.assign(text=list(read.texts)).explode("text")
        frame = frame.sample(frac=1, random_state=0)
        frame.to_parquet(path, index=False, row_group_size=len(frame) // 16 + 1)

    return bench.cached(f"workload-{users}-{layout}.parquet", write)


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main(model: Path, folder: Path, *files: Path) -> None:
    """Print the seconds of each file in each way, all in one process and one Spark session."""
    from profiler.profiling.inputs import open_model
    from profiler.spark import score
    from profiler.spark.command import session

    predict = partial(get_task("users").predict_file, open_model(model))
    alone = {one.name: _seconds(partial(predict, one, folder / "alone.parquet")) for one in files}
    start = time.perf_counter()
    with session(f"local-cluster[{CORES},1,2048]") as spark:

        def distribute(path: Path) -> None:
            tags = score(model, spark.read.parquet(str(path)))
            tags.write.parquet(str(folder / "spark.parquet"), mode="overwrite")

        spark.range(CORES, numPartitions=CORES).collect()  # waits for the executors
        started = time.perf_counter() - start
        many = {one.name: _seconds(partial(distribute, one)) for one in files}
    print(json.dumps({"start": started, "predict": alone, "spark": many}))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
