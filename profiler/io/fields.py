"""The named fields of a user. A column's name says what it holds, so nothing later guesses.

==============================  ==============================================================
``text``                        all of the user's texts, joined by tabs
``text:NAME``                   the texts of one column, where there are several
``item:NAME``, ``action:NAME``  a list of strings, an entry for each event, "" where empty;
                                an event with several items has tabs between them
``value:NAME``                  a list of floats, NaN where empty
``time:NAME``                   the same: local clock time, in seconds since 1970
any other name                  a side column
==============================  ==============================================================

A user's lists have one length and one order: by time if there is one, or else the file's.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from profiler.errors import ProfilerError
from profiler.io.texts import Texts

TEXT, ITEM, ACTION, VALUE, TIME = "text", "item", "action", "value", "time"
EVENT_KINDS = (ITEM, ACTION, VALUE, TIME)
#: The Arrow type of one event of each kind.
EVENT_TYPES = {
    ITEM: pa.large_string(),
    ACTION: pa.large_string(),
    VALUE: pa.float64(),
    TIME: pa.float64(),
}
_ONLY_TEXT = pd.Index([TEXT])


def field_name(kind: str, column: str) -> str:
    """The name of the field that a column of the data becomes."""
    return f"{kind}:{column}"


def kind_of(field: str) -> str | None:
    """A field's kind; None for ``text`` itself and for a side column."""
    kind, colon, _ = str(field).partition(":")
    return kind if colon and kind in (TEXT, *EVENT_KINDS) else None


def column_of(field: str) -> str:
    """The column of the data that a field came from."""
    return field.partition(":")[2] if kind_of(field) else field


def named_fields(columns: Iterable[str], *kinds: str) -> list[str]:
    """The fields of these kinds; by default all but ``text`` and the side columns."""
    return [name for name in columns if kind_of(name) in (kinds or (TEXT, *EVENT_KINDS))]


def text_fields(columns: Iterable[str]) -> list[str]:
    """The fields of single text columns, without the merged ``text``."""
    return named_fields(columns, TEXT)


def item_fields(columns: Iterable[str]) -> list[str]:
    """The fields of items."""
    return named_fields(columns, ITEM)


def action_fields(columns: Iterable[str]) -> list[str]:
    """The fields of actions."""
    return named_fields(columns, ACTION)


def thing_fields(columns: Iterable[str]) -> list[str]:
    """The fields of items or, where there are none, those of actions."""
    names = list(columns)
    return item_fields(names) or action_fields(names)


def value_fields(columns: Iterable[str]) -> list[str]:
    """The fields of values."""
    return named_fields(columns, VALUE)


def time_fields(columns: Iterable[str]) -> list[str]:
    """The field of times, if there is one."""
    return named_fields(columns, TIME)


def event_fields(columns: Iterable[str]) -> list[str]:
    """The fields that hold a list with an entry for each event."""
    return named_fields(columns, *EVENT_KINDS)


def side_fields(columns: Iterable[str]) -> list[str]:
    """The side columns."""
    return [name for name in columns if name != TEXT and not kind_of(name)]


def inputs_of(
    texts: Any, side: pd.DataFrame | None = None, fields: pd.DataFrame | None = None
) -> pd.DataFrame:
    """The frame for a str or a list of str a user, and any side columns and named fields."""
    # pandas' own string type would copy every text, and refuses lone surrogates.
    cells = np.array(Texts.of(texts).joined, object)[:, None]
    frame = pd.DataFrame(cells, columns=_ONLY_TEXT.view(), dtype=object, copy=False)
    if side is not None and (clash := [n for n in side.columns if n == TEXT or kind_of(n)]):
        raise ProfilerError(f"a side column cannot be named {clash[0]!r}")
    more = [one for one in (side, fields) if one is not None and not one.columns.empty]
    if not more:
        return frame
    return pd.concat([frame, *(one.reset_index(drop=True) for one in more)], axis=1)


def as_lists(offsets: NDArray[np.integer], events: pa.Array) -> pd.Series:
    """A field in which user ``n`` has ``events[offsets[n]:offsets[n + 1]]``."""
    lists = pa.LargeListArray.from_arrays(np.asarray(offsets, np.int64), events)
    return pd.Series(pd.arrays.ArrowExtensionArray(lists))


def flatten(field: pd.Series) -> tuple[NDArray[np.int64], pa.Array]:
    """The reverse of `as_lists`: offsets that start at 0, and all users' events in one array."""
    lists = _lists(field)
    offsets = lists.offsets.to_numpy()
    return offsets - offsets[0], lists.flatten()


def concatenated(name: str, parts: Iterable[pd.Series]) -> pd.Series:
    """Parts of a field as one, with a copy of the events, so that larger arrays can be freed."""
    kind = pa.large_list(EVENT_TYPES[str(kind_of(name))])
    lists = pa.concat_arrays([pa.array([], kind), *(_lists(part) for part in parts)])
    return pd.Series(pd.arrays.ArrowExtensionArray(lists))


def _lists(field: pd.Series) -> pa.LargeListArray:
    lists = pa.array(field)
    return lists.combine_chunks() if isinstance(lists, pa.ChunkedArray) else lists


def event_counts(inputs: pd.DataFrame) -> NDArray[np.int64]:
    """Each user's number of events; 0 where there are no fields of events."""
    if names := event_fields(inputs.columns):
        return np.diff(flatten(inputs[names[0]])[0])
    return np.zeros(len(inputs), np.int64)


def has_data(inputs: pd.DataFrame) -> NDArray[np.bool_]:
    """Whether each user wrote anything but spaces, or has any item, action or value."""
    found = np.array([bool(text) and not text.isspace() for text in inputs[TEXT].tolist()], bool)
    for name in named_fields(inputs.columns, ITEM, ACTION, VALUE):
        if found.all():
            break
        offsets, events = flatten(inputs[name])
        empty = events.is_nan() if kind_of(name) == VALUE else pc.equal(events, "")
        filled = np.append(0, np.cumsum(~empty.to_numpy(zero_copy_only=False)))
        found |= np.diff(filled[offsets]) > 0
    return found


def fingerprints(inputs: pd.DataFrame) -> NDArray[np.uint64]:
    """A hash of each user's events, whatever their order."""
    hashes, offsets = np.zeros(1, np.uint64), np.zeros(len(inputs) + 1, np.int64)
    for name in sorted(event_fields(inputs.columns)):
        offsets, events = flatten(inputs[name])
        coded = events.dictionary_encode()
        own = pd.util.hash_array(coded.dictionary.to_numpy(zero_copy_only=False))
        hashes = pd.util.hash_array(hashes + own[coded.indices.to_numpy()])
    return np.diff(np.append(np.uint64(0), np.cumsum(hashes))[offsets])
