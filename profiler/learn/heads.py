"""Heads and their score columns. A head is one class target, one number or one tag."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

import numpy as np

from profiler.form import Array


def width(classes: int) -> int:
    """Score columns of a head: one for a number (0 classes) or two classes, else one a class."""
    return classes if classes > 2 else 1


def log_probabilities(scores: Array) -> Array:
    """Turn a class head's scores into a column of log-probabilities for each class."""
    if scores.shape[1] == 1:
        scores = np.hstack([np.zeros_like(scores), scores])
    shifted = scores - scores.max(axis=1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True)))


def probabilities(scores: Array) -> Array:
    """Turn a class head's scores into a column of probabilities for each class."""
    return np.asarray(np.exp(log_probabilities(scores)))


def prior_scores(y: Array, weights: Array, classes: int) -> Array:
    """The scores that know nothing of a row: the classes' smoothed log-shares, or the mean."""
    if not classes:
        return np.array([np.average(y, weights=weights) if len(y) else 0.0])
    logs = np.log(np.bincount(y.astype(np.intp), weights, classes) + 0.5)
    return np.asarray(logs - logs.mean() if classes > 2 else np.diff(logs))


class Heads:
    """The heads of all targets, each given by its number of classes."""

    def __init__(self, classes: Sequence[int]) -> None:
        self.classes = list(classes)
        ends = list(accumulate(map(width, classes), initial=0))
        self.columns = [slice(start, end) for start, end in pairwise(ends)]
        self.width = ends[-1]

    def __iter__(self) -> Iterator[tuple[int, slice]]:
        return zip(self.classes, self.columns, strict=True)

    def expectations(self, scores: Array) -> Array:
        """For each score column, its class's probability, or the number itself."""
        expected = scores.copy()
        for classes, columns in self:
            if classes:
                expected[:, columns] = probabilities(scores[:, columns])[:, -width(classes) :]
        return expected
