"""The users of a request as a model's inputs. Events are read by the code that reads files."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from profiler import limits
from profiler.errors import ProfilerError
from profiler.io import fields
from profiler.io.events import Where, gather, read_events
from profiler.io.formats.cells import cell_text, unpack_lists
from profiler.io.header import listed
from profiler.io.lists import TAB, split
from profiler.io.schema import Schema
from profiler.io.strings import STRING, to_arrow, to_pandas
from profiler.io.users.file import written_cells
from profiler.io.users.grouping import merged
from profiler.io.users.log import field_sources
from profiler.io.users.reading import users_of
from profiler.io.users.records import ID, TEXT, Reading
from profiler.serve.columns import Columns
from profiler.serve.messages import User

#: The reader of files quotes a bad cell, and an answer must not, so these stand for its messages.
_ROUNDED = "an id has been rounded; send long ids as strings"
_FAULTS = {
    fields.VALUE: "not a number",
    fields.TIME: "not a local time, such as 2024-03-01 17:30 or 2024-03-01T17:30+08:00",
}


@dataclass(frozen=True)
class Read:
    """The users of one request."""

    inputs: pd.DataFrame
    #: Their events as written, with the joined columns.
    events: pd.DataFrame | None = None
    #: For each column that a table is joined by, the keys that the table lacks.
    unmatched: dict[str, int] = field(default_factory=dict)


def read_request(columns: Columns, users: Sequence[User], is_batch: bool = False) -> Read:
    """The inputs of the users. An error names the place in the request that is at fault."""
    places = [f"users.{n}." * is_batch for n in range(len(users))]
    if sum(len(user.events or ()) for user in users) > limits.REQUEST_EVENTS:
        raise _too_many()
    logs = [_rows(columns, user, place) for user, place in zip(users, places, strict=True)]
    if columns.schema.fields or columns.keys or any(len(log) > 1 for log in logs):
        return _read_logs(columns, logs, places)
    # Plain texts need no table, which would take longer to build than they take to score.
    side = [{name: cell_text(own[name]).strip() for name in columns.side} for (own,) in logs]
    texts = [cell_text([own.get(name) for name in columns.schema.texts]) for (own,) in logs]
    return Read(fields.inputs_of(texts, pd.DataFrame(side, dtype=STRING) if columns.side else None))


def _rows(columns: Columns, user: User, place: str) -> list[dict[str, Any]]:
    """A row of what describes the user, and then a row for each event, under the model's names."""
    events = user.events or []
    names = {name: columns.headings.named(name) for name in {n for one in events for n in one}}
    if unknown := sorted(name for name, own in names.items() if own is None):
        raise ProfilerError(
            f"{place}events: the model has no column {listed(unknown[:1])}; it reads "
            f"{listed(columns.read)}"
        )
    rows = [{str(names[name]): cell for name, cell in one.items()} for one in events]
    ids = {cell_text(row.pop(columns.id, None)) for row in rows} - {""}
    if len(ids) > 1:
        raise ProfilerError(f"{place}events: {columns.id!r} names several users; send one's events")
    own = _texts(columns, user, place) | user.features
    if user.user_id is not None or ids:
        own[columns.id] = ids.pop() if ids and user.user_id in (None, "") else user.user_id
    _require(columns, user, {*own, *filter(None, names.values())}, place)
    return [own, *rows]


def _texts(columns: Columns, user: User, place: str) -> dict[str, Any]:
    """The user's ``texts`` by column."""
    known = columns.schema.texts
    if user.texts is None or (not user.texts and not known):
        return {}
    if not known:
        raise ProfilerError(f'{place}texts: the model reads no text; send only "events"')
    if isinstance(user.texts, dict):
        named = {columns.headings.named(name): texts for name, texts in user.texts.items()}
        if not named.keys() <= set(known):
            raise ProfilerError(f"{place}texts: the model's text columns are {listed(known)}")
        return {str(name): texts for name, texts in named.items()}
    if user.texts and fields.text_fields(columns.schema.fields):
        raise ProfilerError(
            f"{place}texts: the model tells its text columns apart, so send an object with the "
            f"texts of each of {listed(known)}"
        )
    return {name: [] for name in known} | {known[0]: user.texts}


def _require(columns: Columns, user: User, given: set[str], place: str) -> None:
    """Refuse a user who lacks a column that the model reads, unless a table supplies it."""
    schema, side = columns.schema, columns.side
    if not user.features.keys() <= set(side):
        raise _wrong_features(side, place)
    if user.events is None and columns.of_events:
        asked = [*dict.fromkeys(columns.supplied.get(name, name) for name in columns.of_events)]
        raise ProfilerError(
            f'{place}events: the model reads events, so give "events", a list of records that '
            f"have {listed(asked)}"
        )
    if user.events is None and user.texts is None and set(schema.texts) - set(columns.supplied):
        raise ProfilerError(f'{place}texts: give "texts" for one user, or "users" for a batch')
    needed = columns.of_users if user.events == [] else columns.read
    for name in (name for name in needed if name not in given):
        if key := columns.supplied.get(name):
            if key in given:
                continue
            how = '"user_id"' if key == columns.id else f"{key!r} in the events"
            raise ProfilerError(f"{place}{name}: give it, or {how}, by which the server finds it")
        where = "features" if name in side else "texts" if name in schema.user_texts else "events"
        if name in schema.joins:
            raise ProfilerError(
                f"{place}{where}: the model needs {name!r}, which training took from a table "
                f"joined by {schema.joins[name]!r}; send it, or start the server with --join FILE"
            )
        if name in side:
            raise _wrong_features(side, place)
        either = ', nor has "texts"' if name in schema.texts else ""
        raise ProfilerError(f"{place}events: none has {name!r}{either}; null stands for empty")


def _wrong_features(side: list[str], place: str) -> ProfilerError:
    return ProfilerError(
        f'{place}"features" must have exactly {", ".join(side)}; null stands for unknown'
        if side
        else 'the model reads no side columns; leave "features" out'
    )


def _read_logs(columns: Columns, logs: list[list[dict[str, Any]]], places: list[str]) -> Read:
    schema, sizes = columns.schema, [len(log) for log in logs]
    owners, starts = np.repeat(np.arange(len(logs)), sizes), np.cumsum([0, *sizes])
    is_event = np.arange(len(owners)) != starts[owners]

    def where(row: int) -> str:
        return f"{places[owners[row]]}events.{row - starts[owners[row]] - 1}"

    names = list(dict.fromkeys([*columns.read, *columns.keys, columns.id]))
    rows = pd.DataFrame({n: _cells([row.get(n) for log in logs for row in log]) for n in names})
    given = [{name for row in log for name in row} for log in logs]
    carried = pd.DataFrame(
        {name: np.repeat([name in one for one in given], sizes) for name in names}
    )
    _limit_lists(columns, rows[is_event])
    with _unquoted(_ROUNDED):
        unmatched = columns.fill(rows, carried)
    events = {
        name: _events(name, rows.loc[is_event, schema.fields[name]], schema, where)
        for name in fields.event_fields(schema.fields)
    }
    for name in schema.texts:
        rows[name] = to_pandas(written_cells(to_arrow(rows[name])))
    sources = field_sources(schema, schema) | {name: name for name in columns.side}
    about = pd.DataFrame({new: rows[old] for new, old in sources.items() if new not in events})
    about[ID], about[TEXT] = pd.Series(owners).astype(STRING), pd.Series("", rows.index, STRING)
    for name in (name for name in schema.texts if name not in schema.user_texts):
        about[TEXT] += TAB + rows[name]
    users = pd.concat(merged([about]), ignore_index=True)
    users = users.assign(**gather(starts - np.arange(len(starts)), events))
    inputs = users_of([users], schema, columns.side, Reading()).to_frame()
    return Read(inputs, rows[is_event].assign(**{columns.id: "0"}), unmatched)


def _cells(values: list[Any]) -> pd.Series:
    """Values as the cells of a file of JSON records are read."""
    texts = pa.array([cell_text(one).encode(errors="replace") for one in values], pa.string())
    cells: pd.Series = to_pandas(unpack_lists(texts))
    return cells


def _events(name: str, cells: pd.Series, schema: Schema, where: Where) -> pa.Array:
    with _unquoted(_FAULTS.get(str(fields.kind_of(name)), _ROUNDED), f".{cells.name}"):
        return to_arrow(read_events(name, cells, schema, where))


@contextmanager
def _unquoted(fault: str, column: str = "") -> Iterator[None]:
    """Keep the place that an error starts with, and put ``fault`` in place of the rest."""
    try:
        yield
    except ProfilerError as error:
        place = re.split("[,:]", str(error))[0]
        raise ProfilerError(f"{place}{column}: {fault}") from None


def _limit_lists(columns: Columns, events: pd.DataFrame) -> None:
    """Each listed key fetches a row of a table, so each counts as an event."""
    schema = columns.schema
    marks = {schema.fields[name]: mark for name, mark in schema.separators.items()}
    for name in columns.keys:
        keys = split(to_arrow(events[name]), marks.get(name))
        if keys is not None and len(keys.flatten()) > limits.REQUEST_EVENTS:
            raise _too_many()


def _too_many() -> ProfilerError:
    return ProfilerError(
        f"the request has more than the limit of {limits.REQUEST_EVENTS:,} events; send fewer"
    )
