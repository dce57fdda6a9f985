"""Sizing an audience: each class's share of any number of users, in flat memory."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from profiler import limits
from profiler.errors import ProfilerError
from profiler.form import Array
from profiler.io.fields import has_data
from profiler.io.values import label_key
from profiler.learn.targets import Prediction, Target
from profiler.model.model import Model
from profiler.parallel import in_order
from profiler.profiling.analysis.drift import Drift, Measure
from profiler.profiling.record import by_head, record_of
from profiler.profiling.scoring import score
from profiler.profiling.shares import Reservoir, estimate_shares
from profiler.profiling.sogou import class_names
from profiler.progress import notices, step

#: Shares are found from a random sample of at most this many users, and this many probabilities.
SAMPLE_USERS, SAMPLE_VALUES = 200_000, 8_000_000
#: Groups divide a second such sample between them, but each may keep at least this many users.
GROUP_SAMPLE_USERS = 1_000

#: Users' inputs, and the group of each if there are groups.
Batch = tuple[pd.DataFrame, pd.Series | None]


@dataclass
class _Tally:
    """Counts of some users and their tags, and a sample of their probabilities."""

    users: int = 0
    with_text: int = 0
    tags: Any = 0
    probabilities: Reservoir = field(default_factory=Reservoir)
    #: For a group, how many of its users spell it in each way.
    spellings: Counter[str] = field(default_factory=Counter)

    def add(self, users: int, tags: Array, probabilities: Array, sample_size: int) -> None:
        self.users += users
        self.with_text += len(probabilities)
        self.tags += tags.sum(axis=0)
        self.probabilities.add(probabilities, sample_size)

    @property
    def name(self) -> str:
        """The commonest spelling. A tie goes to the first in sorted order, not in the file."""
        return max(sorted(self.spellings), key=self.spellings.__getitem__)


def size_audience(
    model: Model, batches: Iterable[Batch], *, names: str | None = None, jobs: int | None = None
) -> dict[str, Any]:
    """The figures of ``profiler audience``. docs/analysis.md describes them."""
    classes, drift = class_names(model, names), Drift(model)
    targets = [target for target in model.targets if target.name in record_of(model).likelihoods]
    if not targets:
        raise ProfilerError("an audience is sized by classes or tags, and the model has none")
    sample_size = min(SAMPLE_USERS, SAMPLE_VALUES // sum(len(target.classes) for target in targets))
    everyone, groups = _Tally(), defaultdict[str, _Tally](_Tally)

    def scored(batch: Batch) -> tuple[Batch, Array, list[Prediction], dict[Measure, Any]]:
        written = has_data(batch[0])
        predictions = score(model, batch[0], 1)
        predictions = {one.name: predictions[one.name].take(written) for one in targets}
        measures = drift.measure(batch[0][written], predictions)
        return batch, written, list(predictions.values()), measures

    def group_sample_size() -> int:
        return max(GROUP_SAMPLE_USERS, sample_size // len(groups))

    with step("Sizing the audience") as advance:
        for (inputs, by), written, predictions, measures in in_order(scored, batches, jobs):
            drift.add(measures)
            tags, rows = _side_by_side(predictions)
            everyone.add(len(inputs), tags, rows, sample_size)
            for spelling, members in _members(by).items():
                own = (written.cumsum() - 1)[members[written[members]]]
                group = groups[label_key(spelling)]
                group.add(len(members), tags[own], rows[own], group_sample_size())
                group.spellings[spelling] += len(members)
            if len(groups) > limits.AUDIENCE_GROUPS:
                raise ProfilerError(
                    f"--by has more than the limit of {limits.AUDIENCE_GROUPS:,} values; "
                    "name a coarser column"
                )
            advance(len(inputs))
    if not everyone.with_text:
        raise ProfilerError("no user has any text or events, so there is no audience to size")
    result = _figures(model, targets, classes, everyone, sample_size)
    if groups:
        largest_first = sorted(groups.values(), key=lambda group: (-group.users, group.name))
        result["groups"] = {
            group.name: _figures(model, targets, classes, group, group_sample_size())
            for group in largest_first
        }
    return result | _verdict(drift.figures())


def _members(by: pd.Series | None) -> dict[str, Array]:
    if by is None:
        return {}
    values = pd.Series(["" if pd.isna(value) else str(value).strip() for value in by.tolist()])
    return dict(values.groupby(values).indices)


def _side_by_side(predictions: list[Prediction]) -> tuple[Array, Array]:
    """A column for each class of each target: whether it was given, and its probability."""
    tags = [
        one.decisions
        if one.target.type == "tags"
        else one.decisions[:, None] == np.arange(len(one.target.classes))
        for one in predictions
    ]
    probabilities = [np.asarray(one.probabilities) for one in predictions]
    return np.hstack(tags), np.hstack(probabilities)


def _figures(
    model: Model,
    targets: list[Target],
    classes: Mapping[str, list[Any]],
    tally: _Tally,
    sample_size: int,
) -> dict[str, Any]:
    sample, figures, end = tally.probabilities.sample(sample_size), {}, 0
    for target in targets if tally.with_text else ():
        own = slice(end, end := end + len(target.classes))
        # A tag has two classes, absent and present. Only the share of the second is reported.
        first, found = int(target.type == "tags"), []
        likelihoods = record_of(model).likelihoods[target.name]
        heads = by_head(target, sample[:, own])
        counted = by_head(target, tally.tags[None, own] / tally.with_text)
        for likelihood, head, (tags,) in zip(likelihoods, heads, counted, strict=True):
            shares, intervals = estimate_shares(likelihood, head, tally.with_text, tags)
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
