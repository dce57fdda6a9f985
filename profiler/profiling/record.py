"""Summing up the training users and their held-out predictions, for later analysis."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from profiler import limits
from profiler.errors import ProfilerError
from profiler.evaluate.reliability import precision_by_coverage
from profiler.events.forms import ItemTable
from profiler.form import Array
from profiler.io.fields import event_counts, event_fields, has_data
from profiler.learn.targets import Prediction, Target
from profiler.model.model import Model
from profiler.profiling.event_check import EventCheck, known_ids
from profiler.profiling.forms import Distribution, Precision, Record
from profiler.profiling.inputs import TEXT, has_text
from profiler.profiling.shares import learn_likelihood
from profiler.profiling.vocabulary import learn_vocabulary, word_cutter
from profiler.tasks.job import Dataset, labels_of

#: Cuts of confidence are multiples of one over this, so that none is a user's own confidence.
CUT_STEPS = 1000
#: A distribution is summed up in at most this many bands of users.
BANDS = 10


def record_of(model: Model) -> Record:
    record = model.extras.get("record")
    if not isinstance(record, Record):
        raise ProfilerError(f"this needs a profiling model, and the model's task is {model.task!r}")
    return record


def make_record(
    model: Model, data: Dataset, rows: Array, held_out: Mapping[str, Prediction]
) -> Record:
    """``held_out`` are the predictions for ``rows``.

    Users with no text and no events are left out, and the copies of a user count once.
    """
    written, active = has_text(data.inputs), has_data(data.inputs)
    groups = np.arange(len(written)) if data.groups is None else data.groups
    precision, likelihoods, confidence = {}, {}, {}
    for name, everyone in held_out.items():
        labels = labels_of(data)[name].iloc[rows]
        usable = np.flatnonzero(active[rows] & labels.notna().to_numpy())
        counted = usable[_first_of_each(groups[rows[usable]])]
        prediction = everyone.take(counted)
        if prediction.probabilities is not None and len(counted):
            codes = prediction.target.encode(labels.iloc[counted]).astype(np.intp)
            precision[name] = [precision_counts(*tags) for tags in _tags_given(codes, prediction)]
            heads = by_head(prediction.target, prediction.probabilities)
            likelihoods[name] = list(map(learn_likelihood, heads, codes.T))
            confidence[name] = _distribution(np.asarray(prediction.confidence))
    texts = data.inputs[TEXT][written].tolist()
    vocabulary, unknown = learn_vocabulary(word_cutter(model), texts, groups[written])
    lengths = np.array([len(text) for text in texts])[_first_of_each(groups[written])]
    distinct = data.inputs.iloc[np.flatnonzero(active)[_first_of_each(groups[active])]]
    events = event_measures(model, distinct, training=True)
    check = EventCheck(model)
    check.add(distinct, training=True)
    return Record(
        precision={},
        class_precision=precision,
        likelihoods=likelihoods,
        confidence=confidence,
        characters=_distribution(lengths),
        unknown_words=_distribution(unknown),
        vocabulary=vocabulary,
        events={name: _distribution(values) for name, values in events.items()},
        usable_events=check.shares(),
    )


def event_measures(model: Model, inputs: pd.DataFrame, training: bool = False) -> dict[str, Array]:
    """Each user's number of events, and share of items that the model does not know.

    To a ``training`` user, an item is unknown if the model knows it only thanks to them.
    """
    if not event_fields(inputs.columns):
        return {}
    measures = {"events": event_counts(inputs)}
    unknown, total = np.zeros((2, len(inputs)))
    for view in model.views.values():
        if isinstance(view, ItemTable) and view.names:
            owners, is_known = known_ids(inputs, view.column, view.keys, training)
            unknown += np.bincount(owners, ~is_known, len(inputs))
            total += np.bincount(owners, minlength=len(inputs))
    return measures | {"unknown_items": unknown[total > 0] / total[total > 0]}


def by_head(target: Target, probabilities: Array) -> Iterator[Array]:
    """Probabilities that sum to 1: those of the classes, or those of no and yes for each tag."""
    if target.type == "class":
        yield probabilities
    else:
        yield from (np.c_[1 - yes, yes] for yes in probabilities.T)


def precision_counts(confidence: Array, right: Array) -> Precision:
    """The counts of one class's held-out tags, at cuts that have several users between them."""
    if len(right) < limits.READABLE_TERM_USERS:
        return Precision(np.zeros(0), np.zeros(0, int), np.zeros(0, int))
    rounded = np.floor(confidence.astype(float) * CUT_STEPS) / CUT_STEPS
    cuts, coverage, precision = precision_by_coverage(rounded, right)
    given = np.rint(coverage * len(right)).astype(int)
    kept = _far_enough_apart(given, len(right))
    # The last cut holds every held-out tag, so it lets every new one pass too.
    cuts[-1] = 0
    return Precision(cuts[kept], given[kept], np.rint(precision * given).astype(int)[kept])


def _first_of_each(groups: Array) -> Array:
    return np.sort(np.unique(groups, return_index=True)[1])


def _tags_given(codes: Array, prediction: Prediction) -> Iterator[tuple[Array, Array]]:
    """For each class: the confidence of each of its tags, and whether the tag was right."""
    assert prediction.probabilities is not None
    for code, probabilities in enumerate(prediction.probabilities.T):
        if prediction.target.type == "class":
            given, right = prediction.decisions == code, codes[:, 0] == code
        else:
            given, right = prediction.decisions[:, code], codes[:, code] == 1
        yield probabilities[given], right[given]


def _distribution(values: Array) -> Distribution:
    bands = min(BANDS, len(values) // limits.READABLE_TERM_USERS)
    if not bands:
        return Distribution(0, 0.0, np.zeros(0), np.zeros(0))
    # A quantile would be one user's value, so the mean of each band of users stands in for it.
    means = np.array([band.mean() for band in np.array_split(np.sort(values.astype(float)), bands)])
    # An edge on each side of a mean shows a move either way, even if all users had one value.
    edges = np.sort(np.r_[means - 1e-9, means + 1e-9])
    below = (values[:, None] <= edges).sum(axis=0)
    kept = _far_enough_apart(below, len(values))
    return Distribution(len(values), float(values.mean()), edges[kept], below[kept] / len(values))


def _far_enough_apart(counts: Array, total: int) -> Array:
    """Which rising ``counts`` of ``total`` users to keep, so that no difference is a few users."""
    kept, last = np.zeros(len(counts), bool), 0
    for position, count in enumerate(counts):
        if not any(0 < gap < limits.READABLE_TERM_USERS for gap in (count - last, total - count)):
            kept[position], last = True, count
    return kept
