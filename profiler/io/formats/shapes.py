"""What a table's rows look like, to tell them from the lines of one text."""

import re
from collections import Counter
from collections.abc import Sequence

#: What all the values of a column of ids, labels or times may have in common.
_TRAITS = {
    "figure": re.compile(r" ?[-+]?\d[-\d.:/ TZ+]*"),
    "ascii": re.compile(r"[ -~]*"),
    "numbered": re.compile(r"\D*\d.*"),
    "short": re.compile(r"[^，。！？；：、!?…]{0,64}"),
    "unpadded": re.compile(r"\S.*"),
    "few words": re.compile(r" ?\S*( \S*){0,2}"),
}
#: With fewer distinct values, it may be chance that every one has a digit.
_ENOUGH_VALUES = 10


class RowShape:
    """The traits of each column, learned from the rows at the start of a file."""

    def __init__(self, rows: Sequence[list[str]], width: int, delimiter: str) -> None:
        self._width, self._delimiter = width, delimiter
        self._rows = [row for row in rows if len(row) >= width]
        self._columns: dict[int, tuple[set[str], set[str]]] = {}

    def are_rows(self, before: list[str], lines: list[str]) -> bool:
        """Whether the lines of a quoted cell, which follows the fields ``before``, look like rows.

        They do if the first completes its own row, and most of the others could stand alone.
        """
        text = len(before)
        if text >= self._width:  # a mark after a comma, in a text that was not quoted
            text, before = self._width - 1, before[: self._width - 1]
        first, *others = (line.split(self._delimiter) for line in lines)
        others = [fields for fields in others if "".join(fields).strip()]
        if not self._is_row([*before, *first], text, before):
            return False
        return 2 * sum(self._is_row(fields, text, before) for fields in others) > len(others)

    def _is_row(self, fields: list[str], text: int, before: list[str]) -> bool:
        """Whether the fields around the column ``text``, which takes any extra ones, fit."""
        extra = len(fields) - self._width
        if extra < 0 or text < 0:
            return False
        cells = dict(enumerate([*fields[:text], "", *fields[text + extra + 1 :]]))
        fit = True
        for position, cell in cells.items():
            if cell.strip():
                traits, labels = self._column(position)
                if cell in labels and position > 0:
                    return True
                if position < text and before[position].strip():
                    traits = traits & _traits(before[position])
                fit &= traits <= _traits(cell)
        return fit

    def _column(self, position: int) -> tuple[set[str], set[str]]:
        """The traits that all of a column's values have, and the values that recur in it."""
        if position not in self._columns:
            values = Counter(row[position] for row in self._rows if row[position].strip())
            traits = set(_TRAITS).intersection(*map(_traits, values))
            shapes = {re.sub(r"\d+", "0", value) for value in values}
            if len(values) < _ENOUGH_VALUES and len(shapes) > 1:
                traits.discard("numbered")
            self._columns[position] = traits, {value for value, n in values.items() if n > 1}
        return self._columns[position]


def _traits(value: str) -> set[str]:
    return {name for name, pattern in _TRAITS.items() if pattern.fullmatch(value)}
