"""Cells as events: items, actions, values and times, from files or from Python lists."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from profiler.errors import ProfilerError
from profiler.io import fields, lists
from profiler.io.formats.cells import cell_text
from profiler.io.ids import clean_ids
from profiler.io.schema import Schema
from profiler.io.strings import STRING, to_arrow, to_pandas
from profiler.io.texts import Texts
from profiler.io.times import parse_dates
from profiler.io.values import checked, parse_numbers

#: Places an index of some cells, for a message.
Where = Callable[[Any], str]


def read_events(field: str, cells: pd.Series, schema: Schema, where: Where) -> pd.Series:
    """A column of text as the events of ``field``. Each distinct cell is read once."""
    coded = to_arrow(cells).dictionary_encode()
    codes, kind = coded.indices.to_numpy(), fields.kind_of(field)
    distinct = to_pandas(coded.dictionary).rename(cells.name)

    def first_row(code: int) -> str:
        return where(cells.index[int(np.argmax(codes == code))])

    if kind == fields.VALUE:
        parse = partial(parse_numbers, decimal=schema.decimals.get(field))
        events = checked(distinct, parse, "number", first_row).to_numpy(float)
    elif kind == fields.TIME:
        parse = partial(parse_dates, timezone=schema.timezone, day_first=schema.day_first)
        times = checked(distinct, parse, "date", first_row).to_numpy("datetime64[us]")
        events = (times - np.datetime64(0, "us")) / np.timedelta64(1, "s")
    else:
        starts, items = clean_items(distinct, schema.separators.get(field), first_row)
        items = items if starts is None else join_runs(starts, items)
        return pd.Series(to_pandas(items.take(coded.indices)).array, cells.index)
    return pd.Series(events[codes], cells.index)


def clean_items(
    cells: pd.Series, separator: str | None, where: Where
) -> tuple[NDArray[np.int64] | None, pa.Array]:
    """The ids in some cells and, if any cell holds a list, the offsets of each cell's ids."""
    if (parts := lists.split(to_arrow(cells), separator)) is None:
        return None, to_arrow(clean_ids(cells, where, "items"))
    offsets = parts.offsets.to_numpy().astype(np.int64)
    items = pd.Series(to_pandas(parts.flatten()).array, cells.index.repeat(np.diff(offsets)))
    return offsets, to_arrow(clean_ids(items, where, "items"))


def join_runs(offsets: NDArray[np.integer], cells: pa.Array) -> pa.Array:
    """The cells between each two offsets, joined by tabs, without the empty ones."""
    filled = pc.binary_length(cells).to_numpy() > 0
    if not filled.all():
        offsets, cells = np.append(0, np.cumsum(filled))[offsets], cells.filter(filled)
    runs = pa.LargeListArray.from_arrays(np.asarray(offsets, np.int64), cells)
    return pc.binary_join(runs, pa.scalar("\t", cells.type))


def gather(offsets: NDArray[np.integer], events: Mapping[str, pa.Array]) -> dict[str, pd.Series]:
    """Fields of lists from adjacent events, each user's in time order if there is a time."""
    for name in fields.time_fields(events)[:1]:
        owners = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
        order = np.lexsort((events[name].to_numpy(), owners))
        events = {field: cells.take(order) for field, cells in events.items()}
    return {field: fields.as_lists(offsets, cells) for field, cells in events.items()}


def fields_of(users: Mapping[str, Iterable[Any]], schema: Schema | None = None) -> pd.DataFrame:
    """A frame of fields from a list for each user, such as ``{"item:app": [["a", 7], []]}``.

    Entries are read as the cells of a file are, by a model's ``schema`` if one is given. An entry
    may itself be a list of items. A time that is a float is taken as it is: local seconds.
    """
    frame, events, offsets = {}, {}, None
    for name, cells in users.items():
        if fields.kind_of(name) == fields.TEXT:
            frame[name] = pd.Series(Texts.of(cells).joined, dtype=object)
            continue
        own = [_as_list(one) for one in cells]
        sizes = [len(one) for one in own]
        ends = np.cumsum([0, *sizes])
        if offsets is not None and not np.array_equal(offsets, ends):
            raise ProfilerError(
                f"{name!r} and {next(iter(events))!r} differ in length; each needs a list for "
                "every user, with one entry for each of that user's events"
            )
        offsets, flat = ends, [event for one in own for event in one]
        is_number = fields.kind_of(name) in (fields.VALUE, fields.TIME)
        if is_number and all(event is None or isinstance(event, float) for event in flat):
            numbers = np.array(flat, float)
            events[name] = pa.array(np.where(np.isfinite(numbers), numbers, np.nan))
            continue
        owners = np.repeat(np.arange(len(own)), sizes)
        written = pd.Series([*map(_written, flat)], owners, STRING, fields.column_of(name))
        events[name] = to_arrow(read_events(name, written, schema or Schema([]), "user {}".format))
    frame |= {} if offsets is None else gather(offsets, events)
    return pd.DataFrame({name: frame[name] for name in users})


def _as_list(events: Any) -> list[Any]:
    if isinstance(events, Iterable) and not isinstance(events, str | bytes):
        return list(events)
    return [] if pd.isna(events) else [events]


def _written(event: Any) -> str:
    if not isinstance(event, str | int):
        event = [one.item() if isinstance(one, np.number) else one for one in _as_list(event)]
    return cell_text(event).encode(errors="replace").decode()
