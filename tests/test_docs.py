"""The manual's commands and snippets run, and its links and names are true."""

import io
import re
import shutil
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest

from profiler import Profiler, Recipe
from profiler.io import write_table

ROOT = Path(__file__).parents[1]
PAGES = [
    *ROOT.glob("*.md"),
    *ROOT.glob("docs/*.md"),
    *ROOT.glob("plugins/*/README.md"),
    ROOT / "corpora/README.md",
]


@pytest.fixture(scope="module")
def walked(snippets, run_commands, tmp_path_factory):
    folder = tmp_path_factory.mktemp("walkthrough")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        run_commands(*snippets("walkthrough.md", "sh"))
        yield folder


def test_the_walkthrough_ends_in_tags_for_the_sure_users(walked):
    tags = pd.read_csv(walked / "tags.csv")
    assert len(tags) == 100
    assert set(tags["gender"].dropna()) == {"male", "female"}
    assert tags["age"].isna().any()


def test_the_python_page(walked, snippets):
    exec("\n".join(snippets("python.md", "python")), {})
    assert len(pd.read_parquet(walked / "tags.parquet")) == 100


def test_the_readmes_commands(snippets, run_commands, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    english, chinese = (snippets(f"../{page}", "sh") for page in ("README.md", "README.zh-CN.md"))
    assert re.sub("#.*", "", "".join(english)) == re.sub("#.*", "", "".join(chinese))
    run_commands(english[1])
    assert len(pd.read_csv("tagged.csv")) == 100


def test_the_example_recipe(snippets, searchers, tmp_path):
    (tmp_path / "r.toml").write_text(snippets("recipes.md", "toml")[0])
    model = Profiler(Recipe.from_toml(tmp_path / "r.toml")).fit(*searchers(100, noise=0))
    assert model.scores_["gender"]["accuracy"] > 0.9


def test_the_analysis_page(snippets, run_commands, members, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    log, model = members
    shutil.copy(model, "users.model")
    log[["user_id", "text", "city"]].assign(channel="app").to_csv("log.csv", index=False)
    log[["user_id", "text", "gender"]][:600].to_csv("labelled.csv", index=False)
    run_commands(*snippets("analysis.md", "sh"))
    assert len(pd.read_csv("tags.csv")) == 200
    assert pd.read_csv("label.csv")["user_id"].min() >= 100


def test_the_page_of_formats(snippets, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table = pd.read_csv(io.StringIO(snippets("input-formats.md", "text")[0]), dtype=str)
    table.to_csv("log.csv", index=False)
    write_table(pd.DataFrame({"user_id": ["007", "008"], "vip": ["0", "1"]}), "labels.xlsx")
    Path("logs").mkdir()
    table.assign(time=["2024-03-01", "2024-02-29", "2024-03-02"]).to_csv("logs/a.csv", index=False)
    exec(snippets("input-formats.md", "python")[0], names := {})
    assert names["users"].labels["vip"].tolist() == ["0", "1"]
    assert capsys.readouterr().out == "1\n"


def test_the_page_of_tables(snippets, capsys):
    exec(snippets("tabular.md", "python")[0], names := {})
    assert capsys.readouterr().out == snippets("tabular.md", "text")[0]
    assert 5 < names["rents"].predict(names["flats"]).mean() < 11


def test_the_backtest_prints_what_the_page_shows(snippets, capsys):
    exec(snippets("evaluation.md", "python")[0], {})
    shown = [float(line) for line in snippets("evaluation.md", "text")[1].split()]
    assert [float(line) for line in capsys.readouterr().out.split()] == pytest.approx(shown)


def is_installed(module):
    extras = {"profiler.serve": ["fastapi", "uvicorn"], "profiler.spark": ["pyspark"]}
    return all(map(find_spec, extras.get(module, [])))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_examples_import_only_public_names(page):
    for module, names in re.findall(r"from (profiler\S*) import (.*)", page.read_text("utf-8")):
        if is_installed(module):
            assert set(names.split(", ")) <= set(import_module(module).__all__)


def test_the_public_names_are_those_listed():
    listed = {}
    for row in (
        (ROOT / "docs/python.md").read_text("utf-8").partition("## Public names")[2].splitlines()
    ):
        if names := re.findall(r"`([\w.]+)`", row):
            listed.setdefault(names[0], set()).update(names[1:])
    assert len(listed) > 5
    for module, names in listed.items():
        if is_installed(module):
            assert names == set(import_module(module).__all__)
            assert all(getattr(import_module(module), name) for name in names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_to_sections_lead_to_headings(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#([^)]+)\)", page.read_text("utf-8")):
        text = (page.parent / (target or page.name)).read_text("utf-8").lower()
        headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
        assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]
