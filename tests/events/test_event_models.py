import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest

from profiler import ProfilerError
from profiler.events.arrays import hash_ids
from profiler.io import read_users
from profiler.model.recipe import Recipe
from profiler.profiling.analysis.audience import size_audience
from profiler.profiling.scoring import parts_of
from profiler.profiling.tagging import Tagging, tag_users
from profiler.tasks.task import load_model


@pytest.fixture(scope="module")
def model_file(shop, users, train, tmp_path_factory):
    fields, labels = shop(300, 0)
    for row in range(4):
        fields["item:id"][row][0] = "a rare secret"
    path = tmp_path_factory.mktemp("shop") / "shop.model"
    train(users(fields), labels).save(path)
    return path


@pytest.fixture(scope="module")
def model(model_file):
    return load_model(model_file)


def test_items_actions_values_hours_and_order_are_all_learned(model, shop, users):
    fields, labels = shop(200, 1)
    for name, prediction in model.predict(users(fields)).items():
        assert (prediction.labels == labels[name]).mean() > 0.95, name


def test_without_text_there_is_no_view_of_text(model):
    assert {view["kind"] for view in model.recipe.views.values()}.isdisjoint({"tokens", "style"})
    assert model.extras["fields"] == ["item:id", "action:type", "value:stars", "time:at"]
    assert model.extras["side_columns"] == []


def test_a_rare_item_is_not_in_the_file_even_as_a_hash(model_file):
    with zipfile.ZipFile(model_file) as file:
        content = b"".join(map(file.read, file.namelist()))
    assert b"taste 1" in content and hash_ids(["taste 1"]).tobytes() in content
    assert b"secret" not in content and hash_ids(["a rare secret"]).tobytes() not in content


def test_no_landmark_is_a_users_row(shop, users, train):
    fields, labels = shop(60, 0)
    views = {"items": {"kind": "items", "column": "item:id"}}
    recipe = Recipe("svm", views, {"svm": {"kind": "svm", "views": ["items"], "landmarks": 50}})
    inputs = users({name: cells + cells[:1] * 9 for name, cells in fields.items()})
    model = train(inputs, labels[["taste"]].iloc[[*range(60), *[0] * 9]], recipe)
    points, rows = model.members["svm"].scorer.points, model.encode(inputs, "items").toarray()
    assert len(points) == 12
    assert np.linalg.norm(points[:, None] - rows, axis=2).min() > 0.2


def test_a_model_of_one_month_holds_on_later_ones_and_on_a_longer_log(shared_data, train):
    folder = shared_data / "events" / "tafeng"
    log = pd.read_csv(folder / "events.csv.gz", dtype={"PRODUCT_ID": str, "PRODUCT_SUBCLASS": str})
    months = pd.to_datetime(log["TRANSACTION_DT"], format="%m/%d/%Y").dt.month

    def read(events):
        users = read_users(
            events,
            labels=folder / "users.csv.gz",
            item_columns=["PRODUCT_ID", "PRODUCT_SUBCLASS"],
            value_columns=["AMOUNT", "SALES_PRICE"],
            time_column="TRANSACTION_DT",
        )
        return users.to_frame(), users.labels

    def gain_and_excess_confidence(model, *some_months):
        inputs, labels = read(log[months.isin(some_months) & (log["user_id"] % 4 == 1)])
        prediction, truth = model.predict(inputs)["age_group"], labels["age_group"].to_numpy()
        codes = prediction.target.encode(labels["age_group"]).astype(int)[:, 0]
        own = prediction.probabilities[np.arange(len(codes)), codes]
        gain = np.log(own * len(codes) / np.bincount(codes)[codes]).mean()
        return gain, prediction.confidence.mean() - (prediction.labels == truth).mean()

    november, january = (
        train(*read(log[(months == month) & (log["user_id"] % 4 != 1)])) for month in (11, 1)
    )
    # Some months say less about age than others, so the measure is that month's own model.
    own_gain, _ = gain_and_excess_confidence(january, 1)
    for later in ([1], [12], [2], [12, 1, 2]):
        gain, excess = gain_and_excess_confidence(november, *later)
        assert gain > 0.7 * own_gain > 0.05 and abs(excess) < 0.03, later


def test_users_with_events_are_tagged_and_those_with_none_are_not(model, shop, users):
    fields = {name: [*cells, []] for name, cells in shop(20, 1)[0].items()}
    tags = tag_users(model, range(21), users(fields), Tagging(min_precision=0.8))
    assert tags["taste"].notna().tolist() == [True] * 20 + [False]


def test_an_audience_is_sized_and_new_items_are_drift(model, shop, users):
    fields, labels = shop(200, 1)
    result = size_audience(model, [(users(fields), None)])
    share = result["targets"]["owl"][1]["share"]
    assert share == pytest.approx((labels["owl"] == "yes").mean(), abs=0.03)
    assert not result["drifted"] and result["without_text"] == 0
    fields["item:id"] = [[f"new {item}" for item in one] for one in fields["item:id"]]
    drift = size_audience(model, [(users(fields), None)])["drift"]
    assert "unknown_items" in [row["measure"] for row in drift if row["drifted"]]


def test_scoring_imports_no_training_library(model_file):
    program = f"""
import sys
from profiler.tasks.task import load_model
from profiler.profiling.scoring import blank_user
from profiler.profiling.tagging import tag_users
model = load_model({str(model_file)!r})
tag_users(model, ["a"], blank_user(model))
assert not {{"sklearn", "gensim", "lightgbm"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_long_logs_are_scored_in_parts(shop, users, monkeypatch):
    monkeypatch.setattr("profiler.profiling.scoring.PART_EVENTS", 100)
    inputs = users(shop(20, 0)[0])
    parts = parts_of(inputs)
    assert len(parts) == 4 and pd.concat(parts).equals(inputs)


def test_each_text_column_has_views_of_its_own(users, train):
    random = np.random.default_rng(0)
    swapped = random.integers(2, size=120)
    bio, post = (np.where(swapped == n, "篮球 13812345678", "口红").tolist() for n in (0, 1))
    inputs = users({"text:bio": bio, "text:post": post}, ["篮球 13812345678\t口红"] * 120)
    model = train(inputs, pd.DataFrame({"y": swapped.astype(str)}))
    assert (model.predict(inputs)["y"].labels == swapped.astype(str)).all()
    views = model.recipe.views
    assert views["words text:bio"]["max_entries"] == views["words"]["max_entries"] // 2
    assert model.masked == ["text", "text:bio", "text:post"]


def test_a_recipe_that_names_a_field_is_used_as_it_is(shop, users, train, model):
    fields, labels = shop(40, 0)
    views = {"things": {"kind": "items", "column": "item:id", "cross": "action:type"}}
    recipe = Recipe("own", views, {"bayes": {"kind": "bayes", "views": ["things"]}})
    assert train(users(fields), labels[["buyer"]], recipe).recipe == recipe
    assert train(users(fields), labels[["buyer"]], model.recipe).recipe == model.recipe
    del fields["action:type"]
    with pytest.raises(ProfilerError, match=r"'things' reads .*'action:type'.* can name 'item:id'"):
        train(users(fields), labels, recipe)


@pytest.mark.parametrize("field", ["item:id", "action:type", "value:stars"])
def test_one_field_is_enough(field, shop, users, train):
    fields, labels = shop(30, 0)
    inputs = users({field: fields[field]})
    model = train(inputs[:20], labels[:20][["taste"]], unlabelled=inputs[20:])
    assert tag_users(model, range(30), inputs)["taste"].notna().all()
