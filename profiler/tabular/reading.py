"""A file's columns as a task's inputs and labels, with errors that name file, row and column."""

from collections.abc import Collection, Mapping

import pandas as pd

from profiler.io import Table
from profiler.io.users.labels import row_labels
from profiler.io.values import NO_LABEL


def typed_columns(table: Table, types: Mapping[str, str]) -> pd.DataFrame:
    """The columns named in ``types``, each as a number, date, category or text."""
    table.require(types)
    readers = {
        "number": table.numbers,
        "date": table.dates,
        "category": lambda name: _categories(table.frame[name]),
        "text": table.frame.get,
    }
    typed = {name: readers[kind](name) for name, kind in types.items()}
    return pd.DataFrame(typed, index=table.frame.index)


def _categories(cells: pd.Series) -> pd.Series:
    """R writes NA, and a database NULL, where a spreadsheet leaves the cell empty."""
    return cells.mask(cells.str.lower().isin(NO_LABEL), "").astype("category")


def class_labels(table: Table, column: str, unknown: Collection[str] = ()) -> pd.Series:
    """A column of classes, each in its commonest spelling, and None where it is unknown."""
    table.require([column])
    return row_labels(table.name, table.frame[column], unknown)
