"""Spark expressions for cells as text and for clean ids.

A user's rows must meet under one id, so these run in the JVM, before the shuffle.
"""

import re

from pyspark.sql import Column, functions, types

from profiler.io.ids import NULLS, REWRITES

#: What stands for no id.
NO_ID = ["", *sorted(NULLS)]
_PLAIN_TYPES = (
    types.StringType,
    types.NumericType,
    types.BooleanType,
    types.BinaryType,
    types.DateType,
    types.TimestampType,
    types.TimestampNTZType,
)


def is_plain(kind: types.DataType) -> bool:
    """Whether a column holds single values or lists of them, unlike a map or a struct."""
    return isinstance(kind.elementType if isinstance(kind, types.ArrayType) else kind, _PLAIN_TYPES)


def as_text(column: Column, kind: types.DataType) -> Column:
    """Values spelled as `profiler.io.formats.cells.as_text` spells those of a Parquet file."""
    text = column.cast("string")
    if isinstance(kind, types.ArrayType):
        if kind.elementType != types.StringType():
            column = functions.transform(column, lambda item: as_text(item, kind.elementType))
        text = functions.array_join(column, "\t")
    elif isinstance(kind, types.FloatType | types.DoubleType):
        is_whole = (functions.abs(column) < 1e15) & (column % 1 == 0)
        digits = column.cast("long").cast("string")
        text = functions.when(is_whole, digits).when(~functions.isnan(column), text)
    elif isinstance(kind, types.DecimalType):
        shortest = functions.regexp_replace(text, r"\.0+$|(\.\d*[1-9])0+$", "$1")
        text = functions.when(column == 0, "0").otherwise(shortest)
    elif isinstance(kind, types.TimestampType):  # A cast would use the session's time zone.
        in_utc = clock_time(functions.unix_micros(column)).cast("string")
        text = functions.concat(in_utc, functions.lit("Z"))
    elif isinstance(kind, types.BinaryType):
        # Matching a pattern replaces any bytes that are not UTF-8.
        is_text = functions.regexp_extract(text, "(?s).*", 0).cast("binary") == column
        text = functions.when(is_text, text).otherwise(functions.lower(functions.hex(column)))
    return functions.coalesce(text, functions.lit(""))


def clock_time(microseconds: Column) -> Column:
    """The time with no zone that is this long after the start of 1970."""
    zero, seconds = functions.lit(0), microseconds.cast("decimal(20,0)") / 1_000_000
    start = functions.lit("1970-01-01").cast("timestamp_ntz")
    return start + functions.make_dt_interval(zero, zero, zero, seconds)


def clean_ids(text: Column) -> Column:
    """Ids after the `REWRITES` of `profiler.io.ids`. A missing one is then in `NO_ID`."""
    rewritten = text
    for pattern, replacement in REWRITES:
        # Java's $ also matches before a final line break, and without (?d) its dot stops at \r.
        in_java = "(?d)" + pattern.replace("$", r"\z")
        groups = re.sub(r"\\(\d)", r"$\1", replacement)
        rewritten = functions.regexp_replace(rewritten, in_java, groups)
    return functions.when(_may_be_rewritten(text), rewritten).otherwise(text)


def _may_be_rewritten(text: Column) -> Column:
    """Few ids need a rewrite, and a regular expression a row doubles the cost of the scan."""
    odd = functions.octet_length(text) != functions.length(text)  # not ASCII
    # A space or a control character at either end.
    odd |= (text < "!") | (functions.substring(text, -1, 1) < "!")
    odd |= text.startswith("\x7f") | text.endswith("\x7f")
    return odd | text.startswith("=") | text.contains(".0")
