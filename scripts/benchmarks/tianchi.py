"""Tomorrow's purchases: F1 on the real sample, and time and memory at the contest's size.

Run as a module with LOG OUT.parquet, it writes the features that train and predict compute.
"""

import json
import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from benchmarks.harness import Bench
from benchmarks.process import Run

SAMPLE = "tianchi/tianchi_fresh_comp_train_user.csv.gz"
SAMPLE_ROWS = 804_195
BACKTEST_DAYS = "2014-12-05..2014-12-11,2014-12-14..2014-12-18"
#: Copies of the sample that make the contest's 23 million rows.
COPIES = 29
KEYS = ["day", "user_id", "item_id"]


def run(bench: Bench) -> None:
    parts = {"tianchi-backtest": backtest, "tianchi-scale": scale, "tianchi-pandas": against_pandas}
    for name in bench.chosen(parts):
        parts[name](bench)


def backtest(bench: Bench) -> None:
    def score(recipe: str) -> Any:
        options = "--recipe", recipe, "--days", BACKTEST_DAYS, "--jobs", 1, "--json"
        result = bench.product("tianchi", "cv", bench.data / SAMPLE, *options)
        return json.loads(result.stdout)["recipes"][recipe]["bought"]

    recipes = ["auto", "classic", "cart-rule"]
    scores = dict(zip(recipes, bench.together(score, recipes), strict=True))
    for recipe, figures in scores.items():
        cells = {name: figures[name] for name in ("precision", "recall", "predicted", "purchases")}
        interval = "{:.3f} to {:.3f}".format(*figures["f1_interval"])
        bench.report.row(
            "Backtest of 12 days, 639 users",
            {"recipe": recipe, "F1": figures["f1"], "95% interval": interval, **cells},
        )
    ratio = scores["auto"]["f1"] / scores["cart-rule"]["f1"]
    bench.report.at_least("pooled F1 / the cart rule's", ratio, 1.6)


def scale(bench: Bench) -> None:
    measured = []
    for copies in (tenth(bench), max(1, bench.scaled(COPIES))):
        train, predict = train_and_predict(bench, copies)
        seconds, peak = train.seconds + predict.seconds, max(train.peak_gb, predict.peak_gb)
        measured.append((seconds, peak))
        cells = {"train, s": train.seconds, "predict, s": predict.seconds, "peak GB": peak}
        bench.report.row("The sample repeated", {"rows": copies * SAMPLE_ROWS, **cells})
    (small_seconds, _), (seconds, peak) = measured
    bench.report.at_most("train + predict on 23 million rows, s", seconds, 120)
    bench.report.at_most("train + predict on 23 million rows, GB", peak, 4)
    bench.report.at_most(
        "time on a tenth / on the whole (about 0.1)", small_seconds / seconds, 0.15
    )


def against_pandas(bench: Bench) -> None:
    copies, folder = tenth(bench), bench.folder("tianchi")
    log = repeated(bench, copies)
    our_file, their_file = (folder / f"{name}-{copies}.parquet" for name in ("duckdb", "pandas"))
    ours = bench.python("benchmarks.tianchi", log, our_file)
    theirs = bench.peer("benchmarks.peers.tianchi_pandas", log, our_file, their_file)
    one, other = (
        pd.read_parquet(file).astype(np.float64).sort_values(KEYS, ignore_index=True)
        for file in (our_file, their_file)
    )
    pd.testing.assert_frame_equal(one[KEYS], other[KEYS], check_exact=True)
    np.testing.assert_allclose(one, other, rtol=1e-5)
    width, rows = one.shape[1] - len(KEYS), copies * SAMPLE_ROWS
    title = f"{width} features of {len(one):,} pairs, from {rows:,} rows"
    for method, one_run in (("profiler", ours), ("pandas", theirs)):
        bench.report.row(title, {"method": method, "s": one_run.seconds, "GB": one_run.peak_gb})
    bench.report.note("The two sets of features were compared, and are equal.")
    whole = sum(one_run.seconds for one_run in train_and_predict(bench, copies))
    bench.report.at_least(
        "pandas's time for the features / ours", theirs.seconds / ours.seconds, 10
    )
    bench.report.at_least(
        "pandas's time for the features / train + predict", theirs.seconds / whole, 10
    )


def tenth(bench: Bench) -> int:
    return max(1, round(bench.scaled(COPIES) / 10))


def train_and_predict(bench: Bench, copies: int) -> tuple[Run, Run]:
    log, model = repeated(bench, copies), bench.folder("tianchi") / f"{copies}.model"
    train = bench.product("tianchi", "train", log, "-o", model)
    return train, bench.product("tianchi", "predict", model, log, "-o", model.with_suffix(".csv"))


def repeated(bench: Bench, copies: int) -> Path:
    return bench.cached(f"tianchi-{copies}.csv", partial(write_copies, bench.data / SAMPLE, copies))


def write_copies(sample: Path, copies: int, path: Path) -> None:
    """Write the sample again and again, under fresh user and item ids."""
    log = csv.read_csv(
        sample, convert_options=csv.ConvertOptions(column_types={"time": pa.string()})
    )
    plain = csv.WriteOptions(quoting_style="none", quoting_header="none")
    with csv.CSVWriter(path, log.schema, write_options=plain) as writer:
        for copy in range(copies):
            fresh = [pc.add(log[name], copy * 10**9) for name in ("user_id", "item_id")]
            writer.write(pa.table([*fresh, *log.columns[2:]], schema=log.schema))


def write_features(path: str, output: str) -> None:
    """The default recipe's features for its training sample and for the day after the log."""
    from profiler_tianchi import candidates, features, needs, training
    from profiler_tianchi.log import open_log
    from profiler_tianchi.reading import read_events
    from profiler_tianchi.task import Tianchi

    from profiler.io import Source

    recipe = Tianchi().named_recipes()["auto"]
    with open_log(read_events(Source(path))) as log:
        sample = training.draw_sample(log, recipe, log.last_day + 1, seed=0)
        candidates.select_for_day(log, needs.pairs_of(recipe), log.last_day + 1)
        tomorrow = features.compute(log, needs.features_of(recipe))
        table = pd.concat([sample.pairs[KEYS].join(sample.inputs), *tomorrow])
    table.to_parquet(output, index=False)


if __name__ == "__main__":
    write_features(*sys.argv[1:])
