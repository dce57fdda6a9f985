import numpy as np
import pandas as pd
import pytest

from profiler import Profiler, Recipe
from profiler.serve import create_app

USUAL = {"month": "01", "member": "True", "income": 5}


@pytest.fixture(scope="module")
def app():
    months = np.arange(60) % 2
    users = pd.DataFrame(
        {
            "text": "天气",
            "month": np.array(["01", "02"])[months],
            "member": ["True", "False", "False"] * 20,
            "income": np.random.default_rng(0).uniform(1, 9, 60),
        }
    )
    members = {"linear": {"kind": "linear", "views": ["side"]}}
    recipe = Recipe("side", {"side": {"kind": "columns"}}, members)
    return create_app(Profiler(recipe, features=list(USUAL)).fit(users, {"early": months == 0}))


def user(**changes):
    return {"texts": "天气", "features": USUAL | changes}


def test_spellings_agree_and_unseen_values_are_counted(app, serving):
    with serving(app) as client:
        usual = client.post("/predict", json=user()).json()
        assert list(usual) == ["user_id", "early", "early_confidence"]
        assert client.post("/predict", json=user(month=1, member=True)).json() == usual
        batch = [user(month="13"), user(month=None), user(month="14"), user()]
        answer = client.post("/predict", json={"users": batch}).json()
        assert answer["unseen_categories"] == {"month": 2}
        assert answer["users"][3] == usual
        for path in ("/predict", "/explain"):
            assert client.post(path, json=user(month=7)).json()["unseen_categories"] == {"month": 1}


def test_an_outlier_is_answered_and_another_unit_is_refused(app, serving):
    with serving(app) as client:
        assert client.post("/predict", json=user(income=321)).json()["out_of_range"] == {
            "income": 1
        }
        for body in (user(income=54321), {"users": [user(income=321)] * 5}):
            answer = client.post("/predict", json=body)
            assert answer.status_code == 422
            assert "'income'" in answer.text
            assert "321" not in answer.text
        assert client.post("/explain", json=user(income=54321)).is_success
