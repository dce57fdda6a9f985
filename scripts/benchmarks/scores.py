"""Scores of written tags, pooled over folds. None is taken from the product's own evaluation."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

from benchmarks.methods import Trial

CALIBRATION_BINS = 10
# Tags are written to six decimals, so a smaller probability reads as 0. Peers get the same floor.
LEAST_PROBABILITY = 5e-7


def answers(trials: Sequence[Trial]) -> Iterator[tuple[str, pd.Series, pd.DataFrame]]:
    """Each target, its known labels, and those users' rows of tags. No tag is a wrong tag."""
    truth = pd.concat([trial.truth for trial in trials])
    files = [pd.read_csv(trial.tags, dtype=str, keep_default_na=False) for trial in trials]
    tags = pd.concat(files).set_index("user_id")
    for target in truth:
        labels = truth[target].dropna()
        yield target, labels, tags.loc[labels.index]


def accuracy(trials: Sequence[Trial]) -> float:
    return float(np.mean([(tags[target] == y).mean() for target, y, tags in answers(trials)]))


def log_loss(trials: Sequence[Trial]) -> float:
    """The mean over targets, on the users whose class was trained on and so has a probability."""
    losses = []
    for target, labels, tags in answers(trials):
        columns = tags.columns.get_indexer(f"{target}_probability_" + labels)
        [rows] = np.nonzero(columns >= 0)
        # A user with no tag has given the true class no probability.
        chances = np.nan_to_num(pd.to_numeric(tags.to_numpy()[rows, columns[rows]]))
        losses.append(-np.log(chances.clip(min=LEAST_PROBABILITY)).mean())
    return float(np.mean(losses))


def macro_f1(trials: Sequence[Trial]) -> float:
    scores = [
        f1_score(y, tags[target], labels=y.unique(), average="macro")
        for target, y, tags in answers(trials)
    ]
    return float(np.mean(scores))


def calibration_errors(trials: Sequence[Trial]) -> dict[str, float]:
    """Each target's expected calibration error: of the likeliest class, in bins of equal width."""
    errors = {}
    for target, labels, tags in answers(trials):
        prefix = f"{target}_probability_"
        probabilities = tags.filter(like=prefix).apply(pd.to_numeric).dropna()
        confidence = probabilities.max(axis=1)
        right = probabilities.idxmax(axis=1) == prefix + labels[probabilities.index]
        bins = (confidence * CALIBRATION_BINS).astype(int).clip(upper=CALIBRATION_BINS - 1)
        errors[target] = float((right - confidence).groupby(bins).sum().abs().sum() / len(right))
    return errors


def points(score: float, other: float) -> float:
    return 100 * (score - other)
