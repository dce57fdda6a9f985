"""A DataFrame of events or of users in, and one of tags out."""

import hashlib
import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark import SparkFiles
from pyspark.sql import DataFrame, SparkSession, functions, types

from profiler.errors import ProfilerError
from profiler.io.users.records import ID, TEXT
from profiler.model.loading import ModelLike
from profiler.model.model import Model
from profiler.profiling import options as declared
from profiler.profiling.inputs import open_model, side_columns
from profiler.profiling.tagging import ID as USER_ID
from profiler.profiling.tagging import Tagging
from profiler.spark.arrow import mapped
from profiler.spark.executor import HASH, VECTOR, tag_partition, tagged
from profiler.spark.rows import POSITION, Rows, cell


def score(
    model: ModelLike, dataframe: DataFrame, *, vectors: bool = False, **options: Any
) -> DataFrame:
    """Tag each user of a DataFrame of events or of users. The columns are those of ``predict``.

    ``model`` is a file or a fitted `Profiler`. ``options`` are those of ``predict``, spelt as
    ``min_precision=0.9``; ``exclude`` may be a DataFrame. ``vectors`` adds the column ``vector``.
    """
    values = checked(options)
    opened = open_model(model)
    rows = Rows(dataframe, reading_options(values, opened), "the DataFrame")
    tags = tag_rows(opened, rows, Tagging.of(values), vectors).drop(POSITION)
    # Whole numbers stay whole numbers, so that the tags join back to the caller's tables.
    is_number = isinstance(rows.id_type, types.IntegralType)
    return tags.withColumn(USER_ID, tags[USER_ID].cast(rows.id_type)) if is_number else tags


def reading_options(values: Mapping[str, Any], model: Model) -> dict[str, Any]:
    """What `Rows` needs of the options of ``predict``."""
    return {**declared.reading_options(values, labelled=False), "features": side_columns(model)}


def tag_rows(model: Model, rows: Rows, tagging: Tagging, vectors: bool) -> DataFrame:
    """The tags, with each user's first `POSITION`."""
    tagging.check(model)
    selected, schema = rows.select(side_columns(model)), _schema(model, tagging, vectors)
    # A sort spills to disk, where collect_list would hold a user's rows in the JVM's heap. On one
    # number Spark sorts by radix, so the rest of the order is left to the executor's Python.
    hashed = selected.repartition(ID).withColumn(HASH, functions.xxhash64(ID))
    grouped = hashed.sortWithinPartitions(HASH)
    name = _ship(model, selected.sparkSession)
    return mapped(grouped, partial(tag_partition, name, tagging, vectors, schema), schema)


def checked(given: Mapping[str, Any]) -> dict[str, Any]:
    """Every option of ``predict`` that is not about files, checked and with its default."""
    options = {one.name: one for one in (*declared.USERS, *declared.OUTPUT) if one.type != "output"}
    if unknown := [name for name in given if name not in options]:
        raise ProfilerError(
            f"score has no option {unknown[0]!r}; it has {', '.join(options)}, vectors"
        )
    frames = {"exclude": given["exclude"]} if isinstance(given.get("exclude"), DataFrame) else {}
    return {n: one.value(given.get(n)) for n, one in options.items() if n not in frames} | frames


def _schema(model: Model, tagging: Tagging, vectors: bool) -> pa.Schema:
    """Spark must know the output's types before it runs, so the driver tags one blank user."""
    names = [ID, TEXT, *map(cell, range(len(side_columns(model)))), POSITION]
    blank = pd.DataFrame([dict.fromkeys(names, "") | {POSITION: 0}])
    tags = tagged(model, blank, tagging, vectors)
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
    folder = Path(SparkFiles.getRootDirectory(), "profiler")
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        model.save(draft := Path(scratch, "model"))
        path = folder / f"{hashlib.sha256(draft.read_bytes()).hexdigest()}.model"
        if not path.exists():
            spark.sparkContext.addFile(str(draft.replace(path)))
    return path.name
