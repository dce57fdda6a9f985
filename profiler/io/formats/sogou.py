"""The Sogou layout: a line a user, ``ID [age gender education] query...``, with no quoting.

Copies with other separators are turned into that a line at a time.
"""

import re
from collections.abc import Iterator
from itertools import takewhile
from statistics import mode

import pandas as pd

from profiler.errors import ProfilerError
from profiler.io.decoding import TextFile
from profiler.io.evidence import Column
from profiler.io.formats.quotes import Quotes
from profiler.io.header import is_sogou_header, recognised, refuse_totals
from profiler.io.headings import SOGOU_TARGETS, USER_NAMES
from profiler.io.strings import STRING
from profiler.progress import notices

_COPY_SEPARATOR = "###__###"
_ID = re.compile(r" *[\w.@:=+/-]+ *")
_HEX_ID = re.compile(r"[0-9A-Fa-f]{32}")
_CODES = re.compile("\t".join(rf" *(?:(?:[0-{top}]|-1)(?:\.0)?)? *" for top in (6, 2, 6)))
_CODE = re.compile(r" *(-?\d(\.0)?)? *")
#: How a line starts once a spreadsheet has saved it: quoted, or with another delimiter.
_RESAVED = re.compile(r'"[\w-]+"([\t,;])|[\w-]+([,;])', re.ASCII)
#: A cell that a spreadsheet has quoted for the comma or the quotation mark in it.
_QUOTED_CELL = re.compile(r'(?<=\t)"([^"\t,]*(?:,|"")(?:[^"\t]|"")*+)"(?![^\t\r\n])')


class SogouFile:
    """A ``.TRAIN`` or ``.TEST`` file. A user's queries stay one string from start to end."""

    def __init__(self, text: TextFile) -> None:
        self.text = text
        lines = text.head.split(text.line_end, 200)[:200]
        self._is_copy = any(_COPY_SEPARATOR in line for line in lines[:3])
        marks = [found[1] or found[2] for found in map(_RESAVED.match, lines) if found]
        self._resaved = marks[-1] if 2 * len(marks) > sum(map(bool, lines)) else None
        self.delimiter = self._resaved or "\t"
        # A spreadsheet pads rows to one width, and then the quotation marks are its own.
        padded = sum(line.rstrip("\r\n").endswith("\t\t") for line in lines)
        self._is_padded = 2 * padded > sum(map(bool, lines))
        rows = [self._tabbed(line).strip("\r\n").split("\t") for line in lines]
        self._rows = [row for row in rows if any(map(str.strip, row))]
        longer = [row for row in self._rows if any(row[2:]) or _is_numbered(row)]
        self.targets = SOGOU_TARGETS if 2 * sum(map(_is_coded, longer)) > len(longer) else ()
        self._above = list(takewhile(self._is_preamble, rows[:30]))
        self._rows = [row for row in rows[len(self._above) :] if any(map(str.strip, row))]

    def _tabbed(self, line: str) -> str:
        """A line of any copy as the original has it."""
        if self._is_copy:
            return line.replace(_COPY_SEPARATOR, "\t")
        if self._resaved:
            quotes = Quotes(self._resaved)
            row = "".join(quotes.rows([re.sub("[\r\n]", "", line) + "\n"]))
            return "\t".join(next(quotes.fields(row)))
        if self._is_padded and '"' in line:
            return _QUOTED_CELL.sub(lambda cell: cell[1].replace('""', '"'), line)
        return line

    def _is_preamble(self, row: list[str]) -> bool:
        """A blank line, a title, or the header that some copies have."""
        if any(row[2:]) or (self._is_copy and any(row[1:])):
            return self._is_header(row) or (self.targets != () and not any(row[2:]))
        if self.targets or not _ID.fullmatch(row[0]):
            return True
        # A word alone on a line is a user with no queries, unless the other ids are unlike it.
        users = [other for other in self._rows if any(other[1:])]
        like = _has_hex_id if all(map(_has_hex_id, users)) else _is_numbered
        return not any(row[1:]) and not like(row) and all(map(like, users))

    def _is_header(self, row: list[str]) -> bool:
        if self._is_copy:
            return recognised(row[:5], USER_NAMES) > 1 and not _is_numbered(row)
        # Rows that stay under their headings, if only by quoting, are a table, where 0 is a class.
        overrun = sum(any(other[5:]) and not other[4].startswith('"') for other in self._rows)
        is_log = not self._resaved and not any(row[5:]) and 2 * overrun >= len(self._rows) - 1
        return bool(self.targets) and is_log and is_sogou_header(row)

    @property
    def fits(self) -> bool:
        """Whether the file has this layout, rather than being a table."""
        rows = self._rows
        if self._is_copy or any(map(is_sogou_header, self._above)):
            return True
        if len(self._above) >= min(len(rows) + 3, 30) or any(
            recognised(re.split("[,;|\t]", "\t".join(row)), USER_NAMES) > 1 for row in self._above
        ):
            return False
        plain = [row for row in rows if _ID.fullmatch(row[0])]
        if len(plain) < 0.8 * len(rows) or not any(len(row) > 1 for row in plain):
            return False
        numbered = list(map(_is_numbered, rows))
        for row, has_digit in zip(rows[:30], numbered, strict=False):
            if not has_digit and recognised(row[:8], USER_NAMES) > (row is not rows[0]):
                return False
        if not numbered[0] and not _is_coded(rows[0]) and all(numbered[1:]) and len(rows) > 1:
            return False  # a header with unusual names
        named = ".test" in self.text.file.name.lower()
        hexed = all(map(_has_hex_id, rows)) and len({row[0] for row in rows}) == len(rows)
        if self.delimiter != "\t":  # any table may look so: ask for more signs
            ragged = _is_ragged([sum(map(bool, row)) for row in rows])
            return hexed or ragged if self.targets else ragged and (named or hexed)
        if self.targets:
            return any(len(row) > 4 for row in rows)
        widths = list(map(len, rows))
        cells = ([row[n] for row in rows if len(row) > n] for n in range(min(max(widths), 6)))
        users, *queries = (Column("", column) for column in cells)
        if users.repeats and not users.is_coded:
            return False  # labels, and then texts
        if _is_ragged(widths) and mode(widths) <= 20 and not users.repeats:
            return True
        # Rows of one width are a table, unless their name says otherwise and all cells are queries.
        are_queries = all(one.may_be_text and (one.is_varied or len(rows) < 5) for one in queries)
        return are_queries and (named or hexed or _is_ragged(widths))

    def frames(self, texts: bool) -> Iterator[pd.DataFrame]:
        """Columns ``id``, the targets and, if asked for, ``text``, indexed by line number."""
        names = ["id", *self.targets]
        if texts and (titles := [row[0] for row in self._above if row[0].strip()]):
            notices.info("%s: skipped the heading %r", self.text.file.name, titles[0][:60])
        width, first, last = len(names), 1, (0, "")
        for lines in self.text.lines():
            numbers, rows = [], []
            for number, line in enumerate(lines, first):
                line = self._tabbed(line)
                if not line or line.isspace() or number <= len(self._above):
                    continue
                fields, last = line.split("\t", width), (number, line)
                if len(fields) <= width:
                    fields = [*line.strip("\r\n").split("\t"), ""]
                if len(fields) <= width or not all(map(_CODE.fullmatch, fields[1:width])):
                    refuse_totals(fields, f"{self.text.file.name}, row {number}")
                    raise ProfilerError(
                        f"{self.text.file.name}, row {number}: expected an id and then codes for "
                        "age, gender and education, as in the rows before"
                    )
                if not texts:
                    fields = fields[:width]
                if " " in fields[0].strip():
                    raise ProfilerError(
                        f"{self.text.file.name}, row {number}: {fields[0][:60]!r} is no user id; "
                        "a user's queries must be on one line"
                    )
                numbers.append(number)
                rows.append(fields)
            first += len(lines)
            frame = pd.DataFrame(rows, numbers, [*names, "text"] if texts else names, object)
            yield frame.astype(dict.fromkeys(names, STRING))
        if texts:
            self._refuse_footer(last[1].strip("\r\n").split("\t"), last[0])

    def _refuse_footer(self, row: list[str], number: int) -> None:
        place = f"{self.text.file.name}, row {number}"
        refuse_totals(row, place)
        if not self.targets and row[0].strip() and not any(row[1:]) and self._is_preamble(row):
            raise ProfilerError(f"{place}: {row[0][:60]!r} is unlike the user ids; remove that row")


def _is_coded(row: list[str]) -> bool:
    return bool(_CODES.fullmatch("\t".join(row[1:4])) and "".join(row[1:4]).strip())


def _is_numbered(row: list[str]) -> bool:
    return bool(re.search(r"\d", row[0]))


def _has_hex_id(row: list[str]) -> bool:
    return bool(_HEX_ID.fullmatch(row[0]))


def _is_ragged(widths: list[int]) -> bool:
    """Whether rows are too uneven, or too wide, for a table."""
    usual = mode(widths)
    return widths.count(usual) < 0.8 * len(widths) or usual > 20
