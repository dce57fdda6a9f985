"""Summing up the training users and their held-out predictions, for later analysis."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from profiler import limits
from profiler.errors import ProfilerError
from profiler.evaluate.truth import known_rows
from profiler.form import Array
from profiler.learn.targets import Prediction, Target
from profiler.model.model import Model
from profiler.profiling.analysis.shares import learn_likelihood
from profiler.profiling.analysis.words import learn_vocabulary, word_cutter
from profiler.profiling.forms import Precision, Record, Spread
from profiler.profiling.inputs import TEXT, has_text
from profiler.tasks.job import Dataset
from profiler.tasks.task import labels_of

MOST_CUTS = 500
DECILES = np.linspace(0.1, 0.9, 9)


def record_of(model: Model) -> Record:
    record = model.extras.get("record")
    if not isinstance(record, Record):
        raise ProfilerError(f"this needs a profiling model, and the model's task is {model.task!r}")
    return record


def make_record(
    model: Model, data: Dataset, rows: Array, held_out: Mapping[str, Prediction]
) -> Record:
    """``held_out`` are the predictions for ``rows``. Users with no text are left out."""
    written = has_text(data.inputs)
    texts, scored = data.inputs[TEXT][written].tolist(), np.flatnonzero(written[rows])
    precision, likelihoods, confidence = {}, {}, {}
    for name, everyone in held_out.items():
        labels, prediction = known_rows(
            labels_of(data)[name].iloc[rows[scored]], everyone.take(scored)
        )
        if prediction.probabilities is not None and len(labels):
            precision[name] = _precision(*_tags_given(labels, prediction))
            codes = prediction.target.encode(labels).astype(np.intp).T
            heads = by_head(prediction.target, prediction.probabilities)
            likelihoods[name] = list(map(learn_likelihood, heads, codes))
            confidence[name] = _spread(np.asarray(prediction.confidence))
    vocabulary, unknown = learn_vocabulary(word_cutter(model), texts)
    characters = _spread(np.array([len(text) for text in texts]))
    return Record(precision, likelihoods, confidence, characters, _spread(unknown), vocabulary)


def by_head(target: Target, probabilities: Array) -> Iterator[Array]:
    """Probabilities that sum to 1: those of the classes, or those of no and yes for each tag."""
    if target.type == "class":
        yield probabilities
    else:
        yield from (np.c_[1 - yes, yes] for yes in probabilities.T)


def _tags_given(labels: pd.Series, prediction: Prediction) -> tuple[Array, Array]:
    """The confidence of each tag that was given, and whether it was right."""
    assert prediction.probabilities is not None and prediction.confidence is not None
    truth, decisions = prediction.target.encode(labels), prediction.decisions
    if prediction.target.type == "class":
        return prediction.confidence, truth[:, 0] == decisions
    return prediction.probabilities[decisions], truth[decisions] == 1


def _precision(confidence: Array, right: Array) -> Precision:
    order = np.argsort(-confidence, kind="stable")
    stride = max(limits.READABLE_TERM_USERS, len(order) // MOST_CUTS)
    cuts = np.r_[confidence[order][stride - 1 : -stride : stride], 0.0][: len(order)]
    given = np.searchsorted(-confidence[order], -cuts, side="right")
    return Precision(cuts, given, right[order].cumsum()[given - 1])


def _spread(values: Array) -> Spread:
    if not len(values):
        return Spread(0, 0.0, np.zeros(0), np.zeros(0))
    # An edge on each side of a decile shows a move either way, even if all users had one value.
    deciles = np.quantile(values, DECILES)
    edges = np.sort(np.r_[deciles - 1e-9, deciles + 1e-9])
    return Spread(len(values), float(values.mean()), edges, (values[:, None] <= edges).mean(axis=0))
