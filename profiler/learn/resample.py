"""Evening out the classes of one lesson, which holds training rows only."""

from dataclasses import replace
from typing import Any

import numpy as np

from profiler.form import Array
from profiler.learn.learner import Lesson
from profiler.learn.matrices import take

SMOTE_NEIGHBOURS = 5
FEWEST_KEPT = 100


def reweigh(lesson: Lesson, method: str) -> Lesson:
    """Apply ``"weights"``, ``"over"`` or ``"under"``. A row drawn twice gets twice the weight."""
    if method in ("none", "smote") or not lesson.classes:
        return lesson
    counts = np.bincount(lesson.y)
    if method != "weights" and not _is_too_thin(lesson):
        lesson = _redraw(lesson, counts, method)
    # Under-sampling has a floor, so the classes may still be uneven after it.
    totals = np.bincount(lesson.y, lesson.weights)
    return replace(lesson, weights=lesson.weights * (totals.mean() / totals)[lesson.y])


def _is_too_thin(lesson: Lesson) -> bool:
    """With under two rows a class there is little to draw, and the samplers would warn."""
    return len(lesson.y) > 20 and lesson.classes > round(len(lesson.y) / 2)


def _redraw(lesson: Lesson, counts: Array, method: str) -> Lesson:
    from imblearn.over_sampling import RandomOverSampler
    from imblearn.under_sampling import RandomUnderSampler

    # Cutting every class to the size of a tiny one would leave nothing to learn from.
    size = max(counts.min(), FEWEST_KEPT, counts.max() // 10)
    sampler = (
        RandomOverSampler(random_state=lesson.seed)
        if method == "over"
        else RandomUnderSampler(
            sampling_strategy=dict(enumerate(counts.clip(max=size))), random_state=lesson.seed
        )
    )
    sampler.fit_resample(lesson.rows[:, None], lesson.y)
    kept, draws = np.unique(sampler.sample_indices_, return_counts=True)
    return replace(lesson.take(kept), weights=lesson.weights[kept] * draws)


def smote(features: Any, lesson: Lesson) -> tuple[Any, Lesson]:
    """The lesson's features with made-up rows for the smaller classes, and a lesson on those.

    A class of one row has no neighbour to be mixed with, and stays as it is.
    """
    from imblearn.over_sampling import SMOTE
    from sklearn.neighbors import NearestNeighbors

    rows, y = take(features, lesson.rows), lesson.y
    counts = np.bincount(y) if lesson.classes else np.zeros(1, int)
    small = np.flatnonzero((counts > 1) & (counts < counts.max()))
    if len(small) and not _is_too_thin(lesson):
        neighbours = min(SMOTE_NEIGHBOURS, counts[small].min() - 1)
        rows, y = SMOTE(
            sampling_strategy=dict.fromkeys(small, counts.max()),
            # A tree search would reset the warning filters, which other threads share.
            k_neighbors=NearestNeighbors(n_neighbors=neighbours + 1, algorithm="brute"),
            random_state=lesson.seed,
        ).fit_resample(rows, y)
    # The made-up rows come last. Each has the mean weight of its class, and is a group of its own.
    weights, made_up = lesson.weights, y[len(lesson.y) :]
    if len(made_up):
        weights = np.r_[weights, (np.bincount(lesson.y, weights) / counts)[made_up]]
    groups = None if lesson.groups is None else np.r_[lesson.groups, ~np.arange(len(made_up))]
    return rows, Lesson(np.arange(len(y)), y, weights, lesson.classes, lesson.seed, groups=groups)
