"""Latent topics of an n-gram view."""

from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.extmath import randomized_svd
from sklearn.utils.validation import check_is_fitted

from profiler.errors import ProfilerError
from profiler.form import Array
from profiler.learn.forms import Linear
from profiler.text.forms import Projection
from profiler.view import RandomState, View, seed_of


class LatentTopics(View):
    """Latent semantic analysis: a few dense topics made from the matrix of `NGrams`.

    It lets learners that need dense features, such as forests, use n-grams. In a recipe it is
    ``lsa``.

    Parameters
    ----------
    dimensions : int, default 100
        The number of topics, or fewer if the data is too small for so many.
    max_features : int, default 20_000
        Only this many of the first columns, the commonest n-grams, are read. That keeps the model
        small.
    max_entries : int, default 5_000_000
        It learns from a sample of rows with about this many entries, which bounds the time.
    random_state : int, RandomState or None, default 0
        The seed of the randomised SVD.

    Examples
    --------
    >>> from profiler.text import LatentTopics, NGrams
    >>> ngrams = NGrams(min_users=1).fit_transform(["口红 色号", "篮球 直播", "篮球 比分"])
    >>> LatentTopics(dimensions=2).fit_transform(ngrams).shape
    (3, 2)
    """

    def __init__(
        self,
        dimensions: int = 100,
        max_features: int = 20_000,
        max_entries: int = 5_000_000,
        random_state: RandomState = 0,
    ) -> None:
        self.dimensions = dimensions
        self.max_features = max_features
        self.max_entries = max_entries
        self.random_state = random_state

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """A name for each topic: ``latenttopics0``, ``latenttopics1`` and so on."""
        check_is_fitted(self)
        assert isinstance(self.form_, Projection)
        return self._numbered_names(len(self.form_.directions.bias))

    def learn(self, X: Any, y: Any) -> Projection:
        if not issparse(X):
            raise ProfilerError(
                f"LatentTopics takes the sparse matrix of NGrams; got {type(X).__name__}. Put "
                "NGrams before it, or in a recipe give lsa an ngrams view as its source"
            )
        sample = X[:: X.nnz // self.max_entries + 1][:, : self.max_features]
        dimensions = min(self.dimensions, *sample.shape)
        directions = np.zeros((sample.shape[1], 0), np.float32)
        if dimensions:
            directions = randomized_svd(
                sample, dimensions, n_iter=2, random_state=seed_of(self.random_state)
            )[2].T
        return Projection(Linear(directions.astype(np.float16), np.zeros(dimensions)))
