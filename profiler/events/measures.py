"""Summary statistics of one field. Each comes from one user's events alone, in any order of ties.

Where events have times, a longer log has more of them. So no total is then measured, only means,
shares and rates. Times are read only as hours, weekdays and differences, never as dates.
"""

from typing import Any

import numpy as np
import pandas as pd

from profiler.events.arrays import distinct_pairs, hash_ids, ids_of, numbers_of
from profiler.events.terms import bands_of, starts_moment
from profiler.form import Array

HOUR, DAY = 3600, 86_400
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
GAPS = {"a minute": 60, "10 minutes": 600, "an hour": HOUR, "6 hours": 6 * HOUR}
GAPS |= {"a day": DAY, "3 days": 3 * DAY, "a week": 7 * DAY, "2 weeks": 14 * DAY}

#: By name, a number for each user: NaN where the user has nothing to measure.
Measures = dict[str, Array]


def measure_ids(rows: Any, field: str, listed: list[str], totals: bool) -> Measures:
    """How varied a user's items or actions are, and the share of each ``listed`` one."""
    ids, users = ids_of(rows, field), len(rows)
    owners, _, counts = distinct_pairs(ids.owners, ids.hashes)
    total = np.bincount(ids.owners, minlength=users)
    # Unlike the share of distinct ids, this does not change as a user's log grows.
    repeats = _ratio(np.bincount(owners, counts * (counts - 1), users), total * (total - 1))
    measures = {"chance that two are the same": np.sqrt(repeats)}
    if totals:
        distinct = np.bincount(owners, minlength=users)
        measures |= {"count": np.log1p(total), "distinct": np.log1p(distinct)}
    if listed:
        codes = pd.Index(hash_ids(listed)).get_indexer(pd.Index(ids.hashes)) % (len(listed) + 1)
        measures |= _shares(ids.owners, codes, users, [*listed, "other actions"])
    return measures


def measure_values(
    rows: Any, field: str, edges: Array, totals: bool, events: Array | slice = slice(None)
) -> Measures:
    """The level and spread of a user's values, in all or some ``events``, and each band's share."""
    owners, values = (one[events] for one in numbers_of(rows, field))
    users, known = len(rows), ~np.isnan(values)
    bands = [f"band {n + 1}" for n in range(len(edges) + 1)]
    measures = _shares(owners, bands_of(values, edges), users, [*bands, "missing"])
    owners, values = owners[known], values[known]
    measures |= {name: _log(one) for name, one in _statistics(owners, values, users).items()}
    measures["mean logarithm"] = _mean(owners, _log(values), users)
    return measures | ({"sum": _log(np.bincount(owners, values, users))} if totals else {})


def measure_times(rows: Any, field: str) -> Measures:
    """The rhythm of a user's hours and weekdays, the gaps between visits, and the latest gap."""
    owners, times = numbers_of(rows, field)
    users, known = len(rows), ~np.isnan(times)
    owners, times = owners[known], times[known]
    events = np.bincount(owners, minlength=users)
    # Events of one time, such as the lines of a receipt, are one visit.
    is_visit = starts_moment(owners, times)
    owners, times = owners[is_visit], times[is_visit]
    visits, days = np.bincount(owners, minlength=users), times // DAY
    active_days = np.bincount(owners[starts_moment(owners, days)], minlength=users)
    # The first day of 1970 was a Thursday.
    hours, weekdays = (times % DAY // HOUR).astype(np.intp), ((days + 3) % 7).astype(np.intp)
    follows = owners[1:] == owners[:-1]
    gap_owners, gaps = owners[1:][follows], np.diff(times)[follows]
    gap_names = [*(f"gaps up to {name}" for name in GAPS), "longer gaps"]
    usual, latest = _statistics(gap_owners, np.log1p(gaps), users), np.full(users, np.nan)
    is_last = np.diff(gap_owners, append=users) > 0
    latest[gap_owners[is_last]] = np.log1p(gaps[is_last])
    return {
        "events a visit": np.log(_ratio(events, visits)),
        "visits a day": np.log(_ratio(visits, active_days)),
        **_shares(owners, hours % 24, users, [f"hour {hour}" for hour in range(24)]),
        **_shares(owners, weekdays, users, list(WEEKDAYS)),
        "share of weekends": _mean(owners, weekdays >= 5, users),
        **_shares(gap_owners, np.searchsorted([*GAPS.values()], gaps), users, gap_names),
        "mean gap": usual["mean"],
        "deviation of gaps": usual["deviation"],
        "latest gap": latest,
        "latest gap against the mean": latest - usual["mean"],
    }


def _statistics(owners: Array, values: Array, users: int) -> Measures:
    mean, (least, most) = _mean(owners, values, users), np.full((2, users), np.nan)
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    least[owners[starts]] = np.minimum.reduceat(values, starts)
    most[owners[starts]] = np.maximum.reduceat(values, starts)
    deviation = np.sqrt(_mean(owners, np.square(values - mean[owners]), users))
    return {"mean": mean, "deviation": deviation, "least": least, "most": most}


def _shares(owners: Array, codes: Array, users: int, names: list[str]) -> Measures:
    counts = np.bincount(codes * users + owners, minlength=len(names) * users)
    counts = counts.reshape(len(names), users)
    shares = np.sqrt(_ratio(counts, counts.sum(axis=0)))
    return {f"share of {name}": share for name, share in zip(names, shares, strict=True)}


def _mean(owners: Array, values: Array, users: int) -> Array:
    return _ratio(np.bincount(owners, values, users), np.bincount(owners, minlength=users))


def _ratio(above: Array, below: Array) -> Array:
    return np.asarray(above / np.where(below > 0, below, np.nan))


def _log(values: Array) -> Array:
    """Like the logarithm for large values, and defined for zero and below."""
    return np.asarray(np.arcsinh(values))
