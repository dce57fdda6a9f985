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

from profiler.errors import ProfilerError
from profiler.evaluate.intervals import widened_for_copies
from profiler.evaluate.metrics import measure_all
from profiler.form import Array
from profiler.learn.targets import Prediction
from profiler.model.model import Model
from profiler.model.recipe import Recipe
from profiler.profiling.analysis.audience import size_audience
from profiler.profiling.analysis.auditing import audit_fit, for_audit
from profiler.profiling.analysis.evidence import explain_user
from profiler.profiling.analysis.markers import marking_words
from profiler.profiling.analysis.similar import similar
from profiler.profiling.copies import with_copies
from profiler.profiling.coverage import coverage_attrs
from profiler.profiling.customise import RECIPE_OPTIONS, customised
from profiler.profiling.given import (
    given_batches,
    given_ids,
    given_index,
    given_inputs,
    given_labels,
    types_of,
)
from profiler.profiling.inputs import TEXT, open_model, sample_unlabelled, side_columns
from profiler.profiling.options import TOP
from profiler.profiling.scoring import parts_of, score
from profiler.profiling.tagging import Tagging, tag_columns, tag_users
from profiler.profiling.task import UserProfiling
from profiler.profiling.training import train
from profiler.profiling.vectors import user_vectors
from profiler.tabular.seen import check_inputs
from profiler.tasks.job import Dataset, labels_of
from profiler.tasks.options import SEED
from profiler.text.tokenizer import Words


class Profiler(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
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
        """Learn from users ``X``. Those with no label, and ``unlabelled`` ones, help too.

        A bounded sample of them is used, so ``unlabelled`` may be a generator of any length.
        """
        everyone = self._dataset(X, y)
        data = self._for_training(everyone, unlabelled)
        fitted = train(data, self._recipe(), SEED.value(self.random_state), self.n_jobs)
        held = data.take(fitted.rows)
        scores = measure_all(labels_of(held), fitted.held_out, held.groups)
        summary = {"data": {"rows": len(everyone)}, **fitted.model.summary, "scores": scores}
        self.model_ = replace(fitted.model, summary=summary)
        return self

    def predict(
        self, X: Any, *, min_precision: float | None = None, names: str | None = None
    ) -> pd.DataFrame:
        """A row a user and a column a target. It is `tag` without the ids and confidences."""
        tagging, inputs = Tagging(min_precision, names=names), self._inputs(X)
        predictions = self._score_for(tagging, inputs)
        columns = tag_columns(self._model, inputs, tagging, predictions)
        tags = {target.name: _plain(columns[target.name]) for target in self._model.targets}
        frame = pd.DataFrame(tags, given_index(X), copy=False)
        frame.attrs = coverage_attrs(self._model, inputs, tagging, predictions)
        return frame

    def tag(self, X: Any, ids: Sequence[Any] | None = None, **options: Any) -> pd.DataFrame:
        """The table that ``profiler predict`` writes. ``options`` are the fields of `Tagging`."""
        tagging, inputs = Tagging(**options), self._inputs(X)
        ids = given_ids(X, ids, len(inputs))
        predictions = self._score_for(tagging, inputs)
        tags = tag_users(self._model, ids, inputs, tagging, predictions)
        tags.attrs = coverage_attrs(self._model, inputs, tagging, predictions)
        return tags if (index := given_index(X)) is None else tags.set_axis(index)

    def predict_proba(self, X: Any) -> Any:
        """Users x `classes_`; with several targets, a list of those. Numbers are left out."""
        return _one_or_list(
            [one.probabilities for one in self._predictions(X).values() if one.target.classes]
        )

    def evaluate(self, X: Any, y: Any) -> dict[str, dict[str, Any]]:
        """For each target, the figures that ``profiler evaluate --json`` prints."""
        inputs = self._inputs(X)
        labels = given_labels(y, [target.name for target in self._model.targets])
        if len(labels) != (users := len(inputs)):
            raise ProfilerError(f"there are {users:,} users and {len(labels):,} rows of labels")
        scores = measure_all(labels, score(self._model, inputs, self.n_jobs))
        return widened_for_copies(scores, with_copies(Dataset(range(users), inputs)).groups)

    def score(self, X: Any, y: Any) -> float:
        """Accuracy (micro-F1 for tags, R² for numbers) on known labels, averaged over targets."""
        return float(np.mean([_headline(figures) for figures in self.evaluate(X, y).values()]))

    def explain(
        self,
        user: str | Sequence[str] | None = None,
        side: Mapping[str, Any] | None = None,
        *,
        top: int = 10,
        names: str | None = None,
    ) -> dict[str, Any]:
        """The words that mark each class or, given a user's texts, the evidence for their tags."""
        if user is None:
            return marking_words(self._model, top, names)
        return explain_user(self._model, user, side, top=top, names=names)

    def audience(self, X: Any, by: Any = None, *, names: str | None = None) -> dict[str, Any]:
        """Each class's share of users ``X``, and of each group if ``by`` gives one a user."""
        inputs, groups = self._inputs(X), None if by is None else pd.Series(by)
        if groups is not None and len(groups) != len(inputs):
            raise ProfilerError(f"by needs a group for each of the {len(inputs):,} users")
        batches = (
            (part, None if groups is None else groups.iloc[part.index]) for part in parts_of(inputs)
        )
        return size_audience(self._model, batches, names=names, jobs=self.n_jobs)

    def audit(
        self, X: Any, y: Any, ids: Sequence[Any] | None = None, *, top: int | None = None
    ) -> dict[str, Any]:
        """The labels most likely wrong, and the users of ``X`` most worth labelling next.

        It trains models of its own, and leaves this one as it is.
        """
        everyone = self._dataset(X, y)
        everyone = replace(everyone, ids=given_ids(X, ids, len(everyone)))
        data = self._for_training(everyone)
        fitted = train(data, for_audit(self._recipe()), SEED.value(self.random_state), self.n_jobs)
        unlabelled = everyone.take(np.flatnonzero(labels_of(everyone).isna().all(axis=1)))
        return audit_fit(data, fitted, [unlabelled], TOP.value(top), self.n_jobs)

    def user_vectors(self, X: Any) -> Array:
        """A row a user, for clustering and look-alikes."""
        return user_vectors(self._model, self._inputs(X))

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
        if not hasattr(self, "model_"):
            check_is_fitted(self)
        return self.model_

    def _score_for(self, tagging: Tagging, inputs: pd.DataFrame) -> dict[str, Prediction]:
        tagging.check(self._model)
        return score(self._model, inputs, self.n_jobs)

    def _predictions(self, X: Any) -> dict[str, Prediction]:
        return score(self._model, self._inputs(X), self.n_jobs)

    def _inputs(self, X: Any) -> pd.DataFrame:
        inputs = given_inputs(X, side_columns(self._model))
        check_inputs(self._model, inputs)
        return inputs

    def _dataset(self, X: Any, y: Any) -> Dataset:
        features, labels = _names(self.features), given_labels(y)
        types = types_of(labels, _names(self.multi_label), _names(self.numeric))
        inputs = given_inputs(X, features)
        if len(inputs) != len(labels):
            raise ProfilerError(
                f"there are {len(inputs):,} rows and {len(labels):,} rows of labels"
            )
        return Dataset(range(len(labels)), inputs, labels, types)

    def _for_training(self, everyone: Dataset, unlabelled: Any = None) -> Dataset:
        """The users who have a label, with a sample of the others, as the commands read them."""
        has_label = labels_of(everyone).notna().any(axis=1).to_numpy()
        data, features = everyone.take(np.flatnonzero(has_label)), _names(self.features)
        others = [everyone.inputs[~has_label], *([] if unlabelled is None else [unlabelled])]
        batches = (batch for users in others for batch in given_batches(users, features))
        return with_copies(replace(data, unlabelled=sample_unlabelled(batches, data.inputs[TEXT])))

    def _recipe(self) -> Recipe:
        options = {name: getattr(self, name) for name in RECIPE_OPTIONS}
        recipe = UserProfiling().choose_recipe(self.recipe)
        return customised(recipe, features=_names(self.features), **options)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.target_tags.multi_output = True
        if self.numeric:  # Scorers would look for classes, and splitters would stratify.
            tags.estimator_type = "regressor"
        return tags


def load(path: str | PathLike[str]) -> Profiler:
    """Open a profiling model, saved by `Profiler.save` or by ``profiler train``."""
    model = open_model(path)
    numeric = [target.name for target in model.targets if target.type == "number"]
    loaded = Profiler(
        model.recipe,
        features=side_columns(model),
        numeric=numeric,
        random_state=model.summary["seed"],
    )
    loaded.model_ = model
    return loaded


def _plain(labels: Any) -> Any:
    """scikit-learn's metrics want plain arrays, which hold whole numbers if none is missing."""
    return labels if isinstance(labels, np.ndarray) or labels.isna().any() else labels.to_numpy()


def _names(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _one_or_list(items: list[Any]) -> Any:
    return items[0] if len(items) == 1 else items


def _headline(figures: Mapping[str, Any]) -> float:
    if figures["metric"] == "rmse":
        return float(1 - (figures["rmse"] / (figures["rmse_baseline"] or 1)) ** 2)
    return float(figures[figures["metric"]])
