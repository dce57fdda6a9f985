"""Reading a command's users, with the columns that its model or its options name."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from profiler.errors import require_choice
from profiler.io import read_users, stream_users
from profiler.io.users.records import Options
from profiler.profiling.inputs import dataset_of, sample_unlabelled, side_columns
from profiler.profiling.options import reading_options
from profiler.progress import notices, step
from profiler.tasks.job import Dataset, Job


def read_labelled(job: Job) -> Dataset:
    """The users who have labels, and a sample of ``--unlabelled``."""
    options = reading_options(job.options, labelled=True)
    if job.model is not None:
        asked = options["targets"]
        for name in asked:
            require_choice("--target", name, [one.name for one in job.model.targets])
        for name, type in (("targets", "class"), ("multi_label", "tags"), ("numeric", "number")):
            names = [one.name for one in job.model.targets if one.type == type]
            options[name] = [one for one in names if not asked or one in asked]  # type: ignore[literal-required]
        options["features"] = side_columns(job.model)
    with step("Reading"):
        users = read_users(job.source, **options)
    if job.model is not None and not options["targets"]:
        # With no class named, the reader has also taken every column that could be one.
        users = replace(users, labels=users.labels[[*options["multi_label"], *options["numeric"]]])
    types: dict[str, Any] = dict.fromkeys(options["multi_label"], "tags")
    data = dataset_of(users, types | dict.fromkeys(options["numeric"], "number"))
    if job.model is None and not users.labels.columns.empty:
        notices.info(
            "Read %s labelled users. Targets: %s.", f"{len(users):,}", ", ".join(users.labels)
        )
    if path := job.options.get("unlabelled"):
        batches = stream_users(path, **unlabelled_options(job, list(options["features"])))
        data = replace(data, unlabelled=sample_unlabelled(batches, users.texts.joined))
    return data


def read_batches(job: Job) -> Iterator[Dataset]:
    """Every user, in flat memory."""
    assert job.model is not None
    return map(
        dataset_of, stream_users(job.source, **unlabelled_options(job, side_columns(job.model)))
    )


def unlabelled_options(job: Job, features: list[str]) -> Options:
    return {**reading_options(job.options, labelled=False), "features": features}
