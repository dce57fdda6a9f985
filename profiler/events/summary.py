"""The view of a field's summary statistics."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from profiler import limits
from profiler.errors import ProfilerError
from profiler.events.arrays import count_users, ids_of, names_of, require_field
from profiler.events.forms import SummaryScaler
from profiler.events.terms import band_edges
from profiler.form import Array
from profiler.io.fields import ACTION, EVENT_KINDS, VALUE, kind_of, time_fields
from profiler.view import View

#: The commonest actions get a share each, and fewer of them get statistics of a value.
LISTED_ACTIONS, ACTIONS_OF_VALUES = 24, 4
#: Fewer measures than this are scaled as this many are, so that none of them outweighs the rest.
FEW_MEASURES = 8


class Summary(View):
    """Standardised statistics of each user's events in one field.

    ==========  ===================================================================================
    items       how often two are the same; their count, and that of distinct ones
    actions     the same, and the share of each common action
    values      mean, deviation, least, most and sum; the share of each band, and of missing ones
    times       shares of hours and weekdays, events a visit, visits a day, gaps and the latest gap
    ==========  ===================================================================================

    Counts and sums grow with the length of a log, so they are left out if the users have a field
    of times. So is any measure that did not vary in training. One that a user lacks is 0.

    Parameters
    ----------
    column : str
        Any field of events, such as ``"value:price"``.
    by : str, optional
        For values, a field of actions. The commonest actions then get statistics of their own.
    bands : int, default 8
        How many bands values are cut into.
    length : float, optional
        Scale the output so that a row has about this length, to balance it against other views.
        By default each column has deviation 1.

    Examples
    --------
    >>> import pandas as pd
    >>> users = pd.DataFrame({"action:type": [["view", "view"], ["view", "buy"]] * 5})
    >>> Summary("action:type").fit(users).get_feature_names_out().tolist()[-2:]
    ['action:type share of view', 'action:type share of buy']
    """

    uses_groups: ClassVar[bool] = True

    def __init__(
        self, column: str = "", by: str | None = None, bands: int = 8, length: float | None = None
    ) -> None:
        self.column = column
        self.by = by
        self.bands = bands
        self.length = length

    def learn(self, X: Any, y: Any, groups: Array | None = None) -> SummaryScaler:
        require_field("column", self.column, *EVENT_KINDS)
        edges, actions, kind = np.zeros(0), [], kind_of(self.column)
        if self.by is not None:
            require_field("with by, column", self.column, VALUE)
            require_field("by", self.by, ACTION)
            actions = _common_actions(X, self.by, groups)[:ACTIONS_OF_VALUES]
        if kind == VALUE:
            if self.bands < 1:
                raise ProfilerError(f"bands must be from 1 up; got {self.bands}")
            edges = band_edges(X, self.column, groups, self.bands)
        elif kind == ACTION:
            actions = _common_actions(X, self.column, groups)[:LISTED_ACTIONS]
        totals, nothing = not time_fields(getattr(X, "columns", ())), np.zeros(0)
        scaler = SummaryScaler(self.column, self.by, totals, edges, actions, [], nothing, nothing)
        measures = pd.DataFrame(scaler.measure(X))
        if groups is not None:
            measures = measures[~pd.Index(groups).duplicated()]
        # The mean of a measure that only a few users have would tell of them.
        has_enough = measures.count() >= limits.READABLE_TERM_USERS
        measures = measures.loc[:, has_enough & (measures.std() > 1e-9)]
        centre, spread = (one.to_numpy(np.float32) for one in (measures.mean(), measures.std()))
        names = list(measures.columns)
        scale = 1.0 if self.length is None else self.length / max(len(names), FEW_MEASURES) ** 0.5
        return replace(scaler, names=names, centre=centre, spread=spread, scale=scale)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The field, and what each column of the output measures."""
        check_is_fitted(self)
        assert isinstance(self.form_, SummaryScaler)
        return np.array([f"{self.column} {name}" for name in self.form_.names], object)


def _common_actions(rows: Any, field: str, groups: Array | None) -> list[str]:
    actions = ids_of(rows, field)
    keys, users = count_users(actions.hashes, actions.owners, groups)
    return names_of(actions, keys[users >= limits.READABLE_TERM_USERS])
