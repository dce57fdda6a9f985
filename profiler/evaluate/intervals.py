"""95% intervals, each a list of two numbers, or None where the data cannot give one."""

from typing import Any

import numpy as np

from profiler.form import Array

Z = 1.959964
SHARES = ("accuracy", "micro_f1")


def share_interval(hits: int, rows: int) -> list[float]:
    """Wilson's interval, which stays honest with few rows and near 0 or 1."""
    low, high = wilson_bounds(hits, rows, Z)
    return [max(0.0, low), min(1.0, high)]


def wilson_bounds(hits: Any, rows: Any, z: float) -> tuple[Any, Any]:
    """The shares from which ``hits / rows``, numbers or arrays, is ``z`` standard errors away."""
    centre = (hits + z**2 / 2) / (rows + z**2)
    spread = z * (hits * (rows - hits) / rows + z**2 / 4) ** 0.5 / (rows + z**2)
    return centre - spread, centre + spread


def mean_interval(errors: Array) -> list[float] | None:
    """For a mean of errors. They are positive and skewed, so it is even on the log scale."""
    if len(errors) < 2:
        return None
    mean = float(errors.mean())
    factor = float(np.exp(Z * errors.std(ddof=1) / len(errors) ** 0.5 / mean)) if mean else 1.0
    return [mean / factor, mean * factor]


def ratio_interval(parts: Array, wholes: Array) -> list[float] | None:
    """A 95% interval for the share ``sum(parts) / sum(wholes)``, by the delta method.

    Use it for precision or F1 when each independent row, such as a user, has several predictions.

    Parameters
    ----------
    parts : array
        Each row's part of the numerator, such as its right predictions.
    wholes : array
        Each row's part of the denominator, such as all its predictions.

    Returns
    -------
    list of float, or None
        The low and the high end. None if there are under two rows, or nothing to divide by.

    Examples
    --------
    >>> import numpy as np
    >>> from profiler.evaluate import ratio_interval
    >>> hits, predicted = np.array([1, 0, 2, 1] * 25), np.full(100, 2)
    >>> [round(end, 2) for end in ratio_interval(hits, predicted)]
    [0.43, 0.57]
    """
    if len(parts) < 2 or not wholes.any():
        return None
    ratio = float(parts.sum() / wholes.sum())
    spread = float(Z * (parts - ratio * wholes).std(ddof=1) * len(parts) ** 0.5 / wholes.sum())
    return [max(0.0, ratio - spread), min(1.0, ratio + spread)]


def widened(figures: dict[str, Any], repeats: float) -> dict[str, Any]:
    """The figures with the intervals that ``repeats`` times fewer rows would give."""
    wider = {}
    for key, interval in figures.items():
        if key.endswith("_interval") and interval:
            name = key.removesuffix("_interval")
            score, highest = figures[name], 1.0 if name in SHARES else np.inf
            ends = (score + (end - score) * repeats**0.5 for end in interval)
            wider[key] = [min(max(0.0, end), highest) for end in ends]
    return figures | wider


def widened_for_copies(
    scores: dict[str, dict[str, Any]], groups: Array | None
) -> dict[str, dict[str, Any]]:
    """Scores of all rows, with intervals that take copies to be right or wrong together."""
    sizes = np.unique([] if groups is None else groups, return_counts=True)[1]
    if sizes.max(initial=1) == 1:
        return scores
    repeats = float(np.square(sizes).sum() / sizes.sum())  # Kish's design effect
    return {name: widened(figures, repeats) for name, figures in scores.items()}
