"""Gradient-boosted trees, grown by LightGBM."""

from typing import Any

import numpy as np

from profiler.errors import ProfilerError, require_choice
from profiler.extras import needing
from profiler.form import Array, Scorer
from profiler.learn.forms import Trees
from profiler.learn.learner import Learner, Lesson, validation_split
from profiler.learn.matrices import dense

with needing("lightgbm", purpose="the boosting learner"):
    import lightgbm

# Bits of a split's decision type in LightGBM's model text.
DEFAULT_LEFT, HAS_MISSING = 2, 8


class BoostingLearner(Learner):
    """Boosted trees. Features need no scaling, and may be missing.

    With ``patience``, ``trees`` is a ceiling: a first run stops early, after that many rounds with
    no gain on validation rows, and the best number is then grown on all rows. ``feature_fraction``
    of the features are drawn for each tree, and ``split_fraction`` of those for each split.
    ``random_splits`` draws thresholds at random, which smooths the fit. ``loss`` is for numbers:
    ``"squared"``, or ``"huber"`` to down-weight errors beyond ``huber_delta`` standard deviations
    of the label. ``threads`` is for a caller with a single large lesson, and changes no result.
    """

    def __init__(
        self,
        trees: int = 300,
        learning_rate: float = 0.05,
        leaves: int = 31,
        min_samples_leaf: int = 20,
        feature_fraction: float = 1.0,
        split_fraction: float = 1.0,
        row_fraction: float = 1.0,
        l2: float = 0.0,
        max_bins: int = 255,
        random_splits: bool = False,
        loss: str = "squared",
        huber_delta: float = 1.0,
        patience: int | None = None,
        threads: int = 1,
    ) -> None:
        self.trees = trees
        self.learning_rate = learning_rate
        self.leaves = leaves
        self.min_samples_leaf = min_samples_leaf
        self.feature_fraction = feature_fraction
        self.split_fraction = split_fraction
        self.row_fraction = row_fraction
        self.l2 = l2
        self.max_bins = max_bins
        self.random_splits = random_splits
        self.loss = loss
        self.huber_delta = huber_delta
        self.patience = patience
        self.threads = threads

    def learn(self, features: Any, lesson: Lesson) -> Scorer:
        return export_booster(self.grow(features, lesson))

    def grow(self, features: Any, lesson: Lesson) -> lightgbm.Booster:
        """Train LightGBM's own model."""
        require_choice("loss", self.loss, ("squared", "huber"))
        settings = self._settings(lesson)
        # Scoring uses float32, so the thresholds are chosen on float32 values too.
        rows = lightgbm.Dataset(
            dense(features, np.float32), lesson.y, weight=lesson.weights, params=settings
        )
        try:
            return lightgbm.train(settings, rows, self._rounds(settings, rows, lesson))
        except lightgbm.basic.LightGBMError as error:
            raise ProfilerError(f"LightGBM refused: {str(error).strip()}") from error

    def _rounds(self, settings: dict[str, Any], rows: lightgbm.Dataset, lesson: Lesson) -> int:
        if self.patience is None:
            return self.trees
        train, held = validation_split(lesson, 0.15)
        if not len(held):
            return min(self.trees, self.patience)
        first_run = lightgbm.train(
            settings,
            rows.subset(train.tolist()),
            self.trees,
            valid_sets=[rows.subset(held.tolist())],
            callbacks=[lightgbm.early_stopping(self.patience, verbose=False)],
        )
        # The final run has more rows, so it gets proportionally more trees.
        return min(self.trees, round(first_run.best_iteration * len(lesson.y) / len(train)))

    def _settings(self, lesson: Lesson) -> dict[str, Any]:
        for_numbers = "huber" if self.loss == "huber" else "regression"
        return {
            "objective": {0: for_numbers, 2: "binary"}.get(lesson.classes, "multiclass"),
            "num_class": lesson.width,
            "alpha": self.huber_delta * lesson.y.std() or 1.0,
            "learning_rate": self.learning_rate,
            "num_leaves": self.leaves,
            "min_data_in_leaf": self.min_samples_leaf,
            "feature_fraction": self.feature_fraction,
            "feature_fraction_bynode": self.split_fraction,
            "bagging_fraction": self.row_fraction,
            "bagging_freq": int(self.row_fraction < 1),
            "lambda_l2": self.l2,
            "max_bin": self.max_bins,
            "extra_trees": self.random_splits,
            "seed": lesson.seed,
            "num_threads": self.threads,
            "deterministic": True,
            # By default LightGBM picks a layout by timing both, which is not reproducible.
            "force_col_wise": True,
            "verbosity": -1,
        }


def export_booster(booster: lightgbm.Booster) -> Trees:
    """The form of a LightGBM model whose features are all numbers."""
    blocks = booster.model_to_string().partition("\nend of trees")[0].split("\nTree=")[1:]
    trees = [dict(line.split("=") for line in one.splitlines()[1:] if line) for one in blocks]

    def joined(key: str, dtype: type) -> Array:
        return np.array([word for tree in trees for word in tree[key].split()], dtype)

    leaves = joined("num_leaves", int)
    splits = leaves - 1
    first_leaf, first_split = np.cumsum(leaves) - leaves, np.cumsum(splits) - splits
    children = np.c_[joined("left_child", int), joined("right_child", int)]
    tree = np.repeat(np.arange(len(trees)), splits)[:, None]
    children += np.where(children < 0, -first_leaf[tree], first_split[tree])
    roots = np.where(splits > 0, first_split, ~first_leaf)
    threshold, decision = joined("threshold", float), joined("decision_type", int)
    return Trees(
        roots=roots.reshape(-1, booster.num_model_per_iteration()).astype(np.int32),
        feature=joined("split_feature", np.int32),
        threshold=threshold,
        # Where training had no missing value, LightGBM reads one as zero.
        missing_right=np.where(decision & HAS_MISSING, decision & DEFAULT_LEFT == 0, threshold < 0),
        children=children.astype(np.int32),
        leaves=joined("leaf_value", float)[:, None],
        features=booster.num_feature(),
    )
