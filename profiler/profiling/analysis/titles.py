"""The titles of items. A model stores none, so they are looked up in the caller's tables."""

import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from profiler.io.fields import column_of, thing_fields
from profiler.io.frames import with_sources
from profiler.io.header import Headings
from profiler.io.schema import Schema
from profiler.io.strings import to_pandas
from profiler.io.users.joins import JoinedTable, split_join
from profiler.model.model import Model
from profiler.profiling.inputs import field_columns, schema_of

_HEADING = re.compile("title|name|标题|標題|名称|名稱|名$", re.IGNORECASE)
#: A column names ids if there are at least this many ids, and this many titles, for each distinct
#: pair of them. An id has one title, though the editions of a book may share theirs.
IDS_A_PAIR, TITLES_A_PAIR = 0.95, 0.5
#: The rows of a table from which that is judged.
SAMPLE_ROWS = 20_000


def titles_in(
    model: Model,
    tables: Iterable[Any],
    wanted: Mapping[str, Collection[str]],
    schema: Schema | None = None,
) -> dict[str, dict[str, str]]:
    """For each field, the titles that the tables have for its ``wanted`` ids.

    A table is a log, or anything that ``join`` takes. ``schema`` is the log's, if it has been read.
    """
    schema = schema or schema_of(model) or Schema([])
    columns = {name: schema.fields.get(name, column_of(name)) for name in field_columns(model)}
    found: dict[str, dict[str, str]] = {name: {} for name in wanted}
    for given in with_sources(list(tables), "the joined DataFrame") if wanted else ():
        table = JoinedTable(split_join(given)[0], None, [*columns.values(), *schema.columns])
        table.files = [file for file in table.files if file.names == table.files[0].names]
        for field, (key, title) in _title_columns(table, columns, schema).items():
            missing = set(wanted.get(field, ())) - found.get(field, {}).keys()
            found.setdefault(field, {}).update(_look_up(table, key, title, missing))
    return found


def with_names(rows: Iterable[dict[str, Any]], model: Model, tables: Iterable[Any]) -> None:
    """Give each row that has a ``field`` and an ``item`` its ``name``, or None."""
    rows, wanted = list(rows), dict[str, set[str]]()
    for row in rows:
        wanted.setdefault(row["field"], set()).add(row["item"])
    titles = titles_in(model, tables, wanted)
    for row in rows:
        row["name"] = titles[row["field"]].get(row["item"])


def readable_again(joins: Iterable[Any]) -> list[Any]:
    """The tables of a finished join that can be read once more, which a pipe cannot."""

    def is_stored(given: Any) -> bool:
        if not isinstance(table := given[0] if isinstance(given, tuple) else given, str | Path):
            return True
        paths = [Path(one) for one in (table, str(table).rpartition("=")[0]) if one]
        return any(path.is_file() or path.is_dir() for path in paths)

    return list(filter(is_stored, joins))


def _title_columns(
    table: JoinedTable, columns: Mapping[str, str], schema: Schema
) -> dict[str, tuple[str, str]]:
    """For each field that the table names, its column of ids and its column of titles."""
    headings = Headings(table.names)
    keys = {name: own for name in thing_fields(columns) if (own := headings.named(columns[name]))}
    texts = [headings.named(name) for name in schema.texts if name not in schema.user_texts]
    headed = [name for name in table.names if _HEADING.search(name) and name != schema.id]
    candidates = [name for name in dict.fromkeys([*headed, *texts]) if name]
    is_log = bool(schema.id and headings.named(schema.id))
    found: dict[str, tuple[str, str]] = {}
    for title in candidates:
        fits = {
            field: _fit(table, key, title, must_repeat=is_log and title not in headed)
            for field, key in keys.items()
            if key != title
        }
        if any(fits.values()):
            field = max(fits, key=fits.__getitem__)
            found.setdefault(field, (keys[field], title))
    return found


def _fit(table: JoinedTable, key: str, title: str, must_repeat: bool) -> float:
    """From 0 to 1, how nearly each id has a title of its own.

    A log's text may be a review. It is a title only if it comes again with its id.
    """
    rows = next((_pairs(batch[:SAMPLE_ROWS]) for batch in table.batches(key, [title])), None)
    if rows is None or rows.empty:
        return 0
    pairs = rows.drop_duplicates()
    ids, titles = pairs.nunique() / len(pairs)
    if ids < IDS_A_PAIR or titles < TITLES_A_PAIR or (must_repeat and len(pairs) == len(rows)):
        return 0
    return float(ids * titles)


def _look_up(table: JoinedTable, key: str, title: str, ids: set[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for batch in table.batches(key, [title]) if ids else ():
        rows = _pairs(batch)
        rows = rows[rows["id"].isin(ids - found.keys())].drop_duplicates("id")
        found.update(zip(rows["id"].tolist(), rows["title"].tolist(), strict=True))
        if len(found) == len(ids):
            break
    return found


def _pairs(batch: Any) -> pd.DataFrame:
    """The rows that have both an id and a title."""
    rows: pd.DataFrame = to_pandas(batch.rename_columns(["id", "title"]))
    return rows[(rows["id"] != "") & (rows["title"].str.strip() != "")]
