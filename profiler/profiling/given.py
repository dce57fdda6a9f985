"""Users and labels in the many shapes in which Python callers give them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from profiler.errors import ProfilerError, require_choice
from profiler.profiling.inputs import TEXT, inputs_of
from profiler.text.tokens import Tokens

BATCH_USERS = 2048


def given_inputs(users: Any, features: list[str]) -> pd.DataFrame:
    """Texts, or a frame with ``text`` and the ``features``, as the engine takes them."""
    if isinstance(users, Tokens):
        raise ProfilerError("Profiler tokenises for itself: give it texts, and user_dict if needed")
    is_frame = isinstance(users, pd.DataFrame)
    if not features and not (is_frame and users.shape[1] > 1):
        return inputs_of(users)
    if lacking := [name for name in (TEXT, *features) if not is_frame or name not in users]:
        raise ProfilerError(f"the users must be a frame with a column {lacking[0]!r}")
    return inputs_of(users[TEXT], users[features])


def given_batches(users: Any, features: list[str]) -> Iterator[pd.DataFrame]:
    """Like `given_inputs`, a batch at a time, so that a generator of users is never held whole."""
    if isinstance(users, pd.DataFrame):
        for start in range(0, len(users), BATCH_USERS):
            yield given_inputs(users.iloc[start : start + BATCH_USERS], features)
    elif isinstance(users, Tokens | str | bytes | Mapping) or not isinstance(users, Iterable):
        yield given_inputs(users, features)  # It says what is wrong with them.
    else:
        remaining = iter(users)
        while batch := list(islice(remaining, BATCH_USERS)):
            yield given_inputs(batch, features)


def given_labels(y: Any, names: Sequence[str] = ()) -> pd.DataFrame:
    """Labels as a frame. Columns without a name take ``names``, or are called ``label``."""
    if isinstance(y, pd.Series) and y.name is not None and (len(names) != 1 or y.name in names):
        y = y.to_frame()
    if isinstance(y, list | tuple) and _are_rows(y):
        y = pd.DataFrame(y) if isinstance(y[0], Mapping) else np.array(y, dtype=object)
    if isinstance(y, pd.DataFrame | Mapping):
        columns = [(str(name), cells) for name, cells in y.items()]
    elif isinstance(y, np.ndarray) and y.ndim == 2 and y.shape[1] > 1:
        columns = [*zip(names or [f"label_{n}" for n in range(y.shape[1])], y.T, strict=False)]
    else:
        columns = [(next(iter(names), "label"), y.ravel() if isinstance(y, np.ndarray) else y)]
    labels = {name: _column(name, cells) for name, cells in columns}
    if len(labels) < len(columns) or len({len(column) for column in labels.values()}) > 1:
        raise ProfilerError("the columns of labels need different names and the same length")
    return pd.DataFrame(labels)


def _are_rows(y: Sequence[Any]) -> bool:
    """Whether ``y`` has a row of several targets' labels for each user, not a list of tags."""
    if y and all(isinstance(row, Mapping) for row in y):
        return True
    if not all(isinstance(row, list | tuple) and len(row) == len(y[0]) > 1 for row in y):
        return False
    # One user's tags never repeat, and different targets' labels seldom mix.
    columns = [set(column) - {None} for column in zip(*y, strict=True)]
    apart = sum(map(len, columns)) == len(set().union(*columns))
    return bool(y) and (apart or any(len(set(row)) < len(row) for row in y))


def _column(name: str, cells: Any) -> pd.Series:
    if isinstance(cells, str | Mapping) or not isinstance(cells, Iterable):
        raise ProfilerError(
            f"{name!r} must be a list with a label for each user; got {cells!r:.40}"
        )
    # As objects, whole numbers stay whole beside a missing label.
    return pd.Series([_label(cell) for cell in cells], dtype=object)


def _label(cell: Any) -> Any:
    if isinstance(cell, pd.Interval):
        return str(cell)
    return None if isinstance(cell, str) and not cell.strip() else cell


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


def given_index(users: Any) -> pd.Index | None:
    """The index of a Series or frame of users, which the results keep."""
    return users.index if isinstance(users, pd.Series | pd.DataFrame) else None


def given_ids(users: Any, ids: Sequence[Any] | None, count: int) -> list[Any]:
    """``ids``, or else the index of a Series or frame of users, or else their positions."""
    if ids is None:
        return list(range(count) if (index := given_index(users)) is None else index)
    if len(ids) != count:
        raise ProfilerError(f"there are {count:,} users and {len(ids):,} ids")
    return list(ids)
