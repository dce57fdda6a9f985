"""A merge sort on disk that puts rows in the order in which their users first appear."""

import tempfile
import zlib
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from profiler.errors import ProfilerError
from profiler.progress import step

_RANK, _ORDER = " rank", " order"
#: A run is stored in this many pieces. The merge holds about one piece of every run.
_PIECES = 256


class _Piece(NamedTuple):
    """The sort key of a piece's first row, and where the piece is in the file."""

    rank: int
    order: int
    start: int
    size: int


class _Ranks:
    """Numbers users in first-seen order by the hashes of their ids, at 16 bytes a user.

    A rank's low half is a checksum of the id, which keeps apart two users whose hashes are equal.
    """

    def __init__(self) -> None:
        self._hashes, self._ranks = np.empty(0, np.int64), np.empty(0, np.int64)

    def of(self, ids: pa.ChunkedArray) -> NDArray[np.int64]:
        coded = ids.combine_chunks().dictionary_encode()
        users = coded.dictionary.cast(pa.large_binary()).to_pylist()
        hashes = np.fromiter(map(hash, users), np.int64)
        unseen = hashes[
            self._hashes.searchsorted(hashes) == self._hashes.searchsorted(hashes, "right")
        ]
        order = np.argsort(unseen)
        places = self._hashes.searchsorted(unseen[order])
        self._ranks = np.insert(self._ranks, places, len(self._ranks) + order)
        self._hashes = np.insert(self._hashes, places, unseen[order])
        ranks = self._ranks[self._hashes.searchsorted(hashes)] << 32
        ranks |= np.fromiter(map(zlib.crc32, users), np.int64)
        return ranks.take(np.asarray(coded.indices))


def sort_on_disk(runs: Iterable[pa.Table], user: str, run_bytes: int) -> Iterator[pa.Table]:
    """The rows of ``runs``, which are of about ``run_bytes`` each, by their ``user`` column.

    The spill file has no name in any folder, so it is gone however the process ends.
    """
    ranks, rows = _Ranks(), 0
    pieces: list[_Piece] = []
    try:
        with tempfile.TemporaryFile(prefix="profiler-") as spill:
            with step("Grouping rows by user") as advance:
                for run in runs:
                    keyed = run.append_column(_RANK, [ranks.of(run[user])])
                    keyed = keyed.append_column(_ORDER, [np.arange(rows, rows + len(run))])
                    pieces += _write(_sorted(keyed), run_bytes // _PIECES + 1, spill)
                    rows, schema = rows + len(run), keyed.schema
                    advance(len(run))
            del run, keyed
            for table in _merge(sorted(pieces), spill, schema, run_bytes // 4):
                yield table.drop_columns([_RANK, _ORDER])
    except OSError as error:
        raise ProfilerError(
            f"cannot group the log's rows in {tempfile.gettempdir()}: {error.strerror or error}; "
            "TMPDIR names another folder"
        ) from error


def _sorted(table: pa.Table) -> pa.Table:
    order = np.lexsort([table[name].to_numpy() for name in (_ORDER, _RANK)])
    return table.combine_chunks().take(order)


def _write(run: pa.Table, piece_bytes: int, spill: IO[bytes]) -> Iterator[_Piece]:
    """Store a sorted run, cut by bytes and not by rows, as a row may have any length."""
    strings = (column for column in run.columns if pa.types.is_large_string(column.type))
    sizes = sum(pc.binary_length(column).fill_null(0).to_numpy() for column in strings)
    ends = np.cumsum(sizes + 8 * run.num_columns) // piece_bytes
    (rows,) = run.combine_chunks().to_batches()
    for start, end in pairwise([*np.flatnonzero(np.diff(ends, prepend=-1)), len(rows)]):
        key = (rows[name][start].as_py() for name in (_RANK, _ORDER))
        yield _Piece._make([*key, spill.tell(), spill.write(rows[start:end].serialize())])


def _merge(
    pieces: list[_Piece], spill: IO[bytes], schema: pa.Schema, step_bytes: int
) -> Iterator[pa.Table]:
    held, fresh = [], 0
    for piece in pieces:
        spill.seek(piece.start)
        held.append(pa.ipc.read_record_batch(spill.read(piece.size), schema))
        fresh += piece.size
        if fresh > step_bytes:
            # No piece that is still on disk has a row that belongs before this one's first.
            table = _sorted(pa.Table.from_batches(held))
            if ready := pc.index(table[_ORDER], piece.order).as_py():
                yield table[:ready]
            held, fresh = table[ready:].to_batches(), 0
    yield _sorted(pa.Table.from_batches(held))
