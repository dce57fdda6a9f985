"""``profiler predict --spark``: Parquet in, and tags out."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import pandas as pd
import pyarrow as pa
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession, functions

from profiler.errors import ProfilerError
from profiler.io import Source, write_table
from profiler.io.decoding import TextFile
from profiler.io.formats.opening import format_of
from profiler.io.source import ENCODINGS
from profiler.io.writing import check_table_output
from profiler.profiling.coverage import Coverage
from profiler.profiling.tagging import ID, Tagging
from profiler.profiling.task import UserProfiling
from profiler.progress import notices, step
from profiler.spark.arrow import fetched, without_pandas_warning
from profiler.spark.executor import VECTOR
from profiler.spark.rows import POSITION, Rows
from profiler.spark.scoring import reading_options, tag_rows
from profiler.tasks.job import Job

_ROWS_A_FILE = 2**40


def predict_file(
    master: str, model: Path, data: Sequence[str], output: str, **options: Any
) -> dict[str, Any]:
    """Do what ``predict`` does, and return its coverage.

    The driver writes a local ``output``, the same file that ``predict`` would. To a URI, such as
    ``hdfs://...``, the executors write a folder of Parquet.
    """
    if given := [name for name in ("encoding", "delimiter", "jobs") if options.get(name)]:
        raise ProfilerError(f"--spark reads Parquet on MASTER's cores, so it takes no --{given[0]}")
    if not master.startswith(("local", "yarn", "spark://", "k8s://")):
        raise ProfilerError(
            f"--spark must be local[N], yarn, spark://... or k8s://...; got {master!r}"
        )
    local = None if _is_uri(output) else output
    job = UserProfiling().make_job("predict", data, options, model=model, output=local)
    assert job.model is not None
    tagging, files = Tagging.of(job.options), _local_files(data)
    tagging.check(job.model)
    _check_outputs(job)
    with _explained(), session(master) as spark:
        frame = _read(spark, files) if files else spark.read.parquet(*data)
        rows = Rows(frame, reading_options(job.options, job.model), ", ".join(data))
        if rows.select([]).isEmpty():
            raise ProfilerError(f"{rows.file.name} has no users left")
        if count := rows.without_id():
            notices.warning("%s rows have no user id and were left out", f"{count:,}")
        vectors = bool(job.options["vectors_out"])
        tags = tag_rows(job.model, rows, tagging.for_coverage(), vectors).persist()
        try:
            with step("Predicting"):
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
        "spark.sql.session.timeZone": "UTC",  # Times on the clock that Parquet stores.
        "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning": "true",
    }
    if master.startswith("local"):
        # Spark would listen on the machine's network address, and run any python3 on the PATH.
        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        settings |= {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}
    with step("Starting Spark"), without_pandas_warning():
        builder = SparkSession.Builder().appName("profiler predict").master(master)
        spark = builder.config(map=dict(settings)).getOrCreate()
    with spark:
        yield spark


def _is_uri(location: str) -> bool:
    return bool(re.match(r"[a-zA-Z][a-zA-Z0-9+.-]+://", location))


def _local_files(data: Sequence[str]) -> list[str]:
    """The files that ``predict`` would read, in its order; none where Spark lists URIs itself."""
    if all(map(_is_uri, data)):
        return []
    if "-" in data or any(map(_is_uri, data)):
        raise ProfilerError("--spark reads paths or URIs, but not both, and not standard input")
    files = Source(data).files
    for file in files:
        if format_of(TextFile(file, None, ENCODINGS)) != "parquet":
            raise ProfilerError(
                f"--spark reads Parquet, which {file.name} is not; `profiler convert` can make it"
            )
    return list(dict.fromkeys(str(file.path.resolve()) for file in files))


def _check_outputs(job: Job) -> None:
    if job.options["format"] == "sogou":
        if job.output is None:
            raise ProfilerError("a submission is one text file, so -o must be a local path")
    elif job.output:
        check_table_output(job.output)
    if job.options["vectors_out"]:
        check_table_output(job.options["vectors_out"])


def _read(spark: SparkSession, files: list[str]) -> DataFrame:
    """The files' rows, each with its place among them all."""
    # Spark takes a path for a pattern, and one without a scheme for a path in the cluster's store.
    paths = ["file://" + re.sub(r"([][{}*?\\])", r"\\\1", path) for path in files]
    frame = spark.read.option("mergeSchema", "true").parquet(*paths)
    path, row = functions.col("_metadata.file_path"), functions.col("_metadata.row_index")
    firsts = {file: number * _ROWS_A_FILE for number, file in enumerate(files)}
    uris = [uri for (uri,) in frame.select(path).distinct().collect()]
    pairs = [(uri, firsts[unquote(urlsplit(uri).path)]) for uri in uris]
    starts = spark.createDataFrame(pairs, "` file` string, ` first` long")
    placed = frame.select("*", path.alias(" file"), row.alias(POSITION))
    placed = placed.join(functions.broadcast(starts), " file")
    position = functions.col(" first") + functions.col(POSITION)
    return placed.withColumn(POSITION, position).drop(" file", " first")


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


@contextmanager
def _explained() -> Iterator[None]:
    """Spark wraps a cause, even one of the product's own, in pages of stack traces."""
    try:
        yield
    except (PySparkException, Py4JJavaError) as error:
        if own := re.search(r"(?:ProfilerError|Ambiguous): (.*)", str(error)):
            raise ProfilerError(own[1]) from error
        cause = str(getattr(error, "java_exception", error))
        if "JAVA_GATEWAY_EXITED" in cause:
            cause = "it did not start; it needs Java 17 or later, and any cause is printed above"
        causes = re.findall(r"(?m)^\w*Error: .*", cause) or cause.strip().splitlines()[:1]
        raise ProfilerError(f"Spark failed: {causes[-1]}") from error
