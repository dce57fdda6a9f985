"""Zones, stray rows, unfinished days and missing hours."""

from dataclasses import replace

import pandas as pd
import pytest
from profiler_tianchi.clock import Clock

from profiler import ProfilerError

ZONE = "Asia/Shanghai"


def instants(shop):
    return pd.to_datetime(shop["time"], format="%Y-%m-%d %H").dt.tz_localize(ZONE)


def in_unix(shop):
    return shop.assign(time=instants(shop).dt.as_unit("s").astype("int64"))


def without_hours(shop):
    return shop.assign(time=shop["time"].str[:10])


def with_rows(shop, *times):
    extra = shop.head(len(times)).assign(user_id="stranger", item_id="new", item_category="new")
    return pd.concat([shop, extra.assign(time=list(times))])


def shared(one, other):
    return len(one.merge(other)) / max(len(one), len(other))


@pytest.fixture(scope="module")
def clean(tianchi, shop_model, shop_file):
    predicted = tianchi.predict(shop_model, shop_file)
    assert len(predicted) > 10
    return predicted


def test_instants_give_the_shops_days(tianchi, shop, shop_model, clean, save):
    local = instants(shop)
    assert tianchi.predict(shop_model, save(shop.assign(time=local))).equals(clean)
    abroad = local.dt.tz_convert("America/New_York").astype("str")
    for log in (
        in_unix(shop),
        shop.assign(time=local.dt.tz_convert("UTC")),
        shop.assign(time=local.astype("str").where(shop.index % 2 == 0, abroad)),
    ):
        with pytest.raises(ProfilerError, match=r"row \d+, column time.*--timezone"):
            tianchi.predict(shop_model, save(log))
        assert tianchi.predict(shop_model, save(log), timezone=ZONE).equals(clean)


def test_a_model_remembers_its_zone_for_the_log_and_for_days(tianchi, shop, clean, save, tmp_path):
    log = save(in_unix(shop))
    tianchi.train(log, day="2024-03-01T16:00Z", timezone=ZONE).save(tmp_path / "shop.model")
    model = tmp_path / "shop.model"
    assert tianchi.predict(model, log).equals(clean)
    scores = tianchi.evaluate(model, log, days="2024-03-02T16:00Z")["scores"]["bought"]
    assert [day["day"] for day in scores["days"]] == ["2024-03-03"]
    with pytest.raises(ProfilerError, match=r"--day: .*--timezone"):
        tianchi.train(log, day="2024-03-01T16:00Z")


def test_a_model_from_before_zones_reads_as_it_did(tianchi, shop, shop_model, clean, save, caplog):
    older = replace(shop_model, extras={"decision": shop_model.extras["decision"]})
    assert tianchi.predict(older, save(shop.assign(time=shop["time"] + ":00Z"))).equals(clean)
    at_midnight = replace(older, extras={**older.extras, "clock": Clock(None, 0)})
    dates = save(without_hours(shop))
    assert tianchi.predict(older, dates).equals(tianchi.predict(at_midnight, dates))
    assert "train it again" in caplog.text


@pytest.mark.parametrize(
    "times",
    [
        ["2024-03-05 00"],
        ["2042-03-01 10"],
        ["2004-03-01 10"],
        ["0224-03-01 10", "9024-03-01 10", "2024-03-15 10", "2024-03-05 23"],
    ],
)
def test_stray_rows_change_no_prediction(times, tianchi, shop, shop_model, clean, save, caplog):
    assert tianchi.predict(shop_model, save(with_rows(shop, *times))).equals(clean)
    assert f"2024-02-20 to 2024-03-04. Outside that it has only {len(times)} stray" in caplog.text


def test_a_burst_just_after_midnight_is_a_day_that_has_begun(
    tianchi, shop, shop_model, clean, save
):
    burst = ["2024-03-05 00"] * max(30, len(shop) // 14 // 3)
    assert tianchi.predict(shop_model, save(with_rows(shop, *burst))).equals(clean)


def test_stray_rows_change_no_model_or_score(tianchi, shop, shop_file, shop_model, save):
    times = "2024-03-05 00", "2042-03-01 10", "2004-03-01 10", "2004-03-02 10", "2024-02-19 23"
    results = []
    for log in (shop_file, save(with_rows(shop, *times))):
        model = tianchi.train(log)
        results.append(
            (
                model.extras["decision"].last_day,
                model.summary["data"]["training_days"],
                tianchi.evaluate(shop_model, log)["scores"],
                tianchi.cross_validate(log, recipe="cart-rule", folds=30)["recipes"],
            )
        )
    assert results[0] == results[1]


@pytest.mark.parametrize(
    ("hour", "day"), [(2, "2024-03-04"), (8, "2024-03-04"), (18, "2024-03-05")]
)
def test_an_unfinished_day_is_not_scored_and_is_predicted_if_only_begun(
    hour, day, tianchi, shop, shop_model, save
):
    log = save(shop[shop["time"] < f"2024-03-04 {hour:02}"])
    predicted = tianchi.predict(shop_model, log)
    assert len(predicted) and predicted.equals(tianchi.predict(shop_model, log, day=day))
    scores = tianchi.evaluate(shop_model, log)["scores"]["bought"]
    assert [one["day"] for one in scores["days"]] == ["2024-03-02", "2024-03-03"]


def test_a_stray_day_can_be_asked_for(tianchi, shop, save):
    log = save(with_rows(shop, "2024-03-05 00").assign(behavior_type="3"))
    model = tianchi.train(log, recipe="cart-rule")
    assert tianchi.predict(model, log, day="2024-03-06")["user_id"].tolist() == ["stranger"]


@pytest.mark.parametrize("clock", ["", " 00:00:00", " 08"])
def test_a_model_of_hours_predicts_from_dates(
    clock, tianchi, shop, shop_model, clean, save, caplog
):
    log = save(shop.assign(time=shop["time"].str[:10] + clock))
    assert shared(tianchi.predict(shop_model, log), clean) > 0.5
    assert "The log has no hours." in caplog.text
    scores = tianchi.evaluate(shop_model, log)["scores"]["bought"]
    assert scores["f1"] > scores["f1_baseline"]


def test_only_the_last_day_lacks_hours(tianchi, shop, shop_model, clean, save, caplog):
    log = save(shop.where(shop["time"] < "2024-03-04", without_hours(shop)))
    assert shared(tianchi.predict(shop_model, log), clean) > 0.5
    assert "no hours on 2024-03-04" in caplog.text


def test_a_model_of_dates_ignores_hours(tianchi, shop, shop_file, save):
    dates = save(without_hours(shop))
    model = tianchi.train(dates)
    predicted = tianchi.predict(model, dates)
    assert len(predicted) > 10
    assert tianchi.predict(model, shop_file).equals(predicted)
