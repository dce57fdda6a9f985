"""Cells that hold several items: whether a column has them, and taking them apart."""

import re
from collections import defaultdict
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from profiler.io.evidence import CODE, WHOLE_NUMBER

#: Every reader of files puts a tab between the items of a real list.
TAB = "\t"
_SEPARATORS = ("|", "、", ";", "；", ",", "，", " ")
#: Names and titles seldom have one of these with no space beside it.
_RARE_IN_NAMES = ("|", "、", ";", "；")
_GROUPED_NUMBER = re.compile(r"\d{1,3}(?:[, ]\d{3})+")
_INITIALS = re.compile(r"(?:[A-Z]\.[ -]?)+|(?:Jr|Sr|Inc|Ltd)\.?|The")
#: A list, tuple, set or array as Python prints it, which is how pandas saves one.
_PRINTED = r"""^(?:[\[({]['"](.*)['"],?[\])}]|\[ *(\d[\d\s]*)\])$"""
#: Among this many groups of digits, large numbers would show one under 100, as in 1,050.
_SURE_GROUPS = 100


def find_separator(cells: Sequence[str]) -> str | None:
    """What separates the items in a column's cells; None if each cell is one item."""
    distinct = list(dict.fromkeys(cells))
    if any(TAB in cell or re.fullmatch(_PRINTED, cell) for cell in distinct):
        return TAB
    return next((one for one in _SEPARATORS if _separates(one, distinct)), None)


def split(cells: pa.Array, separator: str | None) -> pa.Array | None:
    """Each cell as a list of items; None if no cell holds a list."""
    bracketed = any(pc.any(pc.starts_with(cells, mark)).as_py() for mark in "[({")
    if bracketed:
        inside = pc.replace_substring_regex(cells, _PRINTED, r"\1\2")
        numbers = pc.replace_substring_regex(inside, r"\s+", TAB)
        inside = pc.replace_substring_regex(inside, r"""['"],?\s+['"]""", TAB)
        inside = pc.if_else(pc.match_substring_regex(cells, r"^\[ *\d"), numbers, inside)
        cells = pc.if_else(pc.match_substring_regex(cells, _PRINTED), inside, cells)
    if separator and separator != TAB:
        cells = pc.replace_substring(cells, separator, TAB)
    if bracketed or pc.any(pc.match_substring(cells, TAB)).as_py():
        return pc.split_pattern(cells, TAB)
    return None


def _separates(separator: str, cells: list[str]) -> bool:
    several = [cell for cell in cells if separator in cell]
    share = len(several) / max(len(cells), 1)
    if share < 0.02 or _are_large_numbers(several):
        return False
    lists = [[item.strip() for item in cell.split(separator) if item.strip()] for cell in several]
    items = [item for one in lists for item in one]
    if not items or sum(bool(_INITIALS.fullmatch(item)) for item in items) > 0.1 * len(items):
        return False
    coded = sum(bool(CODE.fullmatch(item) or WHOLE_NUMBER.fullmatch(item)) for item in items)
    if coded > 0.95 * len(items):
        return True
    if separator == " " or sum(map(_is_long, items)) > 0.2 * len(items):
        return False
    unspaced = sum(f"{separator} " not in cell for cell in several) > 0.9 * len(several)
    if unspaced and separator in _RARE_IN_NAMES and share >= 0.1:
        return True
    lengths = {len(one) for one in lists}
    if share >= 0.5 and len(lengths) > 1 and len(items) >= (2.2 if unspaced else 3) * len(lists):
        return True
    return _moving_share(separator, cells, items) >= 0.6


def _are_large_numbers(cells: list[str]) -> bool:
    """Whether the cells are numbers such as 13,500, and not lists of three-digit ids."""
    if not all(map(_GROUPED_NUMBER.fullmatch, cells)):
        return False
    groups = [int(group) for cell in cells for group in re.split("[, ]", cell)]
    return len(groups) < _SURE_GROUPS or min(groups) < 100


def _is_long(item: str) -> bool:
    """Whether it is more like a clause of a title than a name."""
    return item.count(" ") >= 4 if item.isascii() else len(item) > 16


def _moving_share(separator: str, cells: list[str], items: list[str]) -> float:
    """The share of items that are seen in several places: first, second, or alone.

    An item of a list can stand anywhere. A surname or a country keeps its place.
    """
    places = defaultdict(set)
    for cell in cells:
        parts = cell.split(separator)
        for place, part in enumerate(parts):
            places[part.strip()].add(place if len(parts) > 1 else -1)
    return sum(len(places[item]) > 1 for item in items) / len(items)
