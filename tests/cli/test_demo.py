import re

from click.testing import CliRunner

from profiler.cli.main import cli
from profiler.io import read_table
from profiler.tasks import get_task


def test_demo_learns_tags_and_says_that_it_is_synthetic(tmp_path):
    result = CliRunner().invoke(cli, ["demo", "--keep", str(tmp_path)])

    assert result.exit_code == 0, result.output
    assert "Scores on fresh synthetic users" in result.stdout
    assert len(re.findall(r"-> age .+, gender .+, education .+", result.stdout)) == 5
    assert "Warning" not in result.stderr
    assert len(read_table(tmp_path / "tags.csv").frame) == 100
    left = {path.name for path in tmp_path.iterdir()}
    assert {"events.csv", "items.csv", "users.csv", "new_events.csv"} <= left
    scores = get_task("users").evaluate(tmp_path / "demo.model", tmp_path / "held_out.TRAIN")
    for figures in scores["scores"].values():
        assert figures["accuracy_baseline"] + 0.15 < figures["accuracy"] < 0.95


def test_demo_overwrites_nothing(tmp_path):
    (tmp_path / "tags.csv").write_text("mine")

    result = CliRunner().invoke(cli, ["demo", "--keep", str(tmp_path)])

    assert result.exit_code == 2
    assert "is not empty" in result.stderr
    assert (tmp_path / "tags.csv").read_text() == "mine"
