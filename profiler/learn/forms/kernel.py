"""Scores from nearness to stored points."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from profiler.form import Array, Scorer
from profiler.learn.forms.linear import Linear
from profiler.learn.matrices import dense, row_blocks


@dataclass(frozen=True, eq=False)
class Kernel(Scorer, kind="learn.kernel"):
    """A linear function of the RBF kernel between a row and each of ``points``."""

    points: Array
    gamma: float
    output: Linear

    def __post_init__(self) -> None:
        self.require(self.points.ndim == 2, "points must be a matrix")
        self.require(len(self.points) == len(self.output.weights), "points do not match weights")

    def scores(self, features: Any) -> Array:
        return np.vstack([self._scores(block) for block in row_blocks(dense(features))])

    def _scores(self, rows: Array) -> Array:
        points = self.points.astype(np.float64)
        squared = (rows**2).sum(axis=1)[:, None] - 2 * rows @ points.T + (points**2).sum(axis=1)
        return self.output.scores(np.exp(-self.gamma * squared))
