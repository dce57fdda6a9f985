import json
import shutil

import pandas as pd
import pytest
from click.testing import CliRunner

import profiler
from profiler.cli.main import cli


@pytest.fixture
def run(members, coded_model, tmp_path, monkeypatch):
    """Run a command beside log.csv, its model m, and a model of Sogou's codes."""
    monkeypatch.chdir(tmp_path)
    members[0].to_csv("log.csv", index=False)
    shutil.copy(members[1], "m")
    shutil.copy(coded_model, "coded")
    return lambda line, **how: CliRunner().invoke(cli, line, catch_exceptions=False, **how)


def test_inspect_counts_the_faults_of_a_file(run, tmp_path):
    rows = ["a,f,口红", "a,f,面膜", "b,m,篮球", "b,f,显卡"]
    rows += ["c,未知,天气", "d,m,天气", "e,f,", ",f,无"]
    (tmp_path / "faulty.csv").write_text("\n".join(["用户ID,性别,搜索词", *rows]), "gb18030")
    found = json.loads(run("inspect faulty.csv --json").stdout)
    assert found == profiler.inspect("faulty.csv")
    expected = {"encoding": "gb18030", "users": 5, "texts": 6, "duplicates": 1, "without_text": 1}
    expected |= {"conflicts": {"性别": 1}, "rows_without_id": 1, "labels_without_text": 1}
    assert {name: found[name] for name in expected} == expected
    assert found["columns"] == {"用户ID": "id", "性别": "target", "搜索词": "text"}
    assert found["targets"]["性别"]["classes"][0] == {"class": "f", "users": 2, "share": 0.5}
    shown = run("inspect faulty.csv").stdout
    assert all(words in shown for words in ("--unknown=未知", "disagree", "4 known, 1 unknown"))
    assert "--unknown=" not in run("inspect faulty.csv --unknown=未知").stdout


def test_inspect_reads_every_type_of_label_and_none(run, members):
    shown = run("inspect log.csv --multi-label interests --numeric spend").stdout
    assert "housing" in shown and "spend: 200 known" in shown
    members[0][["user_id", "text"]].to_excel("plain.xlsx", index=False)
    assert "There are no labels" in run("inspect plain.xlsx").stdout


def test_inspect_shows_a_model_of_any_task(run, churn, customers):
    found = json.loads(run("inspect m --json").stdout)
    assert found == profiler.inspect(profiler.load("m"))
    assert (found["recipe"]["name"], found["data"]["rows"]) == ("auto", 200)
    assert found["scores"] == profiler.load("m").scores_
    churn.train(customers, "churn.model")
    for name in ("m", "churn.model"):
        shown = run(f"inspect {name}").stdout
        assert all(words in shown for words in ("Recipe", "Trained on", "weight", "baseline"))


def test_explain_agrees_with_python_and_with_predict(run, members):
    model, log = profiler.load("m"), members[0].query("user_id == '007'")
    assert json.loads(run("explain m --top 3 --json").stdout) == model.explain(top=3)
    found = json.loads(run("explain m log.csv --user 007 --json").stdout)
    assert found == {"user_id": "007", **model.explain([*log["text"]], dict(log.iloc[0]))}
    tags = profiler.get_task("users").predict("m", "log.csv").set_index("user_id").loc["007"]
    assert f"age: {tags['age']} (probability" in run("explain m log.csv --user 007").stdout
    assert "18岁以下" in run("explain coded --names --lang zh").stdout


def test_explain_and_audit_show_control_characters_as_text(run, members):
    log = members[0][["user_id", "text", "gender"]]
    log.assign(text="\x1b[2J" + log["text"]).to_csv("escapes.csv", index=False)
    for line in ("explain coded escapes.csv --user 007", "audit escapes.csv"):
        shown = run(line).stdout
        assert "\\u001b[2J" in shown and "\x1b" not in shown


def test_predict_reports_its_coverage(run):
    result = run("predict coded log.csv -o out.csv --min-precision 0.7 --names --json")
    written, gender = pd.read_csv("out.csv"), json.loads(result.stdout)["targets"]["gender"]
    assert gender["tagged"] == written["gender"].count() > 0
    assert gender["estimated_precision"] >= 0.7
    assert f"coverage {gender['coverage']:.1%}" in result.stderr
    assert set(written["gender"].dropna()) == {"female", "male"}


def test_a_window_and_an_opt_out_apply_to_predict_and_audience(run, tmp_path):
    rows = ["a,2024-01-01,篮球直播", "a,2024-02-01,口红色号", "b,2024-02-02,显卡排行"]
    (tmp_path / "timed.csv").write_text("\n".join(["user_id,time,text", *rows]), "utf-8")
    (tmp_path / "out.txt").write_text("b\n")
    for window, gender in [("--since 2024-01-15", "female"), ("--until 2024-01-15", "male")]:
        given = f"coded timed.csv {window} --exclude out.txt --names"
        (row,) = run(f"predict {given} -o -").stdout.splitlines()[1:]
        assert row.split(",")[3] == gender
        assert json.loads(run(f"audience {given} --json").stdout)["users"] == 1


def test_audience_by_a_column_with_a_report(run, members, tmp_path):
    log = members[0]
    channel = log["age"].map("<b>{}</b>".format).where(log["user_id"] != "001", "loner")
    log.assign(channel=channel).to_csv("log.csv", index=False)
    found = json.loads(run("audience m log.csv --by channel --json --jobs 2").stdout)
    assert found == profiler.audience("m", "log.csv", by="channel", jobs=1)
    assert found["groups"]["<b>adult</b>"]["targets"]["age"][0]["share"] > 0.8
    assert "gender by city" in run("audience m log.csv --by city").stdout
    run("audience m log.csv --by channel --report r.html --lang zh")
    page = (tmp_path / "r.html").read_text("utf-8")
    assert all(words in page for words in ("人群报告", "生词率", "&lt;b&gt;adult"))
    assert "loner" not in page and "<b>" not in page


def test_a_report_has_top_words_and_scores_by_amount_of_text(run, tmp_path):
    run("evaluate m log.csv --report r.html")
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "Accuracy by amount of text" in page
    assert "房贷利率" in page.split("Top words")[1] or "社保" in page.split("Top words")[1]


def test_audit_writes_what_to_check_and_whom_to_label(run, members):
    log = members[0][["user_id", "text", "gender"]]
    log.assign(gender=log["gender"].where(log["user_id"] < "180")).to_csv("some.csv", index=False)
    log.assign(user_id="x" + log["user_id"]).head(60).to_csv("more.csv", index=False)
    line = "audit some.csv --unlabelled more.csv -o check.csv --next-out next.parquet --json"
    found = json.loads(run(line).stdout)
    suspects = found["targets"]["gender"]["suspects"]
    chances = [row["probability"] for row in suspects]
    assert chances and chances == sorted(chances)
    assert pd.read_csv("check.csv", dtype=str)["user_id"].tolist() == [
        row["user_id"] for row in suspects
    ]
    assert found["unlabelled"] == 20 + 10
    assert pd.read_parquet("next.parquet").to_dict("records") == found["label_next"]
    assert all(row["user_id"] >= "180" for row in found["label_next"])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("explain m log.csv", "both DATA and --user"),
        ("explain m --user 007", "both DATA and --user"),
        ("explain m log.csv --user 7", "no user '7'"),
        ("explain m --top 0", "--top must be at least 1"),
        ("explain m --names", "Sogou's codes"),
        ("explain log.csv", "not a model"),
        ("inspect cut.model", "damaged"),
        ("inspect nothing.csv", "nothing.csv"),
        ("audience m log.csv --by channel", "channel"),
        ("audience m log.csv --report m", "also an input"),
        ("audit log.csv -o log.csv", "also an input"),
        ("audit log.csv -o a.csv --next-out a.csv", "two outputs"),
        ("audit log.csv -o a.docx", "end its name"),
        ("predict m log.csv -o a.csv --min-precision 90", "at most 1"),
    ],
)
def test_a_mistake_is_one_message(run, tmp_path, line, cause):
    (tmp_path / "cut.model").write_bytes((tmp_path / "m").read_bytes()[:500])
    result = run(line)
    assert result.exit_code == 2
    assert cause in result.stderr.splitlines()[-1]
