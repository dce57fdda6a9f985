"""The training labels as numbers, and fitting a learner to some of their rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from profiler.errors import ProfilerError
from profiler.form import Array, Scorer
from profiler.learn.forms import Constant, Rescaled, SomeClasses, side_by_side
from profiler.learn.heads import Heads, prior_scores, width
from profiler.learn.learner import Learner, Lesson
from profiler.learn.resample import reweigh, smote
from profiler.learn.targets import Target, TargetType, working_scale
from profiler.model.model import Top, heads_of
from profiler.parallel import in_order


@dataclass(frozen=True, eq=False)
class Labels:
    """Every row's labels, weight and group. A head is a class target, a number or a single tag."""

    targets: list[Target]
    #: Rows x heads: class positions or numbers, and NaN where unknown.
    codes: Array
    weights: Array
    #: The same number for copies of one row.
    groups: Array
    #: The rows for self-training: they have no label, and copy no other row.
    unlabelled: Array
    #: For each head, the label as it was given is ``code * unit + centre``.
    unit: Array
    centre: Array

    @classmethod
    def encode(
        cls,
        labels: pd.DataFrame,
        types: Mapping[str, TargetType],
        groups: Array | None,
        sample_weight: Any,
        rows: int,
    ) -> Self:
        """Encode ``labels``, and add rows without any until there are ``rows``."""
        if labels.columns.empty:
            raise ProfilerError("there is no target to learn")
        weights = checked_weights(sample_weight, len(labels))
        read = labels.iloc[np.flatnonzero(weights)]
        targets = [Target.of(name, read[name], types.get(name, "class")) for name in labels]
        known = np.hstack([target.encode(read[target.name]) for target in targets])
        scales = [
            (1.0, 0.0) if classes else working_scale(y[~np.isnan(y)])
            for classes, y in zip(heads_of(targets).classes, known.T, strict=True)
        ]
        unit, centre = np.array(scales).T
        codes = np.full((rows, known.shape[1]), np.nan)
        codes[np.flatnonzero(weights)] = known / unit - centre / unit

        has_label = ~np.isnan(codes).all(axis=1)
        weights = np.r_[weights, np.ones(rows - len(labels))]
        first_copy = _first_copies(groups, len(labels), rows)
        labelled_copies = np.bincount(first_copy, has_label)[first_copy]
        is_unlabelled = (labelled_copies == 0) & (first_copy == np.arange(rows)) & (weights > 0)
        # The learners' penalties are set for a mean weight of 1. Copies share one row's weight.
        weights /= weights[has_label].mean() * np.maximum(labelled_copies, 1)
        return cls(targets, codes, weights, first_copy, np.flatnonzero(is_unlabelled), unit, centre)

    @cached_property
    def heads(self) -> Heads:
        return heads_of(self.targets)

    @cached_property
    def labelled(self) -> Array:
        """The rows that have a label for any target."""
        return np.flatnonzero(~np.isnan(self.codes).all(axis=1))

    def take(self, rows: Array) -> Self:
        """The labels of some of the labelled rows."""
        codes, weights, groups = self.codes[rows], self.weights[rows], self.groups[rows]
        return replace(self, codes=codes, weights=weights, groups=groups, unlabelled=rows[:0])

    def frame(self) -> pd.DataFrame:
        """The codes as a view sees them: a column for each target, or for each of its tags."""
        names = [
            f"{target.name}={target.classes[head]}" if target.type == "tags" else target.name
            for target in self.targets
            for head in range(len(target.heads))
        ]
        return pd.DataFrame(self.codes, columns=names)

    def in_given_units(self, top: Top) -> Top:
        """Numeric targets are centred and scaled for training. Make ``top`` undo that."""
        if (self.unit == 1).all() and not self.centre.any():
            return top
        widths = [width(classes) for classes in self.heads.classes]
        stack = Rescaled(top.stack, self.unit.repeat(widths), self.centre.repeat(widths))
        return replace(top, stack=stack)


def checked_weights(sample_weight: Any, rows: int) -> Array:
    if sample_weight is None:
        return np.ones(rows)
    try:
        weights = np.asarray(sample_weight, float)
    except (TypeError, ValueError) as error:
        raise ProfilerError(f"sample_weight must be numbers: {error}") from error
    if weights.shape != (rows,):
        raise ProfilerError(f"sample_weight needs one number for each of the {rows:,} rows")
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
        raise ProfilerError("sample_weight must be finite, not negative and not all zero")
    return weights


def _first_copies(groups: Array | None, grouped_rows: int, rows: int) -> Array:
    """For each row, the first row of its group. A row past ``groups`` is a group of its own."""
    first_copy = np.arange(rows)
    if groups is not None:
        if len(groups) != grouped_rows:
            raise ProfilerError(f"there are {grouped_rows:,} rows and {len(groups):,} groups")
        _, first, group = np.unique(groups, return_index=True, return_inverse=True)
        first_copy[:grouped_rows] = first[group]
    return first_copy


def fit_learner(
    learner: Learner,
    features: Any,
    labels: Labels,
    training_sets: Sequence[Array],
    resample: str,
    seed: int,
    jobs: int,
) -> Iterator[Scorer]:
    """For each set of training rows, yield a scorer of all heads that saw only their labels."""

    def is_learnable(lesson: Lesson) -> bool:
        return features.shape[1] > 0 and bool((lesson.y != lesson.y[:1]).any())

    def scorer_of(lesson: Lesson, seen: Array, classes: int) -> Scorer:
        if not is_learnable(lesson):
            y = seen[lesson.y] if classes else lesson.y
            return Constant(prior_scores(y, lesson.weights, classes))
        scorer = next(learned)
        return scorer if len(seen) == classes else SomeClasses(scorer, seen, classes)

    heads = range(len(labels.heads.classes))
    by_set = [[_lesson(labels, rows, head, seed) for head in heads] for rows in training_sets]
    lessons = [reweigh(one, resample) for each in by_set for one, _, _ in each if is_learnable(one)]
    # All lessons go to the learner at once, as it may share work among them.
    if resample == "smote" and not learner.needs_unlabelled:
        learned = in_order(lambda one: learner.learn(*smote(features, one)), lessons, jobs)
    else:
        learned = learner.learn_all(features, lessons, jobs) if lessons else iter(())
    for each in by_set:
        yield side_by_side([scorer_of(*head) for head in each])


def _lesson(labels: Labels, rows: Array, head: int, seed: int) -> tuple[Lesson, Array, int]:
    """The training data of one head, from those of ``rows`` that have its label.

    Some classes may be absent from these rows, so the rest are renumbered from 0. Returns the
    lesson, the original numbers of its classes, and how many classes the head has in all.
    """
    rows, classes = rows[~np.isnan(labels.codes[rows, head])], labels.heads.classes[head]
    y, seen = labels.codes[rows, head], np.empty(0, np.intp)
    if classes:
        seen, y = np.unique(y.astype(np.intp), return_inverse=True)
    weights, groups = labels.weights[rows], labels.groups[rows]
    return Lesson(rows, y, weights, len(seen), seed, labels.unlabelled, groups), seen, classes
