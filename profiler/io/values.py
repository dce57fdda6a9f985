"""Numbers and dates, as people and spreadsheets spell them.

Each parser takes a column of text, works on its distinct values, and gives NaN or NaT where a
cell is empty or cannot be read. A spelling that the whole column leaves open raises `Ambiguous`.
"""

import re
import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from profiler.errors import ProfilerError

#: Spellings of "no value" in a column of numbers or dates.
MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n", "?", "-", "--")

#: What pandas, R and databases write for no class. "None" is left: it is often a class.
NO_LABEL = ("\\n", "nan", "<na>", "#n/a", "n/a", "null", "na")

#: As a decimal mark: not even ``1.234`` can be trusted, as in a file with semicolons.
EITHER = "either"

_PLAIN_NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_SPELLED_WITH = {
    ".": rf"{_PLAIN_NUMBER}|[+-]?[1-9][0-9]{{0,2}}(?:,[0-9]{{2,3}})*,[0-9]{{3}}(?:\.[0-9]*)?",
    ",": r"[+-]?(?:[0-9]+|[1-9][0-9]{0,2}(?:\.[0-9]{3})+)?(?:,[0-9]+)?(?:[eE][+-]?[0-9]+)?",
}
_YEAR_FIRST = r"^(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?)日?"
_YEAR_LAST = r"^(\d\d?)([-/.])(\d\d?)[-/.](\d{4}|\d\d)\b"
_MONTH_NAME = r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_NAMED_DATE = rf"(?=.*{_MONTH_NAME})\D*\d\d?(?:st|nd|rd|th)?\W.*\d\d"
#: Dates written as a count: the digits that tell them apart, their unit and their origin.
_COUNTS: list[tuple[str, Any, str]] = [
    (r"[2-6]\d{4}(?:\.\d+)?", "D", "1899-12-30"),
    (r"1\d{9}(?:\.\d+)?", "s", "unix"),
    (r"1\d{12}", "ms", "unix"),
]


class Ambiguous(ProfilerError):
    """A value that can be read in two ways, with nothing in its column to say which."""

    def __init__(self, value: str, reason: str) -> None:
        super().__init__(f"{value!r} {reason}")
        self.value, self.reason = value, reason


def checked(
    cells: pd.Series,
    parse: Callable[[pd.Series], pd.Series],
    kind: str,
    where: Callable[[Any], str],
    required: bool = False,
) -> pd.Series:
    """Parse a column, refusing the first cell that does not read. ``where`` places an index."""
    try:
        typed = parse(cells)
    except Ambiguous as doubt:
        bad, reason = cells[cells == doubt.value], doubt.reason
    else:
        unread = cells[typed.isna()]
        bad, reason = unread if required else unread[~is_missing(unread)], f"is not a {kind}"
    if len(bad):
        place = f"{where(bad.index[0])}, column {cells.name}"
        raise ProfilerError(f"{place}: {bad.iloc[0][:60]!r} {reason}")
    return typed


def rows_of(file: str) -> Callable[[Any], str]:
    """The ``where`` of a column that is indexed by row number."""
    return lambda row: f"{file}, row {row}"


def label_key(label: str) -> str:
    """What spellings of one label share: case, width and spaces do not count, and 1.0 is 1."""
    plain = re.sub(r"[\s\u200b\ufeff]", "", unicodedata.normalize("NFKC", label).casefold())
    return re.sub(r"^(-?\d+)(?:\.0+|,00?)$", r"\1", plain)


def is_missing(cells: pd.Series) -> pd.Series:
    """Which cells say "no value"."""
    return cells.isna() | cells.astype("str").str.strip().str.lower().isin(MISSING)


def parse_numbers(cells: pd.Series, decimal: str | None = None) -> pd.Series:
    """Floats. ``decimal`` is the mark to assume when the column, such as ``1,234``, leaves it open.

    Reads decimal commas, grouped thousands, currency signs, percentages, ``(5)`` for -5 and
    full-width digits.
    """
    codes, distinct = pd.factorize(cells.astype("str").fillna(""))
    written = pd.Series(distinct, dtype="str")
    text = _bare_numbers(written)
    fits = {mark: text.str.fullmatch(pattern) for mark, pattern in _SPELLED_WITH.items()}
    mark = decimal_mark(text) or decimal
    if mark in (None, EITHER):
        open_to_both = fits["."] & text.str.contains("[.,]" if mark else ",")
        if open_to_both.any():
            raise Ambiguous(
                written[open_to_both].iloc[0],
                "may have a decimal mark or a thousands separator; save it without separators",
            )
        mark = "."
    if mark == ",":
        text = text.str.replace(".", "").str.replace(",", ".")
    text = text.str.replace(",", "").where(fits[str(mark)])
    numbers = text.where(text.str.fullmatch(_PLAIN_NUMBER)).astype("float64")
    numbers = numbers.where(np.isfinite(numbers)) / np.where(written.str.endswith("%"), 100, 1)
    return pd.Series(numbers.to_numpy()[codes], index=cells.index, name=cells.name)


def decimal_mark(cells: pd.Series) -> str | None:
    """The decimal mark that most of the telling cells use, if any is telling."""
    point, comma = (cells.str.fullmatch(_SPELLED_WITH[mark]) for mark in ".,")
    points, commas = int((point & ~comma).sum()), int((comma & ~point & (cells != "")).sum())
    return None if points == commas == 0 else "." if points >= commas else ","


def _bare_numbers(text: pd.Series) -> pd.Series:
    if text.str.fullmatch(f"(?:{_PLAIN_NUMBER})?").all():
        return text
    text = text.str.normalize("NFKC").str.strip().str.replace(r"^[−–]", "-", regex=True)
    text = text.str.replace(r"^\((.*)\)$", r"-\1", regex=True)
    text = text.str.replace(r"^([+-]?)[$€£¥] ?|^'| ?[$€£¥元円%]$", r"\1", regex=True)
    return text.str.replace(r"(\d)[ '’](\d{3})", r"\1\2", regex=True).str.replace(
        r"(\d{4})[ '’](\d{3})", r"\1\2", regex=True
    )


def parse_dates(cells: pd.Series, counts: bool = True) -> pd.Series:
    """Times on the clock as written: an offset such as +08:00 is dropped.

    With ``counts``, bare digits are read too: 20141118, Unix times and Excel's day numbers.
    """
    codes, distinct = pd.factorize(cells.astype("str").fillna(""))
    written = pd.Series(distinct, dtype="str")
    text = _year_first(written.str.normalize("NFKC").str.strip(), written)
    if counts:
        text = text.str.replace(r"^((?:19|20)\d\d)(\d\d)(\d\d)(?:\.0)?$", r"\1-\2-\3", regex=True)
        text = text.str.replace(r"^(20\d\d)(\d\d)(\d\d) ?(\d\d)", r"\1-\2-\3 \4", regex=True)
    text = text.str.replace(_YEAR_FIRST + r"(?: ?\(.\))?[T ]*", r"\1-\2-\3 ", regex=True)
    text = text.str.replace(r"(:\d\d(?:\.\d+)?) ?(?:Z|UTC|[+-]\d\d:?(?:\d\d)?)$", r"\1", regex=True)
    text = text.str.replace(r"(\d)[时時点]$", r"\1", regex=True).str.strip()
    numeric = text.str.match(r"\d{4}-\d\d?-\d")
    worded = (numeric & text.str.contains(r"(?i)[ap]m$")) | text.str.match(f"(?i){_NAMED_DATE}")
    dates = _times(text.where(numeric & ~worded), "ISO8601")
    dates = dates.fillna(_times(text.where(worded), "mixed"))
    for pattern, unit, origin in _COUNTS if counts else ():
        count = text[text.str.fullmatch(pattern) & text.str.isascii()].astype("float64")
        dates = dates.fillna(pd.to_datetime(count, unit=unit, origin=origin).dt.round("s"))
    return pd.Series(dates.dt.as_unit("us").to_numpy()[codes], index=cells.index, name=cells.name)


def _times(text: pd.Series, spelling: str) -> pd.Series:
    times = pd.to_datetime(text, format=spelling, errors="coerce", utc=True)
    return times.dt.tz_localize(None).dt.as_unit("us")


def _year_first(text: pd.Series, written: pd.Series) -> pd.Series:
    """Turn 18/11/2013 and 11/18/2013 round, by the order that the column shows."""
    parts = text[text.str.match(_YEAR_LAST)].str.extract(_YEAR_LAST)
    if parts.empty:
        return text
    first, second = parts[0].astype(int), parts[2].astype(int)
    day_first = (first > 12).sum() > (second > 12).sum() or (parts[1] == ".").all()
    if not day_first and (second <= 12).all() and (first != second).any():
        raise Ambiguous(
            written[(first != second).idxmax()],
            "may have the day or the month first; write dates as YYYY-MM-DD",
        )

    def turn(date: re.Match[str]) -> str:
        day, month = (date[1], date[3]) if day_first else (date[3], date[1])
        century = "" if len(date[4]) == 4 else "20" if int(date[4]) < 69 else "19"
        return f"{century}{date[4]}-{month}-{day}"

    return text.str.replace(_YEAR_LAST, turn, regex=True)
