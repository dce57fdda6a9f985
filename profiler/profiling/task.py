"""User profiling as a `Task`: ``profiler train``, ``predict``, ``evaluate`` and ``cv``."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from profiler.errors import ProfilerError
from profiler.profiling import forms, options  # noqa: F401  (opening a model needs its forms)
from profiler.tasks.arguments import Data
from profiler.tasks.job import Dataset, Job, Outcome
from profiler.tasks.task import Task

if TYPE_CHECKING:
    import pandas as pd

    from profiler.evaluate.report import Section
    from profiler.learn.targets import Prediction
    from profiler.model.engine import Fit
    from profiler.model.loading import ModelLike
    from profiler.model.model import Model
    from profiler.model.recipe import Recipe

_RECIPES = Path(__file__).with_name("recipes")


class UserProfiling(Task):
    """Learn users' age, gender or any tag from what they search and write."""

    name = "users"
    api_version = 1
    recipes = (_RECIPES / "auto.toml", _RECIPES / "classic.toml")
    options = (*options.LABELS, *options.USERS, *options.TOKENS, *options.LEARNING, *options.OUTPUT)

    def read(self, job: Job) -> Dataset:
        from profiler.profiling.copies import with_copies
        from profiler.profiling.data import read_labelled

        return with_copies(read_labelled(job))

    def read_batches(self, job: Job) -> Iterator[Dataset]:
        from profiler.profiling.data import read_batches

        return read_batches(job)

    def fit(self, data: Dataset, recipe: Recipe, job: Job) -> Fit:
        """Every profiling model is trained here: by the commands, by `Profiler` and by Spark."""
        from profiler.profiling.customise import customised
        from profiler.profiling.training import finish_model, prepare_users

        text_columns = data.record.get("schema", {}).get("texts", ())
        recipe = customised(recipe, job.options, data.inputs, text_columns)
        data = prepare_users(data)
        return finish_model(super().fit(data, recipe, job), data)

    def score(self, model: Model, data: Dataset, job: Job) -> Mapping[str, Prediction]:
        from profiler.profiling.scoring import score

        # In predict, each batch already has a thread of its own.
        return score(model, data.inputs, 1 if job.command == "predict" else job.jobs)

    def tabulate(
        self, data: Dataset, predictions: Mapping[str, Prediction], job: Job
    ) -> pd.DataFrame:
        from profiler.profiling.tagging import Tagging, tag_users

        assert job.model is not None
        tagging = Tagging.of(job.options).for_coverage()
        return tag_users(job.model, data.ids, data.inputs, tagging, predictions)

    def stream(self, model: ModelLike, data: Data, **options: Any) -> Iterator[pd.DataFrame]:
        """Predict, yielding the output in parts. The coverage is told after the last."""
        from profiler.profiling.coverage import Coverage
        from profiler.profiling.tagging import Tagging

        job = self.make_job("predict", data, options, model=model)
        assert job.model is not None
        frames = self.run_predict(job.model, job)
        return Coverage(job.model, Tagging.of(job.options)).reported(frames)

    def run_predict(self, model: Model, job: Job) -> Iterator[pd.DataFrame]:
        from profiler.profiling.tagging import Tagging

        Tagging.of(job.options).check(model)
        if job.options["vectors_out"] is None:
            return self._predict_on_every_core(model, job)
        from profiler.profiling.vectors import predict_with_vectors

        return predict_with_vectors(self, model, job)

    def _predict_on_every_core(self, model: Model, job: Job) -> Iterator[pd.DataFrame]:
        from profiler.profiling.scoring import parallel_scoring

        with parallel_scoring(model, job.source, job.jobs) as (scorer, threads):
            yield from super().run_predict(scorer, replace(job, jobs=threads))

    def write(self, frames: Iterable[pd.DataFrame], path: Path, job: Job) -> dict[str, Any]:
        from profiler.io.writing import format_suffix, write_submission
        from profiler.profiling.coverage import Coverage
        from profiler.profiling.tagging import Tagging

        assert job.model is not None
        coverage = Coverage(job.model, Tagging.of(job.options))
        if job.options["format"] == "sogou":
            if (suffix := format_suffix(path)) in (".xlsx", ".parquet", ".jsonl"):
                raise ProfilerError(f"--format sogou writes plain text, not {suffix}")
            write_submission(coverage.counted(frames), path, delimiter=" ", header=False)
        else:
            super().write(coverage.counted(frames), path, job)
        return coverage.report()

    def sections(self, outcome: Outcome, job: Job) -> Iterator[Section]:
        from profiler.profiling.analysis.sections import amount_section, words_section

        assert outcome.data is not None and outcome.model is not None
        yield amount_section(outcome.data, outcome.predictions, job.lang)
        yield words_section(outcome.model, job)
