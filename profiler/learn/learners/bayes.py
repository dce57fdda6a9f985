"""Naive Bayes on n-grams, alone or with self-training."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_array

from profiler.errors import ProfilerError
from profiler.form import Array, Scorer
from profiler.learn.forms import Linear
from profiler.learn.heads import probabilities
from profiler.learn.kernels.products import column_sums
from profiler.learn.learner import JointLearner, Lesson
from profiler.learn.learners.sparse import Block, in_blocks
from profiler.learn.matrices import take
from profiler.parallel import in_order


class BayesLearner(JointLearner):
    """Multinomial naive Bayes, for features that are not negative. A number gets its mean.

    ``smoothing`` is in units of a mean entry, shared among the classes by their size so that a
    small class is not flattened. The scores are not calibrated: the stack does that.
    """

    def __init__(self, smoothing: float = 0.5) -> None:
        self.smoothing = smoothing

    def learn_all(self, features: Any, lessons: Sequence[Lesson], jobs: int) -> Iterator[Scorer]:
        matrix = csr_array(features, dtype=np.float32)
        if not (self.smoothing > 0 and matrix.data.min(initial=1) >= 0):
            raise ProfilerError("naive Bayes needs smoothing above 0 and no negative feature")
        smoothing = self.smoothing * float(matrix.data.sum()) / max(matrix.nnz, 1) or 1.0

        def add_up(block: Block) -> Array:
            membership = np.zeros((matrix.shape[0], len(block)), np.float32)
            for lane, (lesson, code) in enumerate(block):
                membership[lesson.rows, lane] = lesson.weights * (lesson.y == code)
            return column_sums(matrix, membership)

        def learn(summed: tuple[Lesson, Array]) -> Scorer:
            lesson, totals = summed
            if not lesson.classes:
                mean = np.average(lesson.y, weights=lesson.weights)
                return Linear(np.zeros_like(totals), np.array([mean]))
            return self._from_totals(totals, smoothing, matrix, lesson)

        totals = in_blocks(add_up, lessons, [one.classes or 1 for one in lessons], jobs)
        return in_order(learn, zip(lessons, totals, strict=True), jobs)

    def _from_totals(
        self, totals: Array, smoothing: float, matrix: csr_array, lesson: Lesson
    ) -> Linear:
        return _log_rates(totals, smoothing)


class SelfTrainingLearner(BayesLearner):
    """Naive Bayes that labels the unlabelled rows and learns from those too, ``rounds`` times over.

    It reads a sample of them that has about ``max_entries`` entries. ``sharpness`` is the spread
    that their scores are given before they become soft labels.
    """

    needs_unlabelled: ClassVar[bool] = True

    def __init__(
        self,
        smoothing: float = 0.5,
        rounds: int = 4,
        sharpness: float = 4.0,
        weight: float = 0.3,
        max_entries: int = 3_000_000,
    ) -> None:
        self.smoothing = smoothing
        self.rounds = rounds
        self.sharpness = sharpness
        self.weight = weight
        self.max_entries = max_entries

    def _from_totals(
        self, totals: Array, smoothing: float, matrix: csr_array, lesson: Lesson
    ) -> Linear:
        guessed = _rows_to_guess(lesson, matrix.shape[0])
        entries = np.diff(matrix.indptr)[guessed].sum()
        rows = take(matrix, guessed[:: entries // self.max_entries + 1])
        shares = np.bincount(lesson.y) / len(lesson.y)
        model = _log_rates(totals, smoothing)
        for _ in range(self.rounds if rows.nnz else 0):
            scores = model.scores(rows)
            scores -= scores.mean(axis=0)
            guesses = probabilities(scores * (self.sharpness / (scores.std() or 1)))
            # Rescale the guesses to the labelled class shares, or one class would take every row.
            for _ in range(10):
                guesses *= shares / (guesses.mean(axis=0) + 1e-12)
                guesses /= guesses.sum(axis=1, keepdims=True)
            model = _log_rates(totals + column_sums(rows, self.weight * guesses), smoothing)
        return model


def _rows_to_guess(lesson: Lesson, rows: int) -> Array:
    """The unlabelled rows, and as large a share of the held-out rows as they are of all rows.

    The model is surer of a row whose guessed label it has learned, and those are the very users
    who are tagged next. Held-out rows that are treated alike let the stack allow for that.
    """
    drawn = np.random.default_rng(lesson.seed).random(rows) < len(lesson.unlabelled) / rows
    drawn[lesson.rows], drawn[lesson.unlabelled] = False, True
    return np.flatnonzero(drawn)


def _log_rates(totals: Array, smoothing: float) -> Linear:
    """From features x classes of summed values to each class's log-rate against the others."""
    # Features go on the last axis, where NumPy is fastest.
    logs = np.array(totals.T, np.float32, order="C")
    sizes = logs.sum(axis=1, keepdims=True) + np.float32(1e-9)
    added = smoothing * sizes / sizes.mean()
    logs += added
    logs /= sizes + added * len(totals)
    np.log(logs, out=logs)
    weights = logs - logs.mean(axis=0) if len(logs) > 2 else np.diff(logs, axis=0)
    return Linear(weights.T, np.zeros(len(weights)))
