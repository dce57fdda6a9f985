"""Linear models for n-grams. The models of all folds, classes and targets train side by side."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from profiler.errors import ProfilerError, require_choice
from profiler.form import Array
from profiler.learn.forms import Linear
from profiler.learn.kernels import simd
from profiler.learn.kernels.coordinate_descent import best_bias, run_epoch
from profiler.learn.kernels.products import add_column_totals, column_sums, csr_parts, product
from profiler.learn.learner import JointLearner, Lesson
from profiler.parallel import in_order

# The bias is the weight of a constant feature whose square is this. A larger one slows the descent.
BIAS_SCALE = 0.25

#: The models that are trained together: each is a lesson and one of its score columns.
Block = Sequence[tuple[Lesson, int]]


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
        scales = _normalised(idf ** np.float32(2 * self.rarity), squares)
        squares *= scales
        solve = partial(self._solve, matrix, scales, squares)
        solved = in_blocks(solve, lessons, [one.width for one in lessons], jobs)
        for lesson, columns in zip(lessons, solved, strict=True):
            yield Linear(columns[:-1], columns[-1].astype(np.float64) + _centre(lesson))

    def _solve(self, matrix: csr_array, scales: Array, squares: Array, block: Block) -> Array:
        """A column for each model: its weights, and last its bias."""
        y, cost = simd.zeros(matrix.shape[0]), simd.zeros(matrix.shape[0])
        hinge = np.zeros(simd.LANES, bool)
        for lane, (lesson, column) in enumerate(block):
            y[lesson.rows, lane] = lesson.column(column) - _centre(lesson)
            cost[lesson.rows, lane] = lesson.weights
            hinge[lane] = self.loss == "hinge" and lesson.classes > 0
        ratios = (
            _normalised(self._squared_ratios(matrix, y, cost), squares) if self.ratios else None
        )
        cost *= self.C
        solution = simd.zeros(matrix.shape[1] + 1)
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
        dual, bias = simd.zeros(len(y)), np.zeros(simd.LANES)
        active = np.ones(simd.LANES, bool)
        threshold = self.tolerance**2 * np.einsum("rl,rl->l", y, y)
        state = y, cost, active, hinge, scales, ratios, dual, weights, bias, BIAS_SCALE
        # Each model stops by its own gradient and sees the same order of rows in any block, so its
        # result does not depend on the models beside it.
        random = np.random.default_rng(seed)
        for _ in range(self.epochs):
            order, gradient = random.permutation(len(y)), np.zeros(simd.LANES)
            run_epoch(indptr, indices, data, order, *state, simd.zeros(4), gradient)
            active &= gradient > threshold
            if not active.any():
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


def in_blocks(
    solve: Callable[[Block], Array], lessons: Sequence[Lesson], widths: Sequence[int], jobs: int
) -> Iterator[Array]:
    """Solve all lessons' columns in blocks of `LANES`, and yield each lesson's as one matrix.

    ``solve`` returns a column for each item of a block. A block may span several lessons.
    """
    columns = [(one, n) for one, width in zip(lessons, widths, strict=True) for n in range(width)]
    blocks = (columns[at : at + simd.LANES] for at in range(0, len(columns), simd.LANES))
    solved, left = in_order(solve, blocks, jobs), np.empty((0, 0))
    for wanted in widths:
        parts = []
        while wanted:
            left = left if left.shape[1] else next(solved)
            parts.append(left[:, :wanted])
            left, wanted = left[:, wanted:], wanted - parts[-1].shape[1]
        yield parts[0] if len(parts) == 1 else np.hstack(parts)


def _centre(lesson: Lesson) -> float:
    """The mean of a numeric target. It is subtracted first, so the penalty does not shrink it."""
    return 0.0 if lesson.classes else float(np.average(lesson.y, weights=lesson.weights))


def _normalised(scales: Array, squares: Array) -> Array:
    """Rescale the features' squared scales, in place, so that rows keep their mean squared norm."""
    scales *= squares.sum() / np.maximum(squares @ scales, 1e-12)
    return scales
