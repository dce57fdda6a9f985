"""Joined tables on Spark. The code that reads files plans the joins and cleans the keys.

Each distinct cell of the log's key column is looked up once, so no row is multiplied or dropped,
even where a cell lists several keys.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession, functions, types

from profiler.io.events import clean_items
from profiler.io.evidence import Sample
from profiler.io.formats.cells import unpack_lists
from profiler.io.header import INDEX
from profiler.io.ids import clean_ids
from profiler.io.schema import Schema
from profiler.io.strings import to_arrow, to_pandas
from profiler.io.users.joins import Join, JoinedTable
from profiler.spark.arrow import Batches, mapped, sent

_CELL, _PLACE, _KEY, _FOUND = "cell", "place", "key", "found"
_KEYS = pa.schema({_CELL: pa.string(), _PLACE: pa.int64(), _KEY: pa.string()})


class FrameTable(JoinedTable):
    """A joined table that is a DataFrame. ``select`` gives some of its columns as text."""

    def __init__(
        self, sample: Sample, column: str | None, select: Callable[[list[str]], DataFrame]
    ) -> None:
        self.name, self.column, self.sample, self.select = sample.name, column, sample, select
        self.names = [name for name in sample.columns if name != INDEX]
        self.rows = self.unmatched = 0


def joined_fields(schema: Schema) -> dict[str, types.StructField]:
    """The column in which `Lookups` puts each heading of the joined tables."""
    return {
        name: types.StructField(f"joined_{n}", types.StringType())
        for n, name in enumerate(schema.joins)
    }


def refuse_repeated_keys(spark: SparkSession, joins: Sequence[Join]) -> None:
    """Refuse a table that has two rows for one key."""
    for join in joins:
        counts = _stored(spark, join, {}).groupBy(_KEY).count().where("count > 1")
        for key, rows in counts.orderBy(_KEY).limit(1).collect():
            raise join.table.repeated_key(join.key, key, rows)


@dataclass(frozen=True)
class Lookups:
    """Some joins of one log, each with the columns that it must give, as `needed_joins` lists."""

    name: str
    data: DataFrame
    schema: Schema
    steps: list[tuple[Join, list[str]]]
    #: Gives a heading's column as text.
    cells: Callable[[str], Column]

    def joined(self) -> DataFrame:
        """The log's rows with the `joined_fields`, which are null where a key is not found."""
        data = self.data
        for n, (join, _) in enumerate(self.steps):
            same = self.cells(join.by) == functions.col(f"{_CELL}_of_{n}")
            data = data.join(self._by_cell(n), same, "left")
        return data

    def count(self) -> None:
        """Add to each table's counts of keys, and of keys that it lacks."""
        # A row that an earlier table of a chain lacks has one empty key for the next.
        sums = [
            functions.sum(functions.coalesce(functions.col(f"{what}_of_{n}"), functions.lit(empty)))
            for n in range(len(self.steps))
            for what, empty in ((_KEY, 1), (_FOUND, 0))
        ]
        counts = [count or 0 for count in self.joined().select(*sums).collect()[0]]
        for (join, _), keys, found in zip(self.steps, counts[::2], counts[1::2], strict=True):
            join.table.rows += keys
            join.table.unmatched += keys - found

    def _by_cell(self, number: int) -> DataFrame:
        """A row for each distinct cell of a join's column: the table's cells, and two counts."""
        (join, columns), fields = self.steps[number], joined_fields(self.schema)
        earlier = [n for n in range(number) if join.by in self.steps[n][1]]
        source = self._by_cell(earlier[0]) if earlier else self.data
        distinct = source.select(self.cells(join.by).alias(_CELL)).distinct()
        keys = mapped(distinct, partial(_keys, self.name, join.separator(self.schema)), _KEYS)
        names = {name: fields[name].name for name in columns}
        stored = _stored(self.data.sparkSession, join, names).withColumn(_FOUND, functions.lit(1))
        found = keys.join(stored, _KEY, "left")
        return found.groupBy(functions.col(_CELL).alias(f"{_CELL}_of_{number}")).agg(
            functions.count(_KEY).alias(f"{_KEY}_of_{number}"),
            functions.count(_FOUND).alias(f"{_FOUND}_of_{number}"),
            *(_listed(name).alias(name) for name in names.values()),
        )


def _listed(name: str) -> Column:
    """The cells that a list of keys found, in its order and with tabs between them."""
    placed = functions.sort_array(functions.collect_list(functions.struct(_PLACE, name)))
    return functions.array_join(functions.array_remove(placed.getField(name), ""), "\t")


def _stored(spark: SparkSession, join: Join, names: dict[str, str]) -> DataFrame:
    """A table's rows that have a key: the clean key, and some columns under other ``names``."""
    table, layout = join.table, pa.schema(dict.fromkeys([_KEY, *names.values()], pa.string()))
    if isinstance(table, FrameTable):
        written = table.select([join.key, *names])
        rows = mapped(written, partial(_cleaned, table.name, layout), layout)
    else:
        parts = table.batches(join.key, list(names))
        rows = sent(spark, (one.rename_columns(layout.names).cast(layout) for one in parts), layout)
    return rows.where(functions.col(_KEY) != "")


def _cleaned(name: str, layout: pa.Schema, batches: Batches) -> Batches:
    for batch in filter(len, batches):
        keys, *cells = (unpack_lists(column.cast(pa.string())) for column in batch.columns)
        keys = to_arrow(clean_ids(to_pandas(keys), lambda row: name, "rows"))
        yield pa.record_batch([keys.cast(pa.string()), *cells], layout)


def _keys(name: str, separator: str | None, batches: Batches) -> Batches:
    for batch in filter(len, batches):
        cells = batch[_CELL].cast(pa.string())
        offsets, keys = clean_items(to_pandas(unpack_lists(cells)), separator, lambda row: name)
        if offsets is not None:
            cells = cells.take(np.repeat(np.arange(len(cells)), np.diff(offsets)))
        yield pa.record_batch(
            [cells, pa.array(np.arange(len(keys))), keys.cast(pa.string())], _KEYS
        )
