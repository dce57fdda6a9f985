"""What a learner is asked to do, and the base of the learners that a recipe can name."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator

from profiler.form import Array, Scorer
from profiler.learn.heads import width
from profiler.learn.matrices import take
from profiler.parallel import in_order


@dataclass(frozen=True, eq=False)
class Lesson:
    """What a `Learner` is asked to learn: the labels of one head, on the training rows of a fold.

    A head is one class target, one numeric target, or one tag of a multi-label target.

    Parameters
    ----------
    rows : array of int
        The positions of the training rows in the whole feature matrix.
    y : array
        For each of ``rows``, the position of its class, or its number. Numbers of extreme size have
        been rescaled.
    weights : array
        How much each of ``rows`` counts.
    classes : int
        The number of classes, or 0 for a numeric target.
    seed : int
        The seed for any random choice, so that training can be repeated.
    unlabelled : array of int, optional
        The positions of rows that have no label for any target.
    groups : array, optional
        For each of ``rows``, a number that is the same for copies of one row.

    Examples
    --------
    >>> import numpy as np
    >>> from profiler import Lesson
    >>> lesson = Lesson(np.arange(3), np.array([0, 1, 1]), np.ones(3), classes=2, seed=0)
    >>> lesson.width, lesson.column(0).tolist()
    (1, [-1.0, 1.0, 1.0])
    """

    rows: Array
    y: Array
    weights: Array
    classes: int
    seed: int
    unlabelled: Array = field(default_factory=lambda: np.empty(0, np.intp))
    groups: Array | None = None

    @property
    def width(self) -> int:
        """How many columns of scores the head has."""
        return width(self.classes)

    def take(self, positions: Array) -> "Lesson":
        """The lesson on some of its rows."""
        groups = None if self.groups is None else self.groups[positions]
        rows, y, weights = self.rows[positions], self.y[positions], self.weights[positions]
        return replace(self, rows=rows, y=y, weights=weights, groups=groups)

    def column(self, number: int) -> Array:
        """What one column of scores aims at: the number, or +1 for its class and -1 otherwise."""
        if not self.classes:
            return self.y
        return np.where(self.y == self.classes - self.width + number, 1.0, -1.0)


class Learner(BaseEstimator, ABC):  # type: ignore[misc]
    """Base of the learning algorithms that a recipe can name as a member or as the stack.

    A subclass stores its options in ``__init__``, as any scikit-learn estimator does, and writes
    `learn`. The engine calls that once for each head in each fold.

    Attributes
    ----------
    needs_unlabelled : bool, default False
        Set it if the learner needs rows that have no label. It is left out when there are none.

    Examples
    --------
    >>> import numpy as np
    >>> from profiler import Learner, Lesson
    >>> from profiler.learn import Linear
    >>> class LeastSquares(Learner):
    ...     def learn(self, features, lesson):
    ...         weights = np.linalg.lstsq(features, lesson.y[:, None], rcond=None)[0]
    ...         return Linear(weights, np.zeros(1))
    >>> lesson = Lesson(np.arange(2), np.array([2.0, 4.0]), np.ones(2), classes=0, seed=0)
    >>> scorer = LeastSquares().learn(np.array([[1.0], [2.0]]), lesson)
    >>> scorer.scores(np.array([[5.0]])).round().tolist()
    [[10.0]]
    """

    needs_unlabelled: ClassVar[bool] = False

    @abstractmethod
    def learn(self, features: Any, lesson: Lesson) -> Scorer:
        """Learn from ``features``, which holds just the lesson's rows, on one thread.

        Every class from 0 to ``lesson.classes - 1`` occurs in ``lesson.y``.
        """

    def learn_all(self, features: Any, lessons: Sequence[Lesson], jobs: int) -> Iterator[Scorer]:
        """Learn each lesson from its rows of ``features``. Override it to share work among them."""
        return in_order(lambda one: self.learn(take(features, one.rows), one), lessons, jobs)


class JointLearner(Learner):
    """A learner whose lessons share work. Subclasses write `learn_all`."""

    def learn(self, features: Any, lesson: Lesson) -> Scorer:
        return next(self.learn_all(features, [replace(lesson, rows=np.arange(len(lesson.y)))], 1))

    @abstractmethod
    def learn_all(self, features: Any, lessons: Sequence[Lesson], jobs: int) -> Iterator[Scorer]:
        """Learn each lesson from its rows of ``features``."""


def sample(features: Any, lesson: Lesson, max_rows: int | None) -> tuple[Any, Lesson]:
    """Cut a lesson and its features to about ``max_rows`` random rows, keeping every class."""
    lesson = capped(replace(lesson, rows=np.arange(len(lesson.y))), max_rows)
    return take(features, lesson.rows), lesson


def capped(lesson: Lesson, max_rows: int | None) -> Lesson:
    """The lesson on about ``max_rows`` random rows of its own, with every class."""
    if max_rows is None or len(lesson.y) <= max_rows:
        return lesson
    kept = np.random.default_rng(lesson.seed).permutation(len(lesson.y))[:max_rows]
    if lesson.classes:
        kept = np.union1d(kept, np.unique(lesson.y, return_index=True)[1])
    return lesson.take(kept)


def validation_split(lesson: Lesson, share: float) -> tuple[Array, Array]:
    """Positions to train on, and to stop early by: ``share`` of each class, rounded down.

    Copies of a row go where the first of them goes.
    """
    groups = np.arange(len(lesson.y)) if lesson.groups is None else lesson.groups
    first = np.sort(np.unique(groups, return_index=True)[1])
    strata = lesson.y[first] if lesson.classes else np.zeros(len(first))
    rng = np.random.default_rng(lesson.seed)
    by_class = [rng.permutation(first[strata == one]) for one in np.unique(strata)]
    drawn = np.concatenate([one[: int(len(one) * share)] for one in by_class])
    is_held = np.isin(groups, groups[drawn])
    return np.flatnonzero(~is_held), np.flatnonzero(is_held)
