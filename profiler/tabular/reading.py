"""A file's columns as a task's inputs and labels, with errors that name file, row and column."""

from collections.abc import Mapping

import pandas as pd

from profiler.io import Table
from profiler.io.labels import LabelColumn, label_table
from profiler.io.log import ID


def typed_columns(table: Table, types: Mapping[str, str]) -> pd.DataFrame:
    """The columns named in ``types``, each as a number, date, category or text."""
    table.require(types)
    readers = {
        "number": table.numbers,
        "date": table.dates,
        "category": lambda name: table.frame[name].astype("category"),
        "text": table.frame.get,
    }
    typed = {name: readers[kind](name) for name, kind in types.items()}
    return pd.DataFrame(typed, index=table.frame.index)


def class_labels(table: Table, column: str) -> pd.Series:
    """A column of classes, each in its commonest spelling, and None where it is unknown."""
    table.require([column])
    rows = [str(row) for row in range(len(table))]
    labels = LabelColumn(column, "class", ())
    labels.see(table.name, pd.DataFrame({ID: rows, column: table.frame[column]}))
    known = labels.labels()
    assert known is not None
    return label_table([known], rows)[column]
