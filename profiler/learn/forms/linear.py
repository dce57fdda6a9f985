"""Linear scores."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from profiler.form import Array, Scorer


@dataclass(frozen=True, eq=False)
class Linear(Scorer, kind="learn.linear"):
    """``features @ weights + bias``, for dense or sparse features."""

    weights: Array
    bias: Array

    def __post_init__(self) -> None:
        self.require(self.weights.ndim == 2, "weights must be a matrix")
        self.require(self.bias.shape == self.weights.shape[1:], "bias does not match weights")

    @cached_property
    def _working_weights(self) -> Array:
        # Half precision is for storage; nothing computes in it.
        return np.ascontiguousarray(self.weights, np.result_type(self.weights, np.float32))

    def scores(self, features: Any) -> Array:
        self.require(features.shape[1] == len(self.weights), "features do not match weights")
        weights = self._working_weights
        if not hasattr(features, "tocsr"):
            sums = np.asarray(features, np.float64) @ weights
        elif features.dtype == weights.dtype == np.float32:
            # Imported here so that models of tables do not load numba.
            from profiler.learn.kernels.products import product

            sums = product(features.tocsr(), weights)
        else:
            sums = features @ weights
        return np.asarray(np.add(sums, self.bias, dtype=np.float64))
