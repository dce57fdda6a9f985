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
from profiler.io.formats.opening import format_of, open_sheet
from profiler.io.header import INDEX, ROW, Headings, listed
from profiler.io.schema import Schema
from profiler.io.sheets import data_batches
from profiler.io.source import ENCODINGS, Readable, Source
from profiler.io.strings import STRING, to_pandas
from profiler.io.values import rows_of

_SEPARATORS = ",;\t\x01|，；、"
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
                found += ids.clean_ids(table[name], rows_of(file.name)).tolist()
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
    columns = [one for one in columns if one.values]
    if len(columns) < 2:
        return [one.name for one in columns]
    same = Headings([one.name for one in columns]).named(own) if own else None
    shapes = set(map(_shape, examples))

    def rank(column: Column) -> int:
        """The lower, the surer that this is the column."""
        heading = headings.key(column.name)
        is_plain = heading in headings.PLAIN_IDS
        if column.name == same and not (is_plain and column.is_counter):
            return 0
        alike = 2 * sum(_shape(value) in shapes for value in column.values) >= len(column.values)
        is_index = column.name == INDEX or heading in headings.ROW_NUMBERS
        if is_index and column.is_counter:
            return 9
        if is_index or is_plain or (column.is_counter and not headings.is_id_name(column.name)):
            return (5 if column.is_counter or is_index else 3) + 3 * (not alike)
        if heading in headings.ID_NAMES:
            return 1 if alike else 6 if shapes else 1
        if headings.names_a_thing(column.name) or headings.names_an_attribute(column.name):
            return 9
        is_flag = len(column.values) >= 4 and column.distinct <= 2
        if not alike or is_flag:
            return 7 if column is columns[0] and not column.is_time else 9
        return 2 if headings.is_id_name(column.name) else 4

    best = min(map(rank, columns))
    found = [one.name for one in columns if rank(one) == best]
    has_header = not all(heading.startswith("column_") for heading in table)
    if best == 9 or (has_header and len(found) > 1):
        raise ProfilerError(
            f"cannot tell which column of {name} has the ids to exclude, of {listed([*table])}; "
            f"head it {own or 'user_id'!r}, or keep that column alone"
        )
    return found


def _shape(user: str) -> str:
    """What ids of one system share: the sorts of character that they have."""
    key = ids.loose_key(user.removesuffix(".0"))
    if re.fullmatch(r"[0-9]+x?|[0-9.,]+e\+?[0-9]{1,2}", key):
        return "digits"
    sorts = {"digit": "[0-9]", "letter": "[a-z]", "other": "[^\0-\x7f]", "mark": "[@:/-]"}
    return " ".join(sort for sort, pattern in sorts.items() if re.search(pattern, key))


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
    cells = re.split(f"[{_SEPARATORS}]", line.strip().rstrip(_SEPARATORS))
    # Spaces separate ids that have digits, and are part of a name such as Ann Lee.
    words = line.split()
    return words if len(cells) == 1 and all(re.search(r"\d", word) for word in words) else cells


def _is_json_list(text: TextFile) -> bool:
    return format_of(text) not in ("parquet", "orc", "workbook") and bool(
        re.match(r'\s*\[\s*["\d\]]', text.head)
    )
