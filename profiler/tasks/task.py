"""The contract between the core and a prediction task.

A task writes `read`, names its `recipes`, and overrides any other hook that does not suit it. The
steps (`read` to `sections`) serve data that fits a frame. The four ``run_`` hooks, each made of
those steps, are for a task whose data does not. Callers use the methods of `Commands`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from profiler.errors import ProfilerError
from profiler.parallel import in_order
from profiler.progress import step
from profiler.tasks.commands import Commands
from profiler.tasks.job import Dataset, Job, Outcome, Scores, Submission

if TYPE_CHECKING:
    import pandas as pd

    from profiler.evaluate.report import Section
    from profiler.evaluate.splits import Split
    from profiler.learn.targets import Prediction
    from profiler.model.engine import Fit
    from profiler.model.model import Model
    from profiler.model.recipe import Recipe

#: The version of this contract. A task states the number that it was written for.
API_VERSION = 1


class Task(Commands):
    """Base of the tasks. The first line of a subclass's docstring is its help."""

    api_version: ClassVar[int]
    #: How `write` writes a text file; None is the core's table, made for spreadsheets.
    submission: ClassVar[Submission | None] = None

    def read(self, job: Job) -> Dataset:
        """Read ``job.source``. Labels are not wanted when ``job.command`` is ``"predict"``."""
        raise NotImplementedError(f"{type(self).__name__} must define read()")

    def read_batches(self, job: Job) -> Iterable[Dataset]:
        """Read the rows to predict. Yield them in parts to predict in flat memory."""
        return [self.read(job)]

    def splits(self, data: Dataset, job: Job) -> list[Split] | None:
        """Pairs of training rows and held-out rows; None for ``job.folds`` stratified folds.

        In ``cv`` it is asked for the outer folds, and again as ``"train"`` within each of them.
        The default keeps each of ``data.groups`` in one fold; a task's own are used as they are.
        """
        return None

    def fit(self, data: Dataset, recipe: Recipe, job: Job) -> Fit:
        """Run a recipe. Override it to let options change the recipe, or to add to the model."""
        from profiler.model.engine import fit

        job = replace(job, command="train", folds=recipe.folds)
        return fit(
            recipe,
            data.inputs,
            labels_of(data),
            task=self.name,
            types=dict(data.types),
            splits=self.splits(data, job),
            unlabelled=data.unlabelled,
            groups=data.groups,
            seed=job.seed,
            jobs=job.jobs,
        )

    def score(self, model: Model, data: Dataset, job: Job) -> Mapping[str, Prediction]:
        """Predict each target. Batches are scored and tabulated on several threads at once."""
        return model.predict(data.inputs)

    def tabulate(
        self, data: Dataset, predictions: Mapping[str, Prediction], job: Job
    ) -> pd.DataFrame:
        """The rows of the output: the id, then each target and its confidence."""
        import pandas as pd

        ids = pd.Series(data.ids)
        columns = {ids.name or "id": ids.to_numpy()}
        for name, prediction in predictions.items():
            columns[name] = prediction.labels
            if (confidence := prediction.confidence) is not None:
                columns[f"{name}_confidence"] = confidence.astype(float).round(4)
        return pd.DataFrame(columns)

    def write(self, frames: Iterable[pd.DataFrame], path: Path, job: Job) -> dict[str, Any] | None:
        """Write the output, whole or not at all. Nothing is read until ``frames`` is iterated.

        It may return figures about the output, which ``--json`` prints.
        """
        from profiler.io import write_table
        from profiler.io.writing import format_suffix, write_submission

        if self.submission and format_suffix(path) not in (".tsv", ".jsonl", ".parquet", ".xlsx"):
            write_submission(frames, path, **asdict(self.submission))
        else:
            write_table(frames, path)
        return None

    def measure(self, data: Dataset, predictions: Mapping[str, Prediction], job: Job) -> Scores:
        """Compare predictions with the labels of the same rows."""
        from profiler.evaluate.metrics import measure_all

        return measure_all(labels_of(data), predictions, data.groups)

    def sections(self, outcome: Outcome, job: Job) -> Iterable[Section]:
        """The task's own parts of an HTML report, shown after those made from the scores."""
        return []

    def run_train(self, recipe: Recipe, job: Job) -> Outcome:
        """Train a model, and score it on held-out rows."""
        data = self.read(job)
        fit = self.fit(data, recipe, job)
        held = data.take(fit.rows)
        scores = self.measure(held, fit.held_out, job) if len(held) else {}
        summary = {"data": {"rows": len(data), **data.record}, **fit.model.summary}
        return Outcome(scores, replace(fit.model, summary=summary), held, fit.held_out)

    def run_predict(self, model: Model, job: Job) -> Iterator[pd.DataFrame]:
        """Yield the output in parts."""

        def predict(batch: Dataset) -> pd.DataFrame:
            return self.tabulate(batch, self.score(model, batch, job), job)

        with step("Predicting") as advance:
            for frame in in_order(predict, self.read_batches(job), job.jobs):
                advance(len(frame))
                yield frame

    def run_evaluate(self, model: Model, job: Job) -> Outcome:
        """Score a model on labelled data."""
        from profiler.evaluate.intervals import widened_for_copies

        data = self.read(job)
        predictions = self.score(model, data, job)
        # Every row counts, so that the figures are those of what `predict` writes.
        scores = self.measure(replace(data, groups=None), predictions, job)
        return Outcome(widened_for_copies(scores, data.groups), model, data, predictions)

    def run_cv(self, recipes: Sequence[Recipe], job: Job) -> Iterable[Outcome]:
        """Score each recipe on the same folds, training it afresh in each."""
        from profiler.tasks.crossval import cross_validate

        return cross_validate(self, self.read(job), recipes, job)


def labels_of(data: Dataset) -> pd.DataFrame:
    """The labels of data that must have some."""
    if data.labels is None or data.labels.columns.empty:
        raise ProfilerError("the data has no label column")
    return data.labels
