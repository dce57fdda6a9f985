"""Scorers that arrange other scorers' columns, or stand in for them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from profiler.form import Array, Scorer
from profiler.learn.forms.kernel import Kernel
from profiler.learn.forms.linear import Linear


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
    if len(linear := [one for one in scorers if isinstance(one, Linear)]) == len(scorers):
        return _joined(linear)
    if isinstance(first, Kernel):
        alike = [one for one in scorers if isinstance(one, Kernel) and one.points is first.points]
        if len(alike) == len(scorers) and all(one.gamma == first.gamma for one in alike):
            return replace(first, output=_joined([one.output for one in alike]))
    return SideBySide(list(scorers))


def _joined(linear: Sequence[Linear]) -> Linear:
    return Linear(np.hstack([one.weights for one in linear]), np.hstack([o.bias for o in linear]))
