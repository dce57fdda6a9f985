"""Any table, with the columns to predict named by ``--target``."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from profiler.io import Table, read_table
from profiler.tabular import class_labels, typed_columns
from profiler.tasks import Dataset, Job, Option, Outcome, Task
from profiler_table.recipe import fitted_to
from profiler_table.roles import Roles, find_roles

if TYPE_CHECKING:
    from profiler import Fit, Recipe
    from profiler.evaluate import Section


def _column_option(name: str, help: str, repeatable: bool = True) -> Option:
    return Option(
        name,
        help,
        commands=("train", "cv"),
        repeatable=repeatable,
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
        _column_option("id_column", "The column that names each row. Default: detected.", False),
        _column_option("ignore", "A column not to learn from, such as one known only afterwards."),
        _column_option("numeric", "A column or target to read as numbers."),
        _column_option("category", "A column or target to read as categories."),
        _column_option("text_column", "A column to read as free text."),
        Option(
            "unknown",
            "A class that means not known, such as -1. '' makes NA and null classes.",
            commands=("train", "cv"),
            repeatable=True,
            metavar="VALUE",
        ),
    )

    def read(self, job: Job) -> Dataset:
        if job.model is None:
            table = read_table(job.source)
            roles = find_roles(table, job.options)
        else:
            roles = Roles(**job.model.extras["roles"])
            unlabelled = [name for name in roles.columns if name not in roles.targets]
            table = read_table(job.source, columns=roles.columns, layouts=[unlabelled])
        numbers = pd.Series(range(1, len(table) + 1), name="row")
        return Dataset(
            table.frame[roles.id] if roles.id and roles.id in table else numbers,
            typed_columns(table, roles.inputs),
            None if job.command == "predict" else _labels(table, roles),
            roles.targets,
            record={"roles": asdict(roles)},
        )

    def fit(self, data: Dataset, recipe: Recipe, job: Job) -> Fit:
        """Give the default recipe this table's columns, and keep their roles for new tables."""
        roles = data.record["roles"]
        if recipe == self.named_recipes()["auto"]:
            recipe = fitted_to(recipe, data.inputs, roles["inputs"])
        fit = super().fit(data, recipe, job)
        return replace(fit, model=replace(fit.model, extras={"roles": roles}))

    def sections(self, outcome: Outcome, job: Job) -> Iterable[Section]:
        from profiler.tasks import column_sections

        return column_sections(outcome, job)


def _labels(table: Table, roles: Roles) -> pd.DataFrame:
    present = [name for name in roles.targets if name in table]
    table.require(present or roles.targets)
    return pd.DataFrame(
        {
            name: table.numbers(name)
            if roles.targets[name] == "number"
            else class_labels(table, name, roles.unknown)
            for name in present
        }
    )
