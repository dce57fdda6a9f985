"""What each user wrote, held compactly."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from typing import Any, Self, TypeVar, overload

import numpy as np
import pandas as pd

from profiler import limits
from profiler.errors import ProfilerError
from profiler.form import Array

User = TypeVar("User")


def tidy(text: str) -> str:
    """Put exactly one tab between texts: a tab or a line break separates them, none is empty."""
    if "\n" in text or "\r" in text or "\t\t" in text:
        text = "\t".join(filter(None, text.replace("\r", "\t").replace("\n", "\t").split("\t")))
    return text.strip("\t")


def check_length(text: str, user: str) -> str:
    """Refuse a user whose text is past the limit."""
    if len(text) > limits.USER_CHARACTERS:
        raise ProfilerError(
            f"user {user} has more than the limit of {limits.USER_CHARACTERS:,} characters of "
            "text; is this a shared or automated account, or the wrong id column?"
        )
    return text


class Joined(Sequence[User]):
    """Users held as a string each, in ``joined``, and taken apart when one is asked for.

    The 15 million queries of 100,000 users would take five times the memory as strings of their
    own.
    """

    def __init__(self, joined: list[str]) -> None:
        self.joined = joined

    @abstractmethod
    def _split(self, user: str) -> User: ...

    @property
    def shape(self) -> tuple[int]:
        """With a shape, scikit-learn selects rows by one array, and so keeps them joined."""
        return (len(self.joined),)

    def __len__(self) -> int:
        return len(self.joined)

    @overload
    def __getitem__(self, index: int) -> User: ...
    @overload
    def __getitem__(self, index: slice | Sequence[int] | Array) -> Self: ...
    def __getitem__(self, index: Any) -> User | Self:
        if isinstance(index, int | np.integer):
            return self._split(self.joined[index])
        some = copy(self)
        if isinstance(index, slice):
            some.joined = self.joined[index]
        else:  # Rows, or a mask.
            some.joined = [self.joined[row] for row in np.arange(len(self))[index].tolist()]
        return some

    def __iter__(self) -> Iterator[User]:
        return map(self._split, self.joined)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self):,} users>"


class Texts(Joined[list[str]]):
    """A list of texts a user, joined by tabs."""

    @classmethod
    def of(cls, users: Any) -> "Texts":
        """Take a list, array, Series or frame with a str or a list of str a user.

        None and NaN stand for a user who wrote nothing.
        """
        if isinstance(users, Texts):
            return users
        if isinstance(users, str | bytes | Mapping) or not isinstance(users, Iterable):
            raise ProfilerError(
                "expected a list of users, each a str or a list of str, but got a "
                f"{type(users).__name__}; put a single user in a list"
            )
        if isinstance(users, pd.DataFrame):
            users = users.to_numpy(dtype=object)
        return cls([check_length(tidy(_join(user)), str(n)) for n, user in enumerate(users)])

    def counts(self) -> list[int]:
        """The number of texts of each user."""
        return [text.count("\t") + 1 if text else 0 for text in self.joined]

    def _split(self, user: str) -> list[str]:
        return user.split("\t") if user else []

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Texts):
            return self.joined == other.joined
        return isinstance(other, list) and list(self) == other


def texts_of(rows: Any, column: str) -> list[str]:
    """Each user's tab-separated texts, from a frame's ``column`` or from a list of users."""
    if isinstance(rows, pd.DataFrame):
        if column not in rows and rows.shape[1] != 1:
            raise ProfilerError(f"there is no text column {column!r} among {list(rows.columns)}")
        rows = (rows[column] if column in rows else rows.iloc[:, 0]).tolist()
    return Texts.of(rows).joined


def _join(user: Any) -> str:
    if isinstance(user, str):
        return str(user)
    if isinstance(user, Iterable) and not isinstance(user, bytes | Mapping):
        return "\t".join(map(_join, user))
    if pd.isna(user):
        return ""
    if isinstance(user, int | float | np.number):  # pandas makes a number of the query 12306
        return str(user)
    raise ProfilerError(f"a user's text must be a str or a list of str, not {type(user).__name__}")
