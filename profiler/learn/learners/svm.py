"""Support vector machines with the RBF kernel."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.svm import SVC, SVR

from profiler.errors import ProfilerError
from profiler.form import Array, Scorer
from profiler.learn.forms import Kernel, Linear
from profiler.learn.learner import JointLearner, Lesson, capped
from profiler.learn.learners.sparse import SparseLearner
from profiler.learn.matrices import dense, take
from profiler.parallel import in_order

# Landmarks and gamma are taken from about this many rows.
SAMPLE_ROWS = 5_000


class SvmLearner(JointLearner):
    """An RBF SVM, one class against the rest.

    With ``landmarks`` it is a linear SVM on that many Nystroem features, whose cost is linear in
    the rows; without, the exact one, whose cost is at least quadratic. ``gamma`` defaults to one
    over the features' total variance. Past ``max_rows``, a sample of the rows is used.

    A landmark is a training row, which the model then holds. With ``landmark_rows`` above 1, it is
    the mean of that many similar rows instead, of which none is a copy of another.
    """

    def __init__(
        self,
        C: float = 1.0,
        gamma: float | None = None,
        landmarks: int | None = None,
        max_rows: int | None = None,
        landmark_rows: int = 1,
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.landmarks = landmarks
        self.max_rows = max_rows
        self.landmark_rows = landmark_rows

    def learn_all(self, features: Any, lessons: Sequence[Lesson], jobs: int) -> Iterator[Scorer]:
        lessons = [capped(one, self.max_rows) for one in lessons]
        if self.landmarks is None:
            if self.landmark_rows > 1:
                raise ProfilerError("landmark_rows needs landmarks")
            return in_order(partial(self._exact, features), lessons, jobs)
        return self._approximate(features, lessons, jobs, self.landmarks)

    def _gamma(self, rows: Array) -> float:
        return self.gamma or 1 / (float(rows.var(axis=0).sum()) or 1.0)

    def _exact(self, features: Any, lesson: Lesson) -> Scorer:
        rows = dense(take(features, lesson.rows))
        gamma = self._gamma(rows)
        weights, bias = np.zeros((len(rows), lesson.width)), np.zeros(lesson.width)
        for column in range(lesson.width):
            machine = (SVC if lesson.classes else SVR)(C=self.C, gamma=gamma)
            machine.random_state = lesson.seed  # Or it draws from NumPy's global generator.
            machine.fit(rows, lesson.column(column), lesson.weights)
            weights[machine.support_, column] = machine.dual_coef_[0]
            bias[column] = machine.intercept_[0]
        support = weights.any(axis=1)
        return Kernel(rows[support].astype(np.float32), gamma, Linear(weights[support], bias))

    def _approximate(
        self, features: Any, lessons: Sequence[Lesson], jobs: int, landmarks: int
    ) -> Iterator[Scorer]:
        """Linear SVMs on Nystroem features. These use no label, so all lessons share them."""
        stride = max(features.shape[0] // max(SAMPLE_ROWS, landmarks), 1)
        some = dense(take(features, np.arange(0, features.shape[0], stride)))
        gamma, count = self._gamma(some), min(landmarks, len(some))
        if self.landmark_rows > 1:
            lesson = max(lessons, key=lambda one: len(one.rows))
            some = _neighbourhoods(features, lesson, count, self.landmark_rows)
            count = len(some)
        mapping = Nystroem(gamma=gamma, n_components=count, random_state=lessons[0].seed).fit(some)
        points = mapping.components_.astype(np.float32)
        used = np.unique(np.concatenate([one.rows for one in lessons]))
        mapped = mapping.transform(dense(take(features, used)))
        renumbered = [replace(one, rows=np.searchsorted(used, one.rows)) for one in lessons]
        for one in SparseLearner(C=self.C).learn_all(mapped, renumbered, jobs):
            yield Kernel(points, gamma, Linear(mapping.normalization_.T @ one.weights, one.bias))


def _neighbourhoods(features: Any, lesson: Lesson, count: int, size: int) -> Array:
    """The means of up to ``count`` groups of ``size`` nearby rows. No row is in two of them."""
    groups = lesson.rows if lesson.groups is None else lesson.groups
    distinct = lesson.rows[np.unique(groups, return_index=True)[1]]
    drawn = np.random.default_rng(lesson.seed).permutation(distinct)[: 2 * count * size]
    rows = dense(take(features, drawn))
    means: list[Array] = []
    while len(means) < count and len(rows) >= size:
        nearest = np.argsort(np.square(rows - rows[0]).sum(axis=1), kind="stable")[:size]
        means.append(rows[nearest].mean(axis=0))
        rows = np.delete(rows, nearest, axis=0)
    return np.array(means or [np.zeros(rows.shape[1])])
