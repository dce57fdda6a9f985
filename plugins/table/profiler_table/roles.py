"""Which column of a table is what."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from profiler import ProfilerError, notices
from profiler.io import Table, find_ids, require_column
from profiler.tabular import holds_lists, type_of, typed_columns, unreadable
from profiler.tasks import ID_OPTIONS

#: A target of whole numbers with more values than this is an amount, not a set of classes.
MOST_NUMBERED_CLASSES = 20
TYPE_OPTIONS = {
    "numeric": "number",
    "category": "category",
    "text_column": "text",
    "item_column": "items",
}


@dataclass(frozen=True)
class Roles:
    """The columns of the table that was trained on, and the part that each plays."""

    columns: list[str]
    id: str | None
    inputs: dict[str, str]
    targets: dict[str, Literal["class", "number"]]
    unknown: list[str]
    missing: list[str] = field(default_factory=list)
    id_from_file: bool = False
    #: What separates the items in each column of lists, as `item_columns` gives it.
    separators: dict[str, str] = field(default_factory=dict)


def find_roles(table: Table, options: Mapping[str, Any]) -> tuple[Roles, pd.Series]:
    """Follow the options, and judge the other columns by their cells. Give the ids too."""
    columns = list(table.frame)

    def named(option: str) -> list[str]:
        return [require_column(columns, one, table.name) for one in options[option]]

    forced = {name: kind for option, kind in TYPE_OPTIONS.items() for name in named(option)}
    targets = {name: _target_type(table, name, forced.get(name)) for name in named("target")}
    free = [name for name in columns if name not in (*targets, *named("ignore"))]
    ids = find_ids(table, **id_options(options), taken=[*targets, *named("ignore"), *forced])
    id_column = None if options["id_from_file"] else id_name(ids)
    if id_column in targets:
        raise ProfilerError(f"{id_column!r} cannot be both the id and a target")
    # Beside the id, a column that only numbers the rows would teach their order.
    if id_column is not None and id_column.lower() != "id":
        free = [n for n in free if n in forced or n.lower() != "id" or not table.frame[n].is_unique]
    inputs = {n: forced.get(n) or _input_type(table.frame[n]) for n in free if n != id_column}
    if not inputs:
        raise ProfilerError(f"{table.name} has no column left to learn from")
    unknown, missing = list(options["unknown"]), list(options["missing"])
    roles = Roles(columns, id_column, inputs, targets, unknown, missing, options["id_from_file"])
    return roles, ids


def trained_ids(table: Table, roles: Roles, options: Mapping[str, Any]) -> pd.Series:
    """The ids of new rows: as the options say, or else as in training, or else a new column."""
    if any((asked := id_options(options)).values()):
        return find_ids(table, **asked)
    if roles.id is not None and roles.id in table:
        return find_ids(table, id_column=roles.id)
    if roles.id_from_file:
        return find_ids(table, id_from_file=True)
    return find_ids(table, taken=roles.columns)


def id_options(options: Mapping[str, Any]) -> dict[str, Any]:
    return {option.name: options[option.name] for option in ID_OPTIONS}


def id_name(ids: pd.Series) -> str | None:
    """What the ids are named after; None for row numbers, which alone are not text."""
    return None if ids.dtype.kind == "i" else str(ids.name)


def _input_type(cells: pd.Series) -> str:
    return "items" if holds_lists(cells) else type_of(cells)


def _target_type(table: Table, name: str, forced: str | None) -> Literal["class", "number"]:
    if forced is not None:
        return "number" if forced == "number" else "class"
    if type_of(table.frame[name]) != "number":
        return "class"
    # A column that is typed as numbers despite a word has too many values to be classes.
    if unreadable(table.frame[name], "number"):
        return "number"
    values = np.unique(typed_columns(table, {name: "number"})[name].dropna())
    return "number" if len(values) > MOST_NUMBERED_CLASSES or (values % 1).any() else "class"


def announce_types(roles: Roles) -> None:
    """Say what each target and input was taken for."""
    for name, kind in roles.targets.items():
        other = "--category" if kind == "number" else "--numeric"
        notices.info("Predicting %r as a %s; %s changes that.", name, kind, other)
    for taken in sorted(set(roles.inputs.values())):
        names = [repr(name) for name, own in roles.inputs.items() if own == taken]
        notices.info("Read as %s: %s.", taken, ", ".join(names))
