"""DataFrames of events, which `Profiler` reads by the same code as the commands read files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from profiler.errors import ProfilerError
from profiler.io import Source, fields, stream_users
from profiler.io.frames import with_sources
from profiler.io.header import Headings
from profiler.io.headings import ID_NAMES, TEXT_NAMES, key
from profiler.io.schema import Schema
from profiler.io.users.reading import with_usual_forms
from profiler.model.model import Model
from profiler.profiling.inputs import TEXT, dataset_of, field_columns, schema_of, side_columns
from profiler.profiling.options import reading_options
from profiler.profiling.tagging import ID
from profiler.profiling.validation import holds_tags, index_of, validate_users
from profiler.tasks.job import Dataset, Job

#: The options that give a frame's columns their roles.
ROLES = ("id_column", *(f"{kind}_column" for kind in (TEXT, *fields.EVENT_KINDS)))


@dataclass(frozen=True, eq=False)
class Read:
    """Users who were passed to a fitted model."""

    inputs: pd.DataFrame
    #: What the results are indexed by: the ids of a log, or the index of a frame of users.
    index: pd.Index | None
    is_log: bool = False
    #: The further columns that were asked for.
    columns: pd.DataFrame = field(default_factory=pd.DataFrame)
    #: Where the items' titles may be, and how the first of them was read.
    tables: Sequence[Any] = ()
    schema: Schema | None = None


def is_table(X: Any, job: Job) -> bool:
    """Whether ``X`` is read as a file is. Texts and `Users.to_frame` are a row a user already."""
    is_frame = isinstance(X, pd.DataFrame)
    if job.options["join"] and not is_frame:
        raise ProfilerError("join needs the users as a DataFrame, with a column to join by")
    if not is_frame or fields.named_fields(X.columns):
        return False
    if job.options["join"] or any(job.options[role] for role in ROLES):
        return True
    if job.model is None or field_columns(job.model):
        return job.model is not None
    return TEXT not in X and X.shape[1] > 1 and schema_of(job.model) is not None


def with_joins(job: Job, join: Any) -> Job:
    """The job with the tables of ``join``, in any form that `read_users` takes."""
    tables = with_usual_forms([], {"join": join})[1]["join"] or ()
    return replace(job, options={**job.options, "join": list(tables)})


def named_fields_of(X: Any, options: Mapping[str, Any]) -> list[str]:
    """The fields to learn from in a row a user: those that the options name, or else all."""
    asked = {kind: _columns(options, kind) for kind in (TEXT, *fields.EVENT_KINDS)}
    chosen = [fields.field_name(kind, name) for kind in fields.EVENT_KINDS for name in asked[kind]]
    present = fields.named_fields(X.columns) if isinstance(X, pd.DataFrame) else []
    is_open = not any(asked[kind] for kind in (fields.ITEM, fields.ACTION, fields.VALUE))

    def is_wanted(name: str) -> bool:
        kind = str(fields.kind_of(name))
        if asked[kind]:
            return fields.column_of(name) in asked[kind]
        return is_open or kind in (TEXT, fields.TIME)

    return [*filter(is_wanted, present), *(name for name in chosen if name not in present)]


def goes_by_id(y: Any, X: pd.DataFrame, job: Job) -> bool:
    """Whether labels are matched to the users by id, and not by position."""
    if not isinstance(y, pd.DataFrame | pd.Series):
        return False
    columns = list(y.columns) if isinstance(y, pd.DataFrame) else []
    if any(y[name].is_unique for name in _id_names(columns, job)):
        return True
    if y.index.equals(X.index) and y.index.is_unique:
        return False
    shares_column = any(name in X for name in (*columns, y.index.name))
    has_ids = _id_names(y.index.names, job) or pd.api.types.is_string_dtype(y.index)
    return bool(has_ids or (shares_column and len(y) != len(X)))


def labelled_job(X: pd.DataFrame, y: Any, job: Job, unlabelled: Any = None) -> Job:
    """The job that reads the log ``X`` and the table of labels ``y``."""
    labels = y.to_frame("label" if y.name is None else y.name) if isinstance(y, pd.Series) else y
    options = {"labels": with_sources(labels, "the DataFrame of labels")}
    if unlabelled is not None:
        if not isinstance(unlabelled, pd.DataFrame):
            raise ProfilerError("unlabelled must be a DataFrame of events, as X is")
        options["unlabelled"] = _source(unlabelled, job, "the unlabelled DataFrame")
    tags = [str(name) for name, column in labels.items() if holds_tags(column).any()]
    tags = list(dict.fromkeys([*job.options["multi_label"], *tags]))
    if job.model is None and (named := [*tags, *job.options["numeric"]]):
        # To name a target of one type would otherwise leave out the labels' other columns.
        inputs = [
            name for kind in (TEXT, *fields.EVENT_KINDS) for name in _columns(job.options, kind)
        ]
        ids = [*_id_names(labels.columns, job), *map(str, X.columns)]
        taken = Headings([*named, *inputs, *job.options["feature"], *ids])
        others = [name for name in map(str, labels.columns) if not taken.named(name)]
        options |= {"multi_label": tags, "target": others}
    return replace(job, source=_source(X, job), options={**job.options, **options})


def read_rows(X: pd.DataFrame, job: Job) -> Dataset:
    """The users of a table to train on, without labels. With no ids, each row is one."""
    return _read(_source(_with_ids(X, job), job), job, list(job.options["feature"]))[0]


def read_for_model(X: Any, job: Job, more_columns: Sequence[str] = ()) -> Read:
    """Users in any form, as the job's model takes them."""
    assert job.model is not None
    side, joins = side_columns(job.model), job.options["join"]
    if not is_table(X, job):
        inputs = validate_users(X, side, field_columns(job.model), job.model)
        if lacking := [name for name in more_columns if name not in getattr(X, "columns", ())]:
            raise ProfilerError(f"the users must be a frame with a column {lacking[0]!r}")
        more = X[list(more_columns)].reset_index(drop=True) if more_columns else pd.DataFrame()
        return Read(inputs, index_of(X), columns=more, tables=joins)
    rows = _with_ids(X, job) if _has_a_row_a_user(X, job.model) else X
    source = _source(rows, job)
    data, schema = _read(source, job, [*side, *more_columns])
    inputs = data.inputs[[TEXT, *side, *fields.named_fields(data.inputs.columns)]]
    is_log = rows is X and schema.ids == "column"
    index = pd.Index(data.ids, name=ID) if is_log else X.index
    return Read(inputs, index, is_log, data.inputs[list(more_columns)], [*joins, source], schema)


def roles_of(model: Model) -> dict[str, Any]:
    """The parameters of `Profiler` that would train on the same columns."""
    schema = schema_of(model)
    if schema is None or not schema.columns or not field_columns(model):
        return {}
    roles = {"id_column": schema.id, "text_columns": schema.texts, "item_columns": schema.items}
    time = schema.time if fields.time_fields(schema.fields) else None
    return roles | {
        "action_columns": schema.actions,
        "value_columns": schema.values,
        "time_column": time,
    }


def _read(source: Source, job: Job, features: list[str]) -> tuple[Dataset, Schema]:
    options = reading_options(job.options, labelled=False)
    options["features"] = features
    if job.model is not None:
        options["schema"] = schema_of(job.model)
    batches = list(stream_users(source, **options))
    inputs = pd.concat([users.to_frame() for users in batches], ignore_index=True)
    ids = [user for users in batches for user in users.ids]
    return Dataset(ids, inputs, record=dataset_of(batches[-1]).record), batches[-1].schema


def _columns(options: Mapping[str, Any], kind: str) -> list[str]:
    names = options[f"{kind}_column"] or []
    return [str(name) for name in ([names] if isinstance(names, str | int) else names)]


def _id_names(names: Any, job: Job) -> list[Any]:
    """Those of some headings that may be the users' ids."""
    schema = job.model and schema_of(job.model)
    own = [name for name in (job.options["id_column"], schema and schema.id) if name]
    usual = {*ID_NAMES, *(key(str(name)) for name in own)}
    return [name for name in names if name is not None and key(str(name)) in usual]


def _with_ids(X: pd.DataFrame, job: Job) -> pd.DataFrame:
    """``X`` itself if it has ids, or else with its rows' positions as ids."""
    if job.options["id_column"] or _id_names([*X.columns, *X.index.names], job):
        return X
    return X.reset_index(drop=True).assign(**{ID: np.arange(len(X))})


def _has_a_row_a_user(X: pd.DataFrame, model: Model) -> bool:
    """Whether a frame, if it has no ids, is of users and not of events."""
    reading = model.summary.get("data", {}).get("reading", {})
    has_lists = any(_holds_lists(cells) for _, cells in X.items())
    return bool(has_lists or reading.get("rows") == reading.get("users"))


def _holds_lists(cells: pd.Series) -> bool:
    return bool(holds_tags(cells.dropna().head(1)).any())


def _source(X: pd.DataFrame, job: Job, name: str = "the DataFrame") -> Source:
    source: Source = with_sources(_an_event_a_row(X, job), name)
    return source


def _an_event_a_row(X: pd.DataFrame, job: Job) -> pd.DataFrame:
    """Where the lists in a row are a user's events, give each event a row of its own.

    They are if they hold actions, values or times, or if a model's items came one to a row. Lists
    of items alone are otherwise a file's list cells, which may differ in length.
    """
    schema = (job.model and schema_of(job.model)) or Schema([])
    named = {
        fields.field_name(kind, name): name
        for kind in fields.EVENT_KINDS
        for name in _columns(job.options, kind)
    }
    named |= {name: schema.fields[name] for name in fields.event_fields(schema.fields)}
    headings = Headings(list(map(str, X.columns)))
    X = X.set_axis(headings.names, axis=1)
    lists = {
        n: own for n, one in named.items() if (own := headings.find(one)) and _holds_lists(X[own])
    }
    are_events = any(fields.kind_of(name) != fields.ITEM for name in lists)
    if not are_events and not (
        lists and schema.columns and lists.keys().isdisjoint(schema.separators)
    ):
        return X
    columns = list(dict.fromkeys(lists.values()))
    sizes = (
        X[columns]
        .astype(object)
        .map(lambda cell: len(cell) if pd.api.types.is_list_like(cell) else int(pd.notna(cell)))
    )
    if (sizes.nunique(axis=1) > 1).any():
        raise ProfilerError(
            f"the lists of {', '.join(columns)} differ in length; each needs one entry for each "
            "of that user's events"
        )
    counts = sizes.iloc[:, 0].clip(lower=1).to_numpy()
    rows = X.iloc[np.repeat(np.arange(len(X)), counts)].copy()
    for name in columns:
        rows[name] = X[name].astype(object).explode().infer_objects().to_numpy()
    # What a user wrote must not be repeated with each event.
    is_first = np.diff(np.repeat(np.arange(len(X)), counts), prepend=-1) > 0
    texts = (
        _columns(job.options, TEXT)
        or schema.texts
        or [n for n in headings.names if key(n) in TEXT_NAMES]
    )
    for name in filter(None, map(headings.find, texts)):
        rows[name] = rows[name].astype(object).where(is_first, None)
    return rows
