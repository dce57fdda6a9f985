"""Excel workbooks, which are read whole."""

import zipfile
from collections.abc import Collection, Iterator, Sequence
from typing import IO

import numpy as np
import pyarrow as pa

from profiler import limits
from profiler.errors import ProfilerError
from profiler.io.formats.cells import cell_text, unpack_lists
from profiler.io.formats.sheet import BATCH_ROWS, batch, chosen, head_rows, transposed
from profiler.io.header import find_header, recognised
from profiler.io.source import File, Source
from profiler.progress import notices


class Workbook:
    """The visible sheet that has the expected headings, or else the first with cells."""

    format = "workbook"
    delimiter: str | None = None

    def __init__(self, file: File, source: Source, expected: Collection[str]) -> None:
        from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

        def headings(name: str) -> int:
            head = sheets[name].to_python(nrows=30)
            return max(recognised(list(map(cell_text, row)), expected) for row in head)

        try:
            with file.open() as stream:
                _check_unpacked(stream, file.name)
                with CalamineWorkbook.from_filelike(stream) as book:
                    visible = {
                        sheet.name
                        for sheet in book.sheets_metadata
                        if sheet.visible == SheetVisibleEnum.Visible
                    }
                    every = {
                        name: book.get_sheet_by_name(name, load_merged_cells=False)
                        for name in book.sheet_names
                    }
        except (CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
            raise ProfilerError(
                f"cannot read {file.name} as a workbook ({error}); save it as CSV"
            ) from error
        sheets = {name: sheet for name, sheet in every.items() if sheet.height}
        sheets = {name: sheet for name, sheet in sheets.items() if name in visible} or sheets
        self.name, self._rows = file.name, []
        if sheets:
            best = max(sheets, key=headings)
            if len(sheets) > 1:
                notices.warning("%s has %d sheets; only %r is read", file.name, len(sheets), best)
            if sheets[best].height * sheets[best].width > limits.WORKBOOK_CELLS:
                raise ProfilerError(
                    f"{file.name} spans more than the limit of {limits.WORKBOOK_CELLS:,} cells; "
                    "clear any stray cell far from the table, or save it as CSV"
                )
            self._first = (sheets[best].start or (0, 0))[0] + 1
            self._rows = [list(map(cell_text, row)) for row in sheets[best].to_python()]
        self.header = find_header(head_rows(self._rows, file.name), expected, source.header)

    def batches(
        self, overflow: bool = False, columns: Sequence[str] | None = None
    ) -> Iterator[pa.Table]:
        width, wanted = len(self.header.names), chosen(self.header, columns)
        for start in range(self.header.skip, len(self._rows), BATCH_ROWS):
            rows = self._rows[start : start + BATCH_ROWS]
            numbers = np.arange(len(rows)) + start + self._first
            for number, row in zip(numbers, rows, strict=True):
                if any(row[width:]) and not overflow:
                    raise ProfilerError(f"{self.name}, row {number}: a cell is under no heading")
                if any(row[width:]):
                    row[width - 1 :] = ["\t".join(row[width - 1 :])]
            cells = transposed(rows, width)
            yield batch(list(wanted), [unpack_lists(cells[n]) for n in wanted.values()], numbers)


def _check_unpacked(stream: IO[bytes], name: str) -> None:
    if zipfile.is_zipfile(stream):  # an .xls file is not packed
        with zipfile.ZipFile(stream) as packed:
            if sum(part.file_size for part in packed.infolist()) > limits.WORKBOOK_BYTES:
                raise ProfilerError(
                    f"{name} unpacks to more than the limit of {limits.WORKBOOK_BYTES:,} bytes "
                    "for a workbook; save it as CSV"
                )
    stream.seek(0)
