import pickle
from datetime import UTC, date, datetime, timedelta, timezone

import pandas as pd
import pytest

from profiler import ProfilerError
from profiler.io.times import Window, parse_dates, parse_dates_as_written
from profiler.io.values import Ambiguous, rows_of

ZONE = "Asia/Shanghai"
# Each is 01:30 on 1 March 2024 in Shanghai.
IN_UTC = [
    *["1709227800", "1709227800.0", "1709227800000", "1709227800000000", "1709227800000000000"],
    *["2024-02-29T17:30:00Z", "2024-02-29 17:30:00.000 UTC", "2024-02-29 17:30:00+00:00"],
    *["20240229T173000Z", "Thu, 29 Feb 2024 17:30:00 GMT", "2024-02-29 17:30:00 +0000 UTC"],
]
WITH_OFFSET = [
    *["2024-03-01T01:30:00+08:00", "2024-03-01 01:30+08", "2024/3/1 1:30 AM +0800"],
    *["Fri Mar 01 01:30:00 +0800 2024", "Fri Mar 01 2024 01:30:00 GMT+0800 (中国标准时间)"],
    *["2024-03-01T01:30+08:00[Asia/Shanghai]", "2024-03-01 01:30:00 UTC+8"],
]
ELSEWHERE = ["2024-02-29T12:30:00-05:00", "2024-02-29T23:00+05:30"]
INSTANTS = [*IN_UTC, *WITH_OFFSET, *ELSEWHERE]


def kept(cells, since=None, until=None, zone=None):
    window = pickle.loads(pickle.dumps(Window.of(since, until, zone)))
    return window.contains(pd.Series(cells, name="time"), rows_of("log.csv")).tolist()


@pytest.mark.parametrize(
    "text",
    [
        *["2014-11-18", "2014/11/18", "2014.11.18", "2014年11月18日", "２０１４-１１-１８"],
        *["18/11/2014", "11/18/2014", "18.11.2014", "11/18/14", "2014/11/18(火)"],
        *["18 Nov 2014", "November 18, 2014", "18-Nov-14", "20141118", "41961", "1416240000"],
    ],
)
def test_dates(text):
    assert parse_dates(pd.Series([text]), timezone=ZONE).tolist() == [pd.Timestamp("2014-11-18")]


@pytest.mark.parametrize(
    "text",
    [
        *["2014-12-08 18", "2014/12/8 18:00", "2014-12-08T18:00:00+08:00", "2014120818"],
        *["2014-12-08 6:00 PM", "2014年12月8日18时", "1418032800000", "41981.75"],
    ],
)
def test_times(text):
    assert parse_dates(pd.Series([text]), timezone=ZONE).tolist() == [
        pd.Timestamp("2014-12-08 18:00")
    ]


def test_what_is_no_date():
    texts = ["", None, "May", "today", "now", "2014", "12", "2014-13-01", "2014-12-08 25"]
    assert parse_dates(pd.Series(texts)).isna().all()
    assert parse_dates(pd.Series(["41961"]), counts=False).isna().all()


def test_a_column_settles_day_or_month_first():
    assert parse_dates(pd.Series(["01/02/2024", "13/02/2024"]))[0].month == 2
    assert parse_dates(pd.Series(["01/02/2024", "02/13/2024"]))[0].month == 1
    with pytest.raises(Ambiguous, match="01/02/2024"):
        parse_dates(pd.Series(["01/02/2024"]))


@pytest.mark.parametrize("zone", [ZONE, "asia/shanghai", "+08:00", "+8", "UTC+8"])
def test_every_spelling_of_an_instant_is_one_local_time(zone):
    cells = pd.Series([*INSTANTS, "2024-03-01 01:30"])
    assert set(parse_dates(cells, timezone=zone)) == {pd.Timestamp("2024-03-01 01:30")}


def test_an_offset_gives_the_local_time_and_utc_does_not():
    assert set(parse_dates(pd.Series(WITH_OFFSET))) == {pd.Timestamp("2024-03-01 01:30")}
    for cell in IN_UTC:
        with pytest.raises(ProfilerError, match="give --timezone"):
            parse_dates(pd.Series([WITH_OFFSET[0], cell]))


def test_unix_times_of_nine_digits_and_of_fractions():
    cells = pd.Series(["881250949", "881250949000", "1709251199999", "1709251199.75"])
    assert parse_dates(cells, timezone="UTC").tolist() == [
        *[pd.Timestamp("1997-12-04 15:55:49")] * 2,
        pd.Timestamp("2024-02-29 23:59:59.999"),
        pd.Timestamp("2024-02-29 23:59:59.75"),
    ]


@pytest.mark.parametrize("zone", ["Beijing", "Asia", "CST", "", "+25:00", "+08:75", "8"])
def test_a_bad_zone(zone):
    with pytest.raises(ProfilerError, match="--timezone must be"):
        parse_dates(pd.Series(["2024-03-01"]), timezone=zone)


def test_dates_as_written_need_no_zone():
    cells = ["2024-02-29T17:30:00+08:00", "2024-02-29T17:30:00Z", "1709227800400"]
    cells.append("Fri Mar 01 01:30:00 +0800 2024")
    assert set(parse_dates_as_written(pd.Series(cells))) == {pd.Timestamp("2024-02-29 17:30")}


@pytest.mark.parametrize("zone", [None, "America/New_York"])
@pytest.mark.parametrize(
    "bound",
    [
        *["2024-03-01T01:30:00+08:00", "2024-02-29T17:30Z", "1709227800"],
        datetime(2024, 3, 1, 2, 30, tzinfo=timezone(timedelta(hours=9))),
    ],
)
def test_instants_compare_as_instants(bound, zone):
    cells = [*INSTANTS, "1709227799", "2024-02-29T12:30:01-05:00", "", "NULL"]
    assert kept(cells, bound, bound, zone) == [True] * len(INSTANTS) + [False] * 4


@pytest.mark.parametrize("day", ["2024-03-01", "20240301", "1 Mar 2024", date(2024, 3, 1)])
def test_a_date_is_its_whole_local_day(day):
    local = ["2024-02-29 23:59:59", "2024-03-01", "2024-03-01T23:59:59.9+08:00", "2024-03-02 00"]
    assert kept(local, day, day) == [False, True, True, False]
    mixed = ["2024-02-29T15:59:59Z", "1709222400", "2024-03-01 23:59", "2024-03-01T11:00-05:00"]
    assert kept(mixed, day, day, ZONE) == [False, True, True, False]
    assert [kept([cell], day, day, ZONE)[0] for cell in mixed] == [False, True, True, False]


@pytest.mark.parametrize("until", ["2024-03-01 00", "2024年3月1日0时", datetime(2024, 3, 1)])
def test_midnight_is_not_a_whole_day(until):
    assert kept(["2024-03-01", "2024-03-01 00:01"], until=until) == [True, False]


def test_an_instant_and_a_clock_time_compare_only_in_a_zone():
    with pytest.raises(ProfilerError, match=r"row 1, column time: '881250949' .* --timezone"):
        kept(["1997-01-01", "881250949"], "1997-01-01")
    with pytest.raises(ProfilerError, match=r"row 0, column time: '2024-03-01' .* --timezone"):
        kept(["2024-03-01"], "2024-02-29T16:00Z")
    assert kept(["2024-03-01", "2024-02-29 23"], "2024-02-29T16:00Z", zone=ZONE) == [True, False]


def test_bounds_for_typed_columns():
    window = Window.of("2024-02-29T16:00Z", "2024-03-01", ZONE)
    last = datetime(2024, 3, 1, 23, 59, 59, 999999)
    assert window.clock_times() == (datetime(2024, 3, 1), last)
    first = datetime(2024, 2, 29, 16, tzinfo=UTC)
    assert window.instants() == (first, last.replace(hour=15, tzinfo=UTC))
    with pytest.raises(ProfilerError, match="--timezone"):
        Window.of("2024-03-01", None).instants()
    with pytest.raises(ProfilerError, match="--timezone"):
        Window.of(None, first).clock_times()


@pytest.mark.parametrize(
    ("since", "until", "zone", "hours"),
    [
        ("2024-03-10", "2024-03-10", "America/New_York", 23),
        ("2024-11-03", "2024-11-03", "America/New_York", 25),
        ("2024-11-03 01:30", "2024-11-03 01:30", "America/New_York", 1),
        ("2024-03-10 02:30", "2024-03-10 04:00", "America/New_York", 1),
        ("2024-03-10 01:00", "2024-03-10 02:30", "America/New_York", 1),
        ("2018-11-04", "2018-11-04", "America/Sao_Paulo", 23),
        ("2018-02-17", "2018-02-17", "America/Sao_Paulo", 25),
    ],
)
def test_daylight_saving(since, until, zone, hours):
    first, last = Window.of(since, until, zone).instants()
    assert (last - first) / timedelta(hours=1) == pytest.approx(hours)


def test_bad_windows_and_cells():
    assert Window.of(None, None, ZONE) is None
    for since in ("2024-03-02", "2024-03-03T00:00Z"):
        for zone in (None, ZONE):
            with pytest.raises(ProfilerError, match="is after --until"):
                Window.of(since, "2024-03-01", zone)
    with pytest.raises(ProfilerError, match="--until must be a date"):
        Window.of(None, "soon")
    with pytest.raises(ProfilerError, match=r"row 1, column time: .* is not a date"):
        kept(["2024-03-01", "2024-03-01 10:00+25:00"], "2024-03-01")
    assert kept([], "2024-03-01", zone=ZONE) == []


@pytest.mark.parametrize("zone", [ZONE, "America/New_York"])
def test_the_ends_of_the_calendar(zone):
    cells = ["0001-01-01T00:00Z", "9999-12-31T23:59:59-05:00", "2024-03-01 01:02:03.123456789"]
    assert parse_dates(pd.Series(cells), timezone=zone).dt.year.tolist() == [1, 9999, 2024]
    assert kept([cells[2], "1709227800"], "0001-01-01", "9999-12-31", zone) == [True, True]
