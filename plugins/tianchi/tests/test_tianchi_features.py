import numpy as np
import pandas as pd
import pytest
from profiler_tianchi import candidates, features
from profiler_tianchi.catalogue import FEATURES, LEVELS, NEVER
from profiler_tianchi.days import parse_day
from profiler_tianchi.log import BEHAVIOURS
from profiler_tianchi.reading import LOG_COLUMNS

DATE = "2024-03-01"
DAY = parse_day(DATE, "day")


def features_on(log, day=DAY):
    candidates.select_for_day(log, "recent", day)
    return pd.concat(features.compute(log), ignore_index=True)


def events(*rows):
    return pd.DataFrame(rows, columns=LOG_COLUMNS)


def test_changing_the_target_day_or_later_changes_no_feature(shop, generate_shop, opened):
    past, other = shop[shop["time"] < DATE], generate_shop(seed=1).assign(item_category="a")
    items = shop[["item_id"]].drop_duplicates().assign(item_geohash="9q8yy00")
    tables = []
    for log_events in (shop, past, pd.concat([other[other["time"] >= DATE], past])):
        with opened(log_events, items) as log:
            tables.append(features_on(log))
    assert [*tables[0]] == [*features.KEYS, *FEATURES]
    assert len(tables[0]) > 500 and np.isfinite(tables[0][FEATURES]).all(axis=None)
    for table in tables[1:]:
        pd.testing.assert_frame_equal(table, tables[0], check_exact=True)


def test_a_day_has_the_same_features_in_training_as_when_predicted(shop, opened):
    with opened(shop) as log:
        alone = features_on(log)
        assert candidates.select_for_training(log, "recent", range(DAY - 2, DAY + 3), 10**6, 0) == 1
        together = pd.concat(features.compute(log))
    same_day = together[together["day"] == DAY].reset_index(drop=True)
    pd.testing.assert_frame_equal(same_day, alone, check_exact=True)


@pytest.mark.parametrize("level", LEVELS)
def test_counts_and_recency_are_those_of_the_raw_events(level, shop, opened):
    with opened(shop) as log:
        table = features_on(log).merge(shop[["item_id", "item_category"]].drop_duplicates())
    ago = (pd.Timestamp(DATE) - pd.to_datetime(shop["time"])) // pd.Timedelta(hours=1)
    past = shop.assign(ago=ago, pair=shop["user_id"] + shop["item_id"])[ago > 0]
    keys = [key.replace("category", "item_category") for key in LEVELS[level]]

    def check(name, rows, column, how, absent=0):
        expected = table[keys].join(rows.groupby(keys)[column].agg(how), on=keys)[column]
        assert table[f"{level}_{name}"].tolist() == expected.fillna(absent).tolist(), name

    for code, b in enumerate(BEHAVIOURS, 1):
        rows = past[past["behavior_type"] == str(code)]
        check(f"since_{b}", rows, "ago", "min", NEVER)
        check(f"late_{b}s", rows[rows["ago"] <= 3], "ago", "count")
        check(f"{b}s_28d", rows, "ago", "count")
        for days in (1, 3, 7):
            window = rows[rows["ago"] <= 24 * days]
            check(f"{b}s_{days}d", window, "ago", "count")
            check(f"distinct_{b}s_{days}d", window, "ago" if level == "pair" else "pair", "nunique")


def test_ranks_and_purchases_in_the_category(opened):
    log_events = events(
        *[("u", "boots", 1, "", "shoes", "2024-02-29 09")] * 3,
        ("u", "boots", 3, "", "shoes", "2024-02-29 09"),
        ("u", "clogs", 4, "", "shoes", "2024-02-29 12"),
        ("u", "tea", 3, "", "food", "2024-02-29 23"),
    )
    with opened(log_events) as log:
        table = features_on(log).set_index("item_id")
    assert table.index.tolist() == ["boots", "clogs", "tea"]
    assert table["category_rank_by_views"].tolist() == [0, 1, 0]
    assert table["category_rank_by_recency"].tolist() == [1, 0, 0]
    assert table["rank_by_recency"].tolist() == table["later_hours"].tolist() == [2, 1, 0]
    assert table["bought_since_in_category"].tolist() == [1, 1, 0]
    assert table["open_cart"].tolist() == [1, 0, 1]


def test_nearness_is_from_the_users_last_place_to_the_items_nearest(opened):
    log_events = events(
        ("here", "cafe", 1, "zzzzzzz", "c", "2024-02-29 08"),
        ("here", "cafe", 1, "9q8yyk0", "c", "2024-02-29 09"),
        ("here", "ebook", 1, "", "c", "2024-02-29 10"),
        ("here", "far", 1, "", "c", "2024-02-29 10"),
        ("hidden", "cafe", 1, "", "c", "2024-02-29 10"),
    )
    items = pd.DataFrame(
        {
            "item_id": ["cafe", "cafe", "ebook", "far"],
            "item_geohash": ["9q00000", "9q8yzk0", "", "zzzzzzz"],
        }
    )
    with opened(log_events, items) as log:
        assert features_on(log)["nearness"].tolist() == [4, -1, 0, -1]


def test_sampling_keeps_every_purchase_and_its_share_of_the_rest(shop, opened):
    days = range(DAY - 5, DAY)
    with opened(shop) as log:
        candidates.select_for_training(log, "recent", days, 10**6, 0)
        everything = candidates.selected(log)["bought"]
        one_in = candidates.select_for_training(log, "recent", days, 1000, 0)
        sample = candidates.selected(log)["bought"]
    assert one_in > 2 and sample.sum() == everything.sum() > 50
    assert (~sample).sum() * one_in == pytest.approx((~everything).sum(), rel=0.15)
