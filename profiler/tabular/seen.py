"""What a model saw of its columns in training, and the check of new rows against that.

The check is no part of scoring, which treats each row alone. It belongs where new data comes in,
so it never runs on the folds of a cross-validation or on the rows that an explanation makes up.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any, Protocol, Self, TypeVar

import numpy as np
import pandas as pd

from profiler import limits
from profiler.errors import ProfilerError
from profiler.form import Array, Form
from profiler.progress import notices
from profiler.tabular.cells import as_categories, as_numbers

#: A column with fewer values than this in training says too little about its range.
FEWEST_VALUES = 20
#: A value is far if it is over this many times the largest in training. The second is for a column
#: that rose from row to row, such as a running total.
GROWTH, RISING_GROWTH = 5.0, 100.0
#: A value near zero is common, so it must be smaller by this further factor to count as far.
SHRINKAGE = 4
#: A value below the range is tiny if the top of the range is this many times larger.
TINY = 20
#: Fewer far values than this may be outliers, unless they are `OUTLIER_GROWTH` times farther.
FEW_OUTLIERS, OUTLIER_GROWTH = 5, 100


@dataclass(frozen=True, eq=False)
class Range(Form, kind="tabular.range"):
    """The usual values of a column of numbers, by which a change of unit is noticed.

    A value is far if it has another order of magnitude or, where the range is well clear of zero,
    the other sign.

    Parameters
    ----------
    low : float
        The low end of the usual values.
    high : float
        The high end.
    growth : float, default 5
        A value is far beyond this many times the largest size in the range. The default allows for
        ordinary growth.
    margin : float, optional
        If given, it replaces those rules: a value is far if it lies more than this outside the
        range.

    Examples
    --------
    >>> import numpy as np
    >>> from profiler.tabular import Range
    >>> Range(150, 200).far(np.array([210, 1.7, 1700])).tolist()
    [False, True, True]
    """

    low: float
    high: float
    growth: float = GROWTH
    margin: float | None = None

    def __post_init__(self) -> None:
        self.require(self.low <= self.high and self.growth >= 1, "not a range")

    @classmethod
    def of(cls, numbers: pd.Series, groups: Array | None = None) -> Self | None:
        """The range of a training column; None for a counter, a constant or too few values.

        Each end is a value that five rows (or ``groups``) reach, rounded outwards to two digits.
        So it ignores outliers, and gives away no one's value.
        """
        known = numbers.notna().to_numpy()
        values = numbers.to_numpy(np.float64)[known]
        lows = highs = values
        if groups is not None:
            by_group = pd.Series(values).groupby(np.asarray(groups)[known])
            lows, highs = by_group.min().to_numpy(), by_group.max().to_numpy()
        if len(lows) < FEWEST_VALUES:
            return None
        rank = limits.READABLE_TERM_USERS
        low, high = np.sort(lows)[rank - 1], np.sort(highs)[-rank]
        if low == high or _is_counter(values):
            return None
        growth = RISING_GROWTH if (values[1:] >= values[:-1]).all() else GROWTH
        return cls(_rounded(low, ROUND_FLOOR), _rounded(high, ROUND_CEILING), growth)

    def far(self, values: Array, further: float = 1) -> Array:
        """Which values are far outside, when ``further`` times the growth is allowed."""
        if self.margin is not None:
            return (values < self.low - self.margin) | (values > self.high + self.margin)
        growth, span, sizes = self.growth * further, self.high - self.low, np.abs(values)
        largest, smallest = max(-self.low, self.high, span), max(self.low, -self.high, 0)
        far: Array = sizes > largest * growth
        far |= (sizes > 0) & (sizes < smallest / (SHRINKAGE * growth))
        if smallest > span:
            far |= values * np.sign(self.low) < -smallest / 2
        return far

    def tiny(self, values: Array) -> Array:
        """Which values are under the range and tiny beside it, as shares are beside percentages.

        Some such values are usual. A whole column of them is in another unit.
        """
        sizes, smallest = np.abs(values), max(self.low, -self.high, 0)
        tiny: Array = (sizes > 0) & (sizes < min(smallest, max(-self.low, self.high) / TINY))
        return tiny & ~self.far(values) & (self.margin is None)


def _is_counter(values: Array) -> bool:
    """Whether these are serial numbers: whole, with few gaps, and each once or in rising order."""
    distinct = np.unique(values)
    if (distinct % 1).any() or len(distinct) < max(FEWEST_VALUES, np.ptp(distinct / 2)):
        return False
    return len(distinct) == len(values) or bool((values[1:] >= values[:-1]).all())


def _rounded(value: float, direction: str) -> float:
    rounded = float(Context(prec=2, rounding=direction).create_decimal(repr(float(value))))
    return rounded if np.isfinite(rounded) else float(value)


@dataclass(frozen=True, eq=False)
class Seen(Form, kind="tabular.seen"):
    """What training saw in a table's columns, which `check_inputs` compares new rows with.

    A view's form gives one as its attribute ``seen``. A task may keep another in
    ``model.extras["seen"]``, whose ranges then overrule those of the views.

    Parameters
    ----------
    ranges : dict of Range, optional
        The usual values of each column of numbers.
    categories : dict of list of str, optional
        The known values of each column of categories.
    by_value : bool, default False
        How categories are matched, as in `as_categories`.

    Examples
    --------
    >>> import pandas as pd
    >>> from profiler.tabular import Seen
    >>> usual = Seen.of(pd.DataFrame({"height": [150, 170, 200] * 10})).ranges["height"]
    >>> usual.low, usual.high
    (150.0, 200.0)
    """

    ranges: dict[str, Range] = field(default_factory=dict)
    categories: dict[str, list[str]] = field(default_factory=dict)
    by_value: bool = False

    @classmethod
    def of(cls, rows: pd.DataFrame, groups: Array | None = None) -> Self:
        """The ranges of the numbers in a typed frame."""
        numeric = (name for name in rows if rows[name].dtype.kind in "iuf")
        ranges = {name: Range.of(rows[name], groups) for name in numeric}
        return cls({name: one for name, one in ranges.items() if one is not None})

    @classmethod
    def by(cls, forms: Iterable[Any]) -> Self:
        """All that some forms saw."""
        parts = [getattr(form, "seen", form) for form in forms]
        parts = [part for part in parts if isinstance(part, Seen)]
        ranges = {name: one for part in reversed(parts) for name, one in part.ranges.items()}
        categories: dict[str, list[str]] = {}
        for part in parts:
            for name, known in part.categories.items():
                categories.setdefault(name, []).extend(known)
        return cls(ranges, categories, any(part.by_value for part in parts))


class _Model(Protocol):
    @property
    def views(self) -> Mapping[str, Any]: ...
    @property
    def settings(self) -> Mapping[str, Any]: ...
    @property
    def extras(self) -> Mapping[str, Any]: ...
    def encode(self, inputs: pd.DataFrame, view: str, done: dict[str, Any]) -> Any: ...


class _Batch(Protocol):
    @property
    def inputs(self) -> pd.DataFrame: ...


Batch = TypeVar("Batch", bound=_Batch)


class InputCheck:
    """Counts the values that a model cannot judge, over the batches of one run.

    Use it to get the counts themselves. `check_inputs` and `checked_batches` are simpler.

    Parameters
    ----------
    model : Model
        The model whose training data the new rows are compared with.

    Attributes
    ----------
    unseen : Counter
        For each column, the rows with a category that the model does not know.
    far : Counter
        For each column, the rows with a number far outside its range.

    Examples
    --------
    >>> import pandas as pd
    >>> from profiler import Recipe
    >>> from profiler.model import fit
    >>> from profiler.tabular import InputCheck
    >>> recipe = Recipe("r", {"x": {"kind": "columns"}}, {"m": {"kind": "linear", "views": ["x"]}})
    >>> flats = pd.DataFrame({"city": ["Lima", "Oslo"] * 10, "dear": ["no", "yes"] * 10})
    >>> check = InputCheck(fit(recipe, flats[["city"]], flats[["dear"]], task="example").model)
    >>> check.add(pd.DataFrame({"city": ["Quito", "oslo"]}))
    >>> check.unseen
    Counter({'city': 1})
    """

    def __init__(self, model: _Model) -> None:
        self._model = model
        views = {name: form for name, form in model.views.items() if hasattr(form, "seen")}
        self._seen = Seen.by([model.extras.get("seen"), *views.values()])
        # A view may change a column, so each is checked as the first view that knows it reads it.
        self._sources: dict[str, str | None] = {}
        for view, form in [(None, model.extras.get("seen")), *views.items()]:
            seen = Seen.by([form])
            for name in (*seen.ranges, *seen.categories):
                source = view and model.settings["views"][view].get("source")
                self._sources.setdefault(name, source)
        self._filled: Counter[str] = Counter()
        self._very_far: Counter[str] = Counter()
        self._tiny: Counter[str] = Counter()
        #: For each column, the rows with a category that the model does not know.
        self.unseen: Counter[str] = Counter()
        #: For each column, the rows with a number far outside its range.
        self.far: Counter[str] = Counter()

    def add(self, inputs: pd.DataFrame) -> None:
        """Count a batch of the model's inputs."""
        done: dict[str, Any] = {}
        for name, source in self._sources.items():
            if name not in inputs:
                continue
            rows = inputs if source is None else self._model.encode(inputs, source, done)
            if name in self._seen.categories:
                cells = as_categories(rows[name], self._seen.by_value)
                filled = cells[cells != ""]
                self.unseen += {name: int((~filled.isin(self._seen.categories[name])).sum())}
            else:
                filled, usual = as_numbers(rows[name]).dropna(), self._seen.ranges[name]
                self.far += {name: int(usual.far(filled.to_numpy()).sum())}
                self._tiny += {name: int(usual.tiny(filled.to_numpy()).sum())}
                self._very_far += {name: int(usual.far(filled.to_numpy(), OUTLIER_GROWTH).sum())}
            self._filled[name] += len(filled)

    def refuse_far_columns(self) -> None:
        """Refuse the columns whose values lie mostly far outside. No value of theirs is quoted."""
        faults = []
        for name, far in (self.far + self._tiny).items():
            if (far if far >= FEW_OUTLIERS else self._very_far[name]) > self._filled[name] / 2:
                faults.append(self._describe_far(name, far))
        if faults:
            raise ProfilerError(
                f"{'; '.join(faults)}; give the unit and sign that the model was trained on, "
                "or train it on data like this"
            )

    def finish(self) -> None:
        """Refuse a far column, and warn of whatever else was counted."""
        self.refuse_far_columns()
        for name, count in self.far.items():
            notices.warning("%s", self._describe_far(name, count))
        for name, count in self.unseen.items():
            notices.warning(
                "column %r: %s of %s values are categories unseen in training, or too rare there "
                "to be learned",
                name,
                f"{count:,}",
                f"{self._filled[name]:,}",
            )

    def _describe_far(self, name: str, count: int) -> str:
        usual = self._seen.ranges[name]
        return (
            f"column {name!r}: {count:,} of {self._filled[name]:,} values lie far outside "
            f"the model's range of about {usual.low:g} to {usual.high:g}"
        )


def check_inputs(model: _Model | None, inputs: pd.DataFrame) -> None:
    """Compare new rows with a model's training data. Call it in a task's ``read``.

    Unseen categories and stray numbers are counted in a warning.

    Parameters
    ----------
    model : Model or None
        Usually ``job.model``. With None, as in training, nothing is checked.
    inputs : DataFrame
        The rows that the model is about to score.

    Raises
    ------
    ProfilerError
        If most values of a column lie far outside the model's range, as in another unit.

    Examples
    --------
    >>> import pandas as pd
    >>> from profiler import Recipe
    >>> from profiler.model import fit
    >>> from profiler.tabular import check_inputs
    >>> recipe = Recipe("r", {"x": {"kind": "columns"}}, {"m": {"kind": "linear", "views": ["x"]}})
    >>> people = pd.DataFrame({"cm": [150, 190] * 10, "tall": ["no", "yes"] * 10})
    >>> model = fit(recipe, people[["cm"]], people[["tall"]], task="example").model
    >>> check_inputs(model, people[["cm"]] / 100)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    profiler.errors.ProfilerError: column 'cm': 20 of 20 values lie far outside ...
    """
    if model is not None:
        check = InputCheck(model)
        check.add(inputs)
        check.finish()


def checked_batches(model: _Model, batches: Iterable[Batch]) -> Iterator[Batch]:
    """`check_inputs` for a stream of batches. Call it in a task's ``read_batches``.

    The batches are judged together, so any warning or error comes after the last.

    Parameters
    ----------
    model : Model
        The model that is about to score them.
    batches : iterable of Dataset
        The rows to predict.

    Yields
    ------
    Dataset
        Each batch, unchanged.

    Examples
    --------
    >>> from profiler.io import Table, stream_table
    >>> from profiler.tabular import checked_batches
    >>> from profiler.tasks import Dataset, Task
    >>> class Churn(Task):
    ...     def read_batches(self, job):
    ...         frames = (Table([batch]).frame for batch in stream_table(job.source))
    ...         batches = (Dataset(rows["customer"], rows[["plan"]]) for rows in frames)
    ...         return checked_batches(job.model, batches)
    """
    check = InputCheck(model)
    for batch in batches:
        check.add(batch.inputs)
        yield batch
    check.finish()
