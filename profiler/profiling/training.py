"""Training a profiling model: the one path behind the command and the estimator."""

from dataclasses import replace

from profiler.model.engine import Fit, fit
from profiler.model.recipe import Recipe
from profiler.profiling.inputs import TEXT
from profiler.profiling.record import make_record
from profiler.tasks.job import Dataset
from profiler.tasks.task import labels_of

TASK = "users"


def train(data: Dataset, recipe: Recipe, seed: int, jobs: int | None) -> Fit:
    """Run ``recipe``, and add to the model what tagging and analysis need."""
    fitted = fit(
        recipe,
        data.inputs,
        labels_of(data),
        task=TASK,
        types=data.types,
        unlabelled=data.unlabelled,
        seed=seed,
        jobs=jobs,
    )
    extras = {
        "side_columns": [name for name in data.inputs if name != TEXT],
        "record": make_record(fitted.model, data, fitted.rows, fitted.held_out),
    }
    return replace(fitted, model=replace(fitted.model, extras=extras))
