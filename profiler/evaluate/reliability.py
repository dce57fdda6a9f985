"""How far confidence can be trusted. Both arguments have one entry for each decision."""

import numpy as np

from profiler.form import Array

BINS = 10


def calibration(confidence: Array, right: Array) -> tuple[Array, Array, Array]:
    """For each tenth of confidence in use: mean confidence, share right, and decisions."""
    bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
    counts = np.bincount(bins)
    used = counts > 0
    mean, share = (np.bincount(bins, values)[used] / counts[used] for values in (confidence, right))
    return mean, share, counts[used]


def calibration_error(confidence: Array, right: Array) -> float:
    """The expected calibration error: the mean gap between confidence and being right."""
    mean, share, counts = calibration(confidence, right)
    return float(np.average(np.abs(mean - share), weights=counts))


def precision_by_coverage(confidence: Array, right: Array) -> tuple[Array, Array, Array]:
    """For each confidence, highest first: it, the share at least that sure, and their precision."""
    order = np.argsort(-confidence, kind="stable")
    ranked = confidence[order]
    # A threshold cannot separate rows of equal confidence.
    taken = np.flatnonzero(np.append(ranked[1:] != ranked[:-1], True)) + 1
    return ranked[taken - 1], taken / len(ranked), np.cumsum(right[order])[taken - 1] / taken
