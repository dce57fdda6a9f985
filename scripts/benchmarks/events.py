"""Behaviour logs: accuracy and log loss on the real sets, and speed on tafeng, beside two peers."""

from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import numpy as np
import pandas as pd

from benchmarks.harness import ROOT, Bench
from benchmarks.logs import LOG_SETS, LogSplit, Roles, log_split, read_part, shuffled_copies
from benchmarks.methods import Trial
from benchmarks.process import Run
from benchmarks.scores import accuracy, log_loss, points

TIMED_SET = "tafeng"
LONG_LOG_ROWS = 5_000_000


@dataclass(frozen=True)
class LogMethod:
    """The product, or with ``module`` a peer. They take the same arguments."""

    name: str
    module: str | None = None

    def model(self, bench: Bench, split: LogSplit) -> Path:
        return bench.folder(split.name) / f"{self.module or self.name}.model"

    def train(self, bench: Bench, split: LogSplit) -> Run:
        options = "--labels", split.labels, *split.join, *split.roles.options(texts=not self.module)
        return self._run(bench, "train", split.train, *options, "-o", self.model(bench, split))

    def predict(self, bench: Bench, split: LogSplit, log: Path, *options: object) -> Run:
        return self._run(bench, "predict", self.model(bench, split), log, *split.join, *options)

    def trial(self, bench: Bench, split: LogSplit) -> Trial:
        train, tags = self.train(bench, split), self.model(bench, split).with_suffix(".csv")
        predict = self.predict(bench, split, split.test, "--probabilities", "-o", tags)
        return Trial(train, predict, tags, split.truth)

    def _run(self, bench: Bench, *arguments: object) -> Run:
        if self.module:
            return bench.peer(f"benchmarks.peers.{self.module}", *arguments)
        return bench.product(*arguments)


PROFILER = LogMethod("profiler")
IDS_LR = LogMethod("ids + LR", "ids_lr")
LIGHTGBM = LogMethod("aggregates + LightGBM", "aggregates")
PEERS = [IDS_LR, LIGHTGBM]


def run(bench: Bench) -> None:
    warm_up(bench)
    splits = {name: log_split(bench, name) for name in bench.chosen(LOG_SETS)}
    if TIMED_SET in splits:
        _speed(bench, splits[TIMED_SET])
    if splits:
        _scores(bench, splits)


def warm_up(bench: Bench) -> None:
    """Have the product compile its kernels, which it does once after an install, before timing."""
    shop, model = ROOT / "corpora" / "demo", bench.folder("warm-up") / "shop.model"
    join, tags = ["--join", shop / "items.csv"], model.with_suffix(".csv")
    roles = Roles(["gender"], ["item_id"], ["amount"], "time", ["title"]).options(texts=True)
    labels = "--labels", shop / "users.csv", "--target=gender"
    bench.product("train", shop / "events.csv", *labels, *join, *roles, "-o", model)
    bench.product("predict", model, shop / "new_events.csv", *join, "-o", tags)


def _speed(bench: Bench, split: LogSplit) -> None:
    methods = [PROFILER, LIGHTGBM]
    ours, theirs = trained = [method.train(bench, split) for method in methods]
    for method, done in zip(methods, trained, strict=True):
        cells = {"s": done.seconds, "CPU s": done.cpu_seconds, "GB": done.peak_gb}
        bench.report.row("`train` on tafeng", {"method": method.name, **cells})
    ratio = theirs.seconds / ours.seconds
    bench.report.above("`train` on tafeng, the LightGBM peer's time / ours", ratio, 1)

    # The real log is short enough for start-up to count, so a longer one is timed too.
    real, rows = read_part(bench, TIMED_SET, "events"), bench.scaled(LONG_LOG_ROWS)
    logs = {
        bench.cached("tafeng.csv", lambda path: real.to_csv(path, index=False)): len(real),
        shuffled_copies(bench, rows)[0]: rows,
    }
    tags = bench.folder(split.name) / "timed.csv"
    for log, events in logs.items():
        ours, theirs = tagged = [one.predict(bench, split, log, "-o", tags) for one in methods]
        for method, done in zip(methods, tagged, strict=True):
            cells = {"s": done.seconds, "events/s": events / done.seconds, "GB": done.peak_gb}
            bench.report.row(
                "`predict` on tafeng", {"events": events, "method": method.name, **cells}
            )
        what = f"`predict` on {events:,} events, speed / the LightGBM peer's"
        bench.report.at_least(what, theirs.seconds / ours.seconds, 3)


def _scores(bench: Bench, splits: dict[str, LogSplit]) -> None:
    methods = [*PEERS, PROFILER]
    jobs = [(name, method) for name in splits for method in methods]
    trials = bench.together(lambda job: job[1].trial(bench, splits[job[0]]), jobs)
    done = dict(zip(jobs, trials, strict=True))
    leads = []
    for name, split in splits.items():
        scores = {method.name: accuracy([done[name, method]]) for method in methods}
        losses = {method.name: log_loss([done[name, method]]) for method in methods}
        leads.append(points(scores[PROFILER.name], max(scores[peer.name] for peer in PEERS)))
        shares = [labels.value_counts(normalize=True) for _, labels in split.truth.items()]
        majority = mean(share.max() for share in shares)
        bench.report.row(
            "Accuracy, mean over targets",
            {
                "set": name,
                "majority": majority,
                **scores,
                "points above the better peer": leads[-1],
            },
        )
        bench.report.row(
            "Log loss, mean over targets",
            {"set": name, "class shares": shares_log_loss(split), **losses},
        )
        gain = min(losses[peer.name] for peer in PEERS) - losses[PROFILER.name]
        bench.report.above(f"{name}: log loss below the better peer's by", gain, 0)
    bench.report.at_least("points above each set's better peer, mean", mean(leads), 2)
    bench.report.at_least("points above each set's better peer, least", min(leads), 0)
    bench.report.note(
        "Classes of under 50 training users are left out of training. Their test users count as "
        "wrong in accuracy, and are left out of log loss."
    )


def shares_log_loss(split: LogSplit) -> float:
    """The log loss of giving every user the classes' shares in training."""
    known = pd.read_csv(split.labels, dtype=str)
    shares = {target: known[target].value_counts(normalize=True) for target in split.truth}
    losses = [-np.log(y.map(shares[target]).dropna()).mean() for target, y in split.truth.items()]
    return float(mean(losses))
