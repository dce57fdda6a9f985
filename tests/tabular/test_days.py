import pandas as pd
import pytest

from profiler.tabular.days import stray_days

MONTH = dict.fromkeys(range(30), 500)


@pytest.mark.parametrize(
    "strays",
    [
        {30: 1},
        {-1: 3},
        {30: 2, 31: 1, 32: 1},
        {33: 1, 40: 1},
        {-3650: 1, 9000: 1},
        {400: 200},
        {day + 365: 12 for day in range(30)},
        dict.fromkeys(range(35, 3000, 40), 1),
    ],
)
def test_stray_days(strays):
    assert stray_days(pd.Series(MONTH | strays)) == sorted(strays)


def test_a_mistyped_year_in_a_small_log():
    assert stray_days(pd.Series({0: 3, 1: 2, 2: 4, 3650: 1})) == [3650]


@pytest.mark.parametrize(
    "rows",
    [
        pd.Series([500, 500, 500, 500, 500, 30, 20] * 3),
        pd.Series([round(50 * 1.1**day) for day in range(60)]),
        pd.Series([round(50 * 1.1**day) for day in range(60)][::-1]),
        pd.Series([500, 500, 9000, 500]),
        pd.Series([500, 500, 2, 500]),
        pd.Series([8, 6, 9, 1]),
        pd.Series(MONTH | {200: 400}),
        pd.Series([7]),
    ],
    ids=["weekends", "growth", "decline", "sale", "outage", "small", "reopened", "one day"],
)
def test_what_is_not_stray(rows):
    assert stray_days(rows) == []
