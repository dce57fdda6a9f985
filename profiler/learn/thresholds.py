"""Tuning decision thresholds, as offsets to log-probabilities. The probabilities do not change."""

import numpy as np

from profiler.form import Array

SHIFTS = np.array(sorted(np.arange(-8, 9) / 4, key=abs))


def best_f1_threshold(
    scores: Array, truth: Array, positives: float | None = None, weights: Array | None = None
) -> float:
    """Find the cut at which ``scores >= cut`` has the best F1.

    Parameters
    ----------
    scores : array
        A score for each row. Use held-out scores, since those of training rows are too sure.
    truth : array
        For each row, 1 if it is a true case and 0 if not, or a share in between.
    positives : float, optional
        The number of all true cases, if some have no row. By default, the sum of ``truth``.
    weights : array, optional
        How much each row counts. By default all count alike.

    Returns
    -------
    float
        One of the scores, or 0.5 if there are none.

    Examples
    --------
    >>> import numpy as np
    >>> from profiler.learn import best_f1_threshold
    >>> best_f1_threshold(np.array([0.9, 0.4, 0.3, 0.1]), np.array([1, 1, 0, 0]))
    0.4
    """
    if not len(scores):
        return 0.5
    order = np.argsort(-scores, kind="stable")
    weights = np.ones(len(order)) if weights is None else weights[order]
    ranked, hits = scores[order], np.cumsum(truth[order] * weights)
    f1 = 2 * hits / (weights.cumsum() + (hits[-1] if positives is None else positives))
    # A threshold can only fall between two different scores.
    return float(ranked[np.argmax(np.where(np.r_[ranked[1:] < ranked[:-1], True], f1, -1))])


def goal_score(goal: str, truth: Array, decisions: Array, weights: Array) -> float:
    """Accuracy, balanced accuracy or macro-F1, for ``truth`` as rows x classes of 0 to 1."""
    classes = truth.shape[1]
    hits = np.bincount(decisions, weights * truth[np.arange(len(truth)), decisions], classes)
    return _score(goal, hits, weights @ truth, np.bincount(decisions, weights, classes))


def offsets_for(goal: str, logs: Array, y: Array, weights: Array | None = None) -> Array:
    """What to add to each class's log-probability so that the largest serves ``goal`` best."""
    classes = logs.shape[1]
    if goal == "accuracy" or not len(y):
        return np.zeros(classes)
    # Each label is averaged with its predicted probabilities, because a rare class has too few rows
    # to place a threshold steadily.
    truth = (np.eye(classes)[y.astype(np.intp)] + np.exp(logs)) / 2
    weights = np.ones(len(y)) if weights is None else weights
    if goal == "tag-f1":
        cut = best_f1_threshold(logs[:, 1] - logs[:, 0], truth[:, 1], weights=weights)
        return np.array([0, 1e-9 - cut])
    balancing = -np.log(weights @ truth + 0.5)
    if goal == "balanced":
        return np.asarray(balancing)
    return _coordinate_ascent(logs, truth, weights, balancing / 4)


def _score(goal: str, hits: Array, actual: Array, decided: Array) -> float:
    if goal == "accuracy":
        return float(hits.sum() / (actual.sum() or 1))
    present = actual > 0
    total = actual if goal == "balanced" else (actual + decided) / 2
    return float((hits[present] / total[present]).mean()) if present.any() else 0.0


def _coordinate_ascent(logs: Array, truth: Array, weights: Array, offsets: Array) -> Array:
    """Raise macro-F1 by moving one class's offset at a time."""
    rows, actual, classes = np.arange(len(logs)), weights @ truth, logs.shape[1]
    for moved in [*range(classes)] * 2:
        others = logs + offsets
        own = others[:, moved].copy()
        others[:, moved] = -np.inf
        runner_up = others.argmax(axis=1)
        lead = own - others[rows, runner_up]
        scores = []
        for shift in SHIFTS:
            decisions = np.where(lead + shift > 0, moved, runner_up)
            hits = np.bincount(decisions, weights * truth[rows, decisions], classes)
            scores.append(
                _score("macro-f1", hits, actual, np.bincount(decisions, weights, classes))
            )
        offsets[moved] += SHIFTS[np.argmax(scores)]
    return offsets
