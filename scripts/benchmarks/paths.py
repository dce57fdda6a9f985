"""Each way in to the product, on inputs that it was not tuned to, beside its peer or its floor."""

import json
import os
import tempfile
from collections.abc import Mapping, Sequence
from unittest.mock import patch

from benchmarks import shapes
from benchmarks.derived import laid_out
from benchmarks.harness import CORES, Bench
from benchmarks.methods import FASTTEXT, TFIDF, Peer, Product, warm_up, workload_model
from benchmarks.peers.script import read_users
from benchmarks.splits import WORKLOAD_USERS, Split, workload
from benchmarks.tabular import CATBOOST

FILE_USERS = 20_000
FILES = [
    *(("users", suffix) for suffix in ["csv", "csv.gz", "xlsx", "parquet", "jsonl"]),
    ("long", "csv"),
    ("wide", "csv"),
]
LAYOUTS = {"users": "a row a user", "long": "a row a query, shuffled", "wide": "a column a query"}
#: A task, a file, its target and that target's type, and columns that CatBoost must not read.
PLUGINS = [
    ("titanic", "titanic/train.csv", "Survived", "class", "PassengerId"),
    ("bento", "bento/train.csv", "y", "number", "soldout"),
    ("housing", "housing/housing.csv", "median_house_value", "number"),
    ("table", "housing/housing.csv", "median_house_value", "number"),
]
ESTIMATORS = {
    TFIDF.name: "benchmarks.peers.tfidf:Tfidf",
    FASTTEXT.name: "benchmarks.peers.fast_text:FastText",
}


def run(bench: Bench) -> None:
    warm_up(bench)
    seeded, both = shapes.other_seed(bench, 1000, 4000), [TFIDF, FASTTEXT]
    _commands(bench, "another workload seed", seeded, [TFIDF])
    _commands(bench, "long English texts", shapes.long_english(bench, 300, 1000), both)
    classes = shapes.many_classes(bench, 5000, 30_000)
    _commands(bench, f"{shapes.CLASSES} classes", classes, both, "--target", "shelf")
    _commands(bench, f"{shapes.TARGETS} targets", shapes.many_targets(bench, 5000, 30_000), [TFIDF])
    bench.report.note(
        "fastText saves 0.8 GB a target, so as a command it runs only where there is one target. "
        "The library's rows time it on the other seed."
    )
    _library(bench, seeded)
    _first_run(bench, seeded)
    _plugins(bench)
    _files(bench)
    _other_commands(bench)


def _compare(bench: Bench, path: str, seconds: float, peers: Mapping[str, float]) -> None:
    fastest = min(peers, key=peers.__getitem__)
    ratio = seconds / peers[fastest]
    cells = {"profiler": seconds, "fastest peer": fastest, "peer": peers[fastest], "ratio": ratio}
    bench.report.row("Beside the peers, s", {"path": path, **cells})
    bench.report.at_most(f"{path}: time / the fastest peer's", ratio, 1)


def _commands(bench: Bench, what: str, split: Split, peers: Sequence[Peer], *options: str) -> None:
    ours = Product(train_options=options, predict_options=()).trial(bench, split, timed=True)
    theirs = {peer.name: peer.trial(bench, split, timed=True) for peer in peers}
    to_train = len(read_users(split.train))
    trains = {name: trial.train.seconds for name, trial in theirs.items()}
    predicts = {name: trial.predict.seconds for name, trial in theirs.items()}
    _compare(bench, f"{what}, `train` on {to_train:,}", ours.train.seconds, trains)
    _compare(bench, f"{what}, `predict` on {len(split.truth):,}", ours.predict.seconds, predicts)


def _library(bench: Bench, split: Split) -> None:
    files = split.train, split.test
    ours = json.loads(bench.python("benchmarks.library", "profiler:Profiler", *files).stdout)
    theirs = {
        name: json.loads(bench.peer("benchmarks.library", estimator, *files).stdout)
        for name, estimator in ESTIMATORS.items()
    }
    for step, what, calls in [
        ("fit", "`fit`", 1),
        ("batch", f"`predict` on {len(split.truth):,}", 1),
        ("single", "`predict` on one user, 1,000 times the median call", 1000),
    ]:
        peers = {name: calls * seconds[step] for name, seconds in theirs.items()}
        _compare(bench, f"library, {what}", calls * ours[step], peers)


def _first_run(bench: Bench, split: Split) -> None:
    """Each command starts with no compiled kernels. The peer has none to compile."""
    peer, model = TFIDF.trial(bench, split, timed=True), bench.folder(split.name) / "first.model"
    for command, arguments, theirs in [
        ("train", [split.train, "-o", model], peer.train),
        ("predict", [model, split.test, "-o", model.with_suffix(".csv")], peer.predict),
    ]:
        with tempfile.TemporaryDirectory() as empty, patch.dict(os.environ, NUMBA_CACHE_DIR=empty):
            seconds = bench.product(command, *arguments).seconds
        _compare(
            bench, f"first `{command}` after an install", seconds, {TFIDF.name: theirs.seconds}
        )


def _plugins(bench: Bench) -> None:
    """Each predicts the file that it was trained on, as only the time counts here."""
    for task, file, target, kind, *dropped in PLUGINS:
        data, folder = bench.data / file, bench.folder(f"time-{task}")
        model, theirs, out = folder / "ours.model", folder / "theirs.model", folder / "out.csv"
        options = ["--target", target] if task == "table" else []
        for command, ours, peer in [
            ("train", [data, "-o", model, *options], [data, target, kind, theirs, *dropped]),
            ("predict", [model, data, "-o", out], [data, kind, theirs, out]),
        ]:
            seconds = bench.product(task, command, *ours).seconds
            peers = {"CatBoost": bench.peer(CATBOOST, command, *peer).seconds}
            _compare(bench, f"`{task} {command}` on {file}", seconds, peers)


def _other_commands(bench: Bench) -> None:
    model, folder, users = workload_model(bench), bench.folder("files"), bench.scaled(FILE_USERS)
    data = workload(bench, users, first_user=WORKLOAD_USERS)
    floor = bench.peer("benchmarks.peers.floor", data, folder / "floor.csv", CORES).seconds
    last_user = read_users(data).index[-1]
    for command, *arguments in [
        ["predict", model, data, "-o", folder / "tags.csv"],
        ["evaluate", model, data],
        ["audience", model, data],
        ["explain", model, data, "--user", last_user],
        ["inspect", data],
        ["convert", data, "-o", folder / "converted.parquet"],
        ["tokenize", data],
    ]:
        cells = {"profiler": bench.product(command, *arguments).seconds, "floor": floor}
        title = f"{users:,} users in the Sogou layout, s"
        bench.report.row(title, {"command": f"`{command}`", **cells})


def _files(bench: Bench) -> None:
    model, users, folder = workload_model(bench), bench.scaled(FILE_USERS), bench.folder("files")
    for layout, suffix in FILES:
        data, out = laid_out(bench, users, layout, suffix), folder / f"tags.{suffix}"
        ours = bench.product("predict", model, data, "-o", out).seconds
        floor = bench.peer("benchmarks.peers.floor", data, out, CORES).seconds
        what = f"{suffix}, {LAYOUTS[layout]}"
        cells = {"file": what, "`predict`": ours, "floor": floor, "ratio": ours / floor}
        bench.report.row(f"{users:,} users, in and out in one format, s", cells)
        bench.report.at_most(f"{what}: time / the floor's", ours / floor, 2)
    bench.report.note(
        "The floor reads the file with pandas and pyarrow, runs `rjieba.tag` on the same cores, "
        "and writes an id and a number a user."
    )
