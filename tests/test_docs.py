"""The manual's commands and snippets run, and its links and names are true."""

import re
import shlex
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from profiler import Profiler, Recipe
from profiler.cli.main import cli

ROOT = Path(__file__).parents[1]
PAGES = [
    *ROOT.glob("*.md"),
    *ROOT.glob("docs/*.md"),
    *ROOT.glob("plugins/*/README.md"),
    ROOT / "corpora/README.md",
]


def run(commands):
    for line in commands.splitlines():
        program, *arguments = shlex.split(line, comments=True)
        assert program == "profiler"
        result = CliRunner().invoke(cli, arguments, catch_exceptions=False)
        assert result.exit_code == 0, f"{line}\n{result.output}"


@pytest.fixture(scope="module")
def walked(snippets, tmp_path_factory):
    folder = tmp_path_factory.mktemp("walkthrough")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        run("".join(snippets("walkthrough.md", "sh")))
        yield folder


def test_the_walkthrough_ends_in_tags_for_the_sure_users(walked):
    tags = pd.read_csv(walked / "tags.csv")
    assert len(tags) == 100
    assert set(tags["gender"].dropna()) == {"male", "female"}
    assert tags["age"].isna().any()


def test_the_python_page(walked, snippets):
    exec("\n".join(snippets("python.md", "python")), {})
    assert len(pd.read_parquet(walked / "tags.parquet")) == 100


def test_the_readmes_commands(snippets, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    english, chinese = (snippets(f"../{page}", "sh") for page in ("README.md", "README.zh-CN.md"))
    assert re.sub("#.*", "", "".join(english)) == re.sub("#.*", "", "".join(chinese))
    run(english[1])
    assert len(pd.read_csv("tagged.csv")) == 100


def test_the_example_recipe(snippets, searchers, tmp_path):
    (tmp_path / "r.toml").write_text(snippets("recipes.md", "toml")[0])
    model = Profiler(Recipe.from_toml(tmp_path / "r.toml")).fit(*searchers(100, noise=0))
    assert model.scores_["gender"]["accuracy"] > 0.9


def test_the_public_names_are_those_listed():
    listed = {}
    for row in (
        (ROOT / "docs/python.md").read_text("utf-8").partition("## Public names")[2].splitlines()
    ):
        if names := re.findall(r"`([\w.]+)`", row):
            listed.setdefault(names[0], set()).update(names[1:])
    assert len(listed) > 5
    assert listed == {module: set(import_module(module).__all__) for module in listed}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
