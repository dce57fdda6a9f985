"""Training a recipe's members in every round."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from profiler.errors import ProfilerError, blaming
from profiler.form import Array, Scorer
from profiler.learn.learner import Learner
from profiler.learn.matrices import take
from profiler.learn.teach import Teacher
from profiler.model.features import Features
from profiler.model.model import Member
from profiler.model.rounds import Rounds
from profiler.progress import step

# Held-out rows are copied out of the features this many at a time.
SCORING_ROWS = 4096


@dataclass(frozen=True, eq=False)
class Candidate:
    """A member of the recipe, untrained."""

    name: str
    views: tuple[str, ...]
    learner: Learner


@dataclass(frozen=True, eq=False)
class Trained:
    """The members under one way to resample."""

    #: As trained on all rows.
    members: dict[str, Member]
    #: For each round, rows x members x score columns.
    scores: list[Array]


def train_members(
    candidates: Sequence[Candidate],
    features: Features,
    teacher: Teacher,
    rounds: Rounds,
    methods: Sequence[str],
) -> dict[str, Trained]:
    """Train the members under each way to resample, holding one set of views at a time."""
    shape = len(candidates), teacher.heads.width
    scores = {m: [np.zeros((len(rows), *shape)) for rows in rounds.scored] for m in methods}
    last: dict[tuple[str, str], Scorer] = {}
    waiting = sorted(dict.fromkeys(one.views for one in candidates), key=features.are_running)
    with step("Training members", len(candidates) * len(methods) * len(rounds.training)) as advance:
        while waiting:
            views = waiting.pop(0)
            for numbers in _sharing_features(rounds, features.use_labels(views)):
                trainings = [rounds.training[number] for number in numbers]
                matrix = features.joined(views, trainings[0])
                for position, candidate in enumerate(candidates):
                    for method in methods if candidate.views == views else ():
                        scorers = _teach(teacher, candidate, matrix, trainings, method)
                        for number, scorer in zip(numbers, scorers, strict=True):
                            _score(
                                scorer,
                                matrix,
                                rounds.scored[number],
                                scores[method][number][:, position],
                            )
                            last[method, candidate.name] = scorer
                            advance(1)
                del matrix
            features.keep_only(view for later in waiting for view in later)
    return {
        method: Trained(
            {one.name: Member(list(one.views), last[method, one.name]) for one in candidates},
            scores[method],
        )
        for method in methods
    }


def _sharing_features(rounds: Rounds, use_labels: bool) -> list[list[int]]:
    numbers = list(range(len(rounds.training)))
    return [[number] for number in numbers] if use_labels else [numbers]


def _teach(
    teacher: Teacher, candidate: Candidate, matrix: Any, trainings: list[Array], method: str
) -> Iterator[Scorer]:
    if len(getattr(matrix, "shape", ())) != 2:
        raise ProfilerError(f"the views of member {candidate.name!r} do not give numbers")
    with blaming(f"member {candidate.name!r}"):
        yield from teacher.teach(candidate.learner, matrix, trainings, method)


def _score(scorer: Scorer, matrix: Any, rows: Array, out: Array) -> None:
    for start in range(0, len(rows), SCORING_ROWS):
        block = slice(start, start + SCORING_ROWS)
        out[block] = scorer.scores(take(matrix, rows[block]))
