import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from profiler import Profiler, ProfilerError, limits, load
from profiler.profiling.analysis import audience, shares
from profiler.profiling.inputs import inputs_of


@pytest.fixture(scope="module")
def model(searchers):
    return Profiler().fit(*searchers(800, noise=8))


@pytest.fixture(scope="module")
def fresh(searchers):
    texts, labels = searchers(3000, seed=1, noise=8)
    return pd.Series(texts), labels


def overconfident(rng, codes, classes):
    return softmax(2 * (np.eye(classes)[codes] + rng.normal(size=(len(codes), classes))), axis=1)


@pytest.mark.parametrize(("classes", "held_out", "users"), [(2, 200, 5000), (3, 2000, 300)])
def test_intervals_allow_for_the_luck_of_both_samples(classes, held_out, users, monkeypatch):
    monkeypatch.setattr(shares, "REFIT_DEVIATION", 0)
    rng, misses = np.random.default_rng(0), []
    for _ in range(100):
        codes = rng.integers(0, classes, held_out)
        likelihood = shares.learn_likelihood(overconfident(rng, codes, classes), codes)
        codes = rng.choice(classes, users, p=[0.7, *[0.3 / (classes - 1)] * (classes - 1)])
        found, ends = shares.estimate_shares(likelihood, overconfident(rng, codes, classes), users)
        misses.append(abs(found[0] - np.mean(codes == 0)) / (ends[0, 1] - found[0]))
    assert np.mean(np.array(misses) < 1) > 0.88
    assert np.median(misses) > 0.2, "the intervals are needlessly wide"


def test_each_group_has_its_own_corrected_shares(model, fresh):
    texts, labels = fresh
    result = model.audience([*texts, "", " "], [*labels["gender"], "f", None])
    assert (result["users"], result["without_text"]) == (3002, 2)
    assert result["groups"][""] == {"users": 1, "without_text": 1, "targets": {}}
    women = result["groups"]["f"]["targets"]["gender"][0]
    assert 1 - women["share"] < (1 - women["tagged"]) / 2
    everyone = result["targets"]["gender"][0]
    assert everyone["interval"][0] < (labels["gender"] == "f").mean() < everyone["interval"][1]
    assert sum(row["share"] for row in result["targets"]["age"]) == pytest.approx(1)


def test_a_sample_stands_for_many_users_however_they_are_batched(model, fresh, monkeypatch):
    whole = model.audience(fresh[0])["targets"]["gender"][0]
    monkeypatch.setattr(audience, "SAMPLE_USERS", 300)
    inputs = inputs_of(fresh[0])

    def sized(size):
        batches = ((inputs[start : start + size], None) for start in range(0, 3000, size))
        return audience.size_audience(model.model_, batches)["targets"]["gender"][0]

    sampled = sized(250)
    assert sampled["share"] == pytest.approx(sized(1000)["share"])
    assert sampled["tagged"] == whole["tagged"]
    assert sampled["interval"][0] < whole["interval"][0] < whole["share"] < sampled["interval"][1]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda texts: texts, set()),
        (lambda texts: [*texts[:-2], "kubernetes", "咖啡"], {"unknown_words"}),
        (lambda texts: texts * 3, {"characters"}),
        (lambda texts: ["口红色号"] * len(texts), {"confidence"}),
    ],
)
def test_drift_names_what_changed(model, fresh, change, expected, caplog):
    result = model.audience(fresh[0][:1000].map(change))
    drifted = {row["measure"] for row in result["drift"] if row["drifted"]}
    assert drifted >= expected
    assert bool(drifted) == result["drifted"] == bool(expected) == ("drifted" in caplog.text)


def test_tags_have_a_share_each_and_numbers_none(members):
    log, path = members
    users = log.groupby("user_id").agg({"text": list, "city": "first", "age": "first"})
    targets = load(path).audience(users)["targets"]
    assert "spend" not in targets
    found = {row["class"]: row["share"] for row in targets["interests"]}
    assert found["housing"] == pytest.approx((users["age"] == "adult").mean(), abs=0.15)
    assert sum(found.values()) > 1.3


def test_what_cannot_be_sized_is_refused(model, monkeypatch):
    monkeypatch.setattr(limits, "AUDIENCE_GROUPS", 2)
    with pytest.raises(ProfilerError, match="limit of 2 values"):
        model.audience(["a", "b", "c"], by=[1, 2, 3])
    with pytest.raises(ProfilerError, match="no user has any text"):
        model.audience(["", ""])
    with pytest.raises(ProfilerError, match="a group for each"):
        model.audience(["a", "b"], by=[1])
