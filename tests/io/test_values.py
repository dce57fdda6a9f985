import pandas as pd
import pytest

from profiler.io.values import label_key, parse_numbers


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


def test_label_keys():
    assert label_key(" High School") == label_key("highschool")
    assert len({label_key(label) for label in ["1", "01", "1.5", "10", "1,000"]}) == 5
