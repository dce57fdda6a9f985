"""Users as the engine takes them: a frame of each user's texts and side columns."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from profiler.form import Array
from profiler.io import Users
from profiler.io.fields import column_of, event_counts, event_fields, fingerprints, has_data
from profiler.io.fields import inputs_of as inputs_of
from profiler.io.schema import Schema
from profiler.io.users.sampling import UserSample
from profiler.model.loading import ModelLike, as_model
from profiler.model.model import Model
from profiler.progress import notices, step
from profiler.tasks.job import Dataset

TASK, TEXT = "users", "text"
_CONTENTS = " contents"


def open_model(model: ModelLike) -> Model:
    """The model in a file or in a fitted `Profiler`. One of another task is refused."""
    return as_model(model, TASK)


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
        users.to_frame(),
        users.labels,
        types or {},
        record={"layout": users.layout, "reading": reading, "schema": users.schema.to_dict()},
    )


def schema_of(model: Model) -> Schema | None:
    """How the model's training files were read; None if it was not trained on files."""
    classes = {target.name: target.classes for target in model.targets}
    schema = Schema.of_record(model.summary.get("data", {}), classes)
    if schema is None and (fields := field_columns(model)):
        return Schema([], fields={name: column_of(name) for name in fields})
    return schema


def sample_unlabelled(
    frames: Iterable[pd.DataFrame], labelled: Iterable[str] | pd.DataFrame
) -> pd.DataFrame | None:
    """Users from all through a stream of inputs, in bounded memory; None if there are none.

    Equal users are taken once, and not at all if they are empty or equal one of the ``labelled``
    users, who are given as inputs or as texts.
    """
    known = {"", *(contents_of(labelled) if isinstance(labelled, pd.DataFrame) else labelled)}
    sample = UserSample(_CONTENTS, TEXT, event_counts)
    with step("Reading unlabelled users") as advance:
        for frame in frames:
            contents = contents_of(frame)
            is_new = np.array([one not in known for one in contents], bool)
            keyed = frame.assign(**{_CONTENTS: pd.Series(contents, frame.index, object)})
            sample.add(keyed[is_new])
            advance(len(frame))
    if not (kept := list(sample.frames())):
        return None
    users = pd.concat(kept).drop_duplicates(_CONTENTS, ignore_index=True).drop(columns=_CONTENTS)
    notices.info("Learning from %s unlabelled users too.", f"{len(users):,}")
    return users


def contents_of(inputs: pd.DataFrame) -> list[str]:
    """A string a user that is the same for equal texts and events, and empty for neither."""
    texts: list[str] = inputs[TEXT].tolist()
    if not event_fields(inputs.columns):
        return texts
    users = zip(texts, fingerprints(inputs).tolist(), has_data(inputs).tolist(), strict=True)
    return [f"{text}\n{events}" if filled else "" for text, events, filled in users]
