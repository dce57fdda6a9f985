"""Sizing an audience: each class's share of any number of users, in flat memory."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from profiler import limits
from profiler.errors import ProfilerError
from profiler.form import Array
from profiler.learn.targets import Prediction, Target
from profiler.model.model import Model
from profiler.parallel import in_order
from profiler.profiling.analysis.drift import Drift, Measure
from profiler.profiling.analysis.shares import estimate_shares
from profiler.profiling.inputs import TEXT, has_text
from profiler.profiling.record import by_head, record_of
from profiler.profiling.scoring import score
from profiler.profiling.sogou import class_names
from profiler.progress import notices, step

#: Shares are found from a random sample of at most this many users, and this many probabilities.
#: Groups divide as much again between them, but none gets fewer users than the last figure.
SAMPLE_USERS, SAMPLE_VALUES, GROUP_SAMPLE_USERS = 200_000, 8_000_000, 1_000

#: Users' inputs, and the group of each if there are groups.
Batch = tuple[pd.DataFrame, pd.Series | None]


@dataclass
class _Tally:
    """Counts of some users and their tags, and a sample of their probabilities."""

    users: int = 0
    with_text: int = 0
    tags: Any = 0
    #: Each row is a user's lot, then their probabilities. The lowest lots are the sample.
    parts: list[Array] = field(default_factory=list)
    held: int = 0

    def add(self, users: int, tags: Array, rows: Array, room: int) -> None:
        self.users += users
        self.with_text += len(rows)
        self.tags += tags.sum(axis=0)
        self.parts.append(rows)
        self.held += len(rows)
        if self.held > 2 * room:
            self.sample(room)

    def sample(self, room: int) -> Array:
        rows = np.vstack(self.parts)
        rows = rows[np.sort(np.argsort(rows[:, 0], kind="stable")[:room])]
        self.parts, self.held = [rows], len(rows)
        return rows[:, 1:]


def size_audience(
    model: Model, batches: Iterable[Batch], *, names: str | None = None, jobs: int | None = None
) -> dict[str, Any]:
    """The figures of ``profiler audience``. docs/analysis.md describes them."""
    classes, drift = class_names(model, names), Drift(model)
    targets = [target for target in model.targets if target.name in record_of(model).likelihoods]
    if not targets:
        raise ProfilerError("an audience is sized by classes or tags, and the model has none")
    room = min(SAMPLE_USERS, SAMPLE_VALUES // sum(len(target.classes) for target in targets))
    everyone, groups, lots = _Tally(), defaultdict[str, _Tally](_Tally), np.random.default_rng(0)

    def scored(batch: Batch) -> tuple[Batch, Array, list[Prediction], dict[Measure, Any]]:
        written = has_text(batch[0])
        predictions = score(model, batch[0], 1)
        predictions = {one.name: predictions[one.name].take(written) for one in targets}
        measures = drift.measure(batch[0][TEXT][written].tolist(), predictions)
        return batch, written, list(predictions.values()), measures

    def group_room() -> int:
        return max(GROUP_SAMPLE_USERS, room // len(groups))

    with step("Sizing the audience") as advance:
        for (inputs, by), written, predictions, measures in in_order(scored, batches, jobs):
            drift.add(measures)
            tags, rows = _side_by_side(predictions, lots.random(written.sum()))
            everyone.add(len(inputs), tags, rows, room)
            for value, members in _members(by).items():
                own = (written.cumsum() - 1)[members[written[members]]]
                groups[value].add(len(members), tags[own], rows[own], group_room())
            if len(groups) > limits.AUDIENCE_GROUPS:
                raise ProfilerError(
                    f"--by has more than the limit of {limits.AUDIENCE_GROUPS:,} values; "
                    "name a coarser column"
                )
            advance(len(inputs))
    if not everyone.with_text:
        raise ProfilerError("no user has any text, so there is no audience to size")
    result = _figures(model, targets, classes, everyone, room)
    if groups:
        largest_first = sorted(groups, key=lambda value: (-groups[value].users, value))
        result["groups"] = {
            value: _figures(model, targets, classes, groups[value], group_room())
            for value in largest_first
        }
    return result | _verdict(drift.figures())


def _members(by: pd.Series | None) -> dict[str, Array]:
    if by is None:
        return {}
    values = pd.Series(["" if pd.isna(value) else str(value) for value in by.tolist()])
    return dict(values.groupby(values).indices)


def _side_by_side(predictions: list[Prediction], lots: Array) -> tuple[Array, Array]:
    """A column for each class of each target: whether it was given, and its probability."""
    tags = [
        one.decisions
        if one.target.type == "tags"
        else one.decisions[:, None] == np.arange(len(one.target.classes))
        for one in predictions
    ]
    probabilities = [np.asarray(one.probabilities) for one in predictions]
    return np.hstack(tags), np.column_stack([lots, *probabilities]).astype(np.float32)


def _figures(
    model: Model, targets: list[Target], classes: Mapping[str, list[Any]], tally: _Tally, room: int
) -> dict[str, Any]:
    sample, figures, end = tally.sample(room), {}, 0
    for target in targets if tally.with_text else ():
        own = slice(end, end := end + len(target.classes))
        # Of a tag's no and yes, only yes is reported.
        first, found = int(target.type == "tags"), []
        heads = by_head(target, sample[:, own])
        for likelihood, head in zip(record_of(model).likelihoods[target.name], heads, strict=True):
            shares, intervals = estimate_shares(likelihood, head, tally.with_text)
            found += np.c_[shares, intervals, likelihood.shares][first:].tolist()
        figures[target.name] = [
            {
                "class": label,
                "share": share,
                "interval": interval,
                "users": round(share * tally.with_text),
                "tagged": float(tagged / tally.with_text),
                "training": training,
            }
            for label, (share, *interval, training), tagged in zip(
                classes[target.name], found, tally.tags[own], strict=True
            )
        ]
    return {"users": tally.users, "without_text": tally.users - tally.with_text, "targets": figures}


def _verdict(measures: list[dict[str, Any]]) -> dict[str, Any]:
    drifted = dict.fromkeys(one["measure"].replace("_", " ") for one in measures if one["drifted"])
    if drifted:
        notices.warning(
            "the data has drifted from the training data (%s), so the shares may be further off "
            "than their intervals say; label some of these users and evaluate the model on them",
            ", ".join(drifted),
        )
    return {"drifted": bool(drifted), "drift": measures}
