"""Views: scikit-learn transformers that learn a way to see rows, and export it as a form."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from profiler.form import Encoder


class View(TransformerMixin, BaseEstimator, ABC, auto_wrap_output_keys=None):  # type: ignore[misc, call-arg]
    """Base of the views that a recipe can name. Subclasses write `learn`.

    The engine sets ``random_state``, ``n_jobs`` and ``n_outputs`` (the number of score columns)
    on a view that has them.
    """

    #: A view that reads labels is refitted in every fold, and must override ``fit_transform`` so
    #: that no training row's features come from its own label.
    uses_labels: ClassVar[bool] = False
    #: A slow view that can use only one core is fitted in the background.
    serial: ClassVar[bool] = False
    #: A view that counts writers, or holds rows out, is called as ``fit_transform(X, y, groups=)``
    #: with a number for each row. Copies of one row have the same number.
    uses_groups: ClassVar[bool] = False

    form_: Encoder

    @abstractmethod
    def learn(self, X: Any, y: Any) -> Encoder:
        """Learn from rows ``X``. The engine gives ``y`` only to a view that `uses_labels`."""

    def fit(self, X: Any, y: Any = None) -> Self:
        self.form_ = self.learn(X, y)
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        return self.form_.transform(X)
