"""Spark's rows under a schema: clean ids, text cells, joins, the time window and the opt-outs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, time, timedelta
from functools import partial, reduce

import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, DataFrame, functions, types

from profiler.errors import ProfilerError
from profiler.io.schema import Schema
from profiler.io.strings import to_pandas
from profiler.io.times import Window
from profiler.io.users.joins import Join, needed_joins
from profiler.io.users.log import field_sources
from profiler.io.users.optout import OptOut
from profiler.io.users.records import ID, TEXT, Reading
from profiler.spark.arrow import Batches, fetched, mapped
from profiler.spark.cells import NO_ID, as_text, clean_ids
from profiler.spark.finishing import TABLE, Finisher
from profiler.spark.joins import Lookups

#: A number that grows from row to row of the input. No heading starts with a space.
POSITION = " position"
_TIME, _PLACE = " time", " place"


@dataclass(frozen=True)
class Table:
    """A DataFrame whose columns have their roles."""

    name: str
    data: DataFrame
    schema: Schema
    #: For each heading, its column in ``data``. Spark would take a dot in a heading for a field.
    #: The columns of joined tables are there only once `joined` has added them.
    fields: dict[str, types.StructField]
    #: The id of each row, before it is cleaned, and the row's `POSITION`.
    ids: Column
    position: Column
    window: Window | None = None
    #: Whether the names of its folders put all of it outside the time window.
    is_skipped: bool = False
    joins: Sequence[Join] = ()

    def __post_init__(self) -> None:
        if self.window and not self.schema.time:
            raise ProfilerError(
                f"--since and --until need a time column, and {self.name} has none; "
                "name it with --time-column"
            )

    def cells(self, heading: str) -> Column:
        """A column as text."""
        own = self.fields[self.schema.headings.of(self.name).require(heading)]
        return as_text(functions.col(own.name), own.dataType)

    def lookups(self, data: DataFrame, headings: Sequence[str], every: bool = False) -> Lookups:
        """The joins that give ``data`` these headings and its ids, or ``every`` join."""
        steps = needed_joins(self.joins, [*headings, self.schema.id or ""], every)
        return Lookups(self.name, data, self.schema, steps, self.cells)

    def joined(self, data: DataFrame, headings: Sequence[str]) -> DataFrame:
        """Some of the table's rows, with these headings and the ids wherever they come from."""
        return self.lookups(data, headings).joined()

    def inside_window(
        self, columns: list[Column], headings: Sequence[str] = (), with_ids: bool = False
    ) -> DataFrame:
        """Columns, made of these ``headings``, of the rows that are inside the time window."""
        data, heading = self.data.where(functions.lit(not self.is_skipped)), self.schema.time or ""
        window = None if self.is_skipped else self.window
        if window and (bounds := _bounds(window, self.fields[heading].dataType)):
            # Spark compares these itself, and so can skip whole files.
            (first, last), times, window = bounds, functions.col(self.fields[heading].name), None
            data = data if first is None else data.where(times >= first)
            data = data if last is None else data.where(times <= last)
        # A join puts the rows in another order, so their places are taken first.
        data = data.withColumn(_PLACE, self.position)
        data = self.joined(data, [*headings, heading] if window else headings)
        data = data.where(~self.ids.isin(NO_ID)) if with_ids else data
        if not window:
            return data.select(*columns)
        timed = data.select(*columns, self.cells(heading).alias(_TIME))
        window = replace(window, day_first=self.schema.day_first)
        inside = partial(_inside, window, self.name, heading)
        return timed.mapInArrow(inside, timed.schema).drop(_TIME)


@dataclass
class Rows:
    """The tables of a run as one log. It is to Spark what `Log` is to files."""

    name: str
    tables: list[Table]
    #: That of the first table. The others have the same roles, perhaps under other headings.
    schema: Schema
    #: The ids of the first rows.
    examples: list[str]
    opt_out: OptOut | None = None
    reading: Reading = field(default_factory=Reading)

    def select(self, wanted: Sequence[str], inputs: bool = True) -> DataFrame:
        """`ID`, `POSITION` and the wanted columns as `cell` names them.

        With ``inputs`` come the texts and the named fields. Pass the batches through `finisher`.
        """
        parts = []
        for number, table in enumerate(self.tables):
            schema = table.schema
            sources = field_sources(self.schema, schema).values() if inputs else ()
            cells = {cell(n): name for n, name in enumerate([*wanted, *sources]) if name}
            cells |= {f"{TEXT}{n}": name for n, name in enumerate(row_texts(schema)) if inputs}
            columns = [clean_ids(table.ids).alias(ID), functions.col(_PLACE).alias(POSITION)]
            columns += [table.cells(name).alias(new) for new, name in cells.items()]
            columns += [functions.lit(number).alias(TABLE)] if self.tables[1:] and sources else []
            headings = [*map(schema.headings.of(self.name).require, cells.values())]
            # Rows with no id can be many, and the shuffle would send them all to one task.
            parts.append(table.inside_window(columns, headings, with_ids=True))
        return reduce(lambda a, b: a.unionByName(b, allowMissingColumns=True), parts)

    def finisher(self, wanted: Sequence[str], inputs: bool = True) -> Finisher:
        """What finishes the rows that `select` gives for the same arguments."""
        names = [*wanted, *(field_sources(self.schema, self.schema) if inputs else ())]
        schemas = [table.schema for table in self.tables]
        return Finisher(self.name, schemas, {cell(n): x for n, x in enumerate(names)}, self.opt_out)

    def fetch(self, selected: DataFrame, wanted: Sequence[str]) -> Iterator[pd.DataFrame]:
        """Rows of `select` without inputs on the driver, by id and then in the input's order."""
        finisher = self.finisher(wanted, inputs=False)
        for table in fetched(selected.orderBy(ID, POSITION)):
            yield from map(to_pandas, filter(len, map(finisher.finish, table.to_batches())))

    def count_rows(self) -> None:
        """Fill in the counts of rows in `reading`. This reads the ids and times in the window."""
        for table in self.tables:
            has_no_id = clean_ids(table.ids).isin(NO_ID).alias("no_id")
            groups = table.inside_window([has_no_id]).groupBy("no_id").count()
            counts = {row["no_id"]: row["count"] for row in groups.collect()}
            inside = sum(counts.values())
            rows = table.data.count() if table.window or table.is_skipped else inside
            self.reading.rows += rows
            self.reading.rows_without_id += counts.get(True, 0)
            self.reading.rows_outside_window += rows - inside

    def count_joins(self) -> None:
        """Fill in the counts of unmatched rows in `reading`. This reads the keys of all rows."""
        for table in self.tables:
            if table.joins:
                table.lookups(table.data, [], every=True).count()
        self.reading.joins = [join.counts() for join in self.tables[0].joins]

    def count_exclusions(self) -> None:
        """Fill in the counts of opt-outs in `reading`. This reads the ids of all the rows."""
        if self.opt_out is None:
            return
        parts = [
            table.joined(table.data, []).select(clean_ids(table.ids).alias(ID))
            for table in self.tables
        ]
        users = reduce(lambda a, b: a.union(b), parts).distinct()
        covered = mapped(users, partial(_covered, self.opt_out), pa.schema({ID: pa.string()}))
        for table in fetched(covered):
            self.opt_out.covers(to_pandas(table[ID]))
        self.reading.excluded_users = self.opt_out.excluded
        self.reading.unmatched_exclusions = self.opt_out.unmatched


def cell(number: int) -> str:
    """The name that `Rows.select` gives to a wanted column."""
    return f"cell_{number}"


def row_texts(schema: Schema) -> list[str]:
    """The text columns that count once a row: the log's own, and then those of joined tables."""
    texts = [name for name in schema.texts if name not in schema.user_texts]
    return sorted(texts, key=lambda name: name in schema.joins)


def in_sample(share: float) -> Column:
    """Whether a row is of a sample of whole users. `UserSample` draws by the same hash."""
    return functions.crc32(functions.col(ID).cast("binary")) < min(share, 1) * 2**32


def _bounds(window: Window, kind: types.DataType) -> list[Column | None]:
    """The window's ends as constants of a column's type; none if that is not a date or a time."""
    if isinstance(kind, types.TimestampType):
        return [_instant(end) if end else None for end in window.instants()]
    if not isinstance(kind, types.DateType | types.TimestampNTZType):
        return []
    first, last = window.clock_times()
    if isinstance(kind, types.DateType) and first and first.time() != time.min:
        first += timedelta(days=1)  # A date stands for its midnight, which has passed.
    return [functions.lit(str(end)).cast(kind) if end else None for end in (first, last)]


def _instant(moment: datetime) -> Column:
    microseconds = (moment - datetime(1970, 1, 1, tzinfo=UTC)) // timedelta(microseconds=1)
    return functions.timestamp_micros(functions.lit(microseconds))


def _inside(window: Window, name: str, heading: str, batches: Batches) -> Batches:
    """Times in text or digits are read on the executors, by the parser that reads files."""
    for batch in filter(len, batches):
        times = to_pandas(batch[_TIME]).rename(heading)
        yield batch.filter(pa.array(window.contains(times, lambda row: name)))


def _covered(opt_out: OptOut, batches: Batches) -> Batches:
    for batch in batches:
        yield batch.filter(pa.array(opt_out.covers(to_pandas(batch[ID]))))
