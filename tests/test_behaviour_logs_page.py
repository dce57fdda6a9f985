"""docs/behaviour-logs.md runs as it stands, and shows what the files and commands give."""

import shlex
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import profiler
from profiler.cli.main import cli

PAGE = "behaviour-logs.md"


@pytest.fixture(scope="module")
def commands(snippets):
    return [
        shlex.split(line) for line in "".join(snippets(PAGE, "sh")).replace("\\\n", "").splitlines()
    ]


@pytest.fixture(scope="module")
def printed(commands, tmp_path_factory):
    """What each command printed. The tests run in the folder where the page ends."""
    outputs = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("page"))
        for program, *arguments in commands:
            if program == "cd":
                patch.chdir(*arguments)
                continue
            result = CliRunner().invoke(cli, arguments, catch_exceptions=False)
            assert result.exit_code == 0, result.output
            outputs[arguments[0]] = outputs.get(arguments[0], "") + result.stdout
        yield outputs


def test_the_rows_shown_are_in_the_files(printed, snippets):
    names = ["events.csv", "items.csv", "users.csv"]
    for name, shown in zip(names, snippets(PAGE, "csv"), strict=True):
        assert set(shown.splitlines()) <= set(Path(name).read_text("utf-8").splitlines())


def test_inspect_proposes_the_command_that_the_page_trains_with(printed, commands):
    def options(words):
        return set(zip(words[3::2], words[4::2], strict=True))

    proposed = options(shlex.split(printed["inspect"].splitlines()[-1]))
    [shown] = [options(words) for words in commands if words[1] == "train"]

    assert proposed - {("--id-column", "user_id")} == shown


def test_the_model_scores_about_what_the_page_shows(printed, snippets):
    scores = profiler.load("users.model").scores_
    for row in snippets(PAGE, "text")[0].splitlines()[2:]:
        target, _, _, shown, *_, baseline = row.split()
        assert scores[target]["accuracy"] == pytest.approx(float(shown), abs=0.03)
        assert scores[target]["accuracy"] > float(baseline) + 0.15


def test_every_new_user_is_tagged(printed):
    tags = pd.read_csv("new_tags.csv")

    assert sorted(tags["user_id"]) == sorted(set(pd.read_csv("new_events.csv")["user_id"]))
    assert tags.notna().all(axis=None)


def test_explain_names_items_by_their_titles(printed):
    assert "驰安汽车脚垫" in printed["explain"].partition("Items for it")[2]


def test_python_gives_the_tags_of_the_commands(printed, snippets, capsys):
    exec(snippets(PAGE, "python")[0], names := {})

    assert capsys.readouterr().out.split() == snippets(PAGE, "text")[-1].split()
    expected = pd.read_csv("new_tags.csv", index_col="user_id")[["gender", "age"]]
    assert names["tags"].loc[expected.index].to_numpy().tolist() == expected.to_numpy().tolist()
