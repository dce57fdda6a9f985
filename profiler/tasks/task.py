"""The contract between the core and a prediction task.

A task writes `read`, names its `recipes`, and overrides any other hook that does not suit it. Users
call `train`, `predict` and the like, which check the arguments and then run a ``run_`` hook. Each
of those is made of the smaller hooks, from `read` to `sections`.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from profiler.errors import ProfilerError, require_file_name
from profiler.parallel import in_order
from profiler.progress import step
from profiler.registry import TASKS
from profiler.tasks.arguments import Data, PathLike, check_paths, checked_source, checked_values
from profiler.tasks.job import Dataset, Job, Outcome, Scores, Submission, labels_of
from profiler.tasks.options import COMMANDS, COMMON, FOLDS, RESERVED, Command, Option

if TYPE_CHECKING:
    import pandas as pd

    from profiler.evaluate.report import Section
    from profiler.evaluate.splits import Split
    from profiler.learn.targets import Prediction
    from profiler.model.engine import Fit
    from profiler.model.loading import ModelLike
    from profiler.model.model import Model
    from profiler.model.recipe import Recipe

#: The version of this contract. A task states the number that it was written for.
API_VERSION = 1


class Task:
    """Base of the prediction tasks. A subclass reads its data, and gets the four commands.

    Users call `train`, `predict`, `stream`, `predict_file`, `evaluate` and `cross_validate`. A
    plugin writes `read`, and may override the other hooks; docs/plugins.md is the guide. The first
    line of a subclass's docstring is its help.

    Beside the task's own options, every method takes ``jobs`` and those that say how to read files,
    such as ``encoding``. Those that train take ``seed``, and those that give scores take ``report``
    (an HTML file to write) and ``lang``.

    Attributes
    ----------
    name : str
        A lower-case word. The commands are ``profiler NAME train`` and so on.
    api_version : int
        The version of the plugin contract that the task was written for: 1.
    recipes : sequence of Recipe or Path
        Recipes, or the paths of their TOML files. The first is the default.
    options : sequence of Option, default ()
        The task's own options.
    folds : int, default 5
        The default of ``cv --folds``.
    encodings : tuple of str, optional
        What a file that is not UTF-8 may be. By default, the usual candidates.
    submission : Submission, optional
        An organiser's exact format for text output. By default it is a table for spreadsheets.

    Examples
    --------
    >>> import pandas as pd
    >>> from profiler import Recipe, Task
    >>> from profiler.io import read_table, write_table
    >>> from profiler.tasks import Dataset
    >>> members = {"linear": {"kind": "linear", "views": ["all"]}}
    >>> class Adults(Task):
    ...     name, api_version = "adults", 1
    ...     recipes = (Recipe("linear", {"all": {"kind": "columns"}}, members),)
    ...     def read(self, job):
    ...         rows = read_table(job.source).frame
    ...         labels = None if job.command == "predict" else rows[["adult"]]
    ...         return Dataset(rows.index, rows[["age"]], labels)
    >>> write_table(pd.DataFrame({"age": [8, 40] * 10, "adult": ["no", "yes"] * 10}), "people.csv")
    >>> model = Adults().train("people.csv")
    >>> Adults().predict(model, "people.csv")["adult"][:2].tolist()
    ['no', 'yes']
    """

    api_version: ClassVar[int]
    name: ClassVar[str]
    recipes: ClassVar[Sequence[Recipe | Path]]
    options: ClassVar[Sequence[Option]] = ()
    folds: ClassVar[int] = 5
    encodings: ClassVar[tuple[str, ...] | None] = None
    submission: ClassVar[Submission | None] = None

    # What users call.

    def train(
        self,
        data: Data,
        output: PathLike | None = None,
        *,
        recipe: Recipe | PathLike | None = None,
        **options: Any,
    ) -> Model:
        """Train a model, as the command ``train`` does.

        Parameters
        ----------
        data : path, list of paths or Source
            The labelled data.
        output : path, optional
            Where to save the model. By default it is only returned.
        recipe : Recipe, str or path, optional
            A recipe, the name of one of the task's, or a TOML file. By default, the task's first.
        **options
            The command's options: ``--some-name`` is ``some_name=``.

        Returns
        -------
        Model
            Its ``summary["scores"]`` has the held-out scores.
        """
        chosen = self.choose_recipe(recipe)
        require_file_name(output)
        job = self.make_job("train", data, options, output=output, recipes=[recipe])
        outcome = self.run_train(chosen, job)
        model = self.finished(outcome)
        if job.output:
            model.save(job.output)
        self._report({chosen.name: replace(outcome, model=model)}, job)
        return model

    def stream(self, model: ModelLike, data: Data, **options: Any) -> Iterator[pd.DataFrame]:
        """Predict a part at a time, so that the output need not fit in memory.

        Parameters
        ----------
        model : Model or path
            A model of this task, or its file.
        data : path, list of paths or Source
            The rows to predict.
        **options
            The command's options, as keywords.

        Returns
        -------
        iterator of DataFrame
            The rows that the command ``predict`` writes, in order.
        """
        job = self.make_job("predict", data, options, model=model)
        assert job.model is not None
        return self.run_predict(job.model, job)

    def predict(self, model: ModelLike, data: Data, **options: Any) -> pd.DataFrame:
        """Predict, and return the whole output.

        Parameters
        ----------
        model : Model or path
            A model of this task, or its file.
        data : path, list of paths or Source
            The rows to predict.
        **options
            The command's options, as keywords.

        Returns
        -------
        DataFrame
            The rows that the command ``predict`` writes.
        """
        import pandas as pd

        return pd.concat(
            list(self.stream(model, data, **options)) or [pd.DataFrame()], ignore_index=True
        )

    def predict_file(
        self, model: ModelLike, data: Data, output: PathLike, **options: Any
    ) -> dict[str, Any]:
        """Predict into a file, as the command ``predict`` does.

        Parameters
        ----------
        model : Model or path
            A model of this task, or its file.
        data : path, list of paths or Source
            The rows to predict.
        output : path
            The file to write. Its suffix picks the format.
        **options
            The command's options, as keywords.

        Returns
        -------
        dict
            The task's figures about the output, if it has any.
        """
        require_file_name(output)
        job = self.make_job("predict", data, options, model=model, output=output)
        assert job.model is not None
        return self.write(self.run_predict(job.model, job), Path(output), job) or {}

    def evaluate(self, model: ModelLike, data: Data, **options: Any) -> dict[str, Any]:
        """Score a model on labelled data, as the command ``evaluate`` does.

        Parameters
        ----------
        model : Model or path
            A model of this task, or its file.
        data : path, list of paths or Source
            The labelled data.
        **options
            The command's options, as keywords.

        Returns
        -------
        dict
            ``task``, ``recipe``, and under ``scores`` each target's figures.
        """
        job = self.make_job("evaluate", data, options, model=model)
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
        """Score recipes on the same folds, as the command ``cv`` does.

        Parameters
        ----------
        data : path, list of paths or Source
            The labelled data.
        recipe : Recipe, str, path or a list of them, optional
            The recipes to compare. By default, the task's first.
        **options
            The command's options, such as ``folds``.

        Returns
        -------
        dict
            ``task``, and under ``recipes`` each recipe's scores.
        """
        asked: list[Any] = list(recipe) if isinstance(recipe, list | tuple) else [recipe]
        chosen = [self.choose_recipe(one) for one in asked or [None]]
        names = [one.name for one in chosen]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ProfilerError(f"two recipes are named {twice[0]!r}; give each its own name")
        job = self.make_job("cv", data, options, recipes=asked)
        outcomes = dict(zip(names, self.run_cv(chosen, job), strict=True))
        self._report(outcomes, job)
        scores = {name: outcome.scores for name, outcome in outcomes.items()}
        return {"task": self.name, "recipes": scores}

    # The hooks.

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
            sample_weight=data.sample_weight,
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
        return self.train_on(self.read(job), recipe, job)

    def train_on(self, data: Dataset, recipe: Recipe, job: Job) -> Outcome:
        """`run_train` for rows that are already in memory."""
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

    # What the core asks of a task.

    @classmethod
    def check_declaration(cls, name: str) -> None:
        """Refuse a subclass that cannot serve as the task of this name."""
        if (version := getattr(cls, "api_version", None)) != API_VERSION:
            raise ProfilerError(
                f"its api_version is {version}, and this profiler's is {API_VERSION}"
            )
        if getattr(cls, "name", None) != name:
            raise ProfilerError(f"its name is {getattr(cls, 'name', None)!r}, not {name!r}")
        if not getattr(cls, "recipes", None):
            raise ProfilerError("it has no recipes")
        for command in COMMANDS:
            names = [*RESERVED, *(option.name for option in cls.options_of(command))]
            if twice := [one for one in names if names.count(one) > 1]:
                raise ProfilerError(f"its option name {twice[0]!r} is already in use")

    @classmethod
    def options_of(cls, command: Command | None = None) -> list[Option]:
        """The task's own options, then those of every task: all, or those of one command."""
        common = (replace(one, default=cls.folds) if one is FOLDS else one for one in COMMON)
        return [one for one in (*cls.options, *common) if command in (None, *one.commands)]

    def named_recipes(self) -> dict[str, Recipe]:
        """The task's own recipes by name, the default first."""
        from profiler.model.recipe import Recipe

        recipes = [Recipe.from_toml(one) if isinstance(one, Path) else one for one in self.recipes]
        return {recipe.name: recipe for recipe in recipes}

    def choose_recipe(self, asked: Recipe | PathLike | None) -> Recipe:
        """The task's recipe of that name, the recipe in that TOML file, or the default."""
        from profiler.model.recipe import Recipe

        if isinstance(asked, Recipe):
            return asked
        own = self.named_recipes()
        if asked is None:
            return next(iter(own.values()))
        if not isinstance(asked, str | os.PathLike):
            raise ProfilerError(
                f"recipe must be one name, TOML file or Recipe; got a {type(asked).__name__}. "
                "Recipe.from_dict reads a dict, and cross_validate compares several"
            )
        if asked in own:
            return own[str(asked)]
        if not Path(asked).is_file():
            raise ProfilerError(
                f"--recipe must be one of {', '.join(own)}, or a TOML file; got {str(asked)!r}"
            )
        return Recipe.from_toml(Path(asked))

    def make_job(
        self,
        command: Command,
        data: Data,
        given: Mapping[str, Any],
        *,
        model: ModelLike | None = None,
        output: PathLike | None = None,
        recipes: Iterable[Recipe | PathLike | None] = (),
        more_options: Sequence[Option] = (),
    ) -> Job:
        """Check the options and the paths, and open the model.

        ``more_options`` are those of a command, such as ``audience``, that builds on ``command``.
        """
        from profiler.model.loading import as_model

        more = [replace(option, commands=(command,)) for option in more_options]
        options = [*(o for o in self.options_of() if o.name not in [m.name for m in more]), *more]
        values = checked_values(options, command, given)
        source = checked_source(data, values, self.encodings)
        output = None if output is None else Path(output)
        inputs: list[object] = [*source.locations, model]
        for recipe in recipes:
            inputs += [recipe, *self.choose_recipe(recipe).named_files()]
        check_paths(options, values, inputs, output, output_is_model=command == "train")
        return Job(
            command,
            source,
            {option.name: values[option.name] for option in (*self.options, *more)},
            model=None if model is None else as_model(model, self.name),
            output=output,
            **{name: values[name] for name in ("report", "lang", "folds", "seed", "jobs")},
        )

    def finished(self, outcome: Outcome) -> Model:
        """The model of a training as it is saved: with its scores, and what to install for it."""
        assert outcome.model is not None, "run_train must give a model"
        summary = {**outcome.model.summary, "scores": outcome.scores}
        return replace(outcome.model, summary=summary, distribution=TASKS.distribution(self.name))

    def _report(self, outcomes: dict[str, Outcome], job: Job) -> None:
        if job.report:
            from profiler.tasks.reporting import report_outcomes

            report_outcomes(self.name, outcomes, self.sections, job, job.report)


TaskClass = TypeVar("TaskClass", bound=type[Task])


def get_task(name: str) -> Task:
    """Get a task by name, to run its commands from Python.

    Parameters
    ----------
    name : str
        ``"users"`` for user profiling, or the name of an installed or registered plugin.

    Returns
    -------
    Task
        It has a method for each command.

    Examples
    --------
    >>> from profiler import get_task
    >>> get_task("users").choose_recipe(None).name
    'auto'
    """
    task: Task = TASKS.get(name)()
    return task


def register_task(task: TaskClass) -> TaskClass:
    """Add a task to this process without packaging it. It can decorate the class.

    A class defined again, as when a notebook cell is rerun, replaces its earlier self.

    Parameters
    ----------
    task : type
        A subclass of `Task`, whose ``name`` is not in use.

    Returns
    -------
    type
        The same class.

    Examples
    --------
    >>> from profiler import Recipe, Task, get_task, register_task
    >>> @register_task
    ... class Churn(Task):
    ...     name, api_version, recipes = "churn", 1, (Recipe("mine"),)
    >>> isinstance(get_task("churn"), Churn)
    True
    """
    TASKS.register(getattr(task, "name", ""), task)
    return task


def load_model(path: PathLike) -> Model:
    """Open a saved model of any task, after loading the plugin that it needs.

    For a user-profiling model, `profiler.load` gives the handier `Profiler`.

    Parameters
    ----------
    path : str or path
        The model file.

    Returns
    -------
    Model
        Pass it to its task's methods, or call its own `predict`.

    Examples
    --------
    >>> from profiler import Profiler
    >>> from profiler.tasks import load_model
    >>> users = [f"{query} {n}" for n in range(20) for query in ("口红 色号", "篮球 直播")]
    >>> Profiler().fit(users, {"gender": ["f", "m"] * 20}).save("users.model")
    >>> model = load_model("users.model")
    >>> model.task, model.targets[0].classes
    ('users', ['f', 'm'])
    """
    from profiler.model.loading import as_model

    return as_model(Path(path))
