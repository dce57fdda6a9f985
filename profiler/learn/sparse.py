"""Linear models for n-grams: every fold and class of every target in a few passes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from profiler.errors import require_choice
from profiler.form import Array
from profiler.learn import lanes
from profiler.learn.descent import column_squares, count_rows, descend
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

    With ``ratios``, each feature is first scaled by its log-count ratio between the class and the
    rest (Wang and Manning 2012), smoothed by ``smoothing``. Training ends when the gradient has
    fallen to ``tolerance`` of its first size, or after ``epochs``.
    """

    def __init__(
        self,
        C: float = 0.5,
        loss: str = "hinge",
        ratios: bool = False,
        smoothing: float = 1.0,
        epochs: int = 10,
        tolerance: float = 0.05,
    ) -> None:
        self.C = C
        self.loss = loss
        self.ratios = ratios
        self.smoothing = smoothing
        self.epochs = epochs
        self.tolerance = tolerance

    def learn(self, features: Any, lesson: Lesson) -> Linear:
        return next(self.learn_all(features, [replace(lesson, rows=np.arange(len(lesson.y)))], 1))

    def learn_all(self, features: Any, lessons: Sequence[Lesson], jobs: int) -> Iterator[Linear]:
        require_choice("loss", self.loss, ("hinge", "squared"))
        matrix = csr_array(features, dtype=np.float32)
        problems = [Problem(lesson, column) for lesson in lessons for column in range(lesson.width)]
        blocks = [problems[at : at + lanes.LANES] for at in range(0, len(problems), lanes.LANES)]
        squares = (
            column_squares(matrix.indices, matrix.data, matrix.shape[1]) if self.ratios else None
        )
        solved = in_order(lambda block: self._solve(matrix, block, squares), blocks, jobs)
        columns = (column for block in solved for column in block)
        for lesson in lessons:
            weights, bias = zip(*islice(columns, lesson.width), strict=True)
            yield Linear(np.stack(weights, axis=1), np.array(bias))

    def _solve(
        self, matrix: csr_array, problems: Sequence[Problem], squares: Array | None
    ) -> list[tuple[Array, float]]:
        parts = matrix.indptr.astype(np.int64), matrix.indices, matrix.data
        y, cost, dual = (lanes.zeros(matrix.shape[0]) for _ in range(3))
        hinge = np.zeros(lanes.LANES, bool)
        for lane, problem in enumerate(problems):
            y[problem.lesson.rows, lane] = problem.y
            cost[problem.lesson.rows, lane] = problem.lesson.weights
            hinge[lane] = self.loss == "hinge" and problem.lesson.classes > 0
        scales = None if squares is None else self._scales(matrix, y, cost, squares)
        cost *= self.C
        weights, bias = lanes.zeros(matrix.shape[1]), np.zeros(lanes.LANES)
        rows, random = (
            np.flatnonzero(cost.any(axis=1)),
            np.random.default_rng(problems[0].lesson.seed),
        )
        for _ in range(self.epochs):
            state = dual, weights, bias, BIAS_SCALE
            if (
                descend(*parts, random.permutation(rows), y, cost, hinge, scales, *state)
                < self.tolerance
            ):
                break
        return [(weights[:, lane], bias[lane] + one.centre) for lane, one in enumerate(problems)]

    def _scales(self, matrix: csr_array, y: Array, weights: Array, squares: Array) -> Array:
        """Squared log-count ratios, scaled so that the mean row keeps its length."""
        logs = []
        for side in (y > 0, y < 0):
            totals = lanes.zeros(matrix.shape[1])
            count_rows(matrix.indptr.astype(np.int64), matrix.indices, weights * side, totals)
            totals += self.smoothing
            totals /= totals.sum(axis=0)
            logs.append(np.log(totals, out=totals))
        scales = logs[0]
        scales -= logs[1]
        np.square(scales, out=scales)
        scales *= squares.sum() / np.maximum(squares @ scales, 1e-12)
        return scales
