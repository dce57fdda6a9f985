"""What can be asked of any task. The command line calls these methods and adds nothing to them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from profiler.errors import ProfilerError
from profiler.tasks.arguments import Data, PathLike, choose_recipe, make_job
from profiler.tasks.job import Job, Outcome
from profiler.tasks.option import Option
from profiler.tasks.registry import Openable, distribution_of

if TYPE_CHECKING:
    import pandas as pd

    from profiler.evaluate.report import Section
    from profiler.model.model import Model
    from profiler.model.recipe import Recipe


class Commands(ABC):
    """The calling side of a `Task`: it checks arguments, runs a hook and writes the files.

    ``data`` is a path, a list of paths or a `Source`. Beside the task's own options, every method
    takes ``encoding``, ``delimiter`` and ``jobs``; those that train take ``seed``; those that give
    scores take ``report`` (an HTML file to write) and ``lang``.
    """

    name: ClassVar[str]
    #: Recipes, or the paths of their TOML files. The first is the default.
    recipes: ClassVar[Sequence[Recipe | Path]]
    options: ClassVar[Sequence[Option]] = ()
    #: The default of ``cv --folds``.
    folds: ClassVar[int] = 5
    #: What a file that is not UTF-8 may be; None for the usual candidates.
    encodings: ClassVar[tuple[str, ...] | None] = None

    def named_recipes(self) -> dict[str, Recipe]:
        """The task's own recipes by name, the default first."""
        from profiler.model.recipe import Recipe

        recipes = [Recipe.from_toml(one) if isinstance(one, Path) else one for one in self.recipes]
        return {recipe.name: recipe for recipe in recipes}

    def train(
        self,
        data: Data,
        output: PathLike | None = None,
        *,
        recipe: Recipe | PathLike | None = None,
        **options: Any,
    ) -> Model:
        """Train a model, and save it to ``output`` if given. Its ``summary`` has the scores."""
        from profiler.model.file import check_replaceable

        chosen = choose_recipe(self, recipe)
        job = make_job(self, "train", data, options, output=output, recipes=[recipe])
        if job.output:
            check_replaceable(job.output)
        outcome = self.run_train(chosen, job)
        assert outcome.model is not None, "run_train must give a model"
        summary = {**outcome.model.summary, "scores": outcome.scores}
        model = replace(outcome.model, summary=summary, distribution=distribution_of(self.name))
        if job.output:
            model.save(job.output)
        self._report({chosen.name: replace(outcome, model=model)}, job)
        return model

    def stream(self, model: Openable, data: Data, **options: Any) -> Iterator[pd.DataFrame]:
        """Predict, yielding the output in parts."""
        job = make_job(self, "predict", data, options, model=model)
        assert job.model is not None
        return self.run_predict(job.model, job)

    def predict(self, model: Openable, data: Data, **options: Any) -> pd.DataFrame:
        """Predict, and return the whole output."""
        import pandas as pd

        return pd.concat(
            list(self.stream(model, data, **options)) or [pd.DataFrame()], ignore_index=True
        )

    def predict_file(
        self, model: Openable, data: Data, output: PathLike, **options: Any
    ) -> dict[str, Any]:
        """Predict into a file, and return the task's figures about it, if it has any."""
        job = make_job(self, "predict", data, options, model=model, output=output)
        assert job.model is not None
        return self.write(self.run_predict(job.model, job), Path(output), job) or {}

    def evaluate(self, model: Openable, data: Data, **options: Any) -> dict[str, Any]:
        """Score a model on labelled data: ``{"task", "recipe", "scores": {target: figures}}``."""
        job = make_job(self, "evaluate", data, options, model=model)
        assert job.model is not None
        outcome = self.run_evaluate(job.model, job)
        recipe = job.model.recipe.name
        self._report({recipe: outcome}, job)
        return {"task": self.name, "recipe": recipe, "scores": outcome.scores}

    def cross_validate(
        self,
        data: Data,
        *,
        recipe: Recipe | PathLike | Sequence[Recipe | PathLike] | None = None,
        **options: Any,
    ) -> dict[str, Any]:
        """Score recipes on the same ``folds``: ``{"task", "recipes": {name: scores}}``."""
        asked: list[Any] = list(recipe) if isinstance(recipe, list | tuple) else [recipe]
        chosen = [choose_recipe(self, one) for one in asked or [None]]
        names = [one.name for one in chosen]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ProfilerError(f"two recipes are named {twice[0]!r}; give each its own name")
        job = make_job(self, "cv", data, options, recipes=asked)
        outcomes = dict(zip(names, self.run_cv(chosen, job), strict=True))
        self._report(outcomes, job)
        scores = {name: outcome.scores for name, outcome in outcomes.items()}
        return {"task": self.name, "recipes": scores}

    def _report(self, outcomes: dict[str, Outcome], job: Job) -> None:
        if job.report:
            from profiler.tasks.reporting import report_outcomes

            report_outcomes(self, outcomes, job, job.report)

    # `Task` documents these hooks and gives each a default.
    @abstractmethod
    def run_train(self, recipe: Recipe, job: Job) -> Outcome: ...
    @abstractmethod
    def run_predict(self, model: Model, job: Job) -> Iterator[pd.DataFrame]: ...
    @abstractmethod
    def run_evaluate(self, model: Model, job: Job) -> Outcome: ...
    @abstractmethod
    def run_cv(self, recipes: Sequence[Recipe], job: Job) -> Iterable[Outcome]: ...
    @abstractmethod
    def write(
        self, frames: Iterable[pd.DataFrame], path: Path, job: Job
    ) -> dict[str, Any] | None: ...
    @abstractmethod
    def sections(self, outcome: Outcome, job: Job) -> Iterable[Section]: ...
