import gzip
import json
import os
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from profiler.errors import ProfilerError
from profiler.evaluate.report import Section
from profiler.evaluate.splits import rolling, stratified
from profiler.tasks import Option, Outcome, Submission, get_task, load_model, register_task
from profiler.tasks.importance import column_importances


def rewrite(path, change):
    change(pd.read_csv(path, dtype=str)).to_csv(path, index=False)


def test_the_four_commands_from_python(churn, customers, tmp_path):
    model = churn.train(customers, tmp_path / "model", recipe="linear")
    held = model.summary["scores"]["churned"]
    assert held["rows"] == model.summary["data"]["rows"] == 160
    assert held["accuracy_baseline"] < held["accuracy_interval"][0]
    assert load_model(tmp_path / "model").summary["scores"] == model.summary["scores"]
    rows = churn.predict(tmp_path / "model", customers)
    assert list(rows) == ["customer", "churned", "churned_confidence"]
    assert rows["customer"][7] == "007"
    right = (rows["churned"] == pd.read_csv(customers)["churned"]).mean()
    assert churn.evaluate(model, customers)["scores"]["churned"]["accuracy"] == right
    scores = churn.cross_validate(customers, recipe="linear", folds=3)["recipes"]["linear"]
    assert scores["churned"]["accuracy"] == pytest.approx(held["accuracy"], abs=0.05)


def test_cv_never_trains_on_the_rows_that_it_scores(churn_class, customers):
    seen = []

    class Watched(churn_class):
        def fit(self, data, recipe, job):
            seen.append(set(data.ids))
            return super().fit(data, recipe, job)

        def score(self, model, data, job):
            assert seen[-1].isdisjoint(data.ids)
            return super().score(model, data, job)

    linear = Watched().named_recipes()["linear"]
    Watched().cross_validate(customers, recipe=[linear, replace(linear, name="again")], folds=2)
    assert len(seen) == 4
    assert seen[:2] == seen[2:]


def test_a_class_of_one_row_is_scored_as_wrong(churn, customers):
    rewrite(customers, lambda rows: rows.assign(churned=["maybe", *rows["churned"][1:]]))
    figures = churn.cross_validate(customers, recipe="linear")["recipes"]["linear"]["churned"]
    assert [figures["classes"][0][key] for key in ("class", "rows", "recall")] == ["maybe", 1, 0]


def test_one_row_of_a_second_class_breaks_no_fold(churn, customers, caplog):
    rewrite(customers, lambda rows: rows.assign(churned=["yes"] + ["no"] * 159))
    figures = churn.cross_validate(customers, recipe="linear")["recipes"]["linear"]["churned"]
    assert figures["rows"] == 159
    assert "the only row of 'yes' cannot be held out" in caplog.text


def test_repeating_the_folds_narrows_no_interval(churn_class, customers):
    class Repeated(churn_class):
        def splits(self, data, job):
            return stratified(data.labels, 2) * 4 if job.command == "cv" else None

    once, repeated = (
        task.cross_validate(customers, recipe="linear", folds=2)["recipes"]["linear"]["churned"]
        for task in (churn_class(), Repeated())
    )
    assert (repeated["rows"], repeated["repeats"]) == (160, 4)
    assert repeated["accuracy_interval"] == pytest.approx(once["accuracy_interval"], abs=0.015)


def test_a_backtest_of_a_number_with_a_learning_curve(churn_class, customers, tmp_path):
    class Visits(churn_class):
        def read(self, job):
            data = super().read(job)
            labels = pd.DataFrame({"visits": data.inputs.pop("visits")})
            return replace(data, labels=labels, types={"visits": "number"})

        def splits(self, data, job):
            return rolling(data.ids, job.folds, horizon=10)

    result = Visits().cross_validate(
        customers, recipe="linear", folds=3, report=tmp_path / "r.html"
    )
    figures = json.loads(json.dumps(result))["recipes"]["linear"]["visits"]
    assert (figures["metric"], figures["rows"]) == ("rmse", 30)
    assert [point["rows"] for point in figures["learning_curve"]["points"]] == [17, 34, 70, 140]
    page = (tmp_path / "r.html").read_text("utf-8")
    assert all(words in page for words in ("Residuals", "Would more labels help?", "mean visits"))


def test_batches_are_streamed_in_order(churn_class, customers):
    read = []

    class Streamed(churn_class):
        def read_batches(self, job):
            for rows in np.split(np.arange(160), 16):
                read.append(rows)
                yield self.read(job).take(rows)

    model = churn_class().train(customers, recipe="linear")
    batches = Streamed().stream(model, customers, jobs=2)
    first = next(batches)
    assert len(read) < 5
    whole = pd.concat([first, *batches], ignore_index=True)
    pd.testing.assert_frame_equal(whole, churn_class().predict(model, customers))


def test_a_submission_is_exact_unless_another_format_is_named(churn_class, customers, tmp_path):
    task = type("Entry", (churn_class,), {"submission": Submission(header=False, delimiter=" ")})()
    model = task.train(customers, recipe="linear")
    for name in ("out.csv", "out.jsonl", "out.jsonl.gz"):
        task.predict_file(model, customers, tmp_path / name)
    assert (tmp_path / "out.csv").read_bytes().startswith(b"000 ")
    assert (tmp_path / "out.jsonl").read_bytes().startswith(b'{"customer": "000"')
    assert gzip.decompress((tmp_path / "out.jsonl.gz").read_bytes()).startswith(b'{"customer"')


def test_a_task_without_a_frame_keeps_the_report(churn_class, customers, tmp_path):
    class Log(churn_class):
        def run_cv(self, recipes, job):
            days = [{"day": "2014-12-18", "f1": 0.25}]
            return [Outcome({"buys": {"metric": "f1", "f1": 0.25, "days": days}}) for _ in recipes]

        def sections(self, outcome, job):
            return [Section("Own part", [job.lang])]

    Log().cross_validate(customers, report=tmp_path / "r.html", lang="zh")
    page = (tmp_path / "r.html").read_text("utf-8")
    assert all(words in page for words in ("逐日结果", "2014-12-18", "Own part", "<p>zh</p>"))


def test_the_column_that_decides_is_the_most_important(churn, customers):
    model, rows = churn.train(customers, recipe="linear"), pd.read_csv(customers)
    inputs = rows[["plan", "months", "visits"]].assign(visits_a_month=1.0)
    assert column_importances(model, inputs)["churned"].idxmax() == "visits"


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"output": "customers.csv"}, "also an input"),
        ({"output": "words.txt", "words": "words.txt"}, "also an input"),
        ({"report": "mine.toml", "recipe": "mine.toml"}, "also an input"),
        ({"side": "customers.csv"}, "also an input"),
        ({"output": "same", "report": "./same"}, "two outputs"),
        ({"output": "nowhere/model"}, "no folder nowhere"),
        ({"output": "-"}, "standard output"),
        ({"words": "absent.txt"}, "absent.txt: no such file"),
        ({"recipe": "best"}, "one of blend, linear, or a TOML file"),
        ({"seed": -1}, "--seed must be at least 0"),
        ({"lang": "fr"}, "--lang must be one of en, zh"),
        ({"folds": 3}, "train has no option 'folds'"),
    ],
)
def test_arguments_are_checked_before_any_work(churn_class, customers, monkeypatch, given, message):
    class Idle(churn_class):
        options = (Option("words", "", type="input"), Option("side", "", type="output"))

        def read(self, job):
            pytest.fail("the work began")

    monkeypatch.chdir(customers.parent)
    for name in ("words.txt", "mine.toml"):
        (customers.parent / name).write_text("")
    with pytest.raises(ProfilerError, match=message):
        Idle().train(customers, **given)


def test_a_model_is_not_overwritten_or_given_to_another_task(churn_class, customers, tmp_path):
    churn, path = register_task(churn_class)(), tmp_path / "model.csv"
    churn.train(customers, path, recipe="linear")
    with pytest.raises(ProfilerError, match="also an input"):
        churn.predict_file(path, customers, path)
    (entry,) = [one for one in os.scandir(tmp_path) if one.name == path.name]
    with pytest.raises(ProfilerError, match="also an input"):
        churn.predict_file(entry, customers, path)
    with pytest.raises(ProfilerError, match="`profiler churn predict`"):
        get_task("users").predict(path, customers)
