import logging

import numpy as np
import pandas as pd
import pytest

from profiler import ProfilerError, Recipe, get_task
from profiler.errors import AmbiguousError

table = get_task("table")
VIEWS = {"columns": {"kind": "columns"}}
LINEAR = Recipe("linear", VIEWS, {"linear": {"kind": "linear", "views": ["columns"]}})
FOREST = Recipe(
    "forest",
    VIEWS,
    {"forest": {"kind": "forest", "views": ["columns"], "trees": 20, "min_samples_leaf": 1}},
)


@pytest.fixture
def saved(tmp_path):
    def save(frame, name="rows.csv", **options):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        frame.to_csv(tmp_path / name, index=False, **options)
        return tmp_path / name

    return save


@pytest.fixture
def rows():
    x = np.random.default_rng(0).uniform(1, 9, 60).round(3)
    return pd.DataFrame({"x": x, "y": 10 * x})


def test_months_and_flags_match_across_spellings(saved, caplog):
    months, member = np.arange(120) % 12 + 1, np.arange(120) // 12 % 2
    padded = [f"{month:02}" for month in months]
    spelled = pd.DataFrame({"month": padded, "member": member == 1, "y": 10.5 * months + member})
    plain = spelled.assign(month=months, member=member)
    for trained, new in ((spelled, plain), (plain, spelled)):
        model = table.train(saved(trained), target="y", recipe=LINEAR)
        assert table.predict(model, saved(new)).equals(table.predict(model, saved(trained)))
    assert "unseen" not in caplog.text


def test_another_unit_is_refused_but_never_in_folds(rows, saved):
    model = table.train(saved(rows), target="y", recipe=LINEAR)
    with pytest.raises(ProfilerError, match="column 'x'"):
        table.predict(model, saved(rows * 1000))
    both = saved(pd.concat([rows, rows[:1] * 1e6]))
    options = {"target": "y", "numeric": "y", "recipe": LINEAR, "folds": 61}
    assert table.cross_validate(both, **options)["recipes"]["linear"]


@pytest.mark.parametrize("column", ["x", "y"])
def test_infinity_counts_as_missing(rows, saved, column, caplog):
    rows.loc[3, column] = np.inf
    model = table.train(saved(rows), target="y", recipe=LINEAR)
    assert f"row 5, column {column}: 'inf' counts as missing" in caplog.text
    assert table.predict(model, saved(rows))["y"][0] == pytest.approx(rows["y"][0], rel=0.05)


@pytest.mark.parametrize(("column", "ways"), [("x", 3), ("y", 1), ("day", 3)])
def test_each_way_past_an_odd_cell_trains_and_predicts(rows, saved, column, ways):
    rows = rows.assign(day=pd.date_range("2024-01-01", periods=60).astype(str)).astype(object)
    rows.loc[[3, 9], column] = ["10001-2002", "tbd"]
    with pytest.raises(AmbiguousError, match="'10001-2002' is not a") as refusal:
        table.train(saved(rows), target="y", recipe=LINEAR)
    assert len(refusal.value.readings) == ways
    for options in refusal.value.readings.values():
        model = table.train(saved(rows), target="y", recipe=LINEAR, **options)
        assert table.predict(model, saved(rows))["y"].notna().all()


def test_a_code_among_a_target_s_amounts_has_a_way_out(rows, saved):
    rows.loc[3, "y"] = 99999999
    with pytest.raises(AmbiguousError, match=r"row 5, column y: '99999999") as refusal:
        table.train(saved(rows), target="y", recipe=LINEAR)
    missing, real = (
        table.predict(table.train(saved(rows), target="y", recipe=LINEAR, **way), saved(rows))["y"]
        for way in refusal.value.readings.values()
    )
    assert missing.max() < 10_000 < real.max()


def test_an_odd_cell_in_new_rows_has_a_way_out(rows, saved):
    model, new = (
        table.train(saved(rows), target="y", recipe=LINEAR),
        pd.DataFrame({"x": [2, "tbd"]}),
    )
    with pytest.raises(AmbiguousError, match="--missing tbd"):
        table.predict(model, saved(new))
    assert len(table.predict(model, saved(new), missing="tbd")) == 2


def test_one_leading_zero_does_not_make_numbers_codes(rows, saved):
    rows = rows.astype(object)
    rows.loc[3] = ["07", "070"]
    roles = table.train(saved(rows), target="y", recipe=LINEAR).extras["roles"]
    assert (roles["inputs"], roles["targets"]) == ({"x": "number"}, {"y": "number"})


@pytest.mark.parametrize("unit", [1e-40, 1e20, 1e200])
def test_inputs_and_targets_may_be_of_any_size(rows, saved, unit):
    paths = saved(rows), saved(rows * unit, "scaled.csv")
    plain, scaled = (table.predict(table.train(one, target="y"), one)["y"] for one in paths)
    np.testing.assert_allclose(scaled / unit, plain, rtol=1e-4)


@pytest.mark.parametrize("changed", [False, True])
def test_copies_do_not_flatter_random_labels(saved, changed):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(120, 5)).round(3), columns=[*"abcde"])
    rows = pd.concat([rows.assign(y=rng.choice(["p", "q"], 120))] * 3)
    path = saved(rows.assign(e=rng.normal(size=360)) if changed else rows)
    trained = table.train(path, target="y", recipe=FOREST).summary["scores"]
    crossed = table.cross_validate(path, target="y", recipe=FOREST)["recipes"]["forest"]
    assert trained["y"]["accuracy"] < 0.62
    assert crossed["y"]["accuracy"] < 0.62


def test_coarse_rows_that_coincide_are_still_learned_from(saved):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.choice([*"abc"], (300, 3)), columns=["one", "two", "three"])
    rows["y"] = np.where((rows["one"] == rows["two"]) ^ (rows["three"] == "a"), "p", "q")
    model = table.train(saved(rows), target="y", recipe=FOREST)
    assert model.summary["scores"]["y"]["accuracy"] > 0.95


def test_reading_is_told_in_one_line(rows, saved, caplog):
    with caplog.at_level(logging.INFO):
        table.train(saved(rows.assign(order_id=range(500, 560))), target="y", recipe=LINEAR)
    assert "Read 60 rows. Id: 'order_id'. Targets: 'y'." in caplog.messages


def test_ids_are_found_by_the_cores_rule_or_as_asked(rows, saved):
    users = [str(1_242_886_303 + 7_919 * number**2) for number in range(60)]
    path = saved(rows.assign(用户id=users))
    model = table.train(path, target="y", recipe=LINEAR)
    assert list(model.extras["roles"]["inputs"]) == ["x"]
    assert table.predict(model, path)["用户id"].tolist() == users
    assert list(table.predict(model, path, no_id=True)) == ["row", "y"]
    numbered = table.train(path, target="y", recipe=LINEAR, no_id=True)
    assert table.predict(numbered, path)["row"].tolist() == list(range(1, 61))


@pytest.mark.parametrize("from_file", [False, True])
def test_the_rows_of_one_id_stay_in_one_fold(saved, from_file):
    """Height tells who a user is, and nothing of their label."""
    rng = np.random.default_rng(0)
    for user in range(80):
        own = pd.DataFrame({"height": user + rng.random(4) / 9, "y": rng.choice(["p", "q"])})
        path = saved(own if from_file else own.assign(user_id=f"u{user}"), f"all/u{user}.csv")
    model = table.train(path.parent, target="y", recipe=FOREST, id_from_file=from_file)
    assert model.summary["scores"]["y"]["accuracy"] < 0.65
    assert table.predict(model, path).iloc[:, 0].tolist() == ["u79"] * 4
