"""Logistic and ridge regression on dense features."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit, log_expit
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.utils import check_array

from profiler.errors import ProfilerError, require_choice
from profiler.form import Array, Scorer
from profiler.learn.forms import Linear
from profiler.learn.learner import Learner, Lesson, sample

#: Gives the value and the gradient at some parameters.
Objective = Callable[[Array], tuple[float, Array]]


class LinearLearner(Learner):
    """Logistic regression for classes, and ridge regression for numbers.

    ``C`` is the inverse of the penalty's strength. ``penalty`` is ``"l2"``, ``"l1"`` (classes
    only) or ``"none"``. Logistic regression stops after ``max_iter`` steps, converged or not.
    Past ``max_rows``, a sample of the rows is used.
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
        if not (self.C > 0 and self.max_iter >= 0):
            raise ProfilerError(
                f"C must be above 0, and max_iter from 0 up; got {self.C}, {self.max_iter}"
            )
        features, lesson = sample(features, lesson, self.max_rows)
        if lesson.classes:
            return self._logistic(features, lesson)
        ridge = LinearRegression() if self.penalty == "none" else Ridge(alpha=1 / self.C)
        ridge.fit(features, lesson.y, lesson.weights)
        return Linear(ridge.coef_[:, None].astype(np.float64), np.zeros(1) + ridge.intercept_)

    def _logistic(self, features: Any, lesson: Lesson) -> Linear:
        """Minimise the objective of scikit-learn's `LogisticRegression`, with its L-BFGS settings.

        Recipes stop early on purpose. That class would warn each time, and a warning can only be
        silenced for the whole process.
        """
        precisions = [np.float64] if self.penalty == "l1" else [np.float64, np.float32]
        matrix = check_array(features, accept_sparse="csr", dtype=precisions, order="C")
        weights = lesson.weights.astype(matrix.dtype)
        log_loss = partial(_log_loss, matrix, lesson.y, weights)
        strength = 0.0 if self.penalty == "none" else 1 / (self.C * float(weights.sum()))
        # A row for each feature, and a last one for the bias.
        start = np.zeros((matrix.shape[1] + 1, lesson.width), matrix.dtype)
        solve = _minimise_l1 if self.penalty == "l1" else _minimise_l2
        solution = solve(log_loss, strength, start, self.max_iter).astype(np.float64)
        return Linear(solution[:-1], solution[-1])


def _log_loss(matrix: Any, y: Array, weights: Array, parameters: Array) -> tuple[float, Array]:
    """The weighted mean log-loss, and its gradient.

    L-BFGS magnifies rounding, so this rounds to the matrix's precision just where scikit-learn
    does, and finds the same weights.
    """
    dtype, total = matrix.dtype, weights.sum()
    scores = matrix @ parameters[:-1].astype(dtype) + parameters[-1].astype(dtype)
    if parameters.shape[1] == 1:
        log_odds = scores[:, 0].astype(np.float64)
        losses = (-log_expit(log_odds * (2 * y - 1)) * weights).astype(dtype)
        errors = ((expit(log_odds) - y) * weights).astype(dtype)[:, None]
    else:
        own_class = np.arange(len(y)), y
        highest = scores.max(axis=1, keepdims=True).astype(np.float64)
        odds = np.exp(scores - highest).astype(dtype)
        sums = odds.sum(axis=1, keepdims=True, dtype=np.float64).astype(dtype)
        log_sums = (np.log(sums, dtype=np.float64) + highest).astype(dtype)
        losses, errors = (log_sums[:, 0] - scores[own_class]) * weights, odds / sums
        errors[own_class] -= 1
        errors *= weights[:, None]
    errors /= total
    return float(losses.sum() / total), np.vstack([(errors.T @ matrix).T, errors.sum(axis=0)])


def _minimise_l2(loss: Objective, strength: float, start: Array, max_iter: int) -> Array:
    def objective(parameters: Array) -> tuple[float, Array]:
        value, gradient = loss(parameters)
        penalised = parameters[:-1]
        gradient[:-1] += strength * penalised
        return value + float(strength / 2 * np.vdot(penalised, penalised)), gradient

    return _lbfgs(objective, start, max_iter, 1e-4)


def _minimise_l1(loss: Objective, strength: float, start: Array, max_iter: int) -> Array:
    """Write each weight as a difference of two that are never negative: their penalty is smooth."""
    penalties = np.full(start.shape, strength)
    if start.shape[1] > 1:  # As in liblinear, the bias of two classes is penalised too.
        penalties[-1] = 0

    def objective(halves: Array) -> tuple[float, Array]:
        value, gradient = loss(halves[0] - halves[1])
        return value + (penalties * halves).sum(), penalties + np.stack([gradient, -gradient])

    halves = _lbfgs(objective, np.stack([start, start]), max_iter, 1e-6, Bounds(0))
    return np.asarray(halves[0] - halves[1])


def _lbfgs(
    objective: Objective, start: Array, max_iter: int, gtol: float, bounds: Bounds | None = None
) -> Array:
    def flattened(parameters: Array) -> tuple[float, Array]:
        value, gradient = objective(parameters.reshape(start.shape))
        return value, gradient.ravel()

    options = {"maxiter": max_iter, "maxls": 50, "gtol": gtol, "ftol": 64 * np.spacing(1.0)}
    found = minimize(
        flattened, start.ravel(), method="L-BFGS-B", jac=True, bounds=bounds, options=options
    )
    return np.asarray(found.x, start.dtype).reshape(start.shape)
