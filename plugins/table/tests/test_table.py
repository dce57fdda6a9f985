import numpy as np
import pandas as pd
import pytest

from profiler import ProfilerError, check_task, get_task
from profiler.tasks import load_model

table = get_task("table")


@pytest.fixture(scope="module")
def orders():
    """Made-up orders: the note tells the mood, and the size and shop tell the price."""
    rng, count = np.random.default_rng(0), 240
    size, shop, glad = (
        rng.uniform(1, 9, count),
        rng.integers(20, size=count),
        rng.random(count) < 0.5,
    )
    return pd.DataFrame(
        {
            "order_id": [f"{number:05}" for number in range(count)],
            "day": pd.date_range("2022-01-01", periods=count).strftime("%Y/%m/%d"),
            "shop": [f"shop{number}" for number in shop],
            "size": size.round(2),
            "note": [f"parcel {n} was {'fine' if one else 'broken'}" for n, one in enumerate(glad)],
            "mood": np.where(glad, "Glad", "Cross"),
            "price": (10 * size + 30 * (shop % 2) + rng.normal(size=count)).round(2),
        }
    )


@pytest.fixture
def saved(tmp_path):
    def save(frame, **options):
        frame.to_csv(tmp_path / "orders.csv", index=False, **options)
        return tmp_path / "orders.csv"

    return save


@pytest.mark.parametrize("target", ["mood", "price"])
def test_it_keeps_the_contract(orders, saved, target):
    check_task(table, saved(orders[:80]), target=target, fixed=["order_id", "day"])


def test_it_types_columns_and_learns_classes_and_numbers(orders, saved):
    model = table.train(saved(orders[:200]), target=["MOOD", "price"])
    types = {"day": "date", "shop": "category", "size": "number", "note": "text"}
    assert model.extras["roles"]["inputs"] == types
    new = orders[200:].reset_index(drop=True)
    found = table.predict(model, saved(new.drop(columns=["mood", "price"]).iloc[:, ::-1]))
    assert list(found) == ["order_id", "mood", "mood_confidence", "price"]
    assert found["order_id"].tolist() == new["order_id"].tolist()
    assert found["mood"].tolist() == new["mood"].tolist()
    assert (found["price"] - new["price"]).abs().mean() < 4


def test_options_overrule_the_guesses(orders, saved):
    rated = orders[:60].assign(stars=orders["size"].round(), floor=[1, 2, 3] * 20)
    options = {"numeric": "stars", "category": "floor", "ignore": ["note", "day", "shop", "price"]}
    roles = table.train(saved(rated), target="stars", **options).extras["roles"]
    assert roles["targets"] == {"stars": "number"}
    assert roles["inputs"] == {"size": "number", "mood": "category", "floor": "category"}


def test_text_alone_is_enough(orders, saved):
    model = table.train(saved(orders[["note", "mood"]][:90]), target="mood")
    assert model.summary["scores"]["mood"]["accuracy"] > 0.95


def test_a_file_with_no_header_goes_by_position(orders, saved):
    model = table.train(saved(orders[["price", "size"]], header=False), target="1")
    found = table.predict(model, saved(orders[["size"]], header=False))
    assert np.corrcoef(found["column_1"], orders["price"])[0, 1] > 0.8


@pytest.mark.parametrize("column", ["size", "price"])
def test_a_word_among_numbers_is_named(orders, saved, column):
    spoiled = orders.astype(object)
    spoiled.loc[3, column] = "big"
    with pytest.raises(ProfilerError, match=f"orders.csv, row 5, column {column}: 'big' is not a"):
        table.train(saved(spoiled), target="price")


def test_a_row_of_totals_is_refused(orders, saved):
    totals = pd.DataFrame({"order_id": ["Total"], "price": [orders["price"].sum()]})
    with pytest.raises(ProfilerError, match=r"row 242: .* row of totals"):
        table.train(saved(pd.concat([orders, totals])), target="price")


def test_missing_columns_are_named(orders, saved):
    with pytest.raises(ProfilerError, match="has no column 'cost'"):
        table.train(saved(orders), target="cost")
    with pytest.raises(ProfilerError, match="no column left"):
        table.train(saved(orders[["order_id", "mood"]]), target="mood")


def test_the_raw_titanic_file(shared_data):
    model = table.train(shared_data / "titanic" / "train.csv", target="Survived")
    assert model.extras["roles"]["id"] == "PassengerId"
    assert model.summary["scores"]["Survived"]["accuracy"] > 0.81


def test_na_is_an_empty_cell_and_unknown_names_other_labels(orders, saved):
    gaps = orders.assign(shop=orders["shop"].where(orders["mood"] == "Glad")).drop(columns="note")
    gaps.loc[:19, "mood"] = "?"
    model = table.train(saved(gaps), target="mood", unknown="?")
    blank = table.predict(model, saved(gaps))
    assert set(blank["mood"]) == {"Glad", "Cross"}
    pd.testing.assert_frame_equal(table.predict(model, saved(gaps, na_rep="NA")), blank)


def test_the_readmes_commands(orders, snippets, run_commands, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("orders.csv", "new.csv"):
        orders[:80].to_csv(name, index=False)
    run_commands(*snippets("../plugins/table/README.md", "sh"))
    assert len(pd.read_csv("predictions.csv")) == 80


def test_the_manuals_recipe(snippets, run_commands, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "flats.toml").write_text(snippets("tabular.md", "toml")[0])
    flats = {"city": ["Oslo", "Lima"] * 15, "area": range(35, 65), "rent": range(700, 1000, 10)}
    pd.DataFrame(flats).to_csv("flats.csv", index=False)
    run_commands(*snippets("tabular.md", "sh"))
    assert list(load_model("flats.model").members) == ["ridge"]
