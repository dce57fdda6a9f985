"""A linear SVM on word and character n-grams; the variants are `weighted` and `smote`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_union
from sklearn.svm import LinearSVC

from benchmarks.peers.script import Peer, known, main
from benchmarks.peers.tfidf import word_grams


class NgramSvm(Peer):
    def __init__(self, balance: str = "none") -> None:
        self.balance = balance

    def fit(self, texts: Sequence[str], labels: pd.DataFrame) -> None:
        sample = "".join(texts[:200])
        latin = len(sample.encode("ascii", "ignore")) > 0.8 * len(sample)
        characters = TfidfVectorizer(
            analyzer="char",
            ngram_range=(3, 5) if latin else (1, 3),
            min_df=2,
            sublinear_tf=True,
            dtype=np.float32,
        )
        self.grams = make_union(word_grams(min_df=2), characters)
        x = self.grams.fit_transform(texts)
        self.models = {target: self.fit_target(x[rows], y) for target, rows, y in known(labels)}

    def fit_target(self, x: Any, y: Any) -> LinearSVC:
        if self.balance == "smote":
            from imblearn.over_sampling import SMOTE  # Not charged to the plain peer's time.

            x, y = SMOTE(random_state=0).fit_resample(x, y)
        weights = "balanced" if self.balance == "weighted" else None
        return LinearSVC(C=0.5, class_weight=weights, random_state=0).fit(x, y)

    def predict(self, texts: Sequence[str]) -> dict[str, Any]:
        x = self.grams.transform(texts)
        return {target: model.predict(x) for target, model in self.models.items()}


if __name__ == "__main__":
    main(NgramSvm)
