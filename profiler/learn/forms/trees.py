"""A forest of decision trees."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from profiler.form import Array, Scorer
from profiler.learn.matrices import dense, row_blocks

# Added to a forest's vote shares, so that a class without a vote has a finite score.
VOTE_FLOOR = 0.01


@dataclass(frozen=True, eq=False)
class Trees(Scorer, kind="learn.trees"):
    """The mean of the leaves that a row reaches. All trees' nodes share the arrays.

    A row goes to ``children[node, 0]`` if its feature is at most the threshold, else to
    ``children[node, 1]``. A leaf is its own child.
    """

    roots: Array
    feature: Array
    threshold: Array
    children: Array
    #: Nodes x 1 for a number; nodes x classes, as shares, otherwise.
    values: Array

    def __post_init__(self) -> None:
        nodes = np.arange(len(self.feature))
        self.require(
            self.feature.shape == self.threshold.shape == self.values.shape[:1]
            and self.children.shape == (len(nodes), 2)
            and self.values.ndim == 2,
            "node arrays differ in length",
        )
        # Children that never point back make every walk end.
        inside = (self.children >= nodes[:, None]) & (self.children < len(nodes))
        self.require(inside.all() and np.isin(self.roots, nodes).all(), "a node is out of range")

    def mean(self, features: Any) -> Array:
        """The mean leaf value: a number, or each class's share of the votes."""
        # scikit-learn grows trees on single precision, so its thresholds assume it.
        rows = dense(features, np.float32)
        self.require(self.feature.max() < rows.shape[1], "a feature is out of range")
        return np.vstack([self.values[self._leaves(b)].mean(axis=1) for b in row_blocks(rows)])

    def scores(self, features: Any) -> Array:
        mean = self.mean(features).astype(np.float64)
        if mean.shape[1] == 1:
            return mean
        logs: Array = np.log(mean + VOTE_FLOOR)
        return logs if logs.shape[1] > 2 else logs[:, 1:] - logs[:, :1]

    def _leaves(self, rows: Array) -> Array:
        starts = np.arange(len(rows))[:, None] * rows.shape[1]
        at = np.tile(self.roots, (len(rows), 1))
        while True:
            right = rows.take(starts + self.feature.take(at)) > self.threshold.take(at)
            after: Array = self.children.take(2 * at + right)
            if np.array_equal(after, at):
                return after
            at = after
