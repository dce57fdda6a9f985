"""Decision trees: a forest, or the rounds of boosting."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from profiler.form import Array, Scorer
from profiler.learn.matrices import BLOCK_ROWS, dense, row_blocks

# Added to a forest's shares of votes, so that a class without a vote has a finite score.
VOTE_FLOOR = 0.01


@dataclass(frozen=True, eq=False)
class Trees(Scorer, kind="learn.trees"):
    """The sum of the leaves that a row reaches. All trees' splits share the arrays.

    A row goes to ``children[split, 0]`` if its feature is at most the threshold, else to
    ``children[split, 1]``. A child or root below zero is the leaf ``~child``.
    """

    #: Rounds x score columns, where each column has trees of its own; otherwise trees x 1.
    roots: Array
    feature: Array
    threshold: Array
    #: Whether a missing value goes to the second child.
    missing_right: Array
    children: Array
    #: Leaves x 1 for a score, or leaves x classes for votes.
    leaves: Array
    features: int

    def __post_init__(self) -> None:
        splits = len(self.feature)
        self.require(
            self.feature.shape == self.threshold.shape == self.missing_right.shape == (splits,)
            and self.children.shape == (splits, 2)
            and self.roots.ndim == self.leaves.ndim == 2,
            "arrays do not match in shape",
        )
        self.require(
            self.roots.dtype == self.feature.dtype == self.children.dtype == np.int32
            and self.threshold.dtype == self.leaves.dtype == np.float64
            and self.missing_right.dtype == np.bool_,
            "an array has the wrong type",
        )
        nodes = np.r_[self.roots.ravel(), self.children.ravel()]
        # Children that only point forward make every walk end.
        forward = (self.children < 0) | (self.children > np.arange(splits)[:, None])
        inside = (nodes >= -len(self.leaves)) & (nodes < splits)
        self.require(forward.all() and inside.all(), "a node is out of range")
        known = (self.feature >= 0) & (self.feature < self.features)
        self.require(known.all(), "a feature is out of range")

    def scores(self, features: Any) -> Array:
        sums = self.sums(features)
        if self.leaves.shape[1] == 1:
            return sums
        logs: Array = np.log(sums + VOTE_FLOOR)
        return logs if logs.shape[1] > 2 else np.diff(logs, axis=1)

    def sums(self, features: Any) -> Array:
        """Scores, or each class's share of the votes."""
        # Imported here so that models without trees do not load numba.
        from profiler.learn.forms.walk import add_leaves

        self.require(features.shape[1] == self.features, "features do not match the trees")
        trees = self.roots, self.feature, self.threshold, self.missing_right, self.children
        rows = np.ascontiguousarray(dense(features, np.float32))
        sums = np.zeros((len(rows), self.roots.shape[1] * self.leaves.shape[1]))
        scratch = np.empty(BLOCK_ROWS, np.int32), np.empty(BLOCK_ROWS, np.uint32)
        for block, totals in zip(row_blocks(rows), row_blocks(sums), strict=True):
            add_leaves(block, *trees, self.leaves, *scratch, totals)
        return sums
