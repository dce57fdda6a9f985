"""The analyses of files, as the commands run them. `Profiler` has them for users in memory."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from profiler.errors import ProfilerError
from profiler.io import stream_users, write_table
from profiler.io.ids import clean_id
from profiler.io.schema import Schema
from profiler.io.writing import check_table_output
from profiler.model.recipe import Recipe
from profiler.profiling.analysis.audience import size_audience
from profiler.profiling.analysis.evidence import explain_user
from profiler.profiling.inputs import TEXT, dataset_of, inputs_of, side_columns
from profiler.profiling.opening import open_model
from profiler.profiling.options import NAMES, TOP, reading_options
from profiler.profiling.reading import more_unlabelled, stream_for_model
from profiler.profiling.scoring import parallel_scoring
from profiler.profiling.task import UserProfiling
from profiler.progress import notices, step
from profiler.tabular.seen import InputCheck
from profiler.tasks.arguments import Data, PathLike, check_outputs, choose_recipe, make_job
from profiler.tasks.job import Dataset, Job
from profiler.tasks.registry import Openable


def explain_in(
    model: Openable,
    data: Data,
    user: str,
    *,
    top: int = 10,
    names: str | None = None,
    **options: Any,
) -> dict[str, Any]:
    """`explain_user` for the user of that id. ``options`` say how to read ``data``."""
    opened, user, found = open_model(model), clean_id(user), None
    job = make_job(UserProfiling(), "predict", data, options, model=opened)
    with step("Looking for the user") as advance:
        for users in stream_for_model(job):
            if user in users.ids:
                found = inputs_of(users.texts, users.features).iloc[users.ids.index(user)]
            advance(len(users))
    if found is None:
        raise ProfilerError(f"there is no user {user!r} in the data")
    evidence = explain_user(opened, found[TEXT], found.to_dict(), top=top, names=names)
    return {"user_id": user} | evidence


def audience(
    model: Openable,
    data: Data,
    *,
    by: str | None = None,
    names: bool = False,
    report: PathLike | None = None,
    **options: Any,
) -> dict[str, Any]:
    """What ``profiler audience --json`` prints. The keywords are that command's options."""
    opened = open_model(model)
    job = make_job(UserProfiling(), "predict", data, options, model=opened)
    _check_outputs(job, [report], model)
    side, language = side_columns(opened), job.lang if NAMES.value(names) else None
    check = InputCheck(opened)

    def batches() -> Iterator[tuple[pd.DataFrame, pd.Series | None]]:
        for users in stream_for_model(job, [] if by is None else [by]):
            check.add(inputs := inputs_of(users.texts, users.features[side]))
            yield inputs, None if by is None else users.features[by]
        check.finish()

    with parallel_scoring(opened, job.source, job.jobs) as (scorer, threads):
        result = size_audience(scorer, batches(), names=language, jobs=threads)
    result = result if by is None else {"by": by, **result}
    if report:
        from profiler.profiling.analysis.sections import report_audience

        report_audience(result, job, Path(report))
    return result


def audit(
    data: Data,
    *,
    recipe: Recipe | PathLike | None = None,
    top: int | None = None,
    output: PathLike | None = None,
    next_out: PathLike | None = None,
    **options: Any,
) -> dict[str, Any]:
    """What ``profiler audit --json`` prints. The keywords are that command's options."""
    from profiler.profiling.analysis.auditing import audit_fit, for_audit

    task, top = UserProfiling(), TOP.value(top)
    chosen, job = for_audit(choose_recipe(task, recipe)), make_job(task, "train", data, options)
    _check_outputs(job, [output, next_out], recipe)
    for path in filter(None, [output, next_out]):
        check_table_output(path)
    labelled = task.read(job)
    result = audit_fit(
        labelled, task.fit(labelled, chosen, job), _unlabelled(job, labelled), top, job.jobs
    )
    if output:
        _save(_suspects(result), output)
    if next_out:
        _save(pd.DataFrame(result["label_next"], columns=["user_id", "worth", TEXT]), next_out)
    return result


def _unlabelled(job: Job, labelled: Dataset) -> Iterator[Dataset]:
    """The users of the data and of ``--unlabelled`` who are not among the ``labelled``."""
    schema = Schema(**labelled.record["schema"])
    options = reading_options(job.options, labelled=False)
    options |= {"features": job.options["feature"], "schema": schema}
    has_more = labelled.record["reading"]["users"] > len(labelled)
    own = stream_users(job.source, **options) if has_more else iter(())
    known = frozenset(labelled.ids)
    for users in chain(own, more_unlabelled(job, schema)):
        new = np.flatnonzero([user not in known for user in users.ids])
        yield replace(dataset_of(users), labels=None).take(new)


def _suspects(result: dict[str, Any]) -> pd.DataFrame:
    """All targets' suspects as one table, whose labels must then be of one type."""

    def text(label: Any) -> str:
        return "|".join(label) if isinstance(label, list) else str(label)

    rows = [
        {**row, "target": name, "label": text(row["label"]), "suggested": text(row["suggested"])}
        for name, target in result["targets"].items()
        for row in target["suspects"]
    ]
    return pd.DataFrame(
        rows, columns=["user_id", "target", "label", "probability", "suggested", TEXT]
    )


def _save(frame: pd.DataFrame, path: PathLike) -> None:
    write_table(frame, path)
    notices.info("Saved %s", path)


def _check_outputs(job: Job, outputs: list[PathLike | None], opened: object) -> None:
    paths = [Path(one) for one in outputs if one is not None]
    if Path("-") in paths:
        raise ProfilerError("standard output is for the figures; give a file name in place of -")
    files = [
        Path(one) for one in (opened, *job.options.values()) if isinstance(one, str | os.PathLike)
    ]
    check_outputs(paths, [*job.source.locations, *filter(Path.is_file, files)])
