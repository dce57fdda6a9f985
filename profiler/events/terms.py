"""What is counted of a user's items: each alone, crossed with another field, or in pairs."""

from typing import Any

import numpy as np

from profiler import limits
from profiler.events.arrays import Ids, combined, distinct_pairs, ids_of, numbers_of, writers_of
from profiler.form import Array
from profiler.io.fields import VALUE, kind_of

#: Of the items that share one time, only this many are paired, so that pairs stay few.
PAIRED_AT_ONCE = 3

#: The hash of each term, and the row of its user. The rows never fall.
Terms = tuple[Array, Array]


def crossed(items: Ids, rows: Any, field: str, edges: Array) -> Terms:
    """Each item with the action of its event, or with the band that its value is in."""
    if kind_of(field) == VALUE:
        values = numbers_of(rows, field)[1][items.events]
        return combined(items.hashes, bands_of(values, edges)), items.owners
    actions = ids_of(rows, field)
    item, action = _matches(items.events, actions.events)
    return combined(items.hashes[item], actions.hashes[action]), items.owners[item]


def pairs_in_time(items: Ids, rows: Any, field: str) -> Terms:
    """Each item with those that its user had next. Items of one time have no order."""
    times = numbers_of(rows, field)[1][items.events]
    known = ~np.isnan(times)
    owners = items.owners[known]
    is_new = starts_moment(owners, times[known])
    moments, hashes, _ = distinct_pairs(is_new.cumsum() - 1, items.hashes[known])
    is_first = np.diff(moments, prepend=-1) > 0
    kept = np.arange(len(moments)) - np.flatnonzero(is_first)[moments] < PAIRED_AT_ONCE
    moments, hashes = moments[kept], hashes[kept]
    owners = owners[is_new][moments]
    earlier, later = _matches(moments + 1, moments)
    own = owners[earlier] == owners[later]
    return combined(hashes[earlier[own]], hashes[later[own]]), owners[earlier[own]]


def starts_moment(owners: Array, times: Array) -> Array:
    """Whether each event is the first that its user had at its time."""
    return np.asarray((np.diff(owners, prepend=-1) != 0) | (np.diff(times, prepend=np.nan) != 0))


def band_edges(rows: Any, field: str, groups: Array | None, bands: int) -> Array:
    """Edges that cut a field's values into about ``bands`` bands. None is one user's value."""
    owners, values = numbers_of(rows, field)
    known = ~np.isnan(values)
    distinct, codes = np.unique(values[known], return_inverse=True)
    # A value counts once a user, so that a few busy users do not set the bands.
    values = distinct[distinct_pairs(codes, writers_of(owners[known], groups))[0]]
    if not (count := min(bands, len(values) // limits.READABLE_TERM_USERS)):
        return np.zeros(0)
    # A quantile would be one user's value, so the mean of the values around it stands in for it.
    reach = limits.READABLE_TERM_USERS
    cuts = np.arange(1, count) * len(values) // count
    return np.unique([values[cut - reach : cut + reach].mean() for cut in cuts])


def bands_of(values: Array, edges: Array) -> Array:
    """Each value's band. A missing one is in a last band of its own."""
    return np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values))


def _matches(left: Array, right: Array) -> tuple[Array, Array]:
    """The positions of all pairs of equal numbers in two rising arrays."""
    sizes = np.bincount(right, minlength=left.max(initial=0) + 1)
    counts, firsts = sizes[left], (sizes.cumsum() - sizes)[left]
    shifts = np.repeat(firsts - (counts.cumsum() - counts), counts)
    return np.repeat(np.arange(len(left)), counts), np.arange(len(shifts)) + shifts
