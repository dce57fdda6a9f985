"""``profiler predict --spark``: Parquet in, and tags out."""

import os
import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession, functions

from profiler.errors import ProfilerError
from profiler.io import write_table
from profiler.io.users.reading import report_reading
from profiler.io.writing import check_table_output
from profiler.profiling.coverage import Coverage
from profiler.profiling.data import protect_joins
from profiler.profiling.tagging import ID, Tagging
from profiler.profiling.task import UserProfiling
from profiler.progress import step
from profiler.spark.arrow import explained, fetched
from profiler.spark.dataframes import Frame, refuse_file_options
from profiler.spark.executor import VECTOR
from profiler.spark.parquet import open_files, read_files
from profiler.spark.rows import POSITION
from profiler.spark.scoring import VariedCounts, check_side_columns, reading_options, tag_rows
from profiler.tasks.job import Job


def predict_file(
    master: str, model: Path, data: Sequence[str], output: str, **options: Any
) -> dict[str, Any]:
    """Do what ``predict`` does, and return its coverage.

    The driver writes a local ``output``, the same file that ``predict`` would. To a URI, such as
    ``hdfs://...``, the executors write a folder of Parquet.
    """
    are_uris = [_is_uri(location) for location in data]
    if "-" in data or any(are_uris) != all(are_uris):
        raise ProfilerError("--spark reads paths or URIs, but not both, and not standard input")
    refuse_file_options(options, numbered=not any(are_uris))
    if options.get("jobs"):
        raise ProfilerError("--spark runs on MASTER's cores, so it takes no --jobs")
    if not master.startswith(("local", "yarn", "spark://", "k8s://")):
        raise ProfilerError(
            f"--spark must be local[N], yarn, spark://... or k8s://...; got {master!r}"
        )
    local = None if _is_uri(output) else output
    job = UserProfiling().make_job("predict", data, options, model=model, output=local)
    assert job.model is not None
    tagging = Tagging.of(job.options)
    tagging.check(job.model)
    _check_outputs(job)
    tables = job.options["join"]
    if any(map(_is_uri, tables)) and not any(are_uris):
        raise ProfilerError("with --spark, a table to --join can be a URI only if the data is too")
    protect_joins(job, [table for table in tables if not _is_uri(table)])
    reading = reading_options({**job.options, "timezone": job.source.timezone}, job.model)
    log = None if any(are_uris) else open_files(job.source, reading)
    with explained(), _without_pandas_warning(), session(master) as spark:
        if log:
            rows = read_files(spark, log)
        else:
            reading["join"] = [_joined(spark, one) if _is_uri(one) else one for one in tables]
            rows = Frame(spark.read.parquet(*data), ", ".join(data)).users(reading)
        check_side_columns(job.model, rows)
        vectors, varied = bool(job.options["vectors_out"]), VariedCounts(spark)
        tags = tag_rows(job.model, rows, tagging.for_coverage(), vectors, varied).persist()
        try:
            with step("Predicting"):
                rows.count_rows()
                rows.count_joins()
                rows.count_exclusions()
                rows.reading.users, rows.reading.varying = tags.count(), varied.total()
                report_reading(rows.name, rows.schema, rows.reading)
                return _write(tags, job, output)
        finally:
            tags.unpersist()


@contextmanager
def session(master: str) -> Iterator[SparkSession]:
    """A session on ``master`` for the length of the block, unless the process has one already."""
    if running := SparkSession.getActiveSession():
        yield running
        return
    settings = {
        "spark.log.level": "OFF",  # A failure comes back as an exception, and is told once.
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": str(sys.stderr.isatty()).lower(),
        "spark.sql.legacy.parquet.nanosAsLong": "true",
        "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning": "true",
    }
    if master.startswith("local"):
        # Spark would listen on the machine's network address, and run any python3 on the PATH.
        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        settings |= {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}
    with step("Starting Spark"):
        builder = SparkSession.Builder().appName("profiler predict").master(master)
        spark = builder.config(map=dict(settings)).getOrCreate()
    with spark:
        yield spark


def _is_uri(location: Any) -> bool:
    return bool(re.match(r"[a-zA-Z][a-zA-Z0-9+.-]+://", str(location)))


def _joined(spark: SparkSession, given: str) -> Any:
    """The table of ``URI`` or ``URI=COLUMN``. A folder's name may have an equals sign too."""
    try:
        return Frame(spark.read.parquet(given), given)
    except AnalysisException:
        uri, _, column = given.rpartition("=")
        if not uri:
            raise
        return Frame(spark.read.parquet(uri), uri), column


@contextmanager
def _without_pandas_warning() -> Iterator[None]:
    """PySpark warns of its conversions to pandas 3, none of which is used here.

    Only the command hides this, since it owns its process. `score` and `train` change no filter.
    """
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
        yield


def _check_outputs(job: Job) -> None:
    if job.options["format"] == "sogou":
        if job.output is None:
            raise ProfilerError("a submission is one text file, so -o must be a local path")
    elif job.output:
        check_table_output(job.output)


def _write(tags: DataFrame, job: Job, output: str) -> dict[str, Any]:
    ordered, unwanted = tags.orderBy(POSITION), [POSITION]
    if path := job.options["vectors_out"]:
        write_table(map(_spread, fetched(ordered.select(ID, VECTOR))), path)
        unwanted.append(VECTOR)
    if job.output:
        tables = fetched(ordered.drop(*unwanted))
        frames = (table.to_pandas(types_mapper=pd.ArrowDtype) for table in tables)
        return UserProfiling().write(frames, job.output, job)
    assert job.model is not None
    coverage = Coverage(job.model, Tagging.of(job.options))
    # Spark moves the parts into place when all are written, and refuses a folder that exists.
    tags.drop(*unwanted, *coverage.unwanted).write.parquet(output)
    _count(tags, [target.name for target in job.model.targets], coverage)
    return coverage.report()


def _count(tags: DataFrame, names: list[str], coverage: Coverage) -> None:
    """Give ``coverage`` the counts of the tags, and a sample of probabilities without ids."""
    users, *counts = tags.select(*map(functions.count, map(_quoted, [ID, *names]))).collect()[0]
    coverage.add(users, dict(zip(names, counts, strict=True)))
    for target in coverage.targets:
        cells = functions.col(_quoted(target.name))
        given = tags.select(
            (functions.explode(cells) if target.type == "tags" else cells).alias("tag")
        )
        coverage.add_classes(target.name, dict(given.groupBy("tag").count().collect()))
    if coverage.sampled:
        sample = tags.orderBy(functions.xxhash64(ID)).limit(coverage.sample_size)
        for table in fetched(sample.select(*map(_quoted, coverage.sampled))):
            coverage.sample(table.to_pandas().to_numpy(float))


def _quoted(column: str) -> str:
    return "`" + column.replace("`", "``") + "`"


def _spread(table: pa.Table) -> pd.DataFrame:
    vectors = pd.DataFrame(table[VECTOR].to_pylist()).add_prefix("vector_")
    return pd.concat([table.select([ID]).to_pandas(), vectors], axis=1)
