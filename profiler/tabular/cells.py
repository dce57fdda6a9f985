"""What a column holds, and its cells read as that. A column may be text or typed already."""

from collections.abc import Callable, Iterable
from typing import Any, Literal

import numpy as np
import pandas as pd

from profiler.errors import ProfilerError
from profiler.io import values
from profiler.io.times import parse_dates_as_written

ColumnType = Literal["number", "date", "category", "text"]

# Among many different numbers or dates, a few words are slips to report. Among few, as in
# 1, 2, 3, 4+, they make the column a category.
READABLE_SHARE, FEW_VALUES = 0.9, 10
# Text has more different values than a list of choices would, and several words in each.
TEXT_VALUES, TEXT_WORDS = 50, 2.5
_WORD = "[\u3040-\u30ff\u4e00-\u9fff]{1,2}|[^ \t\n\u3040-\u30ff\u4e00-\u9fff]+"


def type_of(cells: pd.Series) -> ColumnType:
    """The type of a column. Digits with leading zeros, such as postcodes, are a category."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return "category"
    if cells.dtype.kind in "biufM":
        return "date" if cells.dtype.kind == "M" else "number"
    counts = cells[~values.is_missing(cells)].astype("str").value_counts()
    distinct = pd.Series(counts.index, dtype="str")
    if distinct.empty or distinct.str.fullmatch(r"0\d+").any():
        return "category"
    needed = READABLE_SHARE if len(distinct) > FEW_VALUES else 1

    def reads(parsed: pd.Series) -> bool:
        return bool(np.average(parsed.notna(), weights=counts) >= needed)

    if reads(values.parse_numbers(distinct, ".")):
        return "number"
    try:
        if reads(parse_dates_as_written(distinct, counts=False)):
            return "date"
    except values.Ambiguous:
        return "date"
    varied = len(distinct) > min(TEXT_VALUES, counts.sum() / 2)
    return "text" if varied and distinct.str.count(_WORD).mean() >= TEXT_WORDS else "category"


def as_numbers(cells: pd.Series) -> pd.Series:
    """Floats, NaN where missing. A word is an error."""
    if cells.dtype.kind in "biuf":
        numbers = cells.astype(np.float64)
        return numbers.where(np.isfinite(numbers))
    return _parsed(cells, values.parse_numbers, "number")


def as_dates(cells: pd.Series) -> pd.Series:
    """Times on the clock as written, NaT where missing. Anything else is an error."""
    if cells.dtype.kind == "M":
        return cells.dt.tz_localize(None)
    return _parsed(cells, parse_dates_as_written, "date")


def as_categories(cells: pd.Series) -> pd.Series:
    """One spelling of each value, whatever its case or spacing; ``""`` where missing."""
    codes, distinct = pd.factorize(cells)
    keys = np.array([*(values.label_key(str(value)) for value in distinct), ""], object)
    return pd.Series(keys[codes], cells.index, "category", cells.name)


def as_text(cells: pd.Series) -> pd.Series:
    """Strings, ``""`` where missing."""
    return cells.astype("str").fillna("")


READERS: dict[str, Callable[[pd.Series], pd.Series]] = {
    "number": as_numbers,
    "date": as_dates,
    "category": as_categories,
    "text": as_text,
}


def select(rows: Any, names: Iterable[str] | None = None) -> pd.DataFrame:
    """The named columns of a frame, or all of them."""
    if not isinstance(rows, pd.DataFrame):
        raise ProfilerError(f"a table's views read a DataFrame; got {type(rows).__name__}")
    if isinstance(names, str):
        raise ProfilerError(f"columns are named in a list, as [{names!r}]")
    rows = rows.rename(columns=str)
    if rows.columns.has_duplicates:
        raise ProfilerError(f"two columns are named {rows.columns[rows.columns.duplicated()][0]!r}")
    wanted = list(dict.fromkeys(rows.columns if names is None else names))
    if absent := [name for name in wanted if name not in rows]:
        raise ProfilerError(f"there is no column {absent[0]!r}; there are {', '.join(rows)}")
    return rows[wanted]


def _parsed(cells: pd.Series, parse: Callable[[pd.Series], pd.Series], kind: str) -> pd.Series:
    text = as_text(cells).reset_index(drop=True)
    return values.checked(text, parse, kind, lambda row: f"row {row + 1}").set_axis(cells.index)
