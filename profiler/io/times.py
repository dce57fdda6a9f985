"""Dates and times as people and programs write them, time zones, and windows of time.

A cell is a clock time, which states no zone, or an instant: a Unix time, or a time with an offset
or ``Z``. An offset such as +08:00 also gives the writer's local time. UTC does not, however it is
spelled, because programs store times in UTC wherever their users are.
"""

import re
import zoneinfo
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo
from datetime import timezone as fixed_zone
from functools import cache
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from profiler.errors import ProfilerError
from profiler.io.strings import STRING, to_pandas
from profiler.io.values import Ambiguous, checked

_YEAR_FIRST = r"^(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?)日?"
_YEAR_LAST = r"^(\d\d?)([-/.])(\d\d?)[-/.](\d{4}|\d\d)\b"
_MONTH_NAME = r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DAY_AND_YEAR = rf"(?=(?s:.*){_MONTH_NAME})\D*\d\d?(?:st|nd|rd|th)?\W.*\d\d"
_CLOCK = r"(?::\d\d|^\d{4}-\d\d?-\d\d? \d+)(?:\.\d+)?(?: ?[AaPp][Mm])?"
_ZONE = r"(?:UTC|GMT)? ?[+-]\d\d?(?::?\d\d)?|[Zz]|UTC|GMT"
# The zone's name may follow its offset, as in JavaScript, Java and Go. Weibo puts the year last.
_ZONE_NAME = r" ?\(.*\)|\[.*\]| [A-Z]{3,5}"
_ZONED = rf"^(?P<time>.*?{_CLOCK}) ?(?P<zone>{_ZONE})(?:{_ZONE_NAME})?(?P<rest>(?: .*)?)$"
_YEAR = r"\b([0-9]{4})\b"
_CALENDAR_CYCLE = np.timedelta64(146_097, "D")
_LONGEST_OFFSET = timedelta(hours=14)
_EARLIEST, _LATEST = pd.Timestamp("0001-01-03"), pd.Timestamp("9999-12-29")
_EXCEL_DAY = r"[2-6][0-9]{4}(?:\.[0-9]+)?"
# Seconds, milliseconds, microseconds or nanoseconds. 2014111818 and longer are dates instead.
_UNIX_TIME = r"(?:[12][0-9]{8}|(?:1[0-9]|[3-9])[0-9]{8}(?:[0-9]{3}){0,3})(?:\.[0-9]+)?"
_ISO_CLOCK = r"\d{4}-\d\d-\d\d(?:[T ]\d\d(?::\d\d(?::\d\d(?:\.\d{1,6})?)?)?)?"
_ISO_ZONE = r"(?:Z|[+-](?:0\d|1[0-3]):[0-5]\d)$"
_GIVE_ZONE = "give --timezone, such as Asia/Shanghai, +08:00 or UTC"


def parse_dates(
    cells: pd.Series,
    counts: bool = True,
    timezone: str | None = None,
    day_first: bool | None = None,
) -> pd.Series:
    """Read dates and times, as people and programs write them, into local clock times.

    Parameters
    ----------
    cells : Series of str
        The column to read.
    counts : bool, default True
        Read bare digits too: 20141118, Unix times and Excel's day numbers. Turn it off when the
        column might hold plain numbers.
    timezone : str, optional
        An IANA name or an offset, to which instants are converted. Without it, a time with an
        offset keeps the clock that it shows, and a UTC or Unix time is an error. ``day_first`` says
    how to read 1/11/2001; by default the other cells must show it.
    day_first : bool, optional
        Whether 1/11/2001 has the day first. By default the other cells must show it.

    Returns
    -------
    Series
        Times without a zone, and NaT where a cell is empty or is not a date.

    Examples
    --------
    >>> import pandas as pd
    >>> from profiler.io import parse_dates
    >>> parse_dates(pd.Series(["2024-02-29T17:30Z"]), timezone="Asia/Shanghai")[0]
    Timestamp('2024-03-01 01:30:00')
    """
    zone = None if timezone is None else parse_zone(timezone)

    def local(written: pd.Series) -> pd.Series:
        clock, offset = _read(written, counts, day_first)
        if zone is None:
            _refuse_utc(written, offset)
            return clock
        instants = (clock - offset).where(clock.between(_EARLIEST, _LATEST)).dt.tz_localize(UTC)
        return instants.dt.tz_convert(zone).dt.tz_localize(None).fillna(clock)

    return _each_distinct(cells, local)


def parse_dates_as_written(cells: pd.Series, counts: bool = True) -> pd.Series:
    """Like `parse_dates`, but needing no zone: a final offset is dropped, and the rest is UTC.

    This tells whether cells are dates. Saved table models also depend on its exact results.
    """

    def as_written(written: pd.Series) -> pd.Series:
        final_offset = r"(:\d\d(?:\.\d+)?) ?(?:Z|UTC|[+-]\d\d:?(?:\d\d)?)$"
        text = _standardised(written, counts).str.replace(final_offset, r"\1", regex=True)
        clock = _clock_times(text, counts)
        return clock.fillna(_unix_times(text).dt.round("s")) if counts else clock

    return _each_distinct(cells, as_written)


def needs_zone(cells: pd.Series, day_first: bool | None = None) -> bool:
    """Whether any cell is a UTC or Unix time, which does not give the local hour."""
    return bool((_read(cells, True, day_first)[1] == timedelta(0)).any())


@cache
def parse_zone(name: str) -> tzinfo:
    """The zone of an IANA name, in any case, or of an offset such as +08:00 or UTC+8."""
    text = str(name).strip().upper()
    if (offset := _offset(text)) is not None:
        return fixed_zone(offset)
    for known in zoneinfo.available_timezones():
        if known.upper() == text:
            return zoneinfo.ZoneInfo(known)
    raise ProfilerError(
        f"--timezone must be a name such as Asia/Shanghai or an offset such as +08:00, not {name!r}"
    )


@dataclass(frozen=True)
class Window:
    """The times that --since and --until keep, both ends included.

    A bound is aware if it is an instant and naive if it is a clock time. Instants compare as
    instants and clock times as clock times; comparing one with the other takes a zone.
    """

    since: datetime | None
    until: datetime | None
    timezone: str | None = None
    #: How cells such as 1/11/2001 are read, where that is known.
    day_first: bool | None = None

    @classmethod
    def of(
        cls, since: str | date | None, until: str | date | None, timezone: str | None = None
    ) -> Self | None:
        """The window of these options, or None if it has no bound. A date is that whole day."""
        if timezone is not None:
            parse_zone(timezone)
        if since is None and until is None:
            return None
        window = cls(_bound(since, "since"), _bound(until, "until"), timezone)
        if window._is_reversed():
            raise ProfilerError(f"--since {since} is after --until {until}")
        return window

    def contains(self, cells: pd.Series, where: Callable[[Any], str]) -> pd.Series:
        """Which cells are inside; an empty one is not. ``where`` places an index, for errors."""
        text = cells.astype(STRING).fillna("")
        return checked(text, lambda t: _each_distinct(t, self._inside), "date", where) == 1

    def instants(self) -> tuple[datetime | None, datetime | None]:
        """The first and last instant, in UTC, for a column of instants."""
        return self._instant("since"), self._instant("until")

    def clock_times(self) -> tuple[datetime | None, datetime | None]:
        """The first and last local time, naive, for a column of dates or of clock times."""
        return self._clock_time("since"), self._clock_time("until")

    def _inside(self, written: pd.Series) -> pd.Series:
        """1 for a time inside, 0 for one outside, and NaN for a cell that is no time."""
        clock, offset = _read(written, True, self.day_first)
        is_instant = offset.notna()
        inside = clock.notna()
        for end, bound in (("since", self.since), ("until", self.until)):
            if bound is None:
                continue
            keeps = pd.Series.ge if end == "since" else pd.Series.le
            if self.timezone is not None:
                by_instant = keeps((clock - offset).dt.tz_localize(UTC), self._instant(end))
                inside &= by_instant.where(is_instant, keeps(clock, self._clock_time(end)))
            elif bound.tzinfo is None:
                _refuse_utc(written, offset)
                inside &= keeps(clock, bound)
            else:
                if len(zoneless := written[clock.notna() & ~is_instant]):
                    reason = f"states no zone, but --{end} is an instant; {_GIVE_ZONE}"
                    raise Ambiguous(zoneless.iloc[0], reason)
                inside &= keeps((clock - offset).dt.tz_localize(UTC), bound)
        return inside.astype(float).where(clock.notna())

    def _instant(self, end: str) -> datetime | None:
        bound: datetime | None = getattr(self, end)
        if bound is None or bound.tzinfo is not None:
            return bound and bound.astimezone(UTC)
        zone = self._zone(f"--{end} is a local time, but the data's times are instants")
        # Where daylight saving repeats an hour, the window takes in both. Where it skips one,
        # the bound moves to the change of the clocks.
        shift: Literal["shift_forward", "shift_backward"]
        widest, shift = (min, "shift_forward") if end == "since" else (max, "shift_backward")
        readings = [pd.Timestamp(bound).tz_localize(zone, dst, shift) for dst in (True, False)]
        instant: datetime = widest(readings).tz_convert(UTC).floor("us").to_pydatetime()
        return instant

    def _clock_time(self, end: str) -> datetime | None:
        bound: datetime | None = getattr(self, end)
        if bound is None or bound.tzinfo is None:
            return bound
        zone = self._zone(f"--{end} is an instant, but the data's times state no zone")
        return bound.astimezone(zone).replace(tzinfo=None)

    def _zone(self, why_needed: str) -> tzinfo:
        if self.timezone is None:
            raise ProfilerError(f"{why_needed}; {_GIVE_ZONE}")
        return parse_zone(self.timezone)

    def _is_reversed(self) -> bool:
        since, until = self.since, self.until
        if since is None or until is None:
            return False
        if since.tzinfo == until.tzinfo:
            return since > until
        if self.timezone is None:  # then only if it is so in every zone
            return since.replace(tzinfo=UTC) - until.replace(tzinfo=UTC) > _LONGEST_OFFSET
        first, last = self.instants()
        return bool(first and last and first > last)


def _bound(given: str | date | None, end: str) -> datetime | None:
    """The first time that --since keeps, or the last that --until does."""
    if given is None:
        return None
    written = pd.Series([str(given)], dtype=STRING)
    try:
        clock, offset = (part.iloc[0] for part in _read(written, counts=True))
    except Ambiguous as doubt:
        raise ProfilerError(f"--{end} {doubt}") from None
    if pd.isna(clock):
        raise ProfilerError(f"--{end} must be a date such as 2024-03-01, not {given!r}")
    # 0001-01-01 and 9999-12-31 stand for "no limit", and would overflow in another zone.
    time: datetime = min(max(clock, _EARLIEST), _LATEST).to_pydatetime()
    if pd.notna(offset):
        return (time - timedelta(seconds=offset.total_seconds())).replace(tzinfo=UTC)
    states_clock = re.search(r":|^\d{4}-\d+-\d+ \d", _standardised(written, counts=True).iloc[0])
    if end == "until" and not states_clock and clock == clock.normalize():
        return datetime.combine(time, datetime.max.time())
    return time


def _each_distinct(cells: pd.Series, parse: Callable[[pd.Series], pd.Series]) -> pd.Series:
    codes, distinct = pd.factorize(cells.astype(STRING).fillna(""))
    parsed = parse(pd.Series(distinct, dtype=STRING))
    return pd.Series(parsed.to_numpy()[codes], index=cells.index, name=cells.name)


def _refuse_utc(written: pd.Series, offset: pd.Series) -> None:
    if len(in_utc := written[offset == timedelta(0)]):
        reason = f"is a UTC or Unix time, which does not give the local day; {_GIVE_ZONE}"
        raise Ambiguous(in_utc.iloc[0], reason)


def _read(
    written: pd.Series, counts: bool, day_first: bool | None = None
) -> tuple[pd.Series, pd.Series]:
    """The clock that each cell shows, and its offset from UTC: NaT if it states none."""
    if (plain := _read_plain(written, counts, day_first)) is not None:
        return plain
    text = _standardised(written, counts, day_first)
    parts = pc.extract_regex(pa.array(text), _ZONED)
    time, zones, rest = (to_pandas(pc.struct_field(parts, n)) for n in range(3))
    offsets = {zone: _offset(zone.upper()) for zone in zones.dropna().unique()}
    offset = pd.to_timedelta(zones.map(offsets)).dt.as_unit("us")
    text = text.where(zones.isna(), (time + rest).where(offset.notna(), ""))
    clock = _clock_times(text, counts)
    if counts:
        unix = _unix_times(text)
        clock, offset = clock.fillna(unix), offset.mask(unix.notna(), timedelta(0))
    return clock, offset.where(clock.notna())


def _read_plain(
    written: pd.Series, counts: bool, day_first: bool | None
) -> tuple[pd.Series, pd.Series] | None:
    """`_read` for a column that a program wrote, which Arrow reads with next to no rewriting."""
    text = written.where(written != "")

    def all_match(pattern: str) -> bool:
        return bool(pc.all(pc.match_substring_regex(pa.array(text), f"^{pattern}$")).as_py())

    def cast(cells: pd.Series, zone: str | None = None) -> pd.Series:
        times = pa.array(cells).cast(pa.timestamp("us", zone))
        return pd.Series(times.to_numpy(zero_copy_only=False), written.index)

    try:
        if counts and all_match(_UNIX_TIME):
            clock = _unix_times(text.fillna(""))
            return clock, clock - clock
        if all_match(rf"{_ISO_CLOCK}:\d\d(?:\.\d{{1,6}})?{_ISO_ZONE}"):
            clock = cast(text.str.replace(_ISO_ZONE, "", regex=True))
            return clock, clock - cast(text, "UTC")
        if not all_match(_ISO_CLOCK) and all_match(r"\d+[-/]\d+[-/]\d+(?: \d+:[\d:]+)?"):
            text = _year_first(text.fillna(""), written, day_first).where(text.notna())
            text = _replaced(text.str.replace("/", "-"), r"([- ])(\d)\b", r"\10\2")
        if all_match(_ISO_CLOCK):
            return cast(text), pd.Series(np.full(len(written), "NaT", "m8[us]"), written.index)
    except pa.ArrowInvalid:  # such as 30 February
        pass
    return None


def _offset(zone: str) -> timedelta | None:
    if zone in ("Z", "UTC", "GMT"):
        return timedelta(0)
    if not (parts := re.fullmatch(r"(?:UTC|GMT)? ?([+-])(\d\d?)(?::?([0-5]\d))?", zone)):
        return None
    offset = timedelta(hours=int(parts[2]), minutes=int(parts[3] or 0))
    return None if offset > _LONGEST_OFFSET else offset if parts[1] == "+" else -offset


def _standardised(written: pd.Series, counts: bool, day_first: bool | None = None) -> pd.Series:
    """The cells with each numeric date as year-month-day, and a space before its time."""
    text = _year_first(written.str.normalize("NFKC").str.strip(), written, day_first)
    if counts:
        text = text.str.replace(r"^((?:19|20)\d\d)(\d\d)(\d\d)(?:\.0)?$", r"\1-\2-\3", regex=True)
        text = text.str.replace(r"^(20\d\d)(\d\d)(\d\d)[T ]?(\d\d)", r"\1-\2-\3 \4", regex=True)
    text = text.str.replace(_YEAR_FIRST + r"(?: ?\(.\))?[T ]*", r"\1-\2-\3 ", regex=True)
    # One cell in nanoseconds would make pandas refuse the whole column's years after 2262.
    text = text.str.replace(r"(:\d\d\.\d{6})\d+", r"\1", regex=True)
    text = text.str.replace(r"(\d)[时時点]$", r"\1", regex=True).str.strip()
    return text.str.replace(r"^(\d{4}-\d\d?-\d\d? \d)$", r"\1:00", regex=True)


def _clock_times(text: pd.Series, counts: bool) -> pd.Series:
    numeric = text.str.match(r"\d{4}-\d\d?-\d")
    # Arrow's engine finds candidates fast. Python's decides: it knows that 日 is part of a word.
    candidates = text[text.str.contains(f"(?i){_MONTH_NAME}")].astype(object)
    named = candidates.str.match(_DAY_AND_YEAR, case=False).astype(bool)
    worded = numeric & text.str.contains(r"(?i)[ap]m$")
    worded |= named.reindex(text.index, fill_value=False)
    times = _parsed(text.where(numeric & ~worded), "ISO8601")
    times = times.fillna(_parsed(text.where(worded), "mixed"))
    if counts:
        days = text[text.str.fullmatch(_EXCEL_DAY)].astype("float64")
        times = times.fillna(pd.to_datetime(days, unit="D", origin="1899-12-30").dt.round("s"))
    return times.dt.as_unit("us")


def _parsed(text: pd.Series, spelling: str) -> pd.Series:
    def parse(cells: pd.Series) -> pd.Series:
        times = pd.to_datetime(cells, format=spelling, errors="coerce", utc=True)
        return times.dt.tz_localize(None).dt.as_unit("us")

    times = parse(text)
    unread = text[times.isna()].dropna()
    if unread.empty:
        return times
    # pandas 2 reads only the years 1678 to 2261. The calendar repeats every 400 years, so another
    # year is read as its twin after 1800 and then moved back.
    cycles = (unread.str.extract(_YEAR)[0].dropna().astype(int) - 1800) // 400
    twins = unread.str.replace(_YEAR, lambda y: str(1800 + (int(y[0]) - 1800) % 400), 1, regex=True)
    return times.fillna(parse(twins[cycles.index]) + cycles.to_numpy() * _CALENDAR_CYCLE)


def _unix_times(text: pd.Series) -> pd.Series:
    count = text[text.str.fullmatch(_UNIX_TIME)].astype("float64")
    for _ in range(3):  # seconds have at most ten digits, and each finer unit has three more
        count = count.where(count < 1e10, count / 1000)
    microseconds = (count * 1e6).round().astype("int64")
    return microseconds.astype("datetime64[us]").reindex(text.index)


def day_comes_first(cells: pd.Series) -> bool | None:
    """Whether dates such as 18/11/2013 have the day first; None if none of them shows it."""
    parts = _year_last_parts(cells.str.strip())
    days, months = ((parts[n].astype(int) > 12).sum() for n in (0, 2))
    if days > months or (len(parts) and (parts[1] == ".").all()):
        return True
    return False if months else None


def _year_last_parts(text: pd.Series) -> pd.DataFrame:
    return text[text.str.match(_YEAR_LAST)].str.extract(_YEAR_LAST).dropna()


def _year_first(text: pd.Series, written: pd.Series, day_first: bool | None) -> pd.Series:
    """Turn 18/11/2013 and 11/18/2013 round, by default in the order that the column shows."""
    if not text.str.match(_YEAR_LAST).any():
        return text
    if day_first is None and (day_first := day_comes_first(text)) is None:
        parts = _year_last_parts(text)
        if (differ := parts[0].astype(int) != parts[2].astype(int)).any():
            raise Ambiguous(
                written[differ.idxmax()],
                "may have the day or the month first; write dates as YYYY-MM-DD",
            )

    month_and_day = r"\2-\1" if day_first else r"\1-\2"
    for century, year in (("", r"\d{4}"), ("20", r"[0-5]\d|6[0-8]"), ("19", r"\d\d")):
        date = rf"^(\d\d?)[-/.](\d\d?)[-/.]({year})\b"
        text = _replaced(text, date, rf"{century}\3-{month_and_day}")
    return text


def _replaced(text: pd.Series, pattern: str, replacement: str) -> pd.Series:
    """Replace by Arrow's engine, in which a group's number is one digit."""
    replaced = pc.replace_substring_regex(pa.array(text), pattern, replacement)
    return pd.Series(to_pandas(replaced).array, text.index)
