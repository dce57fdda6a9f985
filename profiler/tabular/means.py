"""Target encoding: a category stands for the mean label of its rows."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.preprocessing import TargetEncoder

from profiler.errors import ProfilerError
from profiler.form import Array
from profiler.tabular.cells import as_categories, select, type_of
from profiler.tabular.forms import Chain, Lookup
from profiler.view import FrameView, RandomState, seed_of

#: Labels that are words, or whole numbers from 0 to below this, get a mean for each class.
MOST_CLASSES = 20


class TargetMeans(FrameView):
    """Encodes a category as the mean label of its rows, which suits columns with many values.

    It adds ``<column>_mean_<target>``. Means of few rows are shrunk towards the overall mean, which
    is also what an unseen category gets. Rows whose label is missing are not learned from. In a
    recipe it is ``target-means``.

    Get training features from ``fit_transform``. There a row's mean comes from other folds, so
    never from its own label, nor from that of a row in its group.

    Parameters
    ----------
    columns : sequence of str, optional
        By default, every column of categories.
    folds : int, default 5
        The folds of ``fit_transform``. With five, each mean comes from most of the rows.
    random_state : int, RandomState or None, default 0
        The seed of the folds.

    Examples
    --------
    >>> import pandas as pd
    >>> from profiler.tabular import TargetMeans
    >>> flats = pd.DataFrame({"city": ["Lima", "Oslo"] * 10, "rent": [5.0, 11.0] * 10})
    >>> means = TargetMeans().fit(flats[["city"]], flats[["rent"]])
    >>> means.transform(pd.DataFrame({"city": ["Oslo", "Quito"]}))["city_mean_rent"].tolist()
    [10.0, 8.0]
    """

    uses_labels = True
    uses_groups = True

    def __init__(
        self, columns: Sequence[str] | None = None, folds: int = 5, random_state: RandomState = 0
    ) -> None:
        self.columns = columns
        self.folds = folds
        self.random_state = random_state

    def learn(self, X: Any, y: Any) -> Chain:
        return _means(self._categories(X), _as_amounts(y, len(X)))

    def fit(self, X: Any, y: Any = None, groups: Array | None = None) -> Self:
        return super().fit(X, y)

    def fit_transform(self, X: Any, y: Any = None, groups: Array | None = None) -> pd.DataFrame:
        if self.folds < 2:
            raise ProfilerError(f"folds must be at least 2; got {self.folds!r}")
        self.fit(X, y)
        categories, amounts = self._categories(X), _as_amounts(y, len(X))
        group, distinct = pd.factorize(np.arange(len(X)) if groups is None else np.asarray(groups))
        seed = seed_of(self.random_state)
        # Not stratified: a row's label would then choose the rows that its mean comes from.
        fold = np.random.default_rng(seed).permutation(len(distinct))[group] % self.folds
        parts = [
            _means(categories[fold != one], amounts[fold != one]).transform(X[fold == one])
            for one in np.unique(fold)
        ]
        return pd.concat(parts).iloc[np.argsort(np.argsort(fold, kind="stable"))]

    def _categories(self, X: Any) -> pd.DataFrame:
        chosen = {
            name: as_categories(cells, by_value=True).to_numpy(object)
            for name, cells in select(X, self.columns).items()
            if self.columns is not None or type_of(cells) == "category"
        }
        return pd.DataFrame(chosen, index=range(len(X)))


def _as_amounts(y: Any, rows: int) -> pd.DataFrame:
    """Labels as columns that can be averaged, NaN where unknown."""
    if y is None or len(y) != rows:
        raise ProfilerError("target means need a label, or a missing one, for each row")
    amounts = {}
    for name, labels in pd.DataFrame(y).reset_index(drop=True).items():
        numeric, distinct = labels.dtype.kind in "biuf", labels.dropna().drop_duplicates()
        if numeric and (len(distinct) <= 2 or not distinct.isin(range(MOST_CLASSES)).all()):
            amounts[str(name)] = labels.astype(float)
            continue
        for label in sorted(distinct, key=str):
            shown = int(label) if numeric else label
            amounts[f"{name}={shown}"] = (labels == label).astype(float).where(labels.notna())
    return pd.DataFrame(amounts, index=range(rows))


def _means(categories: pd.DataFrame, amounts: pd.DataFrame) -> Chain:
    return Chain([_lookup(categories[one], amounts[to]) for one in categories for to in amounts])


def _lookup(cells: pd.Series, amounts: pd.Series) -> Lookup:
    names, known = [f"{cells.name}_mean_{amounts.name}"], amounts.notna()
    if not known.any():
        return Lookup(str(cells.name), [], names, np.zeros((1, 1)), by_value=True)
    # The library's automatic smoothing does not shrink a category whose rows all agree.
    encoder = TargetEncoder(target_type="continuous", smooth=5.0)
    encoder.fit(cells[known].to_numpy(object)[:, None], amounts[known])
    table = np.r_[encoder.encodings_[0], encoder.target_mean_][:, None]
    return Lookup(str(cells.name), encoder.categories_[0].tolist(), names, table, by_value=True)
