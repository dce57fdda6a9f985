"""California's block groups in the 1990 census."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from profiler.tasks import Dataset, Job, Outcome, Scores, Submission, Task
from profiler_housing import forms  # noqa: F401 (a model names them, and loads without the trainers)
from profiler_housing.reading import TARGET, read_blocks, seen_in

if TYPE_CHECKING:
    from profiler import Fit, Model, Prediction, Recipe
    from profiler.evaluate import Section

RECIPES = Path(__file__).with_name("recipes")
BATCH_ROWS = 2048


class Housing(Task):
    """Estimate the median house value of a California block group."""

    name = "housing"
    api_version = 1
    recipes = (RECIPES / "auto.toml", RECIPES / "wide-deep.toml")
    submission = Submission()

    def read(self, job: Job) -> Dataset:
        return read_blocks(job)

    def read_batches(self, job: Job) -> Iterable[Dataset]:
        """In parts, which the core scores side by side."""
        data = self.read(job)
        return map(data.take, np.array_split(np.arange(len(data)), len(data) // BATCH_ROWS + 1))

    def fit(self, data: Dataset, recipe: Recipe, job: Job) -> Fit:
        """Keep the range of the values: the census caps them, and one block in 20 is at the cap."""
        fit = super().fit(data, recipe, job)
        assert data.labels is not None
        values = data.labels[TARGET]
        extras = {"range": [values.min(), values.max()], "per_100k": data.record["per_100k"]}
        model = replace(fit.model, extras=extras | {"seen": seen_in(data.inputs)})
        return replace(fit, model=model, held_out=_in_range(model, fit.held_out))

    def score(self, model: Model, data: Dataset, job: Job) -> Mapping[str, Prediction]:
        return _in_range(model, model.predict(data.inputs))

    def measure(self, data: Dataset, predictions: Mapping[str, Prediction], job: Job) -> Scores:
        """Add the figure that is usually published: MSE in units of $100,000."""
        scores = super().measure(data, predictions, job)
        scores[TARGET]["mse_100k"] = scores[TARGET]["mse"] / data.record["per_100k"] ** 2
        return scores

    def tabulate(
        self, data: Dataset, predictions: Mapping[str, Prediction], job: Job
    ) -> pd.DataFrame:
        ids = pd.Series(data.ids)
        named = {ids.name: ids} if ids.name else {}
        return pd.DataFrame({**named, TARGET: predictions[TARGET].decisions.round(5)})

    def sections(self, outcome: Outcome, job: Job) -> Iterable[Section]:
        from profiler.tasks import column_sections

        return column_sections(outcome, job)


def _in_range(model: Model, predictions: Mapping[str, Prediction]) -> dict[str, Prediction]:
    return {
        name: replace(one, decisions=one.decisions.clip(*model.extras["range"]))
        for name, one in predictions.items()
    }
