"""Opening a DataFrame of users, labels, opt-outs or joined rows. Its first rows give its schema."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, DataFrame, functions, types

from profiler.errors import AmbiguousError, ProfilerError
from profiler.io import ids
from profiler.io.evidence import MOST_CLASSES, Sample
from profiler.io.formats.cells import unpack_lists
from profiler.io.frames import with_sources
from profiler.io.header import INDEX, distinct_names, listed
from profiler.io.schema import Schema, decide_labels_schema, decide_schema
from profiler.io.strings import STRING, to_pandas
from profiler.io.times import Window
from profiler.io.users.file import SAMPLE_ROWS
from profiler.io.users.joins import Join, JoinedTable, open_tables, plan_joins
from profiler.io.users.optout import OptOut, id_columns
from profiler.io.users.records import Reading
from profiler.spark.arrow import fetched
from profiler.spark.cells import as_text, is_plain
from profiler.spark.joins import FrameTable, joined_fields, refuse_repeated_keys
from profiler.spark.rows import Rows, Table

#: The sample takes this many items of a list, or bytes of a binary value.
_SAMPLE_ITEMS = 200
#: Any further rows of one value make no difference to the schema.
_ROWS_A_VALUE = 10_000


class Frame:
    """A DataFrame and a sample of it, before its columns have roles."""

    def __init__(self, data: DataFrame, name: str) -> None:
        if not isinstance(data, DataFrame):
            raise ProfilerError(f"{name} must be a Spark DataFrame; got {type(data).__name__}")
        self.name = name
        self._data = data.toDF(*(f"c{n}" for n in range(len(data.columns))))
        # Spark names the columns of a file with no header _c0, _c1 and so on.
        has_header = not all(re.fullmatch(r"_c\d+", heading) for heading in data.columns)
        headings = [INDEX if one == "__index_level_0__" else one for one in data.columns]
        names = distinct_names(headings if has_header else [""] * len(headings))
        self.names, self.has_header = names, has_header
        self._fields = dict(zip(names, self._data.schema, strict=True))
        head = self._data.select(*map(_preview, self._data.schema)).limit(SAMPLE_ROWS).collect()
        cells = {
            heading: unpack_lists(pa.array([row[n] for row in head], pa.string())).to_pylist()
            for n, heading in enumerate(names)
        }
        self.sample = Sample(name, cells, has_header=has_header, scan=self._scan)

    def users(self, options: Mapping[str, Any]) -> Rows:
        """The rows as users. ``options`` are those of `read_users`."""
        trained = options.get("schema")
        joins = self._plan(_open_joins(options.get("join") or (), self), trained)
        try:
            schema = decide_schema(self.sample, options, trained)
        except AmbiguousError as doubt:
            usable = {way: given for way, given in doubt.readings.items() if "no_id" not in given}
            raise (AmbiguousError(doubt.cause, usable) if usable else self._no_ids()) from None
        if schema.id is None:
            raise self._no_ids()
        timezone = options.get("timezone") or (trained and trained.timezone) or None
        window = Window.of(options.get("since"), options.get("until"), timezone)
        features = map(schema.headings.of(self.name).require, options.get("features") or ())
        schema = replace(schema, timezone=timezone, features=list(features))
        refuse_repeated_keys(self._data.sparkSession, joins)
        rows = self._rows(schema, window, joins)
        if isinstance(exclude := options.get("exclude"), DataFrame) or exclude:
            rows.opt_out = _opt_out(exclude, rows)
        return rows

    def labels(self, options: Mapping[str, Any], users: Rows) -> Rows:
        """The rows as the labels of ``users``."""
        rows = self._rows(
            decide_labels_schema(self.sample, options, users.schema, users.examples), None
        )
        return replace(rows, opt_out=users.opt_out)

    def unlabelled(self, users: Rows) -> Rows:
        """The rows as more users like ``users``. Only some of the inputs need be there."""
        tables = [join.table for join in users.tables[0].joins]
        joins, given = self._plan(tables, users.schema, True), {"features": users.schema.features}
        try:
            schema = decide_schema(self.sample, given, users.schema, lenient=True)
        except AmbiguousError as doubt:
            raise ProfilerError(f"{doubt.cause}; give it the training data's headings") from None
        if schema.id is None and users.opt_out:
            raise ProfilerError(f"--exclude needs user ids, and {self.name} has none")
        rows = self._rows(schema, users.tables[0].window if schema.time else None, joins)
        return replace(rows, opt_out=users.opt_out)

    def listed_ids(self, users: Rows) -> Iterator[str]:
        """The ids in the column that matches the id of ``users``."""
        schema, names = users.schema, list(self._fields)
        if len(names) > 1:
            own = schema.id if schema.has_header and not schema.is_sogou else None
            cells = {column.name: column.cells for column in self.sample}
            names = id_columns(self.name, cells, own, users.examples)
        if not names and not self._data.isEmpty():
            raise ProfilerError(f"cannot tell which column of {self.name} has the ids; select it")
        for name in names:
            for table in fetched(self._data.select(self._text(name).alias("id")).distinct()):
                yield from ids.clean_ids(to_pandas(table["id"]), lambda row: self.name).tolist()

    def _rows(self, schema: Schema, window: Window | None, joins: Sequence[Join] = ()) -> Rows:
        # A model's schema may have renamed the columns of a table that has no header.
        # Its further columns are those of joined tables.
        names = dict(zip(schema.columns, self._fields, strict=False))
        fields = {new: self._fields[old] for new, old in names.items()} | joined_fields(schema)
        position = functions.monotonically_increasing_id()
        if schema.id is None:
            users, examples = position.cast("string"), []
        else:
            users = as_text(functions.col(fields[schema.id].name), fields[schema.id].dataType)
            head = self.sample.column(names.get(schema.id, schema.id)).cells
            clean = ids.clean_ids(pd.Series(head, dtype=STRING), lambda row: self.name)
            examples = [user for user in clean.unique() if user]
        table = Table(self.name, self._data, schema, fields, users, position, window, joins=joins)
        return Rows(self.name, [table], schema, examples, reading=Reading(format="spark"))

    def _plan(
        self, tables: list[JoinedTable], trained: Schema | None, lenient: bool = False
    ) -> list[Join]:
        joins = plan_joins(tables, self, trained.joins if trained else {}, lenient)
        self.sample.joined = {n: (one.table.sample, one.by) for one in joins for n in one.columns}
        return joins

    def as_text(self, names: list[str]) -> DataFrame:
        """Some columns, spelled as the cells of a file are."""
        return self._data.select(*(self._text(x).alias(f"c{n}") for n, x in enumerate(names)))

    def _text(self, name: str) -> Column:
        return as_text(functions.col(self._fields[name].name), self._fields[name].dataType)

    def _scan(self, name: str) -> Iterator[list[str]]:
        """All the cells of a column of few values, counted by Spark."""
        counts = self._data.groupBy(_preview(self._fields[name])).count()
        for value, rows in counts.limit(2 * MOST_CLASSES + len(ids.NULLS)).collect():
            yield [value] * min(rows, _ROWS_A_VALUE)

    def _no_ids(self) -> ProfilerError:
        return ProfilerError(
            f"{self.name} has no column of user ids, and Spark's rows have no fixed numbers; "
            f"add one, or name one of {listed(list(self._fields))} with --id-column"
        )


def refuse_file_options(options: Mapping[str, Any], numbered: bool = False) -> None:
    """Refuse what only applies to text files and, unless rows are ``numbered``, to local files."""
    for name in ("encoding", "delimiter", "header", "quotes"):
        if options.get(name) is not None:
            raise ProfilerError(f"Spark reads named and typed columns, so it takes no --{name}")
    for name in () if numbered else ("no_id", "id_from_file"):
        if options.get(name):
            raise ProfilerError(
                f"--{name.replace('_', '-')} works on Spark only for `predict --spark` on local "
                "files, as other rows have no fixed number or file; add a column of ids"
            )


def _open_joins(given: Iterable[Any], log: Frame) -> list[JoinedTable]:
    """The tables of ``join``: files on the driver or DataFrames, each perhaps with its column."""
    tables: list[JoinedTable] = []
    files = []
    for one in given:
        table, column = one if isinstance(one, tuple) else (one, None)
        if isinstance(table, DataFrame):
            table = Frame(table, f"the joined DataFrame {len(tables) + 1}")
        if isinstance(table, Frame):
            tables.append(FrameTable(table.sample, column and str(column), table.as_text))
        else:
            files.append(one)
    return tables + open_tables(with_sources(files, "the joined pandas DataFrame"), [log])


def _opt_out(exclude: Any, users: Rows) -> OptOut:
    if isinstance(exclude, DataFrame):
        return OptOut(Frame(exclude, "the DataFrame to exclude").listed_ids(users))
    return OptOut.read(exclude, users.schema, users.examples)


def _preview(field: types.StructField) -> Column:
    """Enough of a column to judge it by. One of maps, structs or the like is not read at all."""
    column, kind = functions.col(field.name), field.dataType
    if not is_plain(kind):
        return functions.lit("")
    if isinstance(kind, types.ArrayType):
        column = functions.slice(column, 1, _SAMPLE_ITEMS)
    elif isinstance(kind, types.BinaryType):
        column = functions.substring(column, 1, _SAMPLE_ITEMS)
    return as_text(column, kind)
