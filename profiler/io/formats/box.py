"""Tables drawn in a box, as Beeline, MySQL and Spark's ``show`` print them."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

import pyarrow as pa

from profiler.errors import ProfilerError
from profiler.io.decoding import TextFile
from profiler.io.formats.cells import unpack_lists
from profiler.io.formats.sheet import batch, check_width, chosen, transposed
from profiler.io.header import Header, distinct_names
from profiler.io.source import Source

_RULE = re.compile(r"\+-[-+]*\+\s*")
_TOP = re.compile(r"(?m)^(\+-[-+]*\+) *\r?\n\|.*\n(\+-)?")
_TABLE_PREFIX = re.compile(r"^\w+\.(?=\S)")
_LINES_ABOVE = 100  # a client's greeting and log


def _head(text: TextFile) -> str:
    return text.head[:100_000].replace(text.line_end, "\n")


def is_box(text: TextFile) -> bool:
    """Whether a rule and a row come near the start, and boxed lines are most of what follows."""
    head = _head(text)
    top = _TOP.search(head)
    if not top or head.count("\n", 0, top.start()) > _LINES_ABOVE:
        return False
    lines = head[top.start() :].split("\n", 200)[:200]
    is_in_cell = head.count('"', 0, top.start()) % 2
    return not is_in_cell and 2 * sum(line.startswith(("|", "+-")) for line in lines) > len(lines)


class Box:
    """A boxed table, as a `Sheet`. ``NULL`` is empty, and the heading ``t.age`` is ``age``."""

    format = "box"
    delimiter: str | None = None

    def __init__(self, text: TextFile, source: Source) -> None:
        self.name, self._text = text.file.name, text
        rule, second_rule = next(_TOP.finditer(_head(text))).groups()
        self._width = rule.removesuffix("--+" if rule.endswith("+--+") else "").count("+") - 1
        check_width(self._width, self.name)
        self._headings: list[str] | None = None
        self.header = Header(distinct_names([""] * self._width), 0, None)
        if second_rule if source.header is None else source.header:
            self._headings = next(chain.from_iterable(r.values() for r in self._rows(False)))
            short = [_TABLE_PREFIX.sub("", heading) for heading in self._headings]
            names = short if len(set(short)) == len(short) else self._headings
            self.header = Header(distinct_names(names), 0, names)

    def batches(
        self, overflow: bool = False, columns: Sequence[str] | None = None
    ) -> Iterator[pa.Table]:
        wanted = chosen(self.header, columns)
        for numbered in self._rows(overflow):
            # Beeline prints the headings again every hundred rows.
            rows = {number: row for number, row in numbered.items() if row != self._headings}
            cells = transposed(list(rows.values()), self._width)
            yield batch(list(wanted), [unpack_lists(cells[n]) for n in wanted.values()], list(rows))

    def _rows(self, overflow: bool) -> Iterator[dict[int, list[str]]]:
        number, rule, row, ruled = 0, "", "", True
        for lines in self._text.lines():
            rows = {}
            for line in map(str.rstrip, lines):
                number += 1
                if not row and _RULE.fullmatch(line):
                    rule, ruled = line, True
                elif row or (rule and line.startswith("|")):
                    row, ruled = f"{row}\n{line}" if row else line, False
                    self._text.check_row(row)
                    # Otherwise a line break in a cell has carried the row on to the next line.
                    if row.endswith("|") and row.count("|") > self._width:
                        rows[number - row.count("\n")] = self._cells(row, rule, number, overflow)
                        row = ""
                elif (line and not ruled) or line.startswith("only showing top"):
                    raise ProfilerError(
                        f"{self.name}, row {number}: {line[:60]!r} breaks off the table; export "
                        "all of it as CSV"
                    )
            yield rows
        if not ruled:
            raise ProfilerError(f"{self.name} is cut short: its table has no closing line")

    def _cells(self, row: str, rule: str, number: int, overflow: bool) -> list[str]:
        """Split a row. Where a cell holds a bar, the rule or the padding tells the real ones."""
        corners = [found.start() for found in re.finditer(r"\+", rule)][: self._width + 1]
        cells = row[1:-1].split("|")
        if len(cells) > self._width and all(row[n : n + 1] == "|" for n in corners):
            cells = [row[left + 1 : right] for left, right in pairwise(corners)]
        elif len(cells) > self._width:
            cells = re.split(r"(?<= )\|(?= )", row[1:-1], maxsplit=(self._width - 1) * overflow)
        if len(cells) != self._width:
            raise ProfilerError(
                f"{self.name}, row {number}: a cell holds a '|', so the columns cannot be told "
                "apart; export the table as CSV"
            )
        return ["" if cell == "NULL" else cell for cell in map(str.strip, cells)]
