"""Tagging only when sure: the least confidence at which each class's tags reach a precision."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from profiler.errors import ProfilerError
from profiler.evaluate.intervals import wilson_bounds
from profiler.form import Array
from profiler.model.model import Model
from profiler.profiling.forms import Precision, Record
from profiler.profiling.record import record_of
from profiler.progress import notices

#: The chance, over all the cuts tried for a class, of accepting one whose precision is too low.
RISK = 0.05
#: Fewer held-out tags than this can prove little, so no run of tests starts below it.
FEWEST_TAGS = 20
#: A format-1 model accepts a cut that has the precision with this many standard errors to spare.
POOLED_MARGIN = 1.0
#: A message names at most this many classes.
LISTED_CLASSES = 12


@dataclass(frozen=True)
class Cut:
    """The least confidence of a tag, the held-out tags at least that sure, and the right ones."""

    confidence: float = np.inf
    given: int = 0
    right: int = 0


def cuts_for(model: Model, precision: float | None) -> dict[str, list[Cut]]:
    """For each class of each target, the cut that tags most users. No precision needs no cuts."""
    if precision is None:
        return {}
    if not 0 <= precision <= 1:
        raise ProfilerError(f"--min-precision must be from 0 to 1, such as 0.9; got {precision}")
    sizes = {one.name: len(one.classes) for one in model.targets if one.type != "number"}
    if not sizes:
        raise ProfilerError("--min-precision is for classes and tags; the model predicts numbers")
    record = record_of(model)
    return {name: _cuts(record, name, size, float(precision)) for name, size in sizes.items()}


def warn_of_limits(model: Model, precision: float | None, classes: Mapping[str, list[Any]]) -> None:
    """Say which ``classes`` cannot be tagged at this precision, and what they could reach."""
    if not (cuts := cuts_for(model, precision)):
        return
    record = record_of(model)
    if record.precision:
        notices.warning(
            "this model is of format 1 and has only pooled counts, so the precision holds for a "
            "target's tags together, not for each class, and is not estimated for these users; "
            "train it again for both"
        )
    for name, own in cuts.items():
        untagged = [code for code, cut in enumerate(own) if cut.confidence == np.inf]
        most = [_most_supported(record, name, code) for code in untagged]
        if len(untagged) == len(own):
            notices.warning(
                "%s: no user is tagged, as the held-out users support a precision of %g at most; "
                "ask for that, or train on more labels",
                *(name, max(most)),
            )
        elif untagged:
            reach = [f"{classes[name][c]} ({m:g})" for c, m in zip(untagged, most, strict=True)]
            notices.warning(
                "%s: no user is tagged as these classes, whose held-out users support at most the "
                "precision in brackets: %s; ask for less, or train on more labels",
                *(name, listed(reach)),
            )


def listed(items: list[str]) -> str:
    """The first few items, for a message."""
    more = len(items) - LISTED_CLASSES
    return ", ".join(items[:LISTED_CLASSES]) + (f" and {more:,} more" if more > 0 else "")


@lru_cache(maxsize=64)  # Every batch and every HTTP request asks again.
def _cuts(record: Record, target: str, classes: int, precision: float) -> list[Cut]:
    if by_class := record.class_precision.get(target):
        return [class_cut(counts, precision) for counts in by_class]
    if pooled := record.precision.get(target):
        return [_lowest(pooled, _pooled_bounds(pooled) >= precision)] * classes
    return [Cut()] * classes


def class_cut(counts: Precision, precision: float) -> Cut:
    """The lowest cut whose true precision is at least ``precision``, but for a chance of `RISK`.

    Each cut gets an exact binomial test, surest first, in Wiens's fallback procedure: a test that
    passes hands its level on to the next, and one that fails loses it. `RISK` is divided between
    the cuts that hold all the tags, half of them, a quarter and so on, where a run can start anew.
    """
    from scipy.special import bdtrc

    if not len(counts.cuts):
        return Cut() if precision else Cut(0.0)
    halvings = max(0, int(np.log2(counts.given[-1] / FEWEST_TAGS)))
    starts = np.searchsorted(counts.given, counts.given[-1] / 2 ** np.arange(halvings + 1))
    levels = np.bincount(starts, minlength=len(counts.cuts)) * RISK / len(starts)
    level, passed = 0.0, []
    for p_value, own in zip(bdtrc(counts.right - 1, counts.given, precision), levels, strict=True):
        passed.append(not precision or p_value < level + own)
        level = level + own if passed[-1] else 0.0
    return _lowest(counts, np.array(passed))


def _lowest(counts: Precision, accepted: Array) -> Cut:
    if not accepted.any():
        return Cut()
    last = np.flatnonzero(accepted)[-1]
    return Cut(float(counts.cuts[last]), int(counts.given[last]), int(counts.right[last]))


def _pooled_bounds(counts: Precision) -> Array:
    return np.asarray(wilson_bounds(counts.right, counts.given, POOLED_MARGIN)[0])


def _most_supported(record: Record, target: str, code: int) -> float:
    """The highest precision, to three decimals, at which a class still has a cut."""
    if by_class := record.class_precision.get(target):
        steps = np.arange(1, 1001) / 1000
        return bisect_left(steps, True, key=lambda p: not class_cut(by_class[code], p).given) / 1000
    pooled = record.precision.get(target)
    return int(_pooled_bounds(pooled).max(initial=0) * 1000) / 1000 if pooled else 0.0
