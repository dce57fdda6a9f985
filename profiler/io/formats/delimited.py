"""CSV, TSV, Hive text and a text a line. Arrow parses all but the head and any ragged rows."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from profiler import limits
from profiler.errors import AmbiguousError, ProfilerError
from profiler.io.decoding import TextFile
from profiler.io.formats import formulas
from profiler.io.formats.cells import unpack_lists
from profiler.io.formats.delimiters import HIVE, UNIT, find_delimiter, quotes_lines
from profiler.io.formats.quotes import Quotes, RowsInCellError
from profiler.io.formats.shapes import RowShape
from profiler.io.formats.sheet import batch, check_width, chosen, head_rows, transposed
from profiler.io.header import ROW, find_header
from profiler.io.source import Source
from profiler.progress import notices

_SEP_LINE = re.compile(r'"?sep=([^"\r\n\0])"?[,;\t]*[\r\n]', re.IGNORECASE)


class Delimited:
    """A delimited text file, as a `Sheet`. One that has a single column has no ``delimiter``."""

    format = "delimited"

    def __init__(self, text: TextFile, source: Source, expected: Collection[str]) -> None:
        self._text, self.name = text, text.file.name
        declared = _SEP_LINE.match(text.head)
        self.delimiter = source.delimiter or (
            declared[1] if declared else find_delimiter(text.head, expected)
        )
        given = self.delimiter or UNIT
        #: The one byte that the parser splits on.
        self._separator = given if len(given) == 1 and given.isascii() else UNIT
        quotes = source.quotes
        if quotes is None and self.delimiter in (None, HIVE):
            quotes = False if self.delimiter else quotes_lines(text.head)
        self._quoting = quotes is not False
        self._splitter = Quotes(self._separator, self._quoting)
        self._warned = False
        # As `write_table` and spreadsheets save CSV, in which formulas may be escaped.
        self._from_spreadsheet = text.has_bom and self.delimiter in (",", None)
        texts = self._rows(Quotes(self._separator, self._quoting))
        rows = head_rows((row for each in texts for row in self._splitter.fields(each)), self.name)
        if declared:
            rows[0] = []
        self.header = find_header(rows, expected, source.header)
        body, width = rows[self.header.skip :], len(self.header.names)
        self._are_rows = RowShape(body, width, self._separator).are_rows if quotes is None else None
        # Separators that trail on every row are parsed as columns, to keep those rows quick.
        usual = Counter(len(row) for row in body if row).most_common(1)
        self._parsed_width = max([width, 1, *(fields for fields, _ in usual)])
        check_width(self._parsed_width, self.name)
        if self._from_spreadsheet:
            names = pa.array(self.header.names, pa.string())
            self.header.names[:] = formulas.restore(names).to_pylist()

    def batches(
        self, overflow: bool = False, columns: Sequence[str] | None = None
    ) -> Iterator[pa.Table]:
        first, wanted = 1, chosen(self.header, columns)
        try:
            for text in self._rows(Quotes(self._separator, self._quoting, self._are_rows)):
                table, count = self._parse(text, first, overflow or self.delimiter is None)
                first += count
                cells = self._unescaped([table[position] for position in wanted.values()], text)
                yield batch(list(wanted), cells, table[ROW])
        except RowsInCellError:
            raise AmbiguousError(
                f"{self.name}, row {first}: a cell starts with a quotation mark that is closed "
                "only on a later line, and the lines up to there look like rows",
                {
                    "the marks are text and each line is a row": {"quotes": False},
                    "those lines are one quoted cell": {"quotes": True},
                },
            ) from None

    def _unescaped(self, cells: list[pa.Array], text: str) -> list[pa.Array]:
        """Undo what the writer did to the cells, where the ``text`` they came from shows any."""
        if self.delimiter and self.delimiter != self._separator:
            cells = [pc.replace_substring(c, UNIT, self.delimiter) for c in cells]
        if self.delimiter == HIVE and "\x02" in text:  # between the items of an array
            cells = [pc.replace_substring(c, "\x02", "\t") for c in cells]
        if self._from_spreadsheet and "'" in text:
            cells = [formulas.restore(c) for c in cells]
        if "\\" in text and "\\N" in text and not self._from_spreadsheet:
            cells = [pc.if_else(pc.equal(c, "\\N"), "", c) for c in cells]
        return [unpack_lists(c) for c in cells] if "[" in text else cells

    def _rows(self, quotes: Quotes) -> Iterator[str]:
        blocks = self._text.blocks()
        if self.delimiter and self.delimiter != self._separator:
            end = self._text.line_end  # whole lines, so that no block ends inside a delimiter
            whole = (end.join([*lines, ""]) for lines in self._text.lines())
            blocks = (block.replace(self.delimiter or UNIT, UNIT) for block in whole)
        # A byte-order mark starts each part of files that were joined end to end.
        for rows in quotes.rows(b.lstrip("\ufeff").replace("\n\ufeff", "\n") for b in blocks):
            if len(rows) > limits.ROW_CHARACTERS:
                self._text.check_row(max(rows.split(self._text.line_end), key=len))
            if rows:
                yield rows

    def _parse(self, text: str, first: int, overflow: bool) -> tuple[pa.Table, int]:
        """Whole rows as a table, and how many rows they were."""
        ragged: dict[int, list[str]] = {}

        def set_aside(row: pyarrow.csv.InvalidRow) -> str:
            fields = next(self._splitter.fields(row.text + "\n"), [])
            ragged[first + row.number - 1] = fields
            return "skip"

        data, names = text.encode(), [str(n) for n in range(self._parsed_width)]
        parsed = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=len(data) + 1
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self._separator,
                quote_char=self._quoting and '"',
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
            return [*fields[: width - 1], self._separator.join(fields[width - 1 :])]
        blank = not "".join(fields).strip()
        if len(fields) > width or (2 * len(fields) < width and not blank):
            raise ProfilerError(
                f"{self.name}, row {number}: {len(fields)} fields where the table has {width}; "
                f"quote cells that hold {self.delimiter!r} or a line break, remove notes, or "
                "set --delimiter"
            )
        if len(fields) < width and not blank and not self._warned:
            self._warned = True
            notices.warning(
                "%s, row %d: a row has too few fields; the last cells of such rows are empty",
                *(self.name, number),
            )
        return fields + [""] * (width - len(fields))
