"""Views: scikit-learn transformers that learn features, and export what they learn as a form."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import wraps
from numbers import Integral
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from profiler.errors import ProfilerError, require_choice
from profiler.form import Array, Encoder

RandomState: TypeAlias = int | np.random.RandomState | None


def seed_of(random_state: RandomState) -> int:
    """A whole number as it is, or one drawn from a ``RandomState``: NumPy's global one for None."""
    if isinstance(random_state, Integral):
        return int(random_state)
    if not isinstance(random_state, np.random.RandomState | None):
        raise ProfilerError(
            f"random_state must be a whole number, a RandomState or None; got {random_state!r}"
        )
    return int(check_random_state(random_state).randint(2**31 - 1))


class _KeepsIndex:
    """Carries a frame's index past steps that give tokens or a sparse matrix, as ``row_index``.

    A later step's DataFrame would otherwise be numbered from 0, and ``ColumnTransformer``, which
    joins by index, would put it beside the wrong rows.
    """

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)  # Here scikit-learn adds `set_output`'s conversion.
        for name in ("transform", "fit_transform"):
            if name in vars(cls):
                setattr(cls, name, _keeping_index(vars(cls)[name]))


def _keeping_index(transform: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(transform)
    def with_index(self: Any, X: Any, *args: Any, **options: Any) -> Any:
        output = transform(self, X, *args, **options)
        is_pandas = isinstance(X, pd.DataFrame | pd.Series)
        index = X.index if is_pandas else getattr(X, "row_index", None)
        if isinstance(output, pd.DataFrame):
            # scikit-learn 1.6 keeps the index of a DataFrame, but not that of a Series.
            is_kept = index is None or isinstance(X, pd.DataFrame)
            return output if is_kept else output.set_axis(index)
        if issparse(output) or hasattr(output, "row_index"):
            output.row_index = index
        return output

    return with_index


class View(_KeepsIndex, TransformerMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """Base of the transformers that a recipe can name, to turn rows into features.

    A subclass stores its options in ``__init__``, as any scikit-learn estimator does, and writes
    `learn`. That returns an `Encoder`, which is what a model saves and scores with. The engine
    sets ``random_state``, ``n_jobs`` and ``n_outputs`` (the number of score columns) on a view
    that has those options. A view with ``get_feature_names_out`` also has ``set_output``.

    Attributes
    ----------
    uses_labels : bool, default False
        Set it if the view reads labels. It is then refitted in every fold, and must override
        ``fit_transform`` so that no training row's features come from its own label.
    uses_groups : bool, default False
        Set it if the view counts writers or holds rows out. `fit` and `learn` then get ``groups``.
    serial : bool, default False
        Set it if the view is slow and can use only one core. It is then fitted in the background.
    form_ : Encoder
        What `fit` learned.
    feature_names_in_ : ndarray of str
        The columns seen in `fit`, if it was given a DataFrame.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> @dataclass(frozen=True, eq=False)
    ... class Scaled(Encoder, kind="example.scaled"):
    ...     longest: int
    ...     def transform(self, rows):
    ...         return np.array([[len(text) / self.longest] for text in rows["text"]])
    >>> class Length(View):
    ...     def learn(self, X, y):
    ...         return Scaled(max(map(len, X["text"])))
    >>> Length().fit_transform(pd.DataFrame({"text": ["口红", "篮球直播"]})).tolist()
    [[0.5], [1.0]]
    """

    uses_labels: ClassVar[bool] = False
    uses_groups: ClassVar[bool] = False
    serial: ClassVar[bool] = False

    form_: Encoder

    @abstractmethod
    def learn(self, X: Any, y: Any) -> Encoder:
        """Learn from rows ``X``. The engine gives ``y`` only to a view that `uses_labels`."""

    def fit(self, X: Any, y: Any = None, groups: Array | None = None) -> Self:
        """Call `learn`, and keep its result as ``form_``.

        Parameters
        ----------
        X : DataFrame, or the output of another view
            The training rows.
        y : array or DataFrame, optional
            Their labels, for a view that `uses_labels`.
        groups : array, optional
            For a view that `uses_groups`: a number for each row, the same for copies of one row.

        Returns
        -------
        View
            This view, fitted.
        """
        self.form_ = self.learn(X, y, **({} if groups is None else {"groups": groups}))
        if isinstance(X, pd.DataFrame):
            self.feature_names_in_ = np.array([*map(str, X.columns)], object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    def transform(self, X: Any) -> Any:
        """Encode rows.

        Parameters
        ----------
        X : DataFrame, or the output of another view
            Rows like those given to `fit`.

        Returns
        -------
        object
            What the encoder makes of them: a matrix, or the input of another view.
        """
        check_is_fitted(self)
        return self.form_.transform(X)

    def _numbered_names(self, count: int) -> Array:
        """scikit-learn's names for columns that have no meaning of their own, such as ``pca0``."""
        return np.array([f"{type(self).__name__.lower()}{n}" for n in range(count)], object)


class FixedOutputView(View):
    """A view whose output has one right type: tokens, a sparse matrix or a pandas DataFrame."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options | {"auto_wrap_output_keys": None})

    def set_output(self, *, transform: str | None = None) -> Self:
        """Leave the output as it is, so that a pipeline with this step can set its own."""
        if transform is not None:
            require_choice("transform", transform, ("default", "pandas", "polars"))
        return self


class FrameView(FixedOutputView):
    """A view that turns a DataFrame into another, with columns added or changed."""

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The columns of the output, for an input with ``input_features`` or those of `fit`."""
        check_is_fitted(self)
        names = self.feature_names_in_ if input_features is None else input_features
        return np.array(self.form_.transform(pd.DataFrame(columns=names)).columns, object)
