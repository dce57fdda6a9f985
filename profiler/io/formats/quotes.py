"""Telling a quoted cell from a query that merely starts with a quotation mark.

A CSV parser takes any cell that starts with ``"`` to run on to the next ``"``, over any number
of other users' rows. Such cells are quoted properly here before the parser sees them.
"""

import re
from collections.abc import Iterable, Iterator

from profiler import limits

#: The delimiter of Hive, which quotes nothing.
HIVE = "\x01"
_ID = r"[\w-]+|[\w.+-]+@[\w.-]+"
_NEARBY_CHARACTERS = 2_000


class Quotes:
    """Cuts text into whole rows in which every quotation mark is well formed.

    Given the table's ``width``, a quoted cell whose further lines are all full rows is taken for
    two stray marks, and counted in ``doubtful``.
    """

    def __init__(self, delimiter: str, width: int | None = None) -> None:
        self.delimiter, self.width = delimiter, width
        self.doubtful = 0
        edge = re.escape(delimiter) + r"\r\n"
        self._harmless = re.compile(
            rf'(?:[^"]++|(?<=[^{edge}])"|"(?:[^"\r\n]++|"")*+" *+(?=[{edge}]))*+'
        )
        self._quoted = re.compile(r'"(?:[^"]++|"")*+("?)')
        self._closed = re.compile(rf" *[{edge}]")
        self._bare = re.compile(rf"[^{edge}]*")
        self._line = re.compile(r"[^\r\n]{0,10000}")
        self._row_start = re.compile(rf"(?:{_ID}){re.escape(delimiter)}(?! )", re.ASCII)

    def rows(self, blocks: Iterable[str]) -> Iterator[str]:
        """Runs of whole rows. One past the limit on a row is given as it stands, to be refused."""
        rest = ""
        for block in blocks:
            text = rest + block
            end = max(text.rfind("\n"), text.rfind("\r", 0, -1)) + 1  # never between CR and LF
            done, rest = self._mend(text[:end], final=len(text) > limits.ROW_CHARACTERS)
            rest += text[end:]
            if done:
                yield done
            if len(rest) > limits.ROW_CHARACTERS:
                break
        if rest:
            yield self._mend(rest if rest[-1] in "\r\n" else rest + "\n", final=True)[0]

    def _mend(self, text: str, final: bool) -> tuple[str, str]:
        """The rows that are complete, and the row of a cell whose closing mark may yet come."""
        if self.delimiter == HIVE or '"' not in text:
            return text, ""
        pieces: list[str] = []
        position, row_start, row_piece = 0, 0, (0, 0)
        while (start := _end(self._harmless, text, position)) < len(text):
            last_break = max(text.rfind(end, position, start) for end in "\r\n")
            if last_break >= 0:
                row_start, row_piece = last_break + 1, (len(pieces), last_break + 1 - position)
            pieces.append(text[position:start])
            position = _end(self._quoted, text, start)
            if position == len(text) and not final:
                count, cut = row_piece
                return "".join(pieces[:count]) + pieces[count][:cut], text[row_start:]
            cell = text[start:position]
            if not self._closed.match(text, position) or self._holds_rows(text, start, position):
                position = _end(self._bare, text, start)
                cell = '"' + text[start:position].replace('"', '""') + '"'
            pieces.append(cell)
        return "".join(pieces) + text[position:], ""

    def _holds_rows(self, text: str, start: int, end: int) -> bool:
        """Whether each further line of a cell is a full row: it has an id, or a nearby label."""
        if self.width is None or not re.search(r"[\r\n]", text[start:end]):
            return False
        *above, opening = _lines(text[max(start - _NEARBY_CHARACTERS, 0) : start])
        lines = _lines(text[start : _end(self._line, text, end)])[1:]
        holds = all(self._is_row(line, opening) for line in lines)
        if not holds and self.delimiter in text[start:end]:
            closing, *below = _lines(text[end : end + _NEARBY_CHARACTERS])
            holds = self._holds_labels(opening, text[start:end], closing, above + below)
        self.doubtful += holds
        return holds

    def _is_row(self, line: str, opening: str) -> bool:
        """Whether a line is full, and starts with an id like that of the cell's own row."""
        ids = [row.partition(self.delimiter)[0] for row in (line, opening)]
        alike = len({any(map(str.isdigit, user)) for user in ids}) == 1 or not opening
        full = line.count(self.delimiter) + 1 >= (self.width or 0)
        # Any other script is prose, unless it is numbered as the cell's own id is: 用户1, 用户2.
        shapes = {re.sub(r"\d+", "0", user) for user in ids}
        numbered = len(shapes) == 1 and "0" in shapes.pop()
        return full and (numbered or (alike and bool(self._row_start.match(line))))

    def _holds_labels(self, opening: str, cell: str, closing: str, around: list[str]) -> bool:
        """Whether a cell's lines are all as wide as rows, with a value of the rows around them."""
        # What is outside the marks keeps its place but is no evidence.
        before, after = (self.delimiter * part.count(self.delimiter) for part in (opening, closing))
        lines = _lines(before + cell + after)
        if any(line.count(self.delimiter) + 1 != self.width for line in lines):
            return False
        rows = [line.split(self.delimiter) for line in lines]
        nearby = {field for line in around for field in enumerate(line.split(self.delimiter))}
        return any(field[1] and field in nearby for row in rows for field in enumerate(row))


def _lines(text: str) -> list[str]:
    """Split at each run of line breaks, as a pattern would, but faster."""
    first, *rest = text.replace("\r", "\n").split("\n")
    return [first, *filter(None, rest[:-1]), *rest[-1:]]


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start
