"""Support vector machines with the RBF kernel."""

from typing import Any

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.svm import SVC, SVR

from profiler.form import Array, Scorer
from profiler.learn.forms import Kernel, Linear
from profiler.learn.learner import Learner, Lesson, sample
from profiler.learn.matrices import dense
from profiler.learn.sparse import SparseLearner


class SvmLearner(Learner):
    """An RBF SVM, one class against the rest.

    With ``landmarks`` it is a linear SVM on that many Nystroem features, whose cost is linear in
    the rows; without, the exact one, whose cost is at least quadratic. ``gamma`` defaults to one
    over the features' total variance. Past ``max_rows``, a sample of the rows is used.
    """

    def __init__(
        self,
        C: float = 1.0,
        gamma: float | None = None,
        landmarks: int | None = None,
        max_rows: int | None = None,
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.landmarks = landmarks
        self.max_rows = max_rows

    def learn(self, features: Any, lesson: Lesson) -> Scorer:
        features, lesson = sample(features, lesson, self.max_rows)
        rows = dense(features)
        gamma = self.gamma or 1 / (float(rows.var(axis=0).sum()) or 1.0)
        if self.landmarks is None:
            return self._exact(rows, lesson, gamma)
        return self._approximate(rows, lesson, gamma, min(self.landmarks, len(rows)))

    def _exact(self, rows: Array, lesson: Lesson, gamma: float) -> Kernel:
        weights, bias = np.zeros((len(rows), lesson.width)), np.zeros(lesson.width)
        for column, y in enumerate(lesson.columns().T):
            machine = (SVC if lesson.classes else SVR)(C=self.C, gamma=gamma)
            machine.fit(rows, y, lesson.weights)
            weights[machine.support_, column] = machine.dual_coef_[0]
            bias[column] = machine.intercept_[0]
        support = weights.any(axis=1)
        return Kernel(rows[support].astype(np.float32), gamma, Linear(weights[support], bias))

    def _approximate(self, rows: Array, lesson: Lesson, gamma: float, landmarks: int) -> Kernel:
        mapping = Nystroem(gamma=gamma, n_components=landmarks, random_state=lesson.seed)
        linear = SparseLearner(C=self.C).learn(mapping.fit_transform(rows), lesson)
        output = Linear(mapping.normalization_.T @ linear.weights, linear.bias)
        return Kernel(mapping.components_.astype(np.float32), gamma, output)
