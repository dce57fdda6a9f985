"""Days: as users write them, which are sales, and which to learn from."""

from collections.abc import Iterable, Sequence
from datetime import date

import numpy as np
import pandas as pd

from profiler import ProfilerError
from profiler.io import parse_dates

#: The fewest days to train on: one for features, one to learn from, one to choose the cut-off on.
FEWEST_DAYS = 3

_EPOCH = date(1970, 1, 1)
_MOST_DAYS = 28
# More purchases than this teach little more, so a large shop learns from fewer, fresher days.
_ENOUGH_PURCHASES = 70_000


def written(day: int) -> str:
    """A day as YYYY-MM-DD."""
    return str(np.datetime64(int(day), "D"))


def listed(days: Sequence[int]) -> str:
    """The first few days, for a message."""
    more = f" and {len(days) - 3} more" if len(days) > 3 else ""
    return ", ".join(map(written, days[:3])) + more


def parse_day(text: object, option: str, timezone: str | None = None) -> int:
    """The local day that an option names."""
    try:
        time = parse_dates(pd.Series([str(text)]), timezone=timezone).iloc[0]
    except ProfilerError as error:
        raise ProfilerError(f"{option}: {error}") from None
    if pd.isna(time):
        raise ProfilerError(f"{option} must be a date such as 2014-12-19; got {text!r}")
    return int((time.date() - _EPOCH).days)


def parse_days(spans: Iterable[object], option: str, timezone: str | None = None) -> list[int]:
    """The days that an option names, each as DAY or FIRST..LAST, in order."""
    days: set[int] = set()
    for span in (part for given in spans for part in str(given).split(",")):
        first, _, last = span.partition("..")
        start, end = (parse_day(one, option, timezone) for one in (first, last or first))
        if not (named := range(start, end + 1)):
            raise ProfilerError(f"{option} {span!r} ends before it starts")
        days.update(named)
    return sorted(days)


def sale_days(purchases: pd.Series) -> list[int]:
    """The days with over twice the purchases of a busy day of the fortnight around them.

    A busy day is the best of a usual week, so neither growth nor good weekends count as sales.
    The margin keeps a small shop's luck from counting either.
    """
    days = purchases.index.to_numpy()

    def is_sale(day: int) -> bool:
        busy = purchases[(abs(days - day) <= 7) & (days != day)].quantile(0.85)
        return bool(purchases[day] > 2 * busy + 3 * (busy + 1) ** 0.5)

    return [int(day) for day in days if is_sale(day)]


def training_days(purchases: pd.Series) -> list[int]:
    """The days to learn from, given the purchases of every day that may be seen.

    A sale is left out with its eve, when people wait, and its morrow, when carts are leftovers.
    """
    days = [int(day) for day in purchases.index if day - 1 in purchases.index]
    if len(days) < FEWEST_DAYS - 1:
        span = " to ".join(
            dict.fromkeys(map(written, [*purchases.index[:1], *purchases.index[-1:]]))
        )
        raise ProfilerError(
            f"the log is too short to train on: it has {len(purchases)} whole day(s) "
            f"({span or 'none'}) and needs {FEWEST_DAYS} days in a row"
        )
    days = days[-_MOST_DAYS:]
    sales = [day for day in sale_days(purchases) if day >= days[0] - 1]
    ordinary = [day for day in days if all(abs(day - sale) > 1 for sale in sales)]
    if sales and len(ordinary) >= FEWEST_DAYS:
        days = ordinary
    later = purchases[days][::-1].cumsum().shift(fill_value=0)[::-1]
    return days[-max(int((later < _ENOUGH_PURCHASES).sum()), 7) :]
