"""Summing up the training users and their held-out predictions, for later analysis."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from profiler import limits
from profiler.errors import ProfilerError
from profiler.evaluate.truth import known_rows
from profiler.form import Array
from profiler.learn.targets import Prediction
from profiler.model.model import Model
from profiler.profiling.forms import Errors, Precision, Record, Spread
from profiler.profiling.inputs import TEXT, has_text
from profiler.profiling.words import learn_vocabulary, word_cutter
from profiler.tasks.job import Dataset
from profiler.tasks.task import labels_of

MOST_CUTS = 500
EDGES = np.linspace(0.1, 0.9, 9)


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
    precision, errors, confidence = {}, {}, {}
    for name, everyone in held_out.items():
        labels, prediction = known_rows(
            labels_of(data)[name].iloc[rows[scored]], everyone.take(scored)
        )
        if prediction.confidence is not None and len(labels):
            precision[name] = _precision(*_tags_given(labels, prediction))
            codes = prediction.target.encode(labels).astype(np.intp).T
            errors[name] = list(map(_errors, by_head(prediction), codes))
            confidence[name] = _spread(prediction.confidence)
    vocabulary, unknown = learn_vocabulary(word_cutter(model), texts)
    characters = _spread(np.array([len(text) for text in texts]))
    return Record(precision, errors, confidence, characters, _spread(unknown), vocabulary)


def by_head(prediction: Prediction) -> Iterator[Array]:
    """Probabilities that sum to 1: those of the classes, or those of no and yes for each tag."""
    if prediction.probabilities is None:
        return
    if prediction.target.type == "class":
        yield prediction.probabilities
    else:
        yield from (np.c_[1 - yes, yes] for yes in prediction.probabilities.T)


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


def _errors(probabilities: Array, codes: Array) -> Errors:
    classes = probabilities.shape[1]
    users = np.bincount(codes, minlength=classes)
    means, squares = np.zeros((2, classes, classes))
    np.add.at(means, codes, probabilities)
    # A class that no held-out user had looks like everyone.
    means[users == 0] = probabilities.mean(axis=0)
    means /= np.maximum(users, 1)[:, None]
    departures = probabilities - means[codes]
    np.add.at(squares, codes, departures**2)
    # One imagined user who is far off keeps a class of a few from looking certain.
    squares += (np.eye(classes) + 1 / classes) / 8
    scatter = departures.T @ departures + 1e-9 * np.eye(classes)
    scale = np.sqrt(scatter.diagonal())
    deviations = np.sqrt(squares / np.maximum(users, 1)[:, None])
    return Errors(users, means, deviations, scatter / np.outer(scale, scale))


def _spread(values: Array) -> Spread:
    if not len(values):
        return Spread(0, 0.0, np.zeros(0), np.zeros(0))
    edges = np.quantile(values, EDGES)
    return Spread(len(values), float(values.mean()), edges, (values[:, None] <= edges).mean(axis=0))
