"""The view of items as TF-IDF."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils.validation import check_is_fitted

from profiler import limits
from profiler.errors import ProfilerError
from profiler.events.arrays import count_users, ids_of, names_of, require_field
from profiler.events.forms import ItemTable
from profiler.events.terms import band_edges
from profiler.form import Array
from profiler.io.fields import ACTION, ITEM, TIME, VALUE, kind_of
from profiler.text.ngrams import affordable_features, idf_weights
from profiler.view import FixedOutputView

#: The model holds the ids of this many of the commonest items, to show them. The rest are hashes.
NAMED_ITEMS = 20_000
#: A value that weighs items is ranked to this many steps.
RANKS = 32


class Items(FixedOutputView):
    """TF-IDF of a user's items, which are kept whole: alone, crossed, in pairs or weighted.

    Give at most one of ``cross``, ``pairs`` and ``weight``. The commonest terms come first.

    Parameters
    ----------
    column : str
        A field of items or actions, such as ``"item:app"``. Or a plain column of strings, with
        tabs between the items of a row.
    cross : str, optional
        A field of actions or values. A term is then an item with its event's action, or with the
        band of its value, so that buying a thing differs from viewing it.
    pairs : str, optional
        The field of times. A term is then an item with one that the user had next.
    weight : str, optional
        A field of values: an item is weighted by its values' rank, from -1 to 1. Or the field of
        times: it is weighted from 0 at the user's first event to 1 at the last.
    bands : int, default 3
        How many bands a crossed value is cut into.
    min_users : int, default 5
        A term is kept if this many users have it, and never if fewer than five do. Copies of a
        user, given as ``groups``, count once.
    max_features : int, default 200_000
        The most terms to keep.
    idf : float, default 1.0
        The power of the inverse document frequency.
    growth : float, default 0.0
        A row's length grows as this power of its number of terms, so that a user with many items
        gives surer scores than a user with one. At 0, every row has length 1.
    n_outputs : int, default 1
        The model's score columns. Past 16, fewer terms are kept.

    Examples
    --------
    >>> import pandas as pd
    >>> users = pd.DataFrame({"item:app": [["Google Maps", "QQ"]] * 6 + [["QQ", "my own app"]]})
    >>> view = Items("item:app").fit(users)
    >>> view.get_feature_names_out().tolist()
    ['QQ', 'Google Maps']
    >>> view.transform(users[-1:]).toarray().tolist()
    [[1.0, 0.0]]
    """

    uses_groups: ClassVar[bool] = True

    def __init__(
        self,
        column: str = "",
        cross: str | None = None,
        pairs: str | None = None,
        weight: str | None = None,
        bands: int = 3,
        min_users: int = 5,
        max_features: int = 200_000,
        idf: float = 1.0,
        growth: float = 0.0,
        n_outputs: int = 1,
    ) -> None:
        self.column = column
        self.cross = cross
        self.pairs = pairs
        self.weight = weight
        self.bands = bands
        self.min_users = min_users
        self.max_features = max_features
        self.idf = idf
        self.growth = growth
        self.n_outputs = n_outputs

    def learn(self, X: Any, y: Any, groups: Array | None = None) -> ItemTable:
        self._check_options()
        edges = np.zeros(0)
        for field, bands in ((self.cross, self.bands), (self.weight, RANKS)):
            if field is not None and kind_of(field) == VALUE:
                edges = band_edges(X, field, groups, bands)
        nothing = np.zeros(0, np.uint32), np.zeros(0)
        table = ItemTable(self.column, self.cross, self.pairs, self.weight, edges, *nothing)
        items = ids_of(X, self.column)
        keys, users = count_users(*table.terms(items, X), groups)
        fewest = max(self.min_users, limits.READABLE_TERM_USERS)
        kept = min((users >= fewest).sum(), affordable_features(self.max_features, self.n_outputs))
        keys, users = keys[:kept], users[:kept]
        self.shared_ = int((users > fewest).sum())
        is_plain = self.cross is self.pairs is self.weight is None
        names = names_of(items, keys[:NAMED_ITEMS]) if is_plain else []
        weights = idf_weights(len(X), users, fewest, self.idf).astype(np.float16)
        table = replace(table, keys=keys, weights=weights, names=names, growth=self.growth)
        return replace(table, usual_terms=max(float(users.sum()) / max(len(X), 1), 1.0))

    def fit_transform(self, X: Any, y: Any = None, groups: Array | None = None) -> csr_array:
        """Fit, and encode the training users so that held-out ones score as new users will."""
        table = self.fit(X, y, groups).form_
        assert isinstance(table, ItemTable)
        return table.transform(X, self.shared_)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The ids of common items, and a number for each other column."""
        check_is_fitted(self)
        assert isinstance(self.form_, ItemTable)
        names = self._numbered_names(len(self.form_.keys))
        names[: len(self.form_.names)] = self.form_.names
        return names

    def _check_options(self) -> None:
        require_field("column", self.column, ITEM, ACTION)
        kinds = {"cross": (ACTION, VALUE), "pairs": (TIME,), "weight": (VALUE, TIME)}
        given = [option for option in kinds if getattr(self, option) is not None]
        if len(given) > 1:
            raise ProfilerError(f"{' and '.join(given)} need a view each")
        for option in given:
            require_field(option, getattr(self, option), *kinds[option])
        for option, least in (("bands", 2), ("max_features", 1), ("growth", 0)):
            if not (value := getattr(self, option)) >= least:
                raise ProfilerError(f"{option} must be from {least} up; got {value}")
