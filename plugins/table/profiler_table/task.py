"""Any table, with the columns to predict named by ``--target``."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from profiler.tasks import ID_OPTIONS, Dataset, Job, Option, Outcome, Task
from profiler_table.reading import read_rows
from profiler_table.recipe import fitted_to

if TYPE_CHECKING:
    from profiler import Fit, Recipe
    from profiler.evaluate import Section


def _column_option(name: str, help: str) -> Option:
    return Option(
        name,
        help,
        commands=("train", "cv"),
        repeatable=True,
        required=name == "target",
        metavar="COLUMN",
    )


class AnyTable(Task):
    """Classify or regress on any table."""

    name = "table"
    api_version = 1
    recipes = (Path(__file__).with_name("recipes") / "auto.toml",)
    options = (
        _column_option("target", "A column to predict."),
        *ID_OPTIONS,
        _column_option("ignore", "A column not to learn from, such as one known only afterwards."),
        _column_option("numeric", "A column or target to read as numbers."),
        _column_option("category", "A column or target to read as categories."),
        _column_option("text_column", "A column to read as free text."),
        _column_option("item_column", "A column to read as lists of items, such as tags."),
        Option(
            "unknown",
            "A class that means not known, such as -1. '' makes NA and null classes.",
            commands=("train", "cv"),
            repeatable=True,
            metavar="VALUE",
        ),
        Option(
            "missing",
            "A cell that means no value in any column, such as a code among numbers.",
            repeatable=True,
            metavar="VALUE",
        ),
    )

    def read(self, job: Job) -> Dataset:
        return read_rows(job)

    def fit(self, data: Dataset, recipe: Recipe, job: Job) -> Fit:
        """Give the default recipe this table's columns, and keep their roles for new tables."""
        roles = data.record["roles"]
        if recipe == self.named_recipes()["auto"]:
            recipe = fitted_to(recipe, data.inputs, roles["inputs"])
        fit = super().fit(data, recipe, job)
        extras = {"roles": roles, "timezone": job.source.timezone}
        return replace(fit, model=replace(fit.model, extras=extras))

    def sections(self, outcome: Outcome, job: Job) -> Iterable[Section]:
        from profiler.tasks import column_sections

        return column_sections(outcome, job)
