import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from profiler import ProfilerError
from profiler.events import Items, ItemVectors, Summary
from profiler.events.arrays import combined, hash_ids
from profiler.form import Encoder
from profiler.learn.matrices import dense

DAY = 86_400
VIEWS = [
    Items("item:id"),
    Items("item:id", cross="action:type"),
    Items("item:id", cross="value:stars"),
    Items("item:id", weight="value:stars"),
    Items("item:id", weight="time:at"),
    Items("item:id", pairs="time:at"),
    ItemVectors("item:id", order="time:at", dimensions=4),
    ItemVectors("item:id", dimensions=4),
    Summary("item:id"),
    Summary("action:type"),
    Summary("value:stars", by="action:type"),
    Summary("time:at"),
]


def test_saved_hashes_never_change():
    hashes = hash_ids(["Google Maps", "微信"])
    assert [*hashes.tolist(), *combined(hashes[:1], hashes[1:]).tolist()] == [
        829076628,
        2952059861,
        77559845,
    ]


def test_ids_are_kept_whole_and_a_cell_may_hold_a_list(users):
    inputs = users({"item:app": [["Google Maps", "007\t7", ""]] * 5})
    assert sorted(Items("item:app").fit(inputs).get_feature_names_out()) == [
        "007",
        "7",
        "Google Maps",
    ]


def test_a_plain_column_has_one_event_a_row():
    rows = pd.DataFrame({"tags": ["a\tb", "a", None] * 5})
    assert (dense(Items("tags").fit_transform(rows)) > 0).sum(axis=1).tolist() == [2, 1, 0] * 5
    with pytest.raises(ProfilerError, match='must be named as a field: "item:tags"'):
        Items("tags").fit(pd.DataFrame({"tags": [["a"], ["b"]]}))


def test_growth_lengthens_the_rows_of_busy_users(users):
    inputs = users({"item:id": [[*"a"], [*"abcd"]] * 6})
    lengths = np.linalg.norm(dense(Items("item:id", growth=0.5).fit_transform(inputs)), axis=1)
    assert lengths[1] / lengths[0] == pytest.approx(2)


def test_pairs_follow_time_and_skip_ties(users):
    inputs = users({"item:id": [[*"abc"], [*"d"]] * 5, "time:at": [[1, 1, 2], [3]] * 5})
    a, b, c = hash_ids([*"abc"])[:, None]
    keys = Items("item:id", pairs="time:at").fit(inputs).form_.keys
    assert set(keys) == {*combined(a, c), *combined(b, c)}


def test_a_value_weighs_its_item(users):
    inputs = users({"item:id": [[*"abc"]] * 20, "value:stars": [[1, 5, None]] * 20})
    view = Items("item:id", weight="value:stars").fit(inputs)
    by_key = dict(zip(view.form_.keys, dense(view.transform(inputs))[0], strict=True))
    low, high, missing = (by_key[key] for key in hash_ids([*"abc"]))
    assert low < missing == 0 < high


def test_statistics_of_values_and_times(users):
    saturday = 2 * DAY
    times = [saturday + 3600, saturday + 3600, saturday + 2 * DAY + 7200]
    inputs = users({"value:v": [[1, 3, None]], "time:t": [times]})
    values = Summary("value:v").fit(inputs).form_.measure(inputs)
    found = np.sinh([values[name][0] for name in ("mean", "deviation", "least", "most")])
    assert found == pytest.approx([2, 1, 1, 3])
    assert values["share of missing"] ** 2 == pytest.approx([1 / 3])
    rhythm = Summary("time:t").fit(inputs).form_.measure(inputs)
    for name in ("hour 1", "hour 2", "Saturday", "Monday"):
        assert rhythm[f"share of {name}"] ** 2 == pytest.approx([0.5])
    assert np.expm1(rhythm["latest gap"]) == pytest.approx([2 * DAY + 3600])


@pytest.mark.filterwarnings("error")
def test_huge_values_give_finite_statistics(users):
    inputs = users({"value:v": [[1e300, -1e300, np.inf], [1, 2, 3]] * 5})
    assert np.isfinite(Summary("value:v").fit_transform(inputs)).all()


@pytest.mark.parametrize("view", VIEWS, ids=repr)
def test_neither_ties_nor_other_users_nor_the_date_matter(view, shop, users):
    fields = {
        name: [one[: 9 + row % 10] for row, one in enumerate(cells)]
        for name, cells in shop(60, 0)[0].items()
    }
    fields["time:at"] = [[t // (4 * DAY) * 4 * DAY for t in one] for one in fields["time:at"]]
    inputs, random = users(fields), np.random.default_rng(0)
    orders = [np.lexsort((random.random(len(one)), one)) for one in fields["time:at"]]
    moved = {
        name: [[one[n] for n in order] for one, order in zip(cells, orders, strict=True)]
        for name, cells in fields.items()
    }
    moved["time:at"] = [[t + 70 * DAY for t in one] for one in moved["time:at"]]
    form = Encoder.from_arrays(*clone(view).fit(inputs).form_.to_arrays())
    expected = dense(form.transform(inputs))
    assert expected.any()
    np.testing.assert_array_equal(dense(form.transform(inputs[7:9])), expected[7:9])
    np.testing.assert_array_equal(dense(clone(view).fit(users(moved)).transform(inputs)), expected)
    np.testing.assert_array_equal(dense(form.transform(users(moved))), expected)


@pytest.mark.parametrize("view", VIEWS, ids=repr)
@pytest.mark.parametrize("events", [[], [None], [None, None]])
def test_empty_users_can_be_fitted_and_scored(view, events, shop, users):
    fields, _ = shop(30, 0)
    empty = users({name: [events] * 6 for name in fields})
    for training in (users(fields), empty):
        fitted = clone(view).fit(training)
        width = len(fitted.get_feature_names_out())
        assert np.isfinite(dense(fitted.transform(empty))).all()
        assert fitted.transform(empty[:0]).shape == (0, width)
        assert fitted.transform(users(fields)).shape == (30, width)


@pytest.mark.parametrize("view", VIEWS[:8], ids=repr)
def test_nothing_is_kept_of_under_five_writers(view, users):
    one = {"item:id": [*"ab"], "action:type": [*"xy"], "value:stars": [1, 5], "time:at": [1, 2]}
    inputs = users({name: [cells] * 8 for name, cells in one.items()})
    for groups, is_kept in (([0, 1, 2, 3, 4, 4, 4, 4], True), ([0, 1, 2, 3, 3, 3, 3, 3], False)):
        form = clone(view).set_params(min_users=1).fit(inputs, groups=np.array(groups)).form_
        assert bool(len(form.words if isinstance(view, ItemVectors) else form.keys)) == is_kept


def test_with_times_no_measure_grows_with_the_log(users):
    week = {"item:id": [*"ab"] * 25, "value:v": [2, 9] * 25, "time:t": np.arange(50) * 3.36 * 3600}
    longer = {name: np.tile(cells, 8).tolist() for name, cells in week.items()}
    longer["time:t"] = np.arange(400) * 3.36 * 3600
    inputs = users({name: [week[name], longer[name]] for name in week})
    for field in week:
        measures = pd.DataFrame(Summary(field).fit(inputs).form_.measure(inputs))
        assert measures.diff().abs().max().max() < 0.03


@pytest.mark.parametrize(
    ("view", "message"),
    [
        (Items("value:stars"), 'column must name a field as "item:COLUMN"'),
        (Items("item:app"), "there is no field 'item:app' among .'item:id'"),
        (Items("item:id", pairs="value:stars"), "pairs must name a field"),
        (Items("item:id", pairs="time:at", cross="action:type"), "need a view each"),
        (ItemVectors("item:id", order="value:stars"), "order must name a field"),
        (Summary("time:at", by="action:type"), "with by, column must name"),
    ],
)
def test_a_wrong_field_is_refused(view, message, shop, users):
    with pytest.raises(ProfilerError, match=message):
        view.fit(users(shop(6, 0)[0]))
