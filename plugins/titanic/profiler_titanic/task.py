"""Kaggle's Titanic files, and the older ``titanic3`` layout."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from profiler import notices
from profiler.evaluate import stratified
from profiler.io import STRING, Table, read_table
from profiler.tabular import (
    Range,
    Seen,
    announce_reading,
    as_categories,
    check_inputs,
    typed_columns,
)
from profiler.tasks import Dataset, Job, Option, Outcome, Submission, Task
from profiler_titanic import forms  # noqa: F401 (a model names them, and loads without the trainers)

if TYPE_CHECKING:
    from profiler import Fit, Prediction, Recipe
    from profiler.evaluate import Section, Split

ID, TARGET = "PassengerId", "Survived"
# Nothing else is read: titanic3's boat and body would give the answer away.
INPUTS = {
    "Pclass": "number",
    "Name": "text",
    "Sex": "category",
    "Age": "number",
    "SibSp": "number",
    "Parch": "number",
    "Ticket": "text",
    "Fare": "number",
    "Embarked": "category",
}
KAGGLE = [ID, TARGET, *list(INPUTS)[:-1], "Cabin", "Embarked"]
SEXES = {"male": "male", "m": "male", "female": "female", "f": "female", "": ""}
PORTS = {"southampton": "S", "cherbourg": "C", "queenstown": "Q", "cobh": "Q"}
#: Ages are in years, whatever ages the training file happens to have.
AGES = Range(0, 100, margin=20)
RECIPES = Path(__file__).with_name("recipes")


class Titanic(Task):
    """Predict who survived the Titanic."""

    name = "titanic"
    api_version = 1
    recipes = (RECIPES / "auto.toml", RECIPES / "classic.toml")
    submission = Submission()
    options = (
        Option(
            "repeats",
            "How many times to deal the folds afresh.",
            commands=("cv",),
            type="integer",
            default=3,
            bounds=(1, None),
            metavar="N",
        ),
    )

    def read(self, job: Job) -> Dataset:
        unlabelled = [name for name in KAGGLE if name != TARGET]
        table = read_table(job.source, columns=KAGGLE, layouts=[unlabelled])
        inputs = typed_columns(table, INPUTS).assign(Sex=_sexes(table))
        # A model keeps its spellings of the ports, so that it reads them as it was trained to.
        ports = PORTS if job.model is None else job.model.extras.get("ports", {})
        inputs["Embarked"] = _ports(inputs["Embarked"], ports)
        ids = table.frame[ID] if ID in table else pd.Series(range(1, len(table) + 1), name=ID)
        labels = None if job.command == "predict" else _labels(table)
        announce_reading(
            len(table), ID if ID in table else None, [] if labels is None else [TARGET]
        )
        check_inputs(job.model, inputs)
        return Dataset(ids, inputs, labels)

    def fit(self, data: Dataset, recipe: Recipe, job: Job) -> Fit:
        fit = super().fit(data, recipe, job)
        in_years = not AGES.far(np.array([data.inputs["Age"].max()])).any()
        extras = {"ports": PORTS, "seen": Seen({"Age": AGES} if in_years else {})}
        return replace(fit, model=replace(fit.model, extras=extras))

    def splits(self, data: Dataset, job: Job) -> list[Split] | None:
        if job.command != "cv" or data.labels is None:
            return None
        seeds = range(job.seed, job.seed + job.options["repeats"])
        return [split for seed in seeds for split in stratified(data.labels, job.folds, seed)]

    def tabulate(
        self, data: Dataset, predictions: Mapping[str, Prediction], job: Job
    ) -> pd.DataFrame:
        return pd.DataFrame({ID: data.ids, TARGET: predictions[TARGET].labels})

    def sections(self, outcome: Outcome, job: Job) -> Iterable[Section]:
        from profiler.tasks import column_sections

        return column_sections(outcome, job)


def _ports(cells: pd.Series, ports: Mapping[str, str]) -> pd.Series:
    letters = as_categories(cells).astype(STRING).map(ports)
    return cells.astype(STRING).mask(letters.notna(), letters).astype("category")


def _sexes(table: Table) -> pd.Series:
    sexes = as_categories(table.frame["Sex"]).astype(STRING).map(SEXES)
    if len(strange := np.flatnonzero(sexes.isna())):
        notices.warning(
            "%s, column Sex: %r is neither male nor female; %d such cells count as missing",
            table.where(strange[0]),
            table.frame["Sex"].iloc[strange[0]][:60],
            len(strange),
        )
    return sexes.fillna("").astype("category")


def _labels(table: Table) -> pd.DataFrame:
    survived = typed_columns(table, {TARGET: "number"})[TARGET]
    if len(bad := np.flatnonzero(survived.notna() & ~survived.isin([0, 1]))):
        table.fail(bad[0], TARGET, "is neither 0 nor 1")
    return pd.DataFrame({TARGET: survived.astype("Int64").to_numpy(object, na_value=None)})
