import importlib
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from profiler.errors import ProfilerError
from profiler.learn.forms import Layers
from profiler.learn.learner import Lesson

torch = pytest.importorskip("torch")

from profiler.learn.learners.neural import Network, NeuralLearner  # noqa: E402


def problem(classes, count=300):
    rows = np.random.default_rng(0).normal(size=(count, 3))
    signal = np.abs(rows[:, 0]) + rows[:, 1]
    y = signal.argsort().argsort() * classes // count if classes else 500 + 100 * signal
    return rows * [1000, 0.01, 1] + 5, Lesson(np.arange(count), y, np.ones(count), classes, 0)


@pytest.mark.parametrize("hidden", [[], [5, 4]])
@pytest.mark.parametrize("extras", [False, True])
def test_the_form_scores_as_torch_does(hidden, extras):
    network = Network([3, *hidden, 2], batch_norm=extras, dropout=0.3, wide=extras, seed=0)
    rows = torch.rand(50, 3, generator=network.generator) * 9
    network(rows)  # moves batch norm's running statistics
    expected = network.eval()(rows).detach().numpy()
    np.testing.assert_allclose(Layers(*network.export()).scores(rows.numpy()), expected, atol=1e-5)


def test_numbers_and_losses_come_back_in_their_own_unit():
    rows, lesson = problem(0)
    learner = NeuralLearner([16], wide=True, epochs=60, learning_rate=0.02, validation=0)
    form = learner.learn(rows, lesson)
    error = np.mean((form.scores(rows)[:, 0] - lesson.y) ** 2)
    assert error < 0.02 * lesson.y.var()
    assert form.history["training"][-1] == pytest.approx(error, rel=0.5)


@pytest.mark.parametrize("classes", [2, 3])
def test_it_learns_classes_and_stops_early(classes):
    rows, lesson = problem(classes)
    learner = NeuralLearner([16], batch_norm=True, epochs=999, learning_rate=0.03, patience=5)
    form = learner.learn(rows, lesson)
    scores = form.scores(rows)
    assert np.mean((scores.argmax(1) if classes > 2 else scores[:, 0] > 0) == lesson.y) > 0.85
    assert np.argmin(form.history["validation"]) == len(form.history["training"]) - 6


def test_lessons_on_threads_match_lessons_in_turn():
    rows, lesson = problem(2)
    learner = NeuralLearner([8], batch_norm=True, dropout=0.3, epochs=8)
    forms = [*learner.learn_all(rows, [lesson] * 3, 3), *learner.learn_all(rows, [lesson], 1)]
    assert len({form.scores(rows).tobytes() for form in forms}) == 1


def test_training_leaves_torchs_thread_count_alone():
    import torch

    def counts():
        with ThreadPoolExecutor(1) as new_thread:
            return torch.get_num_threads(), new_thread.submit(torch.get_num_threads).result()

    class Watched(NeuralLearner):
        def _train(self, *arguments):
            during.append(counts())
            return super()._train(*arguments)

    (rows, lesson), before, during = problem(2), counts(), []
    for jobs in (1, 2):
        list(Watched([4], epochs=1).learn_all(rows, [lesson] * 2, jobs))
    assert during == [(1, before[1])] * 4 and counts() == before


def test_missing_values_are_refused():
    rows, lesson = problem(0)
    rows[3, 1] = np.nan
    with pytest.raises(ProfilerError, match="impute"):
        NeuralLearner().learn(rows, lesson)


def test_without_torch_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "profiler.learn.learners.neural")
    with pytest.raises(ProfilerError, match=r"pip install torch$"):
        importlib.import_module("profiler.learn.learners.neural")
