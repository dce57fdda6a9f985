"""Spark picks the labelled users and a sample of the rest. The driver trains on those."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from pyspark.sql import DataFrame, functions

from profiler.errors import ProfilerError
from profiler.io import Source, write_table
from profiler.io.fields import time_fields
from profiler.io.schema import Schema
from profiler.io.source import File
from profiler.io.strings import STRING
from profiler.io.users.labels import LabelColumn
from profiler.io.users.reading import report_joins
from profiler.io.users.records import ID
from profiler.io.users.sampling import ROW_COST, UNLABELLED_CHARACTERS
from profiler.io.users.targets import label_columns
from profiler.profiling.copies import with_copies
from profiler.profiling.data import protect_joins, read_labelled
from profiler.profiling.options import reading_options
from profiler.profiling.task import UserProfiling
from profiler.progress import notices, step
from profiler.spark.arrow import explained
from profiler.spark.cells import is_plain
from profiler.spark.dataframes import Frame, refuse_file_options
from profiler.spark.rows import Rows, cell, in_sample, row_texts
from profiler.tasks.job import Dataset, Job

if TYPE_CHECKING:
    from profiler.profiling.estimator import Profiler

_LABELLED = " labelled"


def train(
    dataframe: DataFrame,
    output: str | PathLike[str] | None = None,
    *,
    labels: DataFrame | None = None,
    unlabelled: DataFrame | None = None,
    **options: Any,
) -> "Profiler":
    """Train a model on the users of a DataFrame.

    Spark selects the users who have labels and a bounded sample of the others. The driver trains
    on them as ``profiler train`` does.

    Parameters
    ----------
    dataframe : pyspark.sql.DataFrame
        A row for each event or user, with a column of user ids and columns of text or events.
    output : str or path, optional
        The model file to write. An existing file that is not a model is refused.
    labels : pyspark.sql.DataFrame, optional
        Ids and labels. By default the labels are columns of ``dataframe``.
    unlabelled : pyspark.sql.DataFrame, optional
        More users to learn from. Only their text or their items are needed.
    **options
        The options of ``profiler train``, spelled as ``target="age"``. ``exclude`` may be a file
        on the driver or a DataFrame. So may each table in the list ``join``, and a pair
        ``(table, column)`` names the column to join by.

    Returns
    -------
    Profiler
        The fitted model. It keeps the DataFrame's schema, which later scoring follows.

    Examples
    --------
    With a ``SparkSession`` named ``spark``:

    >>> from profiler.spark import train
    >>> log = spark.read.parquet("labelled.parquet")  # doctest: +SKIP
    >>> model = train(log, "users.model", target="gender")  # doctest: +SKIP
    """
    from profiler.profiling.estimator import load

    refuse_file_options(options)
    exclude = options.pop("exclude") if isinstance(options.get("exclude"), DataFrame) else None
    with tempfile.TemporaryDirectory(prefix="profiler-") as folder:
        task = _SparkTraining(Path(folder), dataframe, labels, unlabelled, exclude)
        path = Path(output or Path(folder, "model"))
        # This checks the options and the output before it calls `read`.
        task.train(Path(folder, "data.parquet"), path, **options)
        return load(path)


@dataclass(frozen=True)
class _Fetched(Source):
    """A temporary file of fetched rows, which messages call by the name of their DataFrame."""

    title: str = ""

    @property
    def name(self) -> str:
        return self.title

    @cached_property
    def files(self) -> list[File]:
        return [File(self.title, path) for path in self.locations]


@dataclass
class _SparkTraining(UserProfiling):
    """The task ``users``, reading DataFrames. Labels and targets are judged as those of files."""

    folder: Path
    dataframe: DataFrame
    labels: DataFrame | None
    unlabelled: DataFrame | None
    exclude: DataFrame | None

    def read(self, job: Job) -> Dataset:
        given = {**reading_options(job.options, labelled=True), "labels": self.labels is not None}
        given |= {"timezone": job.source.timezone}
        given |= {} if self.exclude is None else {"exclude": self.exclude}
        tables = [one[0] if isinstance(one, tuple) else one for one in job.options["join"]]
        protect_joins(job, [table for table in tables if isinstance(table, str | PathLike)])
        with explained(), step("Selecting users on Spark"):
            frame = Frame(self.dataframe, "the DataFrame")
            users = frame.users(given)
            on_driver = self._fetch_all(frame, users, given, job)
        # The fetched rows have their joined columns, and their fields are read as was decided.
        decided = replace(users.schema, joins={}) if _has_fields(users.schema) else None
        data = with_copies(read_labelled(on_driver, decided))
        # The fetched file lacks the unused columns, so the model is given the DataFrame's schema.
        schema = replace(users.schema, targets=data.record["schema"]["targets"])
        reading: dict[str, Any] = {"format": "spark", "files": [], "columns": schema.roles}
        reading |= {"excluded_users": users.reading.excluded_users, "joins": users.reading.joins}
        reading |= {"unmatched_exclusions": users.reading.unmatched_exclusions}
        record = {"schema": schema.to_dict(), "reading": data.record["reading"] | reading}
        return replace(data, record={**data.record, **record})

    def _fetch_all(self, frame: Frame, users: Rows, given: dict[str, Any], job: Job) -> Job:
        """Fetch the rows to learn from, and return the job that reads them."""
        schema, source = users.schema, users
        if self.labels is not None:
            frame = Frame(self.labels, "the DataFrame of labels")
            source = frame.labels(given, users)
        columns = _label_columns(source, given, None if source is users else schema)
        names = [source.schema.headings.require(column.name) for column in columns]
        labelled = _labelled_ids(frame, source, dict(zip(names, columns, strict=True)))
        # Positions in the DataFrame are not those in the fetched file, so columns go by name.
        options: dict[str, Any] = {**job.options, "since": None, "until": None, "exclude": None}
        options |= {"id_column": schema.id, "text_column": _texts(schema), "join": ()}
        options |= {"item_column": schema.items, "action_column": schema.actions}
        options |= {"value_column": schema.values}
        options |= {"time_column": schema.time if time_fields(schema.fields) else None}
        for option in ("target", "multi_label", "numeric"):
            options[option] = [_by_name(source.schema, one) for one in options[option]]
        options["feature"] = [_by_name(schema, one) for one in options["feature"]]

        cells = _to_fetch(schema, [*schema.features, *(names if source is users else [])])
        rows, share = users.select(cells, inputs=False), _share(users)
        rows = rows.join(labelled.withColumn(_LABELLED, functions.lit(True)), ID, "left")
        rows = rows.where(functions.col(_LABELLED).isNotNull() | in_sample(share)).drop(_LABELLED)
        title = users.name if share >= 1 else f"{users.name} (its unlabelled users sampled)"
        data = self._fetch("data", users, rows, schema.id, cells)
        if data is None:
            raise ProfilerError(f"{users.name} has no users left")
        if source is not users:
            cells = _to_fetch(source.schema, names)
            rows = source.select(cells, inputs=False).join(labelled, ID, "semi")
            # Under the data's heading, the ids are not searched for a second time.
            headed = source.schema.id if schema.id in cells else schema.id
            options["labels"] = self._fetch("labels", source, rows, headed, cells)
            if options["labels"] is None:
                raise ProfilerError(f"every user in {source.name} is excluded")
        if self.unlabelled is not None and self.unlabelled is not self.dataframe:
            others = Frame(self.unlabelled, "the unlabelled DataFrame").unlabelled(users)
            side = [name for name in schema.features if others.schema.headings.named(name)]
            cells = _to_fetch(others.schema, side)
            rows = others.select(cells, inputs=False).where(in_sample(_share(others)))
            options["unlabelled"] = self._fetch("unlabelled", others, rows, schema.id, cells)
        users.count_joins()
        report_joins(users.name, users.reading)
        users.count_exclusions()
        if count := users.reading.excluded_users:
            notices.info("%s: %s users were excluded", users.name, f"{count:,}")
        if count := users.reading.unmatched_exclusions:
            notices.warning("%s: %s of the ids to exclude matched nobody", users.name, f"{count:,}")
        return replace(job, source=replace(data, title=title), options=options)

    def _fetch(
        self, stem: str, rows: Rows, selected: DataFrame, id_heading: str | None, cells: list[str]
    ) -> _Fetched | None:
        """Write rows under their headings; None if there are none.

        They are in the order of their ids, so that no partitioning changes the folds.
        """
        frames = (
            frame[[ID, *cells]].rename(columns={ID: id_heading})
            for frame in rows.fetch(selected, cells)
        )
        if (first := next(frames, None)) is None:
            return None
        write_table(chain([first], frames), path := self.folder / f"{stem}.parquet")
        return _Fetched(path, title=rows.name)


def _label_columns(
    source: Rows, given: Mapping[str, Any], data: Schema | None
) -> list[LabelColumn]:
    """The named targets, or else the columns that may prove to be targets."""
    headings, fields = source.schema.headings.of(source.name), source.tables[0].fields
    return [
        column
        for column in label_columns(source.schema, headings, given, (), data)  # type: ignore[arg-type]
        if column.kind != "candidate" or is_plain(fields[column.name].dataType)
    ]


def _labelled_ids(frame: Frame, source: Rows, columns: dict[str, LabelColumn]) -> DataFrame:
    """The ids of the users who may have a label.

    The sample shows how "unknown" is spelled, and which columns have too many values to count.
    """
    samples = dict(zip(source.schema.columns, frame.sample, strict=False))
    samples |= {name: frame.sample.column(name) for name in source.schema.joins}
    has_label = functions.lit(False)
    names: list[str] = []
    for name, column in columns.items():
        values = pd.Series(samples[name].cells, range(1, len(samples[name].cells) + 1), STRING)
        known, _ = column.encode(source.name, values.rename(name))
        if not column.overflowed:
            unknown = {"", *values} - {*values.iloc[known]}
            has_label |= ~functions.col(cell(len(names))).isin(sorted(unknown))
            names.append(name)
    if not names:
        raise ProfilerError(
            f"{source.name} has no label column; name one with --target, or give --labels"
        )
    labelled = source.select(names, inputs=False).where(has_label).select(ID)
    if labelled.isEmpty():
        raise ProfilerError(f"no user in {source.name} has a label")
    return labelled.distinct()


def _has_fields(schema: Schema) -> bool:
    """Whether a user is more than the texts of their rows put together."""
    return bool(schema.fields or schema.user_texts)


def _texts(schema: Schema) -> list[str]:
    """The text columns, in the order in which a user's texts are put together."""
    return [*row_texts(schema), *schema.user_texts]


def _to_fetch(schema: Schema, wanted: list[str]) -> list[str]:
    """The inputs' columns and the ``wanted`` ones. Sogou's layout is known by all its headings."""
    names = [*schema.texts, *schema.fields.values(), *wanted]
    names += schema.columns if schema.is_sogou else []
    return [name for name in dict.fromkeys(names) if name and name != schema.id]


def _by_name(schema: Schema, column: str | int) -> str:
    return schema.headings.require(column) if str(column).isdecimal() else str(column)


def _share(rows: Rows) -> float:
    """The share of the users who have about twice the data that training keeps of a sample."""
    texts = row_texts(rows.schema)
    length = functions.length(functions.concat_ws("\t", *map(cell, range(len(texts)))))
    size = functions.sum(length + ROW_COST * _has_fields(rows.schema))
    characters: int | None = rows.select(texts, inputs=False).select(size).collect()[0][0]
    return 2 * UNLABELLED_CHARACTERS / (characters or 1)
