"""Which columns become a user's named fields, and how their cells are written."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import pandas as pd

from profiler.errors import ProfilerError
from profiler.io import fields, lists, values
from profiler.io.evidence import DATE, Column, Sample
from profiler.io.fields import ACTION, ITEM, VALUE
from profiler.io.header import Headings, listed
from profiler.io.strings import STRING
from profiler.io.times import day_comes_first, parse_dates_as_written

#: The keyword of `read_users` that names the columns of each kind.
EVENT_OPTIONS = {ITEM: "item_columns", ACTION: "action_columns", VALUE: "value_columns"}
_DAY_OR_MONTH = re.compile(r"\d\d?[-/.]\d")


def names_events(given: Mapping[str, Any]) -> bool:
    """Whether the options name any column of items, actions or values."""
    return any(map(given.get, EVENT_OPTIONS.values()))


def match_fields(
    kind: str, named: Sequence[str], trained: Collection[str] | None, columns: Headings
) -> dict[str, str]:
    """The column of each field of one kind, "" where there is none.

    Without ``trained`` fields, each column that was ``named`` is one. With them, a field takes the
    column of its own name, and the other named columns stand in, in order, for the rest.
    """
    if trained is None:
        return {fields.field_name(kind, name): name for name in named}
    own = {one: columns.named(fields.column_of(one)) for one in fields.named_fields(trained, kind)}
    others = [name for name in named if name not in own.values()]
    unnamed = [one for one, name in own.items() if name not in named]
    absent = [one for one, name in own.items() if not name]
    if others and len(others) not in (len(unnamed), len(absent)):
        known = listed([*map(fields.column_of, own)]) or "none"
        raise ProfilerError(
            f"--{kind}-column {others[0]} matches no {kind} column of the model, which has {known}"
        )
    own |= zip(absent if len(others) == len(absent) else unnamed, others, strict=False)
    return {one: name or "" for one, name in own.items()}


def holds_dates(column: Column) -> bool:
    """Whether a column that is headed as a time has dates, and not durations or day numbers."""
    if column.mostly(DATE):
        return True
    cells = pd.Series(list(dict.fromkeys(column.values))[:50], dtype=STRING)
    try:
        return bool(parse_dates_as_written(cells).notna().sum() > 0.8 * len(cells))
    except values.Ambiguous:
        return True


def find_day_order(sample: Sample, time: str) -> bool | None:
    """Whether dates such as 1/11/2001 have the day first, by the first ones that show it."""
    first = sample.column(time).values
    if first and not any(map(_DAY_OR_MONTH.match, first)):
        return None
    batches: Iterable[Sequence[str]] = chain([first], sample.scan(time))
    orders = (day_comes_first(pd.Series(list(set(cells)), dtype=STRING)) for cells in batches)
    return next((order for order in orders if order is not None), None)


def find_separators(
    sample: Sample, columns: Mapping[str, str], trained: Mapping[str, str] | None
) -> dict[str, str]:
    """What separates the items in a cell, for each field of items whose cells hold lists.

    A model's choice stands, unless its lists are plainly written in another way here.
    """
    found: dict[str, str] = {}
    for field in fields.item_fields(columns):
        cells = sample.column(columns[field]).values if columns[field] else []
        known = None if trained is None else trained.get(field)
        if trained is None or (known and not any(known in cell for cell in cells)):
            known = lists.find_separator(cells) or known
        found |= {field: known} if known else {}
    return found


def find_decimals(
    sample: Sample, columns: Mapping[str, str], trained: Mapping[str, str]
) -> dict[str, str]:
    """The decimal mark of each field of values, for cells such as 1,234 that leave it open."""
    usual = {",": ".", ";": values.EITHER}.get(sample.delimiter or "")
    found: dict[str, str] = {}
    for field in fields.value_fields(columns):
        cells = sample.column(columns[field]).values if columns[field] else []
        mark = values.decimal_mark(pd.Series(cells, dtype=STRING)) or trained.get(field) or usual
        found |= {field: mark} if mark else {}
    return found
