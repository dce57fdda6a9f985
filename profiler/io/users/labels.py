"""Each user's labels, gathered from any number of rows."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import compress
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from profiler import limits
from profiler.errors import ProfilerError
from profiler.io import values
from profiler.io.evidence import MOST_CLASSES, PRIVATE
from profiler.io.ids import NO_ANSWER
from profiler.io.strings import STRING
from profiler.io.users.records import ID
from profiler.io.values import label_key
from profiler.progress import notices

#: A candidate is a column that nobody named. It becomes a target of classes if it looks like one.
Kind = Literal["class", "tags", "number", "candidate"]

_TAG_SEPARATOR = r"[|,;、，；┋\t\r\n]"
#: What a survey's respondent typed after choosing "other".
_FILLED_IN = re.compile("〖.*?〗")


class _Unknown(float):
    """A NaN that sorts before any label, as scikit-learn sorts labels to see what they are."""

    def __lt__(self, other: object) -> bool:
        return not isinstance(other, _Unknown)

    def __gt__(self, other: object) -> bool:
        return False


UNKNOWN = _Unknown("nan")


class LabelColumn:
    """One column's labels so far, as distinct pairs of a user's number and a label's."""

    def __init__(self, name: str, kind: Kind, unknown: Collection[str]) -> None:
        self.name, self.kind = name, kind
        #: Whether a candidate has shown too many values for a label, and is no longer read.
        self.overflowed = False
        self._assumed_seen: set[str] = set()
        self._unknown = {label_key(str(label)) for label in unknown}
        self._assumed = set() if "" in self._unknown else set(values.NO_LABEL) - self._unknown
        self._unknown |= {"", *self._assumed, *map(label_key, NO_ANSWER)}
        self._spellings: dict[str, Counter[str]] = {}
        #: Rows of a user, a label, and how many of the file's rows had that pair.
        self._parts: list[NDArray[np.float64]] = [np.empty((0, 3))]
        self._held = self._compacted = 0

    def encode(self, file: str, cells: pd.Series) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """The positions of the cells that hold a known label, and each label as a number."""
        rows = np.arange(len(cells))
        if self.kind == "tags":
            bare = cells.reset_index(drop=True).str.replace(r"^\[|\]\n?$|〖.*?〗", "", regex=True)
            cells = bare.str.split(_TAG_SEPARATOR).explode().astype(STRING).str.strip(" '\"")
            rows = cells.index.to_numpy()
        codes = self._numbers(file, cells) if self.kind == "number" else self._classes(file, cells)
        known = ~np.isnan(codes) & (not self.overflowed)
        return rows[known], codes[known]

    def add(self, users: NDArray[np.intp], codes: NDArray[np.float64]) -> None:
        """Keep the pairs that `encode` found."""
        self._parts.append(np.column_stack([users, codes, np.ones(len(users))]))
        self._held += len(users)
        if self._held > 2 * self._compacted + 1_000_000:
            self._pairs()

    def forget_strays(self) -> None:
        """Take as unknown a phone number or the like that slipped into a column of classes."""
        pairs = self._pairs()
        is_read = self._spellings and not self.overflowed
        codes = (pairs[:, 1] if is_read else np.empty(0)).astype(np.intp)
        users = np.bincount(codes, minlength=len(self._spellings))
        is_stray = np.array([bool(PRIVATE.fullmatch(name)) for name in self.classes], bool)
        is_stray &= users < limits.READABLE_TERM_USERS
        if not 0 < (count := users[is_stray].sum()) < 0.1 * len(pairs):
            return
        notices.warning(
            "%d labels of %r are private numbers or addresses, and are taken as unknown",
            count,
            self.name,
        )
        pairs = pairs[~is_stray[codes]]
        pairs[:, 1] = (np.cumsum(~is_stray) - 1)[pairs[:, 1].astype(np.intp)]
        kept = compress(self._spellings.items(), ~is_stray)
        self._parts, self._spellings = [pairs], dict(kept)

    def tell_assumed(self) -> None:
        """Warn of each spelling, such as NA, that was taken as unknown without being asked."""
        for label in () if self.overflowed else sorted(self._assumed_seen):
            notices.warning("%r in %r is taken as unknown; --unknown '' keeps it", label, self.name)

    @property
    def classes(self) -> list[str]:
        """Each class in its commonest spelling."""
        names = [min(c, key=lambda s: (-c[s], len(s), s)) for c in self._spellings.values()]
        # pandas writes the class 1 as 1.0, and a spreadsheet as 1E+00.
        whole = all(re.fullmatch(r"-?\d+", key) for key in self._spellings)
        pairs = zip(names, self._spellings, strict=True)
        return [key if whole and re.search(r"\.|[eE]", name) else name for name, key in pairs]

    def counts(self) -> tuple[int, int, int]:
        """The users with a label, those who have it on several rows, and those with a conflict."""
        users, _, rows = self._pairs().T
        labels = np.bincount(users.astype(np.intp))
        several = np.bincount(users.astype(np.intp), rows) > 1
        conflicts = 0 if self.kind == "tags" else int((labels > 1).sum())
        return int((labels > 0).sum()), int(several.sum()), conflicts

    def labels(self, count: int) -> np.ndarray:
        """The label of each of ``count`` users. It is unknown where a user's rows disagree."""
        pairs = self._pairs()
        users, codes = pairs[:, 0].astype(np.intp), pairs[:, 1]
        is_number = self.kind == "number"
        found = codes if is_number else np.array(self.classes, object)[codes.astype(np.intp)]
        labels = np.full(count, np.nan) if is_number else np.array([UNKNOWN] * count, object)
        if self.kind == "tags":
            for user, tags in pd.Series(found, users, object).groupby(level=0).agg(list).items():
                labels[user] = tags
        else:
            alone = np.bincount(users)[users] == 1
            labels[users[alone]] = found[alone]
        return labels

    def _pairs(self) -> NDArray[np.float64]:
        """The distinct pairs, in first-seen order."""
        if len(self._parts) > 1:
            pairs = np.concatenate(self._parts)
            # One complex number holds a pair, so that a plain sort finds the equal ones.
            keys = pairs[:, 0] + 1j * pairs[:, 1]
            _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
            pairs[firsts, 2] = np.bincount(groups, pairs[:, 2], len(firsts))
            self._parts = [pairs[np.sort(firsts)]]
            self._held = self._compacted = len(firsts)
        return self._parts[0]

    def _classes(self, file: str, cells: pd.Series) -> NDArray[np.float64]:
        """Each cell's position among the classes, NaN where it is unknown."""
        codes, distinct = pd.factorize(cells)
        positions = {key: position for position, key in enumerate(self._spellings)}
        found = np.full(len(distinct), np.nan)
        for code, (cell, count) in enumerate(zip(distinct, np.bincount(codes), strict=True)):
            label = _FILLED_IN.sub("", cell).strip()
            if (key := label_key(label)) in self._unknown:
                self._assumed_seen |= {label} if key in self._assumed else set()
                continue
            self._spellings.setdefault(key, Counter())[label] += int(count)
            found[code] = positions.setdefault(key, len(positions))
            if self.kind == "candidate" and len(positions) > MOST_CLASSES:
                self.overflowed, self._parts = True, self._parts[:1]
                break
            if len(positions) > limits.CLASSES:
                raise ProfilerError(
                    f"{file}: column {self.name} has more than the limit of {limits.CLASSES:,} "
                    "classes; if it holds amounts, use --numeric"
                )
        return np.asarray(found[codes])

    def _numbers(self, file: str, cells: pd.Series) -> NDArray[np.float64]:
        unknown = [label for label in cells.unique() if label_key(label) in self._unknown]
        cells = cells.mask(cells.isin(unknown), "")
        return np.array(values.checked(cells, values.parse_numbers, "number", values.rows_of(file)))


class Labels:
    """The columns of labels of a run. Only users who have some label take memory."""

    def __init__(self, columns: Sequence[LabelColumn]) -> None:
        self.columns = columns
        self._numbers: dict[str, int] = {}

    def see(self, file: str, frame: pd.DataFrame) -> None:
        """Take the next rows."""
        columns = [column for column in self.columns if not column.overflowed]
        encoded = [column.encode(file, frame[column.name]) for column in columns]
        codes, users = pd.factorize(frame[ID])
        labelled = np.zeros(len(users), bool)
        for rows, _ in encoded:
            labelled[codes[rows]] = True
        numbers, known = np.zeros(len(users), np.intp), self._numbers
        numbers[labelled] = [known.setdefault(one, len(known)) for one in users[labelled].tolist()]
        for column, (rows, labels) in zip(columns, encoded, strict=True):
            column.add(numbers[codes[rows]], labels)

    def table(self, targets: Iterable[LabelColumn]) -> pd.DataFrame:
        """The labels of the users who have any, indexed by id."""
        index = pd.Index(self._numbers, dtype=object)
        arrays = {column.name: column.labels(len(index)) for column in targets}
        table = pd.DataFrame({n: pd.Series(a, index, a.dtype) for n, a in arrays.items()}, index)
        return table[table.notna().any(axis=1)]


def labels_of(table: pd.DataFrame, users: list[str]) -> pd.DataFrame:
    """A row for each of these users, from a table that is indexed by id."""
    rows = table.index.get_indexer(pd.Index(users, dtype=object))
    columns = {}
    for name, known in table.items():
        labels = np.full(len(rows), np.nan, known.dtype)
        labels[:] = [UNKNOWN]
        labels[rows >= 0] = known.to_numpy()[rows[rows >= 0]]
        columns[name] = pd.Series(labels, dtype=known.dtype)
    return pd.DataFrame(columns, pd.RangeIndex(len(users)))


def row_labels(file: str, cells: pd.Series, unknown: Collection[str]) -> pd.Series:
    """A column of classes in a table whose rows are each an example."""
    column = LabelColumn(str(cells.name), "class", unknown)
    column.add(*column.encode(file, cells))
    column.tell_assumed()
    return pd.Series(column.labels(len(cells)), name=cells.name, dtype=object)
