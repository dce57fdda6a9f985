"""Linear models for n-grams: every fold and class of every target in a few passes."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from profiler.errors import ProfilerError, require_choice
from profiler.form import Array
from profiler.learn.forms import Linear
from profiler.learn.lanes import vector
from profiler.learn.lanes.blocks import Block, in_blocks
from profiler.learn.lanes.descent import add_column_totals, best_bias, descend
from profiler.learn.lanes.products import column_sums, csr_parts, product
from profiler.learn.learner import JointLearner, Lesson

# The bias is the weight of a constant feature whose square is this. A larger one slows the descent.
BIAS_SCALE = 0.25


class SparseLearner(JointLearner):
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

    def learn_all(self, features: Any, lessons: Sequence[Lesson], jobs: int) -> Iterator[Linear]:
        require_choice("loss", self.loss, ("hinge", "squared"))
        if not (self.C > 0 and self.smoothing > 0):
            raise ProfilerError(f"C and smoothing must be above 0; got {self.C}, {self.smoothing}")
        matrix = csr_array(features, dtype=np.float32)
        entries, squares = np.zeros((2, matrix.shape[1]), np.float32)
        add_column_totals(*csr_parts(matrix)[1:], entries, squares)
        idf = 1 + np.log(np.float32(1 + matrix.shape[0]) / (1 + entries))
        scales = _keeping_length(idf ** np.float32(2 * self.rarity), squares)
        squares *= scales
        solve = partial(self._solve, matrix, scales, squares)
        solved = in_blocks(solve, lessons, [one.width for one in lessons], jobs)
        for lesson, columns in zip(lessons, solved, strict=True):
            yield Linear(columns[:-1], columns[-1].astype(np.float64) + _centre(lesson))

    def _solve(self, matrix: csr_array, scales: Array, squares: Array, block: Block) -> Array:
        """A column for each model: its weights, and last its bias."""
        y, cost = vector.zeros(matrix.shape[0]), vector.zeros(matrix.shape[0])
        hinge = np.zeros(vector.LANES, bool)
        for lane, (lesson, column) in enumerate(block):
            y[lesson.rows, lane] = lesson.column(column) - _centre(lesson)
            cost[lesson.rows, lane] = lesson.weights
            hinge[lane] = self.loss == "hinge" and lesson.classes > 0
        ratios = (
            _keeping_length(self._squared_ratios(matrix, y, cost), squares) if self.ratios else None
        )
        cost *= self.C
        solution = vector.zeros(matrix.shape[1] + 1)
        bias = self._descend(matrix, y, cost, hinge, scales, ratios, solution, block[0][0].seed)
        # In place: with a million rows, each of these takes 64 MB on each thread.
        errors = product(matrix, solution)
        errors -= y
        y *= hinge
        solution[-1] = best_bias(errors, y, cost, bias, BIAS_SCALE)
        return solution[:, : len(block)]

    def _descend(
        self,
        matrix: csr_array,
        y: Array,
        cost: Array,
        hinge: Array,
        scales: Array,
        ratios: Array | None,
        weights: Array,
        seed: int,
    ) -> Array:
        """Train ``weights``, and return the biases."""
        indptr, indices, data = csr_parts(matrix)
        dual, bias = vector.zeros(len(y)), np.zeros(vector.LANES)
        pending, enough = (
            np.ones(vector.LANES, bool),
            self.tolerance**2 * np.einsum("rl,rl->l", y, y),
        )
        state = y, cost, pending, hinge, scales, ratios, dual, weights, bias, BIAS_SCALE
        # Each model has its own end, and an order that owes nothing to the others in its block.
        random = np.random.default_rng(seed)
        for _ in range(self.epochs):
            order, gradient = random.permutation(len(y)), np.zeros(vector.LANES)
            descend(indptr, indices, data, order, *state, vector.zeros(4), gradient)
            pending &= gradient > enough
            if not pending.any():
                break
        return bias

    def _squared_ratios(self, matrix: csr_array, y: Array, weights: Array) -> Array:
        ratios = self._log_shares(matrix, weights * (y > 0))
        ratios -= self._log_shares(matrix, weights * (y < 0))
        return np.square(ratios, out=ratios)

    def _log_shares(self, matrix: csr_array, weights: Array) -> Array:
        counts = column_sums(matrix, weights, presence=True)
        counts += self.smoothing
        counts /= np.ones(len(counts), np.float32) @ counts
        return np.log(counts, out=counts)


def _centre(lesson: Lesson) -> float:
    """What is taken off a number before learning, so that the penalty does not pull it to 0."""
    return 0.0 if lesson.classes else float(lesson.y.mean())


def _keeping_length(scales: Array, squares: Array) -> Array:
    """Multiply features' squared scales by what leaves the mean row as long as it was."""
    scales *= squares.sum() / np.maximum(squares @ scales, 1e-12)
    return scales
