import re

import numpy as np
import pandas as pd
import pytest

from profiler import ProfilerError, check_task, get_task

bento = get_task("bento")


@pytest.fixture(scope="module")
def days():
    """A made-up shop whose sales fade, and jump for curry on a fun-menu day."""
    rng, count = np.random.default_rng(0), 200
    dates = pd.bdate_range("2021-01-04", periods=count)
    menu = rng.choice(["チキンカレー", "メンチカツ", "焼き魚"], count)
    fun = np.arange(count) % 10 == 4
    sales = (50 + 80 * np.exp(-np.arange(count) / 90)) * np.exp(rng.normal(0, 0.05, count))
    sales *= np.where(fun & (menu == "チキンカレー"), 1.8, 1) * np.where(
        menu == "メンチカツ", 1.2, 1
    )
    return pd.DataFrame(
        {
            "datetime": [f"{day.year}-{day.month}-{day.day}" for day in dates],
            "y": sales.round().astype(int),
            "soldout": rng.integers(2, size=count),
            "name": menu,
            "remarks": np.where(fun, "お楽しみメニュー", ""),
            "event": rng.choice(["", "", "", "ママの会"], count),
            "payday": np.where(dates.day == 10, "1", ""),
            "weather": rng.choice(["快晴", "曇", "雨"], count),
            "precipitation": rng.choice(["--", "0", "1.5"], count),
            "temperature": rng.uniform(2, 33, count).round(1),
        }
    )


@pytest.fixture
def saved(tmp_path):
    def save(frame, **options):
        frame.to_csv(tmp_path / "days.csv", index=False, **options)
        return tmp_path / "days.csv"

    return save


@pytest.mark.parametrize("recipe", ["auto", "classic", "network"])
def test_it_keeps_the_contract(days, saved, recipe):
    if recipe == "network":
        pytest.importorskip("torch")
    path = saved(days[:60])
    check_task(bento, path, recipe=recipe, fixed=["datetime"], labels=["y", "soldout"])


def test_forecasts_follow_the_shop_and_intervals_hold_their_share(days, saved):
    model = bento.train(saved(days[:150], encoding="cp932"))
    found, sold = bento.predict(model, saved(days[150:]), interval=0.8), days["y"][150:].to_numpy()
    assert np.abs(found["y"] / sold - 1).mean() < 0.07
    assert 0.7 <= ((found["y_low"] <= sold) & (sold <= found["y_high"])).mean() < 1


@pytest.mark.parametrize(("closed", "sold"), [([0], 0), ([70], 0), ([149], 0), ([148, 149], 2)])
def test_a_closed_day_hardly_moves_the_forecast(days, saved, closed, sold, caplog):
    history = days[:150].copy()
    usual = bento.predict(bento.train(saved(history)), saved(days[150:190]))["y"].mean()
    assert "closed" not in caplog.text
    history.loc[closed, "y"] = sold
    found = bento.predict(bento.train(saved(history)), saved(days[150:190]))["y"].mean()
    assert found == pytest.approx(usual, rel=0.05)
    assert f"left out {len(closed)} of 150 days as closed" in caplog.text


def test_a_shop_that_sells_little_keeps_its_days_without_sales(days, saved):
    model = bento.train(saved(days[:30].assign(y=[0, 1, 3] * 10)))
    assert model.summary["data"]["rows"] == 30


def test_another_season_passes_but_fahrenheit_does_not(days, saved, caplog):
    model, new = bento.train(saved(days[:40].assign(temperature=[1, 2] * 20))), days[40:50]
    bento.predict(model, saved(new.assign(temperature=35, weather="霧")))
    assert "column 'weather': 10 of 10 values are categories unseen" in caplog.text
    with pytest.raises(ProfilerError, match="column 'temperature'"):
        bento.predict(model, saved(new.assign(temperature=77)))


def test_instants_are_read_in_the_zone_that_the_model_keeps(days, saved):
    utc = pd.to_datetime(days["datetime"]) - pd.Timedelta(hours=9)
    instants = days.assign(datetime=utc.dt.strftime("%Y-%m-%dT%H:%M:%SZ"))
    expected = bento.predict(bento.train(saved(days[:40])), saved(days[40:50]))["y"]
    with pytest.raises(ProfilerError, match="--timezone"):
        bento.train(saved(instants[:40]))
    model = bento.train(saved(instants[:40]), timezone="Asia/Tokyo")
    assert bento.predict(model, saved(instants[40:50]))["y"].equals(expected)


def test_a_short_history_forecasts_but_gives_no_interval(days, saved):
    path = saved(days[:8])
    model = bento.train(path)
    np.testing.assert_allclose(bento.predict(model, path)["y"], days["y"][:8], rtol=0.2)
    with pytest.raises(ProfilerError, match="too few for --interval"):
        bento.predict(model, path, interval=0.8)


@pytest.mark.parametrize(
    ("column", "cell"), [("temperature", "warm"), ("datetime", ""), ("y", "-3")]
)
def test_a_bad_cell_is_named(days, saved, column, cell):
    spoiled = days.astype(object)
    spoiled.loc[3, column] = cell
    with pytest.raises(ProfilerError, match=f"days.csv, row 5, column {column}: '{cell}'"):
        bento.train(saved(spoiled))


def test_signates_files(shared_data, tmp_path):
    folder, output = shared_data / "bento", tmp_path / "submission.csv"
    model = bento.train(folder / "train.csv")
    backtest = model.summary["scores"]["y"]
    assert backtest["rows"] == 80
    assert backtest["rmse"] < 10.5
    bento.predict_file(model, folder / "test.csv", output)
    dates = [line.split(",")[0] for line in (folder / "sample.csv").read_text("utf-8").splitlines()]
    assert re.fullmatch("".join(rf"{date},\d+\n" for date in dates), output.read_bytes().decode())


def test_the_readmes_commands(days, snippets, run_commands, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    days[:60].to_csv("train.csv", index=False)
    days[60:70].drop(columns="y").to_csv("test.csv", index=False)
    run_commands(*snippets("../plugins/bento/README.md", "sh"))
    assert len(pd.read_csv("ranges.csv")) == 10
