"""The n-gram view."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils.validation import check_is_fitted

from profiler.errors import require_choice
from profiler.form import Array
from profiler.text.forms import LONGEST, NGramTable, hash_ngrams, tokens_of
from profiler.text.tokens import Tokens, batches
from profiler.threads import in_order
from profiler.view import View

# N-grams are chosen from this much text. One that it lacks twice is too rare to pay its way.
SAMPLE_CHARACTERS = 30_000_000


class NGrams(View):
    """TF-IDF of hashed n-grams, which never cross from one text to the next.

    ``size`` is the longest n-gram: in words, or for ``unit="char"`` in screen columns, so that 6
    is three Han characters or six letters. It is lowered until the matrix would have at most
    ``max_entries`` entries. Kept are the ``max_features`` commonest n-grams that ``min_users``
    wrote, commonest first. ``idf`` is the power of the inverse document frequency.
    """

    def __init__(
        self,
        unit: str = "word",
        size: int = 2,
        min_users: int = 2,
        max_features: int = 500_000,
        max_entries: int | None = None,
        idf: float = 1.0,
        n_jobs: int | None = None,
    ) -> None:
        self.unit = unit
        self.size = size
        self.min_users = min_users
        self.max_features = max_features
        self.max_entries = max_entries
        self.idf = idf
        self.n_jobs = n_jobs

    def learn(self, X: Any, y: Any) -> NGramTable:
        require_choice("unit", self.unit, ("word", "char"))
        require_choice("size", self.size, range(1, LONGEST + 1))
        tokens = tokens_of(X)
        size, sample = self._affordable_size(tokens), tokens.sample(SAMPLE_CHARACTERS)
        hashes = in_order(
            lambda some: self._once_a_user(some, size), batches(sample.joined), self.n_jobs
        )
        keys, users = _repeated(np.concatenate([*hashes]), self.min_users)
        kept = np.argsort(-users, kind="stable")[: self.max_features]
        weights = (1 + np.log((1 + len(sample)) / (1 + users[kept]))) ** self.idf
        return NGramTable(self.unit, size, keys[kept], weights.astype(np.float16))

    def transform(self, X: Any) -> csr_array:
        check_is_fitted(self)
        tokens = tokens_of(X)
        # The buffers grow in place, where joining the batches would need the memory twice.
        data, indices, lengths = bytearray(), bytearray(), [np.zeros(1, np.int64)]
        parts = (Tokens(some, tokens.tag) for some in batches(tokens.joined))
        for part in in_order(self.form_.transform, parts, self.n_jobs):
            data += part.data.data
            indices += part.indices.data
            lengths.append(np.diff(part.indptr))
        indptr = np.concatenate(lengths).cumsum()
        if indptr[-1] < 2**31:
            indptr = indptr.astype(np.int32)
        arrays = np.frombuffer(data, np.float32), np.frombuffer(indices, np.int32), indptr
        return csr_array(arrays, shape=(len(tokens), part.shape[1]))

    def fit_transform(self, X: Any, y: Any = None) -> csr_array:
        tokens = tokens_of(X)
        return self.fit(tokens).transform(tokens)

    def _affordable_size(self, tokens: Tokens) -> int:
        smallest, sample = 1 if self.unit == "word" else 2, tokens.sample(200_000)
        for size in range(self.size, smallest, -1):
            entries = (
                len(self._once_a_user(sample.joined, size)) * len(tokens) / max(len(sample), 1)
            )
            if self.max_entries is None or entries <= self.max_entries:
                return size
        return min(smallest, self.size)

    def _once_a_user(self, users: list[str], size: int) -> Array:
        hashes, stops = hash_ngrams(users, self.unit, size)
        owners = np.repeat(np.arange(len(users), dtype=np.uint64), np.diff(stops, prepend=0))
        pairs = np.sort(owners << np.uint64(32) | hashes)
        return np.append(pairs[:1], pairs[1:][pairs[1:] != pairs[:-1]]).astype(np.uint32)


def _repeated(values: Array, times: int) -> tuple[Array, Array]:
    """The values that occur at least ``times`` times, and how often. Sorts ``values``."""
    values.sort()
    starts = np.flatnonzero(np.append(len(values) > 0, values[1:] != values[:-1]))
    counts = np.diff(starts, append=len(values))
    return values[starts[counts >= times]], counts[counts >= times]
