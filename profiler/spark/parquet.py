"""Local Parquet files on Spark. The driver opens them as ``predict`` does, and Spark reads them."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import unquote, urlsplit

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import Column, DataFrame, SparkSession, functions, types
from pyspark.sql.pandas.types import from_arrow_type

from profiler.errors import ProfilerError
from profiler.io.decoding import TextFile
from profiler.io.formats.detect import format_of
from profiler.io.ids import clean_ids, ids_from_files
from profiler.io.source import ENCODINGS, Source
from profiler.io.strings import STRING
from profiler.io.users.file import UserFile
from profiler.io.users.log import Log
from profiler.io.users.records import Options
from profiler.spark.cells import as_text, clock_time
from profiler.spark.joins import joined_fields, refuse_repeated_keys
from profiler.spark.rows import POSITION, Rows, Table

_URI, _FIRST_ROW, _USER = " uri", " first row", " user"
_INT96 = pa.timestamp("us", "UTC")
#: Spark has no unsigned numbers, and reads each as the next wider type.
_UNSIGNED = {8: pa.int16(), 16: pa.int32(), 32: pa.int64(), 64: pa.decimal128(20)}


@dataclass(frozen=True)
class _Part:
    """A file, the number of its first row among all the files, and its user if a file is one."""

    file: UserFile
    first_row: int
    user: str


def open_files(source: Source, options: Options) -> Log:
    """Decide the files' schema, which needs no Spark."""
    for file in source.files:
        if format_of(TextFile(file, None, ENCODINGS)) != "parquet":
            raise ProfilerError(
                f"--spark reads Parquet, which {file.name} is not; `profiler convert` can make it"
            )
    return Log.of_users(source, options)


def read_files(spark: SparkSession, log: Log) -> Rows:
    """The rows of the files. Those with the same columns and types are read as one table."""
    names = [file.name for file in log.files]
    users = ids_from_files(names) if log.schema.ids == "file" else [""] * len(names)
    groups: dict[Any, list[_Part]] = defaultdict(list)
    first_row = 1
    for file, user in zip(log.files, users, strict=True):
        with pq.ParquetFile(file.text.file.path) as stored:
            kinds, rows = _stored_types(stored), stored.metadata.num_rows
        if rows:
            layout = tuple(file.names), tuple(kinds.items()), _is_skipped(file, log)
            groups[layout].append(_Part(file, first_row, user))
        first_row += rows
    if not groups:
        raise ProfilerError(f"{log.name} has no users")
    tables = [
        replace(_table(spark, log, parts, dict(kinds)), is_skipped=is_skipped)
        for (_, kinds, is_skipped), parts in groups.items()
    ]
    first = log.files[0]
    refuse_repeated_keys(spark, log.joins[first])
    head = log.sample.column(first.schema.id).cells if log.sample and first.schema.id else []
    examples = clean_ids(pd.Series(head, dtype=STRING), lambda row: f"{first.name}, row {row + 1}")
    return Rows(log.name, tables, log.schema, list(examples.unique()), log.opt_out)


def _stored_types(file: pq.ParquetFile) -> dict[str, pa.DataType]:
    instants = {leaf.path for leaf in file.schema if leaf.physical_type == "INT96"}
    return {one.name: _INT96 if one.name in instants else one.type for one in file.schema_arrow}


def _stored_names(file: UserFile) -> dict[str, str]:
    """For each heading that is not a folder's, the name of its column in the file."""
    return dict(zip(file.names, file.reader.header.cells, strict=False))  # type: ignore[union-attr,arg-type]


def _is_skipped(file: UserFile, log: Log) -> bool:
    """Whether the file is in a folder, such as dt=2024-03-01, that is outside the time window."""
    time = file.schema.time
    if not (log.window and time) or time in (*_stored_names(file), *file.schema.joins):
        return False
    day = pd.Series([file.text.file.partitions[time]], name=time)
    return not log.window.contains(day, lambda row: file.name).all()


def _table(spark: SparkSession, log: Log, parts: list[_Part], kinds: dict[str, Any]) -> Table:
    file = parts[0].file
    schema, stored, window = file.schema, _stored_names(file), log.window
    features = map(schema.headings.of(file.name).require, log.features)
    used = [schema.id, *schema.texts, *features, schema.time if window else None]
    used += [*schema.fields.values(), *(join.by for join in log.joins[file])]
    needed = [name for name in dict.fromkeys(used) if name and name not in schema.joins]
    own = {name: kinds[stored[name]] for name in needed if name in stored}
    # With a schema of only these columns, Spark never meets a type that it cannot read.
    layout = types.StructType()
    for name, kind in own.items():
        if not pa.types.is_null(kind):
            layout.add(stored[name], _spark_type(kind, f"{file.name}, column {name}"))
    # Spark takes a path for a pattern, and one without a scheme for a path in the cluster's store.
    paths = ["file://" + re.sub(r"([][{}*?\\])", r"\\\1", _path(part)) for part in parts]
    reader = spark.read.schema(layout).option("recursiveFileLookup", "true")
    data = reader.parquet(*paths).select(
        *(
            _column(stored[name], kind).alias(f"c{needed.index(name)}")
            for name, kind in own.items()
        ),
        functions.col("_metadata.file_path").alias(_URI),
        functions.col("_metadata.row_index").alias(POSITION),
    )
    folders = {f"c{n}": name for n, name in enumerate(needed) if name not in stored}
    data = data.join(functions.broadcast(_about_files(data, parts, folders)), _URI)
    fields = {name: data.schema[f"c{n}"] for n, name in enumerate(needed)} | joined_fields(schema)
    position = functions.col(_FIRST_ROW) + functions.col(POSITION)
    if schema.id:
        users = as_text(functions.col(fields[schema.id].name), fields[schema.id].dataType)
    else:
        users = functions.col(_USER) if schema.ids == "file" else position.cast("string")
    # A file may say what its local time is, and Spark gives only the instant.
    zone = getattr(own.get(schema.time or ""), "tz", None)
    zone = None if zone in ("UTC", "Etc/UTC", "+00:00") else zone
    schema = replace(schema, timezone=log.schema.timezone or zone)
    if schema.time in folders.values():
        window = None  # `_is_skipped` has applied it.
    window = window and replace(window, timezone=window.timezone or zone)
    return Table(log.name, data, schema, fields, users, position, window, joins=log.joins[file])


def _about_files(data: DataFrame, parts: list[_Part], folders: dict[str, str]) -> DataFrame:
    """A row a file, under Spark's name for it, with the columns that its folders give it."""
    by_path, rows = {_path(part): part for part in parts}, []
    for (uri,) in data.select(_URI).distinct().collect():
        part = by_path[unquote(urlsplit(uri).path)]
        values = [part.file.text.file.partitions[name] for name in folders.values()]
        rows.append((uri, part.first_row, part.user, *values))
    columns = [f"`{_URI}` string", f"`{_FIRST_ROW}` long", f"`{_USER}` string"]
    columns += [f"{name} string" for name in folders]
    return data.sparkSession.createDataFrame(rows, ", ".join(columns))


def _path(part: _Part) -> str:
    return str(part.file.text.file.path.resolve())


def _spark_type(kind: pa.DataType, place: str) -> types.DataType:
    """The type as which Spark can read a stored column."""
    if pa.types.is_dictionary(kind):
        return _spark_type(kind.value_type, place)
    if isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        return types.ArrayType(_spark_type(kind.value_type, place))
    if pa.types.is_timestamp(kind):
        zoned = types.TimestampType() if kind.tz else types.TimestampNTZType()
        return types.LongType() if kind.unit == "ns" else zoned
    if pa.types.is_string_view(kind):
        return types.StringType()
    try:
        return from_arrow_type(
            _UNSIGNED[kind.bit_width] if pa.types.is_unsigned_integer(kind) else kind
        )
    except TypeError:
        raise ProfilerError(f"{place}: Spark cannot read {kind}; save it as text") from None


def _column(name: str, kind: pa.DataType) -> Column:
    """A stored column. Times in nanoseconds, as pandas 2 writes them, are read as numbers."""
    quoted = "`" + name.replace("`", "``") + "`"
    if pa.types.is_timestamp(kind) and kind.unit == "ns":
        microseconds = functions.expr(f"{quoted} div 1000")
        return functions.timestamp_micros(microseconds) if kind.tz else clock_time(microseconds)
    return functions.lit("") if pa.types.is_null(kind) else functions.col(quoted)
