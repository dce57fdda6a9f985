"""Users as the engine takes them: a frame of each user's texts and side columns."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from profiler.errors import ProfilerError
from profiler.form import Array
from profiler.io import Users
from profiler.io.fields import kind_of
from profiler.io.schema import Schema
from profiler.io.texts import Texts
from profiler.io.users.sampling import UserSample
from profiler.model.loading import ModelLike, as_model
from profiler.model.model import Model
from profiler.progress import notices, step
from profiler.tasks.job import Dataset

TASK, TEXT = "users", "text"
_ONLY_TEXT = pd.Index([TEXT])


def open_model(model: ModelLike) -> Model:
    """The model in a file or in a fitted `Profiler`. One of another task is refused."""
    return as_model(model, TASK)


def inputs_of(
    texts: Any, side: pd.DataFrame | None = None, fields: pd.DataFrame | None = None
) -> pd.DataFrame:
    """The frame for a str or a list of str a user, and any side columns and named fields."""
    # pandas' own string type would copy every text, and refuses lone surrogates.
    cells = np.array(Texts.of(texts).joined, object)[:, None]
    frame = pd.DataFrame(cells, columns=_ONLY_TEXT.view(), dtype=object, copy=False)
    if side is not None and (clash := [n for n in side.columns if n == TEXT or kind_of(n)]):
        raise ProfilerError(f"a side column cannot be named {clash[0]!r}")
    more = [one for one in (side, fields) if one is not None and not one.columns.empty]
    if not more:
        return frame
    return pd.concat([frame, *(one.reset_index(drop=True) for one in more)], axis=1)


def has_text(inputs: pd.DataFrame) -> Array:
    """Whether each user wrote anything but spaces."""
    return np.array([bool(text) and not text.isspace() for text in inputs[TEXT].tolist()], bool)


def side_columns(model: Model) -> list[str]:
    """The columns that the model needs beside the text."""
    columns = model.extras.get("side_columns")
    model.require(isinstance(columns, list), "it does not list its side columns")
    return list(map(str, columns or ()))


def field_columns(model: Model) -> list[str]:
    """The named fields that the model needs, such as ``item:app``."""
    columns = model.extras.get("fields", [])
    model.require(isinstance(columns, list), "it does not list its fields")
    return list(map(str, columns))


def dataset_of(users: Users, types: dict[str, Any] | None = None) -> Dataset:
    """The rows of `read_users` or of one batch of `stream_users`."""
    reading = users.reading.to_dict() | {"files": [Path(one).name for one in users.reading.files]}
    return Dataset(
        pd.Series(users.ids, name="user_id", dtype=object),
        inputs_of(users.texts, users.features, users.fields),
        users.labels,
        types or {},
        record={"layout": users.layout, "reading": reading, "schema": users.schema.to_dict()},
    )


def schema_of(model: Model) -> Schema | None:
    """How the model's training files were read; None if it was not trained on files."""
    classes = {target.name: target.classes for target in model.targets}
    return Schema.of_record(model.summary.get("data", {}), classes)


def sample_unlabelled(
    frames: Iterable[pd.DataFrame], labelled: Iterable[str]
) -> pd.DataFrame | None:
    """Users from all through a stream of inputs, in bounded memory; None if there are none.

    A text is taken once, and not at all if it is empty or one of the ``labelled`` users' texts.
    """
    known, sample = {"", *labelled}, UserSample(TEXT, TEXT)
    with step("Reading unlabelled users") as advance:
        for frame in frames:
            sample.add(frame[np.array([text not in known for text in frame[TEXT]], bool)])
            advance(len(frame))
    if not (kept := list(sample.frames())):
        return None
    users = pd.concat(kept).drop_duplicates(TEXT, ignore_index=True)
    notices.info("Learning from %s unlabelled users too.", f"{len(users):,}")
    return users
