"""Tokenised users, held compactly."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np

from profiler.form import Array
from profiler.io.texts import Joined

#: Stands between tokens. A tab, which is a token of its own, stands between texts.
GAP = "\x1f"
BATCH_CHARACTERS = 500_000


class Tokens(Joined[list[list[str]]]):
    """For each user, a list of tokens for each text.

    ``joined`` has one string a user, with `GAP` between its tokens, spaces included.
    ``tag`` gives a word's part of speech.
    """

    def __init__(self, joined: list[str], tag: Callable[[str], str]) -> None:
        super().__init__(joined)
        self.tag = tag
        #: The index of the Series or frame that the users came in, which views pass on.
        self.row_index: object = None

    def __copy__(self) -> "Tokens":
        # Rows are selected from a copy, and `row_index` would no longer match them.
        return Tokens(self.joined, self.tag)

    def _split(self, user: str) -> list[list[str]]:
        texts = user.split("\t") if user else []
        return [[word for word in text.split(GAP) if word.strip()] for text in texts]

    def sample(self, characters: int) -> "Tokens":
        """Users from all through the list, whose tokens come to about ``characters`` at most."""
        return self[self.sample_rows(characters)]

    def sample_rows(self, characters: int) -> Array:
        """The rows of `sample`."""
        total = sum(map(len, self.joined))
        if total <= characters:
            return np.arange(len(self))
        count = max(1, len(self) * characters // total)
        return np.linspace(0, len(self) - 1, count).astype(np.intp)

    def by_writer(self, rows: Array, groups: Array | None) -> "Tokens":
        """These rows, with all that have one number in ``groups`` joined into one user."""
        if groups is None:
            return self[rows]
        copies: dict[int, list[str]] = defaultdict(list)
        for row, group in zip(rows.tolist(), np.asarray(groups)[rows].tolist(), strict=True):
            copies[group].append(self.joined[row])
        between = f"{GAP}\t{GAP}"
        return Tokens([between.join(dict.fromkeys(some)) for some in copies.values()], self.tag)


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
