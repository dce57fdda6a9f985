"""The tutorial script: the mean word2vec vector of nouns and verbs, under logistic regression.

The variant `published` is the one timed: it tags with jieba.posseg in one process. For accuracy it
tags with rjieba, keeps Latin words, and keeps rarer words of a small set, or it would have none.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import rjieba
from gensim.models import Word2Vec
from sklearn.linear_model import LogisticRegression

from benchmarks.peers.script import Peer, known, main


class Tutorial(Peer):
    def __init__(self, variant: str = "fast") -> None:
        self.published = variant == "published"

    def kept_words(self, text: str) -> list[str]:
        if self.published:
            from jieba import posseg

            return [word for word, tag in posseg.cut(text) if len(word) > 1 and tag[0] in "nvj"]
        tagged = rjieba.tag(text.lower())
        return [word for word, tag in tagged if len(word) > 1 and (tag[0] in "nvj" or tag == "eng")]

    def means(self, sentences: list[list[str]]) -> Any:
        means = np.zeros((len(sentences), self.vectors.vector_size), np.float32)
        positions = self.vectors.key_to_index
        for row, sentence in enumerate(sentences):
            if found := [positions[word] for word in sentence if word in positions]:
                means[row] = self.vectors.vectors[found].mean(axis=0)
        return means

    def fit(self, texts: Sequence[str], labels: pd.DataFrame) -> None:
        sentences = [self.kept_words(text) for text in texts]
        min_count = 5 if self.published or len(texts) > 5000 else 2
        self.vectors = Word2Vec(
            sentences, vector_size=300, window=10, min_count=min_count, workers=2
        ).wv
        x = self.means(sentences)
        self.models = {
            target: LogisticRegression(max_iter=300).fit(x[rows], y)
            for target, rows, y in known(labels)
        }

    def predict(self, texts: Sequence[str]) -> dict[str, Any]:
        x = self.means([self.kept_words(text) for text in texts])
        return {target: model.predict(x) for target, model in self.models.items()}


if __name__ == "__main__":
    main(Tutorial)
