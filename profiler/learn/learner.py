"""What a learner is asked to do, and the base of the learners that a recipe can name."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from profiler.form import Array, Scorer
from profiler.threads import in_order


@dataclass(frozen=True, eq=False)
class Lesson:
    """One head to learn from some of the rows."""

    rows: Array
    #: For each of ``rows``, a class position or a number.
    y: Array
    weights: Array
    #: 0 for a number.
    classes: int
    seed: int

    @property
    def width(self) -> int:
        """How many columns of scores the head has."""
        return self.classes if self.classes > 2 else 1


class Learner(BaseEstimator, ABC):
    """Base of the learners. The constructor only stores options; subclasses write `learn`."""

    @abstractmethod
    def learn(self, features: Any, lesson: Lesson) -> Scorer:
        """Learn from ``features``, which holds just the lesson's rows, on one thread.

        Every class from 0 to ``lesson.classes - 1`` occurs in ``lesson.y``.
        """

    def learn_all(self, features: Any, lessons: Sequence[Lesson], jobs: int) -> Iterator[Scorer]:
        """Learn each lesson from its rows of ``features``. Override it to share work among them."""
        return in_order(lambda one: self.learn(take(features, one.rows), one), lessons, jobs)


def take(features: Any, rows: Array) -> Any:
    """Some rows of a frame, an array or a sparse matrix."""
    if len(rows) == features.shape[0] and np.array_equal(rows, np.arange(len(rows))):
        return features
    return features.iloc[rows] if hasattr(features, "iloc") else features[rows]
