"""Each form predicts what the library's own estimator does."""

import time
import warnings
from dataclasses import replace
from importlib.metadata import version

import numpy as np
import pytest
from packaging.version import Version
from scipy.sparse import csr_array
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import SVC, SVR, LinearSVC

from profiler import Lesson, ProfilerError
from profiler.form import Scorer
from profiler.learn.forms import Kernel, side_by_side
from profiler.learn.heads import probabilities
from profiler.learn.learners.bayes import BayesLearner
from profiler.learn.learners.forest import ForestLearner, export_forest
from profiler.learn.learners.linear import LinearLearner
from profiler.learn.learners.sparse import BIAS_SCALE, SparseLearner
from profiler.learn.learners.svm import SvmLearner


def problem(classes):
    X, y = make_classification(
        120, 8, n_informative=5, n_classes=max(classes, 2), flip_y=0, random_state=0
    )
    y = y if classes else X[:, 0] * 2 + y
    return X / 4, y, Lesson(np.arange(120), y, np.ones(120), classes, 0)


def scores(learner, X, lesson):
    return Scorer.from_arrays(*learner.learn(X, lesson).to_arrays()).scores(X)


def close(ours, theirs, tolerance=1e-4):
    np.testing.assert_allclose(ours, np.reshape(theirs, ours.shape), atol=tolerance)


@pytest.mark.parametrize("classes", [2, 3])
def test_logistic(classes):
    X, y, lesson = problem(classes)
    close(
        probabilities(scores(LinearLearner(), X, lesson)),
        LogisticRegression().fit(X, y).predict_proba(X),
    )


@pytest.mark.parametrize("layout", [np.asarray, np.float32, csr_array])
@pytest.mark.parametrize("classes", [2, 3])
def test_logistic_stops_early_where_scikit_learn_does_but_without_a_warning(classes, layout):
    X, y, _ = problem(classes)
    X, weights = layout(X * np.arange(1, 9)), 1.0 + np.arange(120) % 3
    with pytest.warns(ConvergenceWarning):
        theirs = LogisticRegression(C=2, max_iter=5).fit(X, y, weights)
    ours = LinearLearner(2, max_iter=5).learn(X, Lesson(np.arange(120), y, weights, classes, 0))
    close(ours.weights, theirs.coef_.T)
    close(ours.bias, theirs.intercept_)


@pytest.mark.parametrize("classes", [2, 3])
def test_l1_logistic_meets_the_conditions_of_its_optimum(classes):
    X, y, lesson = problem(classes)
    fitted = LinearLearner(0.5, "l1").learn(X, lesson)
    errors = (probabilities(fitted.scores(X)) - np.eye(classes)[y])[:, -lesson.width :]
    slopes, used = 0.5 * X.T @ errors, fitted.weights != 0
    assert used.any() and not used.all()
    close(slopes[used], -np.sign(fitted.weights[used]), 0.01)
    assert (np.abs(slopes[~used]) < 1.01).all()


@pytest.mark.parametrize("learner", [LinearLearner(), ForestLearner(5), SvmLearner()])
def test_about_a_class_a_row_is_no_cause_for_a_warning(learner):
    X, y = np.eye(24)[np.arange(30) % 24], np.arange(30) % 24
    with warnings.catch_warnings(action="error"):
        found = scores(learner, X, Lesson(np.arange(30), y, np.ones(30), 24, 0))
    assert (found.argmax(axis=1) == y).mean() > 0.5


def test_forests_on_several_threads_do_not_race_over_the_warning_filters(monkeypatch):
    def reset_and_lose_the_turn():
        reset()
        time.sleep(0.001)

    reset, (X, _, lesson) = warnings.resetwarnings, problem(2)
    monkeypatch.setattr(warnings, "resetwarnings", reset_and_lose_the_turn)
    with warnings.catch_warnings(record=True, action="always") as raised:
        before = set(warnings.filters)
        list(ForestLearner(5).learn_all(X, [lesson] * 24, 4))
        assert not raised and before <= set(warnings.filters)


def test_a_forest_learns_from_missing_values():
    X, y, lesson = problem(2)
    X = np.where(y == 1, np.nan, X[:, 0])[:, None]
    assert ((scores(ForestLearner(5), X, lesson)[:, 0] > 0) == y).all()


def test_ridge():
    X, y, lesson = problem(0)
    close(scores(LinearLearner(C=0.5), X, lesson), Ridge(2).fit(X, y).predict(X))


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_exact_svm(classes):
    X, y, lesson = problem(classes)
    theirs = (
        OneVsRestClassifier(SVC(gamma=1)).fit(X, y).decision_function
        if classes
        else SVR(gamma=1).fit(X, y).predict
    )
    close(scores(SvmLearner(gamma=1), X, lesson), theirs(X))


def test_nystroem_svm():
    X, _, lesson = problem(3)
    mapped = Nystroem(gamma=1, n_components=30, random_state=0).fit_transform(X)
    close(
        scores(SvmLearner(gamma=1, landmarks=30), X, lesson),
        scores(SparseLearner(C=1), mapped, lesson),
        1e-3,
    )


DRAWS_BY_WEIGHT = pytest.mark.skipif(
    Version(version("scikit-learn")) < Version("1.9"), reason="its older forests draw rows evenly"
)


@pytest.mark.parametrize("weighted", [False, pytest.param(True, marks=DRAWS_BY_WEIGHT)])
def test_forests(weighted):
    X, y, lesson = problem(3)
    lesson = lesson if weighted else replace(lesson, weights=None)
    forest = RandomForestClassifier(10, random_state=0).fit(X, y, lesson.weights)
    close(export_forest(forest).sums(X + 0.01), forest.predict_proba(X + 0.01))
    assert (scores(ForestLearner(10), X, lesson).argmax(axis=1) == forest.predict(X)).all()
    X, y, lesson = problem(0)
    lesson = lesson if weighted else replace(lesson, weights=None)
    close(
        scores(ForestLearner(10), X, lesson),
        RandomForestRegressor(10, random_state=0).fit(X, y, lesson.weights).predict(X),
    )


@pytest.mark.parametrize("classes", [2, 3])
def test_descent_finds_liblinears_svm(classes):
    X, y, lesson = problem(classes)
    theirs = LinearSVC(C=0.5, intercept_scaling=BIAS_SCALE**0.5, tol=1e-8).fit(X, y)
    close(
        scores(SparseLearner(epochs=500, tolerance=0), csr_array(X), lesson),
        theirs.decision_function(X),
        1e-3,
    )


def test_descent_finds_ridge():
    X, y, lesson = problem(0)
    padded = np.c_[X, np.full(len(X), BIAS_SCALE**0.5)]
    theirs = Ridge(1, fit_intercept=False).fit(padded, y - y.mean()).predict(padded) + y.mean()
    close(scores(SparseLearner(epochs=500, tolerance=0), X, lesson), theirs, 1e-3)


def test_ratios_are_an_svm_on_scaled_features():
    X, y, lesson = problem(2)
    X = X.clip(0)
    shares = [(1 + (X[y == side] > 0).sum(axis=0)) for side in (1, 0)]
    scaled = X * np.log(shares[0] / shares[0].sum() / (shares[1] / shares[1].sum()))
    scaled *= np.linalg.norm(X) / np.linalg.norm(scaled)
    exact = {"epochs": 500, "tolerance": 0}
    close(
        scores(SparseLearner(ratios=True, **exact), X, lesson),
        scores(SparseLearner(**exact), scaled, lesson),
        1e-3,
    )


@pytest.mark.parametrize(
    "learner", [SparseLearner(ratios=True, epochs=300, tolerance=0), BayesLearner(1e-6)]
)
def test_lessons_learned_together_stay_apart(learner):
    X, y, _ = problem(3)
    X = np.abs(X)
    lessons = [
        Lesson(rows, y[rows], np.ones(len(rows)), 3, 0)
        for rows in (np.arange(n, 120) for n in range(7))
    ]
    together = list(learner.learn_all(X, lessons, 2))
    flipped = [
        Lesson(one.rows, (one.y + 1) % 3, one.weights, 3, 0) for one in lessons[:-1]
    ] + lessons[-1:]
    close(together[-1].scores(X), list(learner.learn_all(X, flipped, 1))[-1].scores(X), 1e-5)


def test_bayes():
    X, y, lesson = problem(3)
    theirs = MultinomialNB(alpha=1e-6, fit_prior=False).fit(np.abs(X), y).predict_proba(np.abs(X))
    close(probabilities(scores(BayesLearner(1e-6), np.abs(X), lesson)), theirs)
    with pytest.raises(ProfilerError, match="negative"):
        BayesLearner().learn(X, lesson)


@pytest.mark.parametrize("loss", ["hinge", "squared"])
def test_stopping_early_shifts_no_scores(loss):
    rng = np.random.default_rng(0)
    X, y = 0.1 + rng.normal(0, 0.02, (2000, 100)), rng.integers(0, 2, 2000)
    lessons = [Lesson(np.arange(2000), y, np.ones(2000), 2, seed) for seed in range(5)]
    means = [SparseLearner(loss=loss, epochs=1).learn(X, one).scores(X).mean() for one in lessons]
    np.testing.assert_allclose(means, 2 * y.mean() - 1, atol=0.01)


def test_heads_that_share_landmarks_score_as_they_do_apart():
    X, y, lesson = problem(3)
    other = Lesson(np.arange(60), (y[:60] == 0).astype(int), np.ones(60), 2, 0)
    heads = list(SvmLearner(landmarks=30).learn_all(X, [lesson, other], 1))
    merged = side_by_side(heads)
    assert isinstance(merged, Kernel)
    close(merged.scores(X), np.hstack([head.scores(X) for head in heads]))
