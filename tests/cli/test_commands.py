import json
import re
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from profiler.cli.main import cli


@pytest.fixture
def run(churn, customers, monkeypatch):
    monkeypatch.chdir(customers.parent)
    return lambda line: CliRunner().invoke(cli, line, catch_exceptions=False)


def test_train_ends_with_held_out_scores_beside_the_baseline(run):
    result = run("churn train customers.csv -o m")
    lines = [line.split() for line in result.stdout.strip().splitlines()]
    assert lines[1] == ["member", "target", "metric", "score", "weight"]
    assert [line[0] for line in lines[2:4]] == ["linear", "forest"]
    target, rows, metric, score, low, _, high, baseline = lines[-1]
    assert (target, rows, metric) == ("churned", "160", "accuracy")
    assert float(baseline) < float(low) < float(score) < float(high)
    assert "Saved m" in result.stderr


def test_evaluate_and_predict_agree_with_python(run, churn):
    summary = json.loads(run("churn train customers.csv -o m --recipe linear --json").stdout)
    assert (summary["recipe"], summary["scores"]["churned"]["rows"]) == ("linear", 160)
    result = run("churn evaluate m customers.csv --json --report r.html --lang zh")
    assert json.loads(result.stdout) == churn.evaluate("m", "customers.csv")
    shown = run("churn evaluate m customers.csv").stdout
    assert all(words in shown for words in ("macro_f1", "precision", "confusion", "baseline"))
    assert run("churn predict m customers.csv -o out.parquet --leavers").stdout == ""
    expected = churn.predict("m", "customers.csv", leavers=True)
    assert pd.read_parquet("out.parquet").to_dict("list") == expected.to_dict("list")


def test_cv_puts_a_named_recipe_beside_a_file(run, churn, tmp_path):
    recipe = churn.named_recipes()["linear"].to_toml()
    (tmp_path / "mine.toml").write_text(recipe.replace('name = "linear"', ""))
    shown = run("churn cv customers.csv --recipe linear --recipe mine.toml --folds 2").stdout
    linear, mine = (line.split() for line in shown.strip().splitlines()[-2:])
    assert (linear[1], mine[1]) == ("linear", "mine")
    assert linear[2:] == mine[2:]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("trian customers.csv", "no command or installed task 'trian'; there are train"),
        ("churn train absent.csv -o m", "absent.csv"),
        ("churn train customers.csv -o customers.csv", "also an input"),
        ("churn predict customers.csv customers.csv -o out.csv", "not a model"),
        ("churn cv customers.csv --folds 1", "--folds must be at least 2"),
        ("churn cv customers.csv --recipe linear --recipe linear", "two recipes are named"),
        ("churn cv customers.csv --encoding klingon", "klingon"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(run, line, message):
    result = run(line)
    assert (result.exit_code, result.stdout) == (2, "")
    assert re.fullmatch(f"Error: .*{message}.*\n", result.stderr)


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (OSError(28, "Disk full"), 2, "Error: cannot write out.csv: Disk full\n"),
        (MemoryError(), 2, "Error: out of memory\n"),
        (KeyboardInterrupt(), 130, "Interrupted.\n"),
    ],
)
def test_a_failure_midway_leaves_the_old_output(run, churn, tmp_path, error, status, message):
    def read_batches(self, job):
        yield self.read(job)
        raise error

    run("churn train customers.csv -o m --recipe linear")
    (tmp_path / "out.csv").write_text("old")
    type(churn).read_batches = read_batches
    result = run("churn predict m customers.csv -o out.csv --jobs 1")
    assert (result.exit_code, result.stderr) == (status, message)
    assert (tmp_path / "out.csv").read_text() == "old"


def test_a_broken_plugin_is_listed_and_stops_only_itself(run, install):
    install("cracked", "cracked", "1 / 0")
    listed = run("plugins")
    assert listed.exit_code == 0
    assert re.search("cracked.*ZeroDivisionError", listed.stdout)
    assert "churn" in [plugin["name"] for plugin in json.loads(run("plugins --json").stdout)]
    assert "cracked" in run("--help").stdout
    assert run("churn --help").exit_code == 0
    assert run("cracked train").exit_code == 2


def test_an_os_error_names_its_file(run, churn):
    type(churn).read = lambda self, job: Path("absent.db").read_bytes()
    result = run("churn cv customers.csv")
    assert (result.exit_code, result.stderr) == (2, "Error: absent.db: No such file or directory\n")
