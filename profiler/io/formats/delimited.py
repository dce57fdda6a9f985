"""CSV, TSV and Hive text. Arrow parses; the head and any ragged rows go through ``csv``."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import Final

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from profiler import limits
from profiler.errors import ProfilerError
from profiler.io.decoding import TextFile
from profiler.io.formats import spreadsheet
from profiler.io.formats.quotes import HIVE, Quotes
from profiler.io.formats.sheet import batch, check_width, chosen, head_rows, transposed
from profiler.io.header import ROW, find_header, recognised
from profiler.io.source import Source
from profiler.progress import notices

_DELIMITERS = (HIVE, "\t", ";", ",", "|")  # a tie goes to the one least likely inside a value
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]', re.IGNORECASE)

csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.ROW_CHARACTERS))


class Delimited:
    """A delimited text file, as a `Sheet`."""

    format = "delimited"

    def __init__(self, text: TextFile, source: Source, expected: Collection[str]) -> None:
        self._text, self.name = text, text.file.name
        declared = _SEP_LINE.match(text.head)
        self._delimiter = source.delimiter or (declared[1] if declared else self._guess(expected))
        if not self._delimiter.isascii() or self._delimiter in '"\r\0':
            raise ProfilerError(f"{self.name}: cannot split on {self._delimiter!r}")
        self.delimiter: str | None = self._delimiter
        self._width: int | None = None
        self._warned: set[str] = set()
        # As `write_table` and spreadsheets save CSV, in which formulas may be escaped.
        self._from_spreadsheet = text.has_bom and self._delimiter == ","
        rows = head_rows(self._fields(self._rows(), self._delimiter), self.name)
        if declared:
            rows[0] = []
        self.header = find_header(rows, expected, source.header)
        self._width = len(self.header.names)
        # Separators that trail on every row are parsed as columns, to keep those rows quick.
        usual = Counter(len(row) for row in rows[self.header.skip :] if row).most_common(1)
        self._parsed_width = max([self._width, 1, *(width for width, _ in usual)])
        check_width(self._parsed_width, self.name)
        if self._from_spreadsheet:
            names = pa.array(self.header.names, pa.string())
            self.header.names[:] = spreadsheet.restore(names).to_pylist()

    def batches(
        self, overflow: bool = False, columns: Sequence[str] | None = None
    ) -> Iterator[pa.Table]:
        first, names = 1, list(chosen(self.header, columns))
        for text in self._rows():
            if self._delimiter == HIVE:
                text = text.replace("\x02", "\t")  # between the items of an array
            table, count = self._parse(text, first, overflow)
            table, first = table.select([*names, ROW]), first + count
            if self._from_spreadsheet and "'" in text:
                restored = [spreadsheet.restore(column) for column in table.columns[:-1]]
                table = batch(names, restored, table[ROW])
            if "\\" in text and "\\N" in text and not self._from_spreadsheet:
                nulled = [pc.if_else(pc.equal(c, "\\N"), "", c) for c in table.columns[:-1]]
                table = batch(names, nulled, table[ROW])
            yield table

    def _rows(self) -> Iterator[str]:
        # A byte-order mark starts each part of files that were joined end to end.
        blocks = (b.lstrip("\ufeff").replace("\n\ufeff", "\n") for b in self._text.blocks())
        quotes = Quotes(self._delimiter, self._width)
        for rows in quotes.rows(blocks):
            if len(rows) > limits.ROW_CHARACTERS:
                self._text.check_row(max(rows.split(self._text.line_end), key=len))
            yield rows
        if quotes.doubtful:
            self._warn("some quoted cells held whole rows; their quotation marks were read as text")

    def _warn(self, message: str, row: int | None = None) -> None:
        if message not in self._warned:
            self._warned.add(message)
            notices.warning("%s%s: %s", self.name, f", row {row}" if row else "", message)

    def _fields(self, texts: Iterator[str], delimiter: str) -> Iterator[list[str]]:
        quoting: Final = csv.QUOTE_NONE if delimiter == HIVE else csv.QUOTE_MINIMAL
        for text in texts:
            yield from csv.reader(
                io.StringIO(text, newline=""), delimiter=delimiter, quoting=quoting
            )

    def _guess(self, expected: Collection[str]) -> str:
        """The delimiter that shows the expected headings or, failing that, the evenest rows."""
        head = self._text.head[:100_000]

        def merit(delimiter: str) -> tuple[int, float]:
            fields = self._fields(Quotes(delimiter).rows([head]), delimiter)
            rows = list(islice(filter(None, fields), 50))
            widths = Counter(len(row) for row in rows if len(row) > 1).most_common(1)
            headings = max((recognised(row, expected) for row in rows), default=0)
            evenness = widths[0][1] / len(rows) if widths else 0
            return headings if headings > 1 else 0, round(evenness, 1)

        best = max((each for each in _DELIMITERS if each in head), key=merit, default=",")
        return best if best == "," or merit(best) >= (0, 0.3) else ","

    def _parse(self, text: str, first: int, overflow: bool) -> tuple[pa.Table, int]:
        """Whole rows as a table, and how many rows they were."""
        ragged: dict[int, list[str]] = {}

        def set_aside(row: pyarrow.csv.InvalidRow) -> str:
            fields = next(self._fields(iter([row.text]), self._delimiter), [])
            ragged[first + row.number - 1] = fields
            return "skip"

        data, names = text.encode(), [str(n) for n in range(self._parsed_width)]
        parsed = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=len(data) + 1
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self._delimiter,
                quote_char=self._delimiter != HIVE and '"',
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
        count, width = len(parsed) + len(ragged), len(self.header.names)
        numbers = np.delete(np.arange(first, first + count), [n - first for n in ragged])
        keep = numbers > self.header.skip
        for column in parsed.columns[width:]:
            for position in np.flatnonzero(keep & pc.not_equal(column, "").to_numpy()):
                ragged[int(numbers[position])] = [c[position].as_py() for c in parsed.columns]
                keep[position] = False
        table = batch(self.header.names, parsed.columns[:width], numbers)
        table = table if keep.all() else table.filter(keep)
        if late := sorted(number for number in ragged if number > self.header.skip):
            fitted = [self._fit(ragged[number], number, overflow) for number in late]
            mended = batch(self.header.names, transposed(fitted, width), late)
            table = pa.concat_tables([table, mended]).sort_by(ROW)
        return table, count

    def _fit(self, fields: list[str], number: int, overflow: bool) -> list[str]:
        """Make a ragged row as wide as the header, where that can be done without guessing."""
        width = len(self.header.names)
        while len(fields) > width and not fields[-1].strip():
            fields.pop()
        if len(fields) > width and overflow:
            return [*fields[: width - 1], self._delimiter.join(fields[width - 1 :])]
        blank = not "".join(fields).strip()
        if len(fields) > width or (2 * len(fields) < width and not blank):
            raise ProfilerError(
                f"{self.name}, row {number}: {len(fields)} fields where the table has {width}; "
                f"quote cells that hold {self._delimiter!r} or a line break, remove notes, or "
                "set --delimiter"
            )
        if len(fields) < width and not blank:
            self._warn("a row has too few fields; the last cells of such rows are empty", number)
        return fields + [""] * (width - len(fields))
