"""The memory of `predict` on 50 million unsorted events, with a catalogue joined to them."""

from dataclasses import replace

import pandas as pd

from benchmarks.derived import misplaced_users
from benchmarks.events import PROFILER
from benchmarks.harness import Bench
from benchmarks.logs import LogSplit, log_split, read_part, shuffled_copies
from benchmarks.scale import LOG_ROWS, MEMORY_GB

KEY, JOINED = "PRODUCT_ID", "PRODUCT_SUBCLASS"


def run(bench: Bench) -> None:
    split, rows = _with_catalogue(bench), bench.scaled(LOG_ROWS)
    log, ids = shuffled_copies(bench, rows, without=JOINED)
    tags = bench.folder(split.name) / "tags.csv"
    PROFILER.train(bench, split)
    done = PROFILER.predict(bench, split, log, "-o", tags)
    cells = {"s": done.seconds, "events/s": rows / done.seconds, "GB": done.peak_gb}
    bench.report.row("`predict --join`", {"events": rows, "users": len(ids), **cells})
    bench.report.at_most(f"`predict --join` on {rows:,} events, GB", done.peak_gb, MEMORY_GB)
    bench.report.at_most("users lost, repeated or made up", misplaced_users(tags, ids), 0)


def _with_catalogue(bench: Bench) -> LogSplit:
    """tafeng, with each product's subclass moved out of the log into a table of its own."""
    split, folder = log_split(bench, "tafeng"), bench.folder("events-scale")
    train, catalogue = folder / "train.csv", folder / "items.csv"
    pd.read_csv(split.train, dtype=str).drop(columns=JOINED).to_csv(train, index=False)
    products = read_part(bench, "tafeng", "events")[[KEY, JOINED]].drop_duplicates(KEY)
    products.to_csv(catalogue, index=False)
    return replace(split, name=folder.name, train=train, catalogue=catalogue)
