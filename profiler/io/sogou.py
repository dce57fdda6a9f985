"""The Sogou layout: a line a user, ``ID [age gender education] query...``, with no quoting."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile

import pandas as pd

from profiler.errors import ProfilerError
from profiler.io.columns import SOGOU_TARGETS, USER_NAMES, is_varied, recognised
from profiler.io.decoding import TextFile
from profiler.progress import notices

_COPY_SEPARATOR = "###__###"
_ID = re.compile(r" *[\w.@:=+/-]+ *")
_HEX_ID = re.compile(r"[0-9A-Fa-f]{32}")
_CODES = re.compile(r"[0-6]?\t[0-2]?\t[0-6]?")
_CODE = re.compile(r" *(-?\d(\.0)?)? *")


class SogouFile:
    """A ``.TRAIN`` or ``.TEST`` file. A user's queries stay one string from start to end."""

    def __init__(self, text: TextFile) -> None:
        self.text = text
        lines = text.head.split(text.line_end, 200)[:200]
        self._is_copy = any(_COPY_SEPARATOR in line for line in lines[:3])
        rows = [line.replace(_COPY_SEPARATOR, "\t").strip("\r\n").split("\t") for line in lines]
        self._above = list(takewhile(self._is_preamble, rows[:30]))
        self._rows = [row for row in rows[len(self._above) :] if any(map(str.strip, row))]
        coded = [row for row in self._rows if _CODES.fullmatch("\t".join(row[1:4])) and row[1]]
        self.targets = SOGOU_TARGETS if 2 * len(coded) > len(self._rows) else ()

    def _is_preamble(self, row: list[str]) -> bool:
        """A blank line, a title, or the header that some copies have."""
        if self._is_copy and recognised(row[:5], USER_NAMES) > 1 and not re.search(r"\d", row[0]):
            return True
        return not any(row[2:]) and not _ID.fullmatch(row[0])

    @property
    def fits(self) -> bool:
        """Whether the file has this layout, rather than being a table."""
        rows = self._rows
        if self._is_copy:
            return True
        if len(self._above) >= min(len(rows) + 3, 30) or any(
            recognised(re.split("[,;|\t]", "\t".join(row)), USER_NAMES) > 1 for row in self._above
        ):
            return False
        plain = [row for row in rows if _ID.fullmatch(row[0])]
        if len(plain) < 0.8 * len(rows) or not any(len(row) > 1 for row in plain):
            return False
        numbered = [bool(re.search(r"\d", row[0])) for row in rows]
        for row, has_digit in zip(rows[:30], numbered, strict=False):
            if not has_digit and recognised(row[:8], USER_NAMES) > (row is not rows[0]):
                return False
        is_coded = _CODES.fullmatch("\t".join(rows[0][1:4]))
        if not numbered[0] and not is_coded and all(numbered[1:]) and len(rows) > 1:
            return False  # a header with unusual names
        if self.targets:
            return any(len(row) > 4 for row in rows)
        width, count = Counter(map(len, rows)).most_common(1)[0]
        ids = {row[0] for row in rows}
        return (
            ".test" in self.text.file.name.lower()
            or count < 0.8 * len(rows)
            or width > 20
            or (len(ids) == len(rows) and all(map(_HEX_ID.fullmatch, ids)))
            or all(is_varied([r[n] for r in rows if len(r) > n]) for n in range(1, width))
        )

    def frames(self, texts: bool) -> Iterator[pd.DataFrame]:
        """Columns ``id``, the targets and, if asked for, ``text``, indexed by line number."""
        names = ["id", *self.targets]
        if texts and (titles := [row[0] for row in self._above if row[0].strip()]):
            notices.info("%s: skipped the heading %r", self.text.file.name, titles[0][:60])
        width, first = len(names), 1
        for lines in self.text.lines(rough=not texts):
            numbers, rows = [], []
            for number, line in enumerate(lines, first):
                if not line or line.isspace() or number <= len(self._above):
                    continue
                if self._is_copy:
                    line = line.replace(_COPY_SEPARATOR, "\t")
                fields = line.split("\t", width)
                if len(fields) <= width:
                    fields = [*line.strip("\r\n").split("\t"), ""]
                if len(fields) <= width or not all(map(_CODE.fullmatch, fields[1:width])):
                    raise ProfilerError(
                        f"{self.text.file.name}, row {number}: expected an id and then codes for "
                        "age, gender and education, as in the rows before"
                    )
                if not texts:
                    fields = [self.text.refine(fields[0]), *fields[1:width]]
                if " " in fields[0].strip():
                    raise ProfilerError(
                        f"{self.text.file.name}, row {number}: {fields[0][:60]!r} is no user id; "
                        "a user's queries must be on one line"
                    )
                numbers.append(number)
                rows.append(fields)
            first += len(lines)
            frame = pd.DataFrame(rows, numbers, [*names, "text"] if texts else names, object)
            yield frame.astype(dict.fromkeys(names, "str"))
