"""Learning curves: whether more labels would help, and whether a model over- or under-fits."""

from collections.abc import Mapping, Sequence
from typing import Any

LOWER_IS_BETTER = ("rmse", "mae", "mse")
#: Training error this far below held-out error, as a share of the latter, is over-fitting.
WIDE_GAP = 0.3
#: A model that removes less than this share of the baseline's error has learned little.
LITTLE = 0.25
#: Doubling the rows helps if it removes this share of the held-out error.
WORTHWHILE = 0.03


def read_curve(
    points: Sequence[Mapping[str, Any]], metric: str, baseline: float | None = None
) -> dict[str, Any]:
    """Read a curve of two or more points, each with about twice the rows of the last.

    A point has ``rows``, and the ``metric`` on those (``training``) and on others (``held_out``).

    ``fit`` is ``"overfit"``, ``"underfit"`` or ``"good"``. ``more_labels_help`` is whether the
    held-out error was still falling.
    """

    def error(score: float) -> float:
        return score if metric in LOWER_IS_BETTER else 1 - score

    held, training = error(points[-1]["held_out"]), error(points[-1]["training"])
    # Averaged over the last two doublings, since one alone is noisy.
    earlier = points[-3:-1]
    gain = (error(earlier[0]["held_out"]) - held) / len(earlier)
    if held - training > WIDE_GAP * held:
        fit = "overfit"
    elif baseline is not None and held > (1 - LITTLE) * error(baseline):
        fit = "underfit"
    else:
        fit = "good"
    return {"points": list(points), "fit": fit, "more_labels_help": bool(gain > WORTHWHILE * held)}
