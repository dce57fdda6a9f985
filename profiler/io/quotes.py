"""Telling a quoted cell from a query that merely starts with a quotation mark.

A CSV parser takes any cell that starts with ``"`` to run on to the next ``"``, over any number
of other users' rows. Such cells are quoted properly here before the parser sees them.
"""

import re
from collections.abc import Iterable, Iterator

from profiler import limits

#: The delimiter of Hive, which quotes nothing.
HIVE = "\x01"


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
        self._row_start = re.compile(rf"[\w-]+{re.escape(delimiter)}(?! )", re.ASCII)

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
        """Whether each further line of a cell is a full row that starts with an id."""
        if self.width is None or not re.search(r"[\r\n]", text[start:end]):
            return False
        lines = re.split(r"[\r\n]+", text[start : _end(self._line, text, end)])[1:]
        holds = all(
            self._row_start.match(line) and line.count(self.delimiter) + 1 >= self.width
            for line in lines
        )
        self.doubtful += holds
        return holds


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start
