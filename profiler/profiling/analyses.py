"""The analyses of files, as the commands run them. `Profiler` has them for users in memory."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from profiler.errors import ProfilerError
from profiler.io import stream_users, write_table
from profiler.io.ids import clean_id
from profiler.io.schema import Schema
from profiler.model.loading import ModelLike
from profiler.model.recipe import Recipe
from profiler.profiling.analysis.audience import size_audience
from profiler.profiling.analysis.evidence import explain_row
from profiler.profiling.analysis.titles import readable_again
from profiler.profiling.data import more_unlabelled, stream_for_model
from profiler.profiling.inputs import TEXT, dataset_of, inputs_of, open_model, side_columns
from profiler.profiling.options import AUDIENCE, AUDIT, AUDIT_OUTPUT, reading_options
from profiler.profiling.scoring import parallel_scoring
from profiler.profiling.task import UserProfiling
from profiler.progress import notices, step
from profiler.tabular.seen import InputCheck
from profiler.tasks.arguments import Data, PathLike
from profiler.tasks.job import Dataset, Job


def explain_in(
    model: ModelLike,
    data: Data,
    user: str,
    *,
    top: int = 10,
    names: str | None = None,
    **options: Any,
) -> dict[str, Any]:
    """`explain_user` for the user of that id. ``options`` say how to read ``data``."""
    opened, user, found = open_model(model), clean_id(user), None
    job = UserProfiling().make_job("predict", data, options, model=opened)
    with step("Looking for the user") as advance:
        for users in stream_for_model(job):
            if user in users.ids:
                found, schema = users.to_frame().iloc[[users.ids.index(user)]], users.schema
            advance(len(users))
    if found is None:
        raise ProfilerError(f"there is no user {user!r} in the data")
    tables = [*readable_again(job.options["join"]), job.source]
    evidence = explain_row(opened, found, tables, schema, top=top, names=names)
    return {"user_id": user} | evidence


def audience(model: ModelLike, data: Data, **options: Any) -> dict[str, Any]:
    """Estimate each class's share of the users in a file, as ``profiler audience`` does.

    The shares are corrected for the model's errors. The file is streamed, so it may be of any size.

    Parameters
    ----------
    model : str, path or Profiler
        A model file or a fitted `Profiler`.
    data : path, list of paths or Source
        The users. They need no labels.
    **options
        The command's options, such as ``by`` (a column whose groups are sized too), ``names``,
        ``report``, ``lang`` and ``exclude``.

    Returns
    -------
    dict
        What ``--json`` prints: the shares with their intervals, and the measures of drift.

    Examples
    --------
    >>> import pandas as pd
    >>> from profiler import Profiler, audience
    >>> from profiler.io import write_table
    >>> texts = [f"{query} {n}" for n in range(20) for query in ("口红 色号", "篮球 直播")]
    >>> model = Profiler().fit(texts, {"gender": ["f", "m"] * 20})
    >>> write_table(pd.DataFrame({"user_id": range(40), "text": texts}), "log.csv")
    >>> result = audience(model, "log.csv")
    >>> [(row["class"], round(row["share"], 1)) for row in result["targets"]["gender"]]
    [('f', 0.5), ('m', 0.5)]
    """
    job = UserProfiling().make_job("predict", data, options, model=model, more_options=AUDIENCE)
    opened = job.model
    assert opened is not None
    side, by = side_columns(opened), job.options["by"]
    language = job.lang if job.options["names"] else None
    check = InputCheck(opened)

    def batches() -> Iterator[tuple[pd.DataFrame, pd.Series | None]]:
        for users in stream_for_model(job, [] if by is None else [by]):
            check.add(inputs := inputs_of(users.texts, users.features[side], users.fields))
            yield inputs, None if by is None else users.features[by]
        check.finish()

    with parallel_scoring(opened, job.source, job.jobs) as (scorer, threads):
        result = size_audience(scorer, batches(), names=language, jobs=threads)
    result = result if by is None else {"by": by, **result}
    if job.report:
        from profiler.profiling.analysis.sections import report_audience

        report_audience(result, job, job.report)
    return result


def audit(data: Data, *, recipe: Recipe | PathLike | None = None, **options: Any) -> dict[str, Any]:
    """Find the labels most likely wrong and the users to label next, as ``profiler audit`` does.

    Parameters
    ----------
    data : path, list of paths or Source
        The labelled users.
    recipe : Recipe, str or path, optional
        What to train, with every user held out in turn. By default, ``auto``.
    **options
        The options of ``train``, and ``top`` (how many of each list), ``output`` and ``next_out``
        (tables to write the two lists to).

    Returns
    -------
    dict
        What ``--json`` prints: the labels to check, and under ``label_next`` the users to label.

    Examples
    --------
    >>> import pandas as pd
    >>> from profiler import audit
    >>> from profiler.io import write_table
    >>> texts = [f"{query} {n}" for n in range(20) for query in ("口红 色号", "篮球 直播")]
    >>> gender = ["m", "m"] + ["f", "m"] * 19  # The first label is wrong.
    >>> write_table(pd.DataFrame({"user_id": range(40), "text": texts, "gender": gender}), "a.csv")
    >>> result = audit("a.csv", output="check.csv")
    >>> pd.read_csv("check.csv")["user_id"].tolist()
    [0]
    """
    from profiler.profiling.analysis.auditing import audit_fit, for_audit

    task = UserProfiling()
    chosen = for_audit(task.choose_recipe(recipe))
    job = task.make_job(
        "train", data, options, recipes=[recipe], more_options=[AUDIT_OUTPUT, *AUDIT]
    )
    top, output, next_out = (job.options[name] for name in ("top", "output", "next_out"))
    labelled = task.read(job)
    result = audit_fit(
        labelled, task.fit(labelled, chosen, job), unlabelled_users(job, labelled), top, job.jobs
    )
    if output:
        _save(_suspects(result), output)
    if next_out:
        _save(pd.DataFrame(result["label_next"], columns=["user_id", "worth", TEXT]), next_out)
    return result


def unlabelled_users(job: Job, labelled: Dataset) -> Iterator[Dataset]:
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
