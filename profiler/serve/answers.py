"""From a checked request to its answer, by the code behind ``predict`` and ``explain``."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from profiler.errors import ProfilerError
from profiler.io.formats.cells import cell_text
from profiler.io.strings import STRING
from profiler.model.model import Model
from profiler.profiling.analysis.evidence import explain_user
from profiler.profiling.inputs import inputs_of, side_columns
from profiler.profiling.tagging import ID, Tagging, tag_columns
from profiler.serve.messages import (
    Description,
    ExplainRequest,
    PredictRequest,
    TargetDescription,
    User,
)
from profiler.tabular.seen import InputCheck


def predict(model: Model, request: PredictRequest) -> dict[str, Any]:
    """One user's row of tags, or ``{"users": rows}``."""
    tagging = Tagging(
        min_precision=request.min_precision,
        probabilities=request.probabilities,
        names=request.names,
        tag_empty=request.tag_empty,
    )
    if request.texts is not None and request.users is None:
        user = User(texts=request.texts, user_id=request.user_id, features=request.features)
        rows, cautions = _rows(model, [user], tagging)
        return rows[0] | cautions
    if request.users is None:
        raise ProfilerError('give "texts" for one user, or "users" for a batch')
    if request.texts is not None or request.user_id is not None or request.features:
        raise ProfilerError('with "users", each user has its own texts, user_id and features')
    rows, cautions = _rows(model, request.users, tagging) if request.users else ([], {})
    return {"users": rows, **cautions}


def explain(model: Model, request: ExplainRequest) -> dict[str, Any]:
    """The words and texts behind one user's tags."""
    side = _side(model, request)
    evidence = explain_user(model, request.texts, side, top=request.top, names=request.names)
    return {
        ID: request.user_id,
        **evidence,
        **_cautions(_checked(model, _inputs(model, [request]))),
    }


def describe(model: Model) -> Description:
    """What a client must know to call the model and to read its answers."""
    return Description(
        recipe=model.recipe.name,
        targets=[
            TargetDescription(name=target.name, type=target.type, classes=target.classes)
            for target in model.targets
        ],
        features=side_columns(model),
        sogou_codes=model.summary.get("data", {}).get("layout") == "sogou",
    )


def warm_up(model: Model) -> None:
    """Load the dictionaries, the kernels and the model's tables, which takes seconds."""
    user: dict[str, Any] = {
        "texts": ["預熱 Warm up", "天气预报"],
        "features": dict.fromkeys(side_columns(model)),
    }
    predict(model, PredictRequest(**user))
    explain(model, ExplainRequest(**user))


def _rows(
    model: Model, users: Sequence[User], tagging: Tagging
) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """Each user's tags, and the counts of doubtful side values."""
    inputs = _inputs(model, users)
    check = _checked(model, inputs)
    check.refuse_far_columns()
    columns = tag_columns(model, inputs, tagging)
    cells = {name: list(map(_json_value, column.tolist())) for name, column in columns.items()}
    rows = [
        {ID: user.user_id, **{name: column[row] for name, column in cells.items()}}
        for row, user in enumerate(users)
    ]
    return rows, _cautions(check)


def _inputs(model: Model, users: Sequence[User]) -> pd.DataFrame:
    sides = [_side(model, user) for user in users]
    side = pd.DataFrame(sides, dtype=STRING) if side_columns(model) else None
    return inputs_of([user.texts for user in users], side)


def _checked(model: Model, inputs: pd.DataFrame) -> InputCheck:
    check = InputCheck(model)
    check.add(inputs)
    return check


def _cautions(check: InputCheck) -> dict[str, Any]:
    counts = {"unseen_categories": check.unseen, "out_of_range": check.far}
    return {name: dict(columns) for name, columns in counts.items() if columns}


def _side(model: Model, user: User) -> dict[str, str]:
    """The user's side columns as a file would give them."""
    names = side_columns(model)
    if user.features.keys() != set(names):
        raise ProfilerError(
            f'"features" must have exactly {", ".join(names)}; null stands for unknown'
            if names
            else 'the model reads no side columns; leave "features" out'
        )
    return {name: cell_text(user.features[name]).strip() for name in names}


def _json_value(cell: Any) -> Any:
    return None if cell is pd.NA or cell != cell else cell
