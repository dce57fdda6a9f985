"""Report sections about the input columns, for a task's ``sections`` to return.

They show values of the inputs, so they are for tables and not for what people wrote.
"""

import numpy as np
import pandas as pd

from profiler.evaluate import plots
from profiler.evaluate.language import say
from profiler.evaluate.report import Section
from profiler.form import Array
from profiler.learn.targets import Prediction
from profiler.model.model import Model
from profiler.tasks.job import Job, Outcome

SHUFFLED_ROWS = 2_000
MOST_COLUMNS = 12


def column_sections(outcome: Outcome, job: Job) -> list[Section]:
    """Report sections that show which columns matter. Return them from a task's ``sections``.

    A column's importance is how far the predictions move when it is shuffled.

    Parameters
    ----------
    outcome : Outcome
        The model and the labelled rows that it was scored on.
    job : Job
        It gives the language and the seed.

    Returns
    -------
    list of Section
        For each target, the importances, and the main columns plotted against the target.

    Examples
    --------
    >>> from profiler.tasks import Task, column_sections
    >>> class Churn(Task):
    ...     def sections(self, outcome, job):
    ...         return column_sections(outcome, job)
    """
    model, data, lang = outcome.model, outcome.data, job.lang
    if model is None or data is None or data.labels is None or not len(data):
        return []
    importances, sections = column_importances(model, data.inputs, job.seed), []
    reading = say(
        lang,
        "A column's importance is how far the predictions move, on average, when it is shuffled.",
        "一列的重要性，是将该列随机打乱后预测结果的平均变化量。",
    )
    for target in model.targets:
        if target.name not in outcome.scores:
            continue
        weights, figures = importances[target.name], []
        for name in weights.nlargest(MOST_COLUMNS).index if target.type != "tags" else []:
            if (column := _plottable(data.inputs[name])) is not None:
                truth, numeric = data.labels[target.name], target.type == "number"
                figures.append(
                    plots.column_against_target(column, truth, numeric=numeric, lang=lang)
                )
        title = say(lang, "Columns and {target}", "各列与 {target}", target=target.name)
        importance = plots.importances(weights.to_dict(), lang=lang)
        sections.append(Section(title, [reading, importance, *figures]))
    return sections


def column_importances(model: Model, inputs: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """How far each target's predictions move when a column is shuffled: columns x targets.

    It needs no labels, so it holds for rows that the model was trained on as well.
    """
    rng = np.random.default_rng(seed)
    rows = inputs.iloc[rng.permutation(len(inputs))[:SHUFFLED_ROWS]].reset_index(drop=True)
    before, moves = model.predict(rows), {}
    for name in rows:
        shuffled = rows.copy()
        shuffled[name] = rows[name].array.take(rng.permutation(len(rows)))
        moves[name] = {
            target: float(np.abs(_values(after) - _values(before[target])).mean())
            for target, after in model.predict(shuffled).items()
        }
    return pd.DataFrame.from_dict(moves, orient="index")


def _values(prediction: Prediction) -> Array:
    return prediction.decisions if prediction.probabilities is None else prediction.probabilities


def _plottable(column: pd.Series) -> pd.Series | None:
    """Numbers kept as text become numbers. Free text and ids have no groups to compare."""
    if column.dtype.kind in "biufM":
        return column
    text = column.astype("string").fillna("")
    numbers = pd.to_numeric(text, errors="coerce").astype(float)
    if numbers.notna().any() and numbers.notna().sum() > 0.9 * (text != "").sum():
        return numbers
    return text if text.nunique() <= max(plots.MOST_BARS, len(text) // 10) else None
