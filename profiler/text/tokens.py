"""Tokenised users, held compactly."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, overload

import numpy as np

from profiler.form import Array

#: Stands between tokens. A tab, which is a token of its own, stands between texts.
GAP = "\x1f"
BATCH_CHARACTERS = 500_000


class Tokens(Sequence[list[list[str]]]):
    """For each user, a list of tokens for each text.

    ``joined`` has one string a user, with `GAP` between its tokens, spaces included.
    ``tag`` gives a word's part of speech.
    """

    def __init__(self, joined: list[str], tag: Callable[[str], str]) -> None:
        self.joined = joined
        self.tag = tag

    @property
    def shape(self) -> tuple[int]:
        return (len(self.joined),)

    def __len__(self) -> int:
        return len(self.joined)

    @overload
    def __getitem__(self, index: int) -> list[list[str]]: ...
    @overload
    def __getitem__(self, index: slice | Array) -> "Tokens": ...
    def __getitem__(self, index: Any) -> "list[list[str]] | Tokens":
        if isinstance(index, int | np.integer):
            texts = self.joined[index].split("\t") if self.joined[index] else []
            return [[word for word in text.split(GAP) if word.strip()] for text in texts]
        return Tokens([self.joined[row] for row in np.arange(len(self))[index].tolist()], self.tag)

    def __repr__(self) -> str:
        return f"<Tokens of {len(self):,} users>"

    def sample(self, characters: int) -> "Tokens":
        """Users from all through the list, whose tokens come to about ``characters`` at most."""
        total = sum(map(len, self.joined))
        if total <= characters:
            return self
        count = max(1, len(self) * characters // total)
        return self[np.linspace(0, len(self) - 1, count).astype(np.intp)]


def batches(users: list[str], characters: int = BATCH_CHARACTERS) -> Iterator[list[str]]:
    """Runs of users that are worth a call to compiled code and fit in cache; at least one."""
    start, size = 0, 0
    for end, user in enumerate(users):
        if size >= characters:
            yield users[start:end]
            start, size = end, 0
        size += len(user) + 1
    yield users[start:]


def code_points(users: list[str]) -> tuple[Array, Array]:
    """All users' characters end to end, each user closed by a tab, and where each user ends."""
    text = "\t".join([*users, ""]).encode("utf-32-le", "surrogatepass")
    ends = np.cumsum([len(user) + 1 for user in users], dtype=np.int64)
    return np.frombuffer(text, np.uint32), ends
