"""What every tabular format is read into: named columns of strings, in batches."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from profiler import limits
from profiler.errors import ProfilerError
from profiler.io.header import ROW, Header

_HEAD_ROWS, _BLANK_ROWS = 200, 100_000
BATCH_ROWS = 65_536


class Sheet(Protocol):
    """One file's table. It can be read any number of times."""

    name: str
    format: str
    header: Header
    delimiter: str | None

    def batches(
        self, overflow: bool = False, columns: Sequence[str] | None = None
    ) -> Iterator[pa.Table]:
        """The ``columns`` in the order given, by default all of the header's, then `ROW`.

        With ``overflow``, a row's extra fields belong to its last column.
        """
        ...


def batch(names: Sequence[str], columns: Sequence[pa.Array], rows: ArrayLike) -> pa.Table:
    """Name the columns and number the rows."""
    return pa.table([*columns, np.asarray(rows, dtype=np.int64)], names=[*names, ROW])


def chosen(header: Header, columns: Sequence[str] | None) -> dict[str, int]:
    """The position of each column that is asked for. None asks for all."""
    positions = {name: position for position, name in enumerate(header.names)}
    return positions if columns is None else {name: positions[name] for name in columns}


def transposed(rows: Sequence[Sequence[str]], width: int) -> list[pa.Array]:
    """Columns from rows. Half an emoji, which JSON can spell, becomes a question mark."""
    return [
        pa.array([row[n].encode(errors="replace") for row in rows], pa.binary()).view(pa.string())
        for n in range(width)
    ]


def head_rows(rows: Iterable[list[str]], file: str) -> list[list[str]]:
    """The first rows, by which the header is judged."""
    head: list[list[str]] = []
    widths = []
    for row in rows:
        head.append(row)
        if any(map(str.strip, row)):
            widths.append(len(row))
        if len(head) > _BLANK_ROWS and not widths:
            raise ProfilerError(f"{file} starts with over {_BLANK_ROWS:,} blank rows")
        if len(widths) == _HEAD_ROWS or len(head) > _BLANK_ROWS:
            break
    check_width(min(widths, default=0), file)
    return head


def check_width(width: int, file: str) -> None:
    """Refuse a table past the limit."""
    if width > limits.COLUMNS:
        raise ProfilerError(f"{file} has more than the limit of {limits.COLUMNS:,} columns")
