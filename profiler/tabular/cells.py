"""What a column holds, and its cells read as that. A column may be text or typed already."""

import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Any, Literal

import numpy as np
import pandas as pd

from profiler.errors import ProfilerError
from profiler.form import Array
from profiler.io import values
from profiler.io.strings import STRING
from profiler.io.times import parse_dates_as_written

ColumnType = Literal["number", "date", "category", "text"]

# Among many different numbers or dates, a few words are mistakes to report. Among few, as in 1, 2,
# 3, 4+, they make the column a category.
READABLE_SHARE, FEW_VALUES = 0.9, 10
# Text has more different values than a list of choices would, and several words in each.
TEXT_VALUES, TEXT_WORDS = 50, 2.5
_WORD = "[\u3040-\u30ff\u4e00-\u9fff]{1,2}|[^ \t\n\u3040-\u30ff\u4e00-\u9fff]+"

#: Spellings of 1 and 0, in lower case.
BOOLEANS = {"true": "1", "yes": "1", "是": "1", "false": "0", "no": "0", "否": "0"}
#: What a division by zero leaves in a column of numbers. It counts as missing.
_INFINITE = r"(?:[+-]?(?:inf|infinity|∞)|#div/0!)"
# An exponent needs its sign, as programs write it: 12E3 is more likely a code.
_DECIMAL = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-][0-9]{1,3})?")
#: Numbers of several lengths are codes only if more than this share have leading zeros.
ZERO_LED_SHARE = 0.02


def type_of(cells: pd.Series) -> ColumnType:
    """Judge what a column holds. Digits with leading zeros, such as postcodes, are a category.

    Parameters
    ----------
    cells : Series
        Strings, or values that already have a type.

    Returns
    -------
    {"number", "date", "category", "text"}
        The type. docs/tabular.md gives the rules.

    Examples
    --------
    >>> import pandas as pd
    >>> from profiler.tabular import type_of
    >>> type_of(pd.Series(["40", "85.5", ""])), type_of(pd.Series(["02134", "01002"]))
    ('number', 'category')
    """
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return "category"
    if cells.dtype.kind in "biufM":
        return "date" if cells.dtype.kind == "M" else "number"
    counts = cells[~values.is_missing(cells)].astype(STRING).value_counts()
    counts = counts[~is_infinite(counts.index.to_series())]
    distinct = pd.Series(counts.index, dtype=STRING)
    if distinct.empty or _are_codes(distinct, counts.to_numpy()):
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


def _are_codes(distinct: pd.Series, counts: Array) -> bool:
    zero_led = counts[distinct.str.fullmatch("0[0-9]+").to_numpy(bool)].sum()
    if len(distinct) <= FEW_VALUES or distinct.str.len().nunique() == 1:
        return bool(zero_led)
    return bool(zero_led > max(1, ZERO_LED_SHARE * counts.sum()))


def is_infinite(text: pd.Series) -> pd.Series:
    """Which cells say infinity."""
    return text.str.strip().str.lower().str.fullmatch(_INFINITE).astype(bool)


def as_numbers(cells: pd.Series) -> pd.Series:
    """Floats, NaN where missing or infinite. True is 1 and false 0; another word is an error."""
    if cells.dtype.kind in "biuf":
        numbers = cells.astype(np.float64)
        return numbers.where(np.isfinite(numbers))
    text = as_text(cells)
    truths = text.str.strip().str.lower().map(BOOLEANS)
    text = text.mask(truths.notna(), truths).mask(is_infinite(text), "")
    return _parsed(text, values.parse_numbers, "number")


def as_dates(cells: pd.Series) -> pd.Series:
    """Times on the clock as written, NaT where missing. Anything else is an error."""
    if cells.dtype.kind == "M":
        return cells.dt.tz_localize(None)
    return _parsed(cells, parse_dates_as_written, "date")


def as_categories(cells: pd.Series, by_value: bool = False) -> pd.Series:
    """Give each value of a column one spelling, whatever its case or spacing.

    Parameters
    ----------
    cells : Series
        The column.
    by_value : bool, default False
        Also make ``01``, ``1.0``, ``True`` and ``yes`` all ``1``, and ``NULL`` missing, as newly
        trained views do. Models of format 1 match without it.

    Returns
    -------
    Series of category
        The spellings, with ``""`` where a cell is missing.

    Examples
    --------
    >>> import pandas as pd
    >>> from profiler.tabular import as_categories
    >>> as_categories(pd.Series(["Oslo", "OSLO ", "01", None]), by_value=True).tolist()
    ['oslo', 'oslo', '1', '']
    """
    codes, distinct = pd.factorize(cells)
    key = values.label_key if by_value else values.spelling_key
    spellings = (key(str(value)) for value in distinct)
    keys = np.array([*(map(_value_of, spellings) if by_value else spellings), ""], object)
    return pd.Series(keys[codes], cells.index, "category", cells.name)


def _value_of(spelling: str) -> str:
    if not _DECIMAL.fullmatch(spelling):
        return "" if spelling in values.NO_LABEL else BOOLEANS.get(spelling, spelling)
    digits = f"{Decimal(spelling) or Decimal(0):f}"
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


def as_text(cells: pd.Series) -> pd.Series:
    """Strings, ``""`` where missing."""
    return cells.astype(STRING).fillna("")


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
