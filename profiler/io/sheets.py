"""The files of one run as sheets: one decision on their headers, and their rows without clutter."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from profiler.io.decoding import TextFile
from profiler.io.formats.detect import open_sheet
from profiler.io.formats.sheet import Sheet
from profiler.io.header import ROW, Headings, refuse_totals
from profiler.io.headings import key
from profiler.io.source import File, Source

#: How Hive and Spark name the parts of one table.
_PART = re.compile(r"(?:.*[/\\])?(?:part-|\d{6}_\d)[^/\\]*")


def open_sheets(
    texts: Sequence[TextFile], source: Source, expected: Collection[str]
) -> list[Sheet]:
    """Open each file, and let the files together settle which of them start with a header.

    A header is the same in every part of a table. So a first row that could be one is a header if
    the other files start with it too, and is data if they do not.
    """
    sheets = [open_sheet(text, source, expected) for text in texts]
    headers = [sheet.header for sheet in sheets]
    tops = [tuple(map(key, header.cells or header.first_row)) for header in headers]
    stated = {top for top, one in zip(tops, headers, strict=True) if one.evidence == "stated"}
    starting_with, of_width = Counter(tops), Counter(map(len, tops))

    def has_header(sheet: Sheet, top: tuple[str, ...]) -> bool | None:
        header, alone = sheet.header, of_width[len(top)] == 1
        if header.evidence == "stated":
            return None
        if top in stated or (header.cells and not alone and starting_with[top] > 1):
            return True
        is_part = not alone and _PART.fullmatch(sheet.name)
        unproven = header.evidence == "none" and (not alone or sheet.delimiter == "\x01")
        return False if header.cells and (is_part or unproven) else None

    verdicts = map(has_header, sheets, tops)
    return [
        sheet if verdict is None else open_sheet(text, replace(source, header=verdict), expected)
        for text, sheet, verdict in zip(texts, sheets, verdicts, strict=True)
    ]


def partitions_of(sheet: Sheet, file: File) -> dict[str, str]:
    """The columns that a file's folders give it. A column of its own has the last word."""
    own = Headings(sheet.header.names if file.partitions else [])
    return {name: value for name, value in file.partitions.items() if not own.named(name)}


def data_batches(
    sheet: Sheet, file: File, overflow: bool = False, columns: Sequence[str] | None = None
) -> Iterator[pa.Table]:
    """A sheet's batches, with its partition columns and then `ROW`.

    Only ``columns`` are sure to be there, if they are given.
    """
    partitions = partitions_of(sheet, file)
    tables: Iterator[pa.Table]
    if sheet.format in ("parquet", "orc"):  # Programs write these, so they have no clutter.
        stored = None if columns is None else [name for name in columns if name not in partitions]
        tables = filter(len, sheet.batches(overflow, stored))
    else:
        tables = _without_clutter(sheet, overflow)
    for table in tables:
        for name, value in partitions.items():
            table = table.add_column(table.num_columns - 1, name, pa.repeat(value, len(table)))
        yield table


def _without_clutter(sheet: Sheet, overflow: bool) -> Iterator[pa.Table]:
    """Without blank rows, or the header again as in files that were joined end to end."""
    last = None
    for table in sheet.batches(overflow):
        header = sheet.header.cells if sheet.header.skip else None
        for unwanted in ([""] * len(sheet.header.names), header or ()):
            table = _without(table, unwanted)
        if len(table):
            last = table.combine_chunks()
            yield last
    # A first cell that recurs, even if it is "Total", is a category or a user.
    if (
        last is not None
        and last.num_columns > 2
        and pc.index(last[0], last[0][-1]).as_py() == len(last) - 1
    ):
        cells = [column[-1].as_py() for column in last.columns[:-1]]
        refuse_totals(cells, f"{sheet.name}, row {last[ROW][-1]}")


def _without(table: pa.Table, row: Sequence[str]) -> pa.Table:
    same = None
    for column, cell in zip(table.columns[:-1], row, strict=False):
        here = pc.equal(column if cell else pc.utf8_ltrim_whitespace(column), cell)
        same = here if same is None else pc.and_(same, here)
        if not pc.any(same).as_py():
            return table
    return table if same is None else table.filter(pc.invert(same))
