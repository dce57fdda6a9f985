"""From a table's columns to typed columns, and on to a matrix that any learner can read."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted

from profiler.errors import require_choice
from profiler.form import Array
from profiler.tabular.cells import READERS, select, type_of
from profiler.tabular.forms import LARGEST, Chain, DateParts, Matrix, Typed
from profiler.view import View


class ColumnTypes(View):
    """Reads each of ``columns`` (default: all) as a number, date, category or text.

    ``types`` settles a column by name; the rest are judged by `type_of`.
    """

    def __init__(
        self, columns: Sequence[str] | None = None, types: Mapping[str, str] | None = None
    ) -> None:
        self.columns = columns
        self.types = types

    def learn(self, X: Any, y: Any) -> Typed:
        rows, given = select(X, self.columns), self.types or {}
        for name in select(rows, given):
            require_choice(f"the type of {name!r}", given[name], READERS)
        return Typed({name: given.get(name) or type_of(cells) for name, cells in rows.items()})


class Columns(View):
    """Turns ``columns`` (default: all) into a dense matrix. It reads no label.

    Numbers are filled with their median, flagged where missing, and standardised. ``scale`` may
    name the ones to standardise, and ``fill=False`` leaves gaps for a learner that reads them.
    Dates give a day count, month, weekday and hour. Any other column, and those named in
    ``categories``, is one-hot encoded: its ``max_categories`` commonest values that have
    ``min_rows`` rows. No other value is stored, and all of them encode as zeros.
    """

    def __init__(
        self,
        columns: Sequence[str] | None = None,
        categories: Sequence[str] = (),
        min_rows: int = 1,
        max_categories: int = 100,
        fill: bool = True,
        scale: bool | Sequence[str] = True,
    ) -> None:
        self.columns = columns
        self.categories = categories
        self.min_rows = min_rows
        self.max_categories = max_categories
        self.fill = fill
        self.scale = scale

    def learn(self, X: Any, y: Any) -> Chain:
        forced = dict.fromkeys(select(X, self.categories), "category")
        found = ColumnTypes(self.columns, forced).learn(X, None).types
        typed = Typed({name: "category" if one == "text" else one for name, one in found.items()})
        dates = [name for name, kind in found.items() if kind == "date"]
        parts = DateParts(dates, ["days", "month", "weekday", "hour"])
        rows = parts.transform(typed.transform(X)).drop(columns=dates)
        return Chain([typed, parts, self._matrix(rows)])

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """What each column of the output is."""
        check_is_fitted(self)
        matrix = cast(Matrix, cast(Chain, self.form_).steps[-1])
        return np.array(matrix.names, object)

    def _matrix(self, rows: pd.DataFrame) -> Matrix:
        numbers = rows.select_dtypes("number").dropna(axis=1, how="all").astype(np.float64)
        numbers = numbers.clip(-LARGEST, LARGEST)
        medians = numbers.median()
        centres, spreads = np.zeros(len(medians)), np.ones(len(medians))
        chosen = select(rows, None if self.scale is True else self.scale or ())
        scaled = numbers.columns.isin(chosen.columns)
        if scaled.any():
            scaler = StandardScaler().fit(numbers.fillna(medians).loc[:, scaled])
            centres[scaled], spreads[scaled] = scaler.mean_, scaler.scale_
        return Matrix(
            numbers=list(numbers),
            fills=medians.to_numpy(np.float64) if self.fill else np.full(len(medians), np.nan),
            centres=centres,
            spreads=spreads,
            flagged=[name for name in numbers if self.fill and numbers[name].hasnans],
            categories={name: self._levels(rows[name]) for name in rows.select_dtypes("category")},
        )

    def _levels(self, cells: pd.Series) -> list[str]:
        counts = cells.value_counts().sort_index()
        common = counts[counts >= max(self.min_rows, 1)].nlargest(self.max_categories)
        return sorted(common.index)
