"""Which columns hold dates, and which of them dates a row."""

import re
from collections.abc import Sequence

from profiler.errors import AmbiguousError, ProfilerError
from profiler.io import evidence, headings
from profiler.io.evidence import Column, Sample
from profiler.io.header import Headings
from profiler.io.headings import TEXT_NAMES, key

_STAMP = re.compile(r"(?i)[_ ](time|date|at|dt|ts)$|时间$|日期$")
_HAS_DIGIT = re.compile(r".*\d.*")


def dated_columns(sample: Sample) -> list[Column]:
    """The columns of dates or times, the likeliest to date a row first."""
    ranks = {name: rank for rank, name in enumerate(headings.TIME_NAMES)}
    found = [
        one
        for one in sample
        if key(one.name) not in TEXT_NAMES
        and not one.is_prose
        and (
            key(one.name) in ranks
            or one.is_time
            or (_STAMP.search(one.name) and one.mostly(_HAS_DIGIT))
        )
    ]
    return sorted(found, key=lambda one: ranks.get(key(one.name), len(ranks)))


def find_time(
    sample: Sample,
    dates: list[str],
    bounds: Sequence[str],
    trained: str | None,
    needed: bool = False,
) -> str | None:
    """The column that dates a row. A doubt is an error if it is ``needed`` or has ``bounds``."""
    columns = [sample.columns[name] for name in dates]
    # A clock time alone, a weekday, a duration or a birthday cannot date a row.
    found = [
        one.name
        for one in columns
        if not one.values or (one.length >= 5 and one.mostly(_HAS_DIGIT, share=0.5))
        if not one.mostly(evidence.CLOCK) and not headings.names_a_date_of_the_user(one.name)
    ]
    exact = [name for name in found if key(name) in headings.EVENT_TIMES]
    own = Headings(dates).named(trained) if trained else None
    are_days = all(key(name) in headings.EVENT_DAYS for name in found)
    found = [own] if own else exact[:1] or (found[:1] if are_days else found)
    if len(found) > 1 and (bounds or needed):
        raise AmbiguousError(
            f"cannot tell which column of {sample.name} dates its rows",
            {f"{name!r} does": {"time_column": name} for name in found[:5]},
        )
    clocks = [one.name for one in columns if one.mostly(evidence.CLOCK)]
    is_day = len(found) == 1 and sample.columns[found[0]].length <= 11 and not exact
    if clocks and is_day and any(":" in bound for bound in bounds):
        raise ProfilerError(
            f"{sample.name} has the day in {found[0]!r} and the time in {clocks[0]!r}; give whole "
            "days to --since and --until, or put both in one column"
        )
    return found[0] if len(found) == 1 else None
