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
    """Read a table's columns as their types. A bad cell is refused by its file, row and column.

    Parameters
    ----------
    table : Table
        From `profiler.io.read_table`.
    types : mapping
        ``"number"``, ``"date"``, ``"category"`` or ``"text"`` for each column to read.
    dates : callable, optional
        From `date_parser`. By default, dates are read as `Table.dates` reads them.
    ways_out : callable, optional
        It takes a column's name and its unreadable cells, and gives the task's options that get
        past them, for the error to list: ``{"it holds codes": {"category": name}}``.

    Returns
    -------
    DataFrame
        The columns of ``types``, ready to be a dataset's inputs.

    Examples
    --------
    >>> import pandas as pd
    >>> from profiler.io import read_table, write_table
    >>> from profiler.tabular import typed_columns
    >>> write_table(pd.DataFrame({"city": ["Oslo", "Lima"], "area": ["40", "NA"]}), "flats.csv")
    >>> typed_columns(read_table("flats.csv"), {"area": "number"})["area"].tolist()
    [40.0, nan]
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
    """Make the function that reads a task's dates, in the same time zone as in training.

    Parameters
    ----------
    timezone : str or None
        The zone that the user gave, as an IANA name or an offset.
    model : Model, optional
        Without ``timezone``, the zone is this model's ``extras["timezone"]``. A model without that
        entry was trained on times as written, whatever their zone, and reads them so.

    Returns
    -------
    callable
        It turns a Series of str into local times. Pass it to `typed_columns`.

    Examples
    --------
    >>> import pandas as pd
    >>> from profiler.tabular import date_parser
    >>> date_parser("+08:00")(pd.Series(["2024-02-29T17:30Z"]))[0]
    Timestamp('2024-03-01 01:30:00')
    """
    if timezone is None and model is not None:
        if "timezone" not in model.extras:
            return parse_dates_as_written
        timezone = model.extras["timezone"]
    return partial(parse_dates, timezone=timezone)


def unreadable(cells: pd.Series, kind: str) -> list[str]:
    """Find the cells that keep a column from being read as numbers or dates.

    Parameters
    ----------
    cells : Series of str
        The column.
    kind : {"number", "date"}
        What it should hold.

    Returns
    -------
    list of str
        The distinct cells that are neither missing nor of that kind.

    Examples
    --------
    >>> import pandas as pd
    >>> from profiler.tabular import unreadable
    >>> unreadable(pd.Series(["40", "", "ask", "85", "ask"]), "number")
    ['ask']
    """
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
    """Tell the user, in one notice, how a table was read.

    Parameters
    ----------
    rows : int
        How many rows were read.
    id_column : str or None
        The column that was taken as the id; None for the row number.
    targets : iterable of str, default ()
        The columns that were taken as targets. Leave them out when predicting.

    Examples
    --------
    This logs "Read 1,200 rows. Id: 'customer'. Targets: 'churned'."

    >>> from profiler.tabular import announce_reading
    >>> announce_reading(1200, "customer", ["churned"])
    """
    named = ", ".join(map(repr, targets))
    notices.info(
        "Read %s. Id: %s.%s",
        "1 row" if rows == 1 else f"{rows:,} rows",
        "the row number" if id_column is None else repr(id_column),
        f" Targets: {named}." if named else "",
    )


def class_labels(table: Table, column: str, unknown: Collection[str] = ()) -> pd.Series:
    """Read a column of a table as class labels.

    Parameters
    ----------
    table : Table
        From `profiler.io.read_table`.
    column : str
        The label column.
    unknown : collection of str, default ()
        Further labels that mean "not known", such as ``"-1"``.

    Returns
    -------
    Series
        Each label in its commonest spelling, or missing where it is unknown.

    Examples
    --------
    >>> import pandas as pd
    >>> from profiler.io import read_table, write_table
    >>> from profiler.tabular import class_labels
    >>> write_table(pd.DataFrame({"id": range(4), "left": ["yes", "Yes", "yes", "-1"]}), "t.csv")
    >>> class_labels(read_table("t.csv"), "left", unknown=["-1"]).dropna().tolist()
    ['yes', 'yes', 'yes']
    """
    table.require([column])
    return row_labels(table.name, table.frame[column], unknown)
