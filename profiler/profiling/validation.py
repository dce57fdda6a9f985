"""Validating the users, labels and ids that are passed to `Profiler`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import issparse

from profiler.errors import ProfilerError, require_choice
from profiler.io.events import fields_of
from profiler.io.fields import EVENT_TYPES, event_fields, kind_of, text_fields
from profiler.model.model import Model
from profiler.profiling.inputs import TEXT, inputs_of, schema_of
from profiler.text.tokens import Tokens

BATCH_USERS = 2048


def validate_users(
    users: Any, features: list[str], fields: Sequence[str] = (), model: Model | None = None
) -> pd.DataFrame:
    """Texts, or a frame with ``text``, the ``features`` and the ``fields``, as a model takes them.

    Plain lists are read by the schema of the ``model``, if there is one.
    """
    if isinstance(users, Tokens):
        raise ProfilerError("Profiler tokenises for itself: give it texts, and user_dict if needed")
    if issparse(users):
        raise ProfilerError("Profiler makes its own features: give it texts, not a sparse matrix")
    users = _iterable(users)
    is_frame = isinstance(users, pd.DataFrame)
    if fields:
        return _with_fields(users, features, fields, model)
    if not features and not (is_frame and users.shape[1] > 1):
        return inputs_of(users)
    if lacking := [name for name in (TEXT, *features) if not is_frame or name not in users]:
        raise ProfilerError(f"the users must be a frame with a column {lacking[0]!r}")
    return inputs_of(users[TEXT], users[features])


def _with_fields(
    users: Any, features: list[str], fields: Sequence[str], model: Model | None
) -> pd.DataFrame:
    if lacking := [n for n in (*fields, *features) if n not in getattr(users, "columns", ())]:
        raise ProfilerError(
            f"the users must be a DataFrame of events, or one with a row a user and a column "
            f"{lacking[0]!r}"
        )
    # The lists of `Users.to_frame` are clean and in order already.
    is_read = all(
        users[name].dtype == pd.ArrowDtype(pa.large_list(EVENT_TYPES[str(kind_of(name))]))
        and not users[name].hasnans
        for name in event_fields(fields)
    )
    schema = None if model is None else schema_of(model)
    unread = text_fields(fields) if is_read else fields
    read = fields_of({name: users[name].tolist() for name in unread}, schema)
    own = users[list(fields)].reset_index(drop=True).assign(**{str(n): c for n, c in read.items()})
    texts = users[TEXT] if TEXT in users else own[text_fields(fields)]
    return inputs_of(texts, users[features], own)


def validate_in_batches(
    users: Any, features: list[str], fields: Sequence[str] = ()
) -> Iterator[pd.DataFrame]:
    """Like `validate_users`, in batches, so that a generator of users is never held whole."""
    if isinstance(users, pd.DataFrame):
        for start in range(0, len(users), BATCH_USERS):
            yield validate_users(users.iloc[start : start + BATCH_USERS], features, fields)
    elif isinstance(users, Tokens | str | bytes | Mapping) or not isinstance(users, Iterable):
        yield validate_users(users, features)  # This raises the error that fits.
    else:
        remaining = iter(users)
        while batch := list(islice(remaining, BATCH_USERS)):
            yield validate_users(batch, features, fields)


def validate_labels(y: Any, names: Sequence[str] = ()) -> pd.DataFrame:
    """Labels as a frame. Columns without a name take ``names``, or are called ``label``."""
    if y is None:
        raise ProfilerError("Profiler requires y to be passed, but the target y is None")
    if is_one_dimensional(y := _iterable(y)):
        own = y.name if isinstance(y, pd.Series) else None
        is_named = own is not None and (len(names) != 1 or own in names)
        columns = [(str(own) if is_named else next(iter(names), "label"), y)]
    elif isinstance(y, np.ndarray):
        width = y.shape[1]
        if y.ndim > 2 or (names and width > len(names)):
            raise ProfilerError(f"the labels need a column for each target; got shape {y.shape}")
        unnamed = ["label"] if width == 1 else [f"label_{n}" for n in range(width)]
        columns = [*zip(names or unnamed, y.T, strict=False)]
    else:
        table = y if isinstance(y, pd.DataFrame | Mapping) else pd.DataFrame(y)
        columns = [(str(name), cells) for name, cells in table.items()]
    labels = {name: _column(name, cells) for name, cells in columns}
    if len(labels) < len(columns) or len({len(column) for column in labels.values()}) > 1:
        raise ProfilerError("the columns of labels need different names and the same length")
    return pd.DataFrame(labels)


def is_one_dimensional(y: Any) -> bool:
    """Whether ``y`` is one column: a label, or a list of tags, for each user."""
    if isinstance(y, list | tuple):
        return not (y and all(isinstance(row, Mapping) for row in y))
    if isinstance(y, np.ndarray):
        return y.ndim < 2
    return not isinstance(y, pd.DataFrame | Mapping)


def refuse_rows_of_labels(y: Any) -> None:
    """Refuse a list that would be read as tags, but looks like the rows of several targets.

    That is tuples of one length, as ``zip`` makes, or lists of one length in which a number
    repeats, as in an indicator matrix.
    """
    if not isinstance(y, list | tuple) or not y:
        return
    if not all(isinstance(row, list | tuple) and len(row) == len(y[0]) > 1 for row in y):
        return
    numbers = ([cell for cell in row if isinstance(cell, Real)] for row in y)
    if all(isinstance(row, tuple) for row in y) or any(len({*row}) < len(row) for row in numbers):
        raise ProfilerError(
            f"labels such as {y[0]!r:.40} could be one user's tags, or one label for each of "
            'several targets; give tags as {"tags": y}, and several targets as pd.DataFrame(y)'
        )


def refuse_weights_as_users(unlabelled: Any) -> None:
    """Most estimators take weights as the third argument of ``fit``, where `Profiler` has users."""
    if isinstance(unlabelled, list | tuple | np.ndarray | pd.Series):
        kind = pd.api.types.infer_dtype(unlabelled)
        is_numeric = kind in ("integer", "floating", "mixed-integer-float", "boolean")
        if is_numeric and np.any(pd.notna(np.asarray(unlabelled))):
            raise ProfilerError(
                "the third argument of fit is unlabelled users, and these are numbers; "
                "give weights as sample_weight="
            )


def holds_tags(labels: pd.Series) -> pd.Series:
    """For each known label, whether it is a list of tags."""
    return labels.dropna().map(lambda cell: isinstance(cell, list | tuple | set | np.ndarray))


def _iterable(values: Any) -> Any:
    """scikit-learn takes anything that NumPy can convert, even if it cannot be iterated."""
    is_array_like = hasattr(values, "__array__") and not isinstance(values, Iterable | np.generic)
    return np.asarray(values) if is_array_like else values


def _column(name: str, cells: Any) -> pd.Series:
    if isinstance(cells, str | Mapping) or not isinstance(cells, Iterable):
        raise ProfilerError(
            f"{name!r} must be a list with a label for each user; got {cells!r:.40}"
        )
    # As objects, whole numbers stay whole beside a missing label.
    return pd.Series([_label(cell) for cell in cells], dtype=object)


def _label(cell: Any) -> Any:
    if isinstance(cell, pd.Interval):
        raise ProfilerError(
            f"a model cannot hold an interval such as {cell} as a label; name the bands with "
            "pd.cut(..., labels=[...]), or with .cat.rename_categories(str)"
        )
    return None if isinstance(cell, str) and not cell.strip() else cell


def target_types(
    labels: pd.DataFrame, multi_label: list[str], numeric: list[str]
) -> dict[str, Any]:
    """The targets that are not classes. A column of lists is one of tags."""
    types = dict.fromkeys(multi_label, "tags") | dict.fromkeys(numeric, "number")
    for name in types:
        require_choice("a column in multi_label or numeric", name, list(labels))
    for name, column in labels.items():
        listed = holds_tags(column)
        if len(listed) and listed.all():
            types[name] = "tags"
        elif listed.any() or types.get(name) == "tags":
            raise ProfilerError(f"each known label of {name!r} must be a list of tags")
    return types


def index_of(users: Any) -> pd.Index | None:
    """The index of a Series or frame of users, which the results keep."""
    return users.index if isinstance(users, pd.Series | pd.DataFrame) else None


def validate_ids(index: pd.Index | None, ids: Sequence[Any] | None, count: int) -> list[Any]:
    """``ids``, or else the users' index, or else their positions."""
    if ids is None:
        return list(range(count) if index is None else index)
    if len(ids) != count:
        raise ProfilerError(f"there are {count:,} users and {len(ids):,} ids")
    return list(ids)
