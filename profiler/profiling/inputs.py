"""Users as the engine takes them: a frame of each user's texts and side columns."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from profiler.errors import ProfilerError
from profiler.form import Array
from profiler.io import Users
from profiler.io.texts import Texts
from profiler.model.model import Model
from profiler.progress import notices, step
from profiler.tasks.job import Dataset

TEXT = "text"
_ONLY_TEXT = pd.Index([TEXT])
#: Unlabelled users are sampled down to about this much text.
UNLABELLED_CHARACTERS = 20_000_000


def inputs_of(texts: Any, side: pd.DataFrame | None = None) -> pd.DataFrame:
    """The frame for a str or a list of str a user."""
    # pandas' own string type would copy every text, and refuses lone surrogates.
    cells = np.array(Texts.of(texts).joined, object)[:, None]
    frame = pd.DataFrame(cells, columns=_ONLY_TEXT.view(), dtype=object, copy=False)
    if side is None or side.columns.empty:
        return frame
    if TEXT in side:
        raise ProfilerError(f"a side column cannot be named {TEXT!r}")
    return pd.concat([frame, side.reset_index(drop=True)], axis=1)


def has_text(inputs: pd.DataFrame) -> Array:
    """Whether each user wrote anything but spaces."""
    return np.array([bool(text) and not text.isspace() for text in inputs[TEXT].tolist()], bool)


def side_columns(model: Model) -> list[str]:
    """The columns that the model needs beside the text."""
    columns = model.extras.get("side_columns")
    model.require(isinstance(columns, list), "it does not list its side columns")
    return list(map(str, columns or ()))


def dataset_of(users: Users, types: dict[str, Any] | None = None) -> Dataset:
    """The rows of `read_users` or of one batch of `stream_users`."""
    reading = users.reading.to_dict() | {"files": [Path(one).name for one in users.reading.files]}
    return Dataset(
        pd.Series(users.ids, name="user_id", dtype=object),
        inputs_of(users.texts, users.features),
        users.labels,
        types or {},
        record={"layout": users.layout, "reading": reading},
    )


def sample_unlabelled(batches: Iterable[Users], labelled: Sequence[str]) -> pd.DataFrame:
    """Users from all through a stream, in bounded memory, leaving out the ``labelled`` texts."""
    known, kept, stride, seen, size = {"", *labelled}, [], 1, 0, 0
    with step("Reading unlabelled users") as advance:
        for users in batches:
            frame = inputs_of(users.texts, users.features)
            frame = frame[[text not in known for text in users.texts.joined]]
            frame.index = pd.RangeIndex(seen, seen := seen + len(frame))
            kept.append(frame[frame.index % stride == 0])
            size += _characters(kept[-1])
            if size > UNLABELLED_CHARACTERS:
                stride *= 2
                kept = [pd.concat([part[part.index % stride == 0] for part in kept])]
                size = _characters(kept[0])
            advance(len(users))
    sample = pd.concat(kept, ignore_index=True)
    notices.info("Learning from %s of %s unlabelled users too.", f"{len(sample):,}", f"{seen:,}")
    return sample


def _characters(frame: pd.DataFrame) -> int:
    return sum(map(len, frame[TEXT]))
