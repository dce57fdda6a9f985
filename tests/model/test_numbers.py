"""A numeric target is learned as well whatever its size."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from profiler import Profiler, get_task, load

AUTO = get_task("users").named_recipes()["auto"]
SOME = {name: AUTO.members[name] for name in ("words-ridge", "words-bayes", "style-svm")}
RECIPES = {
    "blend": replace(AUTO, members=SOME),
    "forest": replace(AUTO, members=SOME, stack={"kind": "forest", "trees": 5}),
    "alone": replace(AUTO, members={"m": SOME["words-ridge"]}, stack=None),
}


@pytest.fixture
def spenders(searchers):
    users, labels = searchers(120, noise=0)
    return users, labels["age"], np.where(labels["gender"] == "f", 3, 1) + np.arange(120) % 7 / 10


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize(
    ("unit", "offset"), [(1e20, 0), (1e-12, 0), (1, 1e13), (-1e300, 0), (1e-300, 0)]
)
def test_the_size_of_a_target_changes_no_score(spenders, tmp_path, recipe, unit, offset):
    users, age, spend = spenders
    plain, model = (
        Profiler(RECIPES[recipe], numeric="spend").fit(users, {"age": age, "spend": y})
        for y in (spend, spend * unit + offset)
    )
    rmse = plain.scores_["spend"]["rmse"]
    assert model.scores_["spend"]["rmse"] / abs(unit) == pytest.approx(rmse, rel=0.05)
    member_scores = [one.model_.summary["members"][-1]["score"] for one in (plain, model)]
    assert member_scores[1] / abs(unit) == pytest.approx(member_scores[0], rel=0.05)
    json.dumps(model.model_.summary, allow_nan=False)
    model.save(tmp_path / "model")
    predicted = load(tmp_path / "model").predict(users)
    difference = (predicted["spend"] - offset) / unit - plain.predict(users)["spend"]
    assert difference.abs().mean() < rmse / 2
    assert (predicted["age"] == age).mean() > 0.95
    score = model.score(users, {"age": age, "spend": spend * unit + offset})
    assert score == pytest.approx(plain.score(users, {"age": age, "spend": spend}), abs=0.01)


def test_a_huge_constant_is_predicted(spenders):
    model = Profiler(RECIPES["blend"], numeric="y").fit(spenders[0], {"y": [3e25] * 120})
    assert model.tag(["hello"])["y"].tolist() == [3e25]


@pytest.mark.parametrize("unit", [1e200, 1e-200])
def test_a_report_takes_numbers_of_any_size(spenders, tmp_path, unit):
    users, _, spend = spenders
    log = pd.DataFrame({"user_id": range(120), "spend": spend * unit, "text": users})
    log.explode("text").to_csv(tmp_path / "log.csv", index=False)
    options = {"recipe": RECIPES["blend"], "numeric": "spend", "report": tmp_path / "r.html"}
    scores = get_task("users").cross_validate(tmp_path / "log.csv", folds=2, **options)
    figures = scores["recipes"]["auto"]["spend"]
    assert 0 < figures["rmse"] < figures["rmse_baseline"] / 2
    assert ("e+199" if unit > 1 else "e-201") in (tmp_path / "r.html").read_text("utf-8")
