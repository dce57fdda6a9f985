"""A table as a dataset: its ids, typed inputs, labels and copies."""

from collections.abc import Mapping
from dataclasses import asdict, replace

import pandas as pd

from profiler import AmbiguousError, Array
from profiler.io import Table, read_table
from profiler.tabular import (
    announce_reading,
    check_inputs,
    class_labels,
    date_parser,
    item_columns,
    row_groups,
    typed_columns,
)
from profiler.tasks import Dataset, Job
from profiler_table.roles import Roles, announce_types, find_roles, id_name, trained_ids

#: More different odd cells than this are too many to list after ``--missing``.
MOST_ODD_CELLS = 10
#: A value of a target that is this many times the next largest may be a code.
CODE_RATIO = 1000


def read_rows(job: Job) -> Dataset:
    """Read a table by the roles that its model keeps or, to train, by those that it suggests."""
    if job.model is None:
        table = read_table(job.source)
        _blank(table, list(job.options["missing"]))
        roles, ids = find_roles(table, job.options)
    else:
        roles = Roles(**job.model.extras["roles"])
        unlabelled = [name for name in roles.columns if name not in roles.targets]
        table = read_table(job.source, columns=roles.columns, layouts=[unlabelled])
        _blank(table, [*roles.missing, *job.options["missing"]])
        ids = trained_ids(table, roles, job.options)
    table.require(roles.inputs)
    labels = None if job.command == "predict" else _labels(table, roles, job)
    announce_reading(len(table), id_name(ids), [] if labels is None else list(labels))
    if job.model is None:
        announce_types(roles)
    inputs, roles = _inputs(table, roles, job)
    check_inputs(job.model, inputs)
    groups = None if labels is None else _groups(inputs, labels, ids, roles)
    return Dataset(
        ids, inputs, labels, roles.targets, record={"roles": asdict(roles)}, groups=groups
    )


def _blank(table: Table, missing: list[str]) -> None:
    if missing:
        table.frame = table.frame.mask(table.frame.isin(missing), "")


def _inputs(table: Table, roles: Roles, job: Job) -> tuple[pd.DataFrame, Roles]:
    """The typed inputs, and the roles with the separators that their lists have."""
    single = {name: kind for name, kind in roles.inputs.items() if kind != "items"}
    listed = [name for name in roles.inputs if name not in single]
    items, separators = item_columns(table, listed, None if job.model is None else roles.separators)
    inputs = _typed(table, single, roles, job).join(items)[list(roles.inputs)]
    return inputs, replace(roles, separators=separators)


def _labels(table: Table, roles: Roles, job: Job) -> pd.DataFrame:
    present = [name for name in roles.targets if name in table]
    table.require(present or roles.targets)
    return pd.DataFrame(
        {
            name: _amounts(table, name, roles, job)
            if roles.targets[name] == "number"
            else class_labels(table, name, roles.unknown)
            for name in present
        }
    )


def _amounts(table: Table, name: str, roles: Roles, job: Job) -> pd.Series:
    """A numeric target. One code such as 99999999 among the amounts would ruin the model."""
    amounts = _typed(table, {name: "number"}, roles, job)[name]
    sizes = amounts.abs().drop_duplicates().nlargest(MOST_ODD_CELLS)
    is_lone = len(sizes) == MOST_ODD_CELLS and sizes.iloc[0] / CODE_RATIO > sizes.iloc[1]
    if is_lone and job.model is None and not job.options["numeric"]:
        row = int(sizes.index[0])
        cell = table.frame[name].iloc[row]
        raise AmbiguousError(
            f"{table.where(row)}, column {name}: {cell!r} is {CODE_RATIO:,} times any other",
            {"it stands for no value": {"missing": cell}, "it is real": {"numeric": name}},
        )
    return amounts


def _typed(table: Table, types: Mapping[str, str], roles: Roles, job: Job) -> pd.DataFrame:
    """Typed columns. A cell that does not read is refused, with each way to go on."""

    def ways_out(name: str, odd: list[str]) -> dict[str, dict[str, object]]:
        ways: dict[str, dict[str, object]] = {}
        if len(odd) <= MOST_ODD_CELLS:
            ways["such a cell has no value"] = {"missing": odd}
        if job.model is None and name in roles.inputs:
            ways["the column holds codes"] = {"category": name}
            ways["the column is of no use"] = {"ignore": name}
        return ways

    return typed_columns(table, types, date_parser(job.source.timezone, job.model), ways_out)


def _groups(inputs: pd.DataFrame, labels: pd.DataFrame, ids: pd.Series, roles: Roles) -> Array:
    """Copies of a row, rows with the same long text and the rows of one id are each a group."""
    similar = []
    if texts := [name for name, kind in roles.inputs.items() if kind == "text"]:
        from profiler.text import copy_groups

        similar = [copy_groups(inputs[name].tolist()) for name in texts]
    return row_groups(inputs, labels, ids=ids, similar=similar)
