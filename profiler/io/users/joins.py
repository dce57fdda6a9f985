"""Tables of users or of items, whose columns are added to a log's rows.

A table is held by DuckDB, on disk if it is large. Each batch of the log looks up its own keys
there, so the log's rows keep their number and their order.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd
import pyarrow as pa

from profiler.errors import AmbiguousError, ProfilerError
from profiler.io import events
from profiler.io.database import ScratchDatabase
from profiler.io.formats.sogou import SogouFile
from profiler.io.header import INDEX, ROW, Headings, listed
from profiler.io.ids import clean_ids
from profiler.io.schema import Schema
from profiler.io.sheets import data_batches
from profiler.io.source import Source
from profiler.io.strings import to_arrow, to_pandas
from profiler.io.users.file import open_files, sample_of
from profiler.io.values import rows_of

#: What DuckDB may hold of one table before it spills.
JOIN_BYTES = 200 * 2**20
#: Joined columns add about this many characters to a batch of rows, at most.
_ADDED_CHARACTERS = 10_000_000


class Headed(Protocol):
    """What planning a join needs to know of a log, be it a file or a DataFrame."""

    name: str
    names: list[str]
    has_header: bool


def split_join(given: Any) -> tuple[Source, str | None]:
    """The table and any column of ``FILE``, ``FILE=COLUMN`` or a pair of them."""
    if isinstance(given, tuple):
        return Source.of(given[0]), given[1] and str(given[1])
    if not isinstance(given, Source) and not Path(given).exists():
        path, _, column = str(given).rpartition("=")
        if path and column and (path == "-" or Path(path).exists()):
            return Source(path), column
    return Source.of(given), None


class JoinedTable:
    """The files of one ``--join``, and how many of the log's rows found no row in them."""

    def __init__(self, source: Source, column: str | None, expected: Collection[str]) -> None:
        self.name, self.column = source.name, column
        self.files = open_files(source, expected, sogou=False)
        if not self.files:
            raise ProfilerError(f"{self.name} is empty")
        self.names = [name for name in self.files[0].names if name != INDEX]
        self.sample = sample_of([one for one in self.files if one.names == self.files[0].names])
        self.rows = self.unmatched = 0
        self._loaded: tuple[str, ...] = ()
        self._database: ScratchDatabase | None = None

    def look_up(self, key: str, columns: Sequence[str], keys: pa.Array) -> tuple[pa.Table, Any]:
        """The rows that have these distinct keys, and each key's place among them, or -1."""
        if self._database is None or self._loaded != (key, *columns):
            self.close()
            self._database = ScratchDatabase(self.name, JOIN_BYTES)
        connection = self._database.connection
        with self._database.explained():
            if not self._loaded:
                self._load(connection, key, columns)
            connection.register("wanted", pa.table({"k": keys, "n": np.arange(len(keys))}))
            query = "SELECT wanted.n, stored.* EXCLUDE (k) FROM stored JOIN wanted USING (k)"
            found = pa.table(connection.sql(query))
        places = np.full(len(keys), -1)
        places[found["n"].to_numpy()] = np.arange(len(found))
        return found.drop_columns("n"), places

    def close(self) -> None:
        """Free the memory and the disk that the table takes. A later look-up loads it again."""
        if self._database is not None:
            self._database.close()
        self._database, self._loaded = None, ()

    def _load(self, connection: Any, key: str, columns: Sequence[str]) -> None:
        names = ["k", *(f"c{n}" for n in range(len(columns)))]
        connection.execute(f"CREATE TABLE stored ({' VARCHAR, '.join(names)} VARCHAR)")
        for batch in self.batches(key, columns):
            connection.register("batch", batch.rename_columns(names))
            connection.execute("INSERT INTO stored SELECT * FROM batch WHERE k <> ''")
        query = "SELECT k, count(*) FROM stored GROUP BY k HAVING count(*) > 1 ORDER BY k LIMIT 1"
        if repeated := connection.execute(query).fetchone():
            raise self.repeated_key(key, *repeated)
        self._loaded = (key, *columns)

    def repeated_key(self, key: str, value: str, rows: int) -> ProfilerError:
        """The refusal of a table in which several rows have one key."""
        return ProfilerError(
            f"{self.name} has {rows:,} rows whose {key!r} is {value!r}, and a "
            "join would multiply the log's rows; keep one row for each"
        )

    def batches(self, key: str, columns: Sequence[str]) -> Iterator[pa.Table]:
        """All the rows: the clean key, and then the columns."""
        for file in self.files:
            assert not isinstance(file.reader, SogouFile)
            own = [Headings(file.names, file.name).require(name) for name in (key, *columns)]
            for table in data_batches(file.reader, file.text.file, False, own):
                cells = to_pandas(table.select([own[0], ROW])).set_index(ROW)[own[0]]
                keys = to_arrow(clean_ids(cells, rows_of(file.name), "rows"))
                yield table.select(own).set_column(0, own[0], keys)


@dataclass(frozen=True, eq=False)
class Join:
    """How a table is joined to files of one layout."""

    table: JoinedTable
    #: The shared column, as the log and as the table spell it.
    by: str
    key: str
    #: The table's columns that the log lacks.
    columns: list[str] = field(default_factory=list)

    def separator(self, schema: Schema) -> str | None:
        """What separates the keys in a cell of the log, unless the table's keys are written so."""
        marks = {schema.fields[name]: mark for name, mark in schema.separators.items()}
        mark, own_keys = marks.get(self.by), self.table.sample.columns[self.key].values
        return None if mark and any(mark in key for key in own_keys) else mark

    def counts(self) -> dict[str, Any]:
        """The join as `Reading` lists it."""
        table = self.table
        name = Path(table.name).name
        return {"file": name, "by": self.by, "rows": table.rows, "unmatched": table.unmatched}

    def add(
        self, rows: pd.DataFrame, columns: Sequence[str], separator: str | None, file: str
    ) -> pd.DataFrame:
        """The rows with some of the table's columns, which are empty where a key is not found.

        A list of keys gives a list of cells.
        """
        offsets, keys = events.clean_items(rows[self.by], separator, rows_of(file))
        coded = keys.dictionary_encode()
        found, places = self.table.look_up(self.key, columns, coded.dictionary)
        places = places[coded.indices.to_numpy()]
        self.table.rows += len(places)
        self.table.unmatched += int((places < 0).sum())
        added = {}
        for name, cells in zip(columns, found.columns, strict=True):
            taken = cells.combine_chunks().take(pa.array(places, mask=places < 0)).fill_null("")
            taken = taken if offsets is None else events.join_runs(offsets, taken)
            added[name] = pd.Series(to_pandas(taken).array, rows.index)
        return pd.concat([rows, pd.DataFrame(added, rows.index)], axis=1)


def open_tables(given: Iterable[Any], log: Sequence[Headed]) -> list[JoinedTable]:
    """The tables of ``--join``. One that is given again with a column is joined by that column."""
    sources: list[tuple[Source, str | None]] = []
    for source, column in map(split_join, given):
        if (source.locations, column) in [(one.locations, own) for one, own in sources]:
            continue
        sources.append((source, column))
    keyed = [source.locations for source, column in sources if column]
    expected = [name for file in log[:1] if file.has_header for name in file.names]
    tables: list[JoinedTable] = []
    for source, column in sources:
        if column or source.locations not in keyed:
            tables.append(JoinedTable(source, column, [*expected, *filter(None, [column])]))
            expected += tables[-1].names
    return tables


def plan_joins(
    tables: Sequence[JoinedTable], log: Headed, trained: Mapping[str, str], lenient: bool
) -> list[Join]:
    """Find each table's key: among the log's columns, or among those that another table adds.

    ``trained`` gives the key by which each joined column came in training.
    """
    joins: list[Join] = []
    names, waiting = [name for name in log.names if name != INDEX], list(tables)
    while waiting:
        columns = Headings(names)
        shared = {table: _shared(table, columns, log) for table in waiting}
        table = next((table for table in waiting if shared[table]), None)
        if table is None and lenient:
            break
        if table is None:
            raise _nothing_shared(waiting[0], names, log)
        key = _only_key(table, shared[table], trained.values(), log)
        waiting.remove(table)
        # A user's brand of phone must not stand in for the catalogue's brand that the model read.
        elsewhere = Headings(
            [
                name
                for name, by in trained.items()
                if not Headings([key]).named(by)
                and any(all(map(Headings(one.names).named, (name, by))) for one in waiting)
            ]
        )
        added = [name for name in table.names if not (columns.named(name) or elsewhere.named(name))]
        joins.append(Join(table, shared[table][key], key, added))
        names += added
    return joins


def needed_joins(
    joins: Sequence[Join], wanted: Collection[str], every: bool
) -> list[tuple[Join, list[str]]]:
    """The joins that give the ``wanted`` columns, or ``every`` one, and what each must give."""
    needed, steps = set(wanted), []
    for join in reversed(joins):
        if (columns := [name for name in join.columns if name in needed]) or every:
            steps.append((join, columns))
            needed.add(join.by)
    return steps[::-1]


def rows_at_once(steps: Iterable[tuple[Join, list[str]]]) -> int:
    """How many rows to join at a time. A catalogue's descriptions can dwarf the log's own cells."""
    added = sum(join.table.sample.columns[n].length for join, columns in steps for n in columns)
    return 1 + int(_ADDED_CHARACTERS / (added + 1))


def _shared(table: JoinedTable, columns: Headings, log: Headed) -> dict[str, str]:
    """The log's heading for each of the table's columns that could be the key."""
    if table.column is not None:
        key = Headings(table.names, table.name).require(table.column)
        by = columns.named(key)
        return {key: by} if by else {}
    if not (log.has_header and table.sample.has_header):
        return {}
    return {key: by for key in table.names if (by := columns.named(key))}


def _only_key(
    table: JoinedTable, shared: Mapping[str, str], trained_keys: Collection[str], log: Headed
) -> str:
    known = [key for key in shared if Headings(list(trained_keys)).named(key)]
    unique = [key for key in known if not table.sample.columns[key].repeats]
    for keys in (list(shared), known, unique):
        if len(keys) == 1:
            return keys[0]
    raise AmbiguousError(
        f"{table.name} shares several columns with {log.name}",
        {
            f"{key!r} is the one to join by": {"join": [f"{table.name}={key}"]}
            for key in sorted(shared, key=lambda key: table.sample.columns[key].repeats)[:5]
        },
    )


def _nothing_shared(table: JoinedTable, names: Sequence[str], log: Headed) -> ProfilerError:
    what = f"the column {table.column!r}" if table.column else "a column"
    return ProfilerError(
        f"{table.name}, with {listed(table.names)}, does not share {what} with {log.name}, which "
        f"has {listed(names)}; give the column to join by the same heading in both"
    )
