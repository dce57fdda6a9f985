"""Evening out the classes of one lesson, which holds training rows only."""

from dataclasses import replace
from typing import Any

import numpy as np

from profiler.learn.learner import Lesson
from profiler.learn.matrices import take

SMOTE_NEIGHBOURS = 5


def reweigh(lesson: Lesson, method: str) -> Lesson:
    """Apply ``"weights"``, ``"over"`` or ``"under"``. A row drawn twice gets twice the weight."""
    if method in ("none", "smote") or not lesson.classes:
        return lesson
    if method == "weights":
        counts = np.bincount(lesson.y)
        return replace(lesson, weights=lesson.weights * (counts.mean() / counts)[lesson.y])
    from imblearn.over_sampling import RandomOverSampler
    from imblearn.under_sampling import RandomUnderSampler

    sampler = (RandomOverSampler if method == "over" else RandomUnderSampler)(
        random_state=lesson.seed
    )
    sampler.fit_resample(lesson.rows[:, None], lesson.y)
    kept, draws = np.unique(sampler.sample_indices_, return_counts=True)
    return replace(
        lesson, rows=lesson.rows[kept], y=lesson.y[kept], weights=lesson.weights[kept] * draws
    )


def smote(features: Any, lesson: Lesson) -> tuple[Any, Lesson]:
    """Return the lesson's features with made-up rows for the smaller classes, and a lesson on those.

    A class of one row has no neighbour to be mixed with, and stays as it is.
    """
    from imblearn.over_sampling import SMOTE

    rows, y = take(features, lesson.rows), lesson.y
    counts = np.bincount(y) if lesson.classes else np.zeros(1, int)
    small = np.flatnonzero((counts > 1) & (counts < counts.max()))
    if len(small):
        rows, y = SMOTE(
            sampling_strategy=dict.fromkeys(small, counts.max()),
            k_neighbors=min(SMOTE_NEIGHBOURS, counts[small].min() - 1),
            random_state=lesson.seed,
        ).fit_resample(rows, y)
    return rows, Lesson(np.arange(len(y)), y, np.ones(len(y)), lesson.classes, lesson.seed)
