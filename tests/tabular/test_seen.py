import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from profiler.errors import ProfilerError
from profiler.tabular import Columns, Range, TargetMeans, check_inputs, checked_batches

RANDOM = np.random.default_rng(0)
INCOME, WEST = RANDOM.uniform(1, 15, 200), RANDOM.uniform(-124, -114, 200)
FOLLOWERS = RANDOM.lognormal(5, 2, 200).round()


def model_of(view, rows, y=None):
    """As much of a model as the check reads."""
    views = {"view": view.fit(rows, y).form_}
    return SimpleNamespace(views=views, settings={"views": {"view": {}}}, extras={})


def check(trained, new):
    check_inputs(model_of(Columns(), pd.DataFrame({"x": trained})), pd.DataFrame({"x": new}))


@pytest.mark.parametrize(
    ("trained", "new"),
    [
        (INCOME, INCOME * 10_000),
        (INCOME * 10_000, INCOME),
        (INCOME, (INCOME * 100).astype(str)),
        (WEST, -WEST),
        (np.r_[INCOME, 1e9], INCOME * 1000),
        (np.sort(INCOME), INCOME * 10_000),
        (INCOME, [83_000]),
        (WEST, [120]),
    ],
)
def test_another_unit_or_sign_is_refused(trained, new):
    with pytest.raises(ProfilerError, match=r"column 'x': .* far outside"):
        check(trained, new)


@pytest.mark.parametrize(
    ("trained", "new"),
    [
        (INCOME, INCOME * 3),
        (INCOME, INCOME * 0),
        (INCOME, [np.nan] * 9),
        (FOLLOWERS, np.sort(FOLLOWERS)[-10:]),
        (np.arange(200), np.arange(200) + 10**6),
        (RANDOM.permutation(200), np.arange(200) + 10**6),
        (INCOME.cumsum(), INCOME.cumsum() + 20_000),
        (RANDOM.integers(2019, 2021, 200), [2035] * 9),
        (1.6e9 + 1000 * INCOME, 1.9e9 + INCOME),
        (pd.date_range("1970-01-02", periods=200), pd.date_range("2090-01-01", periods=9)),
        (np.zeros(200), INCOME),
        (INCOME[:8], INCOME * 100),
    ],
)
def test_growth_counters_and_later_dates_pass_quietly(trained, new, caplog):
    check(trained, new)
    assert not caplog.messages


@pytest.mark.parametrize(("new", "count"), [([400], "1 of 1"), ([*INCOME, 1e9, 1e9], "2 of 202")])
def test_a_few_outliers_are_only_counted(new, count, caplog):
    check(INCOME, new)
    assert f"column 'x': {count} values lie far outside" in caplog.text


def test_a_run_is_judged_whole_and_told_once(caplog):
    model = model_of(Columns(), pd.DataFrame({"x": INCOME, "city": ["Oslo", "Lima"] * 100}))
    far = pd.DataFrame({"x": [1e6] * 6, "city": "Quito"})
    usual = pd.DataFrame({"x": INCOME[:8], "city": ["OSLO", "", "Bern", "lima"] * 2})
    batches = [SimpleNamespace(inputs=rows) for rows in (far, usual)]
    assert list(checked_batches(model, batches)) == batches
    assert len(caplog.messages) == 2
    assert "column 'city': 8 of 12 values are categories unseen" in caplog.text
    with pytest.raises(ProfilerError, match="12 of 20 values"):
        list(checked_batches(model, [*batches, batches[0]]))


def test_target_means_know_their_categories(caplog):
    model = model_of(TargetMeans(), pd.DataFrame({"month": ["01", "02"]}), [1.5, 2.5])
    check_inputs(model, pd.DataFrame({"month": [1, 3]}))
    assert "1 of 2 values" in caplog.text


def test_a_range_holds_no_single_rows_value():
    rows = pd.DataFrame({"x": [*INCOME, *[987_654.0] * 6]})
    form = Columns().fit(rows, groups=np.r_[np.arange(200), [200] * 6]).form_
    assert form.seen.ranges["x"].high == 15
    assert "98765" not in json.dumps(form.to_arrays()[0])
    assert Range.of(pd.Series(INCOME)).low not in INCOME
