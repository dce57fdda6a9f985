"""Which row of a table is its header, and finding a column by its heading."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal

from profiler.errors import ProfilerError
from profiler.io.evidence import EMAIL, NUMBER, URL, Column, is_figure
from profiler.io.headings import ID_NAMES, SOGOU_TARGETS, key, meaning
from profiler.io.values import MISSING

#: The name given to a saved index: a first column of whole numbers, with no heading.
INDEX = "_index"
#: The column that holds each row's number in its file, as a spreadsheet would show it.
ROW = "_row"
_TITLE_ROWS = 30
_TOTALS = ("total", "totals", "grandtotal", "sum", "合计", "总计", "合計", "總計")
_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z_ .]*")
_CHINESE = re.compile(r"(?s).*[\u4e00-\u9fff].*")

Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    """The columns' names, and the number of rows above the data."""

    names: list[str]
    skip: int
    #: The header row as it was written; None in a file without one.
    cells: Row | None
    #: How it is known whether there is a header: from the format, an option or expected headings
    #: ("stated"), from how the first row differs from the rest ("values"), or not at all ("none").
    evidence: Literal["stated", "values", "none"] = "stated"
    #: The first row of a file without a header.
    first_row: Row = ()


def recognised(row: Row, expected: Collection[str]) -> int:
    """How many of a row's cells are headings that the reader expects."""
    return len({key(cell[:200]) for cell in row[:200] if cell.strip()} & set(map(key, expected)))


def find_header(
    rows: Sequence[Row], expected: Collection[str], given: bool | None = None
) -> Header:
    """Look past titles and blank rows for the header, or find that there is none.

    ``given`` is the user's word on whether there is one.
    """
    filled = [number for number, row in enumerate(rows) if _filled(row)]
    if not filled:
        return Header([], len(rows), None)
    width = _commonest([len(rows[number]) for number in filled])
    usual = _commonest([_filled(rows[number]) for number in filled])
    # Titles have fewer cells than the table. A saved index has a cell but no heading.
    enough = min(usual, max(2, usual // 2))
    start = next(n for n in filled if _filled(rows[n]) + (not rows[n][0] and width == 2) >= enough)
    named = None if given is False else _named_row(rows, filled[:_TITLE_ROWS], start, expected)
    if named is not None:
        start, given = named, True
    header_score = 0 if given is not None else _header_score(rows[start], rows[start + 1 :])
    evidence: Literal["stated", "values", "none"] = (
        "stated" if given is not None else "values" if header_score else "none"
    )
    if given is False or header_score < 0:
        start = next((n for n in filled if not _is_title(rows[n], rows[n + 1 :], width)), start)
        used = max(1, *(_used(row[:width]) for row in rows[start:]))
        return Header([f"column_{n + 1}" for n in range(used)], start, None, evidence, rows[start])
    skip = start + 1 + _further_header_rows(rows[start + 1 : start + 3], expected)
    return Header(_names(rows[start], rows[skip:]), skip, rows[start], evidence)


def _named_row(
    rows: Sequence[Row], tried: list[int], start: int, expected: Collection[str]
) -> int | None:
    """The row that has the expected headings, unless those are values, as "comment" can be."""
    known = set(map(key, expected))
    scores = {n: len({key(cell[:200]) for cell in rows[n][:200]} & known) for n in tried}
    best = max(scores, key=scores.__getitem__)
    if scores[best] < (1 if best <= start else 2):
        return None
    # Files that were joined end to end repeat their header.
    below = [row for row in rows[best + 1 :] if row != rows[best]]
    unlike_values = _header_score(rows[best], below) >= 0
    if unlike_values or _filled(rows[best]) == scores[best]:
        return best
    columns = zip(rows[best], _columns(below, len(rows[best])), strict=True)
    headings = sum(key(cell) in known and cell.strip() not in one.values for cell, one in columns)
    numbered = any(NUMBER.fullmatch(cell.strip()) for cell in rows[best][:1])
    return (
        best
        if headings > 1 or (headings and key(rows[best][0]) in known and not numbered)
        else None
    )


def _further_header_rows(below: Sequence[Row], expected: Collection[str]) -> int:
    """A rule of dashes, the headings in another language, or the two extra rows of Qualtrics."""
    if len(below) == 2 and "".join(below[1]).startswith('{"ImportId"'):
        return 2
    if not below:
        return 0
    ruled = re.fullmatch(r"\s*-[-\s]*", "".join(below[0]))
    return bool(ruled) or recognised(below[0], expected) >= min(max(_filled(below[0]), 2), 3)


def is_sogou_header(row: Row) -> bool:
    """Whether a row heads an id and Sogou's three labels, in any of their usual names."""
    return tuple(map(meaning, row[1:4])) == SOGOU_TARGETS


def refuse_totals(row: Row, place: str) -> None:
    """A spreadsheet's last row of sums would pass for one more user, or one enormous example."""
    first, *others = [cell for cell in row if cell.strip()] or [""]
    if key(first[:200]) in _TOTALS and all(map(is_figure, others)):
        raise ProfilerError(f"{place}: {first!r} starts a row of totals; remove that row")


def _header_score(top: Row, below: Sequence[Row]) -> int:
    """Above 0 if a row reads as a header, below 0 if it reads as data, and 0 if nothing tells."""
    columns = _columns(below, len(top))
    if len(top) > 1 and not top[0] and columns[0].is_counter:
        return 1  # A saved index has no heading, whatever the others are.
    is_numbered = len(top) > 1 and list(top) == [*map(str, range(len(top)))]
    if is_numbered and not all(one.mostly(NUMBER) for one in columns):
        return 1  # pandas numbers the columns that have no names.
    votes = [_vote(cell.strip(), column) for cell, column in zip(top, columns, strict=True)]
    if sum(votes):
        return sum(votes)
    # If the votes cancel out, or a lone column gives none, read the row as data: dropping a real
    # row as a header does more harm than keeping a header as a row.
    return -1 if any(votes) or len(top) == 1 else 0


def _vote(cell: str, column: Column) -> int:
    """Above 0 if a cell is unlike the values under it, as a heading is; -2 if it is one of them."""
    if not cell or cell.lower() in MISSING:
        return 0
    top, values = Column("", [cell]), column.values
    if is_figure(cell) or cell in values or top.mostly(URL, EMAIL):
        return -2
    if top.is_coded and (not values or (column.is_coded and _has_shape_of(cell, values))):
        return -2
    if not values:
        return -2 * top.is_prose
    if all(map(is_figure, values)) or column.is_coded or column.not_language:
        return 2
    if top.is_prose:
        return -2 * (column.is_prose or len(cell) <= 2 * max(map(len, values)))
    is_short = len(values) > 2 and column.is_prose and 2 * len(cell) <= min(map(len, values))
    is_latin = bool(_IDENTIFIER.fullmatch(cell)) and column.mostly(_CHINESE, share=0.99)
    is_no_class = len(values) > 5 and min(Counter(values).values()) > 2
    return int(is_short or is_latin or is_no_class)


def _has_shape_of(cell: str, values: Sequence[str]) -> bool:
    shapes = {re.sub(r"\d+", "0", value) for value in values}
    return len(cell) in map(len, values) or re.sub(r"\d+", "0", cell) in shapes


def _is_title(row: Row, below: Sequence[Row], width: int) -> bool:
    """Whether a row above a table with no header is a line of prose, not its first row."""
    if _filled(row) > 1 or width == 1:
        return False
    (first,) = _columns(below, 1)
    return len(row) < width or (" " in row[0] and not any(" " in cell for cell in first.values))


def _names(header: Row, below: Sequence[Row]) -> list[str]:
    names = [" ".join(cell.split()) for cell in header]
    columns = [[c for c in one.cells if c.strip()] for one in _columns(below, len(names) + 1)]
    counted = len(below) > 1 and columns[0] == [str(n + 1) for n in range(len(below))]
    wider = columns[-1] and all(len(row) == len(names) + 1 for row in below)
    if counted and wider and not recognised(names[:1], ID_NAMES):
        names.insert(0, "")  # R leaves the row names' heading out altogether
    if names[0] in ("", "Unnamed: 0") and all(map(str.isdigit, columns[0])):
        names[0] = INDEX
    while not names[-1] and not columns[len(names) - 1]:
        names.pop()
    return distinct_names(names)


def distinct_names(headings: Row) -> list[str]:
    """Name a column that has no heading by its position, and add that to a repeated one."""
    names = {ROW: None}
    for position, heading in enumerate(headings, 1):
        name = heading.strip() or f"column_{position}"
        while name in names:
            name = f"{name} ({position})"
        names[name] = None
    return list(names)[1:]


class Headings:
    """A table's column names, found in any case or spacing, in Chinese, or by position from 1."""

    def __init__(self, names: Sequence[str], file: str = "") -> None:
        self.names, self._file = list(names), file
        self._spellings = [
            (spell, {spell(name): name for name in reversed(names)})
            for spell in (str, key, meaning)
        ]

    def of(self, file: str) -> "Headings":
        """The same columns in another file."""
        same = copy(self)
        same._file = file
        return same

    def named(self, wanted: str) -> str | None:
        """The column of this name, if there is one."""
        found = (names.get(spell(wanted)) for spell, names in self._spellings)
        return next(filter(None, found), None)

    def find(self, wanted: str | int) -> str | None:
        """The column of this name or position, if there is one."""
        wanted = str(wanted)
        in_range = wanted.isdecimal() and 0 < int(wanted) <= len(self.names)
        return self.named(wanted) or (self.names[int(wanted) - 1] if in_range else None)

    def require(self, wanted: str | int) -> str:
        """`find`, or an error that lists the columns there are."""
        if (found := self.find(wanted)) is None:
            raise ProfilerError(
                f"{self._file} has no column {wanted!r}; its columns are {listed(self.names)}"
            )
        return found


def require_column(names: Sequence[str], wanted: str | int, file: str) -> str:
    """Find the column that a user named, or raise an error that lists the columns.

    Parameters
    ----------
    names : sequence of str
        The table's headings.
    wanted : str or int
        A name, in any case or spacing, or a position from 1.
    file : str
        What the error calls the table.

    Returns
    -------
    str
        The heading, as the table spells it.

    Examples
    --------
    >>> from profiler.io import require_column
    >>> require_column(["User ID", "Text"], "user_id", "log.csv")
    'User ID'
    """
    return Headings(names, file).require(wanted)


def listed(names: Sequence[str]) -> str:
    """Names for a message."""
    return ", ".join(repr(name[:40]) for name in names[:30]) + (", ..." if names[30:] else "")


def _columns(rows: Sequence[Row], width: int) -> list[Column]:
    columns = zip_longest(*(row[:width] for row in [*rows, [""] * width]), fillvalue="")
    return [Column("", cells) for cells in columns]


def _filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def _used(row: Row) -> int:
    return max((position + 1 for position, cell in enumerate(row) if cell.strip()), default=0)


def _commonest(sizes: list[int]) -> int:
    return max(Counter(sizes).items(), key=lambda item: (item[1], item[0]))[0]
