"""Random forests."""

from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from profiler.form import Array, Scorer
from profiler.learn.forms import Trees
from profiler.learn.learner import Learner, Lesson, sample
from profiler.learn.matrices import dense


class ForestLearner(Learner):
    """A random forest. Past ``max_rows``, a sample of the rows is used.

    ``max_features`` defaults to the square root of the features for classes, and all for numbers.
    """

    def __init__(
        self,
        trees: int = 100,
        max_depth: int | None = None,
        min_samples_split: int = 2,
        min_samples_leaf: int = 1,
        max_features: float | str | None = None,
        max_rows: int | None = None,
    ) -> None:
        self.trees = trees
        self.max_depth = max_depth
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.max_rows = max_rows

    def learn(self, features: Any, lesson: Lesson) -> Scorer:
        features, lesson = sample(features, lesson, self.max_rows)
        forest = (RandomForestClassifier if lesson.classes else RandomForestRegressor)(
            n_estimators=self.trees,
            max_depth=self.max_depth,
            min_samples_split=self.min_samples_split,
            min_samples_leaf=self.min_samples_leaf,
            max_features=self.max_features or ("sqrt" if lesson.classes else 1.0),
            random_state=lesson.seed,
        )
        return export_forest(forest.fit(dense(features, np.float32), lesson.y, lesson.weights))


def export_forest(forest: Any) -> Trees:
    """The form of a fitted scikit-learn forest with one output."""
    trees = [estimator.tree_ for estimator in forest.estimators_]

    def joined(name: str) -> Array:
        return np.concatenate([getattr(tree, name) for tree in trees])

    sizes = np.array([tree.node_count for tree in trees])
    firsts, is_split = sizes.cumsum() - sizes, joined("children_left") >= 0
    # scikit-learn numbers splits and leaves together; the form numbers them apart.
    number = np.where(is_split, is_split.cumsum() - 1, -(~is_split).cumsum()).astype(np.int32)
    children = (
        np.c_[joined("children_left"), joined("children_right")] + firsts.repeat(sizes)[:, None]
    )
    return Trees(
        roots=number[firsts, None],
        feature=joined("feature")[is_split].astype(np.int32),
        threshold=joined("threshold")[is_split],
        missing_right=joined("missing_go_to_left")[is_split] == 0,
        children=number[children[is_split]],
        leaves=joined("value")[~is_split, 0] / len(trees),
        features=forest.n_features_in_,
    )
