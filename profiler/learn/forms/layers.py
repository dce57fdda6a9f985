"""A feed-forward network."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from profiler.form import Array, Scorer
from profiler.learn.forms.linear import Linear
from profiler.learn.matrices import dense, row_blocks


@dataclass(frozen=True, eq=False)
class Layers(Scorer, kind="learn.layers"):
    """Linear layers with ReLU between them, plus an optional path from input straight to output.

    Scaling and batch norm are linear once trained, so they are folded into the layers.
    """

    layers: list[Linear]
    skip: Linear | None = None
    #: Loss after each epoch, by name ("training", "validation"), for plots.
    history: dict[str, list[float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.require(self.layers, "no layers")

    def scores(self, features: Any) -> Array:
        return np.vstack([self._scores(block) for block in row_blocks(dense(features))])

    def _scores(self, rows: Array) -> Array:
        hidden = rows
        for layer in self.layers[:-1]:
            hidden = np.maximum(layer.scores(hidden), 0)
        output = self.layers[-1].scores(hidden)
        return output if self.skip is None else output + self.skip.scores(rows)
