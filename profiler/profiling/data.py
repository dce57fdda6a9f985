"""Reading a command's users, with the columns that its model or its options name."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from profiler.errors import AmbiguousError, ProfilerError, require_choice
from profiler.io import Users, read_users, stream_users
from profiler.io.frames import with_sources
from profiler.io.output import check_output
from profiler.io.schema import Schema
from profiler.io.users.joins import split_join
from profiler.io.users.reading import stream_unlabelled
from profiler.io.users.records import Options
from profiler.profiling.event_check import check_users, checked_users
from profiler.profiling.inputs import (
    dataset_of,
    sample_unlabelled,
    schema_of,
    side_columns,
)
from profiler.profiling.options import reading_options
from profiler.progress import step
from profiler.tasks.job import Dataset, Job


def read_labelled(job: Job, schema: Schema | None = None) -> Dataset:
    """The users who have labels and, for training, a sample of those who have none.

    ``schema`` is for data whose roles were decided elsewhere.
    """
    options = _options(job, labelled=True)
    options["schema"] = schema
    if job.model is not None:
        asked = options["targets"]
        for name in asked:
            require_choice("--target", name, [one.name for one in job.model.targets])
        for name, type in (("targets", "class"), ("multi_label", "tags"), ("numeric", "number")):
            names = [one.name for one in job.model.targets if one.type == type]
            options[name] = [one for one in names if not asked or one in asked]  # type: ignore[literal-required]
        options |= {"features": side_columns(job.model), "schema": schema_of(job.model)}
    with step("Reading"):
        users = read_users(job.source, sample_unlabelled=job.model is None, **options)
    if users.labels.columns.empty:
        raise ProfilerError(_without_labels(users, job.source.name))
    data = dataset_of(users, _types(users))
    check_users(job.model, data.inputs)
    if users.unlabelled is None:
        return data
    batches = chain([users.unlabelled], more_unlabelled(job, users.schema))
    frames = (batch.to_frame() for batch in batches)
    return replace(data, unlabelled=sample_unlabelled(frames, data.inputs))


def more_unlabelled(job: Job, schema: Schema) -> Iterator[Users]:
    """The users of ``--unlabelled``, read by the ``schema`` of the training data where it fits."""
    if not (path := job.options["unlabelled"]):
        return
    options: Options = {name: job.options[name] for name in ("since", "until", "exclude", "join")}  # type: ignore[assignment]
    options |= {"features": job.options["feature"], "quotes": job.source.quotes}
    options["schema"] = replace(schema, columns=[]) if schema.is_sogou else schema
    try:
        yield from stream_unlabelled(path, **options)
    except AmbiguousError as doubt:
        if any("quotes" in options for options in doubt.readings.values()):
            raise
        # The error suggests options such as --id-column, but those apply only to the training
        # data and not to the unlabelled file, so give other advice.
        raise ProfilerError(
            f"{doubt.cause}; give it the headings of the training data, or `profiler convert` it"
        ) from None


def stream_for_model(job: Job, more_columns: Sequence[str] = ()) -> Iterator[Users]:
    """Every user, in flat memory, read as the model's training data was."""
    assert job.model is not None
    options = _options(job, labelled=False)
    options |= {
        "features": [*side_columns(job.model), *more_columns],
        "schema": schema_of(job.model),
    }
    return stream_users(job.source, **options)


def read_batches(job: Job) -> Iterator[Dataset]:
    """`stream_for_model` as the engine takes it."""
    assert job.model is not None
    return checked_users(job.model, map(dataset_of, stream_for_model(job)))


def _options(job: Job, labelled: bool) -> Options:
    """The options of `read_users`."""
    options = reading_options(job.options, labelled)
    options["join"] = joins = with_sources(list(job.options["join"]), "the joined DataFrame")
    protect_joins(job, joins)
    return options


def protect_joins(job: Job, joins: Iterable[Any]) -> None:
    """A joined table is an input too, so no output may replace it."""
    tables = [split_join(one)[0] for one in joins]
    others = map(job.options.get, ("vectors_out", "output", "next_out"))
    for output in filter(None, [job.output, job.report, *others] if tables else ()):
        check_output(output, tables)


def _types(users: Users) -> dict[str, Any]:
    """The targets that were read as numbers or as lists of tags."""
    types = {}
    for name, labels in users.labels.items():
        if labels.dtype.kind == "f":
            types[str(name)] = "number"
        elif any(isinstance(label, list) for label in labels.dropna()[:1]):
            types[str(name)] = "tags"
    return types


def _without_labels(users: Users, name: str) -> str:
    ignored = list(users.reading.ignored.items())[:3]
    reasons = "".join(f"; {column!r} is not one, as {why}" for column, why in ignored)
    return f"{name} has no label column{reasons}; name one with --target, or give --labels FILE"
