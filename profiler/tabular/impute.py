"""Filling missing numbers from the rest of the row."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from profiler.form import Encoder
from profiler.learn.learners.forest import grow_forest
from profiler.tabular.cells import as_numbers, select, type_of
from profiler.tabular.columns import Columns
from profiler.tabular.forms import Imputed
from profiler.view import FrameView, RandomState, seed_of

# Each tree sees at most this many rows, which keeps the model file small.
TREE_ROWS = 2_000


class ForestImputer(FrameView):
    """Fills missing numbers with a random forest's prediction from the other columns.

    A column with no value, or no predictor, to learn from stays as it is. In a recipe it is
    ``impute``.

    Parameters
    ----------
    columns : sequence of str, optional
        The columns to fill. By default, every column of numbers that has a gap in training.
    predictors : sequence of str, optional
        The columns to predict from. By default, all the others.
    trees : int, default 50
        The trees for each column. All are saved in the model, so the default is modest.
    min_samples_leaf : int, default 3
        The fewest rows in a leaf, so that a fill is a mean of several rows.
    random_state : int, RandomState or None, default 0
        The seed of the forests.

    Examples
    --------
    >>> import pandas as pd
    >>> from profiler.tabular import ForestImputer
    >>> rows = pd.DataFrame({"title": ["Master", "Mr"] * 20, "age": [5, 35] * 19 + [None, None]})
    >>> ForestImputer(trees=5).fit_transform(rows)["age"][-2:].round().tolist()
    [5.0, 35.0]
    """

    def __init__(
        self,
        columns: Sequence[str] | None = None,
        predictors: Sequence[str] | None = None,
        trees: int = 50,
        min_samples_leaf: int = 3,
        random_state: RandomState = 0,
    ) -> None:
        self.columns = columns
        self.predictors = predictors
        self.trees = trees
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    def learn(self, X: Any, y: Any) -> Imputed:
        encoders: dict[str, Encoder] = {}
        forests, predictors = {}, list(select(X, self.predictors))
        for name, cells in select(X, self.columns).items():
            if self.columns is None and not (
                type_of(cells) == "number" and as_numbers(cells).hasnans
            ):
                continue
            numbers = as_numbers(cells).to_numpy()
            others = [other for other in predictors if other != name]
            encoder = Columns(others, min_rows=self.min_samples_leaf, scale=False).learn(X, None)
            known = ~np.isnan(numbers)
            if (features := encoder.transform(X)[known]).size:
                encoders[name] = encoder
                forests[name] = grow_forest(
                    partial(DecisionTreeRegressor, min_samples_leaf=self.min_samples_leaf),
                    self.trees,
                    features,
                    numbers[known],
                    seed_of(self.random_state),
                    max_samples=min(len(features), TREE_ROWS),
                )
        return Imputed(encoders, forests)
