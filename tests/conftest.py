"""The example task of docs/plugins.md, for the tests of the contract and of the commands."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from profiler.tasks import register_task, registry

DOCS = Path(__file__).parents[1] / "docs"


@pytest.fixture(scope="session")
def snippets():
    """The code blocks of a page of the manual, in one language."""

    def find(page, language):
        text = (DOCS / page).read_text("utf-8")
        return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)

    return find


@pytest.fixture
def churn_class(snippets, monkeypatch):
    """The example's class. Whatever a test registers is forgotten after it."""
    monkeypatch.setattr(registry, "_registered", {})
    module = {"__name__": "profiler_churn"}
    exec(snippets("plugins.md", "python")[0], module)
    return module["Churn"]


@pytest.fixture
def churn(churn_class):
    return register_task(churn_class)()


@pytest.fixture
def customers(tmp_path):
    """A table for the example, in which those who rarely visit tend to leave."""
    rng = np.random.default_rng(0)
    visits = rng.integers(0, 30, 160)
    table = {
        "customer": [f"{number:03}" for number in range(160)],
        "plan": rng.choice(["basic", "家庭"], 160),
        "months": rng.integers(1, 40, 160),
        "visits": visits,
        "churned": np.where(visits + rng.normal(0, 3, 160) < 12, "yes", "no"),
    }
    pd.DataFrame(table).to_csv(tmp_path / "customers.csv", index=False)
    return tmp_path / "customers.csv"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Put a distribution of one module, with one entry point, on the path."""

    def put(distribution, name, code, group="profiler.tasks"):
        module, site = distribution.replace("-", "_"), tmp_path / distribution
        about = site / f"{module}-1.0.dist-info"
        about.mkdir(parents=True)
        (about / "METADATA").write_text(f"Name: {distribution}\nVersion: 1.0\n")
        (about / "entry_points.txt").write_text(f"[{group}]\n{name} = {module}:Plugin\n")
        (site / f"{module}.py").write_text(code, "utf-8")
        monkeypatch.syspath_prepend(site)
        return site

    return put
