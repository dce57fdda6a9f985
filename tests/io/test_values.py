import pandas as pd
import pytest

from profiler.io.values import Ambiguous, label_key, parse_dates, parse_numbers


@pytest.mark.parametrize(
    ("text", "number"),
    [
        *[(text, 1234.5) for text in ["1,234.5", "1.234,5", "1 234,5", "1'234.5", "1.2345e3"]],
        *[(text, -5) for text in ["-5", "−5", "(5)", "-$5", " -5.0 "]],
        ("１２", 12),
        ("12元", 12),
        ("12.5%", 0.125),
        ("1 234 567", 1234567),
        ("1,234,567", 1234567),
    ],
)
def test_numbers(text, number):
    assert parse_numbers(pd.Series([text])).tolist() == [number]


def test_what_is_no_number():
    assert parse_numbers(pd.Series(["", None, "NA", "inf", "1e999", "1-2", "1,2,3"])).isna().all()
    assert parse_numbers(pd.Series(["1.5", "2.5", "3,5"])).isna().tolist() == [False, False, True]


@pytest.mark.parametrize(
    "text",
    [
        *["2014-11-18", "2014/11/18", "2014.11.18", "2014年11月18日", "２０１４-１１-１８"],
        *["18/11/2014", "11/18/2014", "18.11.2014", "11/18/14", "2014/11/18(火)"],
        *["18 Nov 2014", "November 18, 2014", "18-Nov-14", "20141118", "41961", "1416268800"],
    ],
)
def test_dates(text):
    assert parse_dates(pd.Series([text])).tolist() == [pd.Timestamp("2014-11-18")]


@pytest.mark.parametrize(
    "text",
    [
        *["2014-12-08 18", "2014/12/8 18:00", "2014-12-08T18:00:00+08:00", "2014120818"],
        *["2014-12-08 6:00 PM", "2014年12月8日18时", "1418061600000", "41981.75"],
    ],
)
def test_times(text):
    assert parse_dates(pd.Series([text])).tolist() == [pd.Timestamp("2014-12-08 18:00")]


def test_what_is_no_date():
    texts = ["", None, "May", "today", "now", "2014", "12", "2014-13-01", "2014-12-08 25"]
    assert parse_dates(pd.Series(texts)).isna().all()
    assert parse_dates(pd.Series(["41961"]), counts=False).isna().all()


def test_a_column_settles_day_or_month_first():
    assert parse_dates(pd.Series(["01/02/2024", "13/02/2024"]))[0].month == 2
    assert parse_dates(pd.Series(["01/02/2024", "02/13/2024"]))[0].month == 1
    with pytest.raises(Ambiguous, match="01/02/2024"):
        parse_dates(pd.Series(["01/02/2024"]))


def test_label_keys():
    assert label_key(" High School") == label_key("highschool")
    assert len({label_key(label) for label in ["1", "01", "1.5", "10", "1,000"]}) == 5
