"""Which days of a dated log hold only stray rows, such as one with a mistyped year."""

import numpy as np
import pandas as pd

#: A day is compared with this many before it, and a longer gap splits a log into stretches.
_MONTH = 28
#: A first or last day is stray with less than this share of a usual day's rows.
_THIN_DAY = 0.2
#: A stretch apart from the main one is stray if its days have less than this share.
_THIN_STRETCH = 0.05
#: Where a usual day has fewer rows than this, a nearly empty day may be chance.
_FEWEST_ROWS = 20


def stray_days(rows: pd.Series) -> list[int]:
    """Find the days that lie outside a log's real span, such as those of a wrong clock.

    They are far from the rest and hold little, or are nearly empty days at either end. A quiet day
    inside the log is never stray, nor is one that was as quiet a week before.

    Parameters
    ----------
    rows : Series of int
        The number of rows on each day, indexed by the day's number.

    Returns
    -------
    list of int
        The numbers of the stray days, in order.

    Examples
    --------
    >>> import pandas as pd
    >>> from profiler.tabular import stray_days
    >>> stray_days(pd.Series([1, 500, 480, 510, 2], [-3650, 0, 1, 2, 3]))
    [-3650, 3]
    """
    rows = rows[rows > 0].sort_index()
    if rows.empty:
        return []
    real = _without_thin_end(_without_far_stretches(rows))
    # The start is the end of the log read backwards.
    backwards = _without_thin_end(real.set_axis(-real.index).sort_index())
    return [int(day) for day in rows.index.difference(-backwards.index)]


def _without_far_stretches(rows: pd.Series) -> pd.Series:
    starts = np.diff(rows.index, prepend=rows.index[0]) > _MONTH
    stretches = rows.groupby(starts.cumsum())
    total, daily = stretches.transform("sum"), stretches.transform("median")
    usual = daily[total.idxmax()]
    return rows[(total > usual / 2) & (daily >= _THIN_STRETCH * usual)]


def _without_thin_end(rows: pd.Series) -> pd.Series:
    while len(rows) > 1:
        day, earlier = rows.index[-1], rows.iloc[-_MONTH - 1 : -1]
        # The upper quartile is moved neither by a sale nor by other stray days.
        usual = earlier.quantile(0.75, interpolation="lower")
        if usual < _FEWEST_ROWS:
            break
        if day - 1 in earlier.index:
            usual = min(usual, earlier.get(day - 7, usual))
        if rows.iloc[-1] >= _THIN_DAY * usual:
            break
        rows = rows.iloc[:-1]
    return rows
