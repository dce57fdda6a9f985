"""What time a log covers: its whole days, the day that comes next, and whether it has hours."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from profiler import notices
from profiler.tabular import stray_days
from profiler_tianchi.days import listed, written

#: A day with this share of its events in one hour was written without hours.
_ONE_HOUR = 0.95
#: Fewer events than this may fall in one hour, or fail to come, by chance.
_FEWEST_EVENTS = 30
#: The last day is cut short if this share of a usual day's events come after its last one.
_CUT_SHORT = 0.1
#: With this share still to come, it is the day to predict.
_ONLY_BEGUN = 0.5
_DAYS_COMPARED = 14


@dataclass(frozen=True, eq=False)
class Coverage:
    """Judgements on the number of ``events`` of each day (a row) and hour (a column)."""

    events: pd.DataFrame

    @cached_property
    def strays(self) -> list[int]:
        return stray_days(self.events.sum(axis=1))

    @property
    def whole_days(self) -> pd.Index:
        """The days that are learned from and scored."""
        return self._real.index[:-1] if self._to_come else self._real.index

    @property
    def next_day(self) -> int:
        """The day to predict unless another is asked for."""
        last = int(self._real.index[-1])
        begun = self._to_come >= _ONLY_BEGUN and last - 1 in self._real.index
        return last if begun else last + 1

    @cached_property
    def days_without_hours(self) -> list[int]:
        """The days whose events are all at midnight, or all days if the log has but one hour."""
        hourly = self._real.sum()
        beyond_chance = hourly.idxmax() == 0 or hourly.sum() >= _FEWEST_EVENTS
        if beyond_chance and hourly.max() >= _ONE_HOUR * hourly.sum():
            return [int(day) for day in self.events.index]
        daily = self._real.sum(axis=1)
        at_midnight = (self._real[0] >= _ONE_HOUR * daily) & (daily >= _FEWEST_EVENTS)
        # After a day with hours, a small last day at midnight has only just begun.
        if (
            len(daily) > 1
            and not at_midnight.iloc[-2]
            and daily.iloc[-1] < daily.median() * _ONLY_BEGUN
        ):
            at_midnight.iloc[-1] = False
        return [int(day) for day in daily.index[at_midnight]]

    @cached_property
    def usual_hour(self) -> int | None:
        """The hour that stands in for a missing one; None if most days have no hours.

        Two thirds of the events come before it. It is later than the median because tomorrow's
        purchases mostly follow today's last visits.
        """
        timed = self._real.drop(self.days_without_hours, errors="ignore")
        if len(timed) <= len(self._real) / 2:
            return None
        so_far = timed.sum().cumsum()
        return int((so_far >= so_far.iloc[-1] * 2 / 3).idxmax())

    def report(self) -> None:
        """Say which days were not taken at face value."""
        first, last = (written(day) for day in self._real.index[[0, -1]])
        if self.strays:
            count = int(self.events.loc[self.strays].to_numpy().sum())
            notices.warning(
                "The log is taken to run from %s to %s. Outside that it has only %s stray "
                "event(s), on %s.",
                *(first, last, f"{count:,}", listed(self.strays)),
            )
        if self._to_come:
            notices.warning(
                "The log stops before %02d:00 on %s, when %.0f%% of a usual day is still to come. "
                "By default that day is not learned from or scored, and %s is predicted.",
                *(self._last_hours.iloc[-1] + 1, last, 100 * self._to_come),
                written(self.next_day),
            )

    @cached_property
    def _real(self) -> pd.DataFrame:
        return self.events.drop(self.strays)

    @cached_property
    def _last_hours(self) -> pd.Series:
        """The hour of the last event of each real day that has hours."""
        timed = self._real.drop(self.days_without_hours, errors="ignore")
        return (timed > 0).mul(timed.columns).max(axis=1)

    @cached_property
    def _to_come(self) -> float:
        """The share of a usual day that the last day lacks if it is cut short, or else 0."""
        if self._real.index[-1] not in self._last_hours.index[1:]:
            return 0.0
        hour, earlier = self._last_hours.iloc[-1], self._last_hours.iloc[-_DAYS_COMPARED - 1 : -1]
        usual = self._real.loc[earlier.index].mean()
        lacking = usual[usual.index > hour].sum()
        share = float(lacking / usual.sum())
        beyond_chance = hour < earlier.min() and (lacking >= _FEWEST_EVENTS or hour == 0)
        return share if beyond_chance and share >= _CUT_SHORT else 0.0
