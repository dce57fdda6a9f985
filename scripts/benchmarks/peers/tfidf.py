"""TF-IDF of word 1-2-grams under logistic regression."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.peers.script import Peer, known, main, words


def word_grams(min_df: int) -> TfidfVectorizer:
    return TfidfVectorizer(
        tokenizer=words,
        token_pattern=None,
        lowercase=False,
        ngram_range=(1, 2),
        min_df=min_df,
        sublinear_tf=True,
        dtype=np.float32,
    )


def regression() -> LogisticRegression:
    return LogisticRegression(C=3, max_iter=300)


class Tfidf(Peer):
    def fit(self, texts: Sequence[str], labels: pd.DataFrame) -> None:
        self.grams = word_grams(min_df=3)
        x = self.grams.fit_transform(texts)
        self.models = {target: regression().fit(x[rows], y) for target, rows, y in known(labels)}

    def predict(self, texts: Sequence[str]) -> dict[str, Any]:
        x = self.grams.transform(texts)
        return {target: model.predict(x) for target, model in self.models.items()}


if __name__ == "__main__":
    main(Tfidf)
