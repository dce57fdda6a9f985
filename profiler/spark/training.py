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
from profiler.io.schema import Schema
from profiler.io.source import File
from profiler.io.strings import STRING
from profiler.io.users.labels import LabelColumn
from profiler.io.users.records import ID, TEXT
from profiler.io.users.sampling import UNLABELLED_CHARACTERS
from profiler.io.users.targets import label_columns
from profiler.profiling.options import reading_options
from profiler.profiling.task import UserProfiling
from profiler.progress import notices, step
from profiler.spark.arrow import explained
from profiler.spark.cells import is_plain
from profiler.spark.dataframes import Frame, refuse_file_options
from profiler.spark.rows import Rows, cell, in_sample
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
        A row for each event or user, with a column of user ids and one or more of text.
    output : str or path, optional
        The model file to write. An existing file that is not a model is refused.
    labels : pyspark.sql.DataFrame, optional
        Ids and labels. By default the labels are columns of ``dataframe``.
    unlabelled : pyspark.sql.DataFrame, optional
        More users to learn from. Only their text is needed.
    **options
        The options of ``profiler train``, spelled as ``target="age"``. ``exclude`` may be a file
        on the driver or a DataFrame.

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
        with explained(), step("Selecting users on Spark"):
            frame = Frame(self.dataframe, "the DataFrame")
            users = frame.users(given)
            on_driver = self._fetch_all(frame, users, given, job)
        data = super().read(on_driver)
        # The fetched file lacks the unused columns, so the model is given the DataFrame's schema.
        schema = replace(users.schema, targets=data.record["schema"]["targets"])
        reading: dict[str, Any] = {"format": "spark", "files": [], "columns": schema.roles}
        reading |= {"excluded_users": users.reading.excluded_users}
        reading |= {"unmatched_exclusions": users.reading.unmatched_exclusions}
        record = {"schema": schema.to_dict(), "reading": data.record["reading"] | reading}
        return replace(data, record={**data.record, **record})

    def _fetch_all(self, frame: Frame, users: Rows, given: dict[str, Any], job: Job) -> Job:
        """Fetch the rows to learn from, and return the job that reads them."""
        schema, source = users.schema, users
        if self.labels is not None:
            frame = Frame(self.labels, "the DataFrame of labels")
            source = frame.labels(given, users)
        columns = _label_columns(source, given)
        names = [source.schema.headings.require(column.name) for column in columns]
        labelled = _labelled_ids(frame, source, dict(zip(names, columns, strict=True)))
        # Positions in the DataFrame are not those in the fetched file, so columns go by name.
        options: dict[str, Any] = {**job.options, "since": None, "until": None, "exclude": None}
        options |= {"id_column": schema.id, "text_column": schema.texts, "time_column": schema.time}
        for option in ("target", "multi_label", "numeric"):
            options[option] = [_by_name(source.schema, one) for one in options[option]]
        options["feature"] = [_by_name(schema, one) for one in options["feature"]]

        wanted = [*schema.features, schema.time, *(names if source is users else [])]
        cells = _beside_text(schema, wanted)
        rows, share = users.select(cells), _share(users)
        rows = rows.join(labelled.withColumn(_LABELLED, functions.lit(True)), ID, "left")
        rows = rows.where(functions.col(_LABELLED).isNotNull() | in_sample(share)).drop(_LABELLED)
        title = users.name if share >= 1 else f"{users.name} (its unlabelled users sampled)"
        data = self._fetch("data", users, rows, schema, cells)
        if data is None:
            raise ProfilerError(f"{users.name} has no users left")
        if source is not users:
            cells = _beside_text(source.schema, names)
            rows = source.select(cells).join(labelled, ID, "semi")
            # Under the data's heading, the ids are not searched for a second time.
            headed = source.schema if schema.id in cells else replace(source.schema, id=schema.id)
            options["labels"] = self._fetch("labels", source, rows, headed, cells)
            if options["labels"] is None:
                raise ProfilerError(f"every user in {source.name} is excluded")
        if self.unlabelled is not None and self.unlabelled is not self.dataframe:
            others = Frame(self.unlabelled, "the unlabelled DataFrame").unlabelled(users)
            cells = [name for name in schema.features if others.schema.headings.named(name)]
            rows = others.select(cells).where(in_sample(_share(others)))
            options["unlabelled"] = self._fetch("unlabelled", others, rows, schema, cells)
        users.count_exclusions()
        if count := users.reading.excluded_users:
            notices.info("%s: %s users were excluded", users.name, f"{count:,}")
        if count := users.reading.unmatched_exclusions:
            notices.warning("%s: %s of the ids to exclude matched nobody", users.name, f"{count:,}")
        return replace(job, source=replace(data, title=title), options=options)

    def _fetch(
        self, stem: str, rows: Rows, selected: DataFrame, schema: Schema, cells: list[str]
    ) -> _Fetched | None:
        """Write rows under the headings of ``schema``; None if there are none.

        They are in the order of their ids, so that no partitioning changes the folds.
        """
        headings = {ID: schema.id, **{cell(n): name for n, name in enumerate(cells)}}
        # The texts are joined already, so the first of their columns holds them all.
        headings |= {TEXT: schema.texts[0]} if schema.texts else {}
        blank = dict.fromkeys(schema.texts[1:], "")
        frames = (
            frame[list(headings)].rename(columns=headings).assign(**blank)
            for frame in filter(len, rows.fetch(selected))
        )
        if (first := next(frames, None)) is None:
            return None
        write_table(chain([first], frames), path := self.folder / f"{stem}.parquet")
        return _Fetched(path, title=rows.name)


def _label_columns(source: Rows, given: Mapping[str, Any]) -> list[LabelColumn]:
    """The named targets, or else the columns that may prove to be targets."""
    headings, fields = source.schema.headings.of(source.name), source.tables[0].fields
    return [
        column
        for column in label_columns(source.schema, headings, given)  # type: ignore[arg-type]
        if column.kind != "candidate" or is_plain(fields[column.name].dataType)
    ]


def _labelled_ids(frame: Frame, source: Rows, columns: dict[str, LabelColumn]) -> DataFrame:
    """The ids of the users who may have a label.

    The sample shows how "unknown" is spelled, and which columns have too many values to count.
    """
    samples = dict(zip(source.schema.columns, frame.sample, strict=True))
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
    labelled = source.select(names, texts=False).where(has_label).select(ID)
    if labelled.isEmpty():
        raise ProfilerError(f"no user in {source.name} has a label")
    return labelled.distinct()


def _beside_text(schema: Schema, wanted: list[str] | list[str | None]) -> list[str]:
    """The columns to fetch beside the id and text. Sogou's layout is known by all its headings."""
    names = dict.fromkeys([*wanted, *(schema.columns if schema.is_sogou else [])])
    return [name for name in names if name and name not in (schema.id, *schema.texts)]


def _by_name(schema: Schema, column: str | int) -> str:
    return schema.headings.require(column) if str(column).isdecimal() else str(column)


def _share(rows: Rows) -> float:
    """The share of the users who have about twice the text that training keeps of a sample."""
    selected = rows.select([])
    texts = [name for name in selected.columns if name.startswith(TEXT)]
    length = functions.length(functions.concat_ws("\t", *texts))
    characters: int | None = selected.select(functions.sum(length)).collect()[0][0]
    return 2 * UNLABELLED_CHARACTERS / (characters or 1)
