"""Which columns a model reads, and which of them the server's joined tables supply."""

import weakref
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from threading import Lock
from typing import Any

import pandas as pd
import pyarrow as pa

from profiler.errors import ProfilerError
from profiler.io import fields
from profiler.io.events import clean_items
from profiler.io.frames import with_sources
from profiler.io.header import Headings, listed
from profiler.io.schema import Schema
from profiler.io.strings import to_pandas
from profiler.io.users.joins import Join, needed_joins, open_tables, plan_joins, rows_at_once
from profiler.model.model import Model
from profiler.profiling.inputs import field_columns, schema_of, side_columns
from profiler.text.segmenter import Segmenter


@dataclass
class _Log:
    """The log that requests stand for, as `plan_joins` sees it."""

    names: list[str]
    name: str = "the model's log"
    has_header: bool = True


class Columns:
    """The columns of a model's training data, under the names that requests use for them."""

    def __init__(self, model: Model, join: Any = None) -> None:
        self.schema, self.side = _schema(model), side_columns(model)
        self.id = self.schema.id or "user_id"
        own = self.schema.fields
        #: The columns that each event has a cell of, and those that describe the user.
        self.of_events = [own[name] for name in fields.event_fields(own)]
        self.of_users = [*self.schema.user_texts, *self.side]
        #: All that the model reads.
        self.read = list(dict.fromkeys([*self.of_events, *self.schema.texts, *self.side]))
        self.headings = Headings([*dict.fromkeys([*self.read, self.id, *self.schema.columns])])
        self._joins = self._plan(join if isinstance(join, list | tuple) else [join])
        self._lock = Lock()  # A table has one connection to DuckDB.
        with ExitStack() as tables:
            for one in self._joins:  # This loads the table, and refuses a repeated key.
                tables.callback(one.table.close)
                one.table.look_up(one.key, one.columns, pa.array([], pa.large_string()))
            #: Frees the tables and deletes what they spilled, at the latest when this object goes.
            self.close = weakref.finalize(self, tables.pop_all().close)

    @cached_property
    def supplied(self) -> dict[str, str]:
        """For each column that the tables supply, the request's column by which it is found."""
        keys: dict[str, str] = {}
        for join in self._joins:
            by = self._spelled(join.by)
            keys |= {self._spelled(name): keys.get(by, by) for name in join.columns}
        return keys

    @cached_property
    def keys(self) -> list[str]:
        """The columns that the tables are joined by."""
        return [self._spelled(join.by) for join in self._joins]

    def fill(self, rows: pd.DataFrame, carried: pd.DataFrame) -> dict[str, int]:
        """Give ``rows`` the tables' cells, but not where a request ``carried`` the column.

        Returns the number of keys that were not found, by column.
        """
        unmatched: dict[str, int] = {}
        for join, by in zip(self._joins, self.keys, strict=True):
            keyed = rows.loc[rows[by] != "", [by]].set_axis([join.by], axis=1)
            if keyed.empty:
                continue
            used = {name: own for name in join.columns if (own := self._spelled(name)) in rows}
            size, separator = rows_at_once([(join, join.columns)]), join.separator(self.schema)
            with self._lock:
                join.table.unmatched = 0
                found = pd.concat(
                    join.add(keyed.iloc[n : n + size], join.columns, separator, by)[list(used)]
                    for n in range(0, len(keyed), size)
                )
                if join.table.unmatched:
                    unmatched[by] = unmatched.get(by, 0) + join.table.unmatched
            for name, own in used.items():
                cells = found[name].reindex(rows.index, fill_value="")
                rows[own] = rows[own].where(carried[own], cells)
        return unmatched

    def rows_about(self, events: pd.DataFrame) -> Iterator[pd.DataFrame]:
        """The tables' rows for the items of some events. They may have the items' titles."""
        for join, by in zip(self._joins, self.keys, strict=True):
            if by in self.schema.items and len(events):
                ids = clean_items(events[by], join.separator(self.schema), str)[1].unique()
                with self._lock:
                    found, places = join.table.look_up(join.key, join.columns, ids)
                rows = found.rename_columns(join.columns).take(places[places >= 0])
                yield to_pandas(rows.append_column(by, ids.filter(places >= 0)))

    def _spelled(self, name: str) -> str:
        return self.headings.named(name) or name

    def _plan(self, given: Iterable[Any]) -> list[Join]:
        given = with_sources([one for one in given if one is not None], "the joined DataFrame")
        log = _Log([name for name in self.headings.names if name not in self.schema.joins])
        planned = plan_joins(open_tables(given, [log]), log, self.schema.joins, False)
        # The training data may have had a table's columns among its own.
        joins = [
            replace(one, columns=[n for n in one.table.names if n != one.key]) for one in planned
        ]
        wanted = [name for one in joins for name in one.columns if self._spelled(name) in self.read]
        steps = dict(needed_joins(joins, wanted, every=False))
        if useless := [one.table.name for one in joins if one not in steps]:
            raise ProfilerError(
                f"{useless[0]} has none of the columns that the model reads, {listed(self.read)}; "
                "leave it out of --join"
            )
        # A table of users is held with no more than the model reads. One of items may have titles.
        return [
            replace(one, columns=steps[one]) if self._spelled(one.by) == self.id else one
            for one in joins
        ]


def _schema(model: Model) -> Schema:
    """The model's schema, completed for a model that was not trained on a table with headings."""
    schema = schema_of(model) or Schema([])
    if not field_columns(model):
        schema = replace(schema, fields={})
    if schema.columns:
        return schema
    texts = [schema.fields[name] for name in fields.text_fields(schema.fields)]
    reads_text = not schema.fields or any(isinstance(v, Segmenter) for v in model.views.values())
    return replace(schema, texts=texts or [fields.TEXT] * reads_text)
