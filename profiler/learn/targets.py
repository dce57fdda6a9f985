"""What is predicted: a class, a set of tags or a number."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from profiler import limits
from profiler.errors import ProfilerError
from profiler.form import Array, Form

TargetType = Literal["class", "tags", "number"]

#: Learners work in single precision. It is ample for numbers whose standard deviation is in this
#: range, and whose mean is at most `ORDINARY_OFFSET` standard deviations from 0.
ORDINARY_SPREAD, ORDINARY_OFFSET = (1e-2, 1e6), 1e3


@dataclass(frozen=True, eq=False)
class Target(Form, kind="learn.target"):
    """A column to predict, with its type and its classes.

    It is learned as one head or, if it holds tags, as a yes-or-no head for each tag.

    Parameters
    ----------
    name : str
        The name of the label column.
    type : {"class", "tags", "number"}
        Whether a row has one class, any number of tags, or a number.
    classes : list
        The classes or tags, in the order of the probabilities. It is empty for a number.

    Examples
    --------
    >>> import pandas as pd
    >>> from profiler.learn import Target
    >>> Target.of("gender", pd.Series(["m", "f", None, "m"])).classes
    ['f', 'm']
    """

    name: str
    type: TargetType
    classes: list[Any]

    def __post_init__(self) -> None:
        fewest = {"class": 2, "tags": 1, "number": 0}
        self.require(len(self.classes) >= fewest[self.type], "too few classes")

    @classmethod
    def of(cls, name: str, labels: pd.Series, type: TargetType = "class") -> Self:
        """Describe a column whose missing values are unknown. A cell of tags is a list."""
        known = labels.dropna()
        if known.empty:
            raise ProfilerError(f"target {name!r} has no labels")
        if type == "number":
            return cls(name, type, [])
        classes = _in_order((known.explode().dropna() if type == "tags" else known).unique())
        if not classes:
            raise ProfilerError(f"target {name!r} has no tags")
        if type == "class" and len(classes) == 1:
            raise ProfilerError(f"target {name!r} has only one class, {classes[0]!r}; it needs two")
        if len(classes) > limits.CLASSES:
            raise ProfilerError(
                f"target {name!r} has {len(classes):,} classes; the limit is {limits.CLASSES:,}"
            )
        return cls(name, type, classes)

    @property
    def heads(self) -> list[int]:
        """The number of classes of each head; 0 stands for a number."""
        return [2] * len(self.classes) if self.type == "tags" else [len(self.classes)]

    def encode(self, labels: pd.Series) -> Array:
        """Return a column for each head: class positions or numbers, and NaN where unknown."""
        known = labels.notna().to_numpy()
        codes = np.full((len(labels), len(self.heads)), np.nan)
        if self.type == "tags":
            for row, tags in zip(np.flatnonzero(known), labels[known], strict=True):
                codes[row] = [tag in tags for tag in self.classes]
        elif self.type == "class":
            position = {label: code for code, label in enumerate(self.classes)}
            codes[known, 0] = [position.get(label, np.nan) for label in labels[known].tolist()]
        else:
            codes[known, 0] = pd.to_numeric(labels[known], errors="coerce")
            if len(bad := labels[known & ~np.isfinite(codes[:, 0])]):
                raise ProfilerError(f"target {self.name!r} holds {bad.iloc[0]!r}, not a number")
        return codes


@dataclass(frozen=True, eq=False)
class Prediction:
    """One target's predictions for some rows, as `Model.predict` gives them.

    Parameters
    ----------
    target : Target
        What was predicted.
    decisions : array
        For each row, the position of its class, its number, or a row that says which tags apply.
    probabilities : array, optional
        A column for each class or tag. A numeric target has none.
    expected_gain : float, default 0.0
        For held-out predictions, how much more accurate a model of all rows is expected to be.

    Examples
    --------
    >>> import numpy as np
    >>> from profiler import Prediction
    >>> from profiler.learn import Target
    >>> gender = Target("gender", "class", ["f", "m"])
    >>> prediction = Prediction(gender, np.array([1, 0]), np.array([[0.2, 0.8], [0.6, 0.4]]))
    >>> prediction.labels.tolist(), prediction.confidence.tolist()
    (['m', 'f'], [0.8, 0.6])
    """

    target: Target
    decisions: Array
    probabilities: Array | None = None
    expected_gain: float = 0.0

    @property
    def labels(self) -> Array:
        """The decisions as the labels were given; a list a row for tags."""
        if self.target.type == "number":
            return self.decisions
        classes: Array = pd.Series(self.target.classes).to_numpy()
        if self.target.type == "class":
            return classes.take(self.decisions)
        lists: Array = pd.Series([classes[row].tolist() for row in self.decisions]).to_numpy(object)
        return lists

    @property
    def confidence(self) -> Array | None:
        """The probability that the decision is right; for tags, its mean over the tags given."""
        if self.probabilities is None:
            return None
        if self.target.type == "class":
            return np.asarray(self.probabilities[np.arange(len(self.decisions)), self.decisions])
        given = self.decisions.sum(axis=1)
        mean = (self.probabilities * self.decisions).sum(axis=1) / np.maximum(given, 1)
        return np.asarray(np.where(given > 0, mean, (1 - self.probabilities).prod(axis=1)))

    @staticmethod
    def joined(parts: Sequence["Prediction"]) -> "Prediction":
        """One target's predictions for several sets of rows, end to end."""
        known = [part.probabilities for part in parts if part.probabilities is not None]
        decisions = np.concatenate([part.decisions for part in parts])
        return Prediction(parts[0].target, decisions, np.concatenate(known) if known else None)

    def take(self, rows: Array) -> "Prediction":
        """The predictions of some of the rows."""
        probabilities = None if self.probabilities is None else self.probabilities[rows]
        return replace(self, decisions=self.decisions[rows], probabilities=probabilities)


def magnitude(numbers: Array) -> float:
    """A power of two near the largest number. To divide by it is exact, and no square overflows."""
    return float(np.ldexp(1.0, np.frexp(np.abs(numbers).max(initial=0.0))[1] - 1))


def working_scale(numbers: Array) -> tuple[float, float]:
    """The unit and centre in which to learn a numeric target: 1 and 0 if it is of ordinary size.

    Both are rounded to the spread's power of two, so that they say next to nothing of any one row.
    """
    size = magnitude(numbers)
    mean, spread = (numbers / size).mean() * size, (numbers / size).std() * size
    if numbers.min() == numbers.max():
        return 1.0, float(numbers[0])
    if ORDINARY_SPREAD[0] <= spread <= ORDINARY_SPREAD[1] and abs(mean) <= ORDINARY_OFFSET * spread:
        return 1.0, 0.0
    unit = magnitude(spread)
    return unit, float(np.trunc(mean / unit) * unit)


def _in_order(values: Iterable[Any]) -> list[Any]:
    plain = [value.item() if isinstance(value, np.generic) else value for value in values]
    if odd := [value for value in plain if not isinstance(value, str | int | float)]:
        raise ProfilerError(f"a label must be text or a number; got {odd[0]!r}")
    return sorted(plain, key=lambda value: (isinstance(value, str), value))
