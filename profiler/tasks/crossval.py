"""Cross-validation in which a recipe is trained afresh, stack and all, for every fold."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Protocol

import numpy as np
import pandas as pd

from profiler.errors import ProfilerError
from profiler.evaluate.curves import read_curve
from profiler.evaluate.intervals import widened
from profiler.evaluate.splits import Split, announce_copies, stratified
from profiler.evaluate.truth import pooled
from profiler.learn.targets import Prediction
from profiler.model.engine import Fit
from profiler.model.model import Model
from profiler.model.recipe import Recipe
from profiler.progress import muted_up_to, notices, step
from profiler.tasks.job import Dataset, Job, Outcome, Scores, labels_of

CURVE_SHARES = (1 / 8, 1 / 4, 1 / 2, 1)
CURVE_FEWEST_ROWS = 10
#: A curve is averaged over folds until it has been scored on this many held-out rows.
CURVE_ENOUGH_ROWS = 2_000


class Hooks(Protocol):
    """The hooks of a `Task` that cross-validation calls."""

    def splits(self, data: Dataset, job: Job) -> list[Split] | None: ...
    def fit(self, data: Dataset, recipe: Recipe, job: Job) -> Fit: ...
    def score(self, model: Model, data: Dataset, job: Job) -> Mapping[str, Prediction]: ...
    def measure(self, data: Dataset, predictions: Mapping[str, Prediction], job: Job) -> Scores: ...


def cross_validate(
    task: Hooks, data: Dataset, recipes: Sequence[Recipe], job: Job
) -> Iterator[Outcome]:
    """Pool each recipe's held-out predictions and score them. A report adds a learning curve."""
    splits = task.splits(data, job) or _default_splits(data, job)
    rows = np.concatenate([held for _, held in splits])
    scored = data.take(rows)
    if scored.groups is not None:  # With repeated folds, each pass counts a group once.
        earlier_passes = pd.Series(rows).groupby(rows).cumcount().to_numpy()
        scored = replace(scored, groups=pd.factorize(scored.groups)[0] + earlier_passes * len(rows))
    announce_copies(data.groups)
    for recipe in recipes:
        folds, curve_rows = [], 0
        points: list[dict[str, Any]] = []
        title = f"Cross-validating {recipe.name}"
        with step(title, len(splits)) as advance, _without_notices(logging.INFO):
            for number, (training, held) in enumerate(splits, 1):
                try:
                    model = task.fit(data.take(training), recipe, job).model
                except ProfilerError as error:
                    raise ProfilerError(f"in fold {number} of {recipe.name}, {error}") from error
                folds.append(task.score(model, data.take(held), job))
                if job.report and curve_rows < min(CURVE_ENOUGH_ROWS, len(data)):
                    points += _curve_points(task, data, recipe, (training, held), model, job)
                    curve_rows += len(held)
                advance(1)
        predictions = {name: pooled([fold[name] for fold in folds]) for name in folds[0]}
        scores = task.measure(scored, predictions, job)
        if (repeats := len(rows) / len(np.unique(rows))) > 1:
            scores = {name: _as_one_pass(figures, repeats) for name, figures in scores.items()}
        scores = {name: one | _curve(points, name, one) for name, one in scores.items()}
        yield Outcome(scores, model, scored, predictions)


def _default_splits(data: Dataset, job: Job) -> list[Split]:
    """Stratified folds. A row without which a target would have one class is always trained on."""
    labels = labels_of(data).reset_index(drop=True)
    splits, needed = stratified(labels, job.folds, job.seed, data.groups), []
    groups = pd.Series(labels.index if data.groups is None else data.groups)
    for name, column in labels.items():
        if data.types.get(str(name), "class") == "class" and column.nunique() == 2:
            for label, own in groups.groupby(column, sort=False, observed=True):
                if own.nunique() == 1:
                    needed += list(groups.index[groups == own.iloc[0]])
                    notices.warning(
                        "%s: the only row of %r cannot be held out and scored", name, label
                    )
    kept = np.array(needed, dtype=np.intp)
    splits = [(np.union1d(training, kept), np.setdiff1d(held, kept)) for training, held in splits]
    if not any(len(held) for _, held in splits):
        raise ProfilerError(f"{len(data)} rows are too few to cross-validate")
    return [(training, held) for training, held in splits if len(held)]


def _as_one_pass(figures: dict[str, Any], repeats: float) -> dict[str, Any]:
    """Scoring the same rows again tells no more about other rows, so it must narrow no interval."""
    counts = {key: round(figures[key] / repeats) for key in ("rows", "copies") if key in figures}
    return widened(figures, repeats) | counts | {"repeats": round(repeats)}


def _curve_points(
    task: Hooks, data: Dataset, recipe: Recipe, split: Split, whole: Model, job: Job
) -> Iterator[dict[str, Any]]:
    """Train on nested samples of a fold's training rows; ``whole`` was trained on them all."""
    training, held = np.random.default_rng(job.seed).permutation(split[0]), data.take(split[1])
    for share in CURVE_SHARES:
        sample = data.take(np.sort(training[: int(len(training) * share)]))
        if len(sample) < CURVE_FEWEST_ROWS:
            continue
        try:
            with _without_notices(logging.WARNING):
                model = whole if share == 1 else task.fit(sample, recipe, job).model
                seen, unseen = (
                    task.measure(part, task.score(model, part, job), job) for part in (sample, held)
                )
        except ProfilerError as error:
            notices.warning("the learning curve skips a sample of %d rows: %s", len(sample), error)
            continue
        for name in seen.keys() & unseen.keys():
            metric = unseen[name]["metric"]
            scores = {"training": seen[name][metric], "held_out": unseen[name][metric]}
            yield {"target": name, "share": share, "rows": len(sample), **scores}


def _curve(points: list[dict[str, Any]], target: str, figures: dict[str, Any]) -> dict[str, Any]:
    """Average one target's points over the folds, and read the curve if there is one."""
    table = pd.DataFrame(points, columns=["target", "share", "rows", "training", "held_out"])
    means = table[table.pop("target") == target].groupby("share").mean().astype({"rows": int})
    if len(means) < 2:
        return {}
    metric = figures["metric"]
    curve = read_curve(means.to_dict("records"), metric, figures.get(f"{metric}_baseline"))
    return {"learning_curve": curve}


@contextmanager
def _without_notices(up_to: int) -> Iterator[None]:
    """What is chosen for a model that is scored once and thrown away is of no use to the user."""

    def matters(record: logging.LogRecord) -> bool:
        return record.levelno > muted_up_to.get()

    before = muted_up_to.set(up_to)
    notices.addFilter(matters)
    try:
        yield
    finally:
        notices.removeFilter(matters)
        muted_up_to.reset(before)
