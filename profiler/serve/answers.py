"""From a checked request to its answer, by the code behind ``predict`` and ``explain``."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from profiler.errors import ProfilerError
from profiler.io import fields
from profiler.model.model import Model
from profiler.profiling.analysis.evidence import explain_row
from profiler.profiling.event_check import EventCheck
from profiler.profiling.tagging import ID, Tagging, tag_columns
from profiler.serve.columns import Columns
from profiler.serve.messages import (
    ColumnDescription,
    Description,
    ExplainRequest,
    PredictRequest,
    TargetDescription,
    User,
)
from profiler.serve.reading import Read, read_request
from profiler.tabular.seen import InputCheck


def predict(model: Model, columns: Columns, request: PredictRequest) -> dict[str, Any]:
    """One user's row of tags, or ``{"users": rows}``."""
    tagging = Tagging(
        min_precision=request.min_precision,
        probabilities=request.probabilities,
        names=request.names,
        tag_empty=request.tag_empty,
    )
    if request.users is None:
        rows, cautions = _rows(model, [request], read_request(columns, [request]), tagging)
        return rows[0] | cautions
    if (request.texts, request.events, request.user_id) != (None,) * 3 or request.features:
        raise ProfilerError(
            'with "users", each user has its own texts, events, user_id and features'
        )
    if not request.users:
        return {"users": []}
    read = read_request(columns, request.users, is_batch=True)
    rows, cautions = _rows(model, request.users, read, tagging)
    return {"users": rows, **cautions}


def explain(model: Model, columns: Columns, request: ExplainRequest) -> dict[str, Any]:
    """The words, texts, items and fields behind one user's tags."""
    read = read_request(columns, [request])
    tables = [] if read.events is None else [*columns.rows_about(read.events), read.events]
    tables = [table for table in tables if len(table)]
    evidence = explain_row(model, read.inputs, tables, top=request.top, names=request.names)
    return {ID: request.user_id, **evidence, **_cautions(_checked(model, read.inputs), read)}


def describe(model: Model, columns: Columns) -> Description:
    """What a client must know to call the model and to read its answers."""
    schema = columns.schema
    kinds = dict.fromkeys(columns.supplied.values(), "key")
    kinds |= dict.fromkeys(columns.side, "feature") | dict.fromkeys(schema.texts, fields.TEXT)
    kinds |= {schema.fields[n]: str(fields.kind_of(n)) for n in fields.event_fields(schema.fields)}
    of_users = [columns.id, *columns.of_users, *([] if columns.of_events else schema.texts)]
    return Description(
        recipe=model.recipe.name,
        targets=[
            TargetDescription(name=target.name, type=target.type, classes=target.classes)
            for target in model.targets
        ],
        features=columns.side,
        fields=[
            ColumnDescription(
                column=name,
                kind=kinds[name],  # type: ignore[arg-type]
                of="user" if name in of_users and name not in columns.of_events else "event",
                joined_by=schema.joins.get(name),
                supplied_by=columns.supplied.get(name),
            )
            for name in dict.fromkeys([*columns.read, *kinds])
        ],
        sogou_codes=model.summary.get("data", {}).get("layout") == "sogou",
    )


def warm_up(model: Model, columns: Columns) -> None:
    """Load the dictionaries, the kernels and the model's tables, which takes seconds."""
    own, cells = columns.schema.fields, {fields.VALUE: 1, fields.TIME: "2024-03-01 17:30"}
    event = {own[n]: cells.get(str(fields.kind_of(n)), "a") for n in fields.event_fields(own)}
    user: dict[str, Any] = {
        "texts": {name: ["預熱 Warm up", "天气预报"] for name in columns.schema.texts},
        "features": dict.fromkeys(columns.side),
        "events": [event] * 2 if event else None,
    }
    predict(model, columns, PredictRequest(**user))
    explain(model, columns, ExplainRequest(**user))


def _rows(
    model: Model, users: Sequence[User], read: Read, tagging: Tagging
) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """Each user's tags, and the counts of doubtful side values and of unmatched keys."""
    check = _checked(model, read.inputs)
    check.refuse_far_columns()
    columns = tag_columns(model, read.inputs, tagging)
    cells = {name: list(map(_json_value, column.tolist())) for name, column in columns.items()}
    rows = [
        {ID: user.user_id, **{name: column[row] for name, column in cells.items()}}
        for row, user in enumerate(users)
    ]
    return rows, _cautions(check, read)


def _checked(model: Model, inputs: pd.DataFrame) -> InputCheck:
    events = EventCheck(model)
    events.add(inputs)
    events.finish()
    check = InputCheck(model)
    check.add(inputs)
    return check


def _cautions(check: InputCheck, read: Read) -> dict[str, Any]:
    counts = {"unseen_categories": check.unseen, "out_of_range": check.far}
    found = {**counts, "unmatched": read.unmatched}
    return {name: dict(columns) for name, columns in found.items() if columns}


def _json_value(cell: Any) -> Any:
    return None if cell is pd.NA or cell != cell else cell
