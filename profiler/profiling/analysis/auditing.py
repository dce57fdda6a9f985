"""The labels most likely to be wrong, and the users most worth labelling next."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import erfc

from profiler.evaluate.truth import known_rows
from profiler.form import Array
from profiler.learn.targets import Prediction
from profiler.model.engine import Fit
from profiler.model.model import Model
from profiler.model.recipe import Recipe
from profiler.parallel import in_order
from profiler.profiling.analysis.tables import Rows, excerpt
from profiler.profiling.inputs import TEXT, has_text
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
    written, found = np.flatnonzero(has_text(held.inputs)), {}
    ids, texts = pd.Series(held.ids).tolist(), held.inputs[TEXT].tolist()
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
            | {TEXT: excerpt(texts[row], EXCERPT)}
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
    characters = record_of(model).characters
    usual = float(np.median(characters.edges)) if characters.users else 1.0

    def weighed(batch: Dataset) -> pd.DataFrame:
        texts = batch.inputs[TEXT]
        # The model is unsure of anyone who wrote next to nothing, but their label teaches little.
        amount = np.minimum([len(text) / usual for text in texts], 1) * has_text(batch.inputs)
        worth = _uncertainty(score(model, batch.inputs, 1)) * amount
        return pd.DataFrame(
            {ID: list(batch.ids), "worth": worth, TEXT: texts.to_numpy()}, dtype=object
        )

    users, best = 0, pd.DataFrame(columns=[ID, "worth", TEXT], dtype=object)
    with step("Weighing unlabelled users") as advance:
        for frame in in_order(weighed, filter(len, batches), jobs):
            users += len(frame)
            best = pd.concat([best, frame[frame["worth"] > 0]])
            best = best.sort_values("worth", ascending=False, kind="stable").drop_duplicates(TEXT)
            best = best.head(top or NEXT_USERS)
            advance(len(frame))
    rows = best.itertuples(index=False)
    return users, [
        {ID: id, "worth": float(worth), TEXT: excerpt(text, EXCERPT)} for id, worth, text in rows
    ]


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
