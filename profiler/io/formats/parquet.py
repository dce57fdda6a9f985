"""Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa

from profiler.errors import ProfilerError
from profiler.io.formats.cells import as_text
from profiler.io.formats.sheet import BATCH_ROWS, batch
from profiler.io.header import INDEX, Header, distinct_names
from profiler.io.source import File

_PANDAS_INDEX = "__index_level_0__"


class Parquet:
    """A Parquet file, as a `Sheet`."""

    format = "parquet"
    delimiter: str | None = None

    def __init__(self, file: File) -> None:
        self.name, self._file = file.name, file
        with self._opened() as table:
            stored = table.schema_arrow.names
        # pandas stores an index that has no name last. As in a CSV file, it may hold the ids.
        self._names = [name for name in stored if name == _PANDAS_INDEX]
        self._names += [name for name in stored if not name.startswith("__index_level")]
        if len(set(self._names)) < len(self._names):
            raise ProfilerError(f"{file.name} has two columns of one name")
        names = [INDEX if name == _PANDAS_INDEX else name for name in self._names]
        self.header = Header(distinct_names(names), 0, self._names)

    def batches(self, overflow: bool = False) -> Iterator[pa.Table]:
        first = 1
        with self._opened() as table:
            sizes = [table.metadata.row_group(n) for n in range(table.num_row_groups)]
            row_bytes = max((s.total_byte_size // max(s.num_rows, 1) for s in sizes), default=0)
            size = min(BATCH_ROWS, 1 + 2**22 // (row_bytes + 1))
            for rows in table.iter_batches(size, columns=self._names, use_threads=False):
                cells = [as_text(column) for column in rows.select(self._names).columns]
                yield batch(self.header, cells, np.arange(first, first + len(rows)))
                first += len(rows)

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        from pyarrow.parquet import ParquetFile

        with self._file.open() as stream:
            try:
                yield ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
            except (pa.ArrowException, UnicodeError) as error:
                raise ProfilerError(f"cannot read {self.name} as Parquet: {error}") from error
