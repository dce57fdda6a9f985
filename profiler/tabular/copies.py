"""Finding the rows of a table that are copies, or near copies, of each other.

This is record linkage. Rows that agree on a random half of the columns are candidates, and a pair
is linked if its likelihood ratio (Fellegi and Sunter's) rules out chance. So rare values count for
much and common ones for little, and rows of a few coarse columns are never linked.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from profiler.form import Array
from profiler.tabular.cells import as_categories

#: Two rows match if a copy is this many times likelier than a chance match with any other row.
ODDS = 100
#: The chance that a near copy has a given cell changed.
CHANGE = 0.1
#: The most information that may differ between near copies, as a share of what agrees.
DIFFERING_SHARE = 0.5
#: A column with no more values than this, or a table with no more distinct rows, is coarse.
FEW_VALUES = 20
#: In a column of mostly unique values, a value that only two rows share counts as this many times
#: rarer than one in all the rows.
UNIQUE_RARITY = 10
#: Numbers that were rounded or jittered are compared in steps of their usual span, fine and
#: coarse.
#: Neighbouring rows share such steps by chance, so less may differ.
STEPS, DIFFERING_STEPS_SHARE = (300, 50), 0.25
#: Numeric labels this many standard deviations apart are different answers.
LABEL_TOLERANCE = 0.25
SEARCHES = 20


def row_groups(
    inputs: pd.DataFrame,
    labels: pd.DataFrame | None = None,
    *,
    ids: pd.Series | None = None,
    similar: Iterable[Array] = (),
) -> Array:
    """Find the rows of a table that are copies of each other, for ``Dataset.groups``.

    Parameters
    ----------
    inputs : DataFrame
        Typed columns, as from `typed_columns`.
    labels : DataFrame, optional
        The rows' labels. Where most matching rows have different labels, they are repeated
        observations and not copies.
    ids : Series, optional
        Rows that have the same id are a group too.
    similar : iterable of array, default ()
        Further groupings to merge in, such as `profiler.text.copy_groups` of a column of text.

    Returns
    -------
    array of int
        A number for each row, the same for copies.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from profiler.tabular import row_groups
    >>> rows = pd.DataFrame(np.random.default_rng(0).random((30, 4)))
    >>> row_groups(pd.concat([rows, rows[:2]]))[-4:].tolist()
    [28, 29, 0, 1]
    """
    found = [*similar, *_Cells(inputs, DIFFERING_SHARE).copies()]
    for steps in STEPS:
        if (stepped := _in_steps(inputs, steps)) is not None:
            found += _Cells(stepped, DIFFERING_STEPS_SHARE).copies()
    groupings = [groups for groups in found if labels is None or _share_labels(groups, labels)]
    rows = np.arange(len(inputs))
    if ids is not None:
        named = (ids.notna() & (ids != "")).to_numpy(bool)
        groupings.append(np.where(named, _firsts(ids), rows))
    pairs = [np.c_[rows, _firsts(groups)] for groups in groupings]
    return _connected(np.vstack([np.c_[rows, rows], *pairs]), len(rows))


class _Cells:
    """A table's distinct rows as codes, with how telling each cell is."""

    def __init__(self, inputs: pd.DataFrame, differing_share: float) -> None:
        self._differing_share = differing_share
        codes = np.column_stack([_codes(cells) for _, cells in inputs.items()])
        self._random = np.random.default_rng(0)
        self._salts = self._random.integers(2**63, size=codes.shape[1], dtype=np.int64)
        # Values are counted among distinct rows, so that copies do not make theirs look common.
        _, first, self._distinct_row = np.unique(
            codes @ self._salts, return_index=True, return_inverse=True
        )
        self._codes, self._threshold = codes[first], np.log(ODDS * len(codes))
        #: For each cell, in nats: how unlikely another row is to share it, and how much information
        #: is lost if it is changed.
        self._surprise = np.empty(self._codes.shape, np.float32)
        self._content = np.empty_like(self._surprise)
        #: For each column, the log-likelihood ratio of a pair that differs in it.
        self._differing = np.empty(codes.shape[1], np.float32)
        for column, (_, cells) in enumerate(inputs.iloc[first].items()):
            counts = np.bincount(self._codes[:, column])
            rows = counts[self._codes[:, column]]
            if len(counts) > FEW_VALUES and cells.dtype != "category":
                seldom_recur = len(counts) > len(first) / 3
                rows = np.maximum(rows - 2, 1 / UNIQUE_RARITY if seldom_recur else 1)
            self._content[:, column] = self._surprise[:, column] = np.log(len(first) / rows)
            if isinstance(cells.dtype, pd.StringDtype):
                lengths = cells.str.len().fillna(0).to_numpy(np.float32)
                self._content[:, column] = np.maximum(self._surprise[:, column], lengths)
            elif len(counts) == len(first):  # Every row has its own, so copies do too.
                self._content[:, column] = 0
            by_chance = 1 - np.square(counts / len(first)).sum()
            self._differing[column] = np.log(CHANGE / max(by_chance, CHANGE))

    def copies(self) -> list[Array]:
        """Two groupings of all the rows: exact copies, and those with near copies too."""
        rows, own = np.arange(len(self._distinct_row)), np.arange(len(self._codes))
        if len(own) <= FEW_VALUES:
            return []
        near = _connected(np.vstack([self._search() for _ in range(SEARCHES)]), len(own))
        # In a dense table, similar rows link into long chains. A group is split up again if most of
        # its rows do not match its first.
        strays = (near != own) & ~self._match(own, near)
        chained = np.bincount(near, strays)[near] > (np.bincount(near)[near] - 1) / 2
        near[chained] = own[chained]
        detailed = self._match(own, own)[self._distinct_row]
        return [
            np.where(detailed, groups[self._distinct_row], len(own) + rows)
            for groups in (own, near)
        ]

    def _search(self) -> Array:
        """Matching pairs among the rows that agree on a random half of the columns."""
        salts = self._random.permutation(self._salts)
        salts[self._random.permutation(len(salts))[: len(salts) // 2]] = 0
        keys = self._codes @ salts
        order = np.argsort(keys)
        pairs = np.c_[order[:-1], order[1:]][np.diff(keys[order]) == 0]
        return np.asarray(pairs[self._match(*pairs.T)])

    def _match(self, one: Array, other: Array) -> Array:
        same = self._codes[one] == self._codes[other]
        agreeing = (self._surprise[one] * same).sum(axis=1)
        differing = (np.minimum(self._content[one], self._content[other]) * ~same).sum(axis=1)
        evidence = agreeing + ~same @ self._differing
        nearly_all = differing <= self._differing_share * agreeing + 1e-3
        return np.asarray((evidence > self._threshold) & nearly_all)


def _codes(cells: pd.Series) -> Array:
    values = cells if cells.dtype.kind in "biufM" else as_categories(cells, by_value=True)
    return np.asarray(pd.factorize(values, use_na_sentinel=False)[0], np.int64)


def _in_steps(inputs: pd.DataFrame, count: int) -> pd.DataFrame | None:
    """The table with its numbers rounded, and no more telling than a category; None without any."""
    stepped = {}
    for name, cells in inputs.select_dtypes("floating").items():
        if (span := cells.quantile(0.95) - cells.quantile(0.05)) > 0:
            steps = ((cells - cells.min()) / span * count).round()
            stepped[name] = pd.Categorical(pd.factorize(steps)[0])
    return pd.DataFrame(dict(inputs.items()) | stepped) if stepped else None


def _share_labels(groups: Array, labels: pd.DataFrame) -> bool:
    """Whether, for some target, at least half the groups of several rows give one answer."""
    for _, column in labels.items():
        if column.dtype.kind == "f":
            values = column / (column.abs().max() or 1)
            tolerance = LABEL_TOLERANCE * values.std()
        else:
            values, tolerance = pd.Series(pd.factorize(column)[0]).replace(-1, np.nan), 0
        answers = values.groupby(groups).agg(["count", "min", "max"]).query("count > 1")
        if answers.empty or (answers["max"] - answers["min"] <= tolerance).mean() >= 0.5:
            return True
    return False


def _firsts(groups: Array | pd.Series) -> Array:
    """For each row, the first row of its group."""
    codes = pd.factorize(groups, use_na_sentinel=False)[0]
    return np.asarray(np.unique(codes, return_index=True)[1][codes])


def _connected(pairs: Array, count: int) -> Array:
    """For each row, the first row that a chain of pairs leads to."""
    graph = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(count, count))
    return _firsts(connected_components(graph, directed=False)[1])
