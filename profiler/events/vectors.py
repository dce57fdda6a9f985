"""The word2vec view of items."""

from math import isqrt
from typing import Any, ClassVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from profiler import limits
from profiler.events.arrays import (
    Ids,
    combined,
    count_users,
    ids_of,
    names_of,
    numbers_of,
    packed,
    require_field,
)
from profiler.events.forms import ItemVectorTable
from profiler.events.terms import starts_moment
from profiler.form import Array
from profiler.io.fields import ACTION, ITEM, TIME
from profiler.text.hashing import lookup_table, positions_in
from profiler.text.vectors import standardised, word2vec
from profiler.view import RandomState, View


class ItemVectors(View):
    """The standardised mean of the word2vec vectors of a user's items.

    Parameters
    ----------
    column : str
        A field of items or actions, such as ``"item:app"``.
    order : str, optional
        The field of times, which orders each user's sequence. Without it, and among the items of
        one time, the order is random.
    dimensions, window, epochs, skip_gram, negative
        Those of word2vec.
    min_users : int, default 5
        An item gets a vector if this many users have it, and never if fewer than five do. Copies
        of a user, given as ``groups``, count once.
    ample_events : int, optional
        With more events than this, the sample of users that the vectors are learned from grows
        only as the square root of the events.
    random_state : int, RandomState or None, default 0
        Fixes the vectors.

    Examples
    --------
    >>> import pandas as pd
    >>> users = pd.DataFrame({"item:app": [["QQ", "Maps"], ["QQ", "Steam"]] * 5})
    >>> ItemVectors("item:app", dimensions=8).fit_transform(users).shape
    (10, 8)
    """

    # gensim gives the same vectors twice only with one worker.
    serial: ClassVar[bool] = True
    uses_groups: ClassVar[bool] = True

    def __init__(
        self,
        column: str = "",
        order: str | None = None,
        dimensions: int = 32,
        window: int = 5,
        epochs: int = 5,
        skip_gram: bool = False,
        negative: int = 5,
        min_users: int = 5,
        ample_events: int | None = None,
        random_state: RandomState = 0,
    ) -> None:
        self.column = column
        self.order = order
        self.dimensions = dimensions
        self.window = window
        self.epochs = epochs
        self.skip_gram = skip_gram
        self.negative = negative
        self.min_users = min_users
        self.ample_events = ample_events
        self.random_state = random_state

    def learn(self, X: Any, y: Any, groups: Array | None = None) -> ItemVectorTable:
        require_field("column", self.column, ITEM, ACTION)
        if self.order is not None:
            require_field("order", self.order, TIME)
        events = max(len(ids_of(X, self.column).hashes), 1)
        users = max(1, len(X) * isqrt((self.ample_events or events) * events) // events)
        rows = np.linspace(0, len(X) - 1, min(users, len(X))).astype(np.intp)
        sample, groups = X.iloc[rows], None if groups is None else np.asarray(groups)[rows]
        words, vectors = word2vec(
            self._sequences(ids_of(sample, self.column), sample, groups), self
        )
        unscaled = np.zeros(self.dimensions), np.ones(self.dimensions)
        table = ItemVectorTable(words, vectors.astype(np.float16), *unscaled, column=self.column)
        return standardised(table, table.transform(sample))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """A name for each dimension: ``itemvectors0``, ``itemvectors1`` and so on."""
        check_is_fitted(self)
        return self._numbered_names(self.dimensions)

    def _sequences(self, items: Ids, rows: Any, groups: Array | None) -> list[list[str]]:
        """Each user's common items, in an order that does not depend on the order of the file."""
        keys, users = count_users(items.hashes, items.owners, groups)
        keys = keys[users >= max(self.min_users, limits.READABLE_TERM_USERS)]
        times = np.zeros(len(items.hashes))
        if self.order is not None:
            times = numbers_of(rows, self.order)[1][items.events]
        moments = starts_moment(items.owners, np.nan_to_num(times)).cumsum()
        # Sorting forgets the file's order. The items of each moment are then shuffled.
        hashes = np.sort(packed(moments, items.hashes)).astype(np.uint32)
        order = np.argsort(packed(moments, combined(np.arange(len(hashes)), hashes)), kind="stable")
        codes = positions_in(hashes[order], lookup_table(keys))
        names = np.array(names_of(items, keys), object)[codes[codes >= 0]]
        ends = np.flatnonzero(np.diff(items.owners[codes >= 0])) + 1
        return [sequence.tolist() for sequence in np.split(names, ends)]
