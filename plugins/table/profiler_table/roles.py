"""Which column of a table is what."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from profiler import ProfilerError, notices
from profiler.io import Table, require_column
from profiler.tabular import type_of, typed_columns, unreadable

#: A target of whole numbers with more values than this is an amount, not a set of classes.
MOST_NUMBERED_CLASSES = 20
#: With fewer rows, a column can count up by chance.
FEWEST_COUNTED_ROWS = 20
TYPE_OPTIONS = {"numeric": "number", "category": "category", "text_column": "text"}
_ID_NAME = re.compile(r"(?i:(^|[_ ])id$)|[a-z]I[dD]$|(ID|编号)$")


@dataclass(frozen=True)
class Roles:
    """The columns of the table that was trained on, and the part that each plays."""

    columns: list[str]
    id: str | None
    inputs: dict[str, str]
    targets: dict[str, Literal["class", "number"]]
    unknown: list[str]
    missing: list[str] = field(default_factory=list)


def find_roles(table: Table, options: Mapping[str, Any]) -> Roles:
    """Follow the options, and judge the other columns by their cells."""
    columns = list(table.frame)

    def named(option: str) -> list[str]:
        given = options[option] if isinstance(options[option], tuple) else [options[option]]
        return [require_column(columns, one, table.name) for one in given if one is not None]

    forced = {name: kind for option, kind in TYPE_OPTIONS.items() for name in named(option)}
    targets = {name: _target_type(table, name, forced.get(name)) for name in named("target")}
    free = [name for name in columns if name not in (*targets, *named("ignore"))]
    found = (name for name in free if name not in forced and _is_id(table, name))
    id_column = next(iter(named("id_column") or found), None)
    if id_column in targets:
        raise ProfilerError(f"{id_column!r} cannot be both the id and a target")
    inputs = {n: forced.get(n) or type_of(table.frame[n]) for n in free if n != id_column}
    if not inputs:
        raise ProfilerError(f"{table.name} has no column left to learn from")
    return Roles(columns, id_column, inputs, targets, [*options["unknown"]], [*options["missing"]])


def _target_type(table: Table, name: str, forced: str | None) -> Literal["class", "number"]:
    if forced is not None:
        return "number" if forced == "number" else "class"
    if type_of(table.frame[name]) != "number":
        return "class"
    if unreadable(
        table.frame[name], "number"
    ):  # Only a column of many values is numbers despite a word.
        return "number"
    values = np.unique(typed_columns(table, {name: "number"})[name].dropna())
    return "number" if len(values) > MOST_NUMBERED_CLASSES or (values % 1).any() else "class"


def _is_id(table: Table, name: str) -> bool:
    """A different value in each row, and either an id's heading or a first column that counts."""
    cells = table.frame[name]
    if not cells.is_unique:
        return False
    if _ID_NAME.search(name):
        return True
    if name != table.frame.columns[0] or not cells.str.fullmatch(r"[0-9]{1,18}").all():
        return False
    counts = cells.astype("int64").to_numpy()
    in_turn = counts[0] in (0, 1) and (np.diff(counts) == 1).all()
    return bool(len(cells) >= FEWEST_COUNTED_ROWS and in_turn)


def announce_types(roles: Roles) -> None:
    """Say what each target and input was taken for."""
    for name, kind in roles.targets.items():
        other = "--category" if kind == "number" else "--numeric"
        notices.info("Predicting %r as a %s; %s changes that.", name, kind, other)
    for taken in sorted(set(roles.inputs.values())):
        names = [repr(name) for name, own in roles.inputs.items() if own == taken]
        notices.info("Read as %s: %s.", taken, ", ".join(names))
