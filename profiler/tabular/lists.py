"""Columns of a table whose cells are lists of items, such as tags or the goods in a basket."""

from collections.abc import Iterable, Mapping

import pandas as pd
import pyarrow.compute as pc

from profiler.io import Table, fields, lists
from profiler.io.event_columns import find_separators
from profiler.io.events import read_events
from profiler.io.evidence import Sample
from profiler.io.schema import Schema
from profiler.io.strings import to_arrow
from profiler.tabular.cells import type_of
from profiler.tabular.inputs import unreadable

#: A column is judged by this many of its distinct cells.
SAMPLED_CELLS = 5000
#: In a column of lists, at least this share of the distinct cells have several items.
SEVERAL_SHARE = 0.05
#: And at least this share of those items are in another cell too. Clauses of sentences are not.
RECURRING_SHARE = 0.6


def holds_lists(cells: pd.Series) -> bool:
    """Judge whether a column clearly holds lists of items that recur from row to row.

    Parameters
    ----------
    cells : Series
        Strings, as in `profiler.io.Table`, which puts tabs between the items of a real list.

    Returns
    -------
    bool
        False for prose, dates and numbers, whatever commas or spaces they have.

    Examples
    --------
    >>> import pandas as pd
    >>> from profiler.tabular import holds_lists
    >>> holds_lists(pd.Series(["drama|war", "war|comedy", "drama", "comedy|drama"]))
    True
    """
    distinct = _distinct(cells)
    separator = lists.find_separator(distinct.tolist())
    if separator is None or (parts := lists.split(to_arrow(distinct), separator)) is None:
        return False
    if separator != lists.TAB:
        kind = type_of(distinct)
        if kind in ("number", "date") and not unreadable(distinct, kind):
            return False
    items = pd.DataFrame(
        {
            "item": pc.utf8_trim_whitespace(parts.flatten()).to_pylist(),
            "cell": pc.list_parent_indices(parts).to_numpy(),
        }
    ).drop_duplicates()
    items = items[items["item"] != ""]
    in_list, recurs = (items.duplicated(column, keep=False) for column in ("cell", "item"))
    has_several = items["cell"][in_list].nunique() >= SEVERAL_SHARE * len(distinct)
    return bool(has_several and recurs[in_list].mean() >= RECURRING_SHARE)


def item_columns(
    table: Table, columns: Iterable[str], trained: Mapping[str, str] | None = None
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Read columns of lists as a log's items are read, for the view `profiler.events.Items`.

    Parameters
    ----------
    table : Table
        From `profiler.io.read_table`.
    columns : iterable of str
        The columns that hold lists.
    trained : mapping, optional
        The separators that this function gave in training. They stand, unless the lists are
        plainly written in another way here.

    Returns
    -------
    items : DataFrame
        Each cell's items, with a tab between them.
    separators : dict
        What separated them, for a model to keep.

    Examples
    --------
    >>> import pandas as pd
    >>> from profiler.io import read_table, write_table
    >>> from profiler.tabular import item_columns
    >>> write_table(pd.DataFrame({"year": [1, 2], "genres": ["drama|war", "war"]}), "films.csv")
    >>> item_columns(read_table("films.csv"), ["genres"])[0]["genres"].tolist()
    ['drama\\twar', 'war']
    """
    named = {fields.field_name(fields.ITEM, name): name for name in columns}
    table.require(named.values())
    cells = {name: _distinct(table.frame[name]).tolist() for name in named.values()}
    schema = Schema([], separators=find_separators(Sample(table.name, cells), named, trained))
    items = {
        name: read_events(field, table.frame[name], schema, table.where)
        for field, name in named.items()
    }
    return pd.DataFrame(items, table.frame.index), dict(schema.separators)


def _distinct(cells: pd.Series) -> pd.Series:
    """Distinct cells from all over the column, since a table may be sorted."""
    distinct = cells[cells != ""].drop_duplicates()
    return distinct.iloc[:: len(distinct) // SAMPLED_CELLS + 1]
