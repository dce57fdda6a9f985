"""Scores of numeric targets that were learned in a handier unit."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from profiler.form import Array, Scorer


@dataclass(frozen=True, eq=False)
class Rescaled(Scorer, kind="learn.rescaled"):
    """``scores * unit + centre``. Without a ``scorer``, the features are the scores."""

    scorer: Scorer | None
    unit: Array
    centre: Array

    def __post_init__(self) -> None:
        self.require(self.unit.shape == self.centre.shape, "units do not match centres")

    def scores(self, features: Any) -> Array:
        scores = features if self.scorer is None else self.scorer.scores(features)
        self.require(scores.shape[1:] == self.unit.shape, "units do not match scores")
        return np.asarray(scores * self.unit + self.centre)
