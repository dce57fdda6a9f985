"""Spark picks the labelled users and a sample of the rest. The driver trains on those."""

import tempfile
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pyspark.sql import DataFrame, functions

from profiler.errors import ProfilerError
from profiler.io import write_table
from profiler.io.users.records import ID, TEXT
from profiler.io.users.targets import label_columns
from profiler.profiling import options as declared
from profiler.profiling.inputs import UNLABELLED_CHARACTERS
from profiler.profiling.task import UserProfiling
from profiler.spark.arrow import fetched
from profiler.spark.rows import POSITION, Rows, cell, key_of

if TYPE_CHECKING:
    from profiler.profiling.estimator import Profiler

#: Options that Spark has applied by the time that the driver reads the rows.
_APPLIED = ("id_column", "text_column", "time_column", "since", "until", "exclude")
_BUCKETS = 2**31


def train(
    dataframe: DataFrame,
    output: str | PathLike[str] | None = None,
    *,
    labels: DataFrame | None = None,
    unlabelled: DataFrame | None = None,
    **options: Any,
) -> "Profiler":
    """Train on the users of ``dataframe`` who have labels, there or in the table ``labels``.

    A sample of ``unlabelled``, which may be ``dataframe`` itself, is learned from too. ``options``
    are those of ``train``, spelt as ``target="age"``. The model is saved to ``output`` if given.
    """
    from profiler.profiling.estimator import load

    task = UserProfiling()
    given = {o.name: o.value(options.get(o.name)) for o in task.options if o.name != "exclude"}
    reading = declared.reading_options(given | {"exclude": options.get("exclude")}, labelled=True)
    rows, features = Rows(dataframe, reading, "the DataFrame"), list(reading["features"])
    source = rows if labels is None else Rows(labels, reading, "labels", has_text=False)
    candidates = label_columns(source.file, reading, rows.file.is_sogou)
    names = [source.file.require(column.name) for column in candidates]
    unknown = [*map(str, reading["unknown"]), *(["0"] if rows.file.is_sogou else [])]
    known = _labelled(source, names, unknown)
    with tempfile.TemporaryDirectory(prefix="profiler-") as folder:
        # As files, the rows go through the very reader of `profiler train`, with all its checks.
        files = {name: Path(folder, f"{name}.parquet") for name in ("data", "labels", "unlabelled")}
        wanted = [*features, *(names if labels is None else [])]
        _fetch(_among(rows.select(wanted), known), rows, wanted, files["data"])
        if labels is not None:
            _fetch(_among(source.select(names), known).drop(TEXT), rows, names, files["labels"])
        if unlabelled is not None:
            others = Rows(unlabelled, reading, "unlabelled").select(features)
            _fetch(_sampled(others), rows, features, files["unlabelled"])
        rest = {name: value for name, value in options.items() if name not in _APPLIED}
        rest |= {name: files[name] for name in ("labels", "unlabelled") if files[name].exists()}
        # The files have fewer columns, so they show neither positions nor Sogou's layout.
        rest |= {name: _named(source, given[name]) for name in ("target", "multi_label", "numeric")}
        rest["unknown"] = unknown
        path = Path(output or Path(folder, "model"))
        task.train(
            files["data"], path, id_column=rows.file.id, text_column=rows.file.texts[0], **rest
        )
        return load(path)


def _named(rows: Rows, columns: Sequence[str | int]) -> list[str]:
    return [rows.file.require(one) if str(one).isdecimal() else str(one) for one in columns]


def _labelled(rows: Rows, names: list[str], unknown: list[str]) -> DataFrame:
    """The ids of the users who have something in a column that may be a target."""
    has_label = functions.lit(False)
    for number in range(len(names)):
        has_label |= ~functions.trim(cell(number)).isin(["", *unknown])
    known = rows.select(names).where(has_label)
    if known.isEmpty():
        raise ProfilerError(f"no user in {rows.file.name} has a label")
    return known.select(key_of(functions.col(ID)).alias("known"))


def _among(frame: DataFrame, known: DataFrame) -> DataFrame:
    return frame.join(known, key_of(functions.col(ID)) == functions.col("known"), "semi")


def _sampled(frame: DataFrame) -> DataFrame:
    """Whole users, by a hash of their ids, with about twice the text that training keeps."""
    characters = frame.select(functions.sum(functions.length(TEXT))).collect()[0][0]
    share = min(1.0, 2 * UNLABELLED_CHARACTERS / (characters or 1))
    bucket = functions.pmod(functions.xxhash64(ID), functions.lit(_BUCKETS))
    return frame.where(bucket < share * _BUCKETS)


def _fetch(frame: DataFrame, like: Rows, wanted: list[str], path: Path) -> None:
    """Write the rows in the order of their ids, so that no partitioning changes the folds."""
    if frame.isEmpty():
        raise ProfilerError(f"no user is left in the {path.stem}; do the ids of the labels match?")
    headings = {ID: like.file.id, TEXT: like.file.texts[0]}
    headings |= {cell(number): name for number, name in enumerate(wanted)}
    tables = fetched(frame.orderBy(ID, POSITION).drop(POSITION))
    write_table((table.to_pandas().rename(columns=headings) for table in tables), path)
