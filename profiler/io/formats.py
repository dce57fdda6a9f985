"""Which format a file has, and the readers of those that are not delimited text."""

import json
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
import pyarrow as pa

from profiler import limits
from profiler.errors import ProfilerError
from profiler.io.cells import as_text, cell_text
from profiler.io.columns import INDEX, Header, distinct_names, find_header, recognised
from profiler.io.decoding import TextFile
from profiler.io.delimited import Delimited
from profiler.io.sheet import BATCH_ROWS, Sheet, batch, check_width, head_rows, transposed
from profiler.io.source import File
from profiler.progress import notices

_PANDAS_INDEX = "__index_level_0__"


def open_sheet(text: TextFile, delimiter: str | None, expected: Collection[str]) -> Sheet:
    """Open a file by what it holds, whatever it is called."""
    match format_of(text):
        case "parquet":
            return Parquet(text.file)
        case "workbook":
            return Workbook(text.file, expected)
        case "jsonl":
            return JsonLines(text)
    return Delimited(text, delimiter, expected)


def format_of(text: TextFile) -> str:
    """One of parquet, workbook, jsonl and delimited."""
    with text.file.open() as stream:
        magic = stream.read(5)
    if magic == b"PAR1\x15":
        return "parquet"
    if magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "workbook"
    start = "".join(text.head[:1000].split())
    if start.startswith('[{"'):
        raise ProfilerError(f"{text.file.name} is one JSON array; save it as JSON Lines or CSV")
    return "jsonl" if start.startswith('{"') or text.file.name.endswith(".jsonl") else "delimited"


class Parquet:
    """A Parquet file, as a `Sheet`."""

    format = "parquet"
    delimiter: str | None = None

    def __init__(self, file: File) -> None:
        self.name, self._file = file.name, file
        with self._opened() as table:
            stored = table.schema_arrow.names
        # pandas stores an index that has no name last. As in a CSV file, it may hold the ids.
        self._names = [name for name in stored if name == _PANDAS_INDEX]
        self._names += [name for name in stored if not name.startswith("__index_level")]
        if len(set(self._names)) < len(self._names):
            raise ProfilerError(f"{file.name} has two columns of one name")
        names = [INDEX if name == _PANDAS_INDEX else name for name in self._names]
        self.header = Header(distinct_names(names), 0, self._names)

    def batches(self, overflow: bool = False) -> Iterator[pa.Table]:
        first = 1
        with self._opened() as table:
            sizes = [table.metadata.row_group(n) for n in range(table.num_row_groups)]
            row_bytes = max((s.total_byte_size // max(s.num_rows, 1) for s in sizes), default=0)
            size = min(BATCH_ROWS, 1 + 2**22 // (row_bytes + 1))
            for rows in table.iter_batches(size, columns=self._names, use_threads=False):
                cells = [as_text(column) for column in rows.select(self._names).columns]
                yield batch(self.header, cells, np.arange(first, first + len(rows)))
                first += len(rows)

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        from pyarrow.parquet import ParquetFile

        with self._file.open() as stream:
            try:
                yield ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
            except (pa.ArrowException, UnicodeError) as error:
                raise ProfilerError(f"cannot read {self.name} as Parquet: {error}") from error


class Workbook:
    """The sheet of a workbook that has the expected headings, or else the first with cells."""

    format = "workbook"
    delimiter: str | None = None

    def __init__(self, file: File, expected: Collection[str]) -> None:
        from python_calamine import CalamineError, CalamineWorkbook

        def headings(name: str) -> int:
            head = sheets[name].to_python(nrows=30)
            return max(recognised(list(map(cell_text, row)), expected) for row in head)

        try:
            with file.open() as stream:
                _check_unpacked(stream, file.name)
                with CalamineWorkbook.from_filelike(stream) as book:
                    every = {
                        name: book.get_sheet_by_name(name, load_merged_cells=False)
                        for name in book.sheet_names
                    }
        except (CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
            raise ProfilerError(
                f"cannot read {file.name} as a workbook ({error}); save it as CSV or, if it is a "
                "zip, unpack it"
            ) from error
        sheets = {name: sheet for name, sheet in every.items() if sheet.height}
        self.name, self._rows = file.name, []
        if sheets:
            chosen = max(sheets, key=headings)
            if len(sheets) > 1:
                notices.warning("%s has %d sheets; only %r is read", file.name, len(sheets), chosen)
            if sheets[chosen].height * sheets[chosen].width > limits.WORKBOOK_CELLS:
                raise ProfilerError(
                    f"{file.name} spans more than the limit of {limits.WORKBOOK_CELLS:,} cells; "
                    "clear any stray cell far from the table, or save it as CSV"
                )
            self._first = (sheets[chosen].start or (0, 0))[0] + 1
            self._rows = [list(map(cell_text, row)) for row in sheets[chosen].to_python()]
        self.header = find_header(head_rows(self._rows, file.name), expected)

    def batches(self, overflow: bool = False) -> Iterator[pa.Table]:
        width = len(self.header.names)
        for start in range(self.header.skip, len(self._rows), BATCH_ROWS):
            rows = self._rows[start : start + BATCH_ROWS]
            numbers = np.arange(len(rows)) + start + self._first
            for number, row in zip(numbers, rows, strict=True):
                if any(row[width:]) and not overflow:
                    raise ProfilerError(f"{self.name}, row {number}: a cell is under no heading")
                if any(row[width:]):
                    row[width - 1 :] = ["\t".join(row[width - 1 :])]
            yield batch(self.header, transposed(rows, width), numbers)


def _check_unpacked(stream: IO[bytes], name: str) -> None:
    if zipfile.is_zipfile(stream):  # an .xls file is not packed
        with zipfile.ZipFile(stream) as packed:
            if sum(part.file_size for part in packed.infolist()) > limits.WORKBOOK_BYTES:
                raise ProfilerError(
                    f"{name} unpacks to more than the limit of {limits.WORKBOOK_BYTES:,} bytes "
                    "for a workbook; save it as CSV"
                )
    stream.seek(0)


class JsonLines:
    """One JSON object a line, as a `Sheet`. Numbers keep their spelling."""

    format = "jsonl"
    delimiter: str | None = None

    def __init__(self, text: TextFile) -> None:
        self.name, self._text = text.file.name, text
        keys: dict[str, None] = {}
        for records in self._records():  # all of them: a label may first appear on the last line
            keys.update({name: None for record in records.values() for name in record})
            check_width(len(keys), text.file.name)
        self._keys = list(keys)
        names = [name.encode(errors="replace").decode() for name in keys]
        self.header = Header(distinct_names(names), 0, self._keys)

    def batches(self, overflow: bool = False) -> Iterator[pa.Table]:
        for records in self._records():
            rows = [[cell_text(each.get(name)) for name in self._keys] for each in records.values()]
            yield batch(self.header, transposed(rows, len(self._keys)), list(records))

    def _records(self) -> Iterator[dict[int, dict[str, Any]]]:
        decode = json.JSONDecoder(parse_int=str, parse_float=str, strict=False).decode
        number = 0
        for lines in self._text.lines():
            records = {}
            for line in lines:
                number += 1
                if not line.strip():
                    continue
                try:
                    records[number] = {**decode(line)}
                except (ValueError, TypeError, RecursionError) as error:
                    raise ProfilerError(
                        f"{self.name}, row {number}: not one whole JSON object"
                    ) from error
            yield records
