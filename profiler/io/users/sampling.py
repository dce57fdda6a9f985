"""A sample of users from a stream of any length, in bounded memory."""

import zlib
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

#: Unlabelled users are sampled down to at most this much text.
UNLABELLED_CHARACTERS = 20_000_000
#: What a row costs beside its text, in characters.
ROW_COST = 10
_HASH = " hash"


class UserSample:
    """Keeps the rows whose ``user`` column has a hash under a bound, which falls as they come.

    So a user's rows are kept or dropped together, and their order does not change who is kept.
    ``events`` counts the events in each row, where a row is a whole user.
    """

    def __init__(
        self,
        user: str,
        text: str,
        events: Callable[[pd.DataFrame], NDArray[np.int64]] | None = None,
    ) -> None:
        self._user, self._text, self._events = user, text, events
        self._parts: list[pd.DataFrame] = []
        self._bound, self._size = 2**32, 0

    def add(self, frame: pd.DataFrame) -> None:
        """Take the next rows."""
        codes, users = pd.factorize(frame[self._user])
        hashes = [zlib.crc32(user.encode(errors="surrogatepass")) for user in users.tolist()]
        self._keep(frame.assign(**{_HASH: np.array(hashes, np.int64)[codes]}))
        while self._size > UNLABELLED_CHARACTERS and self._bound:
            parts, self._parts = self._parts, []
            self._bound, self._size = self._bound * 3 // 4, 0
            self._keep(pd.concat(parts))

    def frames(self) -> Iterator[pd.DataFrame]:
        """The rows that were kept, in their order."""
        return (part.drop(columns=_HASH) for part in self._parts if len(part))

    def _keep(self, frame: pd.DataFrame) -> None:
        frame = frame[frame[_HASH] < self._bound]
        self._parts.append(frame)
        rows = len(frame) + (int(self._events(frame).sum()) if self._events else 0)
        self._size += int(frame[self._text].str.len().sum()) + ROW_COST * rows
