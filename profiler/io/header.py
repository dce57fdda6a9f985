"""Which row of a table is its header, and which column is what."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from profiler.errors import ProfilerError
from profiler.io.values import MISSING

#: The name given to a saved index: a first column of whole numbers, with no heading.
INDEX = "_index"
#: The column that holds each row's number in its file, as a spreadsheet would show it.
ROW = "_row"
SOGOU_TARGETS = ("age", "gender", "education")
_TITLE_ROWS = 30

# The usual headings, as `key` spells them, the surest first.
_IDS = "userid uid 用户id 用戶id 用户编号 用户标识 anonid customerid authorid memberid deviceid"
ID_NAMES = (*_IDS.split(), "user", "用户", "用戶", "username", "用户名", "author", "id", "编号")
_TEXTS = (
    "text texts querylist query queries content 搜索词 搜索詞 内容 內容 文本 查询词 查询 关键词"
)
TEXT_NAMES = (*_TEXTS.split(), "搜索内容", "评论", "正文", "review", "comment", "tweet", "keyword")
_TIMES = "time timestamp datetime querytime eventtime 时间 時間 搜索时间 date 日期 ts dt day"
_LABELS = {"性别": "gender", "性別": "gender", "sex": "gender", "年龄": "age", "年齡": "age"}
_LABELS |= {"学历": "education", "學歷": "education", "edu": "education"}
_LABELS |= {"标签": "label", "类别": "category"}
USER_NAMES = (*ID_NAMES, *TEXT_NAMES, *_LABELS, *_LABELS.values())
_TOTALS = ("total", "totals", "grandtotal", "sum", "合计", "总计", "合計", "總計")

_NUMBER = re.compile(r"\s*[+-]?\d[\d.,]*(?:[eE][+-]?\d+)?\s*")
_DATE = re.compile(r"\s*(?:\d{4}[-/.年]\d\d?[-/.月]\d|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?:\d\d)")
_DIGIT = re.compile(r"\d")

Row = Sequence[str]


def key(name: str) -> str:
    """A heading without its case, width, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name[:200]).casefold()) or name


@dataclass(frozen=True)
class Header:
    """The columns' names, and the number of rows above the data."""

    names: list[str]
    skip: int
    #: The header row as it was written; None in a file without one.
    cells: Row | None


def recognised(row: Row, expected: Collection[str]) -> int:
    """How many of a row's cells are headings that the reader expects."""
    return len({key(cell) for cell in row[:200] if cell.strip()} & set(map(key, expected)))


def find_header(
    rows: Sequence[Row], expected: Collection[str], given: bool | None = None
) -> Header:
    """Look past titles and blank rows for the header, or find that there is none."""
    filled = [number for number, row in enumerate(rows) if _filled(row)]
    if not filled:
        return Header([], len(rows), None)
    width = _commonest([len(rows[number]) for number in filled])
    usual = _commonest([_filled(rows[number]) for number in filled])
    start = next(n for n in filled if _filled(rows[n]) >= min(usual, max(2, usual // 2)))
    best = max(filled[:_TITLE_ROWS], key=lambda number: recognised(rows[number], expected))
    score = recognised(rows[best], expected)
    if given is not False and (score > 1 or (score and best <= start)):
        start = best
    elif not (_is_header(rows[start], rows[start + 1 :]) if given is None else given):
        start = next((n for n in filled if not _is_title(rows[n], rows[n + 1 :], width)), start)
        used = max(1, *(_used(row[:width]) for row in rows[start:]))
        return Header([f"column_{n + 1}" for n in range(used)], start, None)
    skip = start + 1 + any(_ends_header(row, expected) for row in rows[start + 1 : start + 2])
    return Header(_names(rows[start], rows[skip:]), skip, rows[start])


def _ends_header(row: Row, expected: Collection[str]) -> bool:
    """Whether the row under a header is a rule of dashes, or the headings in another language."""
    ruled = re.fullmatch(r"\s*-[-\s]*", "".join(row))
    return bool(ruled) or recognised(row, expected) >= min(max(_filled(row), 2), 3)


def is_sogou_header(row: Row) -> bool:
    """Whether a row heads an id and Sogou's three labels, in any of their usual names."""
    return tuple(map(_meaning, row[1:4])) == SOGOU_TARGETS


def refuse_totals(row: Row, place: str) -> None:
    """A spreadsheet's last row of sums would pass for one more user, or one enormous example."""
    first, *others = [cell for cell in row if cell.strip()] or [""]
    if key(first) in _TOTALS and all(map(_is_figure, others)):
        raise ProfilerError(f"{place}: {first!r} starts a row of totals; remove that row")


def _is_header(top: Row, below: Sequence[Row]) -> bool:
    """Words above numbers speak for a header; a number, a code or a recurring value for data."""
    headings = data = 0
    for cell, values in zip(top, _columns(below, len(top)), strict=True):
        if not cell.strip() or cell.strip().lower() in MISSING:
            continue
        coded = bool(values and _DIGIT.search(cell)) and len(cell) in map(len, values)
        if _is_figure(cell) or cell in values or (coded and _mostly(_DIGIT, values)):
            data += 1
        elif values and (all(map(_is_figure, values)) or _are_codes(values)):
            headings += 1
    return headings >= data


def _is_title(row: Row, below: Sequence[Row], width: int) -> bool:
    """Whether a row above a table with no header is a line of prose, not its first row."""
    if _filled(row) > 1:
        return False
    first = _columns(below, 1)[0]
    return len(row) < width or (" " in row[0] and not any(" " in cell for cell in first))


def _are_codes(values: Sequence[str]) -> bool:
    return all(value.isascii() and " " not in value and _DIGIT.search(value) for value in values)


def _names(header: Row, below: Sequence[Row]) -> list[str]:
    names = [" ".join(cell.split()) for cell in header]
    columns = _columns(below, len(names) + 1)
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


def find_column(names: Sequence[str], wanted: str | int) -> str | None:
    """The column with this name, in any case or spacing or in Chinese, or position from 1."""
    wanted = str(wanted)
    same = [name for name in names if name == wanted]
    same += [name for name in names if key(name) == key(wanted)]
    same += [name for name in names if _meaning(name) == _meaning(wanted)]
    if wanted.isdecimal() and 0 < int(wanted) <= len(names):
        same.append(names[int(wanted) - 1])
    return same[0] if same else None


def require_column(names: Sequence[str], wanted: str | int, file: str) -> str:
    """`find_column`, or an error that lists the columns there are."""
    found = find_column(names, wanted)
    if found is None:
        raise ProfilerError(f"{file} has no column {wanted!r}; its columns are {listed(names)}")
    return found


def listed(names: Sequence[str]) -> str:
    """Names for a message."""
    return ", ".join(repr(name[:40]) for name in names[:30]) + (", ..." if names[30:] else "")


@dataclass(frozen=True)
class Sample:
    """A table's first rows, by which its columns' roles are judged. Empty cells are left out."""

    file: str
    values: dict[str, list[str]]
    has_header: bool

    def id_column(self, taken: Collection[str]) -> str | None:
        """The column of user ids; None where there is none, so that each row is a user."""
        free = [name for name in self.values if name not in taken]
        if named := self._named(ID_NAMES, free):
            return named[0]
        for name in sorted(free[:2], key=lambda name: name == INDEX):
            values = self.values[name]
            if is_label_name(name) or _stem(name) in TEXT_NAMES or self._is_time(name):
                continue
            if not self.has_header or name == INDEX or re.search("(id|编号)$", key(name)):
                return name
            if _mostly(re.compile(r"^[!-~]+$"), values) and len(set(values)) == len(values):
                return name
            raise ProfilerError(
                f"cannot tell which column of {self.file} has the user ids; name one of "
                f"{listed(free)} with --id-column"
            )
        return None

    def time_columns(self) -> list[str]:
        """The columns of dates or times, the likeliest to date a row first."""
        named = self._named(_TIMES.split(), list(self.values))
        return named + [name for name in self.values if name not in named and self._is_time(name)]

    def text_columns(self, taken: Collection[str]) -> list[str]:
        """The one column that can be the text, or a numbered run such as query1, query2."""
        free = [name for name in self.values if name not in taken and name != INDEX]
        named = [name for name in free if _stem(name) in TEXT_NAMES]
        if len({_stem(name) for name in named}) == 1:
            return named
        possible = named or [name for name in free if self._may_be_text(name)]
        if len(possible) > 1:
            possible = [name for name in possible if is_varied(self.values[name])] or possible
        if len(possible) == 1:
            return possible
        raise ProfilerError(
            f"cannot tell which column of {self.file} has the text; name one or more of "
            f"{listed(possible or list(self.values))} with --text-column"
        )

    @property
    def is_sogou(self) -> bool:
        """Whether this is the tutorials' copy of the Sogou data, where 0 means unknown."""
        names = [key(name) for name in self.values if name != INDEX]
        return sorted(names) == sorted(["id", *SOGOU_TARGETS, "querylist"])

    def _named(self, usual: Sequence[str], names: Sequence[str]) -> list[str]:
        return [name for wanted in usual for name in names if key(name) == wanted]

    def _is_time(self, name: str) -> bool:
        values = self.values[name]
        stamped = re.search(r"(?i)[_ ](time|date|at)$|时间$", name) and _mostly(_DIGIT, values)
        dated = _mostly(_DATE, values) and max(map(len, values)) < 36
        return key(name) not in TEXT_NAMES and bool(stamped or dated)

    def _may_be_text(self, name: str) -> bool:
        values = self.values[name]
        return not is_label_name(name) and not all(map(_is_figure, values))


def is_label_name(name: str) -> bool:
    """Whether a heading is one of the usual ones for a label."""
    return _meaning(name) in _LABELS.values()


def is_varied(values: Sequence[str]) -> bool:
    """Whether a column reads like free text, not like a label, a number or a date."""
    distinct = set(values)
    if all(len(value) < 2 or _is_figure(value) for value in distinct):
        return False
    return len(distinct) > min(50, len(values) / 2)


def _stem(name: str) -> str:
    return key(name).rstrip("0123456789")


def _meaning(name: str) -> str:
    return _LABELS.get(key(name), key(name))


def _is_figure(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell) or (_DATE.match(cell) and len(cell) < 36))


def _mostly(pattern: re.Pattern[str], values: Sequence[str]) -> bool:
    find = pattern.match if pattern is _DATE else pattern.search
    return sum(1 for value in values if find(value)) > 0.8 * len(values)


def _columns(rows: Sequence[Row], width: int) -> list[list[str]]:
    columns = zip_longest(*(row[:width] for row in [*rows, [""] * width]), fillvalue="")
    return [[cell for cell in column if cell.strip()] for column in columns]


def _filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def _used(row: Row) -> int:
    return max((position + 1 for position, cell in enumerate(row) if cell.strip()), default=0)


def _commonest(sizes: list[int]) -> int:
    return max(Counter(sizes).items(), key=lambda item: (item[1], item[0]))[0]
