"""A trained model: rows in, predictions out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from profiler.form import Array, Encoder, Form, Scorer
from profiler.learn.heads import Heads, log_probabilities
from profiler.learn.matrices import join
from profiler.learn.targets import Prediction, Target
from profiler.model.recipe import Recipe
from profiler.parallel import one_blas_thread


@dataclass(frozen=True, eq=False)
class Member(Form, kind="model.member"):
    """A scorer of all heads, and the views that it reads side by side."""

    views: list[str]
    scorer: Scorer


@dataclass(frozen=True, eq=False)
class Top(Form, kind="model.top"):
    """The last stage of a model: the stack, then the decision for each target.

    Parameters
    ----------
    targets : list of Target
        What the model predicts.
    stack : Scorer or None
        What combines the members' scores; None where one member stands alone.
    offsets : list of array
        For each head, what is added to its log-probabilities before the largest is taken. They move
        the decision thresholds, and leave the probabilities as they are.

    Examples
    --------
    >>> import numpy as np
    >>> from profiler.learn import Target
    >>> from profiler.model import Top
    >>> top = Top([Target("gender", "class", ["f", "m"])], None, [np.zeros(2)])
    >>> top.predict(np.array([[-2.0], [1.0]]))["gender"].labels.tolist()
    ['f', 'm']
    """

    targets: list[Target]
    stack: Scorer | None
    offsets: list[Array]

    def __post_init__(self) -> None:
        shapes = [(classes,) for classes in heads_of(self.targets).classes]
        self.require([one.shape for one in self.offsets] == shapes, "offsets do not match targets")

    def predict(self, member_scores: Array) -> dict[str, Prediction]:
        heads = heads_of(self.targets)
        scores = member_scores if self.stack is None else self.stack.scores(member_scores)
        self.require(scores.shape[1] == heads.width, "scores do not match targets")
        by_head = zip((scores[:, columns] for columns in heads.columns), self.offsets, strict=True)
        return {target.name: _prediction(target, by_head) for target in self.targets}


@dataclass(frozen=True, eq=False)
class Model(Form, kind="model.model"):
    """Everything that training learned, for any task. It scores without any training library.

    `Task.train` and `profiler.tasks.load_model` give one, and a `Profiler` has one as ``model_``.

    Parameters
    ----------
    task : str
        The name of the task that trained it.
    settings : dict
        The recipe, as JSON.
    views : dict of Encoder
        The fitted views, by their names in the recipe.
    members : dict
        Each member's `Scorer`, with the views that it reads.
    top : Top
        What turns the members' scores into predictions.
    summary : dict, optional
        Figures about the training, as JSON. ``summary["scores"]`` has the held-out scores.
    extras : dict, optional
        Whatever else the task keeps, as forms and JSON.
    distribution : str, optional
        What to install for the task, if it came from a package.
    masked : list of str, optional
        Text columns whose private numbers and addresses were masked before any view was fitted.

    Examples
    --------
    >>> import pandas as pd
    >>> from profiler import Recipe
    >>> from profiler.model import fit
    >>> recipe = Recipe("r", {"x": {"kind": "columns"}}, {"m": {"kind": "linear", "views": ["x"]}})
    >>> people = pd.DataFrame({"age": [8, 40] * 10, "adult": ["no", "yes"] * 10})
    >>> model = fit(recipe, people[["age"]], people[["adult"]], task="example").model
    >>> model.predict(pd.DataFrame({"age": [5, 50]}))["adult"].labels.tolist()
    ['no', 'yes']
    """

    task: str
    settings: dict[str, Any]
    views: dict[str, Encoder]
    members: dict[str, Member]
    top: Top
    # No prediction reads the summary, so its keys may become text when it is saved.
    summary: dict[str, Any] = field(default_factory=dict, metadata={"is_report": True})
    extras: dict[str, Any] = field(default_factory=dict)
    distribution: str | None = None
    masked: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.require(self.views.keys() <= self.recipe.views.keys(), "a view is not in the recipe")
        read = {view for member in self.members.values() for view in member.views}
        self.require(read <= self.views.keys(), "a member reads a view that is missing")

    @property
    def recipe(self) -> Recipe:
        return Recipe.from_dict(self.settings)

    @property
    def targets(self) -> list[Target]:
        return self.top.targets

    def encode(self, inputs: pd.DataFrame, view: str, done: dict[str, Any] | None = None) -> Any:
        """Compute one view of some rows.

        Parameters
        ----------
        inputs : DataFrame
            Rows with the columns that the model was trained on.
        view : str
            The view's name in the recipe.
        done : dict, optional
            A cache of these rows' views by name. Pass the same dict again, and none is computed
            twice.

        Returns
        -------
        object
            The view's output: a matrix, a DataFrame or tokens.
        """
        done = {} if done is None else done
        if view not in done:
            source = self.settings["views"][view].get("source")
            if source is not None:
                rows = self.encode(inputs, source, done)
            else:  # The views of text mask for themselves, and those of events read no text.
                is_safe = self.views[view].kind.startswith(("text.", "events."))
                rows = inputs if is_safe else masked(inputs, self.masked)
            done[view] = self.views[view].transform(rows)
        return done[view]

    def predict(
        self, inputs: pd.DataFrame, done: dict[str, Any] | None = None
    ) -> dict[str, Prediction]:
        """Predict every target.

        Parameters
        ----------
        inputs : DataFrame
            Rows with the columns that the model was trained on.
        done : dict, optional
            A cache of these rows' views, as in `encode`.

        Returns
        -------
        dict of Prediction
            The predictions, by the target's name.
        """
        done = {} if done is None else done
        scores = []
        with one_blas_thread:
            for member in self.members.values():
                views = [self.encode(inputs, view, done) for view in member.views]
                scores.append(member.scorer.scores(join(views, 1)))
            return self.top.predict(np.hstack(scores))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file, whole or not at all."""
        from profiler.model.file import write_model

        write_model(self, path)


def masked(inputs: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """The rows with a token for each private number and address in these text columns."""
    if not columns:
        return inputs
    from profiler.io.texts import texts_of
    from profiler.text.masking import mask_users

    texts = {name: mask_users(texts_of(inputs, name)) for name in columns}
    return inputs.assign(**{n: pd.Series(one, inputs.index, object) for n, one in texts.items()})


def heads_of(targets: Sequence[Target]) -> Heads:
    return Heads([classes for target in targets for classes in target.heads])


def _prediction(target: Target, by_head: Iterator[tuple[Array, Array]]) -> Prediction:
    if target.type == "number":
        return Prediction(target, next(by_head)[0][:, 0])
    decisions, probabilities = [], []
    for _, (scores, offsets) in zip(target.heads, by_head, strict=False):
        logs = log_probabilities(scores)
        decisions.append((logs + offsets).argmax(axis=1))
        probabilities.append(np.exp(logs))
    if target.type == "class":
        return Prediction(target, decisions[0], probabilities[0])
    return Prediction(target, np.stack(decisions, 1) == 1, np.stack(probabilities, 1)[:, :, 1])
