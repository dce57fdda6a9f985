"""The labels most likely to be wrong, and the users most worth labelling next."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import erfc

from profiler.evaluate.truth import known_rows
from profiler.form import Array
from profiler.io.fields import (
    ACTION,
    VALUE,
    event_counts,
    flatten,
    has_data,
    named_fields,
    thing_fields,
)
from profiler.learn.targets import Prediction
from profiler.model.engine import Fit
from profiler.model.model import Model
from profiler.model.recipe import Recipe
from profiler.parallel import in_order
from profiler.profiling.analysis.tables import Rows, excerpt
from profiler.profiling.forms import Distribution
from profiler.profiling.inputs import TEXT, contents_of
from profiler.profiling.record import by_head, record_of
from profiler.profiling.scoring import score
from profiler.profiling.tagging import ID
from profiler.progress import step
from profiler.tasks.job import Dataset, labels_of

#: How many users to suggest for labelling, unless told.
NEXT_USERS = 100
#: A number is doubted if so large a miss is rarer than this.
RARE_MISS = 0.05
#: Characters of a user's text that are shown beside their id.
EXCERPT = 200
_CONTENTS = "contents"


def for_audit(recipe: Recipe) -> Recipe:
    """The recipe with every user held out in turn, however many there are."""
    return replace(recipe, one_fold_from=None)


def audit_fit(
    data: Dataset, fitted: Fit, unlabelled: Iterable[Dataset], top: int | None, jobs: int | None
) -> dict[str, Any]:
    """The figures of ``profiler audit``, from a training on ``data`` by a recipe `for_audit`."""
    users, rows = worth_labelling(fitted.model, unlabelled, top, jobs)
    targets = doubtful_labels(data.take(fitted.rows), fitted.held_out, top)
    return {"targets": targets, "unlabelled": users, "label_next": rows}


def doubtful_labels(
    held: Dataset, predictions: Mapping[str, Prediction], top: int | None
) -> dict[str, dict[str, Any]]:
    """For each target, the labels that held-out ``predictions`` dispute, least probable first."""
    written, found = np.flatnonzero(has_data(held.inputs)), {}
    ids = pd.Series(held.ids).tolist()
    for name, everyone in predictions.items():
        column = labels_of(held)[name].iloc[written]
        labels, prediction = known_rows(column, everyone.take(written))
        probability, disputed = _support(labels, prediction)
        order = np.flatnonzero(disputed)[np.argsort(probability[disputed], kind="stable")][:top]
        doubts = zip(
            written[column.notna()][order],
            labels.iloc[order].tolist(),
            probability[order].tolist(),
            prediction.labels[order].tolist(),
            strict=True,
        )
        rows = [
            {ID: ids[row], "label": label, "probability": chance, "suggested": suggested}
            | {TEXT: _excerpt(held.inputs, row)}
            for row, label, chance, suggested in doubts
        ]
        found[name] = {"labels": len(labels), "disputed": int(disputed.sum()), "suspects": rows}
    return found


def _support(labels: pd.Series, prediction: Prediction) -> tuple[Array, Array]:
    """The probability of each label, and whether the model would rather have another."""
    truth, target = prediction.target.encode(labels), prediction.target
    if prediction.probabilities is None:
        misses = np.abs(truth[:, 0] - prediction.decisions)
        # The median is not inflated by the very mistakes that are sought.
        deviation = 1.4826 * np.median(misses) if len(misses) else 0
        chances = erfc(misses / (np.sqrt(2) * deviation or 1))
        return chances, chances < RARE_MISS
    rows, codes = np.arange(len(labels)), truth.T.astype(np.intp)
    heads = list(zip(by_head(target, prediction.probabilities), codes, strict=True))
    chances = np.min([head[rows, own] for head, own in heads], axis=0)
    decided = prediction.decisions.reshape(truth.shape)
    return chances, np.asarray((decided != truth).any(axis=1))


def worth_labelling(
    model: Model, batches: Iterable[Dataset], top: int | None, jobs: int | None
) -> tuple[int, Rows]:
    """How many users there are, and those of whom the model is least sure, in flat memory."""
    record = record_of(model)

    def worthiest(users: pd.DataFrame) -> pd.DataFrame:
        users = users.sort_values("worth", ascending=False, kind="stable")
        return users.drop_duplicates(_CONTENTS).head(top or NEXT_USERS)

    def weighed(batch: Dataset) -> tuple[int, pd.DataFrame]:
        inputs = batch.inputs
        # The model is unsure of anyone who did next to nothing, but their label teaches little.
        amount = _against_usual(np.array([len(text) for text in inputs[TEXT]]), record.characters)
        if "events" in record.events:
            amount = np.maximum(
                amount, _against_usual(event_counts(inputs), record.events["events"])
            )
        worth = _uncertainty(score(model, inputs, 1)) * amount * has_data(inputs)
        users = {ID: list(batch.ids), "worth": worth, _CONTENTS: contents_of(inputs)}
        own = worthiest(pd.DataFrame(users, dtype=object)[worth > 0])
        excerpts = pd.Series([_excerpt(inputs, row) for row in own.index], own.index, object)
        return len(batch), own.assign(**{TEXT: excerpts})

    users, best = 0, pd.DataFrame(columns=[ID, "worth", _CONTENTS, TEXT], dtype=object)
    with step("Weighing unlabelled users") as advance:
        for count, frame in in_order(weighed, filter(len, batches), jobs):
            users, best = users + count, worthiest(pd.concat([best, frame]))
            advance(count)
    rows = best.itertuples(index=False)
    return users, [{ID: id, "worth": float(worth), TEXT: text} for id, worth, _, text in rows]


def _against_usual(amounts: Array, training: Distribution) -> Array:
    """Amounts as a share of a usual training user's, up to 1."""
    usual = float(np.median(training.edges)) if len(training.edges) else training.mean
    return np.asarray(np.minimum(amounts / max(usual, 1), 1))


def _excerpt(inputs: pd.DataFrame, row: int) -> str:
    """The start of a user's text or, if they have none, of their items or values."""
    text, names = inputs[TEXT].iloc[row], list(inputs.columns)
    for name in [*thing_fields(names), *named_fields(names, ACTION, VALUE)]:
        if not text.strip():
            cells = flatten(inputs[name].iloc[row : row + 1])[1][:EXCERPT].to_pylist()
            shown = (one if isinstance(one, str) else f"{one:g}" for one in cells if pd.notna(one))
            text = "\t".join(filter(None, shown))
    return excerpt(text, EXCERPT)


def _uncertainty(predictions: Mapping[str, Prediction]) -> Array:
    """From 0 to 1: how near the two likeliest classes are, averaged over targets and tags.

    A model of numbers alone is as unsure of one user as of another.
    """
    by_target = [
        np.mean([1 - np.ptp(np.sort(head)[:, -2:], axis=1) for head in heads], axis=0)
        for one in predictions.values()
        if one.probabilities is not None and (heads := by_head(one.target, one.probabilities))
    ]
    return np.asarray(np.mean(by_target, axis=0) if by_target else 1.0)
