"""Tables of strings, whole or streamed, with typed access whose errors name the cell."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from profiler.errors import ProfilerError
from profiler.io import ids, values
from profiler.io.decoding import TextFile
from profiler.io.evidence import Sample
from profiler.io.formats.sheet import Sheet
from profiler.io.header import INDEX, ROW, listed, require_column
from profiler.io.headings import key
from profiler.io.id_column import IdSearch
from profiler.io.schema import asked_ids
from profiler.io.sheets import data_batches, open_sheets, partitions_of
from profiler.io.source import ENCODINGS, Readable, Source
from profiler.io.strings import STRING, to_pandas
from profiler.io.times import parse_dates, parse_zone


def read_table(
    data: Readable,
    *,
    columns: Sequence[str] | None = None,
    layouts: Iterable[Sequence[str]] = (),
    encoding: str | None = None,
    delimiter: str | None = None,
) -> "Table":
    r"""Read a whole table, in any supported format, with every cell as a string.

    Parameters
    ----------
    data : path, list of paths or Source
        Files or folders. Several files must have the same columns.
    columns : sequence of str, optional
        The names that you expect. Headings that differ only in case or spacing take this spelling,
        and a file with no header takes these names if it is as wide.
    layouts : iterable of sequences of str, default ()
        Other lists of names for a file with no header. The first that is as wide is used.
    encoding : str, optional
        By default it is detected.
    delimiter : str, optional
        By default it is detected.

    Returns
    -------
    Table
        Its ``frame`` has the cells, and its methods read them as numbers or dates.

    Examples
    --------
    >>> from pathlib import Path
    >>> from profiler.io import read_table
    >>> _ = Path("flats.csv").write_text("City;Postcode\nBoston;02134\n")
    >>> read_table("flats.csv", columns=["city", "postcode"]).frame.to_dict("records")
    [{'city': 'Boston', 'postcode': '02134'}]
    """
    source = Source.of(data, encoding=encoding, delimiter=delimiter)
    return Table(list(stream_table(source, columns=columns, layouts=layouts)), source.name)


def stream_table(
    data: Readable,
    *,
    columns: Sequence[str] | None = None,
    layouts: Iterable[Sequence[str]] = (),
    encoding: str | None = None,
    delimiter: str | None = None,
) -> Iterator[pa.RecordBatch]:
    r"""Read a table of any size, a batch at a time.

    Parameters
    ----------
    data : path, list of paths or Source
        Files or folders. Several files must have the same columns, which come in the first's order.
    columns : sequence of str, optional
        The names that you expect, as in `read_table`.
    layouts : iterable of sequences of str, default ()
        Other lists of names for a file with no header, as in `read_table`.
    encoding : str, optional
        By default it is detected.
    delimiter : str, optional
        By default it is detected.

    Yields
    ------
    pyarrow.RecordBatch
        Stripped strings, empty where missing, and a last column of row numbers. ``Table([batch])``
        gives typed access to it.

    Examples
    --------
    >>> from pathlib import Path
    >>> from profiler.io import Table, stream_table
    >>> _ = Path("flats.csv").write_text("city,area\nOslo,40\nLima,85\n")
    >>> float(sum(Table([batch]).numbers("area").sum() for batch in stream_table("flats.csv")))
    125.0
    """
    source = Source.of(data, encoding=encoding, delimiter=delimiter)
    if source.timezone:
        parse_zone(source.timezone)
    known = [list(names) for names in [columns or (), *layouts]]
    expected = [name for names in known for name in names]
    shared: list[str] = []
    count = 0
    texts = [TextFile(f, source.encoding, source.encodings or ENCODINGS) for f in source.files]
    for file, sheet in zip(source.files, open_sheets(texts, source, expected), strict=True):
        if not sheet.header.names:
            continue
        folders = list(partitions_of(sheet, file))
        names = [
            *_named(sheet, [[n for n in one if n not in folders] for one in [shared, *known]]),
            *folders,
        ]
        shared = shared or [name for name in names if name != INDEX]
        if sorted(shared) != sorted(name for name in names if name != INDEX):
            raise ProfilerError(
                f"{file.name} has the columns {listed(names)}, but the files before it have "
                f"{listed(shared)}"
            )
        about = {
            "file": file.name.encode(errors="replace"),
            "delimiter": sheet.delimiter or "",
            "timezone": source.timezone or "",
        }
        positions = {name: position for position, name in enumerate(names)}
        for table in data_batches(sheet, file):
            cells = [pc.utf8_trim_whitespace(table[positions[name]]) for name in shared]
            count += len(table)
            yield from pa.table([*cells, table[ROW]], [*shared, ROW], metadata=about).to_batches()
    if not count:
        raise ProfilerError(f"{source.name} has no rows")


def _named(sheet: Sheet, known: list[list[str]]) -> list[str]:
    names = sheet.header.names
    if sheet.header.cells is None:
        return next((layout for layout in known if len(layout) == len(names)), names)
    spelling = {key(name): name for layout in reversed(known) for name in layout}
    respelled = [spelling.get(key(name), name) for name in names]
    counts = Counter(respelled)
    return [new if counts[new] == 1 else old for old, new in zip(names, respelled, strict=True)]


def locate(batch: pa.RecordBatch, position: int) -> str:
    """Where a row of a streamed batch came from, as "file, row n"."""
    return f"{batch.schema.metadata[b'file'].decode()}, row {batch[ROW][int(position)]}"


class Table:
    r"""A table of strings that knows where each row came from, so that an error can name the cell.

    `read_table` gives one. Make one yourself from batches of `stream_table`.

    Parameters
    ----------
    batches : sequence of RecordBatch
        At least one batch of `stream_table`.
    name : str, optional
        What messages call the table. By default, the first batch's file.
    timezone : str, optional
        The zone of `dates`. By default, that of the source.

    Attributes
    ----------
    frame : DataFrame
        Every cell as a string, empty where missing.

    Examples
    --------
    >>> from pathlib import Path
    >>> from profiler.io import read_table
    >>> _ = Path("flats.csv").write_text("city,area\nOslo,40\nLima,NA\n")
    >>> table = read_table("flats.csv")
    >>> table.numbers("area").tolist(), table.where(1)
    ([40.0, nan], 'flats.csv, row 3')
    """

    def __init__(
        self,
        batches: Sequence[pa.RecordBatch],
        name: str | None = None,
        timezone: str | None = None,
    ) -> None:
        self._batches = batches
        #: The zone of `dates`; by default that of the source.
        self.timezone = timezone or batches[0].schema.metadata[b"timezone"].decode() or None
        self.name: str = name or batches[0].schema.metadata[b"file"].decode()
        table = pa.Table.from_batches(batches).drop_columns(ROW)
        cells = [_composed(column) for column in table.columns]
        #: Every cell as a string, empty where missing.
        self.frame: pd.DataFrame = to_pandas(pa.table(cells, table.column_names))

    def __len__(self) -> int:
        return len(self.frame)

    def __contains__(self, column: str) -> bool:
        return column in self.frame

    def require(self, columns: Iterable[str]) -> None:
        """Refuse a table that lacks any of these columns."""
        if absent := [name for name in columns if name not in self]:
            have = list(self.frame.columns)
            found = f"its columns are {listed(have)}"
            if have == [f"column_{n + 1}" for n in range(len(have))]:
                found = f"it has {len(have)} columns and no header"
            raise ProfilerError(f"{self.name} has no column {listed(absent)}; {found}")

    def numbers(
        self, column: str, *, missing: Collection[str] = (), required: bool = False
    ) -> NDArray[np.float64]:
        """Read a column as floats. A cell that is no number is refused by its file and row.

        Parameters
        ----------
        column : str
            The column's name.
        missing : collection of str, default ()
            Further cells that mean "not known", beside empty ones, NA and the like.
        required : bool, default False
            Refuse a missing value too.

        Returns
        -------
        ndarray
            The numbers, with NaN where one is missing.
        """
        self.require([column])
        cells = self.frame[column].mask(self.frame[column].isin(missing), "")
        parse = partial(values.parse_numbers, decimal=self._decimal)
        numbers = values.checked(cells, parse, "number", self.where, required)
        return np.array(numbers, np.float64)

    def dates(self, column: str, *, required: bool = False) -> pd.Series:
        """Read a column as times. A cell that is no date is refused by its file and row.

        Parameters
        ----------
        column : str
            The column's name.
        required : bool, default False
            Refuse an empty cell too.

        Returns
        -------
        Series
            Local clock times, with NaT where a cell is empty.
        """
        self.require([column])
        parse = partial(parse_dates, timezone=self.timezone)
        return values.checked(self.frame[column], parse, "date", self.where, required)

    def files(self) -> list[str]:
        """The name of each row's file."""
        names = (batch.schema.metadata[b"file"].decode() for batch in self._batches)
        return [name for name, batch in zip(names, self._batches) for _ in range(len(batch))]  # noqa: B905

    def where(self, position: int) -> str:
        """Where a row of ``frame`` came from, as "file, row n"."""
        for batch in self._batches:
            if position < len(batch):
                return locate(batch, position)
            position -= len(batch)
        raise IndexError(position)

    def fail(self, position: int, column: str, reason: str) -> NoReturn:
        """Refuse one cell, naming its file, row, column and value."""
        value = self.frame[column].iloc[position]
        raise ProfilerError(f"{self.where(position)}, column {column}: {value[:60]!r} {reason}")

    @cached_property
    def _decimal(self) -> str | None:
        """The decimal mark that the rest of the table suggests."""
        marks = {values.decimal_mark(cells[:1000]) for _, cells in self.frame.items()} - {None}
        if len(marks) == 1:
            return marks.pop()
        return {b",": ".", b";": values.EITHER}.get(self._batches[0].schema.metadata[b"delimiter"])


def find_ids(
    table: Table,
    *,
    id_column: str | int | None = None,
    no_id: bool = False,
    id_from_file: bool = False,
    taken: Collection[str] = (),
) -> pd.Series:
    r"""Give each row of a table an id, by the same rules as for files of users.

    Parameters
    ----------
    table : Table
        From `read_table`.
    id_column : str or int, optional
        The column of ids, by name or position from 1. By default it is looked for.
    no_id : bool, default False
        Number the rows from 1.
    id_from_file : bool, default False
        Take each row's id from the name of its file.
    taken : collection of str, default ()
        Columns that cannot be the id, such as the targets.

    Returns
    -------
    Series
        It is named after its column, or ``row`` or ``file``. The ids of a column such as
        ``user_id`` may repeat, and one is empty where its row has none.

    Examples
    --------
    >>> from pathlib import Path
    >>> from profiler.io import find_ids, read_table
    >>> _ = Path("plans.csv").write_text("plan,user_id\nbasic,007\nfamily,008\n")
    >>> find_ids(read_table("plans.csv")).tolist()
    ['007', '008']
    """
    way = asked_ids({"id_column": id_column, "no_id": no_id, "id_from_file": id_from_file})
    if way == "file":
        codes, files = pd.factorize(pd.Series(table.files()))
        return pd.Series(np.array(ids.ids_from_files(files))[codes], name="file", dtype=STRING)
    column = require_column(list(table.frame), id_column, table.name) if id_column else None
    if way is None:
        cells = table.frame.head(5000).to_dict("list")
        column = IdSearch(Sample(table.name, cells), taken).of_rows()
    if column is None:
        return pd.Series(range(1, len(table) + 1), name="row")
    return ids.clean_ids(table.frame[column], table.where)


def _composed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Make cells that look the same the same: accents composed, no-break spaces plain."""
    if pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        return cells
    # Not by Arrow's utf8_normalize, which in older versions leaves accents apart.
    distinct = pc.unique(cells)
    plain = [unicodedata.normalize("NFC", one).replace("\xa0", " ") for one in distinct.tolist()]
    return pc.take(pa.array(plain, cells.type), pc.index_in(cells, distinct))
