"""Each user's labels, gathered from any number of rows."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from profiler import limits
from profiler.errors import ProfilerError
from profiler.io import values
from profiler.io.header import is_label_name
from profiler.io.users.log import ID, id_keys
from profiler.io.values import label_key
from profiler.progress import notices

#: The most classes that a column may have and still be taken as a target unasked.
AUTOMATIC_CLASSES = 50
#: A column that varies within more than this share of the users who repeat it describes rows.
_CONFLICT_SHARE = 0.2
_TAG_SEPARATOR = r"[|,;、，；\t\r\n]"


class _Unknown(float):
    """A NaN that sorts before any label, as scikit-learn sorts labels to see what they are."""

    def __lt__(self, other: object) -> bool:
        return not isinstance(other, _Unknown)

    def __gt__(self, other: object) -> bool:
        return False


UNKNOWN = _Unknown("nan")


class LabelColumn:
    """One column's labels so far. ``kind`` is class, tags, number, or auto for a candidate."""

    def __init__(self, name: str, kind: str, unknown: Collection[str]) -> None:
        self.name, self.kind = name, kind
        self.conflicts = 0
        #: Why a candidate is no target.
        self.refusal: str | None = None
        self._unknown = {label_key(str(label)) for label in unknown}
        self._assumed = set() if "" in self._unknown else set(values.NO_LABEL) - self._unknown
        self._unknown |= {"", *self._assumed}
        self._assumed_seen: set[str] = set()
        self._spellings: dict[str, Counter[str]] = {}
        self._parts: list[pd.DataFrame] = []
        self._held = self._compacted = 0

    def see(self, file: str, frame: pd.DataFrame) -> None:
        """Take the next rows. Only distinct pairs of a user and a known label are kept."""
        if self.refusal:
            return
        cells, ids = frame[self.name], frame[ID]
        if self.kind == "tags":
            cells = cells.str.replace(r"^\[|\]$", "", regex=True).str.split(_TAG_SEPARATOR)
            cells = cells.explode().astype("str").str.strip(" '\"")
            ids = ids.loc[cells.index]
        keys = self._numbers(file, cells) if self.kind == "number" else self._classes(file, cells)
        pairs = pd.DataFrame({"user": ids.array, "label": keys, "rows": 1}).dropna()
        self._parts.append(pairs)
        self._held += len(pairs)
        if self._held > 2 * self._compacted + 1_000_000:
            self._pairs()

    def labels(self) -> pd.Series | None:
        """The known labels by id, or None for a candidate that is no target."""
        for label in () if self.refusal else sorted(self._assumed_seen):
            notices.warning("%r in %r is taken as unknown; --unknown '' keeps it", label, self.name)
        if self.kind == "auto" and not self.refusal and len(self._spellings) < 2:
            self.refusal = "it has fewer than two values"
        if self.refusal:
            return None
        pairs = self._pairs()
        labels = pd.Series(pairs["label"].to_numpy(), pairs["user"], name=self.name)
        if self.kind != "number":
            commonest = [min(c, key=lambda s: (-c[s], len(s), s)) for c in self._spellings.values()]
            if all(re.fullmatch(r"-?\d+(\.0+)?", label) for label in commonest):
                commonest = [label.partition(".")[0] for label in commonest]  # pandas' 1.0
            spelled = np.array(commonest, object)[labels.to_numpy(int)]
            labels = pd.Series(spelled, labels.index, object, self.name)
        if self.kind == "tags":
            return labels.groupby(level=0, sort=False).agg(list).astype(object)
        torn = labels.index.duplicated(keep=False)
        self.conflicts = labels.index[torn].nunique()
        repeated = self.conflicts + int((pairs["rows"][~torn] > 1).sum())
        varies = self.conflicts > max(_CONFLICT_SHARE * repeated, 0.05 * labels.index.nunique())
        if self.kind == "auto" and varies and not is_label_name(self.name):
            self.refusal = f"it varies within {self.conflicts:,} users"
            return None
        return labels[~torn]

    def _pairs(self) -> pd.DataFrame:
        empty = pd.DataFrame({"user": pd.Series(dtype="str"), "label": 0.0, "rows": 0})
        pairs = pd.concat([empty, *self._parts], ignore_index=True)
        pairs["user"] = id_keys(pairs["user"])
        pairs = pairs.groupby(["user", "label"], sort=False, as_index=False).sum()
        self._parts, self._held, self._compacted = [pairs], len(pairs), len(pairs)
        return pairs

    def _classes(self, file: str, cells: pd.Series) -> np.ndarray:
        """Each cell's position among the classes, NaN where it is unknown."""
        codes, distinct = pd.factorize(cells)
        positions = {key: position for position, key in enumerate(self._spellings)}
        found = np.full(len(distinct), np.nan)
        for code, (label, count) in enumerate(zip(distinct, np.bincount(codes), strict=True)):
            if (key := label_key(label)) in self._unknown:
                self._assumed_seen |= {label.strip()} if key in self._assumed else set()
                continue
            self._spellings.setdefault(key, Counter())[label.strip()] += int(count)
            found[code] = positions.setdefault(key, len(positions))
            if self.kind == "auto" and len(positions) > AUTOMATIC_CLASSES:
                self.refusal, self._parts = f"it has over {AUTOMATIC_CLASSES} values", []
                break
            if len(positions) > limits.CLASSES:
                raise ProfilerError(
                    f"{file}: column {self.name} has more than the limit of {limits.CLASSES:,} "
                    "classes; if it holds amounts, use --numeric"
                )
        return np.asarray(found[codes])

    def _numbers(self, file: str, cells: pd.Series) -> np.ndarray:
        unknown = [label for label in cells.unique() if label_key(label) in self._unknown]
        cells = cells.mask(cells.isin(unknown), "")
        numbers = values.checked(cells, values.parse_numbers, "number", values.rows_of(file))
        return np.array(numbers)


def label_table(labels: Iterable[pd.Series], ids: list[str]) -> pd.DataFrame:
    """A row for each of these users, with NaN where a label is unknown."""
    keys = id_keys(pd.Series(ids, dtype="str"))
    columns = {}
    for known in labels:
        values_or_unknown = np.append(known.to_numpy(), np.array([UNKNOWN], known.dtype))
        chosen = values_or_unknown[known.index.get_indexer(keys)]
        columns[known.name] = pd.Series(chosen, dtype=known.dtype)
    return pd.DataFrame(columns, pd.RangeIndex(len(ids)))
