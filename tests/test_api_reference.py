"""Every public name is documented in full, and docs/api.md shows what the docstrings say."""

import doctest
import re
import runpy
from pathlib import Path

import pytest

for package in ("docstring_parser", "fastapi", "uvicorn", "pyspark"):
    pytest.importorskip(package)

ROOT = Path(__file__).parents[1]
SCRIPT = runpy.run_path(str(ROOT / "scripts/write-api-reference"))
ENTRIES = list(SCRIPT["public_entries"]())


def each(entries):
    return pytest.mark.parametrize("entry", entries, ids=lambda entry: entry.path)


def test_the_page_is_current():
    page = (ROOT / "docs/api.md").read_text("utf-8")
    assert page == SCRIPT["reference"](), "run scripts/write-api-reference"


def test_no_public_module_is_left_out():
    stubs = {path.parent.relative_to(ROOT) for path in ROOT.glob("profiler/**/__init__.pyi")}
    assert {".".join(folder.parts) for folder in stubs} <= set(SCRIPT["MODULES"])


@each(ENTRIES)
def test_a_public_name_has_a_summary_and_an_example(entry):
    assert entry.docstring.short_description
    assert doctest.DocTestParser().get_examples(entry.text.partition("\nExamples\n")[2])


@each([entry for entry in ENTRIES if entry.parameters])
def test_a_public_name_describes_each_parameter_and_no_other(entry):
    described = {
        name.strip(" *")
        for item in entry.docstring.params
        if item.args[0] == "param" and item.description
        for name in item.arg_name.split(",")
    }
    assert described == {parameter.name for parameter in entry.parameters}


@each([entry for entry in ENTRIES if not re.match("<(class|function) ", repr(entry.thing))])
def test_the_example_of_a_constant_runs(entry):
    """pytest collects the examples of functions and classes, but cannot see a constant's."""
    example = doctest.DocTestParser().get_doctest(entry.text, {}, entry.path, None, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(example)
    assert attempted
    assert not failed
