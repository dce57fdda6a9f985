"""Boosted trees."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from profiler.form import Array, Scorer
from profiler.learn.matrices import dense, row_blocks


@dataclass(frozen=True, eq=False)
class Boosted(Scorer, kind="learn.boosted"):
    """The sum of the leaves that a row reaches. All trees' splits share the arrays.

    A row goes to ``children[split, 0]`` if its feature is at most the threshold, else to
    ``children[split, 1]``. A child or root below zero is the leaf ``~child``.
    """

    #: Rounds x score columns.
    roots: Array
    feature: Array
    threshold: Array
    #: Whether a missing value goes to the second child.
    missing_right: Array
    children: Array
    leaves: Array
    #: Each feature's share of the fall in loss.
    importances: Array

    def __post_init__(self) -> None:
        splits = len(self.feature)
        self.require(
            self.feature.shape == self.threshold.shape == self.missing_right.shape == (splits,)
            and self.children.shape == (splits, 2)
            and (self.roots.ndim, self.leaves.ndim, self.importances.ndim) == (2, 1, 1),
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
        known = (self.feature >= 0) & (self.feature < len(self.importances))
        self.require(known.all(), "a feature is out of range")

    def scores(self, features: Any) -> Array:
        # Imported here so that models without boosted trees do not load numba.
        from profiler.learn.forms.walk import sum_leaves

        self.require(features.shape[1] == len(self.importances), "features do not match the trees")
        trees = self.roots, self.feature, self.threshold, self.missing_right, self.children
        blocks = map(np.ascontiguousarray, row_blocks(dense(features, np.float32)))
        return np.vstack([sum_leaves(block, *trees, self.leaves) for block in blocks])
