"""A file's columns as a task's inputs and labels, with errors that name file, row and column."""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from profiler.errors import AmbiguousError, ProfilerError
from profiler.form import Array
from profiler.io import Table, values
from profiler.io.strings import STRING
from profiler.io.times import parse_dates, parse_dates_as_written
from profiler.io.users.labels import row_labels
from profiler.progress import notices
from profiler.tabular.cells import BOOLEANS, is_infinite

DateParser = Callable[[pd.Series], pd.Series]
WaysOut = Callable[[str, list[str]], Mapping[str, Mapping[str, object]]]


def typed_columns(
    table: Table,
    types: Mapping[str, str],
    dates: DateParser | None = None,
    ways_out: WaysOut | None = None,
) -> pd.DataFrame:
    """The columns named in ``types``, each as a number, date, category or text.

    ``dates`` is from `date_parser`. Without it, dates are read as `Table.dates` reads them.
    ``ways_out`` takes a column's name and its unreadable cells, and gives the task's options that
    get past them, for the refusal to list: ``{"it holds codes": {"category": name}}``.
    """
    table.require(types)

    def read_dates(name: str) -> pd.Series:
        if dates is None:
            return table.dates(name)
        return values.checked(table.frame[name], dates, "date", table.where)

    readers = {
        "number": lambda name: _numbers(table, name),
        "date": read_dates,
        "category": lambda name: _categories(table.frame[name]),
        "text": table.frame.get,
    }
    typed = {}
    for name, kind in types.items():
        try:
            typed[name] = readers[kind](name)
        except ProfilerError as error:
            if not (odd := unreadable(table.frame[name], kind)):
                raise
            if ways := ways_out and ways_out(name, odd):
                raise AmbiguousError(str(error), ways) from error
            raise ProfilerError(f"{error}; correct or empty the cells like it") from error
    return pd.DataFrame(typed, index=table.frame.index)


def date_parser(timezone: str | None, model: Any = None) -> DateParser:
    """Reads times in ``timezone`` or else as ``model`` was trained, by its ``extras["timezone"]``.

    A model without that entry was trained on times as written, whatever their zone.
    """
    if timezone is None and model is not None:
        if "timezone" not in model.extras:
            return parse_dates_as_written
        timezone = model.extras["timezone"]
    return partial(parse_dates, timezone=timezone)


def unreadable(cells: pd.Series, kind: str) -> list[str]:
    """The distinct cells that are neither empty nor of ``kind``, a number or a date."""
    text = pd.Series(cells.unique(), dtype=STRING)
    read = values.is_missing(text)
    try:
        if kind == "date":
            read |= parse_dates_as_written(text).notna()
        else:
            read |= values.parse_numbers(text, ".").notna() | is_infinite(text)
            read |= text.str.lower().isin(BOOLEANS)
    except values.Ambiguous:
        return []
    return list(text[~read])


def _numbers(table: Table, name: str) -> Array:
    cells = table.frame[name]
    infinite = is_infinite(cells).to_numpy()
    truths = cells.str.lower().map(BOOLEANS).astype(float).to_numpy()
    numbers = table.numbers(name, missing=set(cells[infinite | ~np.isnan(truths)]))
    if infinite.any():
        notices.warning(
            "%s, column %s: %r counts as missing, as every infinite value does (%d in all)",
            table.where(int(infinite.argmax())),
            name,
            cells[infinite].iloc[0],
            infinite.sum(),
        )
    return np.where(np.isnan(truths), numbers, truths)


def _categories(cells: pd.Series) -> pd.Series:
    """R writes NA, and a database NULL, where a spreadsheet leaves the cell empty."""
    return cells.mask(cells.str.lower().isin(values.NO_LABEL), "").astype("category")


def announce_reading(rows: int, id_column: str | None, targets: Iterable[str] = ()) -> None:
    """Say in one line how many rows were read, and what was taken as their id and targets."""
    named = ", ".join(map(repr, targets))
    notices.info(
        "Read %s. Id: %s.%s",
        "1 row" if rows == 1 else f"{rows:,} rows",
        "the row number" if id_column is None else repr(id_column),
        f" Targets: {named}." if named else "",
    )


def class_labels(table: Table, column: str, unknown: Collection[str] = ()) -> pd.Series:
    """A column of classes, each in its commonest spelling, and None where it is unknown."""
    table.require([column])
    return row_labels(table.name, table.frame[column], unknown)
