import pandas as pd
import pytest
from profiler_tianchi.days import parse_days, sale_days, training_days, written

from profiler import ProfilerError


def test_a_sale_is_left_out_with_the_days_beside_it():
    purchases = pd.Series([200] * 6 + [850] + [200] * 4)
    assert sale_days(purchases) == [6]
    assert training_days(purchases) == [1, 2, 3, 4, 8, 9, 10]


@pytest.mark.parametrize(
    "purchases",
    [
        [100, 100, 100, 100, 100, 300, 300] * 4,
        [round(50 * 1.1**day) for day in range(30)],
        [1, 0, 1, 4, 1, 0],
    ],
    ids=["weekends", "growth", "luck"],
)
def test_what_is_no_sale(purchases):
    assert sale_days(pd.Series(purchases)) == []


def test_long_and_large_logs_train_on_their_last_days():
    assert training_days(pd.Series([200] * 365)) == [*range(337, 365)]
    assert training_days(pd.Series([7000] * 365)) == [*range(355, 365)]


def test_a_day_after_a_gap_is_not_learned_from():
    assert training_days(pd.Series(10, [0, 1, 2, 9, 10])) == [1, 2, 10]


def test_days_are_named_singly_or_as_spans():
    days = parse_days(["2024/3/5", "2024-02-28..2024-03-01,20240229"], "--days")
    assert [*map(written, days)] == ["2024-02-28", "2024-02-29", "2024-03-01", "2024-03-05"]
    with pytest.raises(ProfilerError, match="ends before it starts"):
        parse_days(["2024-03-02..2024-03-01"], "--days")
    with pytest.raises(ProfilerError, match=r"--days must be a date.*'soon'"):
        parse_days(["soon"], "--days")
