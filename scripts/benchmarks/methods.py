"""The product and the text peers behind one call: train on a split, and tag its test users."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import pandas as pd

from benchmarks.harness import ROOT, Bench
from benchmarks.process import Run
from benchmarks.splits import WORKLOAD_USERS, Split, workload_split


@dataclass(frozen=True)
class Trial:
    train: Run
    predict: Run
    tags: Path
    truth: pd.DataFrame


class Method(Protocol):
    @property
    def name(self) -> str: ...

    def trial(self, bench: Bench, split: Split, *, timed: bool) -> Trial: ...


@dataclass(frozen=True)
class Product:
    name: str = "profiler"
    train_options: Sequence[object] = ()
    predict_options: Sequence[object] = ("--probabilities",)

    def model(self, bench: Bench, split: Split) -> Path:
        return bench.folder(split.name) / f"{self.name}.model"

    def trial(self, bench: Bench, split: Split, *, timed: bool) -> Trial:
        model = self.model(bench, split)
        tags = model.with_suffix(".csv")
        train = bench.product("train", split.train, "-o", model, *self.train_options)
        predict = bench.product("predict", model, split.test, "-o", tags, *self.predict_options)
        return Trial(train, predict, tags, split.truth)


@dataclass(frozen=True)
class Peer:
    name: str
    module: str
    variant: Sequence[str] = ()

    def trial(self, bench: Bench, split: Split, *, timed: bool) -> Trial:
        command = [f"benchmarks.peers.{self.module}", *self.variant]
        tags = bench.folder(split.name) / f"{self.name}.csv"
        training, tagging = ["--train", split.train], ["--tag", split.test, "--out", tags]
        if timed:
            model = bench.folder(f"{split.name}/{self.name}")
            train = bench.peer(*command, *training, "--model", model)
            predict = bench.peer(*command, *tagging, "--model", model)
            shutil.rmtree(model)  # They run to gigabytes.
        else:
            train = predict = bench.peer(*command, *training, *tagging)
        return Trial(train, predict, tags, split.truth)


PROFILER = Product()
TUTORIAL = Peer("tutorial", "tutorial")
FASTTEXT = Peer("fastText", "fast_text")
TFIDF = Peer("TF-IDF", "tfidf")
NGRAM_SVM = Peer("n-gram SVM", "ngram_svm")
WINNER = Peer("winner", "winner")


def trials(
    bench: Bench, methods: Sequence[Method], splits: Sequence[Split], timed: Sequence[Method] = ()
) -> dict[str, list[Trial]]:
    """Each method's trial on each split. Those in ``timed`` have the cores alone on the first."""
    done = {
        (method.name, splits[0].name): method.trial(bench, splits[0], timed=True)
        for method in timed
    }

    def finish(job: tuple[Method, Split]) -> None:
        method, split = job
        if (method.name, split.name) not in done:
            done[method.name, split.name] = method.trial(bench, split, timed=False)

    bench.together(finish, [(method, split) for method in methods for split in splits])
    return {method.name: [done[method.name, split.name] for split in splits] for method in methods}


def warm_up(bench: Bench) -> None:
    """Have the product compile its kernels, which it does once after an install, before timing."""
    corpus, model = ROOT / "corpora" / "demo", bench.folder("warm-up") / "demo.model"
    bench.product("train", corpus / "demo.TRAIN", "-o", model)
    bench.product("predict", model, corpus / "demo.TEST", "-o", model.with_suffix(".csv"))


def workload_model(bench: Bench) -> Path:
    """The model of the speed section, which is trained now unless that section has run."""
    split = workload_split(bench, WORKLOAD_USERS, further_users=WORKLOAD_USERS)
    bench.product("train", split.train, "-o", PROFILER.model(bench, split))
    return PROFILER.model(bench, split)
