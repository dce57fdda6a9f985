"""Random forests."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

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
        tree = partial(
            DecisionTreeClassifier if lesson.classes else DecisionTreeRegressor,
            max_depth=self.max_depth,
            min_samples_split=self.min_samples_split,
            min_samples_leaf=self.min_samples_leaf,
            max_features=self.max_features or ("sqrt" if lesson.classes else 1.0),
        )
        return grow_forest(tree, self.trees, features, lesson.y, lesson.seed, lesson.weights)


def grow_forest(
    make_tree: Callable[..., Any],
    trees: int,
    features: Any,
    y: Array,
    seed: int,
    weights: Array | None = None,
    max_samples: int | None = None,
) -> Trees:
    """Grow the trees of scikit-learn's random forest, in a way that is safe on several threads.

    That forest empties and refills the process's warning filters around every tree, so forests on
    other threads find them empty, warn about ``delayed``, and may leave them so.
    """
    if trees < 1:
        raise ValueError(f"trees must be at least 1; got {trees!r}")
    matrix, rows = dense(features, np.float32), len(y)
    chances = None if weights is None else weights / weights.sum()
    if is_classifier(make_tree()) and rows < (enough := 2 * len(np.unique(y))):
        # With fewer rows, scikit-learn warns that the classes may be numbers. The extra rows
        # are never drawn, so they change no tree.
        matrix, y = np.resize(matrix, (enough, matrix.shape[1])), np.resize(y, enough)
    # A tree looks for missing values only when it checks its input, which is slow.
    has_missing, grown = not np.isfinite(matrix).all(), []
    for tree_seed in np.random.RandomState(seed).randint(2**31 - 1, size=trees).tolist():
        drawn = np.random.RandomState(tree_seed).choice(rows, max_samples or rows, p=chances)
        tree = make_tree(random_state=tree_seed)
        times_drawn = np.bincount(drawn, minlength=len(y))
        grown.append(tree.fit(matrix, y, sample_weight=times_drawn, check_input=has_missing))
    return export_forest(grown)


def export_forest(estimators: Iterable[Any]) -> Trees:
    """Turn fitted scikit-learn trees into a form that a model file can hold.

    Parameters
    ----------
    estimators : iterable of decision trees
        Trees with one output, such as a forest's ``estimators_``.

    Returns
    -------
    Trees
        It averages the trees, and scores without scikit-learn.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from profiler.learn import export_forest
    >>> tree = DecisionTreeRegressor().fit([[1], [2]], [10, 20])
    >>> export_forest([tree]).scores(np.array([[0.0], [3.0]])).tolist()
    [[10.0], [20.0]]
    """
    trees = [estimator.tree_ for estimator in estimators]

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
        features=int(trees[0].n_features),
    )
