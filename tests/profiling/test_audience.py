import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import profiler
from profiler import Profiler, ProfilerError, limits, load
from profiler.profiling import shares
from profiler.profiling.analysis import audience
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


def errors(rng, signal, held_out, training, now):
    """The mean errors of the estimate and of counting, for a calibrated model of that signal."""

    def users(count, mix):
        codes = rng.choice(len(mix), count, p=mix)
        scores = signal * np.eye(len(mix))[codes] + rng.normal(size=(count, len(mix)))
        return softmax(signal * scores + np.log(training), axis=1), codes

    found = []
    for _ in range(40):
        likelihood = shares.learn_likelihood(*users(held_out, training))
        probabilities, codes = users(1000, now)
        true, tagged = (np.eye(len(now))[one].mean(0) for one in (codes, probabilities.argmax(1)))
        estimate = shares.estimate_shares(likelihood, probabilities, 1000, tagged)[0]
        found.append([abs(estimate - true).mean(), abs(tagged - true).mean()])
    return np.mean(found, axis=0)


AGES = [0.35, 0.25, 0.2, 0.12, 0.06, 0.02]


@pytest.mark.parametrize("now", [AGES, AGES[::-1]])
def test_six_weak_classes_and_few_labels_are_no_worse_than_counting(now):
    estimate, counting = errors(np.random.default_rng(0), 0.4, 188, AGES, now)
    assert estimate <= counting


def test_a_real_shift_is_still_corrected():
    estimate, counting = errors(np.random.default_rng(0), 1.0, 1000, [0.5, 0.5], [0.15, 0.85])
    assert estimate < counting / 3


@pytest.mark.parametrize("users", [60, 5000])
def test_users_who_all_lean_a_little_to_a_rare_class_do_not_become_it(users):
    rng, codes = np.random.default_rng(0), (np.arange(4000) < 20).astype(int)
    scores = 1.5 * np.eye(2)[codes] + rng.normal(size=(4000, 2))
    likelihood = shares.learn_likelihood(softmax(1.5 * scores + np.log([199, 1]), axis=1), codes)
    nonsense = np.tile([0.98, 0.02], (users, 1))
    assert shares.estimate_shares(likelihood, nonsense, users, np.array([1, 0]))[0][1] < 0.02


def test_spellings_of_a_group_are_one_group_in_any_order(model, fresh, tmp_path):
    channels = ["app", "APP ", "App", "App", "Ａｐｐ", "web", "Web"] * 10
    users = pd.DataFrame(
        {"user_id": range(70), "text": fresh[0][:70].str.join(" "), "by": channels}
    )
    expected = model.audience(users["text"], (["App"] * 5 + ["Web"] * 2) * 10)["groups"]
    for ordered in (users, users[::-1]):
        ordered.to_csv(tmp_path / "users.csv", index=False)
        in_memory = model.audience(ordered["text"], ordered["by"])
        for result in (in_memory, profiler.audience(model, tmp_path / "users.csv", by="by")):
            groups = result["groups"]
            assert [(name, one["users"]) for name, one in groups.items()] == [
                ("App", 50),
                ("Web", 20),
            ]
            found, right = (one["App"]["targets"]["gender"][0] for one in (groups, expected))
            assert found["share"] == pytest.approx(right["share"], abs=1e-4)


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
