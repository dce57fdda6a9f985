"""Spark's rows under a schema: clean ids, text cells, the time window and the opt-outs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta
from functools import partial, reduce

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame, functions, types

from profiler.errors import ProfilerError
from profiler.io.formats.cells import unpack_lists
from profiler.io.schema import Schema
from profiler.io.strings import to_pandas
from profiler.io.times import Window
from profiler.io.users.file import written_cells
from profiler.io.users.optout import OptOut
from profiler.io.users.records import ID, TEXT, Reading
from profiler.spark.arrow import Batches, fetched, mapped
from profiler.spark.cells import NO_ID, as_text, clean_ids

#: A number that grows from row to row of the input. No heading starts with a space.
POSITION = " position"
_TIME, _CELL = " time", "cell_"


@dataclass(frozen=True)
class Table:
    """A DataFrame whose columns have their roles."""

    name: str
    data: DataFrame
    schema: Schema
    #: For each heading, its column in ``data``. Spark would take a dot in a heading for a field.
    fields: dict[str, types.StructField]
    #: The id of each row, before it is cleaned, and the row's `POSITION`.
    ids: Column
    position: Column
    window: Window | None = None
    #: Whether the names of its folders put all of it outside the time window.
    is_skipped: bool = False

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

    def inside_window(self, data: DataFrame, columns: list[Column]) -> DataFrame:
        """Some columns of those rows of ``data`` that are inside the time window."""
        if self.is_skipped or not (self.window and self.schema.time):
            return data.where(functions.lit(not self.is_skipped)).select(*columns)
        own = self.fields[self.schema.time]
        if bounds := _bounds(self.window, own.dataType):
            # Spark compares these itself, and so can skip whole files.
            (first, last), times = bounds, functions.col(own.name)
            data = data if first is None else data.where(times >= first)
            data = data if last is None else data.where(times <= last)
            return data.select(*columns)
        timed = data.select(*columns, self.cells(self.schema.time).alias(_TIME))
        inside = partial(_inside, self.window, self.name, self.schema.time)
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

    def select(self, wanted: Sequence[str], texts: bool = True) -> DataFrame:
        """`ID`, `POSITION`, the wanted columns as `cell` names them, and each column of text.

        Pass its batches through `finish_rows`, which does the part that needs Python.
        """
        parts = []
        for table in self.tables:
            written = table.schema.texts if texts else []
            columns = [clean_ids(table.ids).alias(ID), table.position.alias(POSITION)]
            columns += [table.cells(name).alias(cell(n)) for n, name in enumerate(wanted)]
            columns += [table.cells(name).alias(f"{TEXT}{n}") for n, name in enumerate(written)]
            # Rows with no id can be many, and the shuffle would send them all to one task.
            parts.append(table.inside_window(table.data.where(~table.ids.isin(NO_ID)), columns))
        return reduce(lambda a, b: a.unionByName(b, allowMissingColumns=True), parts)

    def fetch(self, selected: DataFrame) -> Iterator[pd.DataFrame]:
        """Rows of `select` on the driver, finished, by id and then in the order of the input."""
        for table in fetched(selected.orderBy(ID, POSITION)):
            for batch in table.to_batches():
                yield to_pandas(finish_rows(batch, self.opt_out))

    def count_rows(self) -> None:
        """Fill in the counts of rows in `reading`. This reads the ids and times in the window."""
        for table in self.tables:
            has_no_id = clean_ids(table.ids).isin(NO_ID).alias("no_id")
            groups = table.inside_window(table.data, [has_no_id]).groupBy("no_id").count()
            counts = {row["no_id"]: row["count"] for row in groups.collect()}
            inside = sum(counts.values())
            rows = table.data.count() if table.window or table.is_skipped else inside
            self.reading.rows += rows
            self.reading.rows_without_id += counts.get(True, 0)
            self.reading.rows_outside_window += rows - inside

    def count_exclusions(self) -> None:
        """Fill in the counts of opt-outs in `reading`. This reads the ids of all the rows."""
        if self.opt_out is None:
            return
        parts = [table.data.select(clean_ids(table.ids).alias(ID)) for table in self.tables]
        users = reduce(lambda a, b: a.union(b), parts).distinct()
        covered = mapped(users, partial(_covered, self.opt_out), pa.schema({ID: pa.string()}))
        for table in fetched(covered):
            self.opt_out.covers(to_pandas(table[ID]))
        self.reading.excluded_users = self.opt_out.excluded
        self.reading.unmatched_exclusions = self.opt_out.unmatched


def cell(number: int) -> str:
    """The name that `Rows.select` gives to a wanted column."""
    return f"{_CELL}{number}"


def finish_rows(batch: pa.RecordBatch, opt_out: OptOut | None) -> pa.RecordBatch:
    """Rows of `Rows.select` with one `TEXT`, less those that have no id or are excluded."""
    unwanted = pc.is_in(batch[ID], pa.array(NO_ID))
    if opt_out:
        unwanted = pc.or_(unwanted, pa.array(opt_out.covers(to_pandas(batch[ID]))))
    if pc.any(unwanted).as_py():
        batch = batch.filter(pc.invert(unwanted))
    columns, texts = {}, []
    for name, cells in zip(batch.schema.names, batch.columns, strict=True):
        if name.startswith(TEXT):
            texts.append(written_cells(unpack_lists(cells.cast(pa.string()).fill_null("")), False))
        else:
            columns[name] = (
                unpack_lists(cells.cast(pa.string())) if name.startswith(_CELL) else cells
            )
    texts = texts or [pa.repeat("", len(batch))]
    columns[TEXT] = pc.binary_join_element_wise(*texts, "\t") if texts[1:] else texts[0]
    return pa.record_batch(columns)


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
