"""The n-gram view."""

from functools import partial
from math import inf
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils.validation import check_is_fitted

from profiler import limits
from profiler.errors import require_choice
from profiler.form import Array
from profiler.parallel import in_order
from profiler.text.forms import LONGEST, NGramTable, tokens_of
from profiler.text.hashing import hash_ngrams
from profiler.text.rare import unlinked_pieces, unlinked_words
from profiler.text.segmenter import REVISION
from profiler.text.tokens import Tokens, batches
from profiler.view import FixedOutputView

# N-grams are chosen from this much text. One that it lacks is too rare to pay its way.
SAMPLE_CHARACTERS = 30_000_000
# A model's size is features x outputs, so past this many outputs there are fewer features.
USUAL_OUTPUTS = 16
# Fewer users than this are quick whatever they wrote, and may share this many users' entries.
FEW_USERS = 5_000
# With this, a million users of 150 queries train in 12 GB.
OVERRUN = 2


class NGrams(FixedOutputView):
    """TF-IDF of hashed n-grams, which never cross from one text to the next.

    It gives a sparse matrix, with the commonest n-grams first. In a recipe it is ``ngrams``.

    A text could be pieced together from hashes that overlap, or whose weights are alike. So an
    n-gram that fewer than five users wrote is kept only if it is a word or a piece of one, and
    far from any other in the texts that users share. Copies of a user, given as ``groups``, count
    once. ``min_users=1`` keeps every n-gram, and gives up this protection.

    `fit_transform` measures a row's length without the n-grams that are known only thanks to that
    row. A new user's such n-grams are unknown, so held-out rows then score as new users will.

    Parameters
    ----------
    unit : {"word", "char"}, default "word"
        What the n-grams are made of.
    size : int, default 2
        The longest n-gram, in words or in screen columns: for ``unit="char"``, 6 is three Han
        characters or six letters.
    min_users : int, default 2
        How many users must have written an n-gram. What one user alone wrote tells of no other.
    max_features : int, default 500_000
        How many of the commonest n-grams to keep, which bounds the size of the model.
    max_entries : int, optional
        ``size`` is lowered until the matrix has at most this many entries. If it is still far too
        large, the commonest n-grams, which say least, are left out.
    entries_a_user : int, optional
        ``size`` is lowered until a row has at most this many entries on average.
    idf : float, default 1.0
        The power of the inverse document frequency. 1 is ordinary TF-IDF, and 0 is none.
    n_outputs : int, default 1
        The model's number of score columns, which the engine sets. With many, it keeps fewer
        n-grams, since each needs a weight for every column.
    n_jobs : int, optional
        The threads to use; all cores by default.

    Examples
    --------
    Two users wrote 篮球, and no other word has more than one writer:

    >>> from profiler.text import NGrams
    >>> NGrams(size=1).fit_transform(["口红 色号", "篮球 直播", "篮球 比分"]).shape
    (3, 1)
    """

    uses_groups: ClassVar[bool] = True

    def __init__(
        self,
        unit: str = "word",
        size: int = 2,
        min_users: int = 2,
        max_features: int = 500_000,
        max_entries: int | None = None,
        entries_a_user: int | None = None,
        idf: float = 1.0,
        n_outputs: int = 1,
        n_jobs: int | None = None,
    ) -> None:
        self.unit = unit
        self.size = size
        self.min_users = min_users
        self.max_features = max_features
        self.max_entries = max_entries
        self.entries_a_user = entries_a_user
        self.idf = idf
        self.n_outputs = n_outputs
        self.n_jobs = n_jobs

    def learn(self, X: Any, y: Any, groups: Array | None = None) -> NGramTable:
        require_choice("unit", self.unit, ("word", "char"))
        require_choice("size", self.size, range(1, LONGEST + 1))
        tokens = tokens_of(X)
        size = self._affordable_size(tokens)
        rows = tokens.sample_rows(SAMPLE_CHARACTERS)
        sample = tokens.by_writer(rows, groups)
        keys, users = self._count_writers(sample, self.unit, size)
        factors = self._rare_factors(sample, size, keys, users)
        usual = limits.READABLE_TERM_USERS if self._protects() else self.min_users
        fewest = np.where(factors > 0, np.int32(self.min_users), np.int32(usual))
        kept = self._choose(users, users >= fewest, len(tokens) / max(len(sample), 1))
        # Those that would be unknown with one writer fewer go last, unless this is only a sample.
        is_marginal = (users == fewest)[kept] & (len(rows) == len(tokens))
        kept = kept[np.argsort(is_marginal, kind="stable")]
        self.shared_ = int((~is_marginal).sum())
        weights = idf_weights(len(sample), users[kept], fewest[kept], self.idf)
        weights *= np.maximum(factors[kept], 1)
        return NGramTable(self.unit, size, keys[kept], weights.astype(np.float16), REVISION)

    def transform(self, X: Any) -> csr_array:
        check_is_fitted(self)
        return self._matrix(tokens_of(X), None)

    def fit_transform(self, X: Any, y: Any = None, groups: Array | None = None) -> csr_array:
        tokens = tokens_of(X)
        return self.fit(tokens, y, groups)._matrix(tokens, self.shared_)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """A number for each column. The n-grams themselves are kept only as hashes."""
        check_is_fitted(self)
        assert isinstance(self.form_, NGramTable)
        return self._numbered_names(len(self.form_.keys))

    def _matrix(self, tokens: Tokens, shared: int | None) -> csr_array:
        assert isinstance(self.form_, NGramTable)
        # The buffers grow in place, where joining the batches would need the memory twice.
        data, indices, lengths = bytearray(), bytearray(), [np.zeros(1, np.int64)]
        parts = (Tokens(some, tokens.tag) for some in batches(tokens.joined))
        for part in in_order(partial(self.form_.transform, shared=shared), parts, self.n_jobs):
            data += part.data.data
            indices += part.indices.data
            lengths.append(np.diff(part.indptr))
        indptr = np.concatenate(lengths).cumsum()
        if indptr[-1] < 2**31:
            indptr = indptr.astype(np.int32)
        arrays = np.frombuffer(data, np.float32), np.frombuffer(indices, np.int32), indptr
        return csr_array(arrays, shape=(len(tokens), len(self.form_.keys)))

    def _protects(self) -> bool:
        return 1 < self.min_users < limits.READABLE_TERM_USERS

    def _count_writers(self, sample: Tokens, unit: str, size: int) -> tuple[Array, Array]:
        """The hash of every n-gram, in order, and how many users wrote each."""
        once = partial(_once_a_user, unit=unit, size=size)
        return _tally(np.concatenate([*in_order(once, batches(sample.joined), self.n_jobs)]))

    def _rare(self, users: Array) -> Array:
        """Positions of the n-grams that need protection, those of most writers first."""
        rare = np.flatnonzero((users >= self.min_users) & (users < limits.READABLE_TERM_USERS))
        return rare[np.argsort(-users[rare], kind="stable")]

    def _rare_factors(self, sample: Tokens, size: int, keys: Array, users: Array) -> Array:
        """A factor for the weight of each rare n-gram that can be kept. The others get 0."""
        factors = np.zeros(len(keys), np.float32)
        if not self._protects():
            return factors
        # Views of either unit choose the same words, so that together they give away no more.
        words, writers = self._count_writers(sample, "word", 1)
        chosen = self._rare(writers)
        chosen = chosen[unlinked_words(sample.joined, words[chosen], writers[chosen])]
        if self.unit == "word":
            factors[np.searchsorted(keys, words[chosen])] = 1
        else:
            rare = self._rare(users)
            factors[rare] = unlinked_pieces(
                sample.joined, size, keys[rare], users[rare], words[chosen], writers[chosen]
            )
        return factors

    def _choose(self, users: Array, allowed: Array, scale: float) -> Array:
        """Positions of the n-grams to keep, from how many sampled users wrote each."""
        most = affordable_features(self.max_features, self.n_outputs)
        kept = np.flatnonzero(allowed)
        kept = kept[np.argsort(-users[kept], kind="stable")[:most]]
        if self.max_entries is None:
            return kept
        from_rarest = users[kept][::-1].cumsum()[::-1] * scale
        return kept.compress(from_rarest <= OVERRUN * self.max_entries)

    def _affordable_size(self, tokens: Tokens) -> int:
        by_users = (self.entries_a_user or inf) * max(len(tokens), FEW_USERS)
        budget = min(self.max_entries or inf, by_users)
        smallest, sample = 1 if self.unit == "word" else 2, tokens.sample(200_000)
        for size in range(self.size, smallest, -1):
            entries = len(_once_a_user(sample.joined, self.unit, size))
            if entries * len(tokens) / max(len(sample), 1) <= budget:
                return size
        return min(smallest, self.size)


def _once_a_user(users: list[str], unit: str, size: int) -> Array:
    hashes, stops = hash_ngrams(users, unit, size)
    owners = np.repeat(np.arange(len(users), dtype=np.uint64), np.diff(stops, prepend=0))
    pairs = np.sort(owners << np.uint64(32) | hashes)
    return np.append(pairs[:1], pairs[1:][pairs[1:] != pairs[:-1]]).astype(np.uint32)


def affordable_features(max_features: int, outputs: int) -> int:
    """How many terms a view keeps, in a model with this many score columns."""
    return int(max_features * np.clip(USUAL_OUTPUTS / outputs, 0.2, 1))


def idf_weights(total: int, users: Array, fewest: Array | int, power: float) -> Array:
    """The weights of terms that these many ``users`` of ``total`` have, and ``fewest`` must."""
    idf = 1 + np.log((1 + total) / (1 + np.maximum(users, fewest + 1)))
    return np.asarray(idf**power)


def _tally(values: Array) -> tuple[Array, Array]:
    """Like ``np.unique`` with counts, but sorting in place."""
    values.sort()
    starts = np.flatnonzero(np.append(len(values) > 0, values[1:] != values[:-1]))
    return values[starts], np.diff(starts, append=len(values))
