"""What a data set or a model holds, and what to fix before training."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from os import PathLike
from typing import Any, Unpack

import numpy as np

from profiler.form import Array
from profiler.io import Source, Users, stream_users
from profiler.io.source import Readable
from profiler.io.users.records import Options, Reading
from profiler.model.file import is_model_file
from profiler.model.loading import Fitted
from profiler.model.model import Model
from profiler.profiling.analysis.advice import advice
from profiler.profiling.inputs import open_model
from profiler.progress import step
from profiler.tasks.task import load_model


def inspect(what: Readable | Model | Fitted, **options: Unpack[Options]) -> dict[str, Any]:
    r"""Describe a file of users or a model, as ``profiler inspect`` does.

    Parameters
    ----------
    what : path, list of paths, Source, Model or Profiler
        Data, or a model of any task, saved or in memory.
    **options
        For data, the keyword options of `read_users`.

    Returns
    -------
    dict
        What ``--json`` prints. For data: how it was read, its classes, and what to fix. For a
        model: its recipe, its members and its held-out scores.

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
    if not isinstance(what, Source | str | PathLike | Sequence):
        return inspect_model(open_model(what))
    first, *others = Source.of(what).locations
    if not others and is_model_file(first):
        return inspect_model(load_model(first))
    return inspect_users(stream_users(what, labelled=True, **options))


def inspect_model(model: Model) -> dict[str, Any]:
    """A model of any task: its recipe, targets, data, scores and members."""
    targets = {one.name: {"type": one.type, "classes": one.classes} for one in model.targets}
    about = {"kind": "model", "task": model.task, "recipe": model.settings, "targets": targets}
    return about | model.summary


def inspect_users(batches: Iterable[Users]) -> dict[str, Any]:
    """Sum up a stream of users, keeping only a few numbers of each."""
    labels: dict[str, list[Any]] = defaultdict(list)
    parts, reading, layout = [], Reading(), ""
    with step("Reading") as advance:
        for users in batches:
            joined, labelled = users.texts.joined, users.labels.notna().any(axis=1)
            sizes = [0 if text.isspace() else len(text) for text in joined]
            parts.append(np.c_[users.texts.counts(), sizes, list(map(hash, joined)), labelled])
            for name, column in users.labels.items():
                labels[str(name)] += column.dropna().tolist()
            reading, layout = users.reading, users.layout
            advance(len(users))
    texts, characters, hashes, labelled = np.vstack(parts).T
    written, labelled = characters > 0, labelled > 0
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
