"""Parquet and ORC files, of which only the columns that are asked for are decoded."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO

import numpy as np
import pyarrow as pa

from profiler.errors import ProfilerError
from profiler.io.formats.cells import as_text, unpack_lists
from profiler.io.formats.sheet import BATCH_ROWS, batch, check_width, chosen
from profiler.io.header import INDEX, Header, distinct_names
from profiler.io.source import File

_PANDAS_INDEX = "__index_level_0__"
_BATCH_BYTES = 2**22


class _Columnar(ABC):
    format: str
    _title: str
    delimiter: str | None = None

    def __init__(self, file: File) -> None:
        self.name, self._file = file.name, file
        with self._opened() as stream:
            stored = self._column_names(stream)
        check_width(len(stored), file.name)
        # pandas stores an index that has no name last. As in a CSV file, it may hold the ids.
        self._stored = [name for name in stored if name == _PANDAS_INDEX]
        self._stored += [name for name in stored if not name.startswith("__index_level")]
        if len(set(self._stored)) < len(self._stored):
            raise ProfilerError(f"{file.name} has two columns of one name")
        names = [INDEX if name == _PANDAS_INDEX else name for name in self._stored]
        self.header = Header(distinct_names(names), 0, self._stored)

    def batches(
        self, overflow: bool = False, columns: Sequence[str] | None = None
    ) -> Iterator[pa.Table]:
        wanted = chosen(self.header, columns)
        stored = [self._stored[position] for position in wanted.values()]
        first = 1
        with self._opened() as stream:
            for rows in self._read(stream, stored):
                cells = [unpack_lists(as_text(column)) for column in rows.select(stored).columns]
                yield batch(list(wanted), cells, np.arange(first, first + len(rows)))
                first += len(rows)

    @abstractmethod
    def _column_names(self, stream: IO[bytes]) -> list[str]: ...

    @abstractmethod
    def _read(self, stream: IO[bytes], columns: list[str]) -> Iterator[pa.RecordBatch]: ...

    @contextmanager
    def _opened(self) -> Iterator[IO[bytes]]:
        with self._file.open() as stream:
            try:
                yield stream
            except (pa.ArrowException, UnicodeError) as error:
                raise ProfilerError(f"cannot read {self.name} as {self._title}: {error}") from error


class Parquet(_Columnar):
    """A Parquet file, as a `Sheet`."""

    format, _title = "parquet", "Parquet"

    def _column_names(self, stream: IO[bytes]) -> list[str]:
        from pyarrow.parquet import ParquetFile

        return list(ParquetFile(stream).schema_arrow.names)

    def _read(self, stream: IO[bytes], columns: list[str]) -> Iterator[pa.RecordBatch]:
        from pyarrow.parquet import ParquetFile

        # In microseconds, a placeholder such as 9999-12-31 does not overflow.
        file = ParquetFile(
            stream, buffer_size=2**20, pre_buffer=False, coerce_int96_timestamp_unit="us"
        )
        # Spark and Hive store instants as INT96, which Arrow reads as times with no zone.
        instants = {leaf.path for leaf in file.schema if leaf.physical_type == "INT96"}
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        row_bytes = max((g.total_byte_size // max(g.num_rows, 1) for g in groups), default=0)
        size = min(BATCH_ROWS, 1 + _BATCH_BYTES // (row_bytes + 1))
        for rows in file.iter_batches(size, columns=columns, use_threads=False):
            for name in instants.intersection(columns):
                zoned = rows[name].cast(pa.timestamp("us", "UTC"))
                rows = rows.set_column(rows.schema.get_field_index(name), name, zoned)
            yield rows


class Orc(_Columnar):
    """An ORC file, as a `Sheet`."""

    format, _title = "orc", "ORC"

    def _column_names(self, stream: IO[bytes]) -> list[str]:
        from pyarrow.orc import ORCFile

        return list(ORCFile(stream).schema.names)

    def _read(self, stream: IO[bytes], columns: list[str]) -> Iterator[pa.RecordBatch]:
        from pyarrow.orc import ORCFile

        file = ORCFile(stream)
        for number in range(file.nstripes):
            stripe = file.read_stripe(number, columns or None)
            size = min(BATCH_ROWS, 1 + _BATCH_BYTES * len(stripe) // (stripe.nbytes + 1))
            for start in range(0, len(stripe), size):
                yield stripe.slice(start, size)
