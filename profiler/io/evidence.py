"""What a column's values look like. The schema and the header are decided from these facts."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from profiler.io.ids import NULLS

#: The most classes that a column may have and still be taken for a label unasked.
MOST_CLASSES = 50
#: Patterns are tried on at most this many of a column's values.
_TRIED = 200

NUMBER = re.compile(r"[+-]?\d[\d.,]*(?:[eE][+-]?\d+)?")
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
DATE = re.compile(
    r"(?:\d{4}[-/.年]\d\d?[-/.月]\d|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d?月\d\d?日"
    rf"|(?:[A-Z][a-z]+,? )?(?:{_MONTH} \d\d?|\d\d?[ -]{_MONTH}),?[ -]\d)"
    r"[ -~日时分秒点上下午星期周一二三四五六月火水木金土]{0,30}"
)
CLOCK = re.compile(r"\d\d?:\d\d[\d:. APMapm]{0,12}")
#: A date or a time as bare digits, which an id can resemble.
TIME_COUNT = re.compile(r"(?:19|20)\d\d[01]\d[0-3]\d(?:\d{6})?|1[2-9]\d{8}(?:\d{3})?")
URL = re.compile(
    r"(?i)(?:[a-z][a-z0-9+]*://|www\.)\S+|[a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]{2,6}(?::\d+)?/\S*"
    r"|[a-z0-9.-]+\.(?:com|cn|net|org|edu|gov|io)|/[\w.%-]+/[!-~]*"
)
EMAIL = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
#: A value with an address, a phone, card or identity number, or a URL anywhere in it.
PRIVATE = re.compile(rf"(?s).*(?:{EMAIL.pattern}|\d(?:[ -]?[\d*]){{9,}}|://|www\.).*")
IP_ADDRESS = re.compile(r"\d{1,3}(?:\.\d{1,3}){3}(?:\(.*\))?")
GEOHASH = re.compile(r"(?=.*\d)(?=.*[a-z])[0-9a-z_]{5,12}")
WHOLE_NUMBER = re.compile(r"-?\d+(?:\.0+)?")
FRACTION = re.compile(r"[+-]?\d*\.\d*[1-9]\d*")
#: Ids as systems make them: u17, 00412, a hash, an address. Not a band such as 19-23, nor 7.
CODE = re.compile(
    rf"(?!\d\d?[-~_]\d\d?$|[<>]=?\d|\d+\+$)(?=.*\d)(?:[!-~]{{3,}}|[A-Za-z]\d)|用[户戶]\d+|{EMAIL.pattern}"
)
#: Lists of numbers, and records or bytes that were turned into text.
_DATA = re.compile(r"[-+\d\s.,;:eE|\[\]()]*\d[-+\d\s.,;:eE|\[\]()]*|(?s:\{[\"'].*\})|b['\"].*")
SENTENCE = re.compile(r"(?s).*[，。！？；\t\n].*|\S+ +\S+ +\S.*|(?=.*[^\0-\x7f]).{15,}")
_SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘于蒋蔡余杜叶程苏魏吕丁任沈"
    "姚卢姜崔钟谭陆汪范金石廖贾夏韦付方白邹孟熊秦邱江尹薛闫段雷侯龙史陶黎贺顾毛郝龚邵万钱严覃武戴莫孔向汤"
)


def is_figure(cell: str) -> bool:
    """Whether a cell is a number, a date or a time."""
    return any(pattern.fullmatch(cell.strip()) for pattern in (NUMBER, DATE, CLOCK))


@dataclass(frozen=True, eq=False)
class Column:
    """A heading, and the first cells under it."""

    name: str
    cells: Sequence[str]

    @cached_property
    def values(self) -> list[str]:
        """The cells that hold something, stripped."""
        return [value for value in map(str.strip, self.cells) if value and value not in NULLS]

    @cached_property
    def distinct(self) -> int:
        return len(set(self.values))

    @property
    def length(self) -> float:
        """The mean length of a value."""
        return sum(map(len, self.values)) / max(len(self.values), 1)

    def mostly(self, *patterns: re.Pattern[str], share: float = 0.8) -> bool:
        """Whether over ``share`` of the values match one of the patterns."""
        tried = self.values[:: len(self.values) // _TRIED + 1]
        matches = sum(any(one.fullmatch(value[:300]) for one in patterns) for value in tried)
        return matches > share * len(tried)

    @property
    def repeats(self) -> bool:
        """Whether values recur more than a few doubled rows would explain."""
        return self.distinct <= 0.9 * len(self.values)

    @property
    def comes_in_runs(self) -> bool:
        """Whether equal values are next to each other, as a user's rows often are."""
        return self.repeats and sum(1 for _ in groupby(self.values)) <= 1.1 * self.distinct

    @property
    def is_varied(self) -> bool:
        """Whether it has too many values for a label."""
        return self.distinct > min(MOST_CLASSES, len(self.values) / 2)

    @property
    def is_flag(self) -> bool:
        """Whether it is two or three single words, over and over."""
        return (
            self.distinct <= 3 and len(self.values) >= 20 and not self.mostly(re.compile(".* .*"))
        )

    @cached_property
    def is_counter(self) -> bool:
        """Whether it numbers the rows: small whole numbers that rise, perhaps with some gaps."""
        if not self.values or not all(re.fullmatch(r"0|[1-9]\d{0,8}", one) for one in self.values):
            return False
        numbers = list(map(int, self.values))
        rising = numbers == sorted(set(numbers))
        dense = numbers[-1] - numbers[0] < 1.5 * len(numbers)
        return rising and dense and (numbers[0] <= 1 or len(numbers) >= 20)

    @cached_property
    def is_time(self) -> bool:
        return self.mostly(DATE, CLOCK)

    @cached_property
    def is_prose(self) -> bool:
        return self.mostly(SENTENCE, share=0.5) and not self.is_time

    @cached_property
    def is_coded(self) -> bool:
        return self.mostly(CODE)

    @cached_property
    def not_language(self) -> str | None:
        """What the values are, if they are of a kind that nobody writes as text."""
        if self.mostly(URL):
            return "URLs"
        if self.is_time:
            return "dates or times"
        one_length = len(set(map(len, self.values))) == 1 and len(self.values) >= 5
        return "geohashes or other codes" if one_length and self.mostly(GEOHASH) else None

    @cached_property
    def may_be_text(self) -> bool:
        """Whether the values alone allow it to be what users wrote."""
        others = NUMBER, CODE, IP_ADDRESS, _DATA
        return bool(self.values) and not self.not_language and not self.mostly(*others)

    @property
    def are_names(self) -> bool:
        """Whether the distinct values are two capitalised words, or start with common surnames."""
        values = set(self.values)
        if len(values) >= 4 and all(re.fullmatch("[A-Z][a-z]+ [A-Z][a-z]+", v) for v in values):
            return True
        names = [one for one in values if 2 <= len(one) <= 3 and one[0] in _SURNAMES]
        several = len(names) >= 5 and len({one[0] for one in names}) >= 3
        return several and len(names) > 0.85 * len(values)

    def fixes(self, other: "Column") -> bool:
        """Whether each value goes with one value of a coarser column, as a user with a gender."""
        if not (self.repeats and 1 < other.distinct < self.distinct):
            return False
        pairs = {(a, b) for a, b in zip(self.cells, other.cells, strict=True) if a and b}
        return len(pairs) <= 1.05 * len({own for own, _ in pairs})


class Sample:
    """The first rows of the files that share a layout.

    ``scan`` gives all the cells of a column, a batch at a time. A file that is sorted by its
    labels shows only one of them in its first rows.
    """

    def __init__(
        self,
        name: str,
        cells: Mapping[str, Sequence[str]],
        *,
        has_header: bool = True,
        format: str = "",
        delimiter: str | None = None,
        scan: Callable[[str], Iterable[Sequence[str]]] | None = None,
    ) -> None:
        self.name, self.has_header = name, has_header
        self.format, self.delimiter = format, delimiter
        self.columns = {heading: Column(heading, values) for heading, values in cells.items()}
        #: The first rows of the table that each joined column comes from, and the column that
        #: the table is joined by. Those rows do not line up with this sample's.
        self.joined: dict[str, tuple[Sample, str]] = {}
        self._scan = scan
        self._classes: dict[str, Counter[str] | None] = {}

    def __iter__(self) -> Iterator[Column]:
        return iter(self.columns.values())

    def column(self, name: str) -> Column:
        """One of the table's own columns, or a joined one."""
        return self.columns.get(name) or self.joined[name][0].columns[name]

    def scan(self, name: str) -> Iterable[Sequence[str]]:
        """All the cells of a column, a batch at a time, as far as they can be had."""
        if name not in self.columns:
            return self.joined[name][0].scan(name)
        return self._scan(name) if self._scan else [self.columns[name].cells]

    def describes_users(self, name: str, user: str | None) -> bool:
        """Whether a column comes from a table that is joined by ``user``, perhaps in a chain."""
        by = self.joined[name][1] if name in self.joined else None
        return by is not None and (by == user or self.describes_users(by, user))

    def renamed(self, names: Sequence[str]) -> "Sample":
        """The same columns under other names."""
        other, own, scan = copy(self), dict(zip(names, self.columns, strict=True)), self._scan
        other.columns = {new: Column(new, self.columns[old].cells) for new, old in own.items()}
        other._scan, other._classes = scan and (lambda name: scan(own[name])), {}
        return other

    def classes(self, column: Column) -> Counter[str] | None:
        """The rows of each value in all the data; None if there are too many values for a label."""
        if column.name not in self._classes:
            self._classes[column.name] = self._count(column)
        return self._classes[column.name]

    def filled_share(self, column: Column) -> float:
        """The share of cells that are not blank. A sorted file may have all its blanks first."""
        batches: Iterable[Sequence[str]] = [column.cells]
        if self._scan is not None and 2 * len(column.values) < len(column.cells):
            batches = self._scan(column.name)
        filled = rows = 0
        for cells in batches:
            filled, rows = filled + sum(1 for cell in cells if cell.strip()), rows + len(cells)
        return filled / rows if rows else 1.0

    def _count(self, column: Column) -> Counter[str] | None:
        whole = self._scan is not None and column.distinct <= MOST_CLASSES
        counts: Counter[str] = Counter()
        for cells in self._scan(column.name) if self._scan and whole else [column.cells]:
            counts.update(Column(column.name, cells).values)
            if len(counts) > MOST_CLASSES:
                return None
        return counts
