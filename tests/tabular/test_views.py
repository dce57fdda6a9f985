import json

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, TargetEncoder

from profiler.errors import ProfilerError
from profiler.form import Encoder
from profiler.tabular import (
    Bins,
    Columns,
    ColumnTypes,
    Crosses,
    Dates,
    ForestImputer,
    Ratios,
    TargetMeans,
)

VIEWS = [
    Columns(),
    ColumnTypes(),
    ForestImputer(trees=3),
    TargetMeans(),
    Bins(),
    Dates(),
    Ratios(),
    Crosses([["city", "size"]]),
]


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    size = rng.integers(1, 9, 120)
    return pd.DataFrame(
        {
            "city": rng.choice(["oslo", "lima", "北京"], 120),
            "size": size,
            "price": ["" if n % 5 == 0 else str(10 * one) for n, one in enumerate(size)],
            "day": pd.date_range("2020-01-01", periods=120).strftime("%Y-%m-%d"),
        },
        index=[3, 4, 4] * 40,
    )


@pytest.mark.parametrize("view", VIEWS, ids=lambda view: type(view).__name__)
def test_a_saved_view_encodes_each_row_alone(view, rows):
    before = rows.copy()
    view = clone(view).fit(rows, rows["size"] / 7)
    description, arrays = view.form_.to_arrays()
    form = Encoder.from_arrays(json.loads(json.dumps(description)), arrays)
    whole = pd.DataFrame(view.transform(rows)).astype(str).to_numpy()
    np.testing.assert_equal(
        pd.DataFrame(form.transform(rows[5:6])).astype(str).fillna("").to_numpy(),
        pd.DataFrame(whole[5:6]).fillna("").to_numpy(),
    )
    assert len(form.transform(rows[:0])) == 0
    assert len(form.transform(rows.assign(city="unseen", size=None, price="", day=""))) == 120
    pd.testing.assert_frame_equal(rows, before)


def test_columns_match_the_library_encoders(rows):
    expected = np.c_[
        StandardScaler().fit_transform(rows[["size"]]),
        OneHotEncoder().fit_transform(rows[["city"]]).toarray(),
    ]
    np.testing.assert_allclose(Columns(["size", "city"]).fit_transform(rows), expected, rtol=1e-6)


def test_gaps_are_filled_and_flagged_and_spellings_agree():
    rows = pd.DataFrame({"n": ["1", "3", "8", ""], "c": ["A", " a", "b", None]})
    view = Columns(scale=False).fit(rows)
    assert list(view.get_feature_names_out()) == ["n", "n missing", "c=", "c=a", "c=b"]
    found = view.transform(pd.DataFrame({"n": [np.nan, 2], "c": ["B", "new"]}))
    assert found.tolist() == [[3, 1, 0, 0, 1], [2, 0, 0, 0, 0]]
    assert np.isnan(Columns(fill=False).fit_transform(rows)[3, 0])


def test_a_rare_category_is_not_stored():
    form = Columns(min_rows=5).fit(pd.DataFrame({"c": ["common"] * 5 + ["secret"] * 4})).form_
    stored = json.dumps(form.to_arrays()[0])
    assert "common" in stored
    assert "secret" not in stored


def test_the_forest_fills_gaps_from_other_columns(rows):
    filled = ForestImputer(["price"], ["size"]).fit_transform(rows)
    np.testing.assert_allclose(filled["price"], 10 * rows["size"], atol=3)


def test_target_means_match_the_library_on_new_rows(rows):
    y = rows["size"] / 7
    new = rows.assign(city=["oslo", "unseen"] * 60)
    library = TargetEncoder(target_type="continuous", smooth=5.0).fit(rows[["city"]], y)
    found = TargetMeans().fit(rows, y).transform(new)["city_mean_size"]
    np.testing.assert_allclose(found, library.transform(new[["city"]])[:, 0])


@pytest.mark.parametrize("classes", [[0, 1], [0, 1, 2], ["a", "b", None], [0.5, 7.5, np.nan]])
def test_a_rows_label_never_reaches_its_own_mean(rows, classes):
    y = pd.Series(classes * 60)[:120]
    changed = y.mask(y.index == 0, classes[1])
    before, after = (TargetMeans().fit_transform(rows, one) for one in (y, changed))
    pd.testing.assert_frame_equal(before[rows.columns], rows)
    pd.testing.assert_series_equal(before.iloc[0], after.iloc[0])
    assert not before.equals(after)


def test_bins_hold_their_lower_edge_and_the_ends_are_open():
    view = Bins(width=10).fit(pd.DataFrame({"t": [3, 25]}))
    found = view.transform(pd.DataFrame({"t": [-5, 10, 99]}))["t_bin"]
    assert found.tolist() == ["[-inf,10)", "[10,20)", "[20,inf)"]
    equal = Bins(count=4).fit_transform(pd.DataFrame({"t": np.arange(100) ** 2}))
    assert equal["t_bin"].value_counts().tolist() == [25] * 4


def test_dates_and_crosses(rows):
    first = (
        Crosses([["day_weekday", "day_month"]]).fit_transform(Dates().fit_transform(rows)).iloc[0]
    )
    assert (first["day_year"], first["day_weekday_x_day_month"]) == (2020, "wednesday & 1")


def test_amounts_that_move_together_are_divided(rows):
    view = Ratios().fit(rows.assign(other=np.arange(120)))
    found = view.transform(pd.DataFrame({"size": [2, 2], "price": ["8", "0"]}))
    assert list(found) == ["size", "price", "size_per_price"]
    np.testing.assert_array_equal(found["size_per_price"], [0.25, np.nan])


def test_views_chain_in_a_pipeline(rows):
    pipeline = make_pipeline(ForestImputer(trees=5), Bins(), TargetMeans(), Columns(), Ridge())
    assert pipeline.fit(rows, rows["size"] / 7).score(rows, rows["size"] / 7) > 0.95


@pytest.mark.parametrize(
    ("view", "message"),
    [
        (Columns(["town"]), "no column 'town'"),
        (Columns("city"), "in a list"),
        (ColumnTypes(types={"city": "word"}), "must be one of"),
        (Bins(["city"]), "is not a number"),
        (Bins(width=0), "width"),
        (Dates(parts=["era"]), "must be one of"),
        (Crosses([["city"]]), "two columns"),
        (TargetMeans(), "need a label"),
    ],
)
def test_mistakes_are_named(rows, view, message):
    with pytest.raises(ProfilerError, match=message):
        view.fit(rows)


def test_the_manuals_example_runs(request):
    page = (request.config.rootpath / "docs" / "tabular.md").read_text("utf-8")
    names = {}
    exec(page.split("```python")[1].split("```")[0], names)
    assert names["rents"].score(names["flats"], [9, 7, 11, 5]) > 0.5


@pytest.mark.parametrize(
    "spellings",
    [
        ["01", "1", "1.0", "+1", "１", "1E+00", True, "TRUE", "yes"],
        ["0", "00", "-0.0", False, "No"],
        ["1.50", "1.5"],
        ["02134", 2134],
        ["", None, "NULL", "NA"],
    ],
)
def test_a_category_matches_across_spellings(spellings):
    rows = pd.DataFrame({"c": [spellings[0], "10", "other"], "k": "k"}, dtype=object)
    for view in (Columns(), TargetMeans(["c"]), Crosses([["c", "k"]])):
        view.fit(rows, [1.5, 7, 9])
        for spelling in spellings:
            found = pd.DataFrame(view.transform(rows.assign(c=[spelling, "10", "other"])))
            expected = pd.DataFrame(view.transform(rows))
            assert found.drop(columns="c", errors="ignore").equals(
                expected.drop(columns="c", errors="ignore")
            )
    assert len(Columns(["c"]).fit(rows).get_feature_names_out()) == 3


def test_true_is_one_in_a_column_of_numbers():
    view = Columns(scale=False).fit(pd.DataFrame({"n": ["1", "0", "0", "inf"]}))
    found = view.transform(pd.DataFrame({"n": ["True", "false", "-Infinity"]}))
    assert found.tolist() == [[1, 0], [0, 0], [0, 1]]


def test_a_form_saved_without_matching_by_value_keeps_spellings_apart():
    saved = {"form": "tabular.typed", "fields": {"types": {"items": {"c": "category"}}}}
    found = Encoder.from_arrays(saved, {}).transform(pd.DataFrame({"c": ["01", "1", "True"]}))
    assert found["c"].tolist() == ["01", "1", "true"]


@pytest.mark.parametrize("unit", [1e-300, 1e-40, 1e40, 1e300])
def test_numbers_of_any_size_are_encoded_alike(rows, unit):
    sizes = rows[["size"]]
    np.testing.assert_allclose(
        Columns().fit_transform(sizes * unit), Columns().fit_transform(sizes), rtol=1e-5
    )
    assert len(np.unique(Columns(scale=False).fit_transform(sizes * unit).round(3))) == 8


def test_one_wild_value_leaves_the_rest_apart():
    found = Columns().fit_transform(pd.DataFrame({"age": [*range(20, 60), 1e15]}))[:, 0]
    assert found[:-1].std() == pytest.approx(1, abs=0.05)
    assert found[-1] == 10


def test_copies_count_once_towards_a_category():
    rows = pd.DataFrame({"c": ["common"] * 5 + ["secret"] * 5})
    view = Columns(min_rows=5)
    view.fit_transform(rows, groups=np.array([0, 1, 2, 3, 4, 5, 5, 5, 5, 9]))
    assert list(view.get_feature_names_out()) == ["c=common"]


def test_a_copys_label_never_reaches_a_rows_mean():
    groups = np.arange(120) // 4
    rows, y = pd.DataFrame({"c": groups.astype(str)}), (groups % 2).astype(float)
    before, after = (
        TargetMeans(["c"]).fit_transform(rows, labels, groups=groups)
        for labels in (y, np.where(groups == 0, 1, y))
    )
    assert before[:4].equals(after[:4])


@pytest.mark.parametrize(
    "view",
    [
        Columns(categories=["town"]),
        Columns(scale=["town"]),
        ColumnTypes(["town"]),
        ColumnTypes(types={"town": "category"}),
        ForestImputer(["town"]),
        ForestImputer(predictors=["town"]),
        TargetMeans(["town"]),
        Bins(["town"]),
        Dates(["town"]),
        Crosses([["size", "town"]]),
        Ratios([["size", "town"]]),
    ],
    ids=repr,
)
def test_every_option_that_names_a_column_needs_it(rows, view):
    with pytest.raises(ProfilerError, match="no column 'town'"):
        view.fit(rows[["size"]], rows["size"])
