"""Columns made from other columns: bins, parts of dates, crosses and ratios."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from profiler.errors import ProfilerError, require_choice
from profiler.form import Array
from profiler.tabular.cells import as_numbers, select, type_of
from profiler.tabular.forms import DATE_PARTS, Binned, Crossed, DateParts, Divided
from profiler.view import FrameView

MOST_BINS = 1_000
#: The rank correlation from which two amounts are taken to measure the same size.
TOGETHER = 0.8


class Bins(FrameView):
    """Cuts numbers into ranges, so that a linear model can follow a curve.

    It adds the category ``<column>_bin``. A bin holds its lower edge, and the two at the ends are
    open. In a recipe it is ``bins``.

    Parameters
    ----------
    columns : sequence of str, optional
        By default, every column of numbers.
    edges : sequence of float, optional
        Where to cut.
    width : float, optional
        Cut at every multiple of this, in place of ``edges``.
    count : int, default 5
        Without ``edges`` or ``width``, make this many bins with as many rows each.

    Examples
    --------
    >>> import pandas as pd
    >>> from profiler.tabular import Bins
    >>> Bins(edges=[18]).fit_transform(pd.DataFrame({"age": [8, 30, 40]}))["age_bin"].nunique()
    2
    """

    def __init__(
        self,
        columns: Sequence[str] | None = None,
        edges: Sequence[float] | None = None,
        width: float | None = None,
        count: int = 5,
    ) -> None:
        self.columns = columns
        self.edges = edges
        self.width = width
        self.count = count

    def learn(self, X: Any, y: Any) -> Binned:
        if self.edges is not None and self.width is not None:
            raise ProfilerError("give bins either edges or a width, not both")
        if not 2 <= self.count <= MOST_BINS:
            raise ProfilerError(f"count must be from 2 to {MOST_BINS:,}; got {self.count!r}")
        chosen = _chosen(X, self.columns, "number")
        cuts = {name: self._cuts(as_numbers(cells).dropna()) for name, cells in chosen.items()}
        return Binned({name: sorted({float(f"{e:.12g}") for e in cuts[name]}) for name in cuts})

    def _cuts(self, numbers: pd.Series) -> Array:
        if self.edges is not None or numbers.empty:
            return np.array(self.edges or (), float)
        if self.width is None:
            return np.asarray(np.quantile(numbers, np.arange(1, self.count) / self.count))
        if self.width <= (numbers.max() - numbers.min()) / MOST_BINS:
            raise ProfilerError(
                f"width {self.width!r} must cut {numbers.name} into at most {MOST_BINS:,} bins"
            )
        first, last = numbers.min() // self.width + 1, numbers.max() // self.width
        return np.asarray(np.arange(first, last + 1) * self.width)


class Dates(FrameView):
    """Takes dates apart, adding ``<column>_<part>``. In a recipe it is ``dates``.

    Parameters
    ----------
    columns : sequence of str, optional
        By default, every column of dates.
    parts : sequence of str, default ("year", "month", "weekday")
        ``weekday`` is a category. ``year``, ``month``, ``day``, ``hour`` and ``days``, the count
        since 1970, are numbers. The default covers trend, season and week.

    Examples
    --------
    >>> import pandas as pd
    >>> from profiler.tabular import Dates
    >>> Dates().fit_transform(pd.DataFrame({"sold": ["2024-03-01"]})).columns.tolist()
    ['sold', 'sold_year', 'sold_month', 'sold_weekday']
    """

    def __init__(
        self,
        columns: Sequence[str] | None = None,
        parts: Sequence[str] = ("year", "month", "weekday"),
    ) -> None:
        self.columns = columns
        self.parts = parts

    def learn(self, X: Any, y: Any) -> DateParts:
        for part in self.parts:
            require_choice("a part of a date", part, DATE_PARTS)
        return DateParts(list(_chosen(X, self.columns, "date")), list(self.parts))


class Crosses(FrameView):
    """Joins columns into one category, so that a linear model can learn their combinations.

    In a recipe it is ``crosses``.

    Parameters
    ----------
    columns : sequence of sequences of str, default ()
        The groups of columns to join. ``[["sex", "class"]]`` adds ``sex_x_class``.

    Examples
    --------
    >>> import pandas as pd
    >>> from profiler.tabular import Crosses
    >>> rows = pd.DataFrame({"sex": ["f", "f", "m"], "class": [1, 2, 1]})
    >>> Crosses([["sex", "class"]]).fit_transform(rows)["sex_x_class"].nunique()
    3
    """

    def __init__(self, columns: Sequence[Sequence[str]] = ()) -> None:
        self.columns = columns

    def learn(self, X: Any, y: Any) -> Crossed:
        return Crossed([list(select(X, group)) for group in self.columns], by_value=True)


class Ratios(FrameView):
    """Divides one column by another, which trees cannot do for themselves.

    It adds ``<one>_per_<other>``. In a recipe it is ``ratios``.

    Parameters
    ----------
    columns : sequence of pairs of str, optional
        By default, pairs of amounts that rise and fall together, such as rooms and households.
    most : int, default 10
        The most pairs to choose by default, so that a wide table does not swell.

    Examples
    --------
    >>> import pandas as pd
    >>> from profiler.tabular import Ratios
    >>> rows = pd.DataFrame({"rooms": [10, 30, 80], "homes": [5, 10, 20]})
    >>> Ratios().fit_transform(rows)["rooms_per_homes"].tolist()
    [2.0, 3.0, 4.0]
    """

    def __init__(self, columns: Sequence[Sequence[str]] | None = None, most: int = 10) -> None:
        self.columns = columns
        self.most = most

    def learn(self, X: Any, y: Any) -> Divided:
        if self.columns is not None:
            return Divided([list(select(X, pair)) for pair in self.columns])
        numbers = {name: as_numbers(cells) for name, cells in _chosen(X, None, "number").items()}
        amounts = {n: one for n, one in numbers.items() if one.min() >= 0 and one.nunique() > 2}
        together = pd.DataFrame(amounts).rank().corr()
        pairs = sorted(combinations(amounts, 2), key=lambda pair: -np.nan_to_num(together.at[pair]))
        return Divided([[*pair] for pair in pairs[: self.most] if together.at[pair] >= TOGETHER])


def _chosen(X: Any, columns: Sequence[str] | None, kind: str) -> pd.DataFrame:
    rows = select(X, columns)
    return rows[[name for name in rows if columns is not None or type_of(rows[name]) == kind]]
