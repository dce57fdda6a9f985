"""Mistakes in the Python API and in plugins get a clear error, never a wrong result."""

import logging
import threading
import warnings
from dataclasses import dataclass

import click
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from profiler import Form, Profiler, ProfilerError, Recipe, Task, check_task, get_task, notices
from profiler.cli.tasks import task_group
from profiler.io import read_table, read_users
from profiler.learn.forms import Blend, Kernel, Linear, side_by_side
from profiler.learn.learner import Lesson
from profiler.learn.learners.svm import SvmLearner
from profiler.learn.targets import Target
from profiler.model.model import Member, Top
from profiler.model.shrink import shrink
from profiler.parallel import in_order, training_context
from profiler.registry import COMMANDS, TASKS
from profiler.tasks import Dataset, Option
from profiler.tasks.crossval import _without_notices
from profiler.text import LatentTopics

ONE = np.ones((1, 1)), np.zeros(1)
TEXTS, LABELS = [f"{q} {n}" for n in range(10) for q in ("口红", "篮球")], ["f", "m"] * 10


def words(**options):
    views = {"t": {"kind": "tokens", **options}, "w": {"kind": "ngrams", "source": "t"}}
    return Recipe("words", views, {"m": {"kind": "linear", "views": ["w"]}}, folds=2)


class Shifted(Linear):
    def scores(self, features):
        return super().scores(features - 2)


@dataclass(frozen=True, eq=False)
class Lookup(Form, kind="misuse.lookup"):
    most: int
    by_month: dict


class Adults(Task):
    name, api_version = "adults", 1
    options = (Option("keep", "The class to keep.", commands=("predict",)),)
    recipes = (
        Recipe("r", {"v": {"kind": "columns"}}, {"m": {"kind": "linear", "views": ["v"]}}, folds=2),
    )

    def read(self, job):
        rows = read_table(job.source).frame
        labels = None if job.command == "predict" else rows[["adult"]]
        return Dataset(rows["id"], rows[["age"]], labels)

    def tabulate(self, data, predictions, job):
        rows = super().tabulate(data, predictions, job)
        return rows[rows["adult"] == job.options["keep"]]


def test_a_subclass_of_linear_keeps_its_own_scores():
    row, shifted = np.ones((1, 1)), Shifted(*ONE)
    assert side_by_side([shifted, shifted]).scores(row).tolist() == [[-1, -1]]
    kernel = Kernel(row, 1.0, shifted)
    assert side_by_side([kernel, kernel]).scores(row).tolist() == [[-1, -1]]
    blend = Blend([2], *ONE, Linear(np.zeros((3, 1)), np.zeros(1)))
    top = Top([Target("y", "class", ["a", "b"])], blend, [np.zeros(2)])
    assert shrink({"m": Member(["v"], shifted)}, top)[0]["m"].scorer is shifted


def test_a_form_that_would_load_differently_is_not_saved():
    assert Lookup(np.int64(1), {"1": 2}).to_arrays()
    for form, cause in [
        (Shifted(*ONE), "no kind of its own"),
        (Lookup(1.5, {}), "annotated type"),
        (Lookup(1, {"a": [{1: 2}]}), "keys"),
    ]:
        with pytest.raises(ProfilerError, match=cause):
            form.to_arrays()
    with pytest.raises(ProfilerError, match="already taken"):
        type("Mine", (Form,), {}, kind="learn.linear")


def test_an_output_is_neither_a_folder_nor_a_file_of_the_recipe(tmp_path):
    users, stop = get_task("users"), tmp_path / "stop.txt"
    stop.write_text("的\n", "utf-8")
    with pytest.raises(ProfilerError, match="also an input"):
        users.train("u.csv", recipe=words(stop_words=str(stop)), report=stop)
    with pytest.raises(ProfilerError, match="folder"):
        users.train("u.csv", f"{tmp_path}/models/")
    for options in (["-o", "models/"], ["-o", "m", "--report", "reports/"]):
        result = CliRunner().invoke(task_group(Adults()), ["train", "u.csv", *options])
        assert "is a folder" in str(result.exception)


@pytest.mark.parametrize("classes", [0, 2])
def test_an_svm_leaves_the_global_generator_alone(classes):
    rows, before = np.arange(8), np.random.get_state()
    lesson = Lesson(rows, rows % 2, np.ones(8), classes, 0)
    list(SvmLearner().learn_all(rows[:, None] * 1.0, [lesson], 1))
    np.testing.assert_equal(np.random.get_state(), before)


def test_a_filter_set_during_training_stays():
    with training_context():
        warnings.filterwarnings("error", "my own")
        mine = warnings.filters[0]
    assert mine in warnings.filters


def test_cross_validation_mutes_only_its_own_threads(caplog):
    with _without_notices(logging.WARNING):
        list(in_order(notices.warning, ["own", "own"], 2))
        other = threading.Thread(target=notices.warning, args=["other"])
        other.start()
        other.join()
    assert caplog.messages == ["other"]


def test_check_task_takes_a_selection_but_not_an_empty_one(tmp_path):
    path = tmp_path / "people.csv"
    people = {"id": range(100, 120), "age": [8, 40] * 10, "adult": ["no", "yes"] * 10}
    pd.DataFrame(people).to_csv(path, index=False)
    check_task(Adults, path, fixed=["id"], keep="yes", jobs=1)
    with pytest.raises(AssertionError, match="no rows"):
        check_task(Adults, path, fixed=["id"], keep="nobody", jobs=1)


def test_options_take_numbers_as_choices_and_any_iterable():
    for choices in ((1, 2), ("1", "2")):
        assert Option("k", "", type="integer", choices=choices).value("2") == 2
    assert Option("k", "", repeatable=True).value(pd.Index(["a", "b"])) == ("a", "b")


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda: Option("k", "", type="int"), "type of the option"),
        (lambda: TASKS.register("train", type("T", (Adults,), {"name": "train"})), "taken"),
        (lambda: COMMANDS.register("users", click.Command("users")), "taken"),
        (lambda: get_task("users").train("u.csv", encoding=5), "must be text"),
        (lambda: get_task("users").train("u.csv", recipe=[words()]), "recipe must be"),
        (lambda: get_task("users").train([pd.DataFrame()]), "data must be"),
        (lambda: read_users("u.csv", no_id="no"), "True or False"),
        (lambda: LatentTopics(2).fit([["a"], ["b"]]), "NGrams"),
        (lambda: Profiler().fit(TEXTS, pd.cut([1, 3] * 10, [0, 2, 4])), "labels="),
        (lambda: Profiler().fit(TEXTS, LABELS, np.ones(20)), "sample_weight="),
        (lambda: Profiler({"a": 1}).fit(TEXTS, LABELS), "recipe must be"),
        (lambda: Profiler().tag(TEXTS, probabilities="no"), "True or False"),
        (lambda: Profiler().tag(TEXTS, amounts=True), "must be one of"),
    ],
)
def test_a_mistake_is_named(mistake, cause):
    with pytest.raises(ProfilerError, match=cause):
        mistake()


def test_profiler_takes_what_scikit_learn_and_the_command_take():
    model = Profiler(words(), random_state=2**32 - 1, n_jobs=1).fit(TEXTS, LABELS)
    assert model.tag(TEXTS, min_precision="0.5").equals(model.tag(TEXTS, min_precision=0.5))
    assert Profiler(numeric=pd.Index(["a", "b"])).__sklearn_tags__().estimator_type == "regressor"
