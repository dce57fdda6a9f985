"""What a table's rows look like, to tell them from the lines of one text."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby

#: What all the values of a column of ids, labels or times may have in common.
_TRAITS = {
    "figure": re.compile(r" ?[-+]?\d[-\d.:/ TZ+]*"),
    "ascii": re.compile(r"[ -~]*"),
    "no sentence": re.compile(r"[^，。！？；：、!?…]{0,64}"),
    "unpadded": re.compile(r"\S.*"),
    "few words": re.compile(r" ?\S*( \S*){0,2}"),
    "numbered": re.compile(r"\D*\d.*"),
    "one word": re.compile(r" ?\S*"),
    "not ascii": re.compile(r".*[^ -~].*"),
    "name": re.compile(r"[\w .@+=/·'-]*"),
}
#: A few values may share these by chance.
_WEAK_TRAITS = {"numbered", "one word", "not ascii", "name"}
_ENOUGH_VALUES = 20


class _Column:
    """What the values of one column have in common."""

    def __init__(self, cells: list[str]) -> None:
        counts = Counter(cell for cell in cells if cell.strip())
        self.labels = {value for value, count in counts.items() if count > 1}
        self._traits = set(_TRAITS).intersection(*map(_traits, counts)) if counts else set()
        self._lengths = range(10**9)
        # One user's many rows are a single example of an id.
        if sum(1 for _ in groupby(cells)) < _ENOUGH_VALUES or not counts:
            alike = len({re.sub(r"\d+", "0", value) for value in counts}) == 1
            self._traits -= _WEAK_TRAITS - ({"numbered"} if alike else set())
        elif "figure" not in self._traits:
            self._lengths = range(min(map(len, counts)) // 2, 2 * max(map(len, counts)) + 2)

    def fits(self, cell: str, own: str) -> bool:
        """Whether a cell is like the column's values, as far as the row's ``own`` value is."""
        if not own.strip():
            return self._traits <= _traits(cell) and len(cell) in self._lengths
        sized = len(cell) in self._lengths or len(own) not in self._lengths
        return sized and self._traits & _traits(own) <= _traits(cell)


class RowShape:
    """The traits of each column, learned from the rows at the start of a file."""

    def __init__(self, rows: Sequence[list[str]], width: int, delimiter: str) -> None:
        self._rows, self._width, self._delimiter = rows, width, delimiter

    def are_rows(self, before: list[str], lines: list[str]) -> bool:
        """Whether the lines of a quoted cell, which follows the fields ``before``, look like rows.

        They do if the first completes its own row, and most of the others could stand alone.
        """
        before = before[: max(self._width - 1, 0)]  # more belong to a text that was not quoted
        first, *others = (line.split(self._delimiter) for line in lines)
        others = [fields for fields in others if "".join(fields).strip()]
        rows = sum(self._is_row(fields, before, fields is others[-1]) for fields in others)
        return 2 * rows > len(others) and self._is_row([*before, *first], before, is_last=False)

    def _is_row(self, fields: list[str], before: list[str], is_last: bool) -> bool:
        """Whether the fields around the quoted cell's column, which takes any extra ones, fit."""
        text, extra = len(before), len(fields) - self._width
        if extra < 0:
            return False
        fit = True
        for position, column in enumerate(self._columns):
            cell = fields[position if position < text else position + extra]
            if position == text or not cell.strip():
                continue
            # The fields after the closing mark are the row's own, so they are no evidence.
            if cell in column.labels and position > 0 and not (is_last and position > text):
                return True
            fit &= column.fits(cell, before[position] if position < text else "")
        return fit

    @cached_property
    def _columns(self) -> list[_Column]:
        full = [row for row in self._rows if len(row) >= self._width]
        return [_Column([row[position] for row in full]) for position in range(self._width)]


def _traits(value: str) -> set[str]:
    return {name for name, pattern in _TRAITS.items() if pattern.fullmatch(value)}
