"""One file of users or of labels, opened as a table or in the Sogou layout."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import replace

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from profiler.errors import AmbiguousError
from profiler.io.decoding import TextFile
from profiler.io.evidence import Sample
from profiler.io.formats.detect import format_of
from profiler.io.formats.sheet import Sheet
from profiler.io.formats.sogou import SogouFile
from profiler.io.header import ROW, listed
from profiler.io.ids import NO_ANSWER
from profiler.io.schema import Schema
from profiler.io.sheets import data_batches, open_sheets, partitions_of
from profiler.io.source import ENCODINGS, Source
from profiler.io.strings import to_pandas
from profiler.io.users.records import TEXT

#: A schema is decided from about this many rows, of at most this many files.
SAMPLE_ROWS, _SAMPLE_FILES = 1000, 20


class UserFile:
    """A file's rows. `Log` gives it its `schema`, whose columns are this file's, in their order."""

    schema: Schema

    def __init__(self, text: TextFile, reader: Sheet | SogouFile) -> None:
        self.name, self.text, self.reader = text.file.name, text, reader
        self.delimiter = reader.delimiter
        if isinstance(reader, SogouFile):
            self.format, self.has_header = "sogou", True
            self.names = ["id", *reader.targets, "text", *text.file.partitions]
        else:
            self.format, self.has_header = reader.format, reader.header.cells is not None
            own = reader.header.names
            self.names = own and [*own, *partitions_of(reader, text.file)]

    def frames(self, wanted: Sequence[str], texts: bool) -> Iterator[pd.DataFrame]:
        """The ``wanted`` columns of the schema and perhaps `TEXT`, indexed by row number."""
        if isinstance(self.reader, SogouFile):
            for frame in self.reader.frames(texts):
                frame = frame.assign(**self.text.file.partitions)
                yield frame.assign(**{TEXT: frame["text"]}) if texts else frame
            return
        # The schema's further columns are those of joined tables.
        own = dict(zip(self.schema.columns, self.names, strict=False))
        written = [own[name] for name in self.schema.texts if name in own]
        of_rows = [
            own[n] for n in self.schema.texts if n in own and n not in self.schema.user_texts
        ]
        stored = [own[name] for name in wanted]
        needed = list(dict.fromkeys([*stored, *(of_rows if texts else [])]))
        overflow = self.reader.header.names[-1] in written
        spaced = any(cell.startswith(" ") for cell in (self.reader.header.cells or ())[1:])
        for table in data_batches(self.reader, self.text.file, overflow, needed):
            cells = {
                n: written_cells(table[n], spaced) if n in written else table[n] for n in needed
            }
            chosen = pa.table([*(cells[name] for name in stored), table[ROW]], [*wanted, ROW])
            if texts:
                parts = [cells[name] for name in of_rows] or [pa.repeat("", len(table))]
                chosen = chosen.append_column(TEXT, pc.binary_join_element_wise(*parts, "\t"))
            yield to_pandas(chosen).set_index(ROW)

    def cells(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        """Some columns under their own names, before there is a schema."""
        assert not isinstance(self.reader, SogouFile)
        for table in data_batches(self.reader, self.text.file, True, columns):
            yield table.select(columns)

    def refuse_doubtful_header(self) -> None:
        """Refuse a table in which nothing tells a header from a first row of data."""
        header = None if isinstance(self.reader, SogouFile) else self.reader.header
        if header and header.cells and header.evidence == "none":
            raise AmbiguousError(
                f"cannot tell whether the first row of {self.name}, {listed(header.cells)}, is a "
                "header",
                {"it is": {"header": True}, "it is data": {"header": False}},
            )


def open_files(
    source: Source, expected: Collection[str], sogou: bool, prefer_table: bool = False
) -> list[UserFile]:
    """The files that are not empty. With ``sogou``, some may have that layout."""
    encodings = source.encodings or ENCODINGS
    texts = [TextFile(file, source.encoding, encodings) for file in source.files]
    layouts = [_as_sogou(text, source, prefer_table) if sogou else None for text in texts]
    tables = [text for text, layout in zip(texts, layouts, strict=True) if layout is None]
    sheets = iter(open_sheets(tables, source, expected))
    files = [UserFile(text, own or next(sheets)) for text, own in zip(texts, layouts, strict=True)]
    return [file for file in files if file.names]


def without_guessed_header(file: UserFile, source: Source) -> UserFile:
    """A table of labels loses nothing if its header is read as one more id that matches nobody."""
    assert not isinstance(file.reader, SogouFile)
    if file.reader.header.evidence != "none":
        return file
    return UserFile(file.text, *open_sheets([file.text], replace(source, header=False), ()))


def sample_of(files: Sequence[UserFile]) -> Sample:
    """The first rows of files that have the same columns, taken from all through the list."""
    first, chosen = files[0], files[:: len(files) // _SAMPLE_FILES + 1]
    cells: dict[str, list[str]] = {name: [] for name in first.names}
    for file in chosen:
        room = SAMPLE_ROWS // len(chosen)
        with closing(file.cells(first.names)) as tables:  # type: ignore[type-var]
            while room > 0 and (table := next(tables, None)) is not None:
                for name, values in table.slice(0, room).to_pydict().items():
                    cells[name] += values
                room -= len(table)

    def scan(name: str) -> Iterator[list[str]]:
        return (table[name].to_pylist() for file in files for table in file.cells([name]))

    return Sample(
        first.name,
        cells,
        has_header=first.has_header,
        format=first.format,
        delimiter=first.delimiter,
        scan=scan,
    )


def _as_sogou(text: TextFile, source: Source, prefer_table: bool) -> SogouFile | None:
    if format_of(text) != "delimited":
        return None
    sogou = SogouFile(text)
    agreed = source.delimiter in (None, sogou.delimiter)
    as_table = not sogou.targets and (prefer_table or source.header or source.quotes)
    return sogou if agreed and not as_table and sogou.fits else None


def written_cells(cells: pa.ChunkedArray, spaced: bool = False) -> pa.ChunkedArray:
    """A column of text, empty where a survey tool says that there is no answer."""
    if spaced:  # typed as "id, text"
        cells = pc.replace_substring_regex(cells, "^ ", "")
    if pc.any(pc.starts_with(cells, "(")).as_py():
        cells = pc.if_else(pc.is_in(cells, pa.array(NO_ANSWER)), "", cells)
    return cells
