"""Bringing each user's rows together, in first-seen order and in bounded memory."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from profiler import limits
from profiler.errors import ProfilerError
from profiler.io import fields
from profiler.io.events import gather, join_runs
from profiler.io.strings import to_arrow, to_pandas
from profiler.io.texts import check_length
from profiler.io.users.records import ID, TEXT
from profiler.io.users.sorting import sort_on_disk
from profiler.io.values import MISSING

#: Scattered rows are sorted in runs of this size: a few in memory, and more on disk.
SORT_BYTES = 32 * 2**20
_RUNS_IN_MEMORY = 3


class UserCounter:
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
        runs = ids.iloc[_run_starts(ids)].iloc[int(ids.iloc[0] == self._last) :]
        starts = (runs.unique() if self.scattered else runs).tolist()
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
    runs = _runs(frames)
    held = list(islice(runs, _RUNS_IN_MEMORY))
    if len(held) == _RUNS_IN_MEMORY and held[-1].nbytes > SORT_BYTES:
        for table in sort_on_disk(chain(_drained(held), runs), ID, SORT_BYTES):
            yield to_pandas(table)
    elif held:
        whole = pa.concat_tables(_drained(held))
        users = whole[ID].combine_chunks().dictionary_encode().indices.to_numpy()
        order = None if (users[1:] >= users[:-1]).all() else np.argsort(users, kind="stable")
        whole = whole if order is None else whole.combine_chunks()
        size = 1 + len(whole) * SORT_BYTES // (2 * whole.nbytes + 1)
        for start in range(0, len(whole), size):
            rows = slice(start, start + size)
            yield to_pandas(whole[rows] if order is None else whole.take(order[rows]))


def merged(
    frames: Iterable[pd.DataFrame], varied: Counter[str] | None = None
) -> Iterator[pd.DataFrame]:
    """A row a user, from rows that are adjacent, with texts joined and events in lists.

    Any other column of strings takes the user's commonest value, whatever the order of the rows,
    and ``varied`` counts the users who had several. A typed column, such as a position, takes
    the least.
    """
    varied = Counter() if varied is None else varied
    waiting: list[pd.DataFrame] = []  # a frame's last user may go on in the next
    characters = 0
    for frame in filter(len, frames):
        starts = _run_starts(frame[ID])
        last = frame.iloc[starts[-1] :]
        if len(starts) > 1 or (waiting and waiting[0][ID].iloc[0] != frame[ID].iloc[0]):
            yield _merge_runs([*waiting, frame.iloc[: starts[-1]]], varied)
            waiting, characters = [], 0
        waiting.append(last)
        characters += int(last[TEXT].str.len().sum())
        # Refuse an endless user before the rest of their rows is held.
        if len(waiting) > 1 and characters > limits.USER_CHARACTERS:
            texts = pd.concat([rows[TEXT] for rows in waiting])
            check_length("\t".join(texts), repr(last[ID].iloc[0]))
        if fields.event_fields(frame.columns) and sum(map(len, waiting)) > limits.USER_EVENTS:
            raise ProfilerError(
                f"user {last[ID].iloc[0]!r} has more than the limit of {limits.USER_EVENTS:,} "
                "events; is this a shared or automated account, or the wrong id column?"
            )
    if waiting:
        yield _merge_runs(waiting, varied)


def _merge_runs(frames: list[pd.DataFrame], varied: Counter[str]) -> pd.DataFrame:
    frame = pd.concat(filter(len, frames), ignore_index=True)
    starts = _run_starts(frame[ID])
    events = {name: to_arrow(frame[name]) for name in fields.event_fields(frame.columns)}
    if len(starts) == len(frame) and not events:
        return frame
    offsets, texts = np.append(starts, len(frame)), [TEXT, *fields.text_fields(frame.columns)]
    users = frame.drop(columns=list(events)).iloc[starts].reset_index(drop=True)
    for name in texts:
        users[name] = to_pandas(join_runs(offsets, to_arrow(frame[name])))
    for name, lists in gather(offsets, events).items():
        users[name] = lists
    owners = np.repeat(np.arange(len(starts)), np.diff(offsets))
    for name in frame.columns.drop([ID, *texts, *events]):
        if not pd.api.types.is_string_dtype(frame[name].dtype):
            users[name] = frame[name].groupby(owners).min()
        elif not np.isin(_run_starts(frame[name]), starts).all():
            users[name], several = _commonest(frame[name], owners)
            varied += Counter({name: several})
    return users


def _commonest(cells: pd.Series, owners: NDArray[np.intp]) -> tuple[pd.Series, int]:
    """Each user's commonest value, and the number of users who had several.

    Of values that tie, the middle one is taken, or the lower of two. So a measure that differs
    in each row gives its median, and a code is always one that the user had.
    """
    codes, values = pd.factorize(cells.fillna(""), sort=True)
    order = np.argsort(pd.to_numeric(values, errors="coerce").to_numpy(float), kind="stable")
    values, codes = values[order], np.argsort(order)[codes]
    pairs, counts = np.unique(owners * len(values) + codes, return_counts=True)
    owner, value = np.divmod(pairs, len(values))
    counts[values.str.strip().str.lower().isin(["", *MISSING])[value]] = 0
    firsts = np.flatnonzero(np.diff(owner, prepend=-1))
    tied = np.flatnonzero(counts == np.maximum.reduceat(counts, firsts)[owner])
    ties = np.bincount(owner[tied])
    middle = tied[np.cumsum(ties) - ties + (ties - 1) // 2]
    return pd.Series(values[value[middle]]), int((np.bincount(owner[counts > 0]) > 1).sum())


def _run_starts(ids: pd.Series) -> NDArray[np.intp]:
    return np.flatnonzero(np.append(True, np.asarray(ids.array[1:] != ids.array[:-1])))


def _runs(frames: Iterable[pd.DataFrame]) -> Iterator[pa.Table]:
    """The rows as tables, each but the last just over `SORT_BYTES`."""
    held, size = [], 0
    for frame in filter(len, frames):
        held.append(pa.table({name: to_arrow(cells) for name, cells in frame.items()}))
        size += held[-1].nbytes
        if size > SORT_BYTES:
            yield pa.concat_tables(_drained(held))
            size = 0
    if held:
        yield pa.concat_tables(_drained(held))


def _drained(tables: list[pa.Table]) -> Iterator[pa.Table]:
    while tables:
        yield tables.pop(0)
