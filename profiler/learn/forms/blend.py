"""The default stack."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from profiler.form import Array, Scorer
from profiler.learn.forms.linear import Linear
from profiler.learn.heads import Heads


@dataclass(frozen=True, eq=False)
class Blend(Scorer, kind="learn.blend"):
    """A weighted sum of the members' scores, then a correction that reads every head's sum."""

    #: The number of classes of each head.
    heads: list[int]
    #: Members x score columns.
    weights: Array
    bias: Array
    correction: Linear

    def __post_init__(self) -> None:
        shape = (Heads(self.heads).width,)
        self.require(
            self.weights.shape[1:] == self.bias.shape == self.correction.bias.shape == shape,
            "weights do not match heads",
        )

    def scores(self, features: Any) -> Array:
        by_member = features.reshape(len(features), *self.weights.shape)
        summed: Array = np.einsum("rmc,mc->rc", by_member, self.weights) + self.bias
        return np.asarray(summed + self.correction.scores(evidence(Heads(self.heads), summed)))


def evidence(heads: Heads, summed: Array) -> Array:
    """The correction's features: every head's sums, and its probabilities.

    With probabilities it can learn rules across targets, such as that a child is no graduate.
    """
    return np.hstack([summed, heads.expectations(summed)])
