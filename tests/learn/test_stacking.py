import numpy as np
import pytest
from sklearn.metrics import f1_score, precision_recall_curve

from profiler import Lesson
from profiler.learn.blend import Blender
from profiler.learn.heads import Heads, log_probabilities
from profiler.learn.resample import reweigh, smote
from profiler.learn.thresholds import best_f1_threshold, offsets_for


@pytest.mark.parametrize("seed", range(5))
def test_the_blend_recovers_true_log_odds_and_ignores_noise(seed):
    rng = np.random.default_rng(seed)
    odds = rng.normal(-1, 2, 20_000)
    y = rng.random(20_000) < 1 / (1 + np.exp(-odds))
    members = np.c_[odds * 10 + 7, rng.normal(size=20_000)]
    blend = Blender().fit(members[:, :, None], y[:, None].astype(float), Heads([2]))
    assert np.abs(blend.scores(members)[:, 0] - odds).mean() < 0.08
    assert blend.weights[1, 0] == 0


@pytest.mark.parametrize("classes", [0, 2, 5])
def test_noise_gets_no_weight_from_few_rows_and_a_weak_member_keeps_its_own(classes):
    rng = np.random.default_rng(0)
    y = rng.integers(0, classes or 3, 600)
    truth = np.eye(classes)[y] if classes > 2 else y[:, None]
    strengths = np.array([2, 0.6, *[0] * 10])[:, None]
    scores = truth[:, None] * strengths + rng.normal(size=(600, 12, truth.shape[1]))
    blend = Blender().fit(scores, y[:, None].astype(float), Heads([classes]))
    assert (blend.weights[:, 0] > 0).tolist() == [True] * 2 + [False] * 10


@pytest.mark.parametrize(("across", "least", "most"), [(True, 0.9, 1), (False, 0.4, 0.6)])
def test_one_target_informs_another(across, least, most):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 2000)
    scores = np.c_[y + rng.normal(0, 0.2, 2000), rng.normal(size=2000)]
    blend = Blender(across_targets=across).fit(
        scores[:, None], np.c_[y, y].astype(float), Heads([2, 2])
    )
    assert least < ((blend.scores(scores)[:, 1] > 0) == y).mean() <= most


def test_best_f1_threshold_is_the_best_of_all_cuts():
    rng = np.random.default_rng(0)
    scores = rng.random(300).round(1)
    truth = rng.random(300) < scores**2
    precision, recall, cuts = precision_recall_curve(truth, scores)
    assert (
        best_f1_threshold(scores, truth)
        == cuts[np.argmax((precision * recall / (precision + recall))[:-1])]
    )


def test_offsets_raise_macro_f1_of_a_rare_class():
    rng = np.random.default_rng(0)
    odds = rng.normal(-5, 1.7, (20_000, 1))
    y = (rng.random(20_000) < 1 / (1 + np.exp(-odds[:, 0]))).astype(int)
    logs = log_probabilities(odds)
    tuned = (logs + offsets_for("macro-f1", logs[:10_000], y[:10_000])).argmax(axis=1)
    f1 = [
        f1_score(y[10_000:], one[10_000:], average="macro") for one in (logs.argmax(axis=1), tuned)
    ]
    assert f1[1] > f1[0] + 0.04


@pytest.mark.parametrize(("method", "each"), [("over", 600), ("under", 120), ("weights", 360)])
def test_resampling_evens_the_classes_within_the_lessons_rows(method, each):
    y = np.array([0] * 600 + [1] * 120)
    lesson = reweigh(Lesson(np.arange(100, 820), y, np.ones(720), 2, 0), method)
    np.testing.assert_allclose(np.bincount(lesson.y, lesson.weights), [each, each])
    assert (y[lesson.rows - 100] == lesson.y).all()


def test_smote_mixes_only_training_rows_and_spares_a_class_of_one():
    features = np.r_[np.zeros(10), [5, 6], [9], [1000]][:, None]
    rows, lesson = smote(
        features, Lesson(np.arange(13), np.array([0] * 10 + [1, 1, 2]), np.ones(13), 3, 0)
    )
    assert np.bincount(lesson.y).tolist() == [10, 10, 1]
    assert 5 <= rows[lesson.y == 1].min() <= rows[lesson.y == 1].max() <= 6


def test_under_sampling_does_not_cut_every_class_to_a_tiny_one():
    y = np.array([0] * 300 + [1] * 2)
    lesson = reweigh(Lesson(np.arange(302), y, np.ones(302), 2, 0), "under")
    assert np.bincount(lesson.y).tolist() == [100, 2]
    np.testing.assert_allclose(np.bincount(lesson.y, lesson.weights), [51, 51])
