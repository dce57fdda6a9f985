"""What the views of a table have learned. All but `Matrix` turn a frame into a frame."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from profiler.form import Array, Encoder
from profiler.io.strings import STRING
from profiler.learn.forms import Trees
from profiler.tabular.cells import READERS, as_categories, as_dates, as_numbers, select
from profiler.tabular.seen import Range, Seen

#: Numbers are cut to this size, which single precision holds with room to spare.
LARGEST = 1e30
#: A column that had extreme outliers in training is clipped at this many standard deviations.
CLIPPED_DEVIATIONS = 10
DATE_PARTS: dict[str, Callable[[pd.Series], pd.Series]] = {
    "days": lambda dates: (dates - pd.Timestamp(0)) / pd.Timedelta(days=1),
    "year": lambda dates: dates.dt.year,
    "month": lambda dates: dates.dt.month,
    "day": lambda dates: dates.dt.day,
    "weekday": lambda dates: dates.dt.day_name().astype("category"),
    "hour": lambda dates: dates.dt.hour,
}


@dataclass(frozen=True, eq=False)
class Chain(Encoder, kind="tabular.chain"):
    """Encoders, each reading the one before."""

    steps: list[Encoder]

    @property
    def seen(self) -> Seen:
        return Seen.by(self.steps)

    def transform(self, rows: Any) -> Any:
        for step in self.steps:
            rows = step.transform(rows)
        return rows


@dataclass(frozen=True, eq=False)
class Typed(Encoder, kind="tabular.typed"):
    """Some columns, each read as its type."""

    types: dict[str, str]
    #: As for `as_categories`.
    by_value: bool = False
    ranges: dict[str, Range] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.require(set(self.types.values()) <= READERS.keys(), "unknown column type")

    @property
    def seen(self) -> Seen:
        return Seen(self.ranges, by_value=self.by_value)

    def transform(self, rows: Any) -> pd.DataFrame:
        rows = select(rows, self.types)
        readers = READERS | {"category": lambda cells: as_categories(cells, self.by_value)}
        return _adding(rows, {name: readers[kind](rows[name]) for name, kind in self.types.items()})


@dataclass(frozen=True, eq=False)
class Matrix(Encoder, kind="tabular.matrix"):
    """Numbers, then flags for where they are missing, then a column for each category."""

    numbers: list[str]
    #: What stands in for a missing number; NaN leaves it missing.
    fills: Array
    centres: Array
    spreads: Array
    flagged: list[str]
    categories: dict[str, list[str]]
    #: The numbers that are cut at `CLIPPED_DEVIATIONS`.
    clipped: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        shapes = {self.fills.shape, self.centres.shape, self.spreads.shape}
        self.require(shapes == {(len(self.numbers),)}, "arrays do not match the columns")
        self.require(set(self.flagged) <= set(self.numbers), "a flag has no column")

    @property
    def seen(self) -> Seen:
        return Seen(categories=self.categories)

    @property
    def names(self) -> list[str]:
        """What each column of the output is."""
        levels = [f"{name}={one}" for name, known in self.categories.items() for one in known]
        return [*self.numbers, *(f"{name} missing" for name in self.flagged), *levels]

    def transform(self, rows: Any) -> Array:
        rows = select(rows, [*self.numbers, *self.categories])
        matrix = np.zeros((len(rows), len(self.names)), np.float32)
        numbers = rows[self.numbers].to_numpy(np.float64)
        filled = np.where(np.isnan(numbers), self.fills, numbers)
        most = np.where(np.isin(self.numbers, self.clipped), CLIPPED_DEVIATIONS, LARGEST)
        with np.errstate(over="ignore"):
            scaled = np.clip((filled - self.centres) / self.spreads, -most, most)
        start = len(self.numbers) + len(self.flagged)
        matrix[:, :start] = np.hstack([scaled, rows[self.flagged].isna()])
        for name, known in self.categories.items():
            level = _positions(rows[name], known)
            matrix[level >= 0, start + level[level >= 0]] = 1
            start += len(known)
        return matrix


@dataclass(frozen=True, eq=False)
class Imputed(Encoder, kind="tabular.imputed"):
    """Fills each column's gaps with what a forest makes of other columns."""

    predictors: dict[str, Encoder]
    forests: dict[str, Trees]

    def __post_init__(self) -> None:
        self.require(self.predictors.keys() == self.forests.keys(), "forests do not match columns")

    @property
    def seen(self) -> Seen:
        return Seen.by(self.predictors.values())

    def transform(self, rows: Any) -> pd.DataFrame:
        filled = {}
        for name, cells in select(rows, self.forests).items():
            filled[name] = numbers = as_numbers(cells).to_numpy(copy=True)
            if (gaps := np.isnan(numbers)).any():
                features = self.predictors[name].transform(rows)[gaps]
                numbers[gaps] = self.forests[name].scores(features)[:, 0]
        return _adding(rows, filled)


@dataclass(frozen=True, eq=False)
class Lookup(Encoder, kind="tabular.lookup"):
    """Adds the columns ``names``, looked up by a category."""

    column: str
    categories: list[str]
    names: list[str]
    #: A row for each category, and a last row for categories that were never seen.
    table: Array
    #: As for `as_categories`.
    by_value: bool = False

    def __post_init__(self) -> None:
        shape = len(self.categories) + 1, len(self.names)
        self.require(self.table.shape == shape, "the table does not match its categories")

    @property
    def seen(self) -> Seen:
        return Seen(categories={self.column: self.categories}, by_value=self.by_value)

    def transform(self, rows: Any) -> pd.DataFrame:
        cells = as_categories(select(rows, [self.column])[self.column], self.by_value)
        found = self.table[_positions(cells, self.categories)]
        return _adding(rows, dict(zip(self.names, found.T, strict=True)))


@dataclass(frozen=True, eq=False)
class Binned(Encoder, kind="tabular.binned"):
    """Adds ``<column>_bin``: the category of the interval that a number is in."""

    edges: dict[str, list[float]]

    def transform(self, rows: Any) -> pd.DataFrame:
        bins = {}
        for name, cells in select(rows, self.edges).items():
            ends = [-np.inf, *self.edges[name], np.inf]
            labels = [f"[{low:.15g},{high:.15g})" for low, high in pairwise(ends)]
            bins[f"{name}_bin"] = pd.cut(as_numbers(cells), ends, right=False, labels=labels)
        return _adding(rows, bins)


@dataclass(frozen=True, eq=False)
class DateParts(Encoder, kind="tabular.date-parts"):
    """Adds ``<column>_<part>`` for each of some `DATE_PARTS`."""

    columns: list[str]
    parts: list[str]

    def __post_init__(self) -> None:
        self.require(set(self.parts) <= DATE_PARTS.keys(), "unknown part of a date")

    def transform(self, rows: Any) -> pd.DataFrame:
        dates = {name: as_dates(cells) for name, cells in select(rows, self.columns).items()}
        parts = {f"{n}_{part}": DATE_PARTS[part](dates[n]) for n in dates for part in self.parts}
        return _adding(rows, parts)


@dataclass(frozen=True, eq=False)
class Crossed(Encoder, kind="tabular.crossed"):
    """Adds ``<one>_x_<other>``: the category of each combination of some columns."""

    groups: list[list[str]]
    #: As for `as_categories`.
    by_value: bool = False

    def __post_init__(self) -> None:
        self.require(all(len(group) > 1 for group in self.groups), "a cross needs two columns")

    def transform(self, rows: Any) -> pd.DataFrame:
        crosses = {}
        for group in self.groups:
            columns = (cells for _, cells in select(rows, group).items())
            first, *rest = (as_categories(cells, self.by_value).astype(STRING) for cells in columns)
            combined = first.str.cat([one.to_numpy() for one in rest], sep=" & ")
            crosses["_x_".join(group)] = combined.astype("category")
        return _adding(rows, crosses)


@dataclass(frozen=True, eq=False)
class Divided(Encoder, kind="tabular.divided"):
    """Adds ``<one>_per_<other>`` for each pair; missing where the other is zero."""

    pairs: list[list[str]]

    def __post_init__(self) -> None:
        self.require(
            all(len(set(pair)) == len(pair) == 2 for pair in self.pairs),
            "a ratio needs two columns",
        )

    def transform(self, rows: Any) -> pd.DataFrame:
        ratios = {}
        for pair in self.pairs:
            above, below = (as_numbers(cells) for _, cells in select(rows, pair).items())
            ratios["_per_".join(pair)] = as_numbers(above / below)
        return _adding(rows, ratios)


def _adding(rows: Any, columns: Mapping[str, Any]) -> pd.DataFrame:
    """A new frame in which ``columns`` replace or follow those of ``rows``."""
    return pd.DataFrame({**dict(select(rows).items()), **columns}, index=rows.index)


def _positions(categories: pd.Series, known: Iterable[str]) -> Array:
    """Where each cell stands in ``known``; -1 if it does not."""
    return np.asarray(pd.Index(known, dtype=object).get_indexer(categories.to_numpy(object)))
