"""Telling a quoted cell from a text that merely starts with a quotation mark.

A CSV parser takes any cell that starts with ``"`` to run on to the next ``"``, over any number
of other users' rows. Such cells are quoted properly here before the parser sees them.
"""

import re
from collections.abc import Callable, Iterable, Iterator

from profiler import limits

_DOUBLED = r'(?:[^"]++|"")*+'
#: Spark writes a quotation mark inside a cell as ``\"``, and a backslash as ``\\``.
_BACKSLASHED = r'(?:[^"\\]++|\\[\s\S]|"")*+'
_ESCAPE = re.compile(r'\\(["\\])')
_LINE = re.compile(r"[^\r\n]*")


class RowsInCellError(Exception):
    """The next row has a quoted cell whose lines look like rows of the table."""


class Quotes:
    """Cuts text into whole rows in which every quotation mark is well formed.

    With ``quoting`` off, every mark is text. ``are_rows`` is asked about each cell of several
    lines; it is given the row's fields before the cell, and the lines that the cell spans.
    """

    def __init__(
        self,
        delimiter: str,
        quoting: bool = True,
        are_rows: Callable[[list[str], list[str]], bool] | None = None,
    ) -> None:
        self._delimiter, self._quoting, self._are_rows = delimiter, quoting, are_rows
        self._edge = edge = re.escape(delimiter) + r"\r\n"
        self._closed = re.compile(rf" *[{edge}]")
        self._bare = re.compile(rf"[^{edge}]*")
        self._row = re.compile(rf'((?:[^"\r\n]++|(?<=[^{edge}])"|"{_DOUBLED}"?)*+)(?:\r\n?|\n)')
        self._field = re.compile(rf'(?:"({_DOUBLED})")?([^{edge}]*)[{edge}]')
        self._use_escapes(backslashed=False)

    def rows(self, blocks: Iterable[str]) -> Iterator[str]:
        """Runs of whole rows. One past the limit on a row is given as it stands, to be refused."""
        rest = ""
        for block in blocks:
            text = rest + block
            end = max(text.rfind("\n"), text.rfind("\r", 0, -1)) + 1  # never between CR and LF
            rest = text[end:]
            for done, left in self._mend(text[:end], final=len(text) > limits.ROW_CHARACTERS):
                rest = left + rest
                if done:
                    yield done
            if len(rest) > limits.ROW_CHARACTERS:
                break
        if rest:
            for done, _ in self._mend(rest if rest[-1] in "\r\n" else rest + "\n", final=True):
                yield done

    def fields(self, rows: str) -> Iterator[list[str]]:
        """The fields of each row that `rows` gave; none for an empty line.

        The ``csv`` module would refuse a long field, unless its process-wide limit were raised.
        """
        for found in self._row.finditer(rows):
            row = found[1]
            if self._quoting and '"' in row:
                cells = self._field.findall(row + "\n")
                yield [quoted.replace('""', '"') + bare for quoted, bare in cells]
            elif self._quoting:
                yield row.split(self._delimiter) if row else []
            else:
                yield from (n.split(self._delimiter) if n else [] for n in _lines(row))

    def _use_escapes(self, backslashed: bool) -> None:
        self._backslashed, edge = backslashed, self._edge
        plain = r'[^"\\\r\n]' if backslashed else r'[^"\r\n]'
        self._harmless = re.compile(
            rf'(?:[^"]++|(?<=[^{edge}])"|"(?:{plain}++|"")*+" *+(?=[{edge}]))*+'
        )
        self._quoted = re.compile(rf'"{_BACKSLASHED if backslashed else _DOUBLED}"?')

    def _stray_marks(self, text: str, inside: str) -> int:
        cell = rf'(?<![^{self._edge}])"{inside}"(?=[{self._edge}])'
        return re.sub(cell, "", text).count('"')

    def _mend(self, text: str, final: bool) -> Iterator[tuple[str, str]]:
        """Give the complete rows, and the row of a cell whose closing mark may yet come.

        They are yielded, so that the rows before a `RowsInCellError` are counted first.
        """
        if not self._quoting or '"' not in text:
            yield text, ""
            return
        if not self._backslashed and '\\"' in text:
            self._use_escapes(
                self._stray_marks(text, _BACKSLASHED) < self._stray_marks(text, _DOUBLED)
            )
        done: list[str] = []
        row: list[str] = []
        position = row_start = 0
        while (start := _end(self._harmless, text, position)) < len(text):
            if last_break := max(text.rfind(end, position, start) for end in "\r\n") + 1:
                done += [*row, text[position:last_break]]
                row, position, row_start = [], last_break, last_break
            row.append(text[position:start])
            position = _end(self._quoted, text, start)
            if position == len(text) and not final:
                yield "".join(done), text[row_start:]
                return
            cell = text[start:position]
            if not self._closed.match(text, position):
                position = _end(self._bare, text, start)
                cell = '"' + text[start:position].replace('"', '""') + '"'
            elif self._holds_rows(row, cell, text[position : _end(_LINE, text, position)]):
                yield "".join(done), ""
                raise RowsInCellError
            elif self._backslashed:
                cell = _ESCAPE.sub(lambda found: found[1].replace('"', '""'), cell)
            row.append(cell)
        yield "".join([*done, *row, text[position:]]), ""

    def _holds_rows(self, row: list[str], cell: str, after: str) -> bool:
        if self._are_rows is None or not ("\n" in cell or "\r" in cell):
            return False
        before = "".join(row)
        if before.startswith('"'):  # the rows are quoted, and the cell's lines are not
            return False
        return self._are_rows(next(self.fields(before + "\n"))[:-1], _lines(cell[1:-1] + after))


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start
