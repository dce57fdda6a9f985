"""`Profiler`: user profiling as a scikit-learn estimator."""

from collections.abc import Iterable, Mapping, Sequence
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
from profiler.evaluate.truth import class_truth, known_rows, tag_truth
from profiler.form import Array
from profiler.io.fields import named_fields
from profiler.io.schema import KEYWORDS
from profiler.learn.targets import Prediction, magnitude
from profiler.model.labels import checked_weights
from profiler.model.model import Model
from profiler.model.recipe import Recipe
from profiler.profiling.analyses import unlabelled_users
from profiler.profiling.analysis.audience import size_audience
from profiler.profiling.analysis.auditing import audit_fit, for_audit
from profiler.profiling.analysis.evidence import explain_row, explain_user
from profiler.profiling.analysis.markers import marking_words
from profiler.profiling.analysis.neighbours import similar
from profiler.profiling.copies import with_copies
from profiler.profiling.coverage import coverage_attrs
from profiler.profiling.data import read_labelled
from profiler.profiling.event_check import check_users
from profiler.profiling.frames import (
    Read,
    goes_by_id,
    is_table,
    labelled_job,
    named_fields_of,
    read_for_model,
    read_rows,
    roles_of,
    with_joins,
)
from profiler.profiling.inputs import (
    TEXT,
    field_columns,
    open_model,
    sample_unlabelled,
    schema_of,
    side_columns,
)
from profiler.profiling.options import TOP
from profiler.profiling.scoring import parts_of, score
from profiler.profiling.tagging import ID, Tagging, tag_columns, tag_users
from profiler.profiling.task import UserProfiling
from profiler.profiling.training import recipe_to_retrain
from profiler.profiling.validation import (
    holds_tags,
    index_of,
    is_one_dimensional,
    refuse_rows_of_labels,
    refuse_weights_as_users,
    target_types,
    validate_ids,
    validate_in_batches,
    validate_labels,
    validate_users,
)
from profiler.profiling.vectors import user_vectors
from profiler.tasks.job import Dataset, Job, labels_of
from profiler.text.tokenizer import Words
from profiler.view import RandomState, seed_of

#: A model fitted on a one-dimensional ``y`` has this among its extras: the name of y's dtype.
_Y_DTYPE = "y_dtype"
_DTYPES = {np.dtype(code).name: np.dtype(code) for code in "?bhiqBHIQefd"}


class Profiler(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Learn users' tags, such as age or gender, from what they write and do.

    It is a scikit-learn classifier that does what ``profiler train`` does, for users in memory.
    One model can learn several targets: classes, sets of tags and numbers.

    Parameters
    ----------
    recipe : str, path or Recipe, default "auto"
        What to train. "auto" blends several models by their held-out scores, so it needs no
        tuning. "classic" is the tutorial method, kept as a baseline. A path is a TOML recipe.
    resample : {"none", "weights", "over", "under", "smote"}, optional
        How to even out the classes in each training fold. It implies ``optimize="macro-f1"``.
        By default there is none, unless ``optimize`` finds that it helps.
    optimize : {"accuracy", "balanced", "macro-f1"}, optional
        What to choose resampling and decision thresholds for. By default the recipe's goal, which
        is accuracy. Change it when rare classes matter as much as common ones.
    user_dict : path or list of str, optional
        Words to keep whole, such as brand names, each as ``word [frequency] [tag]``.
    stop_words : path or list of str, optional
        Words to leave out. By default none, as common words also tell users apart.
    pos : str or list of str, optional
        The parts of speech that get word vectors, as the starts of jieba's tags (``"n,v,j"``), or
        ``"all"``. By default the recipe's.
    vectors : path, optional
        Pretrained word vectors in word2vec's format. By default they are learned from the users.
    features : list of str, default ()
        Side columns to learn from, such as a city. Users are then a DataFrame that has these
        columns and ``text``.
    id_column : str, optional
        The column of user ids in a DataFrame of events. By default it is found.
    text_columns : list of str, default ()
        The columns that hold what the users wrote. By default they are found.
    item_columns : list of str, default ()
        Columns of ids of things, such as products or apps. A cell may hold a list. With items,
        actions or values, text is optional.
    action_columns : list of str, default ()
        Columns of what was done, such as view or buy.
    value_columns : list of str, default ()
        Columns of numbers that each event has, such as a price or a rating.
    time_column : str, optional
        The column that dates each event. With items, actions or values it is found by default.
    multi_label : list of str, default ()
        Targets with several tags a user. A column of lists is one without being named here.
    numeric : list of str, default ()
        Targets that are numbers to predict. Otherwise each distinct number is a class.
    random_state : int, RandomState or None, default 0
        The default is fixed, so that the same data gives the same model. A ``RandomState``, or
        NumPy's global one for None, supplies a new seed for each fit.
    n_jobs : int, optional
        Cores to use; by default all. The result does not depend on it.

    Attributes
    ----------
    classes_ : ndarray or list of ndarray
        The classes of `predict_proba`'s columns, for each target if there are several.
    scores_ : dict
        For each target, the figures measured on held-out users during training.
    model_ : Model
        Everything that was learned, which `save` writes.

    Examples
    --------
    >>> users = [f"{query} {n}" for n in range(20) for query in ("口红 色号", "篮球 直播")]
    >>> model = Profiler().fit(users, ["f", "m"] * 20)
    >>> model.predict(["口红 推荐", ["篮球 比分", "显卡"]]).tolist()
    ['f', 'm']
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
        id_column: str | None = None,
        text_columns: Sequence[str] = (),
        item_columns: Sequence[str] = (),
        action_columns: Sequence[str] = (),
        value_columns: Sequence[str] = (),
        time_column: str | None = None,
        multi_label: Sequence[str] = (),
        numeric: Sequence[str] = (),
        random_state: RandomState = 0,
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
        self.id_column = id_column
        self.text_columns = text_columns
        self.item_columns = item_columns
        self.action_columns = action_columns
        self.value_columns = value_columns
        self.time_column = time_column
        self.multi_label = multi_label
        self.numeric = numeric
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self, X: Any, y: Any, unlabelled: Any = None, sample_weight: Any = None, *, join: Any = None
    ) -> Self:
        """Learn from labelled users.

        Parameters
        ----------
        X : sequence or DataFrame
            For each user, a str or a list of str. With ``features``, a DataFrame that has those
            columns and ``text``. With a column's role among the parameters, or with ``join``, a
            DataFrame that is read as a file is: a row for each event, or a row for each user with
            lists in its cells. `Users.to_frame` gives a frame that needs no roles.
        y : sequence, dict or DataFrame
            One column of labels, or a column for each target. A label that is a list is a user's
            tags. A missing label is unknown, and that user's text is still learned from.
            For a DataFrame of events, a table of ids and labels, which is read as ``--labels`` is.
        unlabelled : iterable or DataFrame, optional
            More users, who have no label. A bounded sample is used, so it may be a generator of
            any length.
        sample_weight : sequence of float, optional
            How much each user's labels count; by default all alike. Only the ratios matter, and a
            user of weight 0 is left out. `scores_` and ``min_precision`` count each user once.
        join : DataFrame, path or list of those, optional
            Tables of users or of items, whose columns are added to ``X`` by the column that each
            shares with it. A pair ``(table, column)`` in the list names that column.

        Returns
        -------
        Profiler
            This estimator, fitted.

        Examples
        --------
        >>> users = [f"{query} {n}" for n in range(20) for query in ("口红 色号", "篮球 直播")]
        >>> model = Profiler().fit(users, {"gender": ["f", "m"] * 20})
        >>> model.classes_.tolist()
        ['f', 'm']

        From a log, with a row for each event:

        >>> import pandas as pd
        >>> events = pd.DataFrame({"user_id": [*range(40)] * 2, "app": ["shop", "game"] * 40})
        >>> labels = pd.DataFrame({"user_id": range(40), "gender": ["f", "m"] * 20})
        >>> model = Profiler(item_columns=["app"]).fit(events, labels)
        >>> model.predict(pd.DataFrame({"user_id": ["u7", "u7"], "app": "game"})).to_dict()
        {'gender': {'u7': 'm'}}
        """
        task, job = UserProfiling(), self._job(join)
        refuse_weights_as_users(unlabelled)
        by_id = is_table(X, job) and goes_by_id(y, X, job)
        if by_id:
            _refuse_with_ids(sample_weight=sample_weight)
            data = task.read(labelled_job(X, y, job, unlabelled))
        else:
            everyone = _dataset(X, y, job)
            if sample_weight is not None:
                weights = checked_weights(sample_weight, len(everyone))
                everyone = replace(everyone, sample_weight=weights).take(np.flatnonzero(weights))
            data = _for_training(everyone, job, unlabelled)
        model = task.finished(task.train_on(data, task.choose_recipe(self.recipe), job))
        if is_one_dimensional(y) and not by_id:
            model = replace(model, extras={**model.extras, _Y_DTYPE: str(getattr(y, "dtype", ""))})
        self.model_ = model
        return self

    def predict(
        self,
        X: Any,
        *,
        min_precision: float | None = None,
        names: str | None = None,
        join: Any = None,
    ) -> Array | pd.DataFrame:
        """Predict each user's labels, in the shape that ``y`` had in `fit`.

        Parameters
        ----------
        X : sequence or DataFrame
            Users, as for `fit`.
        min_precision : float, optional
            Label only the surest users: as many as were right this often on held-out data. The
            others get a missing label. By default nobody is held back.
        names : {"en", "zh"}, optional
            Put the Sogou data's codes in words of this language. By default labels are as given.
        join : DataFrame, path or list of those, optional
            Tables to add columns from, as for `fit`.

        Returns
        -------
        ndarray or DataFrame
            If ``y`` was one-dimensional, an array with a label for every user, as scikit-learn
            expects. Otherwise, and for a model from ``profiler train``, a DataFrame with a column
            for each target, in which a user with no data has missing labels. For a DataFrame of
            events, it is indexed by the users' ids, in the order of their first events.

        Examples
        --------
        >>> users = [f"{query} {n}" for n in range(20) for query in ("口红 色号", "篮球 直播")]
        >>> model = Profiler().fit(users, {"gender": ["f", "m"] * 20})
        >>> model.predict(["口红 推荐", "篮球 比分"])
          gender
        0      f
        1      m
        """
        tagging, users = (
            Tagging.from_keywords(names, min_precision=min_precision),
            self._read(X, join),
        )
        inputs = users.inputs
        predictions = self._score_for(tagging, inputs)
        if _Y_DTYPE in self._model.extras:
            ((name, prediction),) = predictions.items()
            if min_precision is None and names is None:
                is_class = prediction.target.type == "class"
                return self._in_dtype_of_y(prediction.labels) if is_class else prediction.labels
            tagging = replace(tagging, tag_empty=min_precision is None)
            column = _plain(tag_columns(self._model, inputs, tagging, predictions)[name])
            return (
                column if isinstance(column, np.ndarray) else column.to_numpy(object, na_value=None)
            )
        columns = tag_columns(self._model, inputs, tagging, predictions)
        tags = {target.name: _plain(columns[target.name]) for target in self._model.targets}
        frame = pd.DataFrame(tags, users.index, copy=False)
        frame.attrs = coverage_attrs(self._model, inputs, tagging, predictions)
        return frame

    def tag(
        self, X: Any, ids: Sequence[Any] | None = None, *, join: Any = None, **options: Any
    ) -> pd.DataFrame:
        """Make the table that ``profiler predict`` writes: ids, labels and confidences.

        Parameters
        ----------
        X : sequence or DataFrame
            Users, as for `fit`.
        ids : sequence, optional
            An id for each user. By default those in a DataFrame of events, or the index of ``X``,
            or else positions from 0.
        join : DataFrame, path or list of those, optional
            Tables to add columns from, as for `fit`.
        **options
            ``min_precision`` and ``names``, as for `predict`. ``probabilities=True`` adds a column
            for each class, ``tag_empty=True`` also tags users who wrote nothing, and
            ``format="sogou"`` gives the columns of a contest submission.

        Returns
        -------
        DataFrame
            A row for each user. With ``min_precision``, its ``attrs`` say how many were tagged.

        Examples
        --------
        >>> users = [f"{query} {n}" for n in range(20) for query in ("口红 色号", "篮球 直播")]
        >>> model = Profiler().fit(users, {"gender": ["f", "m"] * 20})
        >>> model.tag(["口红 推荐"], ids=["u7"]).columns.tolist()
        ['user_id', 'gender', 'gender_confidence']
        """
        tagging, users = Tagging.from_keywords(**options), self._read(X, join)
        inputs, ids = users.inputs, validate_ids(users.index, ids, len(users.inputs))
        predictions = self._score_for(tagging, inputs)
        tags = tag_users(self._model, ids, inputs, tagging, predictions)
        tags.attrs = coverage_attrs(self._model, inputs, tagging, predictions)
        return tags if users.index is None or users.is_log else tags.set_axis(users.index)

    def predict_proba(self, X: Any, *, join: Any = None) -> Any:
        """Estimate the probability of each class or tag.

        Parameters
        ----------
        X : sequence or DataFrame
            Users, as for `fit`.
        join : DataFrame, path or list of those, optional
            Tables to add columns from, as for `fit`.

        Returns
        -------
        ndarray or list of ndarray
            A row for each user and a column for each of `classes_`; with several targets, a list
            of those. Numeric targets are left out.

        Examples
        --------
        >>> users = [f"{query} {n}" for n in range(20) for query in ("口红 色号", "篮球 直播")]
        >>> model = Profiler().fit(users, {"gender": ["f", "m"] * 20})
        >>> model.predict_proba(["口红 推荐", "篮球 比分"]).round().tolist()
        [[1.0, 0.0], [0.0, 1.0]]
        """
        predictions = score(self._model, self._read(X, join).inputs, self.n_jobs)
        return _one_or_list([p.probabilities for p in predictions.values() if p.target.classes])

    def evaluate(self, X: Any, y: Any, *, join: Any = None) -> dict[str, dict[str, Any]]:
        """Measure the model on labelled users whom it has not seen.

        Parameters
        ----------
        X : sequence or DataFrame
            Users, as for `fit`.
        y : sequence, dict or DataFrame
            Their labels, as for `fit`.
        join : DataFrame, path or list of those, optional
            Tables to add columns from, as for `fit`.

        Returns
        -------
        dict
            For each target, the figures that ``profiler evaluate --json`` prints. Users whose
            label is unknown are left out.

        Examples
        --------
        >>> users = [f"{query} {n}" for n in range(20) for query in ("口红 色号", "篮球 直播")]
        >>> model = Profiler().fit(users, {"gender": ["f", "m"] * 20})
        >>> figures = model.evaluate(["口红 推荐", "篮球 比分"], ["f", "m"])["gender"]
        >>> figures["accuracy"], figures["accuracy_baseline"]
        (1.0, 0.5)
        """
        inputs, labels = self._labelled(X, y, join)
        scores = measure_all(labels, score(self._model, inputs, self.n_jobs))
        return widened_for_copies(scores, with_copies(Dataset(range(len(inputs)), inputs)).groups)

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, join: Any = None) -> float:
        """Sum the model up in one figure, for model selection. Higher is better.

        Parameters
        ----------
        X : sequence or DataFrame
            Users, as for `fit`.
        y : sequence, dict or DataFrame
            Their labels, as for `fit`.
        sample_weight : sequence of float, optional
            How much each user counts; by default all alike.
        join : DataFrame, path or list of those, optional
            Tables to add columns from, as for `fit`.

        Returns
        -------
        float
            The mean over targets of accuracy, of micro-F1 for tags and of R² for numbers. Users
            whose label is unknown are left out.

        Examples
        --------
        >>> users = [f"{query} {n}" for n in range(20) for query in ("口红 色号", "篮球 直播")]
        >>> model = Profiler().fit(users, {"gender": ["f", "m"] * 20})
        >>> model.score(["口红 推荐", "篮球 比分"], ["f", "f"], sample_weight=[3, 1])
        0.75
        """
        inputs, labels = self._labelled(X, y, join)
        weights = checked_weights(sample_weight, len(inputs))
        rows = np.flatnonzero(weights)
        labels = labels.iloc[rows]
        everyone = score(self._model, inputs, self.n_jobs)
        predictions = {name: one.take(rows) for name, one in everyone.items()}
        scored = measure_all(labels, predictions)  # It says which targets have no labels.
        return float(np.mean([_weighted(labels[n], predictions[n], weights[rows]) for n in scored]))

    def explain(
        self,
        user: str | Sequence[str] | pd.DataFrame | Mapping[str, Any] | None = None,
        side: Mapping[str, Any] | None = None,
        *,
        top: int = 10,
        names: str | None = None,
        join: Any = None,
    ) -> dict[str, Any]:
        """Show the words and items that mark each class, or the evidence for one user's tags.

        Parameters
        ----------
        user : str, list of str, DataFrame or dict, optional
            One user's texts, or their rows of a DataFrame as for `fit`, or their one row as a dict.
            Without it, the whole model is explained.
        side : dict, optional
            That user's side columns, if the model has ``features``.
        top : int, default 10
            How many words, texts and items to list.
        names : {"en", "zh"}, optional
            Put the Sogou data's codes in words of this language. By default labels are as given.
        join : DataFrame, path or list of those, optional
            Tables to add columns from, as for `fit`. They also give items their names.

        Returns
        -------
        dict
            What ``profiler explain --json`` prints.

        Examples
        --------
        >>> users = [f"{query} {n}" for n in range(20) for query in ("口红 色号", "篮球 直播")]
        >>> model = Profiler().fit(users, {"gender": ["f", "m"] * 20})
        >>> evidence = model.explain("口红 推荐")["targets"][0]
        >>> evidence["tag"], evidence["words"][0]["word"]
        ('f', '口红')
        """
        if user is None:
            return marking_words(self._model, top, names, self._model_job(join).options["join"])
        is_row = isinstance(user, Mapping) or (isinstance(user, pd.Series) and TEXT in user.index)
        if not is_row and not isinstance(user, pd.DataFrame):
            return explain_user(self._model, user, side, top=top, names=names)  # type: ignore[arg-type]
        frame = user if isinstance(user, pd.DataFrame) else pd.DataFrame([dict(user)])  # type: ignore[arg-type]
        one = read_for_model(frame.assign(**(side or {})), self._model_job(join))
        if len(one.inputs) != 1:
            raise ProfilerError(
                f"explain takes the rows of one user; these are of {len(one.inputs):,}"
            )
        evidence = explain_row(
            self._model, one.inputs, one.tables, one.schema, top=top, names=names
        )
        return {ID: one.index[0], **evidence} if one.is_log and one.index is not None else evidence

    def audience(
        self, X: Any, by: Any = None, *, names: str | None = None, join: Any = None
    ) -> dict[str, Any]:
        """Estimate each class's share of some users, corrected for the model's mistakes.

        Parameters
        ----------
        X : sequence or DataFrame
            Users, as for `fit`.
        by : str or sequence, optional
            A column of ``X`` or of a joined table, or a group for each user, such as a channel.
            Each group is then sized too.
        names : {"en", "zh"}, optional
            Put the Sogou data's codes in words of this language. By default labels are as given.
        join : DataFrame, path or list of those, optional
            Tables to add columns from, as for `fit`.

        Returns
        -------
        dict
            What ``profiler audience --json`` prints.

        Examples
        --------
        >>> users = [f"{query} {n}" for n in range(20) for query in ("口红 色号", "篮球 直播")]
        >>> model = Profiler().fit(users, {"gender": ["f", "m"] * 20})
        >>> model.audience(["口红 推荐", "篮球 比分", "篮球 鞋"])["users"]
        3
        """
        users = self._read(X, join, [by] if isinstance(by, str) else [])
        inputs, groups = users.inputs, None
        if by is not None:
            groups = users.columns[by] if isinstance(by, str) else pd.Series(by)
        if groups is not None and len(groups) != len(inputs):
            raise ProfilerError(f"by needs a group for each of the {len(inputs):,} users")
        batches = (
            (part, None if groups is None else groups.iloc[part.index]) for part in parts_of(inputs)
        )
        result = size_audience(self._model, batches, names=names, jobs=self.n_jobs)
        return {"by": by, **result} if isinstance(by, str) else result

    def audit(
        self,
        X: Any,
        y: Any,
        ids: Sequence[Any] | None = None,
        *,
        top: int | None = None,
        join: Any = None,
    ) -> dict[str, Any]:
        """Find the labels most likely to be wrong, and the users most worth labelling next.

        It trains a model of its own, so this one need not be fitted and is left as it is.

        Parameters
        ----------
        X : sequence or DataFrame
            Users, as for `fit`.
        y : sequence, dict or DataFrame
            Their labels, as for `fit`.
        ids : sequence, optional
            An id for each user. By default those in a DataFrame of events, or the index of ``X``,
            or else positions from 0.
        top : int, optional
            The length of each list. By default every disputed label, and 100 users to label.
        join : DataFrame, path or list of those, optional
            Tables to add columns from, as for `fit`.

        Returns
        -------
        dict
            What ``profiler audit --json`` prints.

        Examples
        --------
        >>> users = [f"{query} {n}" for n in range(20) for query in ("口红 色号", "篮球 直播")]
        >>> labels = ["m", "m"] + ["f", "m"] * 19  # The first is wrong.
        >>> suspect = Profiler().audit(users, labels)["targets"]["label"]["suspects"][0]
        >>> suspect["user_id"], suspect["suggested"]
        (0, 'f')
        """
        task, job = UserProfiling(), self._job(join)
        unlabelled: Iterable[Dataset]
        if is_table(X, job) and goes_by_id(y, X, job):
            _refuse_with_ids(ids=ids)
            job = labelled_job(X, y, job)
            data = task.read(job)
            unlabelled = unlabelled_users(job, data)
        else:
            everyone = _dataset(X, y, job)
            if ids is not None:
                everyone = replace(everyone, ids=validate_ids(None, ids, len(everyone)))
            data = _for_training(everyone, job)
            unlabelled = [everyone.take(np.flatnonzero(labels_of(everyone).isna().all(axis=1)))]
        fitted = task.fit(data, for_audit(task.choose_recipe(self.recipe)), job)
        return audit_fit(data, fitted, unlabelled, TOP.value(top), job.jobs)

    def user_vectors(self, X: Any, *, join: Any = None) -> Array:
        """Describe each user by a vector, for clustering and for finding look-alikes.

        Parameters
        ----------
        X : sequence or DataFrame
            Users, as for `fit`.
        join : DataFrame, path or list of those, optional
            Tables to add columns from, as for `fit`.

        Returns
        -------
        ndarray
            A row for each user, made from the model's word vectors and each field's item vectors.

        Examples
        --------
        >>> users = [f"{query} {n}" for n in range(20) for query in ("口红 色号", "篮球 直播")]
        >>> model = Profiler().fit(users, {"gender": ["f", "m"] * 20})
        >>> model.user_vectors(["口红 推荐", "篮球 比分"]).shape
        (2, 64)
        """
        return user_vectors(self._model, self._read(X, join).inputs)

    def similar(
        self, word: str, count: int = 10, *, field: str | None = None
    ) -> list[tuple[str, float]]:
        """Find the words or items whose vectors are nearest to a word's or an item's.

        Parameters
        ----------
        word : str
            A word, or an item's id, that the model has a vector for.
        count : int, default 10
            How many words to give at most.
        field : str, optional
            The column to look in. By default the first that has it: those of items, then the text.

        Returns
        -------
        list of (str, float)
            Each word or id with its cosine, nearest first.

        Examples
        --------
        >>> users = [f"{query} {n}" for n in range(20) for query in ("口红 色号", "篮球 直播")]
        >>> model = Profiler().fit(users, {"gender": ["f", "m"] * 20})
        >>> len(model.similar("口红", 2))
        2
        """
        rows = similar(self._model, word, count, field)
        return [(row.get("word") or row["item"], row["similarity"]) for row in rows]

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file that `load` and the commands read.

        Parameters
        ----------
        path : str or path
            The file to write. It is written whole or not at all, and holds no pickle.

        Examples
        --------
        >>> from tempfile import TemporaryDirectory
        >>> users = [f"{query} {n}" for n in range(20) for query in ("口红 色号", "篮球 直播")]
        >>> model = Profiler().fit(users, {"gender": ["f", "m"] * 20})
        >>> with TemporaryDirectory() as folder:
        ...     model.save(f"{folder}/users.model")
        ...     load(f"{folder}/users.model").classes_.tolist()
        ['f', 'm']
        """
        self._model.save(path)

    @property
    def classes_(self) -> Any:
        """The classes of `predict_proba`'s columns; with several targets, a list of those."""
        each = [pd.Series(one.classes).to_numpy() for one in self._model.targets if one.classes]
        return _one_or_list([self._in_dtype_of_y(classes) for classes in each])

    @property
    def scores_(self) -> dict[str, dict[str, Any]]:
        """For each target, the figures measured on held-out users during training."""
        return dict(self._model.summary["scores"])

    @property
    def _model(self) -> Model:
        if not hasattr(self, "model_"):
            check_is_fitted(self)
        return self.model_

    def _in_dtype_of_y(self, labels: Array) -> Array:
        dtype = _DTYPES.get(str(self._model.extras.get(_Y_DTYPE)))
        return labels if dtype is None else labels.astype(dtype)

    def _score_for(self, tagging: Tagging, inputs: pd.DataFrame) -> dict[str, Prediction]:
        tagging.check(self._model)
        return score(self._model, inputs, self.n_jobs)

    def _model_job(self, join: Any) -> Job:
        """A job that reads users for the model. A schema, if it has one, gives the roles."""
        schema = schema_of(self._model)
        options = {} if schema and schema.columns else {"id_column": self.id_column}
        return with_joins(UserProfiling().make_job("predict", [], options, model=self._model), join)

    def _read(self, X: Any, join: Any, more_columns: Sequence[str] = ()) -> Read:
        if join is None and not more_columns and not isinstance(X, pd.DataFrame):
            model = self._model  # Texts are often scored one at a time, so no job is made for them.
            users = Read(validate_users(X, side_columns(model), field_columns(model)), index_of(X))
        else:
            users = read_for_model(X, self._model_job(join), more_columns)
        check_users(self._model, users.inputs)
        return users

    def _labelled(self, X: Any, y: Any, join: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The inputs and the labels of some users."""
        job = self._model_job(join)
        if is_table(X, job) and goes_by_id(y, X, job):
            data = read_labelled(labelled_job(X, y, job))
            return data.inputs, labels_of(data)
        inputs = self._read(X, join).inputs
        return inputs, self._labels(y, len(inputs))

    def _labels(self, y: Any, users: int) -> pd.DataFrame:
        """The labels to compare predictions with."""
        labels = validate_labels(y, [target.name for target in self._model.targets])
        if len(labels) != users:
            raise ProfilerError(f"there are {users:,} users and {len(labels):,} rows of labels")
        for one in self._model.targets:
            if one.type != "tags" and one.name in labels and holds_tags(labels[one.name]).any():
                raise ProfilerError(
                    f"{one.name!r} has one label a user, and lists are tags; "
                    "give several targets as a DataFrame or a dict of columns"
                )
        return labels

    def _job(self, join: Any) -> Job:
        """The parameters as a ``train`` job. Each one is checked by the `Option` of its name."""
        task = UserProfiling()
        parameters = self.get_params(deep=False)
        parameters |= {option: parameters.get(own) for option, own in KEYWORDS.items()}
        parameters["jobs"] = self.n_jobs
        seed = seed_of(self.random_state)
        # scikit-learn allows seeds of 32 bits, and the learners take 31.
        parameters["seed"] = seed - 2**31 if 2**31 <= seed < 2**32 else seed
        # On the command line these can only be files. Here they may be the words themselves.
        words = {name: parameters.pop(name) for name in ("user_dict", "stop_words")}
        names = [option.name for option in task.options_of("train") if option.name in parameters]
        job = task.make_job("train", [], {name: _listed(parameters[name]) for name in names})
        return with_joins(replace(job, options={**job.options, **words}), join)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.target_tags.multi_output = True
        # With a classifier, scorers would look for classes, and splitters would stratify.
        if self.numeric is not None and len(self.numeric):
            tags.estimator_type = "regressor"
        return tags


def load(path: str | PathLike[str]) -> Profiler:
    """Open a saved profiling model.

    Parameters
    ----------
    path : str or path
        A file written by `Profiler.save` or by ``profiler train``. Opening it runs no code from it.

    Returns
    -------
    Profiler
        A fitted estimator that predicts as the saved one did. Its ``recipe`` holds the options,
        word lists and pretrained vectors of the training, so a clone trains in the same way
        without the original files.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> users = [f"{query} {n}" for n in range(20) for query in ("口红 色号", "篮球 直播")]
    >>> with TemporaryDirectory() as folder:
    ...     Profiler().fit(users, ["f", "m"] * 20).save(f"{folder}/users.model")
    ...     model = load(f"{folder}/users.model")
    >>> model.predict(["口红 推荐"]).tolist()
    ['f']
    """
    model = open_model(path)
    loaded = Profiler(
        recipe_to_retrain(model),
        features=side_columns(model),
        multi_label=[target.name for target in model.targets if target.type == "tags"],
        numeric=[target.name for target in model.targets if target.type == "number"],
        random_state=model.summary["seed"],
        **roles_of(model),
    )
    loaded.model_ = model
    return loaded


def _dataset(X: Any, y: Any, job: Job) -> Dataset:
    multi_label, numeric = list(job.options["multi_label"]), list(job.options["numeric"])
    if not multi_label:
        refuse_rows_of_labels(y)
    # A column that has no name of its own is the one target that the parameters name.
    named = [*multi_label, *numeric]
    is_unnamed = is_one_dimensional(y) and getattr(y, "name", None) is None
    labels = validate_labels(y, named if is_unnamed and len(named) == 1 else ())
    types = target_types(labels, multi_label, numeric)
    if is_table(X, job):
        data = read_rows(X, job)
        if len(data) != len(X):
            raise ProfilerError(
                f"the {len(X):,} rows are of {len(data):,} users, so the labels must say whose "
                "they are; give a DataFrame with a column of user ids"
            )
    else:
        inputs = validate_users(X, list(job.options["feature"]), named_fields_of(X, job.options))
        data = Dataset(validate_ids(index_of(X), None, len(inputs)), inputs)
    if len(data) != len(labels):
        raise ProfilerError(f"there are {len(data):,} rows and {len(labels):,} rows of labels")
    return Dataset(
        data.ids, data.inputs, labels, types, record={"rows": len(labels), **data.record}
    )


def _for_training(everyone: Dataset, job: Job, unlabelled: Any = None) -> Dataset:
    """The users who have a label, with a sample of the others, as the commands read them."""
    has_label = labels_of(everyone).notna().any(axis=1).to_numpy()
    data, features = everyone.take(np.flatnonzero(has_label)), list(job.options["feature"])
    if unlabelled is not None and is_table(
        unlabelled, replace(job, options={**job.options, "join": []})
    ):
        unlabelled = read_rows(unlabelled, job).inputs
    others = [everyone.inputs[~has_label], *([] if unlabelled is None else [unlabelled])]
    fields = named_fields(data.inputs.columns)
    batches = (batch for users in others for batch in validate_in_batches(users, features, fields))
    return with_copies(replace(data, unlabelled=sample_unlabelled(batches, data.inputs)))


def _refuse_with_ids(**arguments: Any) -> None:
    for name, value in arguments.items():
        if value is not None:
            raise ProfilerError(
                f"{name} goes by position, and these labels go by id; give a row for each user, "
                "as read_users(...).to_frame() does"
            )


def _weighted(labels: pd.Series, prediction: Prediction, weights: Array) -> float:
    """One target's accuracy, micro-F1 or R², with a weight for each user."""
    weights = weights[labels.notna().to_numpy()]
    labels, prediction = known_rows(labels, prediction)
    target, decided = prediction.target, prediction.decisions
    if target.type == "class":
        return float(np.average(class_truth(labels, target)[0] == decided, weights=weights))
    if target.type == "tags":
        true = tag_truth(labels, target)[0]
        hits = weights @ (true[:, : decided.shape[1]] & decided).sum(axis=1)
        return float(2 * hits / (weights @ (true.sum(axis=1) + decided.sum(axis=1)) or 1))
    true = target.encode(labels)[:, 0]
    unit = magnitude(np.r_[true, decided])
    true, decided = true / unit, decided.astype(float) / unit
    error = np.average((true - decided) ** 2, weights=weights)
    variance = np.average((true - np.average(true, weights=weights)) ** 2, weights=weights)
    return float(1 - error / variance if np.ptp(true) else error == 0)


def _plain(labels: Any) -> Any:
    """scikit-learn's metrics want plain arrays, which hold whole numbers if none is missing."""
    return labels if isinstance(labels, np.ndarray) or labels.isna().any() else labels.to_numpy()


def _listed(value: Any) -> Any:
    """Column names often come as a frame's ``columns``, where an `Option` takes a list."""
    return value.tolist() if isinstance(value, pd.Index | pd.Series | np.ndarray) else value


def _one_or_list(items: list[Any]) -> Any:
    return items[0] if len(items) == 1 else items
