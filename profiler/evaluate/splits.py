"""Ways to hold rows out. Each gives pairs of sorted row positions: to train on, and to score."""

from typing import Any

import numpy as np
import pandas as pd

from profiler.errors import ProfilerError
from profiler.form import Array
from profiler.progress import notices

Split = tuple[Array, Array]
"""The type of one fold: the positions of its training rows, and of its held-out rows.

Examples
--------
>>> import numpy as np
>>> from profiler.evaluate import Split
>>> last_two: Split = np.arange(8), np.array([8, 9])
"""


def stratified(
    labels: pd.DataFrame, folds: int = 5, seed: int = 0, groups: Array | None = None
) -> list[Split]:
    """Folds that each have their share of every class of every target.

    Rows are sorted by their labels and handed to the folds in turn, so even the rarest class is
    spread out. An unknown label is a class of its own. Numbers are sorted by size, and a row of
    tags by its rarest tag.

    Parameters
    ----------
    labels : DataFrame
        A column for each target.
    folds : int, default 5
        The number of folds. With fewer rows than this there are fewer.
    seed : int, default 0
        It decides which rows of a class share a fold.
    groups : array, optional
        A number for each row. Rows with the same number stay in one fold, and count as one row.

    Returns
    -------
    list of Split
        Training and held-out row positions for each fold.

    Examples
    --------
    >>> import pandas as pd
    >>> from profiler.evaluate import stratified
    >>> labels = pd.DataFrame({"gender": ["f", "f", "m", "m", "m", "m"]})
    >>> [sorted(labels["gender"][held]) for _, held in stratified(labels, folds=2)]
    [['f', 'm', 'm'], ['f', 'm', 'm']]
    """
    if groups is not None and (group := pd.factorize(groups)[0]).max(initial=-1) + 1 < len(labels):
        # A group is stratified by the labels of its row with the fewest unknowns.
        by_labels = np.argsort(labels.isna().sum(axis=1).to_numpy(), kind="stable")
        leaders = by_labels[np.unique(group[by_labels], return_index=True)[1]]
        folds = _usable(folds, len(leaders), "rows that are not copies of each other")
        return _pairs(_deal(labels.iloc[leaders], folds, seed)[group], folds)
    folds = _usable(folds, len(labels), "rows")
    return _pairs(_deal(labels, folds, seed), folds)


def _deal(labels: pd.DataFrame, folds: int, seed: int) -> Array:
    """Each row's fold."""
    rng = np.random.default_rng(seed)
    strata = [_strata(column, folds) for _, column in labels.items()]
    strata = strata or [np.zeros(len(labels), dtype=np.intp)]
    sizes = [np.bincount(codes)[codes] for codes in strata]
    # Sorting by each row's rarest class puts the rows of a rare class side by side, whichever
    # target it belongs to, so that they go to different folds.
    rarest = np.argmin(sizes, axis=0)
    rarest_class = np.array(strata)[rarest, np.arange(len(labels))]
    order = np.lexsort([rng.permutation(len(labels)), *strata, rarest_class, rarest])
    fold_of = np.empty(len(labels), dtype=np.intp)
    fold_of[order] = np.arange(len(labels)) % folds
    return fold_of


def grouped(groups: Any, folds: int = 5, seed: int = 0) -> list[Split]:
    """Folds of about one size that never part a group, such as the rows of one customer.

    Parameters
    ----------
    groups : array-like
        Each row's group. A row whose group is missing is a group of its own.
    folds : int, default 5
        The number of folds. With fewer groups than this there are fewer.
    seed : int, default 0
        It decides which groups share a fold.

    Returns
    -------
    list of Split
        Training and held-out row positions for each fold.

    Examples
    --------
    >>> from profiler.evaluate import grouped
    >>> sorted(held.tolist() for _, held in grouped(["ann", "bo", "ann", "bo"], folds=2))
    [[0, 2], [1, 3]]
    """
    from sklearn.model_selection import GroupKFold

    codes, distinct = pd.factorize(pd.Series(groups))
    alone = codes < 0
    codes[alone] = len(distinct) + np.arange(alone.sum())
    count = len(distinct) + int(alone.sum())
    # The splitter balances sizes only when it does not shuffle, so the seed renames the groups.
    renamed = np.random.default_rng(seed).permutation(count)[codes]
    return list(GroupKFold(_usable(folds, count, "groups")).split(renamed, groups=renamed))


def rolling(
    times: Any, folds: int = 5, horizon: int | None = None, *, gap: int = 0, least: int = 1
) -> list[Split]:
    """Folds for a backtest: each of the last periods is predicted from all that came before it.

    Lengths are counted in distinct times. Rows of one time stay together, and may come in any
    order.

    Parameters
    ----------
    times : array-like
        Each row's time, as anything that sorts.
    folds : int, default 5
        The number of periods. A short history gives fewer.
    horizon : int, optional
        The length of a period. By default the history is cut into ``folds + 1`` equal parts.
    gap : int, default 0
        How much to skip before each period, for labels that arrive late.
    least : int, default 1
        The shortest history to train on.

    Returns
    -------
    list of Split
        Training and held-out row positions for each period, the earliest first.

    Examples
    --------
    >>> from profiler.evaluate import rolling
    >>> for training, held in rolling([1, 2, 3, 4, 5, 6], folds=2, horizon=2):
    ...     print(training, held)
    [0 1] [2 3]
    [0 1 2 3] [4 5]
    """
    moment, distinct = pd.factorize(pd.Series(times), sort=True)
    if (moment < 0).any():
        raise ProfilerError(f"row {np.argmin(moment) + 1} has no time, so it cannot be backtested")
    horizon = horizon or max(1, len(distinct) // (folds + 1))
    starts = [len(distinct) - horizon * back for back in range(folds, 0, -1)]
    splits = [
        (
            np.flatnonzero(moment < start - gap),
            np.flatnonzero((moment >= start) & (moment < start + horizon)),
        )
        for start in starts
        if start - gap >= least
    ]
    if not splits:
        raise ProfilerError(
            f"a backtest needs {least + gap + horizon} distinct times; there are {len(distinct)}"
        )
    return splits


def announce_copies(groups: Array | None) -> None:
    """Tell the user how many rows are copies, if any are."""
    sizes = np.unique([] if groups is None else groups, return_counts=True)[1]
    if len(sizes := sizes[sizes > 1]):
        notices.info(
            "Found %s copies or near copies of %s other rows. Each row is held out together with "
            "its copies, and they count once.",
            f"{sizes.sum() - len(sizes):,}",
            f"{len(sizes):,}",
        )


def _usable(folds: int, count: int, things: str) -> int:
    if folds < 2:
        raise ProfilerError(f"folds must be at least 2; got {folds}")
    if count < 2:
        raise ProfilerError(f"holding data out needs at least 2 {things}; there are {count}")
    return min(folds, count)


def _pairs(fold_of: Array, folds: int) -> list[Split]:
    return [(np.flatnonzero(fold_of != k), np.flatnonzero(fold_of == k)) for k in range(folds)]


def _strata(column: pd.Series, folds: int) -> Array:
    column = column.reset_index(drop=True)
    known = column.dropna()
    if len(known) and isinstance(known.iloc[0], list | tuple | set):
        tags = known.explode().dropna()
        tags = tags.iloc[np.argsort(tags.map(tags.value_counts()).to_numpy(), kind="stable")]
        column = tags[~tags.index.duplicated()].reindex(column.index)
    elif pd.api.types.infer_dtype(known) == "floating" and known.nunique() > 10 * folds:
        column = np.ceil(column.astype(float).rank(pct=True) * 10)
    return np.asarray(pd.factorize(column, use_na_sentinel=False)[0])
