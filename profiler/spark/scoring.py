"""A DataFrame of events or of users in, and one of tags out."""

import hashlib
import tempfile
from collections import Counter
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark import AccumulatorParam, SparkFiles, TaskContext
from pyspark.sql import DataFrame, SparkSession, functions, types

from profiler.errors import ProfilerError
from profiler.io.users.grouping import merged
from profiler.io.users.records import ID, ONCE, Options
from profiler.model.loading import ModelLike
from profiler.model.model import Model
from profiler.profiling import options as declared
from profiler.profiling.event_check import check_users
from profiler.profiling.inputs import open_model, schema_of, side_columns
from profiler.profiling.scoring import blank_user
from profiler.profiling.tagging import ID as USER_ID
from profiler.profiling.tagging import Tagging
from profiler.progress import notices
from profiler.spark.arrow import explained, mapped
from profiler.spark.dataframes import Frame, refuse_file_options
from profiler.spark.executor import HASH, VECTOR, PartitionTagger, tagged
from profiler.spark.rows import POSITION, Rows, in_sample
from profiler.tasks.options import READING

#: Side columns are checked on a sample of users who have about this many rows between them.
CHECKED_ROWS = 200_000


def score(
    model: ModelLike, dataframe: DataFrame, *, vectors: bool = False, **options: Any
) -> DataFrame:
    """Tag each user of a DataFrame, as ``profiler predict`` tags those of a file.

    Parameters
    ----------
    model : str, path or Profiler
        A model file on the driver, or a fitted `Profiler`.
    dataframe : pyspark.sql.DataFrame
        A row for each event or user, in any order. The columns that the model was trained on are
        read if they are there.
    vectors : bool, default False
        Add the column ``vector``, with the numbers of ``--vectors-out``.
    **options
        The options of ``profiler predict``, spelled as ``min_precision=0.9``. ``exclude`` may be
        a file on the driver or a DataFrame. So may each table in the list ``join``, and a pair
        ``(table, column)`` names the column to join by.

    Returns
    -------
    pyspark.sql.DataFrame
        A row for each user, in no set order, with the columns of ``predict``. It is lazy: the
        users are scored when it is written or collected.

    Examples
    --------
    With a ``SparkSession`` named ``spark``:

    >>> from profiler.spark import score
    >>> log = spark.read.parquet("log.parquet")  # doctest: +SKIP
    >>> score("users.model", log, min_precision=0.9).write.parquet("tags")  # doctest: +SKIP
    """
    values = _checked(options)
    opened, tagging = open_model(model), Tagging.of(values)
    tagging.check(opened)
    with explained():
        rows = Frame(dataframe, "the DataFrame").users(reading_options(values, opened))
        notices.info("%s: %s", rows.name, rows.schema.describe([]))
        for name, count in check_side_columns(opened, rows).items():
            notices.warning(
                "%s: %s sampled users have several values of %r; each one's commonest is taken",
                *(rows.name, f"{count:,}", name),
            )
    tags = tag_rows(opened, rows, tagging, vectors).drop(POSITION)
    # Whole numbers stay whole numbers, so that the tags join back to the caller's tables.
    id_type = rows.tables[0].fields[rows.schema.id or ""].dataType
    is_number = isinstance(id_type, types.IntegralType)
    return tags.withColumn(USER_ID, tags[USER_ID].cast(id_type)) if is_number else tags


def reading_options(values: Mapping[str, Any], model: Model) -> Options:
    """The options of `read_users` that read data as the model's training data was read."""
    options = declared.reading_options(values, labelled=False)
    return options | {"features": side_columns(model), "schema": schema_of(model)}


def check_side_columns(model: Model, rows: Rows) -> dict[str, int]:
    """`check_users` on a sample of users. For each column, count those with several values."""
    if not (names := side_columns(model)):
        return {}
    selected, varied = rows.select(names, inputs=False), Counter[str]()
    sample = selected.where(in_sample(CHECKED_ROWS / (selected.count() or 1)))
    if users := list(merged(rows.fetch(sample, names), varied)):
        check_users(model, rows.finisher(names, inputs=False).inputs(users))
    return dict(varied)


class VariedCounts:
    """Gathers from the executors how many users have several values of each side column."""

    def __init__(self, spark: SparkSession) -> None:
        # Kept by partition, so that a task that runs twice counts once.
        self._counts = spark.sparkContext.accumulator({}, _Update())

    def add(self, varied: Counter[str]) -> None:
        """Take a partition's counts, on its executor."""
        task = TaskContext.get()
        self._counts.add({task and task.partitionId(): varied})

    def total(self) -> dict[str, int]:
        """The counts by column, on the driver, once the tags have been computed."""
        total = sum(self._counts.value.values(), Counter[str]())
        return {name.removeprefix(ONCE): count for name, count in total.items()}


class _Update(AccumulatorParam[dict[Any, Any]]):
    def zero(self, value: dict[Any, Any]) -> dict[Any, Any]:
        return {}

    def addInPlace(self, value1: dict[Any, Any], value2: dict[Any, Any]) -> dict[Any, Any]:
        value1.update(value2)
        return value1


def tag_rows(
    model: Model, rows: Rows, tagging: Tagging, vectors: bool, varied: VariedCounts | None = None
) -> DataFrame:
    """The tags, with each user's first `POSITION`."""
    selected, schema = rows.select(side_columns(model)), _schema(model, tagging, vectors)
    # A sort spills to disk, where collect_list would hold a user's rows in the JVM's heap. On one
    # number Spark sorts by radix, so the rest of the order is left to the executor's Python.
    hashed = selected.repartition(ID).withColumn(HASH, functions.xxhash64(ID))
    name, report = _ship(model, selected.sparkSession), varied.add if varied else None
    finisher = rows.finisher(side_columns(model))
    tagger = PartitionTagger(name, tagging, vectors, schema, finisher, rows.examples, report)
    return mapped(hashed.sortWithinPartitions(HASH), partial(PartitionTagger.tag, tagger), schema)


def _checked(given: Mapping[str, Any]) -> dict[str, Any]:
    """Every option of ``predict`` that suits a DataFrame, checked and with its default."""
    refuse_file_options(given)
    known = (*declared.USERS, *declared.OUTPUT, *READING)
    options = {one.name: one for one in known if one.type not in ("output", "table")}
    if unknown := [name for name in given if name not in options]:
        raise ProfilerError(
            f"score has no option {unknown[0]!r}; it has {', '.join(options)}, vectors"
        )
    frames = {"exclude": given["exclude"]} if isinstance(given.get("exclude"), DataFrame) else {}
    return {n: one.value(given.get(n)) for n, one in options.items() if n not in frames} | frames


def _schema(model: Model, tagging: Tagging, vectors: bool) -> pa.Schema:
    """Spark must know the output's types before it runs, so the driver tags one blank user."""
    tags = tagged(model, [""], blank_user(model), tagging, vectors).assign(**{POSITION: 0})
    kinds = {name: pa.array(cells).type for name, cells in tags.items()}
    kinds |= {
        name: pa.string() for name, kind in kinds.items() if kind in (pa.null(), "large_utf8")
    }
    for target in model.targets:
        if target.type == "tags" and target.name in kinds:
            kinds[target.name] = pa.list_(pa.array(target.classes).type)
    if vectors and VECTOR in [target.name for target in model.targets]:
        raise ProfilerError(f"the model has a target named {VECTOR!r}, which the vectors need")
    return pa.schema(kinds)


def _ship(model: Model, spark: SparkSession) -> str:
    """Have each executor fetch the model's file, once however many jobs use it, and name it."""
    # Executors fetch it only when they need it, so it lies where Spark clears up at the end.
    # That folder is on Python's path, where a subfolder named as a package would hide the package.
    folder = Path(SparkFiles.getRootDirectory(), "profiler-models")
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        model.save(draft := Path(scratch, "model"))
        path = folder / f"{hashlib.sha256(draft.read_bytes()).hexdigest()}.model"
        if not path.exists():
            spark.sparkContext.addFile(str(draft.replace(path)))
    return path.name
