"""The fitted forms of the text views."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from profiler.errors import ProfilerError
from profiler.form import Array, Encoder
from profiler.io.texts import texts_of
from profiler.learn.forms import Linear
from profiler.learn.matrices import row_blocks
from profiler.text import hashing
from profiler.text.hashing import hash_ngrams
from profiler.text.masking import mask_users
from profiler.text.segmenter import REVISION, Segmenter
from profiler.text.stylometry import style_features
from profiler.text.tokens import Tokens

LONGEST = 12


def tokens_of(rows: Any, revision: int = REVISION) -> Tokens:
    """Tokens as they are; users' texts through the default tokeniser."""
    return rows if isinstance(rows, Tokens) else Segmenter(revision=revision).transform(rows)


@dataclass(frozen=True, eq=False)
class NGramTable(Encoder, kind="text.ngrams"):
    """Weighted counts of the n-grams whose hashes are ``keys``; no n-gram is held as text."""

    unit: str
    size: int
    keys: Array
    weights: Array
    #: That of the tokeniser for rows that are not yet tokens.
    revision: int = 1

    def __post_init__(self) -> None:
        self.require(self.unit in ("word", "char"), "unknown unit")
        self.require(
            isinstance(self.size, int) and 1 <= self.size <= LONGEST, "size is out of range"
        )
        self.require(self.keys.dtype == np.uint32 and self.keys.ndim == 1, "keys are not hashes")
        self.require(self.keys.shape == self.weights.shape, "weights do not match keys")

    @cached_property
    def _lookup(self) -> tuple[Array, Array]:
        self.require(np.diff(np.sort(self.keys)).all(), "keys repeat")
        return hashing.lookup_table(self.keys), self.weights.astype(np.float32)

    def transform(self, rows: Any, shared: int | None = None) -> csr_array:
        """``shared`` is for the training rows: how many n-grams owe their place to no one row."""
        table, weights = self._lookup
        users = tokens_of(rows, self.revision).joined
        parts = hashing.count_known(*hash_ngrams(users, self.unit, self.size), table)
        hashing.weigh(*parts, weights, len(weights) if shared is None else shared)
        return csr_array(parts, shape=(len(users), len(self.keys)))


@dataclass(frozen=True, eq=False)
class VectorTable(Encoder, kind="text.vectors"):
    """The mean vector of a user's known words, less ``centre``, over ``spread``.

    A user with no known word gets zeros.
    """

    words: list[str]
    vectors: Array
    centre: Array
    spread: Array
    #: That of the tokeniser for rows that are not yet tokens.
    revision: int = 1

    def __post_init__(self) -> None:
        self.require(self.vectors.ndim == 2 and len(self.vectors) == len(self.words), "bad vectors")
        self.require(
            self.centre.shape == self.spread.shape == self.vectors.shape[1:], "bad scaling"
        )
        self._check_words()

    def _check_words(self) -> None:
        self.require(all(word and min(word) > " " for word in self.words), "a word has a space")

    def _hashes(self) -> Array:
        return hash_ngrams(self.words, "word", 1)[0]

    @cached_property
    def _lookup(self) -> tuple[Array, Array]:
        return hashing.lookup_table(self._hashes()), self.vectors.astype(np.float32)

    def counts(self, rows: Any) -> csr_array:
        """How often each user wrote each known word."""
        users = tokens_of(rows, self.revision).joined
        parts = hashing.count_known(*hash_ngrams(users, "word", 1), self._lookup[0])
        return csr_array(parts, shape=(len(users), len(self.words)))

    def transform(self, rows: Any) -> Array:
        counts = self.counts(rows)
        known = counts.sum(axis=1)[:, None]
        means = counts @ self._lookup[1] / np.maximum(known, 1)
        return np.where(known > 0, (means - self.centre) / self.spread, 0).astype(np.float32)

    def nearest(self, word: str, count: int) -> list[tuple[str, float]]:
        """The words whose vectors have the highest cosine with that of ``word``."""
        if word not in self.words:
            raise ProfilerError(
                f"{word!r} is not among the model's {len(self.words):,} words: it is rare, or "
                "its part of speech is filtered out, or it is cut into several words"
            )
        vectors, own = self._lookup[1], self.words.index(word)
        directions = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        cosines = directions @ directions[own]
        best = [row for row in np.argsort(-cosines)[: count + 1] if row != own][:count]
        return [(self.words[row], float(cosines[row])) for row in best]


class LoadedVectors(str):
    """The name of a file of pretrained vectors, with the ``table`` that a model read from it.

    It is a str so that a recipe which holds it can still be written as JSON or TOML.
    """

    table: VectorTable


@dataclass(frozen=True, eq=False)
class Projection(Encoder, kind="text.projection"):
    """The leading columns of a matrix, projected on a few directions and scaled to length 1."""

    directions: Linear

    def transform(self, rows: Any) -> Array:
        # In blocks, as taking columns copies them.
        return np.vstack([self._project(block) for block in row_blocks(rows)])

    def _project(self, rows: Any) -> Array:
        projected = self.directions.scores(rows[:, : len(self.directions.weights)])
        length = np.linalg.norm(projected, axis=1, keepdims=True)
        return np.asarray(projected / np.maximum(length, 1e-12), np.float32)


@dataclass(frozen=True, eq=False)
class StyleScaler(Encoder, kind="text.habits"):
    """Standardised habits of writing."""

    column: str
    centre: Array
    spread: Array
    #: Whether private numbers and addresses are masked first.
    masks: bool = False

    def transform(self, rows: Any) -> Array:
        users = texts_of(rows, self.column)
        standard = (
            style_features(mask_users(users) if self.masks else users) - self.centre
        ) / self.spread
        return np.asarray(standard.clip(-4, 4), np.float32)
