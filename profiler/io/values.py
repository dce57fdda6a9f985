"""Numbers and labels, as people and spreadsheets spell them.

Each parser takes a column of text, works on its distinct values, and gives NaN where a
cell is empty or cannot be read. A spelling that the whole column leaves open raises `Ambiguous`.
"""

import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from profiler.errors import ProfilerError
from profiler.io.strings import STRING

#: Spellings of "no value" in a column of numbers or dates.
MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n", "?", "-", "--")

#: What pandas, R and databases write for no class. "None" is left: it is often a class.
NO_LABEL = ("\\n", "nan", "<na>", "#n/a", "n/a", "null", "na")

#: As a decimal mark: not even ``1.234`` can be trusted, as in a file with semicolons.
EITHER = "either"

#: Characters that show as nothing: controls, joiners, direction marks, fillers and selectors.
INVISIBLE = (
    "[\x00-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0]"
)

# As programs write numbers. Codes such as 1E5, 2E-3 and 12E+3 may be names, and do not match.
_SCIENTIFIC = r"-?[0-9](?:[.,][0-9]+e[+-]?[0-9]|e\+[0-9]|e-0(?=[0-9]))[0-9]?"
_PLAIN_NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_SPELLED_WITH = {
    ".": rf"(?:{_PLAIN_NUMBER}|[+-]?[1-9][0-9]{{0,2}}(?:,[0-9]{{2,3}})*,[0-9]{{3}}(?:\.[0-9]*)?)",
    ",": r"[+-]?(?:[0-9]+|[1-9][0-9]{0,2}(?:\.[0-9]{3})+)?(?:,[0-9]+)?(?:[eE][+-]?[0-9]+)?",
}


class Ambiguous(ProfilerError):
    """A value that can be read in two ways, with nothing in its column to say which."""

    def __init__(self, value: str, reason: str) -> None:
        super().__init__(f"{value!r} {reason}")
        self.value, self.reason = value, reason

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return type(self), (self.value, self.reason)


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
        bad = unread if required or unread.empty else unread[~is_missing(unread)]
        reason = f"is not a {kind}"
    if len(bad):
        place = f"{where(bad.index[0])}, column {cells.name}"
        raise ProfilerError(f"{place}: {bad.iloc[0][:60]!r} {reason}")
    return typed


def rows_of(file: str) -> Callable[[Any], str]:
    """The ``where`` of a column that is indexed by row number."""
    return lambda row: f"{file}, row {row}"


def label_key(label: str) -> str:
    """Reduce a label to what all its spellings share, so that labels can be compared.

    Case, width, spaces and invisible characters do not count, and 3.0 and 3E+00 are 3.

    Parameters
    ----------
    label : str
        A label as it was written.

    Returns
    -------
    str
        The same key for every spelling.

    Examples
    --------
    >>> from profiler.io import label_key
    >>> label_key(" Male"), label_key("3.0")
    ('male', '3')
    """
    key = spelling_key(re.sub(INVISIBLE, "", label))
    if re.fullmatch(_SCIENTIFIC, key):
        return f"{Decimal(key.replace(',', '.')).normalize():f}"
    return key


def spelling_key(label: str) -> str:
    """The part of `label_key` that saved table models hold categories by. It must not change."""
    plain = re.sub(r"[\s\u200b\ufeff]", "", unicodedata.normalize("NFKC", label).casefold())
    return re.sub(r"^(-?\d+)(?:\.0+|,00?)$", r"\1", plain)


def is_missing(cells: pd.Series) -> pd.Series:
    """Which cells say "no value"."""
    return cells.isna() | cells.astype(STRING).str.strip().str.lower().isin(MISSING)


def parse_numbers(cells: pd.Series, decimal: str | None = None) -> pd.Series:
    """Floats. ``decimal`` is the mark to assume when the column, such as ``1,234``, leaves it open.

    Reads decimal commas, grouped thousands, currency signs, percentages, ``(5)`` for -5 and
    full-width digits.
    """
    codes, distinct = pd.factorize(cells.astype(STRING).fillna(""))
    text = pd.Series(distinct, dtype=STRING)
    is_plain = text.str.fullmatch(f"(?:{_PLAIN_NUMBER})?").all()
    if is_plain and decimal in (None, "."):
        numbers = text.where(text != "").astype("float64")
    else:
        numbers = _spelled_numbers(text, text if is_plain else _bare_numbers(text), decimal)
    finite = np.where(np.isfinite(numbers), numbers, np.nan)
    return pd.Series(finite[codes], index=cells.index, name=cells.name)


def _spelled_numbers(written: pd.Series, text: pd.Series, decimal: str | None) -> pd.Series:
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
    return numbers / np.where(written.str.endswith("%"), 100, 1)


def decimal_mark(cells: pd.Series) -> str | None:
    """The decimal mark that most of the telling cells use, if any is telling."""
    point, comma = (cells.str.fullmatch(_SPELLED_WITH[mark]) for mark in ".,")
    points, commas = int((point & ~comma).sum()), int((comma & ~point & (cells != "")).sum())
    return None if points == commas == 0 else "." if points >= commas else ","


def _bare_numbers(text: pd.Series) -> pd.Series:
    text = text.str.normalize("NFKC").str.strip().str.replace(r"^[−–]", "-", regex=True)
    text = text.str.replace(r"^\((.*)\)$", r"-\1", regex=True)
    text = text.str.replace(r"^([+-]?)[$€£¥] ?|^'| ?[$€£¥元円%]$", r"\1", regex=True)
    return text.str.replace(r"(\d)[ '’](\d{3})", r"\1\2", regex=True).str.replace(
        r"(\d{4})[ '’](\d{3})", r"\1\2", regex=True
    )
