"""Tables to files, a batch at a time. The suffix picks the format."""

import codecs
import gzip
import io
import json
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from profiler.errors import ProfilerError
from profiler.io.formats import formulas
from profiler.io.formats.cells import as_text
from profiler.io.output import atomic_output, check_output
from profiler.io.source import Location, Readable

SHEET_ROWS, SHEET_COLUMNS, SHEET_CELL = 1_048_576, 16_384, 32_767
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f]"  # all but the tab and the line feed

Frames: TypeAlias = pd.DataFrame | Iterable[pd.DataFrame]


class Sink(Protocol):
    def write(self, data: bytes, /) -> int: ...


Writer = Callable[[Iterator[pa.Table], Sink], None]


def write_table(frames: Frames, path: Location) -> None:
    """Write a table, whole or not at all, in the format that the file's suffix names.

    Parameters
    ----------
    frames : DataFrame or iterable of DataFrame
        The table, or its parts in order. Parts are written as they come, so memory stays flat.
    path : str or path
        A csv, tsv or jsonl file (each also as .gz), or parquet or xlsx. ``"-"`` is CSV on stdout.

    Examples
    --------
    >>> import pandas as pd
    >>> from profiler.io import write_table
    >>> write_table(pd.DataFrame({"user_id": ["007"], "gender": ["f"]}), "tags.parquet")
    >>> pd.read_parquet("tags.parquet").values.tolist()
    [['007', 'f']]
    """
    _write(frames, path, _writer(path))


def write_submission(
    frames: Frames, path: Location, *, delimiter: str = ",", header: bool = True
) -> None:
    """Write an organiser's exact format, whatever the suffix: UTF-8, no BOM, nothing escaped."""
    _write(frames, path, partial(_delimited, delimiter=delimiter, header=header))


def check_table_output(path: Location, inputs: Iterable[Readable | None] | Readable = ()) -> None:
    """`check_output`, and also refuse a suffix that `write_table` does not know."""
    check_output(path, inputs)
    _writer(path)


def format_suffix(path: Location) -> str:
    """The suffix that names a file's format, whether or not it is compressed."""
    return Path(str(path).lower().removesuffix(".gz")).suffix


def _writer(path: Location) -> Writer:
    suffix = format_suffix(path)
    if str(path) == "-" or Path(path).is_char_device() or (not suffix and Path(path).is_fifo()):
        return _delimited
    if suffix not in _WRITERS:
        raise ProfilerError(f"cannot write {path}: end its name in one of {', '.join(_WRITERS)}")
    return _WRITERS[suffix]


def _write(frames: Frames, path: Location, writer: Writer) -> None:
    batches = iter([frames] if isinstance(frames, pd.DataFrame) else frames)
    tables = map(_arrow, chain([next(batches, pd.DataFrame())], batches))
    if str(path) == "-":
        writer(map(_printable, tables) if sys.stdout.isatty() else tables, sys.stdout.buffer)
        return
    with atomic_output(path) as draft, draft.open("wb") as out:
        tables = map(_printable, tables) if out.isatty() else tables
        if str(path).lower().endswith(".gz"):
            with gzip.GzipFile("", "wb", 6, out, mtime=0) as packed:
                writer(tables, packed)
        else:
            writer(tables, out)


def _printable(table: pa.Table) -> pa.Table:
    """Replace control characters, with which a user's text could command a terminal."""

    def printable(cells: pa.Array) -> pa.Array:
        return pc.replace_substring_regex(as_text(cells), _CONTROL, "\ufffd")

    names = printable(pa.array(table.column_names, pa.string())).to_pylist()
    return pa.table([printable(column) for column in table.columns], names)


def _arrow(frame: pd.DataFrame) -> pa.Table:
    """Convert so that every batch has the same types, also one whose column is all missing."""
    columns = []
    for _, values in frame.items():
        column = pa.array(values, from_pandas=True)
        textual = pa.types.is_null(column.type) or pa.types.is_large_string(column.type)
        if pa.types.is_list(column.type):
            column = pc.binary_join(column.cast(pa.list_(pa.string())), "|")
        elif textual or pa.types.is_dictionary(column.type):
            column = column.cast(pa.string())
        columns.append(column)
    return pa.table(columns, names=[str(name) for name in frame.columns])


def _delimited(
    tables: Iterator[pa.Table],
    out: Sink,
    delimiter: str = ",",
    header: bool = True,
    for_spreadsheet: bool = False,
) -> None:
    def write_rows(columns: list[pa.Array]) -> None:
        cells = [as_text(column) for column in columns]
        if for_spreadsheet:
            cells = [formulas.escape(column) for column in cells]
        rows = pc.binary_join_element_wise(*(_quoted(c, delimiter) for c in cells), delimiter)
        out.write(b"".join(row + b"\n" for row in rows.cast(pa.binary()).to_pylist()))

    if for_spreadsheet:
        out.write(codecs.BOM_UTF8)
    for number, table in enumerate(table for table in tables if table.num_columns):
        if header and number == 0:
            write_rows([pa.array([name]) for name in table.column_names])
        write_rows(table.columns)


def _quoted(cells: pa.Array, delimiter: str) -> pa.Array:
    """Quote only where needed: Arrow's own writer quotes every string, or none."""
    needed = pc.match_substring_regex(cells, rf'["\r\n\x{ord(delimiter):02x}]')
    if not pc.any(needed).as_py():
        return cells
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
    return pc.if_else(needed, quoted, cells)


def _json_lines(tables: Iterator[pa.Table], out: Sink) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
    for table in tables:
        out.write("".join(encode(row) + "\n" for row in table.to_pylist()).encode())


def _parquet(tables: Iterator[pa.Table], out: Sink) -> None:
    from pyarrow.parquet import ParquetWriter

    first = next(tables)
    with closing(ParquetWriter(out, first.schema)) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))


def _workbook(tables: Iterator[pa.Table], out: Sink) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    packed = io.BytesIO()  # XlsxWriter leaves its zip open if a write fails
    with tempfile.TemporaryDirectory(prefix="profiler-") as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "nan_inf_to_errors": True}
        try:
            with Workbook(packed, options | {"use_zip64": True}) as book:
                _fill_sheet(book.add_worksheet(), tables)
        except FileCreateError as error:
            cause: OSError = error.args[0]
            traceback.clear_frames(cause.__traceback__)  # so that the zip closes before its buffer
            raise cause from error
    out.write(packed.getvalue())


def _fill_sheet(sheet: Any, tables: Iterator[pa.Table]) -> None:
    row = 0
    for table in tables:
        if max(row, 1) + table.num_rows > SHEET_ROWS or table.num_columns > SHEET_COLUMNS:
            raise ProfilerError(
                f"a sheet holds {SHEET_ROWS:,} rows and {SHEET_COLUMNS:,} columns, and this table "
                "has more; write .csv or .parquet"
            )
        body = zip(*(column.to_pylist() for column in table.columns), strict=True)
        for cells in chain([] if row else [table.column_names], body):
            for column, cell in enumerate(cells):
                if isinstance(cell, int | float) and abs(cell) < 1e15:  # a sheet keeps 15 digits
                    sheet.write(row, column, cell)
                elif cell is not None and _write_text(sheet, row, column, str(cell)):
                    raise ProfilerError(
                        f"a cell of a sheet holds {SHEET_CELL:,} characters, and row {row + 1:,} "
                        f"has one of {len(cell):,}; write .csv or .parquet"
                    )
            row += 1


def _write_text(sheet: Any, row: int, column: int, text: str) -> int:
    """Write a string cell, giving XlsxWriter's error code."""
    if text.startswith("<r>") and text.endswith("</r>"):  # it would pass this on as markup
        return int(sheet.write_rich_string(row, column, text[0], text[1], text[2:]))
    return int(sheet.write_string(row, column, text))


_WRITERS: dict[str, Writer] = {
    ".csv": partial(_delimited, for_spreadsheet=True),
    ".tsv": partial(_delimited, delimiter="\t"),
    ".jsonl": _json_lines,
    ".parquet": _parquet,
    ".xlsx": _workbook,
}
