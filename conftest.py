"""Fixtures for the tests of the core and of every plugin."""

import re
import shlex
from functools import partialmethod
from pathlib import Path

import pytest
from click.testing import CliRunner, Result

from profiler.cli.main import cli
from profiler.registry import COMMANDS, LEARNERS, TASKS, VIEWS

ROOT = Path(__file__).resolve().parent
SHARED_DATA = ROOT.parent / "shared" / "data"

# The tests expect the runner of click 8.2, which gives stdout and stderr both apart and together.
if hasattr(CliRunner(), "mix_stderr"):
    CliRunner.__init__ = partialmethod(CliRunner.__init__, mix_stderr=False)
    Result.output = property(lambda result: result.stderr + result.stdout)


@pytest.fixture(autouse=True)
def _isolated_doctest(request, monkeypatch):
    """Run a docstring's example in an empty folder, and forget whatever it registers."""
    if isinstance(request.node, pytest.DoctestItem):
        monkeypatch.chdir(request.getfixturevalue("tmp_path"))
        for registry in (TASKS, VIEWS, LEARNERS, COMMANDS):
            monkeypatch.setattr(registry, "registered", {})


@pytest.fixture(scope="session")
def shared_data():
    """The real data sets, which are third parties' and so live beside the checkout, not in it."""
    if not SHARED_DATA.is_dir():
        pytest.skip("the real data sets are not in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session")
def snippets():
    """The code blocks of a page of the manual, in one language."""

    def find(page, language):
        text = (ROOT / "docs" / page).read_text("utf-8")
        return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)

    return find


@pytest.fixture(scope="session")
def run_commands():
    """Run the ``profiler`` commands among some lines of the manual. There must be one."""

    def run(*blocks):
        lines = [line for line in "".join(blocks).splitlines() if line.startswith("profiler ")]
        assert lines
        for line in lines:
            arguments = shlex.split(line, comments=True)[1:]
            result = CliRunner().invoke(cli, arguments, catch_exceptions=False)
            assert result.exit_code == 0, f"{line}\n{result.output}"

    return run
