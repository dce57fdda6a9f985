"""Logistic and ridge regression on dense features."""

from typing import Any

import numpy as np
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge

from profiler.errors import require_choice
from profiler.form import Array, Scorer
from profiler.learn.forms import Linear
from profiler.learn.learner import Learner, Lesson, sample


class LinearLearner(Learner):
    """Logistic regression for classes, and ridge regression for numbers.

    ``C`` is the inverse of the penalty's strength. ``penalty`` is ``"l2"``, ``"l1"`` (classes
    only) or ``"none"``. Past ``max_rows``, a sample of the rows is used.
    """

    def __init__(
        self, C: float = 1.0, penalty: str = "l2", max_iter: int = 200, max_rows: int | None = None
    ) -> None:
        self.C = C
        self.penalty = penalty
        self.max_iter = max_iter
        self.max_rows = max_rows

    def learn(self, features: Any, lesson: Lesson) -> Scorer:
        allowed = ("l2", "l1", "none") if lesson.classes else ("l2", "none")
        require_choice("penalty", self.penalty, allowed)
        features, lesson = sample(features, lesson, self.max_rows)
        return export_linear(self._estimator(lesson).fit(features, lesson.y, lesson.weights))

    def _estimator(self, lesson: Lesson) -> Any:
        if not lesson.classes:
            return LinearRegression() if self.penalty == "none" else Ridge(alpha=1 / self.C)
        sparse_solver = "liblinear" if lesson.classes == 2 else "saga"
        return LogisticRegression(
            C=np.inf if self.penalty == "none" else self.C,
            l1_ratio=float(self.penalty == "l1"),
            solver=sparse_solver if self.penalty == "l1" else "lbfgs",
            max_iter=self.max_iter,
            random_state=lesson.seed,
        )


def export_linear(estimator: Any) -> Linear:
    """The form of a fitted scikit-learn linear model."""
    weights: Array = np.atleast_2d(estimator.coef_).T.astype(np.float64)
    return Linear(weights, np.zeros(weights.shape[1]) + estimator.intercept_)
