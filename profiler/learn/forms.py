"""The shared forms that learners export to. They score without a training library."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from profiler.form import Array, Scorer
from profiler.learn.heads import Heads
from profiler.learn.matrices import BLOCK_ROWS, dense, row_blocks


@dataclass(frozen=True, eq=False)
class Linear(Scorer, kind="learn.linear"):
    """The saved form of any linear model: ``features @ weights + bias``, dense or sparse.

    Parameters
    ----------
    weights : array of shape (features, score columns)
        For a scikit-learn model, ``coef_.T``.
    bias : array of shape (score columns,)
        For a scikit-learn model, ``intercept_``.

    Examples
    --------
    >>> import numpy as np
    >>> from profiler.learn import Linear
    >>> Linear(np.array([[2.0], [-1.0]]), np.array([0.5])).scores(np.array([[3, 1]])).tolist()
    [[5.5]]
    """

    weights: Array
    bias: Array

    def __post_init__(self) -> None:
        self.require(self.weights.ndim == 2, "weights must be a matrix")
        self.require(self.bias.shape == self.weights.shape[1:], "bias does not match weights")

    @cached_property
    def _working_weights(self) -> Array:
        # Half precision is for storage; nothing computes in it.
        return np.ascontiguousarray(self.weights, np.result_type(self.weights, np.float32))

    def scores(self, features: Any) -> Array:
        self.require(features.shape[1] == len(self.weights), "features do not match weights")
        weights = self._working_weights
        if not hasattr(features, "tocsr"):
            sums = np.asarray(features, np.float64) @ weights
        elif features.dtype == weights.dtype == np.float32:
            # Imported here so that models of tables do not load numba.
            from profiler.learn.kernels.products import product

            sums = product(features.tocsr(), weights)
        else:
            sums = features @ weights
        return np.asarray(np.add(sums, self.bias, dtype=np.float64))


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


@dataclass(frozen=True, eq=False)
class Layers(Scorer, kind="learn.layers"):
    """Linear layers with ReLU between them, plus an optional path from input straight to output.

    Scaling and batch norm are linear once trained, so they are folded into the layers.
    """

    layers: list[Linear]
    skip: Linear | None = None
    #: Loss after each epoch, by name ("training", "validation"), for plots.
    history: dict[str, list[float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.require(self.layers, "no layers")

    def scores(self, features: Any) -> Array:
        return np.vstack([self._scores(block) for block in row_blocks(dense(features))])

    def _scores(self, rows: Array) -> Array:
        hidden = rows
        for layer in self.layers[:-1]:
            hidden = np.maximum(layer.scores(hidden), 0)
        output = self.layers[-1].scores(hidden)
        return output if self.skip is None else output + self.skip.scores(rows)


# Added to a forest's shares of votes, so that a class without a vote has a finite score.
VOTE_FLOOR = 0.01


@dataclass(frozen=True, eq=False)
class Trees(Scorer, kind="learn.trees"):
    """The saved form of forests and boosted trees: the sum of the leaves that a row reaches.

    `export_forest` makes one from scikit-learn's trees. The splits of all trees share the arrays. A
    child or root below zero stands for the leaf ``~child``.

    Parameters
    ----------
    roots : int32 array
        Each tree's first node. The shape is (rounds, score columns) where each column has trees of
        its own, and otherwise (trees, 1).
    feature : int32 array
        The feature that each split looks at.
    threshold : float64 array
        A row goes to a split's first child if its feature is at most this, else to the second.
    missing_right : bool array
        Whether a missing value goes to the second child.
    children : int32 array of shape (splits, 2)
        Each split's children, which must come after it.
    leaves : float64 array
        The shape is (leaves, 1) for scores, or (leaves, classes) for votes.
    features : int
        The number of features that the trees were trained on.

    Examples
    --------
    >>> import numpy as np
    >>> from profiler.learn import Trees
    >>> stump = Trees(
    ...     roots=np.int32([[0]]),
    ...     feature=np.int32([0]),
    ...     threshold=np.array([18.0]),
    ...     missing_right=np.array([False]),
    ...     children=np.int32([[~0, ~1]]),
    ...     leaves=np.array([[-1.0], [1.0]]),
    ...     features=1,
    ... )
    >>> stump.scores(np.array([[12.0], [30.0]])).tolist()
    [[-1.0], [1.0]]
    """

    roots: Array
    feature: Array
    threshold: Array
    missing_right: Array
    children: Array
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
        from profiler.learn.kernels.trees import add_leaves

        self.require(features.shape[1] == self.features, "features do not match the trees")
        trees = self.roots, self.feature, self.threshold, self.missing_right, self.children
        rows = np.ascontiguousarray(dense(features, np.float32))
        sums = np.zeros((len(rows), self.roots.shape[1] * self.leaves.shape[1]))
        scratch = np.empty(BLOCK_ROWS, np.int32), np.empty(BLOCK_ROWS, np.uint32)
        for block, totals in zip(row_blocks(rows), row_blocks(sums), strict=True):
            add_leaves(block, *trees, self.leaves, *scratch, totals)
        return sums


@dataclass(frozen=True, eq=False)
class Blend(Scorer, kind="learn.blend"):
    """A weighted sum of the members' scores, then a correction that reads every head's sum."""

    #: The number of classes of each head.
    heads: list[int]
    #: Members x score columns.
    weights: Array
    bias: Array
    correction: Linear

    def __post_init__(self) -> None:
        shape = (Heads(self.heads).width,)
        self.require(
            self.weights.shape[1:] == self.bias.shape == self.correction.bias.shape == shape,
            "weights do not match heads",
        )

    def scores(self, features: Any) -> Array:
        by_member = features.reshape(len(features), *self.weights.shape)
        summed: Array = np.einsum("rmc,mc->rc", by_member, self.weights) + self.bias
        return np.asarray(summed + self.correction.scores(evidence(Heads(self.heads), summed)))


def evidence(heads: Heads, summed: Array) -> Array:
    """The correction's features: every head's sums, and its probabilities.

    With probabilities it can learn rules across targets, such as that a child is no graduate.
    """
    return np.hstack([summed, heads.expectations(summed)])


@dataclass(frozen=True, eq=False)
class Rescaled(Scorer, kind="learn.rescaled"):
    """``scores * unit + centre``. Without a ``scorer``, the features are the scores."""

    scorer: Scorer | None
    unit: Array
    centre: Array

    def __post_init__(self) -> None:
        self.require(self.unit.shape == self.centre.shape, "units do not match centres")

    def scores(self, features: Any) -> Array:
        scores = features if self.scorer is None else self.scorer.scores(features)
        self.require(scores.shape[1:] == self.unit.shape, "units do not match scores")
        return np.asarray(scores * self.unit + self.centre)


@dataclass(frozen=True, eq=False)
class SomeClasses(Scorer, kind="learn.some-classes"):
    """A scorer that saw only some classes. The others get each row's lowest score."""

    scorer: Scorer
    seen: Array
    classes: int

    def scores(self, features: Any) -> Array:
        scores = self.scorer.scores(features)
        if len(self.seen) == 2:
            scores = scores * [-0.5, 0.5]
        full: Array = np.repeat(scores.min(axis=1, keepdims=True), self.classes, axis=1)
        full[:, self.seen] = scores
        return full


@dataclass(frozen=True, eq=False)
class Constant(Scorer, kind="learn.constant"):
    """The same scores for every row: all that can be learned from one class or no features."""

    values: Array

    def __post_init__(self) -> None:
        self.require(self.values.ndim == 1, "values must be a vector")

    def scores(self, features: Any) -> Array:
        return np.tile(self.values, (features.shape[0], 1))


@dataclass(frozen=True, eq=False)
class SideBySide(Scorer, kind="learn.side-by-side"):
    """The scores of each head's scorer, in order."""

    scorers: list[Scorer]

    def scores(self, features: Any) -> Array:
        return np.hstack([scorer.scores(features) for scorer in self.scorers])


def side_by_side(scorers: Sequence[Scorer]) -> Scorer:
    """One scorer for several. Where they can merge they do, so that the features are read once."""
    first = scorers[0]
    if len(scorers) == 1:
        return first
    # Only the exact types merge, because a subclass may score in its own way.
    if len(linear := [one for one in scorers if type(one) is Linear]) == len(scorers):
        return _joined(linear)
    if type(first) is Kernel:
        alike = [one for one in scorers if type(one) is Kernel and one.points is first.points]
        can_join = all(one.gamma == first.gamma and type(one.output) is Linear for one in alike)
        if len(alike) == len(scorers) and can_join:
            return replace(first, output=_joined([one.output for one in alike]))
    return SideBySide(list(scorers))


def _joined(linear: Sequence[Linear]) -> Linear:
    return Linear(np.hstack([one.weights for one in linear]), np.hstack([o.bias for o in linear]))
