"""Between Spark and Python: rows as Arrow batches, and failures as one message."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import pyarrow as pa
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from profiler.errors import ProfilerError

Batches = Iterator[pa.RecordBatch]


@contextmanager
def explained() -> Iterator[None]:
    """Spark wraps a cause, even one of the product's own, in pages of stack traces."""
    try:
        yield
    except (PySparkException, Py4JJavaError) as error:
        if own := re.search(r"(?:ProfilerError|Ambiguous|AmbiguousError): (.*)", str(error)):
            raise ProfilerError(own[1]) from error
        cause = str(getattr(error, "java_exception", error))
        if "JAVA_GATEWAY_EXITED" in cause:
            cause = "it did not start; it needs Java 17 or later, and any cause is printed above"
        causes = re.findall(r"(?m)^\w*Error: .*", cause) or cause.strip().splitlines()[:1]
        raise ProfilerError(f"Spark failed: {causes[-1]}") from error


def mapped(frame: DataFrame, work: Callable[[Batches], Batches], schema: pa.Schema) -> DataFrame:
    """Have the executors turn each partition's batches into batches of ``schema``."""
    return frame.mapInArrow(work, from_arrow_schema(schema))


def fetched(frame: DataFrame) -> Iterator[pa.Table]:
    """The rows in order, of which the driver holds a partition at a time."""
    # Spark's own iterator makes an object of every cell, so each batch travels as one cell.
    for row in mapped(frame, _packed, pa.schema({"batch": pa.binary()})).toLocalIterator():
        yield pa.ipc.open_stream(row.batch).read_all()


def sent(spark: SparkSession, tables: Iterable[pa.Table], schema: pa.Schema) -> DataFrame:
    """The reverse of `fetched`. The driver holds all the rows, compressed."""
    cells = [(_as_bytes(batch),) for table in tables for batch in table.to_batches()]
    # Spark would start a task for every core of the cluster, however few the batches.
    packed = spark.sparkContext.parallelize(cells, len(cells) or 1)
    return mapped(spark.createDataFrame(packed, "batch binary"), _unpacked, schema)


def _packed(batches: Batches) -> Batches:
    return (pa.record_batch({"batch": [_as_bytes(batch)]}) for batch in batches)


def _unpacked(batches: Batches) -> Batches:
    for batch in batches:
        for cell in batch["batch"].to_pylist():
            yield from pa.ipc.open_stream(cell)


def _as_bytes(batch: pa.RecordBatch) -> bytes:
    sink, options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_stream(sink, batch.schema, options=options) as stream:
        stream.write_batch(batch)
    return bytes(sink.getvalue())
