import pandas as pd
import pytest

from profiler.io.values import label_key, parse_numbers, spelling_key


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


@pytest.mark.parametrize(
    "spellings",
    [
        ["3", "3.0", "3E+00", "3.00e+00", "3,00E+00", "3\u200e"],
        ["10000000", "1.0E7", "1E+7", "1e+07"],
        ["-0.05", "-5E-02", "-5.0E-2"],
        ["0", "0.00E+00"],
        ["女", "\u202a女\u202c", "女\u2060", "\xad女\x00", "女\ufe0f", "女\u3164"],
    ],
)
def test_spellings_of_one_label(spellings):
    assert {label_key(label) for label in spellings} == {spellings[0]}


def test_codes_that_look_like_numbers_stay_apart():
    codes = ["1E5", "10E4", "100000", "2E3", "2000", "2E-3", "0.002", "0E1", "0E2", "0"]
    assert len({label_key(code) for code in codes}) == len(codes)


def test_the_keys_in_saved_models_stay_as_they_were():
    assert [spelling_key(label) for label in ["3E+00", "A\u200e", "1.0"]] == [
        "3e+00",
        "a\u200e",
        "1",
    ]
