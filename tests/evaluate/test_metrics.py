import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn import metrics as sklearn

from profiler.errors import ProfilerError
from profiler.evaluate.curves import read_curve
from profiler.evaluate.metrics import measure, measure_all, measure_numbers
from profiler.evaluate.reliability import calibration_error, precision_by_coverage
from profiler.evaluate.truth import pooled
from profiler.learn.targets import Prediction, Target

rng = np.random.default_rng


def predicted(classes, decisions, probabilities=None, type="class"):
    return Prediction(Target("y", type, classes), np.array(decisions), probabilities)


def test_class_figures_agree_with_scikit_learn():
    probabilities = rng(0).dirichlet([1, 1, 1], 400)
    truth = pd.Series([rng(row).choice(list("abc"), p=p) for row, p in enumerate(probabilities)])
    prediction = predicted(list("abc"), probabilities.argmax(axis=1), probabilities)
    figures, guess = json.loads(json.dumps(measure(truth, prediction))), prediction.labels
    assert figures["accuracy"] == pytest.approx(sklearn.accuracy_score(truth, guess))
    assert figures["macro_f1"] == pytest.approx(sklearn.f1_score(truth, guess, average="macro"))
    assert figures["balanced_accuracy"] == pytest.approx(
        sklearn.balanced_accuracy_score(truth, guess)
    )
    assert figures["confusion"]["counts"] == sklearn.confusion_matrix(truth, guess).tolist()
    each = pd.DataFrame(figures["classes"])[["precision", "recall", "f1", "rows"]]
    np.testing.assert_allclose(each.T, sklearn.precision_recall_fscore_support(truth, guess))
    assert figures["accuracy_baseline"] == truth.value_counts(normalize=True).max()
    wilson = binomtest(int((truth == guess).sum()), 400).proportion_ci(method="wilson")
    assert figures["accuracy_interval"] == pytest.approx(list(wilson))


def test_unknown_labels_are_left_out_and_unseen_ones_are_wrong(caplog):
    figures = measure(pd.Series(["a", None, "new", "b"]), predicted(["a", "b"], [0, 0, 0, 1]))
    assert (figures["rows"], figures["accuracy"]) == (3, pytest.approx(2 / 3))
    assert figures["unseen"] == [{"class": "new", "rows": 1}]
    assert figures["confusion"]["counts"][2] == [1, 0, 0]
    assert "'new' (1)" in caplog.text


@pytest.mark.parametrize(
    ("classes", "truth"), [(["female", "male"], ["Female", "MALE"]), ([1, 2], ["1.0", "2"])]
)
def test_another_spelling_is_the_same_class(classes, truth):
    assert measure(pd.Series(truth), predicted(classes, [0, 1]))["accuracy"] == 1


def test_tag_figures_agree_with_scikit_learn():
    true, given = rng(0).random((2, 200, 3)) < [0.6, 0.3, 0.1]
    given[:, 2] = False
    truth = pd.Series([np.array(list("abc"))[row].tolist() for row in true])
    figures = measure(truth, predicted(["a", "b"], given[:, :2], type="tags"))
    for average in ("micro", "macro"):
        expected = sklearn.f1_score(true, given, average=average)
        assert figures[f"{average}_f1"] == pytest.approx(expected)
    constants = [np.tile(np.arange(3) < count, (200, 1)) for count in (1, 2, 3)]
    best = max(sklearn.f1_score(true, one, average="micro") for one in constants)
    assert figures["micro_f1_baseline"] == pytest.approx(best)
    assert json.loads(json.dumps(figures))["unseen"][0]["class"] == "c"


def test_number_figures_agree_with_scikit_learn():
    truth, guess = rng(0).normal(size=(2, 50))
    figures = measure(pd.Series([*truth, None]), predicted([], [*guess, 9], type="number"))
    assert figures["rmse"] == pytest.approx(sklearn.root_mean_squared_error(truth, guess))
    assert figures["mse"] == pytest.approx(sklearn.mean_squared_error(truth, guess))
    assert figures["mae"] == pytest.approx(sklearn.mean_absolute_error(truth, guess))
    assert measure_numbers(truth[:1], guess[:1])["rmse_interval"] is None
    assert measure_numbers(truth, truth)["rmse_interval"] == [0, 0]


def test_intervals_hold_the_true_value_about_95_times_in_100():
    truths = {"rmse": 1, "mae": (2 / np.pi) ** 0.5, "micro_f1": 0.5}
    held = []
    for seed in range(300):
        true, given = rng(seed).random((2, 100, 2)) < 0.5
        tags = pd.Series([np.array(["a", "b"])[row].tolist() for row in true])
        figures = measure(tags, predicted(["a", "b"], given, type="tags"))
        figures |= measure_numbers(np.zeros(100), rng(seed).normal(size=100))
        ends = {name: figures[f"{name}_interval"] for name in truths}
        held.append([ends[name][0] < value < ends[name][1] for name, value in truths.items()])
    assert np.mean(held, axis=0) == pytest.approx(0.95, abs=0.035)


def test_a_target_with_no_labels_is_named(caplog):
    predictions = {"y": predicted(["a", "b"], [0]), "z": predicted(["a", "b"], [0])}
    assert list(measure_all(pd.DataFrame({"y": ["a"]}), predictions)) == ["y"]
    assert "z is not scored" in caplog.text
    with pytest.raises(ProfilerError, match="no labels for 'y', 'z'"):
        measure_all(pd.DataFrame({"y": [None]}), predictions)


def test_calibration_error_is_the_gap_between_confidence_and_being_right():
    confidence = rng(0).uniform(0.5, 1, 20_000)
    luck = rng(1).random(20_000)
    assert calibration_error(confidence, luck < confidence) < 0.01
    assert calibration_error(confidence, luck < confidence - 0.2) == pytest.approx(0.2, abs=0.01)


def test_equal_confidences_are_covered_together():
    curve = precision_by_coverage(np.array([0.6, 0.9, 0.6, 0.5]), np.array([1, 1, 0, 0]))
    np.testing.assert_allclose(curve, [[0.9, 0.6, 0.5], [0.25, 0.75, 1], [1, 2 / 3, 0.5]])


def test_folds_that_missed_a_class_are_pooled_by_name():
    whole = pooled(
        [
            predicted(["b", "c"], [1], np.array([[0.3, 0.7]])),
            predicted(["a", "b", "c"], [0], np.array([[0.5, 0.3, 0.2]])),
        ]
    )
    assert whole.labels.tolist() == ["c", "a"]
    assert whole.probabilities.tolist() == [[0, 0.3, 0.7], [0.5, 0.3, 0.2]]
    tags = [predicted(names, [[True]], type="tags") for names in (["b"], ["a"])]
    assert pooled(tags).labels.tolist() == [["b"], ["a"]]


@pytest.mark.parametrize(
    ("metric", "baseline", "training", "held", "fit", "helps"),
    [
        ("accuracy", 0.5, 0.99, [0.6, 0.68, 0.75], "overfit", True),
        ("accuracy", 0.5, 0.56, [0.55, 0.55, 0.55], "underfit", False),
        ("accuracy", 0.5, 0.91, [0.9, 0.9, 0.9], "good", False),
        ("rmse", 10, 2.9, [5, 4, 3], "good", True),
    ],
)
def test_a_learning_curve_is_read(metric, baseline, training, held, fit, helps):
    points = [{"rows": 2**n, "training": training, "held_out": one} for n, one in enumerate(held)]
    reading = read_curve(points, metric, baseline)
    assert (reading["fit"], reading["more_labels_help"]) == (fit, helps)
