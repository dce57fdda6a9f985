"""Defaults that keep a result from misleading, or a model from giving something away."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest

from profiler import Profiler, ProfilerError, Recipe
from profiler.model import fit
from profiler.tabular import check_inputs, row_groups
from profiler.text.masking import mask


def test_no_precision_is_stated_for_users_who_wrote_far_less(searchers, caplog):
    texts, labels = searchers(300, noise=0)
    model = Profiler().fit([user * 3 for user in texts], labels[["gender"]])

    def figures(users):
        return model.tag(users, min_precision=0.8).attrs["coverage"]["targets"]["gender"]

    assert figures([user * 3 for user in texts])["estimated_precision"] > 0.8
    assert "as much data" not in caplog.text
    assert "estimated_precision" not in figures(texts)
    assert "as much data" in caplog.text


def test_a_phone_number_in_a_side_column_is_masked(searchers, tmp_path):
    texts, labels = searchers(60)
    users = pd.DataFrame({"text": texts, "contact": ["13812345678", "none"] * 30})
    Profiler(features=["contact"]).fit(users, labels).save(tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as model:
        saved = str(json.loads(model.read("model.json")))
    assert ("13812345678" in saved, "<phone>" in saved) == (False, True)


@pytest.mark.parametrize(
    "written",
    [
        "138_1234_5678",
        "138/1234/5678",
        "138 12 34 56 78",
        "138&nbsp;1234&nbsp;5678",
        "008613812345678",
    ],
)
def test_further_spellings_of_a_phone_number(written):
    assert mask(f"找我 {written} 或 ann%40example.org") == "找我 <phone> 或 <email>"


def test_shares_in_place_of_percentages_are_refused_but_a_few_small_values_are_not(caplog):
    rows = pd.DataFrame({"share": np.random.default_rng(0).uniform(0, 100, 200)})
    recipe = Recipe("r", {"x": {"kind": "columns"}}, {"m": {"kind": "linear", "views": ["x"]}})
    model = fit(recipe, rows, rows > 50, task="example").model
    check_inputs(model, rows.clip(lower=0.5))
    assert not caplog.text
    with pytest.raises(ProfilerError, match="column 'share': 200 of 200"):
        check_inputs(model, rows / 100)


def test_copies_of_a_row_with_their_own_serial_numbers():
    rng = np.random.default_rng(0)
    rows = pd.concat([pd.DataFrame(rng.normal(size=(100, 6)).round(3))] * 3, ignore_index=True)
    rows = rows.add_prefix("x").assign(**{name: rng.integers(10**9, size=300) for name in "abc"})
    assert len(set(row_groups(rows))) == 100
