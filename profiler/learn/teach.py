"""Teaching learners every head, on several sets of training rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from profiler.form import Array, Scorer
from profiler.learn.forms import Constant, SomeClasses, side_by_side
from profiler.learn.heads import Heads, prior_scores
from profiler.learn.learner import Learner, Lesson
from profiler.learn.resample import reweigh, smote
from profiler.parallel import in_order


@dataclass(frozen=True, eq=False)
class Teacher:
    """Holds the labels, and gives each learner only those of the rows that it may see."""

    heads: Heads
    #: Rows x heads: class positions or numbers, NaN where unknown.
    codes: Array
    weights: Array
    groups: Array
    seed: int
    jobs: int = 1
    unlabelled: Array = field(default_factory=lambda: np.empty(0, np.intp))

    def teach(
        self, learner: Learner, features: Any, trainings: Sequence[Array], resample: str = "none"
    ) -> Iterator[Scorer]:
        """For each set of training rows, yield one scorer of all heads."""
        plans = [
            [self._lesson(rows, head) for head in range(len(self.heads.classes))]
            for rows in trainings
        ]
        teachable = features.shape[1] > 0
        lessons = [
            reweigh(lesson, resample)
            for plan in plans
            for lesson, _ in plan
            if teachable and _has_contrast(lesson)
        ]
        if resample == "smote" and not learner.needs_unlabelled:
            learned = in_order(lambda one: learner.learn(*smote(features, one)), lessons, self.jobs)
        else:
            learned = learner.learn_all(features, lessons, self.jobs) if lessons else iter(())
        for plan in plans:
            yield side_by_side(
                [
                    _for_all_classes(next(learned), seen, classes)
                    if teachable and _has_contrast(lesson)
                    else _prior(lesson, seen, classes)
                    for (lesson, seen), classes in zip(plan, self.heads.classes, strict=True)
                ]
            )

    def _lesson(self, rows: Array, head: int) -> tuple[Lesson, Array]:
        """The lesson, renumbered to the classes that its rows have, and which those are."""
        rows = rows[~np.isnan(self.codes[rows, head])]
        y, seen = self.codes[rows, head], np.empty(0, np.intp)
        if self.heads.classes[head]:
            seen, y = np.unique(y.astype(np.intp), return_inverse=True)
        weights, groups = self.weights[rows], self.groups[rows]
        return Lesson(rows, y, weights, len(seen), self.seed, self.unlabelled, groups), seen


def _has_contrast(lesson: Lesson) -> bool:
    return len(lesson.y) > 1 and bool((lesson.y != lesson.y[0]).any())


def _prior(lesson: Lesson, seen: Array, classes: int) -> Constant:
    return Constant(prior_scores(seen[lesson.y] if classes else lesson.y, lesson.weights, classes))


def _for_all_classes(scorer: Scorer, seen: Array, classes: int) -> Scorer:
    return scorer if len(seen) == classes else SomeClasses(scorer, seen, classes)
