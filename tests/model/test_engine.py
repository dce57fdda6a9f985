from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from profiler import ProfilerError, Recipe, get_task
from profiler.model import engine, folds
from profiler.model.fit_views import fit_views
from profiler.profiling.inputs import inputs_of

AUTO = get_task("users").named_recipes()["auto"]
QUICK = replace(AUTO, members={name: AUTO.members[name] for name in ("words-ridge", "words-bayes")})
ONE = {
    "views": {"words": {"kind": "ngrams"}},
    "members": {"m": {"kind": "sparse", "views": ["words"]}},
}


def fit(recipe, users, labels, **options):
    return engine.fit(recipe, inputs_of(users), labels, task="users", **options)


@pytest.mark.parametrize("large_folds", [False, True])
@pytest.mark.parametrize("settings", [{}, {"resample": "smote"}, {"optimize": "macro-f1"}])
def test_no_label_reaches_its_own_rows_held_out_score(
    searchers, monkeypatch, large_folds, settings
):
    monkeypatch.setattr(folds, "LARGE_FOLD", 1 if large_folds else 500)
    users, labels = searchers(120)
    splits = [(np.flatnonzero(np.arange(120) % 3 != k), np.arange(k, 120, 3)) for k in range(3)]
    changed = labels.copy()
    changed.loc[7] = [
        "f" if labels.gender[7] == "m" else "m",
        "adult" if labels.age[7] != "adult" else "child",
    ]
    recipe = replace(QUICK, **settings)
    before, after = (fit(recipe, users, one, splits=splits).held_out for one in (labels, changed))
    for target in labels:
        moved = np.abs(before[target].probabilities - after[target].probabilities).max(axis=1)
        assert moved[7] < 1e-9 < moved.max()


@pytest.mark.parametrize("resample", ["none", "weights", "over", "under", "smote"])
def test_shuffled_labels_score_at_chance(shared_data, resample):
    data = pd.read_csv(shared_data / "text" / "waimai.csv", nrows=2600)
    labels = data[["sentiment"]].sample(frac=1, random_state=0).reset_index(drop=True)
    members = {name: AUTO.members[name] for name in ("words-rare", "words-bayes")}
    fitted = fit(replace(AUTO, members=members, resample=resample), data.text, labels)
    right = pd.Series(fitted.held_out["sentiment"].labels == labels.sentiment)
    assert right.groupby(labels.sentiment).mean().mean() == pytest.approx(0.5, abs=0.03)


def test_each_target_leaves_out_its_own_unknowns(searchers):
    users, labels = searchers(200, noise=0)
    gaps = labels.copy()
    gaps.loc[:99, "gender"], gaps.loc[100:, "age"] = None, None
    predictions = fit(QUICK, users, gaps).model.predict(inputs_of(users))
    for target in labels:
        assert (predictions[target].labels == labels[target]).mean() > 0.95


@pytest.mark.parametrize("rare", [1, 2, 5])
@pytest.mark.parametrize("settings", [{}, {"optimize": "macro-f1"}])
def test_a_tiny_class_crashes_no_fold(searchers, rare, settings):
    users, labels = searchers(40)
    labels["vip"] = ["yes"] * rare + ["no"] * (40 - rare)
    labels.loc[: rare - 1, "age"] = "retired"
    fitted = fit(replace(QUICK if settings else AUTO, **settings), users, labels[["age", "vip"]])
    for prediction in fitted.held_out.values():
        np.testing.assert_allclose(prediction.probabilities.sum(axis=1), np.ones(40))


@pytest.mark.parametrize(
    ("cells", "message"),
    [(["a"] * 4, "'vip' has only one class"), ([None] * 4, "'vip' has no labels")],
)
def test_a_hopeless_target_is_named(cells, message):
    with pytest.raises(ProfilerError, match=message):
        fit(QUICK, [*"abcd"], pd.DataFrame({"gender": [*"fmfm"], "vip": cells}))


def test_optimize_says_what_it_picked(searchers, caplog):
    caplog.set_level("INFO", "profiler")
    summary = fit(replace(QUICK, optimize="balanced"), *searchers(80)).model.summary
    assert summary["resample"] == max(
        summary["resampling_scores"], key=summary["resampling_scores"].get
    )
    assert len(summary["resampling_scores"]) == 5
    assert f"picked resampling {summary['resample']!r}" in caplog.text


@pytest.mark.parametrize("stack", [{"kind": "blend"}, {"kind": "linear"}, None])
def test_the_heavier_rows_decide_between_conflicting_labels(searchers, stack):
    users, labels = searchers(100, noise=0)
    both = pd.concat([labels[["gender"]], labels[["gender"]].replace({"f": "m", "m": "f"})])
    recipe = replace(QUICK, stack=stack) if stack else Recipe.from_dict(ONE)
    for weights, agreement in ([9, 1], 1), ([1, 9], 0):
        options = {"sample_weight": np.repeat(weights, 100), "groups": np.arange(200) % 100}
        predicted = fit(recipe, users * 2, both, **options).model.predict(inputs_of(users))
        right = predicted["gender"].labels == labels["gender"]
        assert right.mean() == pytest.approx(agreement, abs=0.05)


def test_the_stack_and_the_thresholds_see_the_weighted_class_shares():
    labels = pd.DataFrame({"y": ["a", "b"] * 100})
    recipe = replace(QUICK, optimize="balanced", resample="none")
    model = fit(recipe, ["hello"] * 200, labels, sample_weight=[4, 1] * 100).model
    assert model.predict(inputs_of(["hello"]))["y"].probabilities[0, 0] == pytest.approx(0.8, 0.02)
    assert np.diff(model.top.offsets[0])[0] == pytest.approx(np.log(4), 0.05)


def test_only_the_ratios_of_weights_matter_and_zero_hides_a_label(searchers):
    users, labels = searchers(60)
    odd = labels.copy()
    odd.loc[:9, "age"] = "never read"
    first, second = (
        fit(QUICK, users, y, sample_weight=[0] * 10 + [weight] * 50).held_out["age"].probabilities
        for y, weight in ((labels, 1), (odd, 1024))
    )
    assert first.shape == (50, 3)
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize("weights", [[1] * 3, [0] * 4, [1, 1, 1, -1], [1, 1, 1, None], "abcd"])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ProfilerError, match="sample_weight"):
        fit(QUICK, [*"abcd"], pd.DataFrame({"y": [*"fmfm"]}), sample_weight=weights)


def test_the_views_are_fitted_without_labels(searchers):
    inputs = inputs_of(searchers(60)[0])
    views = fit_views(AUTO, ["words"], inputs, np.arange(60), {})
    assert [*views.forms()] == ["tokens", "words"]
    assert views.output("words").shape[0] == 60


def test_many_rows_hold_out_one_fold(searchers):
    assert len(fit(replace(QUICK, one_fold_from=100), *searchers(100)).rows) == 20


def test_summing_members_changes_no_prediction(searchers, monkeypatch):
    users, labels = searchers(100)
    small = fit(AUTO, users, labels).model
    monkeypatch.setattr(engine, "shrink", lambda members, top: (members, top))
    whole = fit(AUTO, users, labels).model
    assert len(small.members) < len(whole.members)
    ours, theirs = (
        model.predict(inputs_of(users))["age"].probabilities for model in (small, whole)
    )
    np.testing.assert_allclose(ours, theirs, atol=1e-4)


@pytest.mark.parametrize("name", ["auto", "classic"])
def test_a_recipe_survives_toml(tmp_path, name):
    recipe = get_task("users").named_recipes()[name]
    (tmp_path / "r.toml").write_text(recipe.to_toml(), "utf-8-sig")
    assert Recipe.from_toml(tmp_path / "r.toml") == recipe


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"fold": 3}, "key must be one of .*got 'fold'"),
        ({"folds": 1}, "folds must be"),
        ({"resample": "up"}, "resample must be one of"),
        ({"members": {}}, "no member"),
        ({"members": {"m": {"kind": "sparse", "views": ["nope"]}}}, "view of member 'm'.*'nope'"),
        ({"members": {"m": {"kind": "magic", "views": ["words"]}}}, "no learner 'magic'"),
        (
            {"members": {"m": {"kind": "sparse", "views": ["words"], "c": 1}}},
            "option of 'm'.*got 'c'",
        ),
        ({"members": {"m": {"kind": "forest", "views": ["words"], "trees": 0}}}, "member 'm'"),
        ({"views": {"words": {"kind": "tokens"}}}, "do not give numbers"),
        ({"views": {"words": {"kind": "ngrams", "max_entries": "x"}}}, "view 'words'"),
        ({"views": {"words": {"kind": "ngrams", "idf": "no"}}}, "idf of 'words' must be a number"),
        ({"views": {"words": {"kind": "ngrams", "source": "words"}}}, "source of view 'words'"),
        ({"stack": {"kind": "forest", "trees": -1}}, "stack"),
    ],
)
def test_a_mistake_in_a_recipe_is_named(searchers, change, message):
    with pytest.raises(ProfilerError, match=message):
        fit(Recipe.from_dict(ONE | change), *searchers(20))


def test_a_member_is_left_out_past_its_max_outputs(searchers):
    member = ONE["members"]["m"]
    members = {"fits": {**member, "max_outputs": 4}, "too costly": {**member, "max_outputs": 3}}
    summary = fit(Recipe("r", ONE["views"], members), *searchers(40)).model.summary
    assert {row["member"] for row in summary["members"]} == {"fits"}


def test_only_a_member_takes_max_outputs(searchers):
    views = {name: {**view, "max_outputs": 4} for name, view in ONE["views"].items()}
    with pytest.raises(ProfilerError, match="max_outputs"):
        fit(Recipe("r", views, ONE["members"]), *searchers(40))
