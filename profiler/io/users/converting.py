"""Users, in any layout, as one plain table."""

from collections.abc import Iterator
from typing import Unpack

import pandas as pd

from profiler.errors import ProfilerError
from profiler.io.header import INDEX, listed
from profiler.io.source import Location
from profiler.io.users.joins import split_join
from profiler.io.users.reading import keeps_text_columns, stream_everything, with_usual_forms
from profiler.io.users.records import Options, Reading, Tabular, Users
from profiler.io.writing import check_table_output, write_table
from profiler.progress import notices, step


def convert(
    data: Tabular, output: Location, *, row_per_text: bool = False, **options: Unpack[Options]
) -> Reading:
    r"""Rewrite users, in any layout, as one plain table that reads back the same.

    Its columns are ``user_id``, the labels, any other columns and ``text``. A log of items, or data
    with several text columns, keeps its rows and its headings.

    Parameters
    ----------
    data : path, list of paths or Source
        The users.
    output : str or path
        The table to write, in any format of `write_table`.
    row_per_text : bool, default False
        Write a row for each text. By default a user is one row, with tabs between the texts. Data
        with a column that has no role, such as a time, keeps its own rows.
    **options
        The keyword options of `read_users`.

    Returns
    -------
    Reading
        What was read: counts such as ``rows`` and ``users``, and the role of each of the
        ``columns``.

    Examples
    --------
    >>> from pathlib import Path
    >>> from profiler.io import convert
    >>> _ = Path("log.csv").write_text("user_id,text\n007,房贷利率\n007,考研英语\n", "utf-8")
    >>> reading = convert("log.csv", "users.jsonl")
    >>> reading.rows, reading.users
    (2, 1)
    """
    source, options = with_usual_forms(data, options)
    tables = [split_join(one)[0] for one in options.get("join") or ()]
    check_table_output(output, [source, options.get("labels"), options.get("exclude"), *tables])
    seen: set[str] = set()
    reading = Reading()
    unknown = options.get("unknown") or ()
    # NA may be a place. Copied as it is, it is left for the next reader to judge.
    options["unknown"] = [*([unknown] if isinstance(unknown, str | int) else unknown), ""]

    def frames() -> Iterator[pd.DataFrame]:
        nonlocal reading
        with step("Converting") as advance:
            for users in stream_everything(source, **options):
                reading = users.reading
                yield (
                    _rows(users, seen)
                    if keeps_text_columns(users.schema)
                    else _table(users, row_per_text)
                )
                advance(len(users))

    write_table(frames(), output)
    unused = {name for name, role in reading.columns.items() if role in ("ignored", "time")}
    kept = {name for name, role in reading.columns.items() if role == "feature"}
    if left := sorted({*unused, *reading.ignored} - {*kept, INDEX}):
        notices.warning("left out the columns %s", listed(left))
    return reading


def _rows(users: Users, seen: set[str]) -> pd.DataFrame:
    """Rows under their own headings. A user's own text, such as a bio, is on their first row."""
    table = pd.concat([users.labels, users.features], axis=1)
    if "user_id" in table:
        raise ProfilerError("the output has a column user_id of its own; rename yours")
    table.insert(0, "user_id", users.ids)
    if users.schema.user_texts:
        again = table["user_id"].duplicated() | pd.Series([user in seen for user in users.ids])
        table.loc[again, users.schema.user_texts] = ""
        seen.update(users.ids)
    return table


def _table(users: Users, row_per_text: bool) -> pd.DataFrame:
    table = pd.concat([users.labels, users.features], axis=1)
    if clash := {"user_id", "text"} & set(table.columns):
        raise ProfilerError(f"the output has a column {clash.pop()} of its own; rename yours")
    table.insert(0, "user_id", users.ids)
    table["text"] = users.texts.joined
    if row_per_text:
        table = table.assign(text=table["text"].str.split("\t")).explode("text")
    return table
