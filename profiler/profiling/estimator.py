"""`Profiler`: user profiling as a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from profiler.errors import ProfilerError, require_choice
from profiler.evaluate.metrics import measure_all
from profiler.learn.targets import Prediction
from profiler.model.model import Model
from profiler.model.recipe import Recipe
from profiler.profiling.customise import customised
from profiler.profiling.inputs import TEXT, inputs_of, side_columns
from profiler.profiling.scoring import score
from profiler.profiling.similar import similar
from profiler.profiling.task import UserProfiling
from profiler.profiling.training import train
from profiler.tasks.arguments import choose_recipe
from profiler.tasks.job import Dataset
from profiler.tasks.registry import load_model
from profiler.text.tokenizer import Words
from profiler.text.tokens import GAP, Tokens


class Profiler(ClassifierMixin, BaseEstimator):
    """Learns users' tags from their texts. The parameters are the options of ``profiler train``.

    A user is a str or a list of str. With ``features``, users are a frame that has those columns
    and ``text``. Labels are a frame, a dict of columns or one column; a missing label is unknown.

    >>> users = [["口红 色号", "连衣裙"], ["篮球 直播", "显卡"]] * 10
    >>> model = Profiler().fit(users, {"gender": ["f", "m"] * 10})
    >>> model.predict(["连衣裙 新款"])["gender"].tolist()
    ['f']
    """

    model_: Model

    def __init__(
        self,
        recipe: Recipe | str | Path = "auto",
        *,
        resample: str | None = None,
        optimize: str | None = None,
        user_dict: Words | None = None,
        stop_words: Words | None = None,
        pos: str | Sequence[str] | None = None,
        vectors: str | PathLike[str] | None = None,
        features: Sequence[str] = (),
        multi_label: Sequence[str] = (),
        numeric: Sequence[str] = (),
        random_state: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.recipe = recipe
        self.resample = resample
        self.optimize = optimize
        self.user_dict = user_dict
        self.stop_words = stop_words
        self.pos = pos
        self.vectors = vectors
        self.features = features
        self.multi_label = multi_label
        self.numeric = numeric
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, unlabelled: Any = None) -> Self:
        """Learn from users ``X``. Those with no label, and ``unlabelled`` ones, help too."""
        features, labels = _names(self.features), _labels(y)
        recipe = customised(
            choose_recipe(UserProfiling(), self.recipe),
            resample=self.resample,
            optimize=self.optimize,
            user_dict=self.user_dict,
            stop_words=self.stop_words,
            pos=self.pos,
            vectors=self.vectors,
            features=features,
        )
        more = None if unlabelled is None else _inputs(unlabelled, features)
        data = Dataset(range(len(labels)), _inputs(X, features), labels, self._types(labels), more)
        fitted = train(data, recipe, self.random_state or 0, self.n_jobs)
        scores = measure_all(labels.iloc[fitted.rows], fitted.held_out)
        summary = {"data": {"rows": len(data)}, **fitted.model.summary, "scores": scores}
        self.model_ = replace(fitted.model, summary=summary)
        return self

    def predict(self, X: Any) -> pd.DataFrame:
        """A row a user and a column a target."""
        labels = {name: one.labels for name, one in self._predictions(X).items()}
        return pd.DataFrame(
            labels, index=X.index if isinstance(X, pd.Series | pd.DataFrame) else None
        )

    def predict_proba(self, X: Any) -> Any:
        """Users x `classes_`; with several targets, a list of those. Numbers are left out."""
        return _one_or_list(
            [one.probabilities for one in self._predictions(X).values() if one.target.classes]
        )

    def evaluate(self, X: Any, y: Any) -> dict[str, dict[str, Any]]:
        """For each target, the figures that ``profiler evaluate --json`` prints."""
        predictions = self._predictions(X)
        labels = _labels(y, list(predictions))
        if len(labels) != (users := len(next(iter(predictions.values())).decisions)):
            raise ProfilerError(f"there are {users:,} users and {len(labels):,} rows of labels")
        return measure_all(labels, predictions)

    def score(self, X: Any, y: Any) -> float:
        """Accuracy (micro-F1 for tags, R² for numbers) on known labels, averaged over targets."""
        return float(np.mean([_headline(figures) for figures in self.evaluate(X, y).values()]))

    def similar(self, word: str, count: int = 10) -> list[tuple[str, float]]:
        """The words nearest to ``word``, each with its cosine."""
        return similar(self._model, word, count)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file that `load` and the commands read."""
        self._model.save(path)

    @property
    def classes_(self) -> Any:
        """The classes of `predict_proba`'s columns; with several targets, a list of those."""
        return _one_or_list(
            [pd.Series(one.classes).to_numpy() for one in self._model.targets if one.classes]
        )

    @property
    def scores_(self) -> dict[str, dict[str, Any]]:
        """For each target, the held-out figures of the training."""
        return dict(self._model.summary["scores"])

    @property
    def _model(self) -> Model:
        check_is_fitted(self)
        return self.model_

    def _predictions(self, X: Any) -> dict[str, Prediction]:
        return score(self._model, _inputs(X, side_columns(self._model)), self.n_jobs)

    def _types(self, labels: pd.DataFrame) -> dict[str, Any]:
        types = dict.fromkeys(_names(self.multi_label), "tags") | dict.fromkeys(
            _names(self.numeric), "number"
        )
        for name in types:
            require_choice("a column in multi_label or numeric", name, list(labels))
        for name, column in labels.items():
            listed = column.dropna().map(
                lambda cell: isinstance(cell, list | tuple | set | np.ndarray)
            )
            if len(listed) and listed.all():
                types[name] = "tags"
            elif listed.any() or types.get(name) == "tags":
                raise ProfilerError(f"each known label of {name!r} must be a list of tags")
        return types

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.target_tags.multi_output = True
        return tags


def load(path: str | PathLike[str]) -> Profiler:
    """Open a profiling model, saved by `Profiler.save` or by ``profiler train``."""
    model = load_model(Path(path))
    if model.task != UserProfiling.name:
        raise ProfilerError(
            f"{path} is a model of the task {model.task!r}; use get_task({model.task!r})"
        )
    numeric = [target.name for target in model.targets if target.type == "number"]
    loaded = Profiler(model.recipe, features=side_columns(model), numeric=numeric)
    loaded.model_ = model
    return loaded


def _inputs(users: Any, features: list[str]) -> pd.DataFrame:
    if isinstance(users, Tokens):
        users = [user.replace(GAP, " ") for user in users.joined]
    is_frame = isinstance(users, pd.DataFrame)
    if not features and not (is_frame and users.shape[1] > 1):
        return inputs_of(users)
    if lacking := [name for name in (TEXT, *features) if not is_frame or name not in users]:
        raise ProfilerError(f"the users must be a frame with a column {lacking[0]!r}")
    return inputs_of(users[TEXT], users[features])


def _labels(y: Any, names: Sequence[str] = ()) -> pd.DataFrame:
    """Labels as a frame. Columns without a name take ``names``, or are called ``label``."""
    if isinstance(y, pd.Series) and y.name is not None and (len(names) != 1 or y.name in names):
        y = y.to_frame()
    if isinstance(y, pd.DataFrame | Mapping):
        columns = {str(name): list(column) for name, column in y.items()}
    elif isinstance(y, np.ndarray) and y.ndim == 2 and y.shape[1] > 1:
        columns = dict(
            zip(names or [f"label_{n}" for n in range(y.shape[1])], y.T.tolist(), strict=False)
        )
    elif y is None:
        raise ProfilerError("labels are needed, and y is None")
    else:
        columns = {next(iter(names), "label"): list(y.ravel() if isinstance(y, np.ndarray) else y)}
    # As objects, whole numbers stay whole beside a missing label.
    return pd.DataFrame({name: pd.Series(cells, dtype=object) for name, cells in columns.items()})


def _names(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _one_or_list(items: list[Any]) -> Any:
    return items[0] if len(items) == 1 else items


def _headline(figures: Mapping[str, Any]) -> float:
    if figures["metric"] == "rmse":
        return float(1 - figures["mse"] / (figures["mse_baseline"] or 1))
    return float(figures[figures["metric"]])
