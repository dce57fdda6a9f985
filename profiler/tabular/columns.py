"""From a table's columns to typed columns, and on to a matrix that any learner can read."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted

from profiler.errors import require_choice
from profiler.form import Array
from profiler.tabular.cells import READERS, select, type_of
from profiler.tabular.forms import LARGEST, Chain, DateParts, Matrix, Typed
from profiler.tabular.seen import Seen
from profiler.view import FrameView, View

#: Trees cannot tell numbers below this apart, so such a column is scaled up even if not asked.
SMALLEST = 1e-6
#: A value is an outlier if it lies beyond the 5th or 95th percentile by this many times the
#: distance between the two.
OUTLIER_SPANS = 10_000


class ColumnTypes(FrameView):
    """Reads each column as a number, date, category or text. In a recipe it is ``types``.

    Parameters
    ----------
    columns : sequence of str, optional
        By default, all.
    types : mapping, optional
        The type of some columns, by name. The rest are judged by `type_of`.

    Examples
    --------
    >>> import pandas as pd
    >>> from profiler.tabular import ColumnTypes
    >>> rows = pd.DataFrame({"area": ["40", "85"], "floor": ["1", "2"]})
    >>> typed = ColumnTypes(types={"floor": "category"}).fit_transform(rows)
    >>> [str(dtype) for dtype in typed.dtypes]
    ['float64', 'category']
    """

    uses_groups = True

    def __init__(
        self, columns: Sequence[str] | None = None, types: Mapping[str, str] | None = None
    ) -> None:
        self.columns = columns
        self.types = types

    def learn(self, X: Any, y: Any, groups: Array | None = None) -> Typed:
        return _typed(X, _types(X, self.columns, self.types or {}), groups)[0]


class Columns(View):
    """Turns a table into the dense matrix that learners need. In a recipe it is ``columns``.

    Numbers are filled and standardised. Dates give a day count, month, weekday and hour. Any other
    column is one-hot encoded, and a value that was not kept encodes as zeros. It reads no label.

    Parameters
    ----------
    columns : sequence of str, optional
        By default, all.
    categories : sequence of str, default ()
        Columns to one-hot encode even if they hold numbers.
    min_rows : int, default 1
        How many rows a category needs to be kept, counting copies once. Raise it to keep rare
        values out of the model file.
    max_categories : int, default 100
        How many of a column's commonest values to keep, which bounds the width of the matrix.
    fill : bool, default True
        Fill missing numbers with the median, and flag them. Turn it off for a learner that handles
        gaps itself.
    scale : bool or sequence of str, default True
        Whether to standardise numbers, as linear models need, or which of them.

    Examples
    --------
    >>> import pandas as pd
    >>> from profiler.tabular import Columns
    >>> rows = pd.DataFrame({"area": [40, 80], "city": ["Lima", "Oslo"]})
    >>> Columns().fit_transform(rows).tolist()
    [[-1.0, 1.0, 0.0], [1.0, 0.0, 1.0]]
    """

    uses_groups = True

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

    def learn(self, X: Any, y: Any, groups: Array | None = None) -> Chain:
        forced = dict.fromkeys(select(X, self.categories), "category")
        found = _types(X, self.columns, forced)
        types = {name: "category" if one == "text" else one for name, one in found.items()}
        typed, rows = _typed(X, types, groups)
        dates = [name for name, kind in found.items() if kind == "date"]
        parts = DateParts(dates, ["days", "month", "weekday", "hour"])
        rows = parts.transform(rows).drop(columns=dates)
        return Chain([typed, parts, self._matrix(rows, groups)])

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """What each column of the output is."""
        check_is_fitted(self)
        matrix = cast(Matrix, cast(Chain, self.form_).steps[-1])
        return np.array(matrix.names, object)

    def _matrix(self, rows: pd.DataFrame, groups: Array | None) -> Matrix:
        numbers = rows.select_dtypes("number").dropna(axis=1, how="all").astype(np.float64)
        chosen = select(rows, None if self.scale is True else self.scale or ())
        scaled = numbers.columns.isin(chosen.columns)
        outliers = _outliers(numbers) & scaled
        numbers, missing = numbers.mask(outliers), numbers.isna().any()
        # Dividing by a power of two is exact, and keeps squares from overflowing or vanishing.
        units = np.ldexp(1.0, np.frexp(numbers.abs().max().to_numpy(np.float64))[1] - 1)
        numbers = numbers / units
        medians = numbers.median()
        centres = np.zeros(len(medians))
        spreads = np.where((units < SMALLEST) | (units > LARGEST), units, 1.0)
        if scaled.any():
            scaler = StandardScaler().fit(numbers.fillna(medians).loc[:, scaled])
            centres[scaled] = scaler.mean_ * units[scaled]
            # A constant column keeps the unit that it has.
            varies = (numbers.max() > numbers.min()).to_numpy()[scaled]
            spreads[scaled] = np.where(varies, scaler.scale_ * units[scaled], spreads[scaled])
        categories = rows.select_dtypes("category")
        return Matrix(
            numbers=list(numbers),
            fills=medians.to_numpy(float) * units if self.fill else np.full(len(medians), np.nan),
            centres=centres,
            spreads=spreads,
            flagged=[name for name in numbers if self.fill and missing[name]],
            categories={name: self._levels(rows[name], groups) for name in categories},
            clipped=list(numbers.columns[outliers.any(axis=0)]),
        )

    def _levels(self, cells: pd.Series, groups: Array | None) -> list[str]:
        if groups is not None:
            pairs = pd.DataFrame({"value": cells.array, "group": np.asarray(groups)})
            cells = pairs.drop_duplicates()["value"]
        counts = cells.value_counts().sort_index()
        common = counts[counts >= max(self.min_rows, 1)].nlargest(self.max_categories)
        return sorted(common.index)


def _types(X: Any, columns: Sequence[str] | None, given: Mapping[str, str]) -> dict[str, str]:
    rows = select(X, columns)
    for name in select(rows, given):
        require_choice(f"the type of {name!r}", given[name], READERS)
    return {name: given.get(name) or type_of(cells) for name, cells in rows.items()}


def _typed(X: Any, types: dict[str, str], groups: Array | None) -> tuple[Typed, pd.DataFrame]:
    """The form that reads these types, and the training rows as it reads them."""
    form = Typed(types, by_value=True)
    rows = form.transform(X)
    return replace(form, ranges=Seen.of(rows, groups).ranges), rows


def _outliers(numbers: pd.DataFrame) -> Array:
    """Values such as 99999999 among ages. Standardised with them, all the rest would look alike."""
    low = numbers.quantile(0.05, interpolation="higher")
    high = numbers.quantile(0.95, interpolation="lower")
    reach = ((high - low) * OUTLIER_SPANS).where(high > low)
    return np.asarray((numbers < low - reach) | (numbers > high + reach), bool)
