"""The method that won the 2016 Sogou contest, after github.com/hengchao0248/ccf2016_sougou.

TF-IDF under logistic regression and doc2vec DBOW under a 300-unit network give five-fold
probabilities for every target, and boosted trees decide each target from all of them. The entry
also learned from the test users' text; here their vectors are inferred. scikit-learn stands in
for Keras, and LightGBM for XGBoost.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from gensim.models.doc2vec import Doc2Vec, TaggedDocument
from lightgbm import LGBMClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from benchmarks.peers.script import Peer, known, main, words
from benchmarks.peers.tfidf import regression, word_grams

# The entry thinned words above 1e-5 of some 150 million. That share would empty a small set, so
# the same count is used instead, up to gensim's default share.
FREQUENT_COUNT = 1500


def network() -> MLPClassifier:
    return MLPClassifier(
        [300],
        "tanh",
        batch_size=128,
        max_iter=35,
        early_stopping=True,
        n_iter_no_change=5,
        random_state=0,
    )


def trees() -> LGBMClassifier:
    return LGBMClassifier(
        n_estimators=37,
        learning_rate=0.01,
        boost_from_average=False,
        max_depth=7,
        num_leaves=2**7,
        min_child_weight=3,
        min_split_gain=2,
        subsample=0.5,
        subsample_freq=1,
        n_jobs=2,
        random_state=0,
        verbose=-1,
    )


def mean_probabilities(models: list[Any], x: Any) -> Any:
    return np.mean([model.predict_proba(x) for model in models], axis=0)


def fit_folds(make: Callable[[], Any], x: Any, rows: Any, y: Any) -> tuple[list[Any], Any]:
    """A model a fold, and each user's probabilities from models that never saw the user's label."""
    folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(rows, y))
    models = [make().fit(x[rows[train]], y[train]) for train, _ in folds]
    probabilities = mean_probabilities(models, x)
    for model, (_, held) in zip(models, folds, strict=True):
        probabilities[rows[held]] = model.predict_proba(x[rows[held]])
    return models, probabilities


class Winner(Peer):
    def fit(self, texts: Sequence[str], labels: pd.DataFrame) -> None:
        sentences = [words(text) for text in texts]
        self.grams = word_grams(min_df=3).set_params(tokenizer=list, max_df=0.95)
        self.doc2vec = Doc2Vec(
            [TaggedDocument(sentence, [row]) for row, sentence in enumerate(sentences)],
            dm=0,
            vector_size=300,
            negative=5,
            min_count=3,
            sample=min(FREQUENT_COUNT / sum(map(len, sentences)), 1e-3),
            epochs=10,
            workers=2,
        )
        self.scaler = StandardScaler()
        views = {
            "grams": (regression, self.grams.fit_transform(sentences)),
            "vectors": (network, self.scaler.fit_transform(self.doc2vec.dv.vectors)),
        }
        self.members, columns = [], []
        for view, (make, x) in views.items():
            for _, rows, y in known(labels):
                models, probabilities = fit_folds(make, x, rows, y)
                self.members.append((view, models))
                columns.append(probabilities)
        x = np.hstack(columns)
        self.stacks = {target: trees().fit(x[rows], y) for target, rows, y in known(labels)}

    def predict(self, texts: Sequence[str]) -> dict[str, Any]:
        sentences = [words(text) for text in texts]
        vectors = np.array([self.doc2vec.infer_vector(sentence) for sentence in sentences])
        views = {
            "grams": self.grams.transform(sentences),
            "vectors": self.scaler.transform(vectors),
        }
        x = np.hstack([mean_probabilities(models, views[view]) for view, models in self.members])
        return {target: stack.predict(x) for target, stack in self.stacks.items()}


if __name__ == "__main__":
    main(Winner)
