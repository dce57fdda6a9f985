"""Accuracy and honesty on the real data sets."""

import numpy as np
import pytest

from profiler import Profiler, read_users


@pytest.fixture
def real(shared_data):
    def read(name):
        users = read_users(shared_data / "text" / f"{name}.csv")
        return users.texts, users.labels, np.array(users.ids, int) % 5

    return read


def test_weibo_gender_over_five_folds(real):
    texts, labels, folds = real("weibo_gender")
    right = [
        Profiler()
        .fit(texts[folds != k], labels[folds != k])
        .predict(texts[folds == k])["gender"]
        .to_numpy()
        == labels["gender"][folds == k].to_numpy()
        for k in range(5)
    ]
    assert np.concatenate(right).mean() > 0.67


def test_printed_scores_hold_with_ten_classes_and_few_users(real):
    texts, labels, _ = real("thucnews")
    gaps, widths, misses = [], [], 0
    for start in range(0, 20_000, 1000):
        model = Profiler().fit(texts[start : start + 1000], labels[start : start + 1000])
        low, high = model.scores_["topic"]["accuracy_interval"]
        fresh = model.score(texts[30_000:], labels[30_000:])
        misses += not low < fresh < high
        gaps.append(model.scores_["topic"]["accuracy"] - fresh)
        widths.append(high - low)
    assert misses <= 2  # 95% intervals miss once in twenty.
    assert np.mean(widths) < 0.075  # The luck of 1,000 users alone is 0.052.
    assert -0.02 < np.mean(gaps) <= 0  # Models of four fifths of the users do a little worse.


@pytest.mark.parametrize("resample", [None, "under"])
def test_printed_scores_and_probabilities_hold_on_fresh_users(real, resample):
    texts, labels, folds = real("waimai")
    model = Profiler(resample=resample).fit(texts[folds > 0], labels[folds > 0])
    printed, fresh = (
        model.scores_["sentiment"],
        model.evaluate(texts[folds == 0], labels[folds == 0])["sentiment"],
    )
    margins = [np.ptp(figures["accuracy_interval"]) / 2 for figures in (printed, fresh)]
    assert abs(printed["accuracy"] - fresh["accuracy"]) < np.hypot(*margins)
    assert fresh["calibration_error"] < 0.03


def test_unlabelled_users_help(real):
    texts, labels, folds = real("thucnews")
    train, test = np.flatnonzero(folds > 0), np.flatnonzero(folds == 0)[:3000]
    alone, helped = (
        Profiler()
        .fit(texts[train[:500]], labels.iloc[train[:500]], more)
        .score(texts[test], labels.iloc[test])
        for more in (None, texts[train[500:8000]])
    )
    assert helped > alone + 0.03


def test_the_unlabelled_users_themselves_are_not_tagged_too_surely(real):
    texts, labels, _ = real("thucnews")
    model = Profiler().fit(texts[:300], labels[:300], texts[300:4000])
    sureness = model.predict_proba(texts[300:4000]).max(axis=1).mean()
    assert sureness < model.score(texts[300:4000], labels[300:4000]) + 0.04


def test_classic_learns(real):
    texts, labels, _ = real("shopping")
    scores = Profiler("classic").fit(texts[:1500], labels[:1500]["sentiment"]).scores_["sentiment"]
    assert scores["accuracy_interval"][0] > scores["accuracy_baseline"]
