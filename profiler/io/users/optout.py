"""The users who asked to be left out. Where a list leaves room for doubt, more are left out."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Self

import numpy as np
import pandas as pd

from profiler.errors import ProfilerError
from profiler.io import headings, ids
from profiler.io.decoding import TextFile
from profiler.io.evidence import Column
from profiler.io.formats.detect import format_of, open_sheet
from profiler.io.header import ROW, listed
from profiler.io.id_column import matching_columns
from profiler.io.schema import Schema
from profiler.io.sheets import data_batches
from profiler.io.source import ENCODINGS, Readable, Source
from profiler.io.strings import STRING, to_pandas
from profiler.io.values import rows_of
from profiler.progress import notices

_SEPARATORS = ",;\t\x01|，；、"
_BETWEEN_WORDS = "[ \u3000:：#]+"
_LONG = re.compile(rf"[0-9]{{{ids.SHEET_DIGITS + 1},}}")


class OptOut:
    """A list of ids. It covers a user whose id differs from one only by zeros, case or width.

    ``perhaps`` are cells that may be a heading or an id: they count only if they match.
    """

    def __init__(self, listed_ids: Iterable[str], perhaps: Iterable[str] = ()) -> None:
        self._listed = {ids.loose_key(user) for user in listed_ids if user}
        self.keys = self._listed | {ids.loose_key(user) for user in perhaps if user}
        # A few long ids that all end in zeros may have been rounded, though it is not sure.
        long = [key for key in self.keys if _LONG.fullmatch(key)]
        self._may_be_rounded = bool(long) and not any(int(k[ids.SHEET_DIGITS :]) for k in long)
        self._matched: set[str] = set()
        self._users: set[str] = set()

    @classmethod
    def read(cls, data: Readable, schema: Schema, examples: Sequence[str]) -> Self:
        """Read a plain list or a table, for data of ``schema`` that has ids like ``examples``."""
        source, found, perhaps = Source.of(data), [], []
        own = schema.id if schema.has_header and not schema.is_sogou else None
        for file in source.files:
            table, top = _cells(TextFile(file, source.encoding, ENCODINGS), source, own)
            for name in id_columns(file.name, table.to_dict("list"), own, examples):
                cells, notes = _with_ids_in_notes(table[name], examples)
                found += ids.clean_ids(cells, rows_of(file.name)).tolist()
                perhaps += notes
                perhaps += [ids.clean_id(top[name])] if name in top else []
        return cls(found, perhaps)

    def copy(self) -> Self:
        """The same list with counts of its own."""
        return type(self)(self.keys)

    def covers(self, users: pd.Series) -> pd.Series:
        """Which of these clean ids are to be left out."""
        codes, distinct = pd.factorize(users)
        covered = np.zeros(len(distinct), bool)
        for position, user in enumerate(distinct.tolist()):
            if user and (matches := self.keys.intersection(self._keys_of(user))):
                covered[position] = True
                self._matched |= matches
                self._users.add(user)
        return pd.Series(covered[codes], users.index)

    @property
    def excluded(self) -> int:
        """The users who have been left out so far."""
        return len(self._users)

    @property
    def unmatched(self) -> int:
        """The listed ids that have matched nobody so far."""
        return len(self._listed) - len(self._listed & self._matched)

    def _keys_of(self, user: str) -> list[str]:
        key = ids.loose_key(user)
        if not (self._may_be_rounded and _LONG.fullmatch(key)):
            return [key]
        unit = 10 ** (len(key) - ids.SHEET_DIGITS)
        cut = int(key) // unit * unit
        return [key, str(cut), str(cut + unit)]


def id_columns(
    name: str, table: Mapping[str, Sequence[str]], own: str | None, examples: Collection[str]
) -> list[str]:
    """The columns of a list that hold ids like the data's, whose id column is headed ``own``."""
    columns = [Column(heading, cells[:1000]) for heading, cells in table.items()]
    has_header = not all(heading.startswith("column_") for heading in table)
    found = [one.name for one in matching_columns(columns, own, examples, has_header)]
    if any(one.values for one in columns) and (not found or (has_header and len(found) > 1)):
        raise ProfilerError(
            f"cannot tell which column of {name} has the ids to exclude, of {listed([*table])}; "
            "keep that column alone"
        )
    if len(table) > 1:
        notices.info("%s: the ids to exclude are in %s", name, listed(found))
    return found


def _with_ids_in_notes(cells: pd.Series, examples: Collection[str]) -> tuple[pd.Series, list[str]]:
    """Take the ids out of cells such as ``120 # by mail``. The cells themselves come second."""
    noted = cells.str.strip().str.contains(_BETWEEN_WORDS)
    if not noted.any() or any(re.search(_BETWEEN_WORDS, user) for user in examples):
        return cells, []
    shapes = set(map(ids.shape_of, examples))
    words = cells[noted].str.split(_BETWEEN_WORDS, regex=True).explode().astype(STRING)
    words = words[[ids.shape_of(word) in shapes for word in words]]
    return pd.concat([cells[~noted], words]), cells[noted].tolist()


def _cells(text: TextFile, source: Source, own: str | None) -> tuple[pd.DataFrame, dict[str, str]]:
    """A list as a table indexed by row number, and any headings that may be ids instead."""
    expected = [*headings.ID_NAMES, *filter(None, [own])]
    sheet = None if _is_json_list(text) else open_sheet(text, source, expected)
    names = sheet.header.names if sheet else []
    headed = sheet and sheet.header.cells and len(names) > 1 and sheet.header.evidence != "none"
    if sheet is None or (sheet.format == "delimited" and not headed):
        return _typed_list(text, expected), {}
    tables = [to_pandas(table).set_index(ROW) for table in data_batches(sheet, text.file)]
    table = pd.concat(tables) if tables else pd.DataFrame(columns=names)
    top = dict(zip(names, sheet.header.cells or (), strict=False))
    return table, top if sheet.header.skip else {}


def _typed_list(text: TextFile, expected: Collection[str]) -> pd.DataFrame:
    """Lines of ids, with any separators. Lines of one width are a table with no header."""
    lines = "".join(text.blocks()).splitlines()
    rows = {
        number: [cell.strip(" \"'[]()") if "=" not in cell else cell for cell in _split(line)]
        for number, line in enumerate(lines, 1)
    }
    known = set(map(headings.key, expected))
    rows = {n: row for n, row in rows.items() if any(row) and headings.key(row[0]) not in known}
    widths = {len(row) for row in rows.values()}
    if len(rows) > 1 and len(widths) == 1:
        return pd.DataFrame.from_dict(rows, orient="index", dtype=STRING).add_prefix("column_")
    return pd.Series(rows, dtype=object).explode().astype(STRING).to_frame("column_1")


def _split(line: str) -> list[str]:
    return re.split(f"[{_SEPARATORS}]", line.strip().rstrip(_SEPARATORS))


def _is_json_list(text: TextFile) -> bool:
    return format_of(text) not in ("parquet", "orc", "workbook") and bool(
        re.match(r'\s*\[\s*["\d\]]', text.head)
    )
