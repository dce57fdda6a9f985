"""Rows between Spark and Python, as Arrow batches."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema

Batches = Iterator[pa.RecordBatch]


@contextmanager
def without_pandas_warning() -> Iterator[None]:
    """Spark warns of its own conversions to pandas 3, of which none is used here."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
        yield


def mapped(frame: DataFrame, work: Callable[[Batches], Batches], schema: pa.Schema) -> DataFrame:
    """Have the executors turn each partition's batches into batches of ``schema``."""
    with without_pandas_warning():
        return frame.mapInArrow(work, from_arrow_schema(schema))


def fetched(frame: DataFrame) -> Iterator[pa.Table]:
    """The rows in order, of which the driver holds a partition at a time."""
    # Spark's own iterator makes an object of every cell, so each batch travels as one cell.
    for row in mapped(frame, _packed, pa.schema({"batch": pa.binary()})).toLocalIterator():
        yield pa.ipc.open_stream(row.batch).read_all()


def _packed(batches: Batches) -> Batches:
    options = pa.ipc.IpcWriteOptions(compression="zstd")
    for batch in batches:
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, batch.schema, options=options) as stream:
            stream.write_batch(batch)
        yield pa.record_batch({"batch": [sink.getvalue().to_pybytes()]})
