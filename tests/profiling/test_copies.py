"""Copies of a user cannot flatter a score."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from profiler import Lesson, Profiler, ProfilerError, get_task
from profiler.evaluate import stratified
from profiler.learn.learner import validation_split
from profiler.model import fit as fit_recipe
from profiler.model import folds
from profiler.profiling.copies import with_copies
from profiler.profiling.inputs import inputs_of
from profiler.tasks import Dataset

AUTO = get_task("users").named_recipes()["auto"]
QUICK = replace(AUTO, members={name: AUTO.members[name] for name in ("words-ridge", "words-bayes")})


def random_users(count):
    """Users whose labels cannot be told from their texts."""
    rng = np.random.default_rng(0)
    words = ["".join(word) for word in rng.choice([*"abcdefghijklmnop"], (count * 2, 9))]
    return rng.choice(words, (count, 8)).tolist(), rng.choice(["f", "m"], count).tolist()


@pytest.mark.parametrize("command", ["train", "cross_validate"])
def test_random_labels_score_at_chance(tmp_path, caplog, command):
    caplog.set_level("INFO", "profiler")
    users, labels = random_users(200)
    texts = users + [user[::-1] for user in users] + [[*user, "hello"] for user in users]
    log = pd.DataFrame({"user_id": range(600), "gender": labels * 3, "text": texts})
    log.explode("text").to_csv(tmp_path / "log.csv", index=False)
    run = getattr(get_task("users"), command)(tmp_path / "log.csv", recipe=QUICK)
    figures = (run.summary["scores"] if command == "train" else run["recipes"]["auto"])["gender"]
    assert figures["accuracy"] < 0.6
    assert (figures["rows"], figures["copies"]) == (600, 400)
    assert np.ptp(figures["accuracy_interval"]) == pytest.approx(1.96 / 200**0.5, rel=0.05)
    assert caplog.text.count("Found 400 copies or near copies of 200 other rows") == 1


def test_a_bot_counts_once_in_training_and_widens_an_evaluation():
    users, labels = random_users(200)
    users, labels = users + users[:1] * 150, labels + labels[:1] * 150
    model = Profiler(QUICK).fit(users, labels)
    assert model.scores_["label"]["accuracy"] == pytest.approx(0.5, abs=0.1)
    assert model.predict_proba(["hello"])[0] == pytest.approx([0.5, 0.5], abs=0.1)
    figures = model.evaluate(users, labels)["label"]
    assert figures["accuracy"] == np.mean(np.ravel(model.predict(users)) == labels)
    assert np.ptp(figures["accuracy_interval"]) > 0.3


@pytest.mark.parametrize("large_folds", [False, True])
def test_no_label_reaches_the_score_of_a_copy(searchers, monkeypatch, large_folds):
    monkeypatch.setattr(folds, "LARGE_FOLD", 1 if large_folds else 500)
    users, labels = searchers(120)
    groups = np.arange(120) // 4
    splits = stratified(labels, 3, groups=groups)
    changed = labels.copy()
    changed.loc[7, "gender"] = "f" if labels.gender[7] == "m" else "m"
    before, after = (
        fit_recipe(QUICK, inputs_of(users), one, task="users", splits=splits, groups=groups)
        .held_out["gender"]
        .probabilities
        for one in (labels, changed)
    )
    assert np.abs(before - after)[4:8].max() < 1e-9 < np.abs(before - after).max()


def test_without_copies_the_folds_are_the_same(searchers):
    labels = searchers(50)[1]
    np.testing.assert_equal(stratified(labels, groups=np.arange(50)[::-1]), stratified(labels))


def test_early_stopping_keeps_copies_together():
    groups = np.arange(200) % 50
    lesson = Lesson(np.arange(200), groups % 2, np.ones(200), 2, 0, groups=groups)
    training, held = validation_split(lesson, 0.2)
    assert len(held) == 40
    assert not set(groups[training]) & set(groups[held])


def test_an_unlabelled_copy_is_not_learned_from():
    users, _ = random_users(20)
    more = inputs_of([users[0][::-1], *users[10:], users[10]])
    data = with_copies(Dataset(range(10), inputs_of(users[:10]), unlabelled=more))
    assert data.unlabelled.equals(inputs_of(users[10:]))


def test_nothing_but_copies_is_refused():
    with pytest.raises(ProfilerError, match="2 rows that are not copies"):
        Profiler(QUICK).fit(random_users(20)[0][:1] * 6, [*"fm"] * 3)
