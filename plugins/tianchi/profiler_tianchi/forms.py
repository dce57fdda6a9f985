"""What a model of this task holds beside the core's forms."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from profiler import Array, Encoder, Form
from profiler_tianchi.catalogue import FEATURES


@dataclass(frozen=True, eq=False)
class Scaled(Encoder, kind="tianchi.scaled"):
    """Some features in their ``units``; if ``log``, flattened and then standardised."""

    names: list[str]
    units: Array
    log: bool
    centre: Array
    spread: Array

    def __post_init__(self) -> None:
        self.require(set(self.names) <= set(FEATURES), "a feature is unknown")
        shapes = {self.units.shape, self.centre.shape, self.spread.shape}
        self.require(shapes == {(len(self.names),)}, "scales do not match features")
        self.require((self.units > 0).all() and (self.spread > 0).all(), "a scale is not positive")

    def transform(self, rows: pd.DataFrame) -> Array:
        values: Array = np.divide(rows[self.names].to_numpy(np.float32), self.units, order="C")
        if self.log:
            # Like a logarithm, but defined at zero and below.
            np.arcsinh(values, out=values)
        values -= self.centre
        values /= self.spread
        return values


@dataclass(frozen=True, eq=False)
class Decision(Form, kind="tianchi.decision"):
    """How a model's scores become a list of pairs."""

    #: The model saw one in this many of the pairs that were not bought.
    one_in: int
    #: A pair is predicted from this probability up.
    cutoff: float
    #: The last day whose events the model has learned from; None if it has learned nothing.
    last_day: int | None

    def __post_init__(self) -> None:
        self.require(self.one_in >= 1 and 0 <= self.cutoff <= 1, "a setting is out of range")

    def has_seen(self, day: int) -> bool:
        return self.last_day is not None and day <= self.last_day


def unsampled(probabilities: Array, one_in: int) -> Array:
    """The probabilities among all pairs, from those among a sample of the unbought ones."""
    return np.asarray(probabilities / (probabilities + one_in * (1 - probabilities)))
