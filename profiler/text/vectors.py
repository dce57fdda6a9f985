"""The word2vec view."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from math import isqrt
from os import PathLike
from typing import Any, ClassVar, TypeVar

import numpy as np
from gensim.models import Word2Vec
from gensim.models.word2vec import MAX_WORDS_IN_BATCH
from sklearn.utils.validation import check_is_fitted

from profiler import limits
from profiler.form import Array
from profiler.text.forms import LoadedVectors, VectorTable, tokens_of
from profiler.text.pretrained import read_vectors
from profiler.text.segmenter import REVISION
from profiler.text.tokenizer import tag_list
from profiler.text.tokens import GAP, Tokens, batches
from profiler.view import RandomState, View, seed_of

Table = TypeVar("Table", bound=VectorTable)


class WordVectors(View):
    """The mean of a user's word2vec vectors, which places users who write of like things together.

    It needs no labels, so it also learns from unlabelled users. Copies of a user, given to `fit` as
    ``groups``, count once. In a recipe it is ``vectors``.

    Parameters
    ----------
    dimensions : int, default 100
        The length of a vector. This and the next four have gensim's defaults.
    window : int, default 5
        How many words on each side are a word's context.
    epochs : int, default 5
        The passes over the text.
    skip_gram : bool, default False
        Train skip-gram in place of the faster CBOW.
    negative : int, default 5
        The negative samples for each word.
    min_users : int, default 5
        How many users must have written a word. Less than five counts as five, because the words
        can be read in the model file.
    pos : iterable of str, default ()
        Keep only words whose jieba tag starts with one of these. By default all are kept.
    min_length : int, default 1
        Keep only words with at least this many characters.
    ample_characters : int, optional
        Past this much text it learns from a sample, which grows only as the square root of the
        text. By default it learns from all.
    standardise : bool, default True
        Centre and scale the means, as linear models and SVMs need.
    pretrained : path, optional
        A file in word2vec's text or binary format, whose vectors are used in place of training.
    random_state : int, RandomState or None, default 0
        The seed of word2vec.

    Examples
    --------
    >>> from profiler.text import WordVectors
    >>> WordVectors(dimensions=4).fit_transform(["口红 色号", "篮球 直播"] * 5).shape
    (10, 4)
    """

    # gensim gives the same vectors twice only with one worker.
    serial: ClassVar[bool] = True
    uses_groups: ClassVar[bool] = True

    def __init__(
        self,
        dimensions: int = 100,
        window: int = 5,
        epochs: int = 5,
        skip_gram: bool = False,
        negative: int = 5,
        min_users: int = 5,
        pos: Iterable[str] = (),
        min_length: int = 1,
        ample_characters: int | None = None,
        standardise: bool = True,
        pretrained: str | PathLike[str] | None = None,
        random_state: RandomState = 0,
    ) -> None:
        self.dimensions = dimensions
        self.window = window
        self.epochs = epochs
        self.skip_gram = skip_gram
        self.negative = negative
        self.min_users = min_users
        self.pos = pos
        self.min_length = min_length
        self.ample_characters = ample_characters
        self.standardise = standardise
        self.pretrained = pretrained
        self.random_state = random_state

    def fit_transform(self, X: Any, y: Any = None, groups: Array | None = None) -> Array:
        tokens = tokens_of(X)
        return self.fit(tokens, y, groups).transform(tokens)

    def learn(self, X: Any, y: Any, groups: Array | None = None) -> VectorTable:
        tokens = tokens_of(X)
        characters = sum(map(len, tokens.joined))
        rows = tokens.sample_rows(isqrt((self.ample_characters or characters) * characters))
        tokens = tokens.by_writer(rows, groups)
        if isinstance(self.pretrained, LoadedVectors):
            words, vectors = self.pretrained.table.words, self.pretrained.table.vectors
        elif self.pretrained:
            words, vectors = read_vectors(self.pretrained)
        else:
            words, vectors = self._train(tokens)
        width = vectors.shape[1]
        unscaled = np.zeros(width), np.ones(width)
        table = VectorTable(words, vectors.astype(np.float16), *unscaled, REVISION)
        return standardised(table, _means(table, tokens)) if self.standardise else table

    def transform(self, X: Any) -> Array:
        check_is_fitted(self)
        assert isinstance(self.form_, VectorTable)
        return _means(self.form_, tokens_of(X))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """A name for each dimension: ``wordvectors0``, ``wordvectors1`` and so on."""
        check_is_fitted(self)
        assert isinstance(self.form_, VectorTable)
        return self._numbered_names(len(self.form_.centre))

    def _train(self, tokens: Tokens) -> tuple[list[str], Array]:
        writers: Counter[str] = Counter()
        for user in tokens.joined:
            writers.update(set(user.split(GAP)))
        fewest, pos = max(self.min_users, limits.READABLE_TERM_USERS), tuple(tag_list(self.pos))
        # Mapping a word to one shared string keeps the sentences small.
        kept = {
            word: word
            for word, count in writers.items()
            if count >= fewest
            and len(word) >= self.min_length
            and min(word, default=" ") > " "
            and (not pos or tokens.tag(word).startswith(pos))
        }
        users = ([*filter(None, map(kept.get, user.split(GAP)))] for user in tokens.joined)
        return word2vec(users, self)


def word2vec(users: Iterable[list[str]], view: Any) -> tuple[list[str], Array]:
    """The words of these sequences and their vectors, learned with the options of ``view``."""
    # gensim ignores what a sentence has past this length.
    longest = MAX_WORDS_IN_BATCH
    sentences = [
        words[at : at + longest] for words in users for at in range(0, len(words), longest)
    ]
    if not sentences:
        return [], np.zeros((0, view.dimensions))
    model = Word2Vec(
        sentences,
        vector_size=view.dimensions,
        window=view.window,
        epochs=view.epochs,
        sg=view.skip_gram,
        negative=view.negative,
        min_count=1,
        workers=1,
        seed=seed_of(view.random_state),
    )
    return model.wv.index_to_key, model.wv.vectors


def standardised(table: Table, means: Array) -> Table:
    """The table that centres and scales users whose mean vectors are like ``means``."""
    width = means.shape[1]
    means = means[means.any(axis=1)] if means.any() else np.zeros((1, width))
    # One spread for all dimensions keeps the angles between users.
    spread = float(np.sqrt(means.var(axis=0).sum())) or 1.0
    return replace(table, centre=means.mean(axis=0), spread=np.full(width, spread))


def _means(table: VectorTable, tokens: Tokens) -> Array:
    return np.vstack([table.transform(Tokens(some, tokens.tag)) for some in batches(tokens.joined)])
