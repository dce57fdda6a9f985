"""What a data set or a model holds, and what to fix before training."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from os import PathLike
from typing import Any, Unpack

import numpy as np
import pandas as pd

from profiler.errors import flags
from profiler.form import Array
from profiler.io import Source, Users, stream_users
from profiler.io.fields import event_counts, fingerprints, has_data
from profiler.io.schema import KEYWORDS
from profiler.io.source import SOURCE_OPTIONS
from profiler.io.users.joins import split_join
from profiler.io.users.proposal import propose_options, with_options
from profiler.io.users.reading import with_usual_forms
from profiler.io.users.records import Options, Reading, Tabular
from profiler.model.file import is_model_file
from profiler.model.loading import Fitted
from profiler.model.model import Model
from profiler.profiling.analysis.advice import UTC_ADVICE, advice
from profiler.profiling.inputs import open_model
from profiler.progress import step
from profiler.tasks.task import load_model


def inspect(what: Tabular | Model | Fitted, **options: Unpack[Options]) -> dict[str, Any]:
    r"""Describe a file of users or a model, as ``profiler inspect`` does.

    Parameters
    ----------
    what : path, list of paths, Source, DataFrame, Model or Profiler
        Data, or a model of any task, saved or in memory.
    **options
        For data, the keyword options of `read_users`.

    Returns
    -------
    dict
        What ``--json`` prints. For data: how it was read, its classes, and what to fix; for a
        raw log of events, also the ``proposed`` options and the ``command`` that trains with them.
        For a model: its recipe, its members and its held-out scores.

    Examples
    --------
    >>> from pathlib import Path
    >>> from profiler import inspect
    >>> _ = Path("log.csv").write_text("user_id,text\n007,房贷利率\n007,考研英语\n", "utf-8")
    >>> inspect("log.csv")["users"]
    1
    """
    if isinstance(what, Model):
        return inspect_model(what)
    if not isinstance(what, Source | str | PathLike | Sequence | pd.DataFrame):
        return inspect_model(open_model(what))
    data, options = with_usual_forms(what, options)
    source = Source.of(data, **{name: options.get(name) for name in SOURCE_OPTIONS})
    first, *others = source.locations
    if not others and is_model_file(first):
        return inspect_model(load_model(first))
    proposed, is_raw = propose_options(source, options)
    read_as = with_options(options, proposed) if is_raw else options
    figures = inspect_users(stream_users(source, labelled=True, **read_as))
    if not proposed:
        return figures
    if "timezone" in proposed:
        figures["advice"].append(UTC_ADVICE)
    labels = {} if figures["targets"] or options.get("labels") else {"labels": "LABELS.csv"}
    words = [*_paths(source), *flags(_as_typed(options)), *flags(labels | proposed)]
    command = shlex.join(["profiler", "train", *words, "-o", "users.model"])
    return figures | {"proposed": proposed, "command": command}


def _as_typed(options: Options) -> dict[str, Any]:
    """The keywords that were given, as the command line names them."""
    names = {keyword: name for name, keyword in KEYWORDS.items()}
    given: dict[str, Any] = {
        names.get(name, name): value
        for name, value in options.items()
        if name != "schema" and (value or (value is False and name in ("header", "quotes")))
    }
    for name in {"labels", "exclude"} & set(given):
        given[name] = _paths(Source.of(given[name]))
    if "join" in given:
        joins = map(split_join, given["join"])
        given["join"] = ["=".join(filter(None, [_paths(table)[0], key])) for table, key in joins]
    return given


def _paths(source: Source) -> list[str]:
    """A source as arguments. A DataFrame has no path, so its name holds the place."""
    is_frame = any(file.copy for file in source.files) and source.name.startswith("the ")
    return [source.name] if is_frame else [str(path) for path in source.locations]


def inspect_model(model: Model) -> dict[str, Any]:
    """A model of any task: its recipe, targets, data, scores and members."""
    targets = {one.name: {"type": one.type, "classes": one.classes} for one in model.targets}
    about = {"kind": "model", "task": model.task, "recipe": model.settings, "targets": targets}
    if fields := model.extras.get("fields"):
        about["fields"] = fields
    return about | model.summary


def inspect_users(batches: Iterable[Users]) -> dict[str, Any]:
    """Sum up a stream of users, keeping only a few numbers of each."""
    labels: dict[str, list[Any]] = defaultdict(list)
    parts: list[Array] = []
    reading, layout, has_events = Reading(), "", False
    with step("Reading") as advance:
        for users in batches:
            joined, labelled = users.texts.joined, users.labels.notna().any(axis=1)
            sizes = [0 if text.isspace() else len(text) for text in joined]
            inputs = users.to_frame()
            hashes = np.array(list(map(hash, joined))) ^ fingerprints(inputs).view(np.int64)
            counts = [np.array(users.texts.counts()), np.array(sizes), event_counts(inputs)]
            parts.append(np.column_stack([*counts, hashes, has_data(inputs), labelled]))
            for name, column in users.labels.items():
                labels[str(name)] += column.dropna().tolist()
            reading, layout, has_events = users.reading, users.layout, users.schema.has_events
            advance(len(users))
    texts, characters, events, hashes, filled, labelled = np.vstack(parts).T
    written, labelled = filled > 0, labelled > 0
    figures = {
        "kind": "data",
        "layout": layout,
        **reading.to_dict(),
        "labelled_users": int(labelled.sum()),
        "without_text": int((~written).sum()),
        "duplicates": int(written.sum()) - len(np.unique(hashes[written])),
        "labels_without_text": reading.labelled_ids - int((labelled & written).sum()),
        "text_without_label": int((written & ~labelled).sum()),
        "texts": int(texts.sum()),
        "texts_per_user": _range(texts),
        "characters_per_user": _range(characters),
        "targets": {name: _target(known, len(texts)) for name, known in labels.items()},
    }
    figures |= {"events_per_user": _range(events)} if has_events else {}
    return figures | {"advice": list(advice(figures))}


def _range(values: Array) -> dict[str, float]:
    least, median, most = np.quantile(values, [0, 0.5, 1], method="lower").tolist()
    return {"least": least, "median": median, "mean": float(np.mean(values)), "most": most}


def _target(known: list[Any], users: int) -> dict[str, Any]:
    figures = {"known": len(known), "unknown": users - len(known)}
    if known and isinstance(known[0], float):
        return {"type": "number", **figures, "range": _range(np.array(known))}
    are_tags = bool(known) and isinstance(known[0], list)
    counts = Counter(chain.from_iterable(known) if are_tags else known)
    classes = [
        {"class": label, "users": count, "share": count / len(known)}
        for label, count in counts.most_common()
    ]
    return {"type": "tags" if are_tags else "class", **figures, "classes": classes}
