from dataclasses import replace

import numpy as np
import pytest

from profiler.errors import ProfilerError
from profiler.learn.learner import Lesson

pytest.importorskip("lightgbm")

from profiler.learn.learners.boosting import BoostingLearner, export_booster


def problem(classes, count=400):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(count, 4)).astype(np.float32)
    signal = rows[:, 0] + rows[:, 1] * rows[:, 2] + rng.normal(size=count)
    y = signal.argsort().argsort() * classes // count if classes else signal
    rows[::7, 0] = np.nan
    return rows, Lesson(np.arange(count), y, np.ones(count), classes, 0)


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("count", [6, 400])
def test_the_form_scores_as_lightgbm_does(classes, count):
    rows, lesson = problem(classes, count)
    booster = BoostingLearner(trees=30).grow(rows, lesson)
    rows[::3, 1] = np.nan  # never missing in training
    expected = booster.predict(rows, raw_score=True).reshape(count, -1)
    np.testing.assert_allclose(export_booster(booster).scores(rows), expected, atol=1e-12)


def test_threads_change_nothing():
    rows, lesson = problem(2)
    one, two = (
        BoostingLearner(trees=20, row_fraction=0.7, threads=threads).learn(rows, lesson)
        for threads in (1, 2)
    )
    np.testing.assert_array_equal(one.scores(rows), two.scores(rows))


def test_patience_stops_early():
    form = BoostingLearner(trees=2000, patience=10).learn(*problem(0))
    assert 5 < len(form.roots) < 500


@pytest.mark.parametrize("field", ["children", "feature", "roots"])
def test_indices_out_of_range_are_refused(field):
    form = BoostingLearner(trees=3).learn(*problem(0))
    with pytest.raises(ProfilerError, match="out of range"):
        replace(form, **{field: getattr(form, field) + 1000})


def test_a_bad_option_is_our_error():
    with pytest.raises(ProfilerError, match="num_leaves"):
        BoostingLearner(leaves=1).learn(*problem(0))
