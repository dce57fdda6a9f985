"""A DataFrame's rows as the readers of files give them: text cells, less those left out."""

import tempfile
from collections.abc import Mapping
from functools import partial, reduce
from operator import or_
from pathlib import Path
from typing import Any, cast

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import Column, DataFrame, functions, types

from profiler.errors import ProfilerError
from profiler.io import Source, values
from profiler.io.header import ID_NAMES, distinct_names, find_column, listed
from profiler.io.source import File
from profiler.io.times import parse_dates_as_written
from profiler.io.users.records import ID, TEXT, Options, UserFile, read_ids, time_bound
from profiler.spark.arrow import Batches, mapped

#: A number that grows from row to row of the input. No heading starts with a space.
POSITION = " position"
SAMPLE_ROWS = 1000
_TIME, _KEY = " time", " key"
_PADDING = " \t\r\n\xa0\u3000\ufeff"


class Rows:
    """The rows of a DataFrame, and the role of each of its columns.

    ``options`` are those of `read_users`. A last column named `POSITION` gives the rows' order.
    """

    def __init__(
        self, data: DataFrame, options: Mapping[str, Any], name: str, has_text: bool = True
    ) -> None:
        if not isinstance(data, DataFrame):
            raise ProfilerError(f"{name} must be a Spark DataFrame; got {type(data)}")
        self._options = options
        self._headings = [heading for heading in data.columns if heading != POSITION]
        # Columns go by position, so that Spark parses no heading: a dot would mean a field.
        own = [f"c{n}" for n in range(len(self._headings))]
        self._data = data.toDF(*own, *data.columns[len(own) :])
        self._fields = dict(zip(distinct_names(self._headings), self._data.schema, strict=False))
        self.file = self._roles(name, has_text)
        if self.file.id is None:
            raise ProfilerError(
                f"{name} has no column of user ids; name one of {listed(self.file.names)} "
                "with --id-column"
            )
        self.id_type = self._fields[self.file.id].dataType
        self._id = _stripped(self._cells(self.file.id))

    def select(self, wanted: list[str]) -> DataFrame:
        """`ID`, `TEXT`, the wanted columns as `cell` names them, and `POSITION`."""
        texts = functions.concat_ws("\t", *map(self._cells, self.file.texts))
        cells = [
            self._cells(self.file.require(name)).alias(cell(n)) for n, name in enumerate(wanted)
        ]
        given = POSITION in self._data.columns
        position = functions.col(POSITION) if given else functions.monotonically_increasing_id()
        columns = [self._id.alias(ID), texts.alias(TEXT), *cells, position.alias(POSITION)]
        frame = self._in_window(self._data.where(self._id != ""), columns)
        if (exclude := self._options.get("exclude")) is None:
            return frame
        return frame.join(self._excluded(exclude), key_of(frame[ID]) == functions.col(_KEY), "anti")

    def without_id(self) -> int:
        """The number of rows that `select` leaves out for want of an id."""
        return self._data.where(self._id == "").count()

    def _cells(self, name: str) -> Column:
        return _as_text(self._fields[name])

    def _roles(self, name: str, has_text: bool) -> UserFile:
        """Judge the columns as those of a file are, by headings alone if those are enough."""
        try:
            file = self._sample(name, has_text, 0)
            if file.times or not (self._options.get("since") or self._options.get("until")):
                return file
        except ProfilerError:
            pass
        # Even a few rows may cost all the joins behind the DataFrame.
        return self._sample(name, has_text, SAMPLE_ROWS)

    def _sample(self, name: str, has_text: bool, rows: int) -> UserFile:
        head = self._data.select(*map(self._cells, self._fields)).limit(rows).collect()
        columns = [
            pa.array([row[n] for row in head], pa.string()) for n in range(len(self._fields))
        ]
        with tempfile.TemporaryDirectory(prefix="profiler-") as folder:
            path = Path(folder, "sample.parquet")
            pq.write_table(pa.table(columns, self._headings), path)
            return UserFile(File(name, path), Source(path), cast(Options, self._options), has_text)

    def _in_window(self, data: DataFrame, columns: list[Column]) -> DataFrame:
        since, until = (
            time_bound(self._options.get(end), f"--{end}") for end in ("since", "until")
        )
        if not (self.file.texts and (since or until)):
            return data.select(*columns)
        if not self.file.times:
            raise ProfilerError(
                f"--since and --until need a time column, and {self.file.name} has none"
            )
        heading, field = self.file.times[0], self._fields[self.file.times[0]]
        if isinstance(
            field.dataType, types.DateType | types.TimestampType | types.TimestampNTZType
        ):
            # Spark compares these itself, and so can skip whole files.
            time = functions.col(field.name)
            kind = "timestamp" if field.dataType == types.TimestampType() else "timestamp_ntz"
            data = data.where(time >= functions.lit(str(since)).cast(kind)) if since else data
            data = data.where(time <= functions.lit(str(until)).cast(kind)) if until else data
            return data.select(*columns)
        timed = data.select(*columns, self._cells(heading).alias(_TIME))
        kinds = {name: pa.int64() if name == POSITION else pa.string() for name in timed.columns}
        window = since or pd.Timestamp.min, until or pd.Timestamp.max
        within = partial(_within, window, self.file.name, heading)
        return mapped(timed, within, pa.schema(kinds)).drop(_TIME)

    def _excluded(self, exclude: Any) -> DataFrame:
        if not isinstance(exclude, DataFrame):
            ids = pa.table({_KEY: pa.array(read_ids(exclude, self.file.id), pa.string())})
            return self._data.sparkSession.createDataFrame(ids)
        usual = (find_column(exclude.columns, name) for name in [self.file.id or "", *ID_NAMES])
        column = next(filter(None, usual), exclude.columns[0])
        ids = Rows(exclude, {"id_column": column}, "exclude", has_text=False).select([])
        return ids.select(key_of(ids[ID]).alias(_KEY))


def cell(number: int) -> str:
    """The name that `Rows.select` gives to a wanted column."""
    return f"cell_{number}"


def key_of(ids: Column) -> Column:
    """Ids as two tables are matched by: Spark's side of `profiler.io.users.log.id_keys`."""
    return functions.regexp_replace(ids, r"^([0-9]+)\.0$", "$1")


def _stripped(text: Column) -> Column:
    """Trimming costs a quarter of the scan, and few ids need it."""
    padded = reduce(or_, (text.startswith(space) | text.endswith(space) for space in _PADDING))
    return functions.when(padded, functions.btrim(text, functions.lit(_PADDING))).otherwise(text)


def _as_text(field: types.StructField) -> Column:
    """Spark's side of the readers' `as_text`, so that a user's rows meet under one id."""
    column = functions.col(field.name)
    text = column.cast("string")
    if isinstance(field.dataType, types.ArrayType):
        text = functions.array_join(column.cast("array<string>"), "\t")
    elif isinstance(field.dataType, types.FloatType | types.DoubleType):
        is_whole = (functions.abs(column) < 1e15) & (column % 1 == 0)
        text = functions.when(is_whole, column.cast("long").cast("string")).when(
            ~functions.isnan(column), text
        )
    return functions.coalesce(text, functions.lit(""))


def _within(
    window: tuple[pd.Timestamp, pd.Timestamp], name: str, heading: str, batches: Batches
) -> Batches:
    """Times in text or digits are read by the product's own parser, on the executors."""
    for batch in batches:
        cells = batch[_TIME].to_pandas().rename(heading)
        times = values.checked(cells, parse_dates_as_written, "date", lambda row: name)
        yield batch.filter(pa.array(times.between(*window)))
