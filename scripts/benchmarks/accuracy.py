"""Accuracy on the real text sets beside four peers, and training time beside the strongest."""

from statistics import mean

import pandas as pd

from benchmarks.harness import Bench
from benchmarks.methods import (
    FASTTEXT,
    NGRAM_SVM,
    PROFILER,
    TFIDF,
    TUTORIAL,
    Method,
    trials,
    warm_up,
)
from benchmarks.scores import accuracy, points
from benchmarks.splits import TEXT_SETS, text_splits

PEERS: list[Method] = [TUTORIAL, FASTTEXT, TFIDF, NGRAM_SVM]


def run(bench: Bench) -> None:
    warm_up(bench)
    leads = []
    for name in bench.chosen(TEXT_SETS):
        splits = text_splits(bench, name)
        done = trials(bench, [*PEERS, PROFILER], splits, timed=[PROFILER, NGRAM_SVM])
        scores = {method: accuracy(folds) for method, folds in done.items()}
        leads.append(points(scores[PROFILER.name], max(scores[peer.name] for peer in PEERS)))
        truth = pd.concat([split.truth for split in splits])
        majority = mean(truth[target].value_counts(normalize=True).max() for target in truth)
        bench.report.row(
            "Accuracy, mean over targets",
            {"set": name, "majority": majority, **scores, "points above the best peer": leads[-1]},
        )
        ours, svm = done[PROFILER.name][0].train.seconds, done[NGRAM_SVM.name][0].train.seconds
        bench.report.row("Train on fold 0, s", {"set": name, "n-gram SVM": svm, "profiler": ours})
        bench.report.at_most(f"{name}: train, s beyond the n-gram SVM's", ours - svm, 3)
    if leads:
        bench.report.at_least("points above each set's best peer, mean", mean(leads), 2.5)
        bench.report.at_least("points above each set's best peer, least", min(leads), 0)
