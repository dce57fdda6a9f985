"""Linear models for n-grams: every fold and class of every target in a few passes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from profiler.errors import ProfilerError, require_choice
from profiler.form import Array
from profiler.learn import lanes
from profiler.learn.descent import best_bias, column_totals, count_rows, descend
from profiler.learn.forms import Linear
from profiler.learn.learner import Learner, Lesson
from profiler.threads import in_order

# The bias is the weight of a constant feature whose square is this. A larger one slows the descent.
BIAS_SCALE = 0.25


@dataclass(frozen=True, eq=False)
class Problem:
    """One score column of one lesson."""

    lesson: Lesson
    column: int

    @property
    def y(self) -> Array:
        if not self.lesson.classes:
            return np.asarray(self.lesson.y - self.centre)
        positive = self.column if self.lesson.classes > 2 else 1
        return np.where(self.lesson.y == positive, 1.0, -1.0)

    @property
    def centre(self) -> float:
        """Taken off a number before learning, so that the penalty does not pull it towards 0."""
        return 0.0 if self.lesson.classes else float(self.lesson.y.mean())


class SparseLearner(Learner):
    """A linear SVM (``loss="hinge"``, squared) or ridge regression (``"squared"``, and numbers).

    Features may first be scaled: by their inverse document frequency to the power ``rarity``, and
    with ``ratios`` by their log-count ratio between the class and the rest (Wang and Manning 2012),
    smoothed by ``smoothing``. Training ends when the gradient has fallen to ``tolerance`` of its
    first size, or after ``epochs``.
    """

    def __init__(
        self,
        C: float = 0.5,
        loss: str = "hinge",
        rarity: float = 0.0,
        ratios: bool = False,
        smoothing: float = 1.0,
        epochs: int = 10,
        tolerance: float = 0.15,
    ) -> None:
        self.C = C
        self.loss = loss
        self.rarity = rarity
        self.ratios = ratios
        self.smoothing = smoothing
        self.epochs = epochs
        self.tolerance = tolerance

    def learn(self, features: Any, lesson: Lesson) -> Linear:
        return next(self.learn_all(features, [replace(lesson, rows=np.arange(len(lesson.y)))], 1))

    def learn_all(self, features: Any, lessons: Sequence[Lesson], jobs: int) -> Iterator[Linear]:
        require_choice("loss", self.loss, ("hinge", "squared"))
        if not (self.C > 0 and self.smoothing > 0):
            raise ProfilerError(f"C and smoothing must be above 0; got {self.C}, {self.smoothing}")
        matrix = csr_array(features, dtype=np.float32)
        entries, squares = column_totals(matrix.indices, matrix.data, matrix.shape[1])
        idf = 1 + np.log(np.float32(1 + matrix.shape[0]) / (1 + entries))
        scales = _keeping_length(idf ** np.float32(2 * self.rarity), squares)
        squares *= scales
        problems = [Problem(lesson, column) for lesson in lessons for column in range(lesson.width)]
        blocks = [problems[at : at + lanes.LANES] for at in range(0, len(problems), lanes.LANES)]
        solved = in_order(lambda block: self._solve(matrix, block, scales, squares), blocks, jobs)
        weights, bias = np.empty((matrix.shape[1], 0), np.float32), np.empty(0)
        for lesson in lessons:
            # A lesson's columns may start in one block and end in another.
            parts, wanted = [], lesson.width
            while wanted:
                if not len(bias):
                    weights, bias = next(solved)
                parts.append(Linear(weights[:, :wanted], bias[:wanted]))
                weights, bias, wanted = (
                    weights[:, wanted:],
                    bias[wanted:],
                    max(wanted - len(bias), 0),
                )
            yield Linear(
                np.hstack([one.weights for one in parts]), np.hstack([one.bias for one in parts])
            )

    def _solve(
        self, matrix: csr_array, problems: Sequence[Problem], scales: Array, squares: Array
    ) -> tuple[Array, Array]:
        y, cost, dual = (lanes.zeros(matrix.shape[0]) for _ in range(3))
        hinge = np.zeros(lanes.LANES, bool)
        for lane, problem in enumerate(problems):
            y[problem.lesson.rows, lane] = problem.y
            cost[problem.lesson.rows, lane] = problem.lesson.weights
            hinge[lane] = self.loss == "hinge" and problem.lesson.classes > 0
        ratios = (
            _keeping_length(self._squared_ratios(matrix, y, cost), squares) if self.ratios else None
        )
        cost *= self.C
        weights, bias = lanes.zeros(matrix.shape[1]), np.zeros(lanes.LANES)
        indptr = matrix.indptr.astype(np.int64)
        pending = cost.copy()
        state = y, pending, hinge, scales, ratios, dual, weights, bias, BIAS_SCALE
        random = np.random.default_rng(problems[0].lesson.seed)
        for _ in range(self.epochs):
            # Each model has its own end, and an order that owes nothing to the others in its block.
            order = random.permutation(len(y))
            order = order[pending[order].any(axis=1)]
            if not len(order):
                break
            remaining = descend(indptr, matrix.indices, matrix.data, order, *state)
            pending[:, remaining < self.tolerance] = 0
        best_bias(indptr, matrix.indices, matrix.data, y, cost, hinge, weights, bias, BIAS_SCALE)
        used = len(problems)
        return weights[:, :used], bias[:used] + [problem.centre for problem in problems]

    def _squared_ratios(self, matrix: csr_array, y: Array, weights: Array) -> Array:
        ratios = self._log_shares(matrix, weights * (y > 0))
        ratios -= self._log_shares(matrix, weights * (y < 0))
        return np.square(ratios, out=ratios)

    def _log_shares(self, matrix: csr_array, weights: Array) -> Array:
        counts = lanes.zeros(matrix.shape[1])
        count_rows(matrix.indptr.astype(np.int64), matrix.indices, weights, counts)
        counts += self.smoothing
        counts /= np.ones(len(counts), np.float32) @ counts
        return np.log(counts, out=counts)


def _keeping_length(scales: Array, squares: Array) -> Array:
    """Multiply features' squared scales by what leaves the mean row as long as it was."""
    scales *= squares.sum() / np.maximum(squares @ scales, 1e-12)
    return scales
