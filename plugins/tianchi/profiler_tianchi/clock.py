"""What a model remembers of its log's times, so that later logs are read alike."""

from dataclasses import dataclass

from profiler import Form, Model, notices
from profiler_tianchi.coverage import Coverage
from profiler_tianchi.days import listed


@dataclass(frozen=True, eq=False)
class Clock(Form, kind="tianchi.clock"):
    """How the times that a model learned from were read."""

    #: The ``--timezone`` of training.
    timezone: str | None
    #: The hour to assume where a log has none; None if the model learned from dates alone.
    usual_hour: int | None

    def __post_init__(self) -> None:
        self.require(self.usual_hour in (None, *range(24)), "the hour is out of range")


def clock_of(model: Model) -> Clock | None:
    """None for a model from before zones, which read UTC as local and a bare date as midnight."""
    clock = model.extras.get("clock")
    return clock if isinstance(clock, Clock) else None


def replacement_hours(coverage: Coverage, model: Model | None) -> tuple[list[int], int]:
    """The days whose events are all to be put at one hour, and that hour. Says what it decides.

    Read as midnight, yesterday's events would look a day old to a model that learned from hours,
    and it would predict next to nothing. ``model`` is None in training.
    """
    lacking = coverage.days_without_hours
    if model is None:
        hour = coverage.usual_hour
    elif not model.members:
        return [], 0
    elif clock := clock_of(model):
        hour = clock.usual_hour
    else:
        if lacking:
            notices.warning(
                "The log has days without hours, which this older model reads as midnight. If it "
                "learned from hours, it will predict too few pairs: train it again."
            )
        return [], 0

    every_day = [int(day) for day in coverage.events.index]
    if hour is None:
        if model is None:
            notices.info("The log has dates without hours, so only the days are learned from.")
        elif lacking != every_day:
            notices.info("The model learned from dates alone, so the log's hours are not used.")
        return every_day, 0
    if lacking:
        notices.warning(
            "The log has no hours%s. Those events are put at %02d:00, a usual hour in training; "
            "real hours give better predictions.",
            "" if lacking == every_day else f" on {listed(lacking)}",
            hour,
        )
    return lacking, hour
