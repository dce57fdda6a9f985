"""Cross-validation in which a recipe is trained afresh, stack and all, for every fold."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from profiler.errors import ProfilerError
from profiler.evaluate.curves import curve_point, read_curve
from profiler.evaluate.splits import Split, stratified
from profiler.evaluate.truth import pooled
from profiler.form import Array
from profiler.model.model import Model
from profiler.model.recipe import Recipe
from profiler.progress import notices, step
from profiler.tasks.job import Dataset, Job, Outcome, Scores
from profiler.tasks.task import Task, labels_of

CURVE_SHARES = (1 / 8, 1 / 4, 1 / 2)
CURVE_FEWEST_ROWS = 10


def cross_validate(
    task: Task, data: Dataset, recipes: Sequence[Recipe], job: Job
) -> Iterator[Outcome]:
    """Pool each recipe's held-out predictions and score them. A report adds a learning curve."""
    splits = task.splits(data, job) or stratified(labels_of(data), job.folds, job.seed)
    rows = np.concatenate([held for _, held in splits])
    scored = data.take(rows)
    for recipe in recipes:
        folds = []
        with (
            step(f"Cross-validating {recipe.name}", len(splits)) as advance,
            _without_notices(logging.INFO),
        ):
            for number, (training, held) in enumerate(splits, 1):
                try:
                    model = task.fit(data.take(training), recipe, job).model
                except ProfilerError as error:
                    raise ProfilerError(f"in fold {number} of {recipe.name}, {error}") from error
                folds.append(task.score(model, data.take(held), job))
                advance(1)
        predictions = {name: pooled([fold[name] for fold in folds]) for name in folds[0]}
        scores = task.measure(scored, predictions, job)
        if (repeats := len(rows) / len(np.unique(rows))) > 1:
            scores = {name: _widened(figures, repeats) for name, figures in scores.items()}
        if job.report:
            for name, curve in _learning_curves(task, data, recipe, splits[-1], model, job).items():
                scores[name]["learning_curve"] = curve
        yield Outcome(scores, model, scored, predictions)


def _widened(figures: dict[str, Any], repeats: float) -> dict[str, Any]:
    """Scoring the same rows again tells no more about other rows, so it must narrow no interval."""
    wider = {}
    for key, interval in figures.items():
        if key.endswith("_interval") and interval:
            score = figures[key.removesuffix("_interval")]
            wider[key] = [max(0.0, score + (end - score) * repeats**0.5) for end in interval]
    return {**figures, **wider, "repeats": round(repeats, 1)}


def _learning_curves(
    task: Task, data: Dataset, recipe: Recipe, split: Split, whole: Model, job: Job
) -> dict[str, Any]:
    """Train on nested samples of one fold's training rows; ``whole`` was trained on them all."""
    training, held = np.random.default_rng(job.seed).permutation(split[0]), split[1]
    points: dict[str, list[dict[str, Any]]] = {}

    def scores_on(rows: Array, model: Model) -> Scores:
        part = data.take(rows)
        return task.measure(part, task.score(model, part, job), job)

    sizes = [int(len(training) * share) for share in CURVE_SHARES]
    sizes = [size for size in sizes if size >= CURVE_FEWEST_ROWS] + [len(training)]
    unseen: Scores = {}
    with step(f"Learning curve of {recipe.name}", len(sizes)) as advance:
        for size in sizes:
            rows = np.sort(training[:size])
            try:
                with _without_notices(logging.WARNING):
                    model = (
                        whole if size == sizes[-1] else task.fit(data.take(rows), recipe, job).model
                    )
                    seen, unseen = scores_on(rows, model), scores_on(held, model)
            except ProfilerError as error:
                notices.info("the learning curve has no point at %d rows: %s", size, error)
                continue
            finally:
                advance(1)
            for name in unseen.keys() & seen.keys():
                points.setdefault(name, []).append(curve_point(size, seen[name], unseen[name]))
    return {
        name: read_curve(points[name], one["metric"], one.get(one["metric"] + "_baseline"))
        for name, one in unseen.items()
        if len(points.get(name, ())) > 1
    }


@contextmanager
def _without_notices(up_to: int) -> Iterator[None]:
    """What is chosen for a model that is scored once and thrown away is of no use to the user."""

    def matters(record: logging.LogRecord) -> bool:
        return record.levelno > up_to

    notices.addFilter(matters)
    try:
        yield
    finally:
        notices.removeFilter(matters)
