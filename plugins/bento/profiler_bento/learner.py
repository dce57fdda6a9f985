"""Fitting the Gaussian process of sales."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize

from profiler import Array, Learner, Lesson, ProfilerError
from profiler_bento.forms import EFFECTS, Process, Reader, grams_of, likeness

NOISE = 0.1
#: The variance of the prior on the logarithm of each effect's size.
DOUBT = 0.5


class ProcessLearner(Learner):
    """Sizes each effect by its marginal likelihood, so nothing is tuned on held-out days.

    The cost is cubic, so it learns from the latest ``max_days``.
    """

    def __init__(self, max_days: int = 600) -> None:
        self.max_days = max_days

    def learn(self, features: Any, lesson: Lesson) -> Process:
        if not isinstance(features, pd.DataFrame):
            raise ProfilerError('it reads the days as they are: give it one view of kind "types"')
        latest = np.argsort(features["date"].to_numpy(), kind="stable")[-self.max_days :]
        rows, sales = features.iloc[latest], np.log1p(lesson.y[latest])
        reader = _reader(rows, features["date"].min())
        days = reader.transform(rows)
        alike = likeness(days, days)
        kernels = np.array([*(alike[name] for name in EFFECTS), np.eye(len(rows))])
        sizes, weights = _fit(kernels, sales - sales.mean(), np.log([*EFFECTS.values(), NOISE]))
        named = dict(zip(EFFECTS, sizes[:-1].tolist(), strict=True))
        return Process(reader, days, weights, named, float(sales.mean()))


def _reader(rows: pd.DataFrame, first_day: pd.Timestamp) -> Reader:
    counts = Counter(gram for name in rows["name"] for gram in grams_of(name))
    temperatures = rows["temperature"].dropna()
    return Reader(
        first_day=first_day.isoformat(),
        usual_temperature=float(temperatures.mean()) if len(temperatures) else 0.0,
        events=sorted(set(rows["event"]) - {""}),
        grams={gram: 1 + float(np.log((len(rows) + 1) / (n + 1))) for gram, n in counts.items()},
    )


def _fit(kernels: Array, sales: Array, prior: Array) -> tuple[Array, Array]:
    """The likeliest size of each kernel's effect, and each day's weight given those."""

    def factor(log_sizes: Array) -> Any:
        return cho_factor(1 + np.tensordot(np.exp(2 * log_sizes), kernels, 1))

    def surprise(log_sizes: Array) -> tuple[float, Array]:
        root, off = factor(log_sizes), log_sizes - prior
        inverse = cho_solve(root, np.eye(len(sales)))
        weights = inverse @ sales
        value = sales @ weights / 2 + np.log(np.diag(root[0])).sum() + off @ off / (2 * DOUBT)
        slope = np.tensordot(kernels, inverse - np.outer(weights, weights), 2)
        return value, np.exp(2 * log_sizes) * slope + off / DOUBT

    best = minimize(surprise, prior, jac=True, bounds=np.c_[prior - 4, prior + 4]).x
    return np.exp(best), cho_solve(factor(best), sales)
