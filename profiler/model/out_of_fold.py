"""The engine's second stage: fitting the members in every fold, and scoring the held-out rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from profiler.errors import ProfilerError, blaming
from profiler.form import Array, Scorer
from profiler.learn.learner import Learner
from profiler.learn.matrices import take
from profiler.model.fit_views import Views
from profiler.model.folds import NestedFolds
from profiler.model.labels import Labels, fit_learner
from profiler.model.model import Member
from profiler.model.recipe import Recipe, build_part
from profiler.progress import notices, step
from profiler.registry import LEARNERS

# Held-out rows are copied out of the features this many at a time.
SCORING_ROWS = 4096


@dataclass(frozen=True, eq=False)
class BaseLearner:
    """A member of the recipe before it is fitted."""

    name: str
    views: tuple[str, ...]
    learner: Learner


@dataclass(frozen=True, eq=False)
class OutOfFold:
    """The result of one resampling method."""

    #: The members as fitted on all rows.
    members: dict[str, Member]
    #: For each fit of the `NestedFolds`: scored rows x members x score columns.
    scores: list[Array]


def build_members(recipe: Recipe, labels: Labels) -> list[BaseLearner]:
    """The recipe's members that suit these labels."""
    members, outputs = [], labels.heads.width
    for name, member in recipe.members.items():
        options = dict(member)
        most = options.pop("max_outputs", outputs)
        learner: Learner = build_part(LEARNERS.get(member["kind"]), name, options)
        if outputs > most:
            notices.info("%s is left out: it takes %d score columns, not %d", name, most, outputs)
        elif len(labels.unlabelled) or not learner.needs_unlabelled:
            members.append(BaseLearner(name, tuple(member["views"]), learner))
    if not members:
        raise ProfilerError(f"recipe {recipe.name!r} has no member to train")
    return members


def out_of_fold(
    members: Sequence[BaseLearner],
    views: Views,
    labels: Labels,
    folds: NestedFolds,
    methods: Sequence[str],
    seed: int,
    jobs: int,
) -> dict[str, OutOfFold]:
    """Fit and score the members in every fold, under each resampling method."""
    shape = len(members), labels.heads.width
    scores = {one: [np.zeros((len(rows), *shape)) for rows in folds.scored] for one in methods}
    last: dict[tuple[str, str], Member] = {}
    with step("Training members", len(members) * len(methods) * len(folds.training)) as advance:
        for names, fits, features in _feature_sets(members, views, labels, folds):
            training_sets = [folds.training[fit] for fit in fits]
            readers = [(at, member) for at, member in enumerate(members) if member.views == names]
            for (at, member), method in product(readers, methods):
                if len(getattr(features, "shape", ())) != 2:
                    raise ProfilerError(f"the views of member {member.name!r} do not give numbers")
                scorers = fit_learner(
                    member.learner, features, labels, training_sets, method, seed, jobs
                )
                with blaming(f"member {member.name!r}"):
                    for fit, scorer in zip(fits, scorers, strict=True):
                        _score(scorer, features, folds.scored[fit], scores[method][fit][:, at])
                        last[method, member.name] = Member(list(names), scorer)
                        advance(1)
            del features  # Before the next ones are made.
    return {
        method: OutOfFold({one.name: last[method, one.name] for one in members}, scores[method])
        for method in methods
    }


def _feature_sets(
    members: Sequence[BaseLearner], views: Views, labels: Labels, folds: NestedFolds
) -> Iterator[tuple[tuple[str, ...], list[int], Any]]:
    """Yield (view names, numbers of the fits, feature matrix), building one matrix at a time.

    All fits share a matrix, unless one of its views learns from labels: then each has its own.
    """
    frame, every_fit = labels.frame(), list(range(len(folds.training)))
    waiting = sorted(dict.fromkeys(member.views for member in members), key=views.are_running)
    while waiting:
        names = waiting.pop(0)
        for fits in [[fit] for fit in every_fit] if views.use_labels(names) else [every_fit]:
            yield names, fits, views.features(names, frame, folds.training[fits[0]])
        views.keep_only(name for later in waiting for name in later)


def _score(scorer: Scorer, features: Any, rows: Array, out: Array) -> None:
    for start in range(0, len(rows), SCORING_ROWS):
        block = slice(start, start + SCORING_ROWS)
        out[block] = scorer.scores(take(features, rows[block]))
