"""Fields of events as flat arrays, with all users end to end."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from profiler.errors import ProfilerError
from profiler.form import Array
from profiler.io.fields import ITEM, flatten, kind_of, named_fields
from profiler.io.strings import STRING, to_arrow
from profiler.text.hashing import hash_whole

#: Values are cut to this size, so that their squares can be summed.
LARGEST = 1e100

_HALF, _ODD = np.uint64(32), np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Ids:
    """The items or actions of a field. An empty event has none, and a list has several."""

    names: pa.Array
    hashes: Array
    #: For each id, the row of its user, and the number of its event among all users' events.
    owners: Array
    events: Array


def require_field(option: str, field: str, *kinds: str) -> None:
    """Refuse an option that names a field of another kind. A plain column holds items."""
    if (kind_of(field) or (field and ITEM)) not in kinds:
        spellings = " or ".join(f'"{kind}:COLUMN"' for kind in kinds)
        raise ProfilerError(f"{option} must name a field as {spellings}; got {field!r}")


def ids_of(rows: Any, field: str) -> Ids:
    """The ids in a field of items or actions."""
    owners, cells = _events(rows, field, pa.large_string())
    names, events = cells.fill_null(""), np.arange(len(cells))
    if (_bytes(names)[0] == ord("\t")).any():
        lists = pc.split_pattern(names, "\t")
        names, events = lists.flatten(), pc.list_parent_indices(lists).to_numpy()
    if not (filled := np.diff(_bytes(names)[1]) > 0).all():
        names, events = names.filter(filled), events[filled]
    return Ids(names, hash_ids(names), owners[events], events)


def numbers_of(rows: Any, field: str) -> tuple[Array, Array]:
    """Each event's user, and its value or time: NaN if it has none."""
    owners, cells = _events(rows, field, pa.float64())
    numbers = cells.to_numpy(zero_copy_only=False)
    return owners, np.where(np.isfinite(numbers), numbers.clip(-LARGEST, LARGEST), np.nan)


def hash_ids(names: pa.Array | list[str]) -> Array:
    """The 32-bit hashes by which a model knows these ids."""
    return hash_whole(*_bytes(pa.array(names, pa.large_string())))


def combined(first: Array, second: Array) -> Array:
    """A hash for each ordered pair of 32-bit numbers. Saved models hold these."""
    mixed = packed(first, second) * _ODD
    return np.asarray(((mixed ^ (mixed >> _HALF)) * _ODD) >> _HALF, np.uint32)


def packed(first: Array, second: Array) -> Array:
    """Pairs of 32-bit numbers as single ones, which sort much faster."""
    return np.asarray(first.astype(np.uint64) << _HALF | second.astype(np.uint64))


def distinct_pairs(first: Array, second: Array) -> tuple[Array, Array, Array]:
    """The distinct pairs of 32-bit numbers in rising order, and how often each occurs."""
    pairs, counts = np.unique(packed(first, second), return_counts=True)
    return (pairs >> _HALF).astype(np.intp), pairs.astype(np.uint32), counts


def count_users(hashes: Array, owners: Array, groups: Array | None) -> tuple[Array, Array]:
    """The distinct hashes and the number of users of each, commonest first. Copies count once."""
    distinct = distinct_pairs(writers_of(owners, groups), hashes)[1]
    keys, users = np.unique(distinct, return_counts=True)
    order = np.argsort(-users, kind="stable")
    return keys[order], users[order]


def writers_of(owners: Array, groups: Array | None) -> Array:
    """The users of some events, numbered so that copies of one user share a number."""
    return owners if groups is None else pd.factorize(np.asarray(groups))[0][owners]


def names_of(ids: Ids, keys: Array) -> list[str]:
    """The id that has each of these hashes."""
    # Two ids can share a hash. The commoner is named, as the other may be one user's own.
    tally = pc.value_counts(ids.names.filter(np.isin(ids.hashes, keys)))
    rarest_first = tally.field("values").take(np.argsort(tally.field("counts").to_numpy()))
    by_hash = dict(zip(hash_ids(rarest_first).tolist(), rarest_first.to_pylist(), strict=True))
    return [by_hash[key] for key in keys.tolist()]


def _events(rows: Any, field: str, type: pa.DataType) -> tuple[Array, pa.Array]:
    columns = getattr(rows, "columns", ())
    if field not in columns:
        raise ProfilerError(f"there is no field {field!r} among {named_fields(columns)}")
    if kind_of(field) is None:  # A plain column has one event a row.
        if any(isinstance(cell, list | np.ndarray) for cell in rows[field][:1]):
            raise ProfilerError(f'a column of lists must be named as a field: "{ITEM}:{field}"')
        return np.arange(len(rows)), to_arrow(rows[field].astype(STRING))
    offsets, cells = flatten(rows[field])
    return np.repeat(np.arange(len(rows)), np.diff(offsets)), cells.cast(type)


def _bytes(names: pa.Array) -> tuple[Array, Array]:
    """The strings' UTF-8 end to end, and where each starts and the last ends."""
    if not len(names):
        return np.frombuffer(b"", np.uint8), np.zeros(1, np.int64)
    _, offsets, data = names.buffers()
    starts = np.frombuffer(offsets, np.int64, len(names) + 1, 8 * names.offset)
    return np.frombuffer(data or b"", np.uint8)[starts[0] : starts[-1]], starts - starts[0]
