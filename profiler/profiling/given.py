"""Users and labels in the many shapes in which Python callers give them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from profiler.errors import ProfilerError, require_choice
from profiler.profiling.inputs import TEXT, inputs_of
from profiler.text.tokens import GAP, Tokens


def given_inputs(users: Any, features: list[str]) -> pd.DataFrame:
    """Texts, tokens, or a frame with ``text`` and the ``features``, as the engine takes them."""
    if isinstance(users, Tokens):
        users = [user.replace(GAP, " ") for user in users.joined]
    is_frame = isinstance(users, pd.DataFrame)
    if not features and not (is_frame and users.shape[1] > 1):
        return inputs_of(users)
    if lacking := [name for name in (TEXT, *features) if not is_frame or name not in users]:
        raise ProfilerError(f"the users must be a frame with a column {lacking[0]!r}")
    return inputs_of(users[TEXT], users[features])


def given_labels(y: Any, names: Sequence[str] = ()) -> pd.DataFrame:
    """Labels as a frame. Columns without a name take ``names``, or are called ``label``."""
    if isinstance(y, pd.Series) and y.name is not None and (len(names) != 1 or y.name in names):
        y = y.to_frame()
    if isinstance(y, pd.DataFrame | Mapping):
        columns = {str(name): list(column) for name, column in y.items()}
    elif isinstance(y, np.ndarray) and y.ndim == 2 and y.shape[1] > 1:
        columns = dict(
            zip(names or [f"label_{n}" for n in range(y.shape[1])], y.T.tolist(), strict=False)
        )
    elif y is None:
        raise ProfilerError("labels are needed, and y is None")
    else:
        columns = {next(iter(names), "label"): list(y.ravel() if isinstance(y, np.ndarray) else y)}
    # As objects, whole numbers stay whole beside a missing label.
    return pd.DataFrame({name: pd.Series(cells, dtype=object) for name, cells in columns.items()})


def types_of(labels: pd.DataFrame, multi_label: list[str], numeric: list[str]) -> dict[str, Any]:
    """The targets that are not classes. A column of lists is one of tags."""
    types = dict.fromkeys(multi_label, "tags") | dict.fromkeys(numeric, "number")
    for name in types:
        require_choice("a column in multi_label or numeric", name, list(labels))
    for name, column in labels.items():
        listed = column.dropna().map(lambda cell: isinstance(cell, list | tuple | set | np.ndarray))
        if len(listed) and listed.all():
            types[name] = "tags"
        elif listed.any() or types.get(name) == "tags":
            raise ProfilerError(f"each known label of {name!r} must be a list of tags")
    return types


def given_ids(users: Any, ids: Sequence[Any] | None, count: int) -> list[Any]:
    """``ids``, or else the index of a Series or frame of users, or else their positions."""
    if ids is None:
        return list(users.index if isinstance(users, pd.Series | pd.DataFrame) else range(count))
    if len(ids) != count:
        raise ProfilerError(f"there are {count:,} users and {len(ids):,} ids")
    return list(ids)
