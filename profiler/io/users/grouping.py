"""Bringing each user's rows together, in first-seen order and in bounded memory."""

import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from profiler.errors import ProfilerError
from profiler.io.texts import check_length
from profiler.io.users.log import ID, TEXT
from profiler.progress import step

#: Scattered rows are sorted in memory up to this size, and on disk beyond it.
SORT_BYTES = 32 * 2**20
_DUCKDB_MEMORY = "300MB"


class Census:
    """Counts users, at eight bytes each, and sees whether any user's rows are apart."""

    def __init__(self) -> None:
        self._hashes: list[NDArray[np.int64]] = [np.empty(0, np.int64)]
        self._last: str | None = None
        self._unsettled = 0
        #: These two may lag behind `see` until `users` is called.
        self.scattered = False
        self.at_least = 0

    def see(self, ids: pd.Series) -> None:
        """Take the next rows' ids."""
        starts = ids.iloc[_run_starts(ids)].tolist()[ids.iloc[0] == self._last :]
        self._last = ids.iloc[-1]
        self._hashes.append(np.fromiter(map(hash, starts), np.int64, len(starts)))
        self._unsettled += len(starts)
        if self._unsettled > self.at_least:
            self.users()

    def users(self) -> int:
        """The number of distinct ids so far."""
        hashes = np.concatenate(self._hashes)
        hashes.sort()
        again = np.flatnonzero(hashes[1:] == hashes[:-1])
        self.scattered |= bool(len(again))
        self._hashes, self._unsettled = [np.delete(hashes, again)], 0
        self.at_least = len(self._hashes[0])
        return self.at_least


def together(frames: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """The same rows, each user's adjacent and still in their order."""
    tables = (_arrow(frame) for frame in frames)
    held, size = [], 0
    for table in tables:
        held.append(table)
        size += table.nbytes
        if size > SORT_BYTES:
            yield from _sort_on_disk(chain(_drained(held), tables), table.column_names)
            return
    if held:
        whole = pa.concat_tables(_drained(held)).to_pandas()
        yield whole.iloc[np.argsort(pd.factorize(whole[ID])[0], kind="stable")]


def merged(frames: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """A row a user, from rows that are adjacent: the texts joined, other columns' first value."""
    waiting = None  # a frame's last user may go on in the next
    for frame in frames:
        users = _merge_runs(frame)
        if waiting is not None and waiting[ID].iloc[-1] == users[ID].iloc[0]:
            users = _merge_runs(pd.concat([waiting.iloc[-1:], users]))
            waiting = waiting.iloc[:-1]
            check_length(users[TEXT].iloc[0], repr(users[ID].iloc[0]))
        if waiting is not None and len(waiting):
            yield waiting
        waiting = users
    if waiting is not None:
        yield waiting


def _merge_runs(frame: pd.DataFrame) -> pd.DataFrame:
    starts = _run_starts(frame[ID])
    if len(starts) == len(frame):
        return frame
    users = frame.iloc[starts].reset_index(drop=True)
    texts = pa.chunked_array([pa.array(frame[TEXT], pa.large_string())]).combine_chunks()
    runs = pa.LargeListArray.from_arrays(np.append(starts, len(frame)), texts)
    users[TEXT] = pc.binary_join(runs, pa.scalar("\t", pa.large_string())).to_pandas()
    for name in frame.columns.drop([ID, TEXT]):
        filled = np.where(frame[name] != "", np.arange(len(frame)), len(frame))
        first = np.minimum.reduceat(filled, starts)
        users[name] = frame[name].array[np.where(first < len(frame), first, starts)]
    return users


def _run_starts(ids: pd.Series) -> NDArray[np.intp]:
    return np.flatnonzero(np.append(True, np.asarray(ids.array[1:] != ids.array[:-1])))


def _arrow(frame: pd.DataFrame) -> pa.Table:
    return pa.table({name: pa.array(cells, pa.large_string()) for name, cells in frame.items()})


def _drained(tables: list[pa.Table]) -> Iterator[pa.Table]:
    while tables:
        yield tables.pop(0)


def _sort_on_disk(tables: Iterable[pa.Table], names: list[str]) -> Iterator[pd.DataFrame]:
    import duckdb

    # Columns go by position, so that no heading of the user's reaches the SQL.
    columns = [f"c{position}" for position in range(len(names))]
    user = columns[names.index(ID)]
    settings: dict[str, str | bool | int | float | list[str]] = {
        "memory_limit": _DUCKDB_MEMORY,
        "threads": 2,
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
    }
    with tempfile.TemporaryDirectory(prefix="profiler-") as folder:
        try:
            with duckdb.connect(config=settings | {"temp_directory": folder}) as database:
                database.execute("SET enable_progress_bar = false")
                database.execute(f"CREATE TABLE log ({' VARCHAR, '.join(columns)} VARCHAR)")
                size = rows = 0
                with step("Grouping rows by user") as advance:
                    for table in tables:
                        database.from_arrow(table.rename_columns(columns)).insert_into("log")
                        size, rows = size + table.nbytes, rows + len(table)
                        advance(len(table))
                ordered = database.sql(
                    f"""SELECT log.* FROM log
                    JOIN (SELECT {user}, min(rowid) AS seen FROM log GROUP BY {user}) USING ({user})
                    ORDER BY seen, log.rowid"""
                )
                for batch in ordered.to_arrow_reader(1 + 2**22 * rows // size):
                    yield batch.rename_columns(names).to_pandas()
        except duckdb.Error as error:
            raise ProfilerError(
                f"cannot group the log's rows in {folder}: {error}; TMPDIR names another folder"
            ) from error
