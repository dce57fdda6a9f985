"""Scores of predictions against labels, as JSON.

``metric`` names the headline figure. A figure ``x`` may come with ``x_interval`` (95%) and with
``x_baseline``, what the best constant answer scores on the same rows. Rows whose label is unknown
are left out.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from profiler import limits
from profiler.errors import ProfilerError
from profiler.evaluate.intervals import mean_interval, ratio_interval, share_interval
from profiler.evaluate.reliability import calibration_error
from profiler.evaluate.truth import class_truth, known_rows, tag_truth
from profiler.form import Array
from profiler.learn.targets import Prediction, magnitude
from profiler.progress import notices

Figures = dict[str, Any]
#: These describe the data as it was given, copies included.
COUNTS = ("rows", "classes", "confusion", "unseen")
LARGEST_SQUARED = 1e150


def measure_all(
    labels: pd.DataFrame, predictions: Mapping[str, Prediction], groups: Array | None = None
) -> dict[str, Figures]:
    """Score each target that has labels. Rows with one number in ``groups`` are copies."""
    lacking = [name for name in predictions if name not in labels or labels[name].isna().all()]
    if len(lacking) == len(predictions):
        raise ProfilerError(f"the data has no labels for {', '.join(map(repr, lacking))}")
    for name in lacking:
        notices.warning("%s is not scored: none of these rows has a label for it", name)
    return {
        name: measure(labels[name], prediction) | _once_a_group(labels[name], prediction, groups)
        for name, prediction in predictions.items()
        if name not in lacking
    }


def _once_a_group(labels: pd.Series, prediction: Prediction, groups: Array | None) -> Figures:
    """The single figures from one row of each group, so that a bot's copies cannot sway them."""
    known = np.flatnonzero(labels.notna())
    rows = known if groups is None else known[np.unique(groups[known], return_index=True)[1]]
    if len(rows) == len(known):
        return {}
    figures = measure(labels.iloc[rows], prediction.take(rows))
    single = {name: value for name, value in figures.items() if name not in COUNTS}
    return single | {"copies": len(known) - len(rows)}


def measure(labels: pd.Series, prediction: Prediction) -> Figures:
    """Score one target. A label that the model does not know counts as wrong, under ``unseen``."""
    labels, prediction = known_rows(labels, prediction)
    if labels.empty:
        raise ProfilerError(f"the data has no labels for {prediction.target.name!r}")
    if prediction.target.type == "number":
        return measure_numbers(prediction.target.encode(labels)[:, 0], prediction.decisions)
    score = _measure_classes if prediction.target.type == "class" else _measure_tags
    return score(labels, prediction)


def measure_numbers(true: Array, predicted: Array) -> Figures:
    """Score predicted numbers by RMSE, MAE and MSE.

    Parameters
    ----------
    true : array-like
        The real values, with none missing.
    predicted : array-like
        The predictions, in the same order.

    Returns
    -------
    dict
        ``rmse``, ``mae`` and ``mse``, each with its 95% ``_interval`` and the ``_baseline`` of the
        best constant answer. ``mse`` is left out if it is too large for a float.

    Examples
    --------
    >>> from profiler.evaluate import measure_numbers
    >>> figures = measure_numbers([10, 20], [11, 19])
    >>> figures["rmse"], figures["rmse_baseline"]
    (1.0, 5.0)
    """
    true, predicted = np.asarray(true, dtype=float), np.asarray(predicted, dtype=float)
    unit = magnitude(np.r_[true, predicted])
    true, errors = true / unit, np.abs(predicted / unit - true / unit)
    mse, mse_interval = float(np.mean(errors**2)), mean_interval(errors**2)

    def scaled(name: str, score: float, interval: Any, baseline: float, unit: float) -> Figures:
        return {
            name: float(score) * unit,
            f"{name}_interval": interval and [end * unit for end in interval],
            f"{name}_baseline": float(baseline) * unit,
        }

    rmse_interval = mse_interval and [end**0.5 for end in mse_interval]
    median_error = np.abs(true - np.median(true)).mean()
    figures = {
        "metric": "rmse",
        "rows": len(true),
        **scaled("rmse", mse**0.5, rmse_interval, true.std(), unit),
        **scaled("mae", errors.mean(), mean_interval(errors), median_error, unit),
    }
    if unit < LARGEST_SQUARED:
        figures |= scaled("mse", mse, mse_interval, true.var(), unit**2)
    return figures


def precision_recall_f1(hits: int, predicted: int, actual: int) -> dict[str, float]:
    """Precision, recall and F1 from counts, for a task that predicts a set of things.

    Parameters
    ----------
    hits : int
        How many predictions were right.
    predicted : int
        How many predictions were made.
    actual : int
        How many true cases there were.

    Returns
    -------
    dict
        ``precision``, ``recall`` and ``f1``. One with nothing to divide by is 0.

    Examples
    --------
    >>> from profiler.evaluate import precision_recall_f1
    >>> precision_recall_f1(hits=3, predicted=4, actual=6)
    {'precision': 0.75, 'recall': 0.5, 'f1': 0.6}
    """
    return {
        "precision": float(hits / max(predicted, 1)),
        "recall": float(hits / max(actual, 1)),
        "f1": float(2 * hits / max(predicted + actual, 1)),
    }


def _measure_classes(labels: pd.Series, prediction: Prediction) -> Figures:
    true, names = class_truth(labels, prediction.target)
    _refuse_too_many(names, prediction)
    size, rows = len(names), len(true)
    matrix = np.bincount(true * size + prediction.decisions, minlength=size**2).reshape(size, size)
    actual, right = matrix.sum(axis=1), int(matrix.trace())
    classes = _each_class(names, matrix.diagonal(), matrix.sum(axis=0), actual)
    low, high = share_interval(right, rows)
    figures = {
        "metric": "accuracy",
        "rows": rows,
        "accuracy": right / rows,
        "accuracy_interval": [low, min(1.0, high + prediction.expected_gain)],
        "accuracy_baseline": int(actual.max()) / rows,
        "balanced_accuracy": float(np.mean([one["recall"] for one in classes if one["rows"]])),
        "balanced_accuracy_baseline": 1 / int(np.count_nonzero(actual)),
        "macro_f1": _macro_f1(classes),
    }
    if (confidence := prediction.confidence) is not None:
        figures["calibration_error"] = calibration_error(confidence, true == prediction.decisions)
    confusion = {"labels": names, "counts": matrix.tolist()}
    return {**figures, "classes": classes, "confusion": confusion, **_unseen(classes, prediction)}


def _measure_tags(labels: pd.Series, prediction: Prediction) -> Figures:
    true, names = tag_truth(labels, prediction.target)
    _refuse_too_many(names, prediction)
    given = np.zeros_like(true)
    given[:, : prediction.decisions.shape[1]] = prediction.decisions
    hits, actual = true & given, true.sum(axis=0)
    classes = _each_class(names, hits.sum(axis=0), given.sum(axis=0), actual)
    micro = precision_recall_f1(hits.sum(), given.sum(), actual.sum())
    # The best constant answer gives every row the few commonest tags.
    commonest = np.sort(actual)[::-1].cumsum()
    constant = 2 * commonest / (len(true) * np.arange(1, len(names) + 1) + actual.sum())
    sizes = true.sum(axis=1) + given.sum(axis=1)
    return {
        "metric": "micro_f1",
        "rows": len(true),
        "micro_f1": micro["f1"],
        "micro_f1_interval": ratio_interval(2 * hits.sum(axis=1), sizes),
        "micro_f1_baseline": float(constant.max()),
        "macro_f1": _macro_f1(classes),
        "precision": micro["precision"],
        "recall": micro["recall"],
        "classes": classes,
        **_unseen(classes, prediction),
    }


def _each_class(names: list[Any], hits: Array, predicted: Array, actual: Array) -> list[Figures]:
    return [
        {"class": name, "rows": int(rows), "predicted": int(given)}
        | precision_recall_f1(hit, given, rows)
        for name, hit, given, rows in zip(names, hits, predicted, actual, strict=True)
    ]


def _macro_f1(classes: list[Figures]) -> float:
    """As in scikit-learn, a class that is neither present nor predicted does not count."""
    return float(np.mean([one["f1"] for one in classes if one["rows"] or one["predicted"]] or [0]))


def _unseen(classes: list[Figures], prediction: Prediction) -> Figures:
    unseen = classes[len(prediction.target.classes) :]
    if not unseen:
        return {}
    notices.warning(
        "%s: labels that the model was not trained on count as wrong: %s%s",
        prediction.target.name,
        ", ".join(f"{one['class']!r} ({one['rows']:,})" for one in unseen[:5]),
        ", ..." if len(unseen) > 5 else "",
    )
    return {"unseen": [{"class": one["class"], "rows": one["rows"]} for one in unseen]}


def _refuse_too_many(names: list[Any], prediction: Prediction) -> None:
    if (unseen := len(names) - len(prediction.target.classes)) > limits.CLASSES:
        raise ProfilerError(
            f"{prediction.target.name!r} has {unseen:,} labels that the model was not trained on; "
            f"the limit is {limits.CLASSES:,}"
        )
