"""Bytes to tables to users, and tables to files. One layer serves every command and plugin."""

from typing import TYPE_CHECKING

from profiler.lazy import exports

if TYPE_CHECKING:
    from profiler.io.columns import require_column
    from profiler.io.converting import convert
    from profiler.io.decoding import read_lines
    from profiler.io.output import atomic_output, check_output
    from profiler.io.reading import Reading, Users
    from profiler.io.source import TABLE_ENCODINGS, TEXT_ENCODINGS, Source
    from profiler.io.table import ROW, Table, locate, read_table, stream_table
    from profiler.io.texts import Texts
    from profiler.io.users import read_users, stream_users
    from profiler.io.values import label_key, parse_dates
    from profiler.io.writing import check_table_output, write_submission, write_table

_HOMES = {
    "ROW": ".table",
    "Reading": ".reading",
    "Source": ".source",
    "TABLE_ENCODINGS": ".source",
    "TEXT_ENCODINGS": ".source",
    "Table": ".table",
    "Texts": ".texts",
    "Users": ".reading",
    "atomic_output": ".output",
    "check_output": ".output",
    "check_table_output": ".writing",
    "convert": ".converting",
    "label_key": ".values",
    "locate": ".table",
    "parse_dates": ".values",
    "read_lines": ".decoding",
    "read_table": ".table",
    "read_users": ".users",
    "require_column": ".columns",
    "stream_table": ".table",
    "stream_users": ".users",
    "write_submission": ".writing",
    "write_table": ".writing",
}
__all__ = [
    "ROW",
    "TABLE_ENCODINGS",
    "TEXT_ENCODINGS",
    "Reading",
    "Source",
    "Table",
    "Texts",
    "Users",
    "atomic_output",
    "check_output",
    "check_table_output",
    "convert",
    "label_key",
    "locate",
    "parse_dates",
    "read_lines",
    "read_table",
    "read_users",
    "require_column",
    "stream_table",
    "stream_users",
    "write_submission",
    "write_table",
]
__getattr__ = exports(__name__, _HOMES)
