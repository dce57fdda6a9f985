"""Macro-F1 when one class is 1% of the users, against the n-gram SVM's remedies for that."""

import pandas as pd

from benchmarks.harness import Bench
from benchmarks.methods import NGRAM_SVM, PROFILER, Peer, Product, trials
from benchmarks.scores import macro_f1, points
from benchmarks.splits import FOLDS, fold_splits, read_set

RARE_SHARE = 0.01
# One fold of waimai would hold only 16 users of the rare class.
TARGET_AND_FOLDS = {"waimai": ("sentiment", FOLDS), "thucnews": ("topic", 1)}
PEERS = [Peer(f"n-gram SVM, {how}", "ngram_svm", [how]) for how in ["weighted", "smote"]]
OPTIMIZED = Product("profiler, macro-f1", ["--optimize", "macro-f1"])


def cut_smallest_class(users: pd.DataFrame, target: str) -> pd.DataFrame:
    rare = users[target] == users[target].value_counts().idxmin()
    kept = users[rare].sample(round((~rare).sum() * RARE_SHARE / (1 - RARE_SHARE)), random_state=0)
    return pd.concat([users[~rare], kept]).sort_index()


def run(bench: Bench) -> None:
    for name in bench.chosen(TARGET_AND_FOLDS):
        target, folds = TARGET_AND_FOLDS[name]
        users = cut_smallest_class(read_set(bench, name), target)
        splits = fold_splits(bench, f"{name}-rare", users, folds)
        done = trials(bench, [NGRAM_SVM, *PEERS, PROFILER, OPTIMIZED], splits)
        scores = {method: macro_f1(folds) for method, folds in done.items()}
        bench.report.row("Macro-F1 with the smallest class cut to 1%", {"set": name, **scores})
        lead = points(scores[OPTIMIZED.name], max(scores[peer.name] for peer in PEERS))
        bench.report.above(f"{name}: points above the better remedy", lead, 0)
